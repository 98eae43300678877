//! Driving a rig from a pose estimator's 2D joints: read, clean, map, retarget, check and compare.
//!
//! Pictures have y down. Angles are in degrees, counter-clockwise as seen. All is in double precision, as keys
//! are stated to 0.001°.

pub mod clean;
pub mod compare;
pub mod figure;
mod limbs;
pub mod map;
mod numbers;
pub mod points;
pub mod projection;
pub mod propose;
pub mod read;
pub mod retarget;
pub mod rigc;
pub mod sequence;
pub mod view;

use serde::Serialize;

/// One reason why nothing is written. All are collected, so that one run shows them all.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Refusal {
    pub code: &'static str,
    pub message: String,
}

/// A [`Refusal`] from its code and a formatted message.
macro_rules! refusal {
    ($code:literal, $($message:tt)*) => {
        $crate::Refusal { code: $code, message: format!($($message)*) }
    };
}
pub(crate) use refusal;
