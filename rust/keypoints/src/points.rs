//! The 18 joints of a body, and the two midpoints that a map may name.

use poselab_core::{Error, Result};
use serde::{Serialize, Serializer};
use std::fmt;

pub const JOINTS: usize = 18;

pub const NAMES: [&str; JOINTS + 2] = [
    "nose",
    "neck",
    "r_shoulder",
    "r_elbow",
    "r_wrist",
    "l_shoulder",
    "l_elbow",
    "l_wrist",
    "r_hip",
    "r_knee",
    "r_ankle",
    "l_hip",
    "l_knee",
    "l_ankle",
    "r_eye",
    "l_eye",
    "r_ear",
    "l_ear",
    "mid_hip",
    "mid_shoulder",
];

/// An index into [`NAMES`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Point(pub usize);

pub const NOSE: Point = Point(0);
pub const NECK: Point = Point(1);
pub const MID_HIP: Point = Point(18);
pub const MID_SHOULDER: Point = Point(19);

/// Pairs are right, then left.
pub const ARMS: [[Point; 3]; 2] = [[Point(2), Point(3), Point(4)], [Point(5), Point(6), Point(7)]];
pub const LEGS: [[Point; 3]; 2] = [[Point(8), Point(9), Point(10)], [Point(11), Point(12), Point(13)]];
pub const LIMBS: [[Point; 3]; 4] = [ARMS[0], ARMS[1], LEGS[0], LEGS[1]];
pub const SHOULDERS: [Point; 2] = [ARMS[0][0], ARMS[1][0]];
pub const WRISTS: [Point; 2] = [ARMS[0][2], ARMS[1][2]];
pub const HIPS: [Point; 2] = [LEGS[0][0], LEGS[1][0]];
pub const ANKLES: [Point; 2] = [LEGS[0][2], LEGS[1][2]];
pub const EYES: [Point; 2] = [Point(14), Point(15)];
pub const FACE: [Point; 5] = [NOSE, EYES[0], EYES[1], Point(16), Point(17)];

impl Point {
    pub fn joints() -> impl Iterator<Item = Self> {
        (0..JOINTS).map(Self)
    }

    pub fn named(name: &str) -> Result<Self> {
        let found = NAMES.iter().position(|&known| known == name);
        found.map(Self).ok_or_else(|| Error::unknown("joint", name, NAMES))
    }

    pub fn name(self) -> &'static str {
        NAMES[self.0]
    }

    /// The two joints that a midpoint lies between.
    pub fn ends(self) -> Option<[Self; 2]> {
        match self {
            MID_HIP => Some(HIPS),
            MID_SHOULDER => Some(SHOULDERS),
            _ => None,
        }
    }

    pub fn is_of_leg(self) -> bool {
        LEGS.as_flattened().contains(&self)
    }

    pub fn shares_limb_with(self, other: Self) -> bool {
        LIMBS.iter().any(|limb| limb.contains(&self) && limb.contains(&other))
    }
}

impl fmt::Display for Point {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl Serialize for Point {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
