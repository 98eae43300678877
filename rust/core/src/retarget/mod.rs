//! Changing where a hand is throughout a clip, and carrying a clip to another rig.

mod shift;

pub use shift::shift_hand;
