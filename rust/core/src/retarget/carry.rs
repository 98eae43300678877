//! Playing another rig's clip: its weapon's motion about the firing grip, with each hand on this weapon's own hold.
//!
//! Hands are placed against the weapon as it lies in the hold. One that is away follows the source's path,
//! moved so that it leaves from its hold, meets the like part of this weapon, and comes back.

use super::parts::{PartPair, pair_parts};
use super::spans::{Holding, fades};
use super::{Wishes, out_of_reach};
use crate::Result;
use crate::body::{Pair, Side};
use crate::error::refuse;
use crate::math::{mean, rotation_of, shortest, square_to, unit};
use crate::posing::Poser;
use crate::rework::Reworked;
use crate::rig::{Arm, Rig};
use crate::scene::{Clip, NodeId, Pose};
use crate::transfer::{Fingers, digit_turns, set_digit_turns};
use glam::{Affine3A, Mat3A, Quat, Vec3};
use indexmap::IndexMap;
use rayon::prelude::*;
use serde_json::{Map, json};

/// A digit's tip or the palm this near a part has hold of it.
const GRASP_CM: f32 = 2.0;
/// A floating shoulder follows the hand, so that the arm opens no further than this share of its length.
const OPEN: f32 = 0.97;
/// How strongly an elbow keeps to its usual side, in lengths of the forearm.
const ELBOW_BIAS: f32 = 0.35;

/// What takes the source's weapon and the space round it to the rig's.
#[derive(Clone, Copy)]
struct Stage<'a> {
    rig: &'a Rig,
    source: &'a Rig,
    hold: &'a Pose,
    /// What the source's hands are measured against.
    mover: Option<NodeId>,
    /// The firing palm of the source at idle, and its place in the rig.
    grips: [Vec3; 2],
    /// By how much the weapon's travel grows, and distances on it.
    travel: f32,
    size: f32,
}

