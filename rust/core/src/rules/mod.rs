//! The rules. Each file measures, ranks and words one, for default checks, listed checks, goals and the overlay.

mod common;

pub use common::*;

/// Declares each rule's module, and lists its `RULE`.
macro_rules! rules {
    ($($name:ident,)*) => {
        $(pub mod $name;)*
        const RULES: &[Rule] = &[$($name::RULE),*];
    };
}

rules! {
    anatomy,
    barrel,
    clearance,
    distance,
    ends,
    faces_eye,
    grip,
    hand_in_hand,
    hold,
    looping,
    near_plane,
    on_screen,
    pop,
    seating,
    seen_clipping,
    sights,
    sleeve_end,
    visible,
}
