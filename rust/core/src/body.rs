//! The names of the parts of two arms.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use std::fmt;
use std::ops::{BitAnd, BitOr, Index, IndexMut};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    Left,
    Right,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];

    pub fn other(self) -> Self {
        Self::BOTH[1 - self as usize]
    }

    /// The sign that turns a right hand's formula into this hand's.
    pub fn sign(self) -> f32 {
        [-1.0, 1.0][self as usize]
    }

    pub fn word(self) -> &'static str {
        ["left", "right"][self as usize]
    }

    pub fn letter(self) -> &'static str {
        &self.word()[..1]
    }

    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_lowercase();
        Self::BOTH.into_iter().find(|side| text == side.word() || text == side.letter())
    }
}

impl fmt::Display for Side {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.letter())
    }
}

impl Serialize for Side {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(self.letter())
    }
}

impl<'de> Deserialize<'de> for Side {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let text = String::deserialize(input)?;
        Self::parse(&text).ok_or_else(|| de::Error::custom(format!("unknown side '{text}'. Use l or r")))
    }
}

/// A choice of arms: `"l"`, `"right"`, `"both"`, or a list of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sides(pub Pair<bool>);

impl Sides {
    pub const BOTH: Self = Self(Pair([true; 2]));
    pub const NONE: Self = Self(Pair([false; 2]));

    pub fn only(side: Side) -> Self {
        Self(Pair::from_fn(|each| each == side))
    }

    pub fn iter(self) -> impl Iterator<Item = Side> {
        Side::BOTH.into_iter().filter(move |&side| self.0[side])
    }

    /// Refuses an empty list, which would measure nothing and pass.
    pub fn at_least_one(self) -> crate::Result<Self> {
        if self == Self::NONE {
            crate::error::refuse!("No side is chosen, so nothing would be measured. Use l, r or both.");
        }
        Ok(self)
    }
}

impl Default for Sides {
    fn default() -> Self {
        Self::BOTH
    }
}

impl<'de> Deserialize<'de> for Sides {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let mut sides = Self::NONE;
        for text in Names::deserialize(input)?.0 {
            match Side::parse(&text) {
                Some(side) => sides.0[side] = true,
                None if text.trim().eq_ignore_ascii_case("both") => sides = Self::BOTH,
                None => return Err(de::Error::custom(format!("unknown side '{text}'. Use l, r or both"))),
            }
        }
        Ok(sides)
    }
}

/// A list of names, or one name alone.
#[derive(Debug, Clone, Default)]
pub struct Names(pub Vec<String>);

impl<'de> Deserialize<'de> for Names {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected a name or a list of names")]
        enum Given {
            One(String),
            Many(Vec<String>),
            Nothing(()),
        }
        Ok(Self(match Given::deserialize(input)? {
            Given::One(name) => vec![name],
            Given::Many(names) => names,
            Given::Nothing(()) => Vec::new(),
        }))
    }
}

/// One value for each side.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Pair<T>(pub [T; 2]);

impl<T> Pair<T> {
    pub fn from_fn(value: impl FnMut(Side) -> T) -> Self {
        Self(Side::BOTH.map(value))
    }

    pub fn try_from_fn(mut value: impl FnMut(Side) -> crate::Result<T>) -> crate::Result<Self> {
        Ok(Self([value(Side::Left)?, value(Side::Right)?]))
    }
}

impl<T> Index<Side> for Pair<T> {
    type Output = T;
    fn index(&self, side: Side) -> &T {
        &self.0[side as usize]
    }
}

impl<T> IndexMut<Side> for Pair<T> {
    fn index_mut(&mut self, side: Side) -> &mut T {
        &mut self.0[side as usize]
    }
}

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
        Self::of_side(side).filter(Segment::is_hand)
    }

    #[inline]
    pub fn contains(self, segment: Segment) -> bool {
        self.0 >> segment.index() & 1 == 1
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = Segment> {
        (0..Segment::COUNT).filter(move |index| self.0 >> index & 1 == 1).map(Segment::from_index)
    }

    pub fn filter(self, mut keep: impl FnMut(Segment) -> bool) -> Self {
        self.iter().filter(|&segment| keep(segment)).collect()
    }

    /// The segments of `sides`, less those that an `ignore` entry matches as a prefix or a wildcard.
    pub fn select(sides: Sides, ignore: &Names) -> crate::Result<Self> {
        let mut chosen = Self::of(sides.at_least_one()?);
        for pattern in &ignore.0 {
            let wildcard = glob::Pattern::new(pattern).ok();
            let matches = |name: String| {
                name.starts_with(pattern) || wildcard.as_ref().is_some_and(|w| w.matches(&name))
            };
            let ignored = Self::ALL.filter(|segment| matches(segment.to_string()));
            if ignored.is_empty() {
                crate::error::refuse!(
                    "'{pattern}' in ignore matches no segment. Segments are named like upperarm_l, forearm_l, \
                     palm_r, thumb1_r and index3_l."
                );
            }
            chosen.0 &= !ignored.0;
        }
        Ok(chosen)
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
