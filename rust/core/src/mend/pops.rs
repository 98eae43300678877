//! Mending pops. A stray pose is blended over from its neighbours; a jump is given more time along its own path.

use super::edit::{local, with_locals};
use super::holding::kept_on;
use crate::checks::hold::{MAX_CM, MAX_DEG, Placement};
use crate::checks::pop::Speed;
use crate::math::{least_by, rotation_of, runs, turn_between};
use crate::model::{Clip, NodeId, Pose, Rig, Side};
use crate::posing::Poser;
use glam::Affine3A;
use std::ops::{Range, RangeInclusive};

/// A mended step is at most this share of the limit.
const CALM: f32 = 0.85;
/// The longest stray stretch.
const STRAY_S: f64 = 0.17;
/// A turn of one degree counts as this many cm, where the two must be compared.
const CM_PER_DEG: f32 = 0.2;

/// A node that is to keep under a speed on its way to these frames.
#[derive(Debug, Clone)]
pub struct Pop {
    pub node: NodeId,
    pub against: Option<NodeId>,
    pub limit: Speed,
    pub frames: RangeInclusive<usize>,
}

/// New poses for the frames strictly inside `steps`, whose nodes then go straight from frame to frame.
pub struct Reblend<'a> {
    /// Each step is named by the frame that it leaves.
    pub steps: Range<usize>,
    pub posers: Vec<Poser<'a>>,
    pub nodes: Vec<NodeId>,
}

impl Pop {
    fn place(&self, rig: &Rig, pose: &Pose) -> (glam::Vec3, glam::Quat) {
        let undo = self.against.map(|node| rig.moved_since_idle(pose, node).inverse()).unwrap_or_default();
        (
            undo.transform_point3(pose.at(self.node)),
            rotation_of(undo.matrix3) * rig.skeleton.turn(pose, self.node),
        )
    }

    /// How many frames it takes from one pose to another at the limit.
    fn frames_apart(&self, rig: &Rig, clip: &Clip, a: usize, b: usize) -> f32 {
        let [a, b] = [a, b].map(|frame| self.place(rig, &clip.frames[frame].pose));
        let speed = Speed { cm_per_s: a.0.distance(b.0), deg_per_s: turn_between(a.1, b.1) };
        self.in_limits(speed) * clip.fps as f32
    }

    fn in_limits(&self, speed: Speed) -> f32 {
        (speed.cm_per_s / self.limit.cm_per_s.max(1e-3)).max(speed.deg_per_s / self.limit.deg_per_s.max(1e-3))
    }

    fn speed(&self, rig: &Rig, clip: &Clip, frame: usize, between_frames: bool) -> f32 {
        self.in_limits(Speed::arriving_at(clip, frame, between_frames, |pose| self.place(rig, pose)))
    }

    /// The first run of frames, from `start` on, that are reached too fast.
    pub fn next_run(&self, rig: &Rig, clip: &Clip, start: usize) -> Option<Range<usize>> {
        let is_fast =
            |frame: &usize| self.frames.contains(frame) && self.speed(rig, clip, *frame, true) > 1.0;
        let first = (start..=*self.frames.end()).find(is_fast)?;
        Some(first..(first..).find(|frame| !is_fast(frame))?)
    }

