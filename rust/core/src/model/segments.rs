//! Digits, the stretches between joints, and sets of those.

use super::{Side, Sides};
use std::fmt;
use std::ops::{BitAnd, BitOr};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Digit {
    Thumb,
    Index,
    Middle,
    Ring,
    Pinky,
}

impl Digit {
    pub const ALL: [Self; 5] = [Self::Thumb, Self::Index, Self::Middle, Self::Ring, Self::Pinky];

    pub fn name(self) -> &'static str {
        ["thumb", "index", "middle", "ring", "pinky"][self as usize]
    }

    /// As a sentence names it.
    pub fn phrase(self) -> &'static str {
        ["thumb", "index finger", "middle finger", "ring finger", "little finger"][self as usize]
    }

    /// The role of the bone at `joint`, counted from 0: `index_01_l`.
    pub fn role(self, joint: usize, side: Side) -> String {
        format!("{}_0{}_{side}", self.name(), joint + 1)
    }
}

/// A stretch of an arm from one joint to the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Limb {
    UpperArm,
    Forearm,
    Palm,
    /// A digit's bone, counted from 0.
    Phalanx(Digit, u8),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Segment {
    pub side: Side,
    pub limb: Limb,
}

impl Limb {
    /// Itself, but the palm for any bone of a digit.
    pub fn or_hand(self) -> Self {
        self.min(Self::Palm)
    }
}

impl Segment {
    const PER_SIDE: usize = 18;
    pub const COUNT: usize = 2 * Self::PER_SIDE;

    #[inline]
    pub fn index(self) -> usize {
        self.side as usize * Self::PER_SIDE
            + match self.limb {
                Limb::UpperArm => 0,
                Limb::Forearm => 1,
                Limb::Palm => 2,
                Limb::Phalanx(digit, bone) => 3 + digit as usize * 3 + bone as usize,
            }
    }

    #[inline]
    pub fn from_index(index: usize) -> Self {
        let limb = match index % Self::PER_SIDE {
            0 => Limb::UpperArm,
            1 => Limb::Forearm,
            2 => Limb::Palm,
            digits => Limb::Phalanx(Digit::ALL[digits / 3 - 1], (digits % 3) as u8),
        };
        Self { side: Side::BOTH[index / Self::PER_SIDE], limb }
    }

    pub fn is_hand(self) -> bool {
        self.limb >= Limb::Palm
    }
}

impl fmt::Display for Segment {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.limb {
            Limb::UpperArm => write!(out, "upperarm_{}", self.side),
            Limb::Forearm => write!(out, "forearm_{}", self.side),
            Limb::Palm => write!(out, "palm_{}", self.side),
            Limb::Phalanx(digit, bone) => write!(out, "{}{}_{}", digit.name(), bone + 1, self.side),
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Segments(u64);

impl Segments {
    pub const ALL: Self = Self((1 << Segment::COUNT) - 1);
    pub const NONE: Self = Self(0);

    pub fn of(sides: Sides) -> Self {
        Self::ALL.filter(|segment| sides.0[segment.side])
    }

    pub fn of_side(side: Side) -> Self {
        Self(((1 << Segment::PER_SIDE) - 1) << (side as usize * Segment::PER_SIDE))
    }

    pub fn hand(side: Side) -> Self {
        // All but the upper arm and the forearm.
        Self(((1 << Segment::PER_SIDE) - 4) << (side as usize * Segment::PER_SIDE))
    }

    #[inline]
    pub fn contains(self, segment: Segment) -> bool {
        self.0 >> segment.index() & 1 == 1
    }

    pub fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = Segment> {
        let rests = std::iter::successors(Some(self.0), |bits| Some(bits & bits.wrapping_sub(1)));
        rests.take_while(|&bits| bits != 0).map(|bits| Segment::from_index(bits.trailing_zeros() as usize))
    }

    pub fn filter(self, mut keep: impl FnMut(Segment) -> bool) -> Self {
        self.iter().filter(|&segment| keep(segment)).collect()
    }
}

impl FromIterator<Segment> for Segments {
    fn from_iter<I: IntoIterator<Item = Segment>>(segments: I) -> Self {
        Self(segments.into_iter().fold(0, |bits, segment| bits | 1 << segment.index()))
    }
}

impl BitAnd for Segments {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Segments {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
