//! The default checks of a pose, in groups that can be measured apart.

use crate::measure::timeline::{Grain, Moment};
use crate::model::{Segments, Side};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Topic {
    HandInWeapon(Side),
    /// The upper arm and the forearm.
    ArmInWeapon(Side),
    HandInHand,
    Joints,
    View,
}

impl Topic {
    pub const ALL: [Self; 7] = [
        Self::HandInWeapon(Side::Left),
        Self::HandInWeapon(Side::Right),
        Self::ArmInWeapon(Side::Left),
        Self::ArmInWeapon(Side::Right),
        Self::HandInHand,
        Self::Joints,
        Self::View,
    ];

    pub fn index(self) -> usize {
        Self::ALL.iter().position(|&topic| topic == self).unwrap_or_default()
    }

    /// The segments that it tests against the weapon.
    pub(super) fn in_weapon(self) -> Segments {
        match self {
            Self::HandInWeapon(side) => Segments::hand(side),
            Self::ArmInWeapon(side) => Segments::of_side(side).filter(|segment| !segment.is_hand()),
            _ => Segments::NONE,
        }
    }

    /// The topic that tests these segments against the weapon.
    pub fn of_segments(segments: Segments) -> Self {
        Self::ALL.into_iter().find(|topic| !(topic.in_weapon() & segments).is_empty()).unwrap_or(Self::View)
    }

    /// Whether there is anything to measure at a moment.
    pub fn arises_at(self, moment: &Moment) -> bool {
        match self {
            Self::Joints | Self::View => moment.grain <= Grain::Coarse,
            Self::HandInHand => !moment.moving.is_empty(),
            _ => !(self.in_weapon() & moment.moving).is_empty(),
        }
    }
}
