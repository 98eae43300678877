//! Two points stay together.

use super::{Built, Check, Keys, Reading, Rule, Target, parser};
use crate::measure::timeline::Moment;
use crate::model::{Frame, Point, PointRef, Posed, Rig, Side};
use crate::posing::Poser;
use glam::{Affine3A, Vec3};
use serde::Deserialize;

pub const RULE: Rule = Rule { check: Some((&["contact", "distance"], parser::<Given>)), ..Rule::NONE };

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Given {
    a: PointRef,
    b: PointRef,
    max_cm: Option<f32>,
    /// The arm that a mend may move. Measuring has no use for it.
    side: Option<Side>,
}

struct Distance {
    ends: [Point; 2],
    max_cm: f32,
    side: Side,
}

impl Keys for Given {
    fn build<'a>(&self, Target { rig, .. }: Target<'a>) -> Built<'a> {
        let Self { a, b, max_cm, side } = self;
        let ends = [rig.point(a, Frame::Gun)?, rig.point(b, Frame::Gun)?];
        let side = side_of(rig, a).or(*side).or(side_of(rig, b)).unwrap_or(Side::Left);
        let side = rig.arms.get(side).unwrap_or(rig.main_arm()).side;
        Ok(Box::new(Distance { ends, max_cm: max_cm.unwrap_or(0.5), side }))
    }
}

/// The hand that a point is on, by its bone or else by the end of its name.
fn side_of(rig: &Rig, point: &PointRef) -> Option<Side> {
    let PointRef::Name(name) = point else { return None };
    let is_on = |side: &Side| {
        rig.node_named(name).is_some_and(|node| rig.arms[*side].bones().any(|(_, bone)| bone == node))
    };
    rig.sides().find(is_on).or_else(|| Side::parse(name.rsplit_once('_')?.1))
}

impl Check for Distance {
    fn read(&self, posed: &Posed, _: &Moment) -> Reading {
        Reading::at_most(self.ends[0].at(posed).distance(self.ends[1].at(posed)), self.max_cm, 2, 5.0)
    }

    /// If one of the points rides the hand, which a nudge of that tells.
    fn hand_motion(&self, posed: &Posed) -> Option<(Side, Affine3A)> {
        let gap = |posed: &Posed| self.ends[1].at(posed) - self.ends[0].at(posed);
        let hand = posed.joints[self.side];
        // Toward the shoulder, an arm always has room.
        let (nudge, mut nudged) =
            ((hand.shoulder - hand.wrist).normalize_or(Vec3::Z), Poser::new(posed.rig, posed.pose));
        nudged.move_hand(self.side, |_| Affine3A::from_translation(nudge));
        let closes = (gap(posed) - gap(&posed.rig.posed(&nudged.pose))).dot(nudge);
        let missed = gap(posed) - gap(posed).clamp_length_max((0.8 * self.max_cm).max(0.0));
        (closes.abs() > 0.9).then(|| (self.side, Affine3A::from_translation(missed * closes.signum())))
    }
}
