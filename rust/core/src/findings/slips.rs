//! A hand that drifts on what it holds.
//!
//! A hold starts once the hand has settled on the weapon. From then on any move against it is a slip, unless
//! the hand is leaving on purpose: it goes far, or its fingers open. What drifted before it left still counts.

use super::{Fault, Scrutiny};
use crate::checks::hold::{MAX_CM, MAX_DEG, Placement};
use crate::math::least_by;
use crate::measure::grip::Against;
use crate::model::{Clip, NodeId, Pair, Posed, Rig, Segments, Side};
use std::cell::OnceCell;

const SETTLED_S: f64 = 0.12;
const SETTLED_CM: f32 = 0.25;
const SETTLED_DEG: f32 = 2.0;
pub const LEAVES_CM: f32 = 10.0;
pub const LEAVES_DEG: f32 = 60.0;
/// The mean travel of the fingertips, against the hand, that makes another grip of it.
const REGRIP_CM: f32 = 1.5;

/// The nodes of all that a holding hand touches. Empty if it holds nothing.
pub(super) fn held_nodes(scrutiny: &Scrutiny, side: Side) -> Vec<NodeId> {
    let (Some(weapon), Some(grip)) = (&scrutiny.posed.rig.weapon, scrutiny.grip(side)) else {
        return Vec::new();
    };
    let touching = grip.probes.iter().filter(|probe| probe.gap <= grip.rules.contact_cm.max(grip.gap));
    let mut nodes: Vec<NodeId> = touching
        .map(|probe| match probe.against {
            Against::Weapon(part) => weapon.node_of(part),
            Against::OtherHand => weapon.node,
        })
        .collect();
    nodes.sort_unstable();
    nodes.dedup();
    if grip.is_holding() { nodes } else { Vec::new() }
}

/// A slip that a pop of the same hand or the weapon accounts for is left out.
pub(super) fn faults(rig: &Rig, clip: &Clip, held: &[Pair<Vec<NodeId>>], pops: &[Fault]) -> Vec<Fault> {
    let frames: Vec<Posed> = clip.frames.iter().map(|frame| rig.posed(&frame.pose)).collect();
    let mut faults = Vec::new();
    for side in rig.sides() {
        let held = held.iter().map(|held| OnceCell::from(held[side].clone())).collect();
        let hand = Hand { clip, frames: &frames, held, side };
        for slip in hand.slips() {
            let slip: Vec<Fault> = slip.into_iter().map(|drift| hand.fault(drift)).collect();
            let (first, last) = (slip[0].seconds, slip[slip.len() - 1].seconds);
            let pops_here = |pop: &Fault| {
                pop.seconds == first && (pop.node == rig.arms[side].hand || Some(pop.node) == rig.gun)
            };
            if !(last - first < SETTLED_S && pops.iter().any(pops_here)) {
                faults.extend(slip);
            }
        }
    }
    faults
}

/// Each slip of one hand, frame by frame.
pub fn of_hand(rig: &Rig, clip: &Clip, side: Side) -> Vec<Vec<Drift>> {
    let frames: Vec<Posed> = clip.frames.iter().map(|frame| rig.posed(&frame.pose)).collect();
    Hand { clip, frames: &frames, held: vec![OnceCell::new(); frames.len()], side }.slips()
}

struct Hand<'a> {
    clip: &'a Clip,
    frames: &'a [Posed<'a>],
    held: Vec<OnceCell<Vec<NodeId>>>,
    side: Side,
}

/// A hand's move since a hold began, against whichever held thing it has moved least on.
#[derive(Clone, Copy)]
pub struct Drift {
    /// The frame on which the hold began.
    pub anchor: usize,
    pub frame: usize,
    cm: f32,
    degrees: f32,
    pub against: NodeId,
}

impl Drift {
    pub fn in_limits(&self) -> f32 {
        (self.cm / MAX_CM).max(self.degrees / MAX_DEG)
    }
}

