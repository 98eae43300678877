//! What a mend does to one frame, as numbers that can be blended and scaled.

use crate::math::{inverse_of, shortest, unit};
use crate::model::{Arm, Clip, Digit, NodeId, Pair, Pose, Rig, Segments, Side};
use crate::posing::{Poser, about};
use glam::{Affine3A, Quat, Vec3};

/// The forearm and this many of its twist bones, less one, can be rolled.
pub const ROLLS: usize = 8;

/// Turns are axis times radians.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct HandEdit {
    /// In the hand's own axes, so that a hand which holds keeps still on the weapon.
    pub shift: Vec3,
    pub turn: Vec3,
    /// Each in its bone's own axes.
    pub digits: [[Vec3; 3]; 5],
    /// What `digits` go back to if they do harm: on a refitted hold, the turns that give the refit's own shape.
    pub fallback: [[Vec3; 3]; 5],
}

/// What leaves the hand where it is. Angles are in degrees.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct ArmEdit {
    /// Of the elbow, round the line from shoulder to wrist.
    pub swing: f32,
    /// Of the shoulder.
    pub slide: Vec3,
    /// Of the forearm and then each twist bone, about the forearm's line.
    pub rolls: [f32; ROLLS],
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Edit {
    /// Of the weapon, with both hands.
    pub gun: Vec3,
    pub hands: Pair<HandEdit>,
    pub arms: Pair<ArmEdit>,
}

impl HandEdit {
    pub fn zip(&self, other: &Self, join: impl Fn(Vec3, Vec3) -> Vec3) -> Self {
        let digits = |own: &[[Vec3; 3]; 5], other: &[[Vec3; 3]; 5]| {
            std::array::from_fn(|digit| {
                std::array::from_fn(|joint| join(own[digit][joint], other[digit][joint]))
            })
        };
        Self {
            shift: join(self.shift, other.shift),
            turn: join(self.turn, other.turn),
            digits: digits(&self.digits, &other.digits),
            fallback: digits(&self.fallback, &other.fallback),
        }
    }

    pub fn moves_wrist(&self) -> bool {
        self.shift != Vec3::ZERO || self.turn != Vec3::ZERO
    }

    /// The edit that gives the hand of `from` the place and the shape that it has in `to`.
    pub fn between(rig: &Rig, arm: &Arm, from: &Pose, to: &Pose) -> Self {
        let local = |pose: &Pose, bone: NodeId| {
            pose.axes(rig.skeleton.above(bone).unwrap_or(arm.hand)).conjugate() * pose.axes(bone)
        };
        let mut edit =
            Self::onto(from, arm, arm.wrist_in(to), to.axes(arm.hand) * from.axes(arm.hand).conjugate());
        for digit in &arm.digits {
            for (turn, &bone) in edit.digits[digit.digit as usize].iter_mut().zip(&digit.joints) {
                *turn = shortest(local(from, bone).conjugate() * local(to, bone));
            }
        }
        edit
    }

    /// The edit that takes the wrist to a place, and turns the hand by `turn` in lab space.
    pub fn onto(pose: &Pose, arm: &Arm, wrist: Vec3, turn: Quat) -> Self {
        let undo = pose.axes(arm.hand).conjugate();
        Self { shift: undo * (wrist - arm.wrist_in(pose)), turn: undo * shortest(turn), ..Self::default() }
    }

    /// How it moves the hand of this pose.
    pub fn motion(&self, pose: &Pose, arm: &Arm) -> Affine3A {
        if !self.moves_wrist() {
            return Affine3A::IDENTITY;
        }
        let axes = pose.axes(arm.hand);
        Affine3A::from_translation(axes * self.shift)
            * about(arm.wrist_in(pose), Quat::from_scaled_axis(axes * self.turn))
    }
}

/// The way an elbow sticks out from the line between shoulder and wrist.
#[derive(Debug, Clone, Copy)]
pub struct Bend {
    line: Vec3,
    way: Vec3,
}

impl Bend {
    pub fn of(poser: &Poser, arm: &Arm) -> Self {
        let line = (arm.wrist_in(&poser.pose) - poser.pose.at(arm.root())).normalize_or(Vec3::Y);
        Self { line, way: unit(line.cross(poser.hinge(arm))) }
    }

    /// A point for the elbow to bend toward, once the arm has these ends and this swing.
    pub fn pole(&self, shoulder: Vec3, wrist: Vec3, swing: f32) -> Vec3 {
        let line = (wrist - shoulder).normalize_or(self.line);
        let turn = Quat::from_axis_angle(line, swing.to_radians()) * Quat::from_rotation_arc(self.line, line);
        shoulder + turn * self.way * 100.0
    }
}

