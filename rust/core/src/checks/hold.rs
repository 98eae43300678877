//! A hand keeps its place on the weapon.

use super::{Built, Check, Reading, Remedy, Request};
use crate::error::refuse;
use crate::math::{rotation_of, turn_between};
use crate::measure::timeline::Moment;
use crate::model::{NodeId, Posed, Side};
use glam::{Quat, Vec3};
use serde::Deserialize;

pub const MAX_CM: f32 = 0.5;
pub const MAX_DEG: f32 = 10.0;

/// Where a hand is against something it holds.
#[derive(Debug, Clone, Copy)]
pub struct Placement {
    pub wrist: Vec3,
    pub turn: Quat,
}

impl Placement {
    pub fn of(posed: &Posed, side: Side, against: NodeId) -> Self {
        let (undo, hand) = (posed.carried(Some(against)).inverse(), posed.rig.arms[side].hand);
        let turn = rotation_of(undo.matrix3) * posed.rig.skeleton.turn(posed.pose, hand);
        Self { wrist: undo.transform_point3(posed.joints[side].wrist), turn }
    }

    /// In cm, and in degrees.
    pub fn drift_from(&self, other: &Self) -> (f32, f32) {
        (self.wrist.distance(other.wrist), turn_between(self.turn, other.turn))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    side: Side,
    max_cm: Option<f32>,
    max_deg: Option<f32>,
    #[serde(default)]
    ref_s: f64,
    part: Option<String>,
}

struct Hold {
    side: Side,
    against: NodeId,
    reference: Placement,
    anchor: usize,
    max_cm: f32,
    max_deg: f32,
}

pub fn build<'a>(request: &Request<'a>) -> Built<'a> {
    let (rig, clip) = (request.rig, request.clip()?);
    let Keys { side, max_cm, max_deg, ref_s, part } = request.keys()?;
    let weapon = rig.require_weapon()?;
    rig.require_arm(side)?;
    let against = weapon.node_of(part.map(|part| weapon.part_named(&part)).transpose()?);
    if ref_s < 0.0 || ref_s > clip.seconds() + 1.0 / clip.fps {
        refuse!(
            "The 'hold' check's ref_s is {ref_s} s, but '{}' runs from 0 to {:.3} s.",
            clip.name,
            clip.seconds()
        );
    }
    let reference = Placement::of(&rig.posed(&clip.pose_at(ref_s, &rig.skeleton)), side, against);
    Ok(Box::new(Hold {
        side,
        against,
        reference,
        anchor: clip.frame_before(ref_s),
        max_cm: max_cm.unwrap_or(MAX_CM),
        max_deg: max_deg.unwrap_or(MAX_DEG),
    }))
}

impl Check for Hold {
    fn read(&self, posed: &Posed, _: &Moment) -> Reading {
        let drift = || Placement::of(posed, self.side, self.against).drift_from(&self.reference);
        let (cm, degrees) = if posed.shown.0[self.side] { drift() } else { (0.0, 0.0) };
        Reading::at_most(cm, self.max_cm, 2, 5.0)
            .with_turn("worst_deg", Reading::at_most(degrees, self.max_deg, 1, 30.0))
    }

    fn remedy(&self) -> Remedy {
        Remedy::Hold {
            side: self.side,
            against: self.against,
            reference: self.reference,
            anchor: self.anchor,
        }
    }
}