impl Hand<'_> {
    fn held(&self, frame: usize) -> &[NodeId] {
        self.held[frame].get_or_init(|| super::held_by(&self.frames[frame], self.side))
    }

    fn drift(&self, anchor: usize, frame: usize) -> Option<Drift> {
        let drifts = self.held(anchor).iter().map(|&against| {
            let [from, to] =
                [anchor, frame].map(|frame| Placement::of(&self.frames[frame], self.side, against));
            let (cm, degrees) = to.drift_from(&from);
            Drift { anchor, frame, cm, degrees, against }
        });
        least_by(drifts, Drift::in_limits)
    }

    fn is_settled(&self, frame: usize) -> bool {
        let until = self.clip.frames[frame].seconds + SETTLED_S.max(1.01 / self.clip.fps);
        let is_still = |other| {
            self.drift(frame, other).is_some_and(|drift| drift.cm < SETTLED_CM && drift.degrees < SETTLED_DEG)
        };
        (frame..=self.clip.frame_before(until)).all(is_still)
    }

    fn has_left(&self, anchor: usize, frame: usize, drift: Drift) -> bool {
        let [before, now] = [anchor, frame].map(|frame| self.frames[frame].tips_on_hand(self.side));
        let regrip =
            before.iter().zip(&now).map(|(a, b)| a.distance(*b)).sum::<f32>() / now.len().max(1) as f32;
        let (posed, weapon) = (&self.frames[frame], self.frames[frame].rig.weapon.as_ref());
        let is_held_shown =
            weapon.is_some_and(|weapon| weapon.shows(posed.rig, posed.pose, weapon.part_on(drift.against)));
        !posed.shown.0[self.side]
            || !is_held_shown
            || drift.cm > LEAVES_CM
            || drift.degrees > LEAVES_DEG
            || regrip > REGRIP_CM
    }

    fn slips(&self) -> Vec<Vec<Drift>> {
        let (mut slips, mut away) = (Vec::new(), Vec::<Drift>::new());
        let mut anchor = (!self.held(0).is_empty()).then_some(0);
        for frame in 1..self.frames.len() {
            match anchor.and_then(|anchor| Some((anchor, self.drift(anchor, frame)?))) {
                Some((_, drift)) if drift.in_limits() <= 1.0 => slips.push(std::mem::take(&mut away)),
                Some((start, drift)) if !self.has_left(start, frame, drift) => away.push(drift),
                _ => {
                    let rested = away.iter().rposition(|drift| self.is_settled(drift.frame));
                    away.truncate(rested.map_or(0, |last| last + 1));
                    slips.push(std::mem::take(&mut away));
                    anchor = self.is_settled(frame).then_some(frame);
                }
            }
        }
        slips.into_iter().chain([away]).filter(|slip| !slip.is_empty()).collect()
    }

    fn fault(&self, drift: Drift) -> Fault {
        let frame = drift.frame;
        let (posed, side) = (&self.frames[frame], self.side);
        let thing = posed.rig.weapon.as_ref().map(|weapon| weapon.phrase(weapon.part_on(drift.against)));
        let slides = drift.cm / MAX_CM >= drift.degrees / MAX_DEG;
        let (value, limit, unit, plain) =
            if slides { (drift.cm, MAX_CM, "cm", 2.0) } else { (drift.degrees, MAX_DEG, "deg", 20.0) };
        let how = if slides { format!("slides {value:.2} cm") } else { format!("turns {value:.0}°") };
        let place = posed.joints[side].palm_centre();
        Fault {
            check: "hold",
            rule: "slip",
            side: Some(side),
            subject: format!("hand_{side}"),
            seconds: self.clip.frames[frame].seconds,
            value,
            limit,
            unit,
            excess: (value - limit) / plain,
            on_screen: posed.eye().frames(place) || posed.eye().frames(posed.joints[side].middle_knuckle()),
            message: format!(
                "The {} hand {how} on {} while it holds it. Pin the hand to it, or open the fingers if it is letting go.",
                side.word(),
                thing.unwrap_or_default()
            ),
            node: posed.rig.arms[side].hand,
            place,
            segments: Segments::hand(side),
            seen_pixels: None,
        }
    }
}