impl<'a> Stage<'a> {
    fn new(rig: &'a Rig, source: &'a Rig, hold: &'a Pose) -> Result<Self> {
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

    fn source_motion(&self, pose: &Pose) -> Affine3A {
        self.mover.map_or(Affine3A::IDENTITY, |node| self.source.moved_since_idle(pose, node))
    }

    fn motion(&self, pose: &Pose) -> Affine3A {
        let (moved, [from, to]) = (self.source_motion(pose), self.grips);
        Affine3A::from_translation((moved.transform_point3(from) - from) * self.travel)
            * crate::posing::about(to, rotation_of(moved.matrix3))
    }

    /// From beside the source's weapon at idle to beside the rig's.
    fn beside(&self, point: Vec3) -> Vec3 {
        self.grips[1] + (point - self.grips[0]) * self.size
    }

    /// The like spots of a pair of parts, the rig's as it lies in the hold.
    fn spots(&self, part: &PartPair, near: Option<Vec3>) -> [Vec3; 2] {
        let [from, to] = part.like_spots(near);
        [from, self.rig.posed(self.hold).carried(self.rig.gun).transform_point3(to)]
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Anchor {
    Hold,
    Part(usize),
}

/// Where a palm is, and how its hand's bone is turned.
#[derive(Clone, Copy)]
struct Palm {
    centre: Vec3,
    turn: Quat,
}

struct Hand<'a> {
    stage: &'a Stage<'a>,
    arm: &'a Arm,
    slides: Option<NodeId>,
    fingers: Fingers,
    holding: Holding<'a>,
    /// The source's palm on each frame, against the rig's weapon.
    path: Vec<Palm>,
    anchors: Vec<Option<Anchor>>,
}

/// The rest pose, unless the file has lost it.
fn model<'a>(rig: &'a Rig, side: Side) -> (&'a Arm, &'a Pose) {
    let (arm, rest) = (&rig.arms[side], &rig.skeleton.rest);
    let limbs =
        arm.digits.iter().flat_map(|digit| [[arm.hand, digit.joints[0]], [digit.joints[0], digit.joints[1]]]);
    let is_whole = limbs.into_iter().all(|[from, to]| {
        (rest.at(from).distance(rest.at(to)) / rig.idle.at(from).distance(rig.idle.at(to)) - 1.0).abs() < 0.15
    });
    (arm, if is_whole { rest } else { &rig.idle })
}

impl<'a> Hand<'a> {
    fn new(stage: &'a Stage<'a>, clip: &'a Clip, side: Side, parts: &[PartPair], wishes: &Wishes) -> Self {
        let Stage { rig, source, .. } = *stage;
        let (from, fingers) =
            (&source.arms[side], Fingers::new(model(source, side), model(rig, side), Vec3::Y));
        let palm = |pose: &Pose| {
            let undo = stage.source_motion(pose).inverse();
            let centre = stage.beside(undo.transform_point3(from.joints(pose).palm_centre()));
            Palm { centre, turn: rotation_of(undo.matrix3 * pose.nodes[from.hand].matrix3) * fingers.hand }
        };
        // A span to keep is not about the hand that carries the weapon, unless that alone is asked for.
        let carries = source.firing_side(&source.idle) == Some(side) && wishes.sides.iter().count() > 1;
        let mut holding =
            Holding::find(source, clip, side, stage.mover, wishes.keep.filter(|_| !carries), wishes.blend_s);
        if !(wishes.sides.0[side] && (rig.is_at_weapon(stage.hold, side) || wishes.mark.is_some())) {
            holding.is_on.fill(false);
        }
        let grasped = |pose: &Pose| {
            let joints = from.joints(pose);
            let points = || joints.digits().map(|digit| digit.tip()).chain([joints.palm_centre()]);
            let gap = |part: &PartPair| {
                points()
                    .map(|point| part.distance(part.at_idle(source, pose, point)))
                    .fold(f32::MAX, f32::min)
            };
            let nearest = crate::math::least_by(parts.iter().map(gap).enumerate(), |(_, gap)| *gap);
            nearest.filter(|(_, gap)| *gap < GRASP_CM).map(|(part, _)| Anchor::Part(part))
        };
        let frames = clip.frames.iter().zip(&holding.is_on);
        let mut anchors: Vec<_> = frames
            .map(|(frame, &is_on)| if is_on { Some(Anchor::Hold) } else { grasped(&frame.pose) })
            .collect();
        leave_time_to_travel(&mut anchors, (wishes.blend_s * clip.fps).round() as usize);
        let path = clip.frames.iter().map(|frame| palm(&frame.pose)).collect();
        Self {
            stage,
            arm: &rig.arms[side],
            slides: rig.sliding_shoulder(side),
            fingers,
            holding,
            path,
            anchors,
        }
    }

    /// Where the source's palm is, on average, against a part while it has hold of that.
    fn grasp_of(&self, clip: &Clip, index: usize, part: &PartPair) -> Option<Vec3> {
        let (source, frames) = (self.stage.source, clip.frames.iter().zip(&self.anchors));
        let palm =
            |pose: &Pose| part.at_idle(source, pose, source.arms[self.arm.side].joints(pose).palm_centre());
        mean(
            frames
                .filter(|(_, anchor)| **anchor == Some(Anchor::Part(index)))
                .map(|(frame, _)| palm(&frame.pose)),
        )
    }

    fn in_hold(&self, wishes: &Wishes) -> Palm {
        let (hold, arm) = (self.stage.hold, self.arm);
        let to_mark = wishes
            .mark
            .as_ref()
            .map_or(Vec3::ZERO, |mark| mark.at(&self.stage.rig.posed(hold)) - hold.at(arm.hand));
        Palm {
            centre: arm.joints(hold).palm_centre() + to_mark,
            turn: rotation_of(hold.nodes[arm.hand].matrix3),
        }
    }

