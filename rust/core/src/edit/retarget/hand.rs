//! One arm in another rig's clip.
//!
//! Hands are placed against the weapon as it lies in the hold. One that is away follows the source's path,
//! moved so that it leaves from its hold, meets the like part of this weapon, and comes back.

use super::Settings;
use super::fingers::{Fingers, digit_turns, set_digit_turns};
use super::parts::PartPair;
use super::spans::{Holding, fades};
use super::stage::Stage;
use crate::math::{mean, rotation_of, shortest, square_to, unit};
use crate::model::{Arm, Clip, Joints, NodeId, Pose, Rig, Side};
use crate::posing::Poser;
use glam::{Affine3A, Mat3A, Quat, Vec3};

/// A digit's tip or the palm this near a part has hold of it.
const GRASP_CM: f32 = 2.0;
/// A floating shoulder follows the hand, so that the arm opens no further than this share of its length.
const OPEN: f32 = 0.97;
/// How strongly an elbow keeps to its usual side, in lengths of the forearm.
const ELBOW_BIAS: f32 = 0.35;

#[derive(Clone, Copy, PartialEq)]
enum Anchor {
    Hold,
    Part(usize),
}

/// Where a palm is, and how its hand's bone is turned.
#[derive(Clone, Copy)]
pub struct Palm {
    centre: Vec3,
    turn: Quat,
}

pub struct Hand<'a> {
    stage: &'a Stage<'a>,
    pub arm: &'a Arm,
    slides: Option<NodeId>,
    fingers: Fingers,
    pub holding: Holding<'a>,
    /// The source's palm on each frame, against the rig's weapon.
    path: Vec<Palm>,
    anchors: Vec<Option<Anchor>>,
}

/// The rest pose, unless the file has lost it.
fn model(rig: &Rig, side: Side) -> (&Arm, &Pose) {
    let (arm, rest) = (&rig.arms[side], &rig.skeleton.neutral);
    let limbs = arm
        .digits
        .iter()
        .flat_map(|digit| {
            [[arm.hand, digit.joints[0]], [digit.joints[0], digit.joints[1.min(digit.joints.len() - 1)]]]
        })
        .filter(|ends| ends[0] != ends[1]);
    let is_whole = limbs.into_iter().all(|[from, to]| {
        (rest.at(from).distance(rest.at(to)) / rig.idle.at(from).distance(rig.idle.at(to)) - 1.0).abs() < 0.15
    });
    (arm, if is_whole { rest } else { &rig.idle })
}

impl<'a> Hand<'a> {
    pub fn new(
        stage: &'a Stage<'a>,
        clip: &'a Clip,
        side: Side,
        parts: &[PartPair],
        settings: &Settings,
    ) -> Self {
        let Stage { rig, source, .. } = *stage;
        let (from, fingers) =
            (&source.arms[side], Fingers::new(model(source, side), model(rig, side), Vec3::Y));
        let palm = |pose: &Pose| {
            let undo = stage.source_motion(pose).inverse();
            let centre = stage.beside(undo.transform_point3(from.joints(pose).palm_centre()));
            Palm { centre, turn: rotation_of(undo.matrix3 * pose.nodes[from.hand].matrix3) * fingers.hand }
        };
        // A span to keep is not about the hand that carries the weapon, unless that alone is asked for.
        let carries = source.firing_side(&source.idle) == Some(side) && settings.sides.iter().count() > 1;
        let mut holding = Holding::find(
            source,
            clip,
            side,
            stage.mover,
            settings.keep.filter(|_| !carries),
            settings.blend_s,
        );
        let has_hold = source.weapon.is_none() || source.is_at_weapon(holding.usual, side);
        if !(has_hold
            && settings.sides.0[side]
            && (rig.is_at_weapon(stage.hold, side) || settings.mark.is_some()))
        {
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
        leave_time_to_travel(&mut anchors, (settings.blend_s * clip.fps).round() as usize);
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

    /// The palm on a part that the source's has hold of, at the like of its mean place over that stretch.
    fn on_parts(&self, clip: &Clip, parts: &[PartPair]) -> Vec<Option<Palm>> {
        let (source, mut palms) = (self.stage.source, Vec::new());
        let from = &source.arms[self.arm.side];
        for run in self.anchors.chunk_by(|a, b| a == b) {
            let poses = clip.frames[palms.len()..][..run.len()].iter().map(|frame| &frame.pose);
            let Some(Anchor::Part(index)) = run[0] else {
                palms.resize(palms.len() + run.len(), None);
                continue;
            };
            let part = &parts[index];
            let hollow =
                mean(poses.clone().map(|pose| part.at_idle(source, pose, from.joints(pose).hollow())));
            palms.extend(poses.map(|pose| {
                let onto = part.grasp(source, pose, self.stage.part_motion(part, pose), hollow?);
                Some(Palm {
                    centre: onto.transform_point3(from.joints(pose).palm_centre()),
                    turn: rotation_of(onto.matrix3 * pose.nodes[from.hand].matrix3) * self.fingers.hand,
                })
            }));
        }
        palms
    }

    /// The part that both hands' holds are on, such as a pump: the source's hand goes with it and not with the body.
    fn ridden<'b>(&self, clip: &Clip, parts: &'b [PartPair]) -> Option<&'b PartPair> {
        let (Stage { source, hold, .. }, usual) = (*self.stage, self.holding.usual);
        let on_hold = || clip.frames.iter().zip(&self.holding.is_on).filter(|(_, is_on)| **is_on);
        let drift = |at_idle: &dyn Fn(&Pose, Vec3) -> Vec3| {
            let palm = |pose: &Pose| at_idle(pose, source.arms[self.arm.side].joints(pose).palm_centre());
            on_hold().map(|(frame, _)| palm(&frame.pose).distance(palm(usual))).fold(0.0, f32::max)
        };
        let on_body = drift(&|pose, point| self.stage.source_motion(pose).inverse().transform_point3(point));
        let hollow = self.stage.undo_hold().transform_point3(self.arm.joints(hold).hollow());
        parts.iter().find(|part| {
            part.distance_of_like(hollow) < GRASP_CM
                && drift(&|pose, point| part.at_idle(source, pose, point)) < on_body - GRASP_CM
        })
    }