    /// The ways to mend a run, the best first.
    pub fn reblends<'a>(
        &self,
        rig: &'a Rig,
        clip: &Clip,
        run: Range<usize>,
        spread: usize,
    ) -> Vec<Reblend<'a>> {
        let stray = self.stray_steps(rig, clip, run.start).map(|steps| self.blended_over(rig, clip, steps));
        let paces = [spread.max(1) as f32 * 0.6, 1.0];
        stray
            .into_iter()
            .chain(paces.into_iter().filter_map(|pace| self.retimed(rig, clip, &run, pace)))
            .collect()
    }

    /// The steps of a swing out and back, if the jump to `frame` is part of one.
    fn stray_steps(&self, rig: &Rig, clip: &Clip, frame: usize) -> Option<Range<usize>> {
        let (longest, last) = ((STRAY_S * clip.fps).ceil().max(2.0) as usize, clip.frames.len() - 1);
        let speed = |frame: usize| self.speed(rig, clip, frame, true);
        let spans = (frame.saturating_sub(longest)..frame)
            .flat_map(|from| (frame..=(from + longest).min(last)).map(move |to| from..to));
        let returns = |steps: &Range<usize>| {
            let across = self.frames_apart(rig, clip, steps.start, steps.end);
            // It comes back as suddenly as it went, or never left at a frame.
            let is_abrupt = speed(steps.start + 1).min(speed(steps.end)) > 0.4 * speed(frame).min(2.0);
            is_abrupt && across / (steps.len() as f32) < CALM && across < 0.75 * speed(frame)
        };
        let calm_beside = |steps: &Range<usize>| {
            speed(steps.start).max(speed((steps.end + 1).min(last)) * f32::from(steps.end < last))
        };
        least_by(spans.filter(returns), |steps| steps.len() as f32 + 4.0 * calm_beside(steps))
    }

    fn blended_over<'a>(&self, rig: &'a Rig, clip: &Clip, steps: Range<usize>) -> Reblend<'a> {
        let (from, to) = (&clip.frames[steps.start], &clip.frames[steps.end]);
        let straight = |seconds: f64| {
            let share = (seconds - from.seconds) / (to.seconds - from.seconds);
            from.pose.toward(&to.pose, share as f32, &rig.skeleton)
        };
        let samples = steps.clone().flat_map(|frame| clip.step(frame).skip(1));
        let pairs: Vec<_> = samples.map(|sample| (&sample.pose, straight(sample.seconds))).collect();
        let strays = |&node: &NodeId| {
            let off =
                pairs.iter().map(|(pose, straight)| apart(rig, node, pose, straight)).fold(0.0, f32::max);
            off > 0.05 + 0.75 * apart(rig, node, &from.pose, &to.pose)
        };
        let nodes = self.suspects(rig).filter(strays).collect();
        self.reblend(rig, clip, steps, nodes, |frame| straight(clip.frames[frame].seconds))
    }

    /// Plays the same path, with the run about `pace` times slower and the frames round it faster.
    fn retimed<'a>(&self, rig: &'a Rig, clip: &Clip, run: &Range<usize>, pace: f32) -> Option<Reblend<'a>> {
        let count = clip.frames.len();
        let lengths: Vec<f32> = (0..count).map(|frame| self.speed(rig, clip, frame, false) + 1e-4).collect();
        let fastest = least_by(run.clone(), |&frame| -lengths[frame])?;
        let beside = [run.start - 1, run.end].map(|frame| lengths.get(frame).copied().unwrap_or(0.0));
        let usual = beside[0].max(beside[1]);
        let cap = if run.len() > 1 { CALM } else { (lengths[fastest] / pace).max(1.5 * usual).min(CALM) };
        let caps = (0..count).map(|frame| if run.contains(&frame) { cap } else { cap.max(lengths[frame]) });
        let (along, reach) = (running_sum(lengths.iter().copied()), running_sum(caps));
        let slowed = speed_limited(&along, &reach)?;
        let moved: Vec<bool> = (0..count).map(|frame| (slowed[frame] - along[frame]).abs() > 1e-3).collect();
        let changed = runs(moved.iter().copied());
        let steps = changed.first()?.start - 1..changed.last()?.end;

        let step = |node: NodeId, frame: usize| match (frame.checked_sub(1), clip.frames.get(frame)) {
            (Some(before), Some(now)) => apart(rig, node, &clip.frames[before].pose, &now.pose),
            _ => 0.0,
        };
        let is_sudden = lengths[fastest] > 2.0 * usual;
        let takes_part = |&node: &NodeId| {
            let usual = if is_sudden { step(node, run.start - 1).max(step(node, run.end)) } else { 0.0 };
            step(node, fastest) > 0.02 + 1.3 * usual
        };
        let nodes = self.suspects(rig).filter(takes_part).collect();
        Some(self.reblend(rig, clip, steps, nodes, |frame| {
            let after = along.partition_point(|&length| length < slowed[frame]).clamp(1, count - 1);
            let share = (slowed[frame] - along[after - 1]) / (along[after] - along[after - 1]);
            clip.frames[after - 1].pose.toward(&clip.frames[after].pose, share as f32, &rig.skeleton)
        }))
    }

    /// The nodes that may have a part in this pop: all but the eye's own, and only its own for a digit or a part.
    fn suspects(&self, rig: &Rig) -> impl Iterator<Item = NodeId> {
        let skeleton = &rig.skeleton;
        let moves_it = move |node: NodeId, it: NodeId| skeleton.hangs_from(it, node);
        // Another rig in the scene may jump at the same moment.
        let members = rig.members();
        let own = skeleton.ids().filter(move |&node| members.contains(&skeleton.nodes[node].owner));
        own.filter(move |&node| match self.against {
            Some(against) => moves_it(node, self.node) && !moves_it(node, against),
            None => moves_it(node, self.node) || rig.eye.follows.is_none_or(|eye| !moves_it(node, eye)),
        })
    }

    fn reblend<'a>(
        &self,
        rig: &'a Rig,
        clip: &Clip,
        steps: Range<usize>,
        nodes: Vec<NodeId>,
        source: impl Fn(usize) -> Pose,
    ) -> Reblend<'a> {
        let ends = [steps.start, steps.end].map(|frame| &clip.frames[frame].pose);
        let holds = Vec::from_iter(
            rig.sides().map(|side| kept_on(rig, side, ends).filter(|_| self.against.is_none())),
        );
        let poser = |frame: usize| {
            let mut poser = with_locals(rig, &clip.frames[frame].pose, &source(frame), &nodes);
            let share = (frame - steps.start) as f32 / steps.len() as f32;
            for (side, against) in rig.sides().zip(holds.iter().copied()) {
                against.into_iter().for_each(|against| {
                    keep_hold(&mut poser, &clip.frames[frame].pose, side, against, ends, share)
                });
            }
            poser
        };
        Reblend { posers: (steps.start + 1..steps.end).map(poser).collect(), steps, nodes }
    }
}

