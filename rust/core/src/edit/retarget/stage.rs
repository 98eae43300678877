//! The space in which two weapons are one: it moves with the weapon, about the firing grip.

use super::parts::PartPair;
use crate::Result;
use crate::error::refuse;
use crate::math::rotation_of;
use crate::model::{NodeId, Pose, Rig, Side};
use glam::{Affine3A, Vec3};

/// What takes the source's weapon and the space round it to the rig's.
#[derive(Clone, Copy)]
pub struct Stage<'a> {
    pub rig: &'a Rig,
    pub source: &'a Rig,
    pub hold: &'a Pose,
    /// What the source's hands are measured against.
    pub mover: Option<NodeId>,
    /// The firing palm of the source at idle, and its place in the rig.
    grips: [Vec3; 2],
    /// By how much the weapon's travel grows, and distances on it.
    pub travel: f32,
    size: f32,
}

impl<'a> Stage<'a> {
    pub fn new(rig: &'a Rig, source: &'a Rig, hold: &'a Pose) -> Result<Self> {
        let (from, to) = (source.posed(&source.idle), rig.posed(hold));
        let firing = source.firing_side(&source.idle).unwrap_or(Side::Right);
        let (grip, own) = (from.joints[firing], to.joints[firing]);
        let travel = rig.arms[firing].reach(hold) / source.arms[firing].reach(&source.idle);
        let (place, size, mover) = if rig.weapon.is_some() {
            if !rig.is_at_weapon(hold, firing) {
                refuse!(
                    "The {} hand is not on this rig's weapon, so the clip has no grip to go by. Put it there with \
                     fit_hold, and pass hold=\"current\".",
                    firing.word()
                );
            }
            (own.palm_centre(), 1.0, source.gun.or(Some(source.arms[firing].hand)))
        } else {
            let palms = own.wrist.distance(own.middle_knuckle()) / grip.wrist.distance(grip.middle_knuckle());
            let seen = to.eye().position + (grip.palm_centre() - from.eye().position) * travel;
            (seen, if source.gun.is_some() { palms } else { travel }, source.gun)
        };
        Ok(Self { rig, source, hold, mover, grips: [grip.palm_centre(), place], travel, size })
    }

    pub fn source_motion(&self, pose: &Pose) -> Affine3A {
        self.mover.map_or(Affine3A::IDENTITY, |node| self.source.moved_since_idle(pose, node))
    }

    pub fn motion(&self, pose: &Pose) -> Affine3A {
        let (moved, [from, to]) = (self.source_motion(pose), self.grips);
        Affine3A::from_translation((moved.transform_point3(from) - from) * self.travel)
            * crate::posing::about(to, rotation_of(moved.matrix3))
    }

    /// From beside the source's weapon at idle to beside the rig's.
    pub fn beside(&self, point: Vec3) -> Vec3 {
        self.grips[1] + (point - self.grips[0]) * self.size
    }

    /// What takes the weapon from the hold to its place at idle.
    pub fn undo_hold(&self) -> Affine3A {
        self.rig.posed(self.hold).carried(self.rig.gun).inverse()
    }

    /// How a part of the rig has moved on the weapon, which lies as in the hold.
    pub fn part_motion(&self, part: &PartPair, pose: &Pose) -> Affine3A {
        self.rig.posed(self.hold).carried(self.rig.gun)
            * part.motion(self.source, pose, self.source_motion(pose))
    }
}
