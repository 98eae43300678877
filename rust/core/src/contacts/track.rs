//! Each hand's contacts over a clip.
//!
//! A hold starts once a hand has settled on a prop or by it, or first holds at a place where it soon does. It lasts
//! through any drift, unless the hand is leaving on purpose: it goes far, or its fingers open. Then it ends where the
//! hand last was at rest.

use super::{Drift, GripPose, Placement, STILL_CM, Touching, kept_to_best};
use crate::math::{least_by, most_by};
use crate::model::{Clip, NodeId, Pair, Posed, Rig, Side};
use std::cell::OnceCell;
use std::ops::Range;

const SETTLED_S: f64 = 0.12;
const SETTLED_CM: f32 = 0.25;
const SETTLED_DEG: f32 = 2.0;
/// A slip this long is noticed.
pub const NOTICED_CM: f32 = 1.5;
const COMES_BACK_S: f64 = 1.0;
pub const LEAVES_CM: f32 = 10.0;
pub const LEAVES_DEG: f32 = 60.0;
/// The mean travel of the fingertips, against the hand, that makes another grip of it.
const REGRIP_CM: f32 = 1.5;
/// A hand lifts off if this share of its way is toward its back.
const LIFTS: f32 = 0.5;
/// Fingers that let go start to open no sooner than this before the hand leaves.
const OPENING_S: f64 = 0.2;

#[derive(Debug, Clone, Default)]
pub struct Track(pub Pair<HandTrack>);

#[derive(Debug, Clone, Default)]
pub struct HandTrack {
    /// In order of time.
    pub holds: Vec<Hold>,
}

#[derive(Debug, Clone)]
pub struct Hold {
    pub frames: Range<usize>,
    /// As on the first frame, on the part that the hand keeps to best.
    pub grip: GripPose,
    /// The hand holds it on that frame. Otherwise it only rests on it, or hovers by it.
    pub is_firm: bool,
    /// All that it touches on that frame.
    pub nodes: Vec<NodeId>,
    on_frames: Vec<Wandering>,
}

/// How a hand has changed since its hold's first frame.
#[derive(Debug, Clone, Copy)]
struct Wandering {
    /// The part that it has moved least on.
    node: NodeId,
    drift: Drift,
    /// How far the fingers have gone from the shape that they held with. It is 0 in place, and in a plain slip.
    reshaped_cm: f32,
}

impl Hold {
    pub fn is_at_an_end_of(&self, clip: &Clip) -> bool {
        self.frames.start == 0 || self.frames.end == clip.frames.len()
    }

    pub fn drift_at(&self, frame: usize) -> (NodeId, Drift) {
        let Wandering { node, drift, .. } = self.on_frames[frame - self.frames.start];
        (node, drift)
    }

    pub fn reshaped_cm_at(&self, frame: usize) -> f32 {
        self.on_frames[frame - self.frames.start].reshaped_cm
    }

    /// The stretches in which the hand is off its place.
    pub fn slips(&self) -> impl Iterator<Item = Range<usize>> {
        let runs = crate::math::runs(self.on_frames.iter().map(|own| own.drift.size() > 1.0));
        runs.into_iter().map(|run| self.frames.start + run.start..self.frames.start + run.end)
    }
}

impl HandTrack {
    pub fn hold_at(&self, frame: usize) -> Option<&Hold> {
        let next = self.holds.partition_point(|hold| hold.frames.end <= frame);
        self.holds.get(next).filter(|hold| hold.frames.contains(&frame))
    }
}

impl Track {
    pub fn new(rig: &Rig, clip: &Clip) -> Self {
        let of_side = |side: Side| {
            let frames = Vec::from_iter(clip.frames.iter().map(|frame| rig.posed(&frame.pose)));
            let touching = vec![OnceCell::new(); frames.len()];
            let has_arm = rig.arms.get(side).is_some();
            HandTrack {
                holds: if has_arm { Hand { clip, frames, touching, side }.holds() } else { Vec::new() },
            }
        };
        let [first, second] = Side::BOTH;
        Self(Pair(rayon::join(|| of_side(first), || of_side(second)).into()))
    }