/// Blending bone by bone lets a hand stray from what it holds. This puts it back.
fn keep_hold(poser: &mut Poser, original: &Pose, side: Side, against: NodeId, ends: [&Pose; 2], share: f32) {
    let (rig, hand) = (poser.rig, poser.rig.arms[side].hand);
    let placement = |pose: &Pose| Placement::of(&rig.posed(pose), side, against);
    let ([from, to], own, now) = (ends.map(placement), placement(original), placement(&poser.pose));
    let blended =
        Placement { wrist: from.wrist.lerp(to.wrist, share), turn: from.turn.slerp(to.turn, share) };
    let is_within = |(cm, degrees): (f32, f32), share: f32| cm < share * MAX_CM && degrees < share * MAX_DEG;
    let wanted = if is_within(own.drift_from(&blended), 1.0) { own } else { blended };
    if !is_within(now.drift_from(&wanted), 0.02) {
        let carried = rig.moved_since_idle(&poser.pose, against);
        let [wanted, now] =
            [wanted, now].map(|at| carried * Affine3A::from_rotation_translation(at.turn, at.wrist));
        poser.place_arm_alone(side, wanted * now.inverse() * poser.pose.nodes[hand], None);
    }
}

/// How differently a node sits on its parent in two poses, in cm.
fn apart(rig: &Rig, node: NodeId, a: &Pose, b: &Pose) -> f32 {
    let parent = rig.skeleton.nodes[node].parent.map(|parent| a.nodes[parent]).unwrap_or_default();
    let as_in_b = parent * local(rig, b, node);
    a.at(node).distance(as_in_b.translation.into())
        + CM_PER_DEG * turn_between(a.axes(node), rotation_of(as_in_b.matrix3))
}

fn running_sum(steps: impl Iterator<Item = f32>) -> Vec<f64> {
    let add = |sum: &mut f64, step: f32| {
        *sum += f64::from(step);
        Some(*sum)
    };
    steps.scan(0.0, add).collect()
}

/// The progress nearest to `along` that has its ends and never gains on `reach`: the mean of one that starts
/// early and one that arrives late. There is none if the clip is too short for it.
fn speed_limited(along: &[f64], reach: &[f64]) -> Option<Vec<f64>> {
    let mut lead: Vec<f64> = along.iter().zip(reach).map(|(along, reach)| along - reach).collect();
    let (first, last) = (lead[0], lead[lead.len() - 1]);
    if last > first + 1e-6 {
        return None;
    }
    let mut late = lead.clone();
    (1..late.len()).for_each(|frame| late[frame] = late[frame].min(late[frame - 1]));
    (1..lead.len()).rev().for_each(|frame| lead[frame - 1] = lead[frame - 1].max(lead[frame]));
    let mean = |frame: usize| ((lead[frame] + late[frame]) / 2.0).min(first).max(last) + reach[frame];
    let mut slowed: Vec<f64> = (0..lead.len()).map(mean).collect();
    (slowed[0], slowed[lead.len() - 1]) = (along[0], along[lead.len() - 1]);
    Some(slowed)
}
