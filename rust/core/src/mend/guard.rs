//! Finding where a mended clip is worse than its source, by the checks' own measures.

use super::arms::speeds::{highest_peak, speeds};
use crate::body::{Segments, Side};
use crate::checks::{Remedy, Scheduled, schedule};
use crate::findings::{Fault, faults_at, pops, slips};
use crate::rig::Rig;
use crate::scene::Clip;
use crate::timeline::{Grain, Moment, moments_of};
use rayon::prelude::*;
use serde_json::{Map, Value};
use std::sync::OnceLock;

/// A fault that a mend would add, or make worse.
#[derive(Debug, Clone)]
pub struct Harm {
    pub frame: usize,
    pub side: Option<Side>,
    pub rule: String,
    /// What it concerns, which tells the change to blame.
    pub segments: Segments,
    /// An unseen overlap on a hand that was deeper in elsewhere. It is not worth giving up a whole refit for.
    pub is_slight: bool,
}

/// What a mend has changed on a frame and the step after it.
#[derive(Debug, Clone, Copy, Default)]
pub struct Change {
    pub segments: Segments,
    /// It has not changed since the guard last looked.
    pub is_known: bool,
}

pub struct Guard<'a> {
    rig: &'a Rig,
    source: &'a Clip,
    checks: &'a [Map<String, Value>],
    /// A fault may move by this many frames and still be the same one.
    drift: usize,
    /// By frame, and by what was looked at.
    faults: Vec<OnceLock<Vec<Fault>>>,
    watched: Segments,
    pops: Vec<Fault>,
    slips: [OnceLock<Vec<slips::Drift>>; 2],
    /// By frame and check: the greatest shortfall on the frame and the step after it.
    shortfalls: OnceLock<Vec<Vec<f32>>>,
}

impl<'a> Guard<'a> {
    /// `watched` are all the segments that a mend of this clip changes.
    pub fn new(
        rig: &'a Rig,
        source: &'a Clip,
        checks: &'a [Map<String, Value>],
        watched: Segments,
        drift: usize,
    ) -> Self {
        Self {
            rig,
            source,
            checks,
            drift,
            faults: source.frames.iter().map(|_| OnceLock::new()).collect(),
            watched,
            pops: pops::faults(rig, source, true),
            slips: Default::default(),
            shortfalls: OnceLock::new(),
        }
    }

    pub fn harms(&self, clip: &Clip, changes: &[Change]) -> Vec<Harm> {
        let fresh =
            (0..changes.len()).into_par_iter().with_max_len(1).filter(|&frame| !changes[frame].is_known);
        let mut harms: Vec<Harm> =
            fresh.flat_map_iter(|frame| self.new_faults(clip, frame, changes[frame].segments)).collect();
        harms.extend(self.new_pops(clip));
        for side in Side::BOTH {
            harms.extend(self.faster_elbow(clip, side));
            let fingers = Segments::hand(side).filter(|segment| segment.limb > crate::body::Limb::Palm);
            if changes.iter().any(|change| !(change.segments & fingers).is_empty())
                || self.has_moved(clip, side)
            {
                harms.extend(self.new_slips(clip, side));
            }
        }
        harms.extend(self.failed_checks(clip, changes));
        harms
    }

    /// An arm that cannot reach leaves its hand behind, though nothing asked the hand to move.
    fn has_moved(&self, clip: &Clip, side: Side) -> bool {
        let hand = self.rig.arms[side].hand;
        self.source
            .frames
            .iter()
            .zip(&clip.frames)
            .any(|(a, b)| a.pose.at(hand).distance(b.pose.at(hand)) > 0.05)
    }

    fn faults_of(&self, clip: &Clip, frame: usize, segments: Segments) -> Vec<Fault> {
        let at = |moment: Moment| {
            let moment = Moment { moving: moment.moving & segments, ..moment };
            if moment.grain == Grain::Fine && moment.moving.is_empty() {
                return Vec::new();
            }
            faults_at(&self.rig.posed(&clip.pose_at(moment.seconds, &self.rig.skeleton)), &moment)
        };
        moments_of(self.rig, clip, frame, Grain::Fine).into_iter().flat_map(at).collect()
    }

    fn near(&self, frame: usize, drift: usize) -> impl Iterator<Item = usize> {
        let outward = (0..=drift).flat_map(move |off| [frame.wrapping_sub(off), frame + off]);
        outward.skip(1).filter(|&other| other < self.source.frames.len())
    }

    /// The source's faults of the same rule and subject on a frame and the step after it.
    fn alike(&self, fault: &Fault, frame: usize) -> impl Iterator<Item = &Fault> {
        self.before(frame).iter().filter(move |other| is_same_rule(fault, other))
    }