    pub fn holds(&self) -> impl Iterator<Item = &Hold> {
        self.0.0.iter().flat_map(|hand| &hand.holds)
    }
}

struct Hand<'a, 'rig> {
    clip: &'a Clip,
    frames: Vec<Posed<'rig>>,
    /// It is slow to measure, and matters on few frames.
    touching: Vec<OnceCell<Touching>>,
    side: Side,
}

impl Hand<'_, '_> {
    fn touching(&self, frame: usize) -> &Touching {
        // Posed anew, or the skin of each of these frames would be kept.
        let Posed { rig, pose, .. } = self.frames[frame];
        self.touching[frame].get_or_init(|| Touching::of(&rig.posed(pose), self.side))
    }

    fn holds(&self) -> Vec<Hold> {
        let Some(weapon) = &self.frames[0].rig.weapon else { return Vec::new() };
        let parts = [None].into_iter().chain((0..weapon.parts.len()).map(Some));
        let nodes = Vec::from_iter(parts.map(|part| weapon.node_of(part)));
        let (mut holds, mut frame) = (Vec::new(), 0);
        while frame < self.frames.len() {
            let starts = frame == 0 && self.touching(0).is_holding
                || self.rests_on(&nodes, frame) && self.rests_on(&self.touching(frame).nodes, frame);
            let hold = if starts { self.hold_from(frame) } else { self.unsettled_hold_from(frame, &nodes) };
            frame = hold.as_ref().map_or(frame + 1, |hold| hold.frames.end);
            holds.extend(hold);
        }
        holds
    }

    /// A hand can slip as soon as it has taken hold. Then the place where it comes to rest tells that it had arrived.
    fn unsettled_hold_from(&self, first: usize, nodes: &[NodeId]) -> Option<Hold> {
        let backs = nodes.iter().filter_map(|&node| self.return_from_slip(first, first, node));
        let back = backs.min().filter(|_| self.touching(first).is_holding)?;
        self.hold_from(first).filter(|hold| hold.frames.contains(&back))
    }

    /// The frame on which the hand rests again where it was on `first`, if it slips after `from` and soon comes back.
    fn return_from_slip(&self, first: usize, from: usize, node: NodeId) -> Option<usize> {
        let last = self.clip.frame_before(self.clip.frames[from].seconds + COMES_BACK_S);
        let drifts = (from..=last).map(|frame| (frame, self.drift(first, frame, node)));
        let near = drifts.take_while(|&(frame, drift)| !self.has_left(frame, node, drift));
        let mut after_slip = near.skip_while(|(_, drift)| drift.cm < NOTICED_CM);
        after_slip
            .find(|&(frame, drift)| {
                drift.cm.max(drift.knuckle_cm) <= STILL_CM && self.rests_on(&[node], frame)
            })
            .map(|(frame, _)| frame)
    }

    /// A hand that takes a new grip first lifts off the old. One that goes in or along instead, and comes back, has
    /// slipped whatever its fingers do.
    fn slips_without_lifting(&self, first: usize, from: usize, node: NodeId) -> bool {
        let (start, side) = (&self.frames[first], self.side);
        let toward_palm =
            start.carried(Some(node)).inverse().transform_vector3(start.joints[side].palm_normal());
        let knuckle = |frame: usize| Placement::of(&self.frames[frame], side, node).knuckle;
        let in_place = knuckle(first);
        let shifts = |back: usize| (from..back).map(|frame| knuckle(frame) - in_place);
        let furthest =
            self.return_from_slip(first, from, node).and_then(|back| most_by(shifts(back), |by| by.length()));
        furthest.is_some_and(|by| by.length() >= NOTICED_CM && -by.dot(toward_palm) < LIFTS * by.length())
    }