    /// The palm on each frame, against the weapon, and the share of it that is the hold.
    ///
    /// The hand takes the source's turn and shape as soon as it has left. The way between two anchors may be
    /// much longer on this weapon, so that is spread over all the time there is.
    fn palms(&self, clip: &Clip, spots: &[[Vec3; 2]], wishes: &Wishes) -> Vec<(Palm, f32)> {
        let (held, is_anchored) =
            (self.in_hold(wishes), self.anchors.iter().map(Option::is_some).collect::<Vec<_>>());
        let shift = |&(anchor, share): &(usize, f32)| match self.anchors[anchor] {
            Some(Anchor::Part(part)) => (spots[part][1] - self.stage.beside(spots[part][0])) * share,
            _ => (held.centre - self.path[anchor].centre) * share,
        };
        let [quick, slow] = [wishes.blend_s, f64::INFINITY].map(|seconds| fades(clip, &is_anchored, seconds));
        let palm = |(frame, own): (usize, &Palm)| {
            let holds =
                || quick[frame].iter().filter(|(anchor, _)| self.anchors[*anchor] == Some(Anchor::Hold));
            let turn = holds()
                .map(|&(anchor, share)| shortest(held.turn * self.path[anchor].turn.conjugate()) * share);
            let centre = own.centre + slow[frame].iter().map(shift).sum::<Vec3>();
            (
                Palm { centre, turn: Quat::from_scaled_axis(turn.sum()) * own.turn },
                holds().map(|hold| hold.1).sum(),
            )
        };
        self.path.iter().enumerate().map(palm).collect()
    }

