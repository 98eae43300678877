//! Each of the source's grips, fitted once on the new geometry and then taken wherever the set has it.

use super::fingers::{digit_turns, set_digit_turns};
use super::spans::fades;
use crate::contacts::{GripPose, Imprint, Track};
use crate::grasp::{copy_contact, copy_touches};
use crate::math::{runs, shortest};
use crate::model::{Clip, NodeId, Pose, Rig, Segments, Side};
use crate::posing::{Draft, HandOffset, Poser};
use crate::solve::Weights;
use glam::{Quat, Vec3};
use rayon::prelude::*;
use std::ops::Range;

/// The time that a hand takes to come to a fitted grip, and the least between two.
const FADE_S: f64 = 0.25;
const TRAVEL_S: f64 = 0.12;

/// What takes a hand from its first guess to a fitted grip.
#[derive(Clone, Default)]
pub struct Regrip {
    hand: HandOffset,
    /// For each joint, as a scaled axis. None if nothing changes.
    digits: Vec<Vec3>,
}

impl Regrip {
    fn by(rig: &Rig, pose: &Pose, side: Side, fit: impl FnOnce(&mut Poser)) -> Self {
        let (mut poser, arm) = (Poser::new(rig, pose), &rig.arms[side]);
        fit(&mut poser);
        if poser.pose.nodes == pose.nodes {
            return Self::default();
        }
        let motion = poser.pose.nodes[arm.hand] * pose.nodes[arm.hand].inverse();
        let turns = digit_turns(arm, pose).into_iter().zip(digit_turns(arm, &poser.pose));
        Self {
            hand: HandOffset::of(&rig.posed(pose), side, motion),
            digits: turns.map(|(from, to)| shortest(to * from.conjugate())).collect(),
        }
    }

    /// For a hand in an animator's hold, whose digits are to touch where the source's do at idle.
    pub fn of_hold(rig: &Rig, source: &Rig, hold: &Pose, side: Side) -> Self {
        let model = Imprint::of(&source.posed(&source.idle), &rig.arms[side]);
        Self::by(rig, hold, side, |poser| copy_touches(poser, &model))
    }

    fn add(&mut self, other: &Self, share: f32) {
        self.hand = self.hand.plus(&other.hand, share);
        self.digits.resize(self.digits.len().max(other.digits.len()), Vec3::ZERO);
        self.digits.iter_mut().zip(&other.digits).for_each(|(own, other)| *own += other * share);
    }

    fn apply(&self, poser: &mut Poser, side: Side) {
        if self.digits.is_empty() {
            return;
        }
        let arm = &poser.rig.arms[side];
        let turns = digit_turns(arm, &poser.pose).into_iter().zip(&self.digits);
        let turns = Vec::from_iter(turns.map(|(own, by)| Quat::from_scaled_axis(*by) * own));
        poser.move_hand(side, |posed| self.hand.motion(posed, side));
        poser.leaving_weapon(|poser| set_digit_turns(poser, arm, &turns));
    }
}

/// One hand of one of the source's clips.
pub struct Model<'a> {
    pub rig: &'a Rig,
    pub clip: &'a Clip,
    pub track: &'a Track,
    pub side: Side,
    /// On each frame.
    pub touching: &'a [Segments],
}

impl Model<'_> {
    fn digits_on(&self, frame: usize) -> usize {
        self.touching[frame].iter().count()
    }

    /// The spans in which the hand has something, each with what it keeps its place on, if it does.
    fn contacts(&self) -> impl Iterator<Item = (Range<usize>, Option<NodeId>)> {
        let hand = &self.track.0[self.side];
        let passing =
            (0..self.touching.len()).map(|frame| self.digits_on(frame) > 2 && hand.hold_at(frame).is_none());
        let holds = hand.holds.iter().map(|hold| (hold.frames.clone(), Some(hold.grip.node)));
        holds.chain(runs(passing).into_iter().map(|run| (run, None)))
    }

    /// Of the frames with the most digits on, the middle one. Toward a grip's ends they open and close.
    fn typical(&self, frames: &[usize]) -> Option<usize> {
        let most = frames.iter().map(|&frame| self.digits_on(frame)).max().filter(|&most| most > 0)?;
        let fullest = Vec::from_iter(frames.iter().copied().filter(|&frame| self.digits_on(frame) == most));
        Some(fullest[fullest.len() / 2])
    }
}

/// The grips that a set has had so far.
pub struct Regrips {
    fitted: Vec<(GripPose, Regrip)>,
    weights: Weights,
}

impl Regrips {
    pub fn new(weights: Weights) -> Self {
        Self { fitted: Vec::new(), weights }
    }

    /// On the frames `on_hold`, the hand is in the rig's own hold, and gets `of_hold`.
    pub fn apply(&mut self, draft: &mut Draft, model: &Model, on_hold: &[bool], of_hold: &Regrip) {
        let (rig, side, last) = (draft.rig, model.side, draft.last());
        let mut regrips = vec![of_hold.clone()];
        let mut anchors = Vec::from_iter(on_hold.iter().map(|&is_on| is_on.then_some(0)));
        let travel = (TRAVEL_S * draft.clip.fps).ceil() as usize;
        for (frames, node) in model.contacts() {
            let has_room = |&frame: &usize| {
                anchors[frame.saturating_sub(travel)..=(frame + travel).min(last)].iter().all(Option::is_none)
            };
            let frames = Vec::from_iter(frames.filter(has_room));
            let Some(shown) = model.typical(&frames) else { continue };
            let posed = model.rig.posed(&model.clip.frames[shown].pose);
            let grip = node.map(|node| GripPose::of(&posed, side, node));
            let known =
                self.fitted.iter().find(|(other, _)| grip.as_ref().is_some_and(|grip| grip.is_same(other)));
            let regrip = known.map(|(_, regrip)| regrip.clone()).unwrap_or_else(|| {
                let imprint = Imprint::of(&posed, &rig.arms[side]);
                let regrip = Regrip::by(rig, draft.pose(shown), side, |poser| {
                    copy_contact(poser, &imprint, self.weights)
                });
                self.fitted.extend(grip.map(|grip| (grip, regrip.clone())));
                regrip
            });
            frames.into_iter().for_each(|frame| anchors[frame] = Some(regrips.len()));
            regrips.push(regrip);
        }
        let is_anchored = Vec::from_iter(anchors.iter().map(Option::is_some));
        let mixed = |shares: Vec<(usize, f32)>| {
            let mut sum = Regrip::default();
            shares
                .into_iter()
                .for_each(|(frame, share)| sum.add(&regrips[anchors[frame].unwrap_or(0)], share));
            sum
        };
        let by_frame: Vec<Regrip> =
            fades(&draft.clip, &is_anchored, FADE_S).into_par_iter().map(mixed).collect();
        for frames in runs(by_frame.iter().map(|regrip| !regrip.digits.is_empty())) {
            draft.change(frames, |at, poser| {
                let mut regrip = Regrip::default();
                regrip.add(&by_frame[at as usize], 1.0 - at.fract());
                regrip.add(&by_frame[(at as usize + 1).min(last)], at.fract());
                regrip.apply(poser, side);
            });
        }
    }
}
