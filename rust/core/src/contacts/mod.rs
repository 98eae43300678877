//! Which hand holds or touches which part, with which pads, and when. Slips, mends and retargets all read this.

mod ends;
mod imprint;
mod placement;
mod seating;
mod touching;
mod track;

pub use ends::{ClipEnds, UsualGrip};
pub use imprint::{Imprint, TOUCHING_CM, gap_under, touching_bones};
pub use placement::{Drift, GripPose, Placement, STILL_CM, STILL_DEG, kept_on, kept_to_best};
pub use seating::Seating;
pub use touching::{Pad, Touching};
pub use track::{HandTrack, Hold, LEAVES_CM, LEAVES_DEG, NOTICED_CM, Track};
