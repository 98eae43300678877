//! A change to a pose, as the numbers that the solver varies.

use crate::model::{Digit, Limb, Segment, Segments, Side};
use glam::Vec3;
use std::ops::{Index, IndexMut, Range};

/// Degrees of freedom come in groups of this many.
pub const WIDTH: usize = 6;
pub const GROUPS: usize = 15;
pub const DOFS: usize = WIDTH * GROUPS;

/// In a group of any kind that has one: a translation, in cm.
pub const SHIFT: Range<usize> = 0..3;
/// In an arm's group, in degrees: the elbow round the line from shoulder to wrist; the forearm about its own axis;
/// and its twist bones, each by its share of the way to the wrist.
pub const SWING: usize = 3;
pub const ROLL: usize = 4;
pub const TWIST: usize = 5;
/// In a wrist's group: Euler angles, in degrees.
pub const TURN: Range<usize> = 3..6;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Group {
    /// Moves the arm behind a hand that stays. Its translation slides the shoulder.
    Arm(Side),
    /// Moves the hand in the hand's own axes, so one value means the same all through a hold.
    Wrist(Side),
    /// For each joint, its curl and its sideways bend, in degrees.
    Digit(Side, Digit),
    /// Moves the props, and both hands with them.
    Props,
}

/// A set of groups, as the sum of their bits.
pub type Groups = u16;

impl Group {
    const PER_SIDE: usize = 7;

    pub fn all() -> impl Iterator<Item = Self> {
        (0..GROUPS).map(Self::from_index)
    }

    pub fn among(groups: Groups) -> impl Iterator<Item = Self> {
        (0..GROUPS).filter(move |index| groups & 1 << index != 0).map(Self::from_index)
    }

    #[inline]
    pub fn index(self) -> usize {
        match self {
            Self::Arm(side) => side as usize * Self::PER_SIDE,
            Self::Wrist(side) => side as usize * Self::PER_SIDE + 1,
            Self::Digit(side, digit) => side as usize * Self::PER_SIDE + 2 + digit as usize,
            Self::Props => GROUPS - 1,
        }
    }

    #[inline]
    pub fn from_index(index: usize) -> Self {
        match (Side::BOTH.get(index / Self::PER_SIDE), index % Self::PER_SIDE) {
            (None, _) => Self::Props,
            (Some(&side), 0) => Self::Arm(side),
            (Some(&side), 1) => Self::Wrist(side),
            (Some(&side), digit) => Self::Digit(side, Digit::ALL[digit - 2]),
        }
    }

    pub fn bit(self) -> Groups {
        1 << self.index()
    }

    pub fn side(self) -> Option<Side> {
        match self {
            Self::Arm(side) | Self::Wrist(side) | Self::Digit(side, _) => Some(side),
            Self::Props => None,
        }
    }

    /// The group that moves a segment most directly.
    pub fn of(Segment { side, limb }: Segment) -> Self {
        match limb {
            Limb::UpperArm | Limb::Forearm => Self::Arm(side),
            Limb::Palm => Self::Wrist(side),
            Limb::Phalanx(digit, _) => Self::Digit(side, digit),
        }
    }

    pub fn segments(self) -> Segments {
        let of_side = |side| Segments::of_side(side).filter(|segment| Self::of(segment) == self);
        self.side().map_or(Segments::NONE, of_side)
    }

    pub fn dofs(self) -> impl Iterator<Item = Dof> {
        (0..WIDTH).map(move |slot| self.dof(slot))
    }

    pub fn is_of_hand(self) -> bool {
        matches!(self, Self::Wrist(_) | Self::Digit(..))
    }

    #[inline]
    pub fn dof(self, slot: usize) -> Dof {
        Dof((self.index() * WIDTH + slot) as u8)
    }
}

/// One degree of freedom.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Dof(u8);

impl Dof {
    pub fn all() -> impl Iterator<Item = Self> {
        (0..DOFS as u8).map(Self)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }

    #[inline]
    pub fn group(self) -> Group {
        Group::from_index(self.index() / WIDTH)
    }

    #[inline]
    pub fn slot(self) -> usize {
        self.index() % WIDTH
    }

    /// It is in cm, not in degrees.
    #[inline]
    pub fn is_shift(self) -> bool {
        SHIFT.contains(&self.slot()) && !matches!(self.group(), Group::Digit(..))
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Correction(pub [[f32; WIDTH]; GROUPS]);

impl Correction {
    pub const NONE: Self = Self([[0.0; WIDTH]; GROUPS]);

    pub fn of(&self, group: Group) -> &[f32; WIDTH] {
        &self.0[group.index()]
    }

    /// A group whose change nobody could see has none.
    pub fn scaled(&self, share: f32) -> Self {
        const LEAST: f32 = 0.003;
        let scaled = self.0.map(|group| group.map(|value| value * share));
        Self(
            scaled.map(
                |group| if group.iter().all(|value| value.abs() < LEAST) { [0.0; WIDTH] } else { group },
            ),
        )
    }

    pub fn shift(&self, group: Group) -> Vec3 {
        Vec3::from_slice(&self.of(group)[SHIFT])
    }
}

impl Index<Dof> for Correction {
    type Output = f32;

    #[inline]
    fn index(&self, dof: Dof) -> &f32 {
        &self.0.as_flattened()[dof.index()]
    }
}

impl IndexMut<Dof> for Correction {
    #[inline]
    fn index_mut(&mut self, dof: Dof) -> &mut f32 {
        &mut self.0.as_flattened_mut()[dof.index()]
    }
}