    /// Says how far the wrist stays from its place.
    fn pose(&self, poser: &mut Poser, shown: &Pose, (palm, of_hold): (Palm, f32), wishes: &Wishes) -> f32 {
        let (Stage { rig, source, hold, travel, .. }, arm) = (*self.stage, self.arm);
        let (from, home) = (&source.arms[arm.side], arm.joints(hold));
        let turn = (palm.turn * rotation_of(hold.nodes[arm.hand].matrix3).conjugate()).normalize();
        let hand = self.stage.motion(shown)
            * Affine3A {
                matrix3: Mat3A::from_quat(turn) * hold.nodes[arm.hand].matrix3,
                translation: (palm.centre + turn * (home.wrist - home.palm_centre())).into(),
            };
        let wrist = Vec3::from(hand.translation);
        if let Some(root) = self.slides {
            let shoulder = home.shoulder + (shown.at(from.upper) - source.idle.at(from.upper)) * travel;
            let open = (OPEN * arm.reach(hold)).max(home.shoulder.distance(home.wrist));
            let shift = wrist + (shoulder - wrist).clamp_length_max(open) - poser.pose.at(arm.upper);
            poser.carry_alone(root, Affine3A::from_translation(shift));
        }
        // The forearm points as the source's does, or as it does in the hold, which keeps the wrist's bend.
        let forearm = from.joints(shown).forearm_direction();
        let on_hold = self.stage.motion(shown).transform_vector3(home.forearm_direction());
        let line = unit(home.wrist - home.shoulder);
        let bias = square_to(rig.poles[arm.side] - home.shoulder, line)
            .lerp(square_to(home.elbow - home.shoulder, line), of_hold);
        let elbow = wrist
            + (bias * ELBOW_BIAS - unit(forearm.lerp(on_hold, of_hold))) * home.elbow.distance(home.wrist);
        let stated = wishes
            .pole
            .as_ref()
            .filter(|_| wishes.sides.0[arm.side])
            .map(|pole| pole.at(&rig.posed(&poser.pose)));
        let short = poser.place_arm_alone(
            arm.side,
            hand,
            Some(stated.map_or(elbow, |pole| elbow.lerp(pole, of_hold))),
        );

        // On the hold, digits move from it as the source's move from theirs, so a trigger is still pulled.
        let held = digit_turns(arm, hold);
        let [usual, now] = [self.holding.usual, shown].map(|pose| self.fingers.turns(pose, &held));
        let turn =
            |joint: usize| now[joint].slerp(held[joint] * usual[joint].conjugate() * now[joint], of_hold);
        set_digit_turns(poser, arm, &(0..held.len()).map(turn).collect::<Vec<_>>());
        short
    }
}

/// A hand lets go of a part early, or takes it late, if it would else have to jump there.
fn leave_time_to_travel(anchors: &mut [Option<Anchor>], frames: usize) {
    for frame in 0..anchors.len() {
        let Some(own @ Anchor::Part(_)) = anchors[frame] else { continue };
        let before = anchors[frame.saturating_sub(frames)..frame].iter().flatten().any(|&other| other != own);
        if before || anchors[frame..].iter().take(frames + 1).any(|&other| other == Some(Anchor::Hold)) {
            anchors[frame] = None;
        }
    }
}

pub fn carry(
    rig: &Rig,
    source: &Rig,
    clip: &Clip,
    hold: &Pose,
    wishes: &Wishes,
    part_map: &IndexMap<String, String>,
) -> Result<Reworked> {
    let (stage, parts) = (Stage::new(rig, source, hold)?, pair_parts(source, rig, part_map)?);
    let hands = Pair::from_fn(|side| Hand::new(&stage, clip, side, &parts, wishes));
    let spots_of =
        |(index, part)| stage.spots(part, hands.0.iter().find_map(|hand| hand.grasp_of(clip, index, part)));
    let spots: Vec<[Vec3; 2]> = parts.iter().enumerate().map(spots_of).collect();
    let palms = hands.0.each_ref().map(|hand| hand.palms(clip, &spots, wishes));
    let of_frame = |frame: usize| {
        let (shown, mut poser) = (&clip.frames[frame].pose, Poser::new(rig, hold));
        let motion = stage.motion(shown);
        if let Some(weapon) = &rig.weapon {
            poser.move_weapon_alone(motion);
            let undo = stage.source_motion(shown).inverse();
            for (part, [from, to]) in parts.iter().zip(&spots) {
                let shift = Affine3A::from_translation(to - from);
                let moved = motion * shift * undo * part.motion(source, shown) * shift.inverse();
                weapon.parts[part.to]
                    .nodes
                    .iter()
                    .for_each(|&node| poser.place(node, moved * hold.nodes[node]));
            }
        }
        let mut on_holds = 1f32;
        let short = [0, 1].map(|index| {
            let hand = &hands.0[index];
            let palm = palms[index][frame];
            on_holds = on_holds.min(if wishes.sides.0[hand.arm.side] { palm.1 } else { 1.0 });
            hand.pose(&mut poser, shown, palm, wishes)
        });
        wishes.move_gun(&mut poser, on_holds);
        (poser, short)
    };
    let (posers, short): (Vec<_>, Vec<_>) = (0..clip.frames.len()).into_par_iter().map(of_frame).unzip();

    let name = |rig: &Rig, part: usize| rig.weapon.as_ref().map(|weapon| weapon.parts[part].name.clone());
    let paired =
        source.weapon.iter().flat_map(|weapon| weapon.parts.iter().enumerate()).map(|(index, part)| {
            (
                part.name.clone(),
                json!(parts.iter().find(|pair| pair.from == index).and_then(|pair| name(rig, pair.to))),
            )
        });
    let kept = hands.0.iter().map(|hand| (hand.arm.side.to_string(), json!(hand.holding.kept_seconds(clip))));
    let unreached = Side::BOTH.into_iter().enumerate().flat_map(|(index, side)| {
        out_of_reach(clip, side, &short.iter().map(|both: &[f32; 2]| both[index]).collect::<Vec<_>>())
    });
    let reply = json!({
        "kept_s": kept.collect::<Map<_, _>>(),
        "out_of_reach": unreached.collect::<Vec<_>>(),
        "parts": paired.collect::<Map<_, _>>(),
    });
    Reworked::like(clip, posers, reply)
}