impl Edit {
    pub fn applied<'a>(&self, rig: &'a Rig, pose: &Pose) -> Poser<'a> {
        let mut poser = Poser::new(rig, pose);
        if *self == Self::default() {
            return poser;
        }
        let (weapon, gun) = (poser.weapon_matrices(), Affine3A::from_translation(self.gun));
        let bends = rig.arms.map(|arm| Bend::of(&poser, arm));
        // The arms may hang from the weapon, or the weapon from a hand, so it is placed before them and after.
        if self.gun != Vec3::ZERO {
            poser.place_weapon(&weapon, gun);
        }
        for arm in rig.arms.iter().filter(|arm| rig.shows_arm(pose, arm.side)) {
            let (hand, edit) = (&self.hands[arm.side], &self.arms[arm.side]);
            let target = gun * hand.motion(pose, arm) * pose.nodes[arm.hand];
            if self.gun != Vec3::ZERO || hand.moves_wrist() || edit.swing != 0.0 || edit.slide != Vec3::ZERO {
                let shoulder = pose.at(arm.root()) + edit.slide;
                let slide = shoulder - poser.pose.at(arm.root());
                if slide != Vec3::ZERO && arm.upper.is_some() {
                    poser.carry(sliding_bone(rig, arm.side), Affine3A::from_translation(slide));
                }
                let pole = bends[arm.side].pole(shoulder, target.transform_point3(arm.wrist), edit.swing);
                poser.place_arm(arm.side, target, Some(if arm.upper.is_some() { pole } else { shoulder }));
            }
            roll(&mut poser, arm, &edit.rolls);
            for digit in &arm.digits {
                let turns = digit.joints.iter().zip(hand.digits[digit.digit as usize]);
                for (&bone, turn) in turns.filter(|(_, turn)| *turn != Vec3::ZERO) {
                    poser.turn(bone, Quat::from_scaled_axis(poser.pose.axes(bone) * turn));
                }
            }
        }
        for &(node, matrix) in &weapon {
            if poser.pose.nodes[node] != gun * matrix {
                poser.place(node, gun * matrix);
            }
        }
        poser
    }

    pub fn toward(&self, other: &Self, share: f32) -> Self {
        let mix = |from: f32, to: f32| from + (to - from) * share;
        let arm = |side: Side| {
            let (from, to) = (&self.arms[side], &other.arms[side]);
            let rolls = std::array::from_fn(|bone| mix(from.rolls[bone], to.rolls[bone]));
            ArmEdit { swing: mix(from.swing, to.swing), slide: from.slide.lerp(to.slide, share), rolls }
        };
        Self {
            gun: self.gun.lerp(other.gun, share),
            hands: Pair::from_fn(|side| self.hands[side].zip(&other.hands[side], |a, b| a.lerp(b, share))),
            arms: Pair::from_fn(arm),
        }
    }

    /// The segments whose skin it moves against the weapon.
    pub fn segments(&self) -> Segments {
        Segments::ALL.filter(|segment| {
            let hand = &self.hands[segment.side];
            let bends = |digit: Digit| hand.digits[digit as usize] != [Vec3::ZERO; 3];
            let moves_arm = self.gun != Vec3::ZERO || self.arms[segment.side] != ArmEdit::default();
            hand.moves_wrist()
                || match segment.limb {
                    crate::model::Limb::Phalanx(digit, _) => bends(digit),
                    crate::model::Limb::Palm => moves_arm || Digit::ALL.into_iter().any(bends),
                    _ => moves_arm,
                }
        })
    }

    pub fn of_hand(side: Side, hand: HandEdit) -> Self {
        Self {
            hands: Pair::from_fn(|each| if each == side { hand } else { HandEdit::default() }),
            ..Self::default()
        }
    }
}

/// The bone that slides a shoulder. A clavicle goes along, so that the skin round it keeps its shape.
pub fn sliding_bone(rig: &Rig, side: Side) -> NodeId {
    let carries = |bone: NodeId, side: Side| {
        rig.arms.get(side).is_some_and(|arm| rig.skeleton.is_under(arm.root(), bone))
    };
    let is_own = |&bone: &NodeId| rig.skin.floats && carries(bone, side) && !carries(bone, side.other());
    rig.arms[side].clavicle.filter(is_own).unwrap_or(rig.arms[side].root())
}

fn roll(poser: &mut Poser, arm: &Arm, rolls: &[f32; ROLLS]) {
    let Some(lower) = arm.above_wrist().filter(|_| *rolls != [0.0; ROLLS]) else { return };
    let (elbow, hand) = (poser.pose.at(lower), poser.pose.nodes[arm.hand]);
    let line = unit(poser.pose.at(arm.hand) - elbow);
    let rolled = |(&bone, degrees): (&NodeId, &f32)| {
        (bone, about(elbow, Quat::from_axis_angle(line, degrees.to_radians())) * poser.pose.nodes[bone])
    };
    let bones: Vec<_> = [&lower].into_iter().chain(&arm.twists).zip(rolls).map(rolled).collect();
    bones.into_iter().chain([(arm.hand, hand)]).for_each(|(bone, matrix)| poser.place(bone, matrix));
}

/// A node's transform against its parent.
pub fn local(rig: &Rig, pose: &Pose, node: NodeId) -> Affine3A {
    let undo = rig.skeleton.nodes[node].parent.and_then(|parent| inverse_of(&pose.nodes[parent]));
    undo.unwrap_or_default() * pose.nodes[node]
}

/// `pose`, with these nodes set against their parents as they are in `source`.
pub fn with_locals<'a>(rig: &'a Rig, pose: &Pose, source: &Pose, nodes: &[NodeId]) -> Poser<'a> {
    let mut poser = Poser::new(rig, pose);
    for node in rig.skeleton.top_down().into_iter().filter(|node| nodes.contains(node)) {
        let parent = rig.skeleton.nodes[node].parent.map(|parent| poser.pose.nodes[parent]);
        poser.place(node, parent.unwrap_or_default() * local(rig, source, node));
    }
    poser
}

/// Puts a changed frame into a clip.
pub fn set_frame(clip: &mut Clip, frame: usize, poser: Poser, placed: &mut Vec<NodeId>) {
    clip.frames[frame].pose = poser.pose;
    placed.extend(poser.placed);
    placed.sort_unstable();
    placed.dedup();
}