    fn is_old(&self, fault: &Fault, frame: usize) -> bool {
        let is_overlap = fault.check == "clearance";
        let drift = if is_overlap { self.drift + 2 } else { self.drift };
        let near = || self.near(frame, drift).flat_map(|frame| self.alike(fault, frame));
        if fault.rule == "clipping" && fault.on_screen && !near().any(|other| other.on_screen) {
            return false;
        }
        // A fault that lasts varies from frame to frame. It is no worse while it stays within its worst.
        let lasting = || {
            let goes_on = |frame: &usize| self.alike(fault, *frame).next().is_some();
            let frames =
                (0..frame).rev().take_while(goes_on).chain((frame..self.faults.len()).take_while(goes_on));
            frames.flat_map(|frame| self.alike(fault, frame))
        };
        near().any(|other| size(fault) <= size(other) + tolerance(fault))
            || near().any(|other| size(fault) <= 1.3 * size(other))
                && lasting().any(|other| size(fault) <= size(other))
    }

    fn new_faults(&self, clip: &Clip, frame: usize, segments: Segments) -> Vec<Harm> {
        if segments.is_empty() {
            return Vec::new();
        }
        let mut faults = self.faults_of(clip, frame, segments);
        faults.retain(|fault| !self.is_old(fault, frame));
        let harm = |fault: &Fault| {
            let hand = fault.side.map_or(Segments::NONE, Segments::hand);
            let is_deeper = |other: &Fault| {
                other.rule == "clipping" && !(other.segments & hand).is_empty() && other.value >= fault.value
            };
            let is_slight =
                fault.rule == "clipping" && !fault.on_screen && self.before(frame).iter().any(is_deeper);
            Harm { is_slight, ..Harm::of(fault, frame + usize::from(fault.seconds > self.halfway(frame))) }
        };
        faults.iter().map(harm).collect()
    }

    fn before(&self, frame: usize) -> &[Fault] {
        self.faults[frame].get_or_init(|| self.faults_of(self.source, frame, self.watched))
    }

    fn halfway(&self, frame: usize) -> f64 {
        let frames = &self.source.frames;
        frames.get(frame + 1).map_or(f64::MAX, |next| f64::midpoint(frames[frame].seconds, next.seconds))
    }

    fn new_pops(&self, clip: &Clip) -> Vec<Harm> {
        let is_old = |pop: &Fault| {
            // What was dragged along by a pop shows as one of its own once that is mended.
            let is_like = |other: &&Fault| {
                other.seconds == pop.seconds && (other.side.is_none() || other.side == pop.side)
            };
            self.pops
                .iter()
                .filter(is_like)
                .any(|other| pop.value / pop.limit <= 1.03 * other.value / other.limit)
        };
        let pops = pops::faults(self.rig, clip, true);
        pops.iter()
            .filter(|pop| !is_old(pop))
            .map(|pop| Harm::of(pop, clip.frame_before(pop.seconds)))
            .collect()
    }

    fn faster_elbow(&self, clip: &Clip, side: Side) -> Vec<Harm> {
        let elbow = self.rig.arms[side].lower;
        let most = highest_peak(speeds(self.source, elbow).into_iter().fold(0.0, f32::max), 0.95);
        let segments = Segments::of_side(side).filter(|segment| !segment.is_hand());
        let too_fast = speeds(clip, elbow).into_iter().enumerate().filter(|&(_, speed)| speed > most);
        too_fast
            .map(|(frame, _)| Harm {
                frame,
                side: Some(side),
                rule: "elbow_speed".into(),
                segments,
                is_slight: false,
            })
            .collect()
    }

    fn new_slips(&self, clip: &Clip, side: Side) -> Vec<Harm> {
        // A contact asks for the hand to move. A hold check still stops that.
        let moves_it = |check: &Scheduled| matches!(check.check.remedy(), Remedy::Contact { side: own, .. } if own == side);
        if schedule(self.rig, clip, self.checks, false).is_ok_and(|checks| checks.iter().any(moves_it)) {
            return Vec::new();
        }
        let is_old = |drift: &slips::Drift| {
            let before = self.slips[side as usize]
                .get_or_init(|| slips::of_hand(self.rig, self.source, side).concat());
            before.iter().any(|other| {
                other.frame.abs_diff(drift.frame) <= self.drift + 2
                    && drift.in_limits() <= other.in_limits() + 0.1
            })
        };
        let harm = |drift: slips::Drift| Harm {
            frame: drift.frame,
            side: Some(side),
            rule: "slip".into(),
            segments: Segments::hand(side),
            is_slight: false,
        };
        slips::of_hand(self.rig, clip, side)
            .into_iter()
            .flatten()
            .filter(|drift| !is_old(drift))
            .map(harm)
            .collect()
    }