    fn hold_from(&self, first: usize) -> Option<Hold> {
        let (mut on_frames, mut end) = (Vec::<Wandering>::new(), self.frames.len());
        let (mut in_place, mut is_slip) = (first, false);
        for frame in first..self.frames.len() {
            let (node, drift) = self.least_drift(first, frame)?;
            in_place = if drift.size() <= 1.0 { frame } else { in_place };
            if frame == in_place + 1 {
                is_slip = self.slips_without_lifting(first, in_place, node);
            }
            let reshaped_cm =
                if in_place == frame || is_slip { 0.0 } else { self.reshaped_cm(first, in_place, frame) };
            if self.has_left(frame, node, drift) || reshaped_cm > REGRIP_CM {
                let is_at_rest = |&at: &usize| {
                    on_frames[at - first].drift.size() <= 1.0
                        || self.rests_on(&self.touching(first).nodes, at)
                };
                end = (first..frame).rfind(is_at_rest)? + 1;
                break;
            }
            on_frames.push(Wandering { node, drift, reshaped_cm });
        }
        on_frames.truncate(end - first);
        let node = kept_to_best(&self.touching(first).nodes, self.side, &self.frames[first..end])?;
        Some(Hold {
            frames: first..end,
            grip: GripPose::of(&self.frames[first], self.side, node),
            is_firm: self.touching(first).is_holding,
            nodes: self.touching(first).nodes.clone(),
            on_frames,
        })
    }

    fn drift(&self, from: usize, to: usize, node: NodeId) -> Drift {
        Drift::between([&self.frames[from], &self.frames[to]], self.side, node)
    }

    /// Among what the hand touches on `from`. Of those that differ only by rounding, the body counts.
    fn least_drift(&self, from: usize, to: usize) -> Option<(NodeId, Drift)> {
        let drifts = self.touching(from).nodes.iter().map(|&node| (node, self.drift(from, to, node)));
        least_by(drifts, |(_, drift)| (100.0 * drift.size()).round())
    }

    /// Whether the hand keeps still on one of these for a moment, from this frame on.
    fn rests_on(&self, nodes: &[NodeId], frame: usize) -> bool {
        let until = self.clip.frames[frame].seconds + SETTLED_S.max(1.01 / self.clip.fps);
        let is_slight = |drift: Drift| drift.cm < SETTLED_CM && drift.degrees < SETTLED_DEG;
        (frame..=self.clip.frame_before(until))
            .all(|later| nodes.iter().any(|&node| is_slight(self.drift(frame, later, node))))
    }

    /// Fingers shift during a hold. So they are compared with its start, and with the last shape that they held with.
    fn reshaped_cm(&self, first: usize, in_place: usize, frame: usize) -> f32 {
        const OPENED_CM: f32 = 0.3;
        let lately = self.clip.frame_before(self.clip.frames[in_place].seconds - OPENING_S).max(first);
        let openness = |at: usize| {
            let hand = &self.frames[at].joints[self.side];
            hand.fingers().map(|finger| finger.tip().distance(hand.wrist)).sum::<f32>()
                / hand.fingers().count().max(1) as f32
        };
        let last = if openness(in_place) > openness(lately) + OPENED_CM { lately } else { in_place };
        let grip = |at: usize| GripPose::of(&self.frames[at], self.side, self.touching(first).nodes[0]);
        let held = [first, if self.touching(last).is_holding { last } else { first }];
        held.into_iter().map(|at| grip(frame).reshaped_cm(&grip(at))).fold(f32::INFINITY, f32::min)
    }

    fn has_left(&self, frame: usize, node: NodeId, drift: Drift) -> bool {
        let (posed, rig) = (&self.frames[frame], self.frames[frame].rig);
        let is_shown = rig.weapon.as_ref().is_some_and(|own| own.shows(rig, posed.pose, own.part_on(node)));
        !posed.shown.0[self.side] || !is_shown || drift.cm > LEAVES_CM || drift.degrees > LEAVES_DEG
    }
}
