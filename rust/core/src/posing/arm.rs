//! Placing an arm so that its hand is where it is wanted.

use super::Poser;
use crate::ik::TwoBone;
use crate::math::{frame_along, share_along, square_or_any, square_to, unit, wrap_deg};
use crate::model::{Arm, NodeId, Pose, Side};
use glam::{Affine3A, Quat, Vec3};

/// An elbow bent less than this, as a sine, shows no plane of its own.
const STRAIGHT: f32 = 0.02;

impl Poser<'_> {
    /// Brings the hand onto `hand`, with the elbow bent toward `pole` or else as it is now. The arm does not
    /// stretch, and the answer is how far the wrist stays from its place.
    pub fn place_arm(&mut self, side: Side, hand: Affine3A, pole: Option<Vec3>) -> f32 {
        let arm = &self.rig.arms[side];
        if !self.rig.shows_arm(&self.pose, side) {
            return 0.0;
        }
        let (Some(upper_bone), Some(lower_bone)) = (arm.upper, arm.lower) else {
            self.place_loose_arm(arm, hand, pole);
            return 0.0;
        };
        let before = self.pose.clone();
        let [shoulder, elbow, wrist] = [before.at(upper_bone), before.at(lower_bone), arm.wrist_in(&before)];
        let (target, hinge) = (hand.transform_point3(arm.wrist), self.hinge(arm));
        // Swinging the present bend along with the line keeps it steady wherever the target goes.
        let (line, new_line) =
            (unit(wrist - shoulder), unit(target - shoulder).normalize_or(unit(wrist - shoulder)));
        let kept_bend = Quat::from_rotation_arc(line.normalize_or(Vec3::Y), new_line.normalize_or(Vec3::Y))
            * line.cross(hinge);
        let stated_bend =
            pole.map(|pole| unit(pole - shoulder)).filter(|way| way.cross(new_line).length() > STRAIGHT);
        let bend = square_to(stated_bend.unwrap_or(kept_bend), new_line);
        let reached = TwoBone {
            shoulder,
            target,
            pole: shoulder + bend * 100.0,
            upper_length: shoulder.distance(elbow),
            lower_length: elbow.distance(wrist),
        }
        .solve();

        // Both bones keep the hinge as their axis, so the elbow never bends sideways.
        let new_hinge = bend.cross(new_line);
        let upper = frame_along(reached.elbow - shoulder, new_hinge)
            * frame_along(elbow - shoulder, hinge).conjugate();
        let lower = frame_along(reached.wrist - reached.elbow, new_hinge)
            * frame_along(wrist - elbow, hinge).conjugate();
        self.turn(upper_bone, upper);
        self.turn(lower_bone, lower * upper.conjugate());
        self.place_wrist(arm, Affine3A { translation: reached.wrist.into(), ..hand }, &before);
        reached.wrist.distance(target)
    }

    /// An arm with no shoulder goes along with its hand. Then its elbow swings toward `pole`.
    fn place_loose_arm(&mut self, arm: &Arm, hand: Affine3A, pole: Option<Vec3>) {
        let before = self.pose.clone();
        self.place(arm.root(), hand * before.nodes[arm.hand].inverse() * before.nodes[arm.root()]);
        if let (Some(lower), Some(pole)) = (arm.above_wrist(), pole) {
            let wrist = self.pose.at(arm.hand);
            let [from, to] =
                [self.pose.at(lower), pole].map(|elbow| (elbow - wrist).normalize_or(Vec3::NEG_Y));
            self.carry(lower, super::about(wrist, Quat::from_rotation_arc(from, to)));
            self.place_wrist(arm, hand, &before);
        }
    }

    /// With no wrist bone the hand cannot turn against the forearm, and this does nothing.
    fn place_wrist(&mut self, arm: &Arm, hand: Affine3A, before: &Pose) {
        if let Some(lower) = arm.above_wrist() {
            self.place(arm.hand, hand);
            self.share_roll(arm, lower, before);
            self.place(arm.hand, hand);
        }
    }

    /// The axis that the elbow bends about. A straight arm has that of idle, rest or the rig's pole.
    pub(crate) fn hinge(&self, arm: &Arm) -> Vec3 {
        let (rig, now) = (self.rig, &self.pose);
        let (root, lower) = (arm.root(), arm.lower.unwrap_or(arm.hand));
        let upper = |pose: &Pose| (pose.at(lower) - pose.at(root)).normalize_or(Vec3::Y);
        let as_in = |pose: &Pose| {
            let normal = upper(pose).cross(unit(arm.wrist_in(pose) - pose.at(lower)));
            let since = rig.skeleton.turn(now, root) * rig.skeleton.turn(pose, root).conjugate();
            (normal.length() > STRAIGHT).then(|| since * unit(normal))
        };
        let from_pole = || (rig.poles[arm.side] - now.at(root)).cross(upper(now));
        let hinge =
            [now, &rig.idle, &rig.skeleton.neutral].into_iter().find_map(as_in).unwrap_or_else(from_pole);
        square_or_any(hinge, upper(now))
    }

    /// Spreads the roll that the hand has gained since `before` along the forearm, so the wrist is not wrung.
    fn share_roll(&mut self, arm: &Arm, lower: NodeId, before: &Pose) {
        let (skeleton, elbow_share) = (&self.rig.skeleton, self.rig.limits.arm.forearm_elbow_share);
        let roll = |pose: &Pose| arm.hand_roll(skeleton, pose);
        let gained = wrap_deg(roll(&self.pose) - roll(before)).to_radians();
        let (elbow, wrist) = (self.pose.at(lower), self.pose.at(arm.hand));
        let rolled =
            |share: f32| super::about(elbow, Quat::from_axis_angle(unit(wrist - elbow), gained * share));
        let twist_share =
            |bone| elbow_share + (1.0 - elbow_share) * share_along(self.pose.at(bone), elbow, wrist);
        let twists: Vec<_> = arm
            .twists
            .iter()
            .map(|&bone| (bone, rolled(twist_share(bone)) * self.pose.nodes[bone]))
            .collect();
        self.carry(lower, rolled(if twists.is_empty() { 1.0 } else { elbow_share }));
        twists.into_iter().for_each(|(bone, matrix)| self.place(bone, matrix));
    }
}
