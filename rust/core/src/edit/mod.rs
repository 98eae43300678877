//! The tools that change an animator's work: mending, retargeting, aiming, and the search for a move of the weapon.

pub mod aiming;
pub mod mend;
pub mod retarget;
pub mod search;
