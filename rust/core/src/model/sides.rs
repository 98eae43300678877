//! Left and right.

use super::Names;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use std::fmt;
use std::ops::{Index, IndexMut};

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

    pub fn iter(self) -> impl Iterator<Item = Side> + Clone {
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

impl std::ops::BitAnd for Sides {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(Pair::from_fn(|side| self.0[side] && other.0[side]))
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

/// A value for each side that has one, such as the arms of a rig. Indexing a side that has none is a bug.
#[derive(Debug, Clone, Copy)]
pub struct BySide<T>(pub Pair<Option<T>>);

impl<T> BySide<T> {
    pub fn from_fn(value: impl FnMut(Side) -> Option<T>) -> Self {
        Self(Pair::from_fn(value))
    }

    pub fn get(&self, side: Side) -> Option<&T> {
        self.0[side].as_ref()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> + Clone {
        self.0.0.iter().flatten()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.0.iter_mut().flatten()
    }

    pub fn sides(&self) -> Sides {
        Sides(Pair::from_fn(|side| self.0[side].is_some()))
    }

    pub fn both(&self) -> Option<[&T; 2]> {
        Some([self.get(Side::Left)?, self.get(Side::Right)?])
    }

    pub fn map<'a, U>(&'a self, mut value: impl FnMut(&'a T) -> U) -> BySide<U> {
        BySide::from_fn(|side| self.get(side).map(&mut value))
    }
}

impl<T> Index<Side> for BySide<T> {
    type Output = T;
    fn index(&self, side: Side) -> &T {
        self.get(side).expect("only the rig's own sides are asked for")
    }
}

impl<T> IndexMut<Side> for BySide<T> {
    fn index_mut(&mut self, side: Side) -> &mut T {
        self.0[side].as_mut().expect("only the rig's own sides are asked for")
    }
}
