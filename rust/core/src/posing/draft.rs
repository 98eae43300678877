//! A clip that is being changed, and the changes that first guesses are made of.

use super::{HandOffset, Offset, Poser, with_locals};
use crate::math::smoothstep;
use crate::measure::timeline::differs;
use crate::model::{Clip, ClipSample, NodeId, Pair, Pose, Posed, Rig, Side};
use glam::Affine3A;
use rayon::prelude::*;
use std::ops::Range;

#[derive(Clone)]
pub struct Draft<'a> {
    pub rig: &'a Rig,
    pub clip: Clip,
    /// Nodes whose keys must be written anew though their frames are right, as after a flipped quaternion or a
    /// change between frames.
    pub rekeyed: Vec<NodeId>,
    /// How many frames a change takes to come and to go.
    pub spread_frames: usize,
    /// On each frame, how much further each shoulder may slide.
    pub slack_cm: Vec<Pair<f32>>,
}

impl<'a> Draft<'a> {
    pub fn new(rig: &'a Rig, clip: Clip, spread_frames: usize, shoulder_cm: f32) -> Self {
        let slack_cm = vec![Pair([shoulder_cm; 2]); clip.frames.len()];
        Self { rig, clip, rekeyed: Vec::new(), spread_frames, slack_cm }
    }

    pub fn pose(&self, frame: usize) -> &Pose {
        &self.clip.frames[frame].pose
    }

    pub fn last(&self) -> usize {
        self.clip.frames.len() - 1
    }

    /// Changes these frames, and all that lies between them and their neighbours. `change` is given a frame
    /// number that need not be whole.
    pub fn change(&mut self, frames: Range<usize>, change: impl Fn(f32, &mut Poser) + Sync) {
        let (rig, steps) = (self.rig, frames.start.saturating_sub(1)..frames.end.min(self.last()));
        steps.clone().for_each(|frame| self.divide_if_fast(frame));
        let times = Vec::from_iter(self.clip.frames.iter().map(|frame| frame.seconds));
        let on_frames =
            self.clip.frames[frames.clone()].iter_mut().zip(frames).map(|(own, at)| (own, at as f32));
        let between = self.clip.between[steps.clone()].iter_mut().zip(steps).flat_map(|(samples, frame)| {
            let (from, to) = (times[frame], times[frame + 1]);
            samples.iter_mut().map(move |own| {
                let share = (own.seconds - from) / (to - from);
                (own, frame as f32 + share as f32)
            })
        });
        let changed = |(sample, at): (&mut ClipSample, f32)| {
            let round = [at.floor(), at.ceil()].map(|frame| frame as usize);
            let [before, after] = round.map(|frame| self.slack_cm[frame]);
            let slack_cm = Pair::from_fn(|side| before[side].min(after[side]));
            let mut poser = Poser { slack_cm, ..Poser::new(rig, &sample.pose) };
            change(at, &mut poser);
            sample.pose = poser.pose;
            (round, poser.slack_cm)
        };
        let slacks: Vec<_> = Vec::from_iter(on_frames.chain(between)).into_par_iter().map(changed).collect();
        for (round, slack_cm) in slacks {
            for frame in round {
                self.slack_cm[frame] = Pair::from_fn(|side| self.slack_cm[frame][side].min(slack_cm[side]));
            }
        }
    }

    /// Bones that go straight from frame to frame would let a hand stray in a fast move.
    fn divide_if_fast(&mut self, frame: usize) {
        let (rig, [from, to]) = (self.rig, [frame, frame + 1].map(|at| &self.clip.frames[at]));
        let is_over =
            |cm: f32| self.clip.between[frame].is_empty() && differs(rig, &from.pose, &to.pose, cm, 4.0 * cm);
        let shares: &[f64] = if is_over(4.0) {
            &[0.25, 0.5, 0.75]
        } else if is_over(1.0) {
            &[0.5]
        } else {
            return;
        };
        let sample = |share: &f64| ClipSample {
            seconds: from.seconds + share * (to.seconds - from.seconds),
            pose: from.pose.toward(&to.pose, *share as f32, &rig.skeleton),
        };
        self.clip.between[frame] = shares.iter().map(sample).collect();
    }