    fn in_hold(&self, settings: &Settings) -> Palm {
        let (hold, arm) = (self.stage.hold, self.arm);
        let to_mark = settings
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
    pub fn palms(&self, clip: &Clip, parts: &[PartPair], settings: &Settings) -> Vec<(Palm, f32)> {
        let (held, is_anchored) =
            (self.in_hold(settings), self.anchors.iter().map(Option::is_some).collect::<Vec<_>>());
        let (ridden, undo_hold) = (self.ridden(clip, parts), self.stage.undo_hold());
        let on_hold = |pose: &Pose| {
            let motion =
                ridden.map(|part| self.stage.part_motion(part, pose) * undo_hold).unwrap_or_default();
            Palm {
                centre: motion.transform_point3(held.centre),
                turn: rotation_of(motion.matrix3) * held.turn,
            }
        };
        let places = self.on_parts(clip, parts).into_iter().zip(&clip.frames);
        let places = Vec::from_iter(places.map(|(palm, frame)| palm.unwrap_or_else(|| on_hold(&frame.pose))));
        let shift =
            |&(anchor, share): &(usize, f32)| (places[anchor].centre - self.path[anchor].centre) * share;
        let [quick, slow] =
            [settings.blend_s, f64::INFINITY].map(|seconds| fades(clip, &is_anchored, seconds));
        let palm = |(frame, own): (usize, &Palm)| {
            let holds =
                || quick[frame].iter().filter(|(anchor, _)| self.anchors[*anchor] == Some(Anchor::Hold));
            let turn = quick[frame].iter().map(|&(anchor, share)| {
                shortest(places[anchor].turn * self.path[anchor].turn.conjugate()) * share
            });
            let centre = own.centre + slow[frame].iter().map(shift).sum::<Vec3>();
            (
                Palm { centre, turn: Quat::from_scaled_axis(turn.sum()) * own.turn },
                holds().map(|hold| hold.1).sum(),
            )
        };
        self.path.iter().enumerate().map(palm).collect()
    }

    /// Where a floating shoulder goes, and a point for the elbow to bend toward.
    ///
    /// On its hold an arm moves from there as the source's moves from its own. Away from it, it lies as the
    /// source's does. Either way the wrist keeps a bend that an animator chose.
    fn arm_toward(&self, wrist: Vec3, shown: &Pose, of_hold: f32) -> (Vec3, Vec3) {
        let (Stage { rig, source, hold, travel, .. }, side) = (*self.stage, self.arm.side);
        let (home, [from, usual]) =
            (self.arm.joints(hold), [shown, &source.idle].map(|pose| source.arms[side].joints(pose)));
        let swung = Quat::from_rotation_arc(usual.forearm_direction(), from.forearm_direction());
        let bend =
            |arm: &Joints, toward: Vec3| square_to(toward - arm.shoulder, unit(arm.wrist - arm.shoulder));
        let own = home.shoulder + (from.shoulder - usual.shoulder) * travel;
        let (shoulder, bias) = if self.slides.is_some() && self.anchors.contains(&Some(Anchor::Hold)) {
            let held = wrist + home.shoulder - home.wrist
                + (from.shoulder - from.wrist - usual.shoulder + usual.wrist) * travel;
            let away = wrist + (from.shoulder - from.wrist) * travel;
            (away.lerp(held, of_hold), bend(&from, from.elbow).lerp(swung * bend(&home, home.elbow), of_hold))
        } else {
            (own, bend(&home, rig.poles[side]).lerp(bend(&home, home.elbow), of_hold))
        };
        let open = (OPEN * self.arm.reach(hold)).max(home.shoulder.distance(home.wrist));
        let forearm = from.forearm_direction().lerp(swung * home.forearm_direction(), of_hold);
        (
            wrist + (shoulder - wrist).clamp_length_max(open),
            wrist + (bias * ELBOW_BIAS - unit(forearm)) * home.elbow.distance(home.wrist),
        )
    }

    /// Says how far the wrist stays from its place.
    pub fn pose(
        &self,
        poser: &mut Poser,
        shown: &Pose,
        (palm, of_hold): (Palm, f32),
        settings: &Settings,
    ) -> f32 {
        let (Stage { rig, hold, .. }, arm) = (*self.stage, self.arm);
        let home = arm.joints(hold);
        let turn = (palm.turn * rotation_of(hold.nodes[arm.hand].matrix3).conjugate()).normalize();
        let hand = self.stage.motion(shown)
            * Affine3A {
                matrix3: Mat3A::from_quat(turn) * hold.nodes[arm.hand].matrix3,
                translation: (palm.centre + turn * (home.wrist - home.palm_centre())).into(),
            };
        let wrist = Vec3::from(hand.translation);
        let (shoulder, elbow) = self.arm_toward(wrist, shown, of_hold);
        if let Some(root) = self.slides {
            poser.carry_alone(root, Affine3A::from_translation(shoulder - poser.pose.at(arm.root())));
        }
        let stated = settings
            .pole
            .as_ref()
            .filter(|_| settings.sides.0[arm.side])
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