    fn shortfalls_of(
        &self,
        clip: &Clip,
        checks: &[Scheduled],
        frame: usize,
        is_wanted: impl Fn(&Scheduled) -> bool,
    ) -> Vec<f32> {
        let mut worst = vec![0f32; checks.len()];
        let Some(finest) = checks.iter().filter(|check| is_wanted(check)).map(|check| check.grain).max()
        else {
            return worst;
        };
        for moment in moments_of(self.rig, clip, frame, finest) {
            let pose = clip.pose_at(moment.seconds, &self.rig.skeleton);
            let posed = self.rig.posed(&pose);
            for (check, worst) in checks
                .iter()
                .zip(&mut worst)
                .filter(|(check, _)| is_wanted(check) && check.applies_at(&moment))
            {
                *worst = worst.max(check.check.read(&posed, &moment).shortfall);
            }
        }
        worst
    }

    /// A check is worse if its worst is, or if it fails on more frames.
    fn failed_checks(&self, clip: &Clip, changes: &[Change]) -> Vec<Harm> {
        let scheduled = [self.source, clip].map(|clip| schedule(self.rig, clip, self.checks, true));
        let [Ok(on_source), Ok(on_clip)] = scheduled else { return Vec::new() };
        let frames = || (0..changes.len()).into_par_iter().with_max_len(1);
        let is_wanted = |frame: usize, check: &Scheduled| {
            !changes[frame].segments.is_empty()
                || matches!(check.check.remedy(), Remedy::Hold { .. } | Remedy::Pop { .. })
        };
        let of_frame =
            |frame: usize| self.shortfalls_of(clip, &on_clip, frame, |check| is_wanted(frame, check));
        let mut after: Vec<Vec<f32>> = frames().map(of_frame).collect();
        if after.iter().flatten().all(|&shortfall| shortfall == 0.0) {
            return Vec::new();
        }
        let before = self.shortfalls.get_or_init(|| {
            frames().map(|frame| self.shortfalls_of(self.source, &on_source, frame, |_| true)).collect()
        });
        for (frame, row) in after.iter_mut().enumerate() {
            let untouched = on_clip.iter().enumerate().filter(|(_, check)| !is_wanted(frame, check));
            untouched.for_each(|(index, _)| row[index] = before[frame][index]);
        }
        let mut harms = Vec::new();
        for (index, check) in on_clip.iter().enumerate() {
            let failing = |all: &[Vec<f32>]| all.iter().filter(|row| row[index] > 0.0).count();
            let (worst, has_spread) =
                (before.iter().map(|row| row[index]).fold(0.0, f32::max), failing(&after) > failing(before));
            let (side, segments) = match check.check.remedy() {
                Remedy::Hold { side, .. } | Remedy::Contact { side, .. } => {
                    (Some(side), Segments::hand(side))
                }
                _ => (None, Segments::ALL),
            };
            let is_worse = |&frame: &usize| {
                after[frame][index] > if has_spread && before[frame][index] == 0.0 { 0.0 } else { worst }
            };
            let rule = self.checks[index]["type"].as_str().unwrap_or_default();
            harms.extend((0..changes.len()).filter(is_worse).map(|frame| Harm {
                frame,
                side,
                rule: rule.into(),
                segments,
                is_slight: false,
            }));
        }
        harms
    }
}

impl Harm {
    fn of(fault: &Fault, frame: usize) -> Self {
        let side = fault.side.filter(|_| fault.rule != "hand_in_hand");
        Self { frame, side, rule: fault.rule.into(), segments: fault.segments, is_slight: false }
    }
}

/// A wrist's range is reported under its line while both are broken.
fn is_same_rule(fault: &Fault, other: &Fault) -> bool {
    fault.subject == other.subject
        && (fault.rule == other.rule || (fault.rule, other.rule) == ("wrist_range", "wrist_bend"))
}

fn size(fault: &Fault) -> f32 {
    match fault.rule {
        "wrist_bend" | "wrist_range" => 20.0 * fault.excess,
        _ if fault.check == "clearance" => fault.value,
        _ => (fault.value - fault.limit).abs(),
    }
}

/// How much a fault that is already there may grow by rounding.
fn tolerance(fault: &Fault) -> f32 {
    match fault.unit {
        "cm" => 0.11,
        _ => 1.01,
    }
}
