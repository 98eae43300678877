//! The default checks of one moment, and what they share.

use super::{Fault, Topic, body_of, clipping, joints, slips, view};
use crate::measure::clearance::Remembered;
use crate::measure::grip::{Grip, GripRules};
use crate::measure::timeline::Moment;
use crate::measure::view::Picture;
use crate::model::{NodeId, Pair, Posed, Segments, Side};
use glam::Vec3;
use std::cell::OnceCell;

/// What a caller already knows, and so need not be measured.
#[derive(Clone, Copy)]
pub struct Known<'a> {
    /// Hands that may lie on the weapon as they did before.
    pub hands: &'a [&'a Remembered],
    /// Whether a body part's segments may be this deep in the weapon, seen or not.
    pub is_excused: &'a dyn Fn(Segments, f32) -> bool,
}

/// A moment, with what several checks ask of it.
pub struct Scrutiny<'a, 'rig> {
    pub posed: &'a Posed<'rig>,
    pub moment: &'a Moment,
    /// Whether it matters what is on screen, which takes a picture to tell.
    pub is_ranked: bool,
    pub known: Known<'a>,
    picture: OnceCell<Picture>,
    grips: Pair<OnceCell<Option<Grip>>>,
}

impl<'a, 'rig> Scrutiny<'a, 'rig> {
    pub fn new(posed: &'a Posed<'rig>, moment: &'a Moment) -> Self {
        Self {
            posed,
            moment,
            is_ranked: true,
            known: Known { hands: &[], is_excused: &|_, _| false },
            picture: OnceCell::new(),
            grips: Pair::default(),
        }
    }

    pub fn faults(&self, topics: &[Topic]) -> Vec<(Topic, Fault)> {
        let topics = || topics.iter().copied().filter(|topic| topic.arises_at(self.moment));
        // One search, and one picture, serve all that is in the weapon.
        let segments = topics().fold(Segments::NONE, |all, topic| all | topic.in_weapon());
        let in_weapon = clipping::in_weapon(self, segments & self.moment.moving).into_iter();
        let mut faults: Vec<_> = in_weapon.map(|fault| (Topic::of_segments(fault.segments), fault)).collect();
        for topic in topics() {
            let own = match topic {
                Topic::HandInWeapon(_) | Topic::ArmInWeapon(_) => continue,
                Topic::HandInHand => clipping::in_other_arm(self).into_iter().collect(),
                Topic::Joints => joints::faults(self),
                Topic::View => view::faults(self),
            };
            faults.extend(own.into_iter().map(|fault| (topic, fault)));
        }
        faults
    }

    pub fn picture(&self) -> &Picture {
        self.picture.get_or_init(|| Picture::new(self.posed))
    }

    /// Whether the eye sees any of these segments. With no skin to draw, their place decides.
    pub fn shows(&self, segments: Segments, place: Vec3) -> bool {
        if self.is_ranked && self.posed.rig.skin.is_measurable() {
            !segments.is_empty() && self.picture().shows(place, 5.0)
        } else {
            self.posed.eye().frames(place)
        }
    }

    pub fn grip(&self, side: Side) -> Option<&Grip> {
        let rig = self.posed.rig;
        let rules = GripRules { body: body_of(rig), ..GripRules::default() };
        self.grips[side]
            .get_or_init(|| rig.weapon.as_ref().map(|_| Grip::judge(self.posed, side, &rules)))
            .as_ref()
    }
}

/// The faults of one moment, with only a rough idea of which are on screen, and of where.
pub fn faults_at(posed: &Posed, moment: &Moment, topics: &[Topic], known: Known) -> Vec<(Topic, Fault)> {
    Scrutiny { is_ranked: false, known, ..Scrutiny::new(posed, moment) }.faults(topics)
}

/// The nodes of all that a hand holds. Empty if it holds nothing.
pub fn held_by(posed: &Posed, side: Side) -> Vec<NodeId> {
    slips::held_nodes(&Scrutiny::new(posed, &Moment::STILL), side)
}
