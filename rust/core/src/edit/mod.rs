//! The tools that change an animator's work: mending, retargeting, and the search for a move of the weapon.

pub mod mend;
pub mod retarget;
pub mod search;