    /// Keeps a moment between two frames as a pose of its own, so that a hand stays on its path there as its arm changes.
    pub fn pin_moment(&mut self, seconds: f64) {
        let frame = self.clip.frame_before(seconds);
        if frame < self.last() && self.clip.step(frame).all(|sample| (sample.seconds - seconds).abs() > 2e-3)
        {
            self.divide_if_fast(frame);
            let (pose, between) =
                (self.clip.pose_at(seconds, &self.rig.skeleton).into_owned(), &mut self.clip.between[frame]);
            if between.iter().all(|sample| (sample.seconds - seconds).abs() > 2e-3) {
                between.insert(
                    between.partition_point(|sample| sample.seconds < seconds),
                    ClipSample { seconds, pose },
                );
            }
        }
    }

    /// Makes these nodes go straight from frame to frame over these steps.
    pub fn straighten(&mut self, steps: Range<usize>, nodes: &[NodeId]) {
        let (rig, Clip { frames, between, .. }) = (self.rig, &mut self.clip);
        for frame in steps {
            let (from, to) = (&frames[frame], &frames[frame + 1]);
            for sample in &mut between[frame] {
                let share = (sample.seconds - from.seconds) / (to.seconds - from.seconds);
                let straight = from.pose.toward(&to.pose, share as f32, &rig.skeleton);
                sample.pose = with_locals(rig, &sample.pose, &straight, nodes);
            }
        }
    }

    /// Brings these nodes onto another pose on the first or the last frame, over this many frames.
    pub fn ease_end(
        &mut self,
        frame: usize,
        frames: usize,
        nodes: &[NodeId],
        pose: &Pose,
        leaves_props: bool,
    ) {
        let (offsets, frames) =
            (Offset::of_each(self.rig, nodes, self.pose(frame), pose), frames.clamp(1, self.last()));
        let changed = if frame == 0 { 0..frames } else { frame + 1 - frames..frame + 1 };
        self.change(changed, |at, poser| {
            let ease =
                |poser: &mut Poser| poser.offset(&offsets, 1.0 - (at - frame as f32).abs() / frames as f32);
            if leaves_props { poser.leaving_weapon(ease) } else { ease(poser) }
        });
    }

    /// Moves a hand as `wanted` says over a run of frames, and for as long round it as that move dwindles. What is
    /// left of the move then fades away.
    pub fn steer_hand(
        &mut self,
        side: Side,
        mut run: Range<usize>,
        within: Range<usize>,
        wanted: impl Fn(f32, &Posed) -> Affine3A + Sync,
    ) {
        let offset = |frame: usize| {
            let posed = self.rig.posed(self.pose(frame));
            HandOffset::of(&posed, side, wanted(frame as f32, &posed))
        };
        let dwindles = |next: usize, edge: usize| {
            within.contains(&next) && offset(next).cm() < offset(edge).cm() - 0.002
        };
        while run.start > 0 && dwindles(run.start - 1, run.start) {
            run.start -= 1;
        }
        while dwindles(run.end, run.end - 1) {
            run.end += 1;
        }
        let (first, last) = (run.start, run.end - 1);
        let edges = [first, last].map(offset);
        // A long move takes longer, and the ends of the clip stay as they are.
        let fade = |edge: &HandOffset, room: usize| {
            (self.spread_frames + 1).max((edge.cm() / 2.0) as usize).min(room)
        };
        let fades = [fade(&edges[0], first), fade(&edges[1], self.last() - last)];
        self.change(first + 1 - fades[0].max(1)..last + fades[1].max(1), |at, poser| {
            let beyond = [first as f32 - at, at - last as f32];
            poser.move_hand(side, |posed| match (0..2).find(|&edge| beyond[edge] > 0.0) {
                Some(edge) => {
                    let gone = smoothstep(beyond[edge] / fades[edge] as f32);
                    edges[edge].toward(&HandOffset::default(), gone).motion(posed, side)
                }
                None => wanted(at, posed),
            });
        });
    }
}
