//! The default checks, as a short ranked list of what is wrong.

mod clipping;
mod joints;
pub mod pops;
mod scrutiny;
mod skips;
pub mod slips;
mod topic;
mod view;

pub use clipping::{HIDDEN_PRESS_CM, NOTICED_PIXELS};
pub use scrutiny::{Known, faults_at, held_by};
pub use skips::skipped;
pub use topic::Topic;

use self::scrutiny::Scrutiny;
use crate::math::{most_by, printed_seconds, rounded, rounded_vec};
use crate::measure::Body;
use crate::measure::timeline::{Grain, sweep};
use crate::model::{Clip, Digit, Frame, Limb, NodeId, Pair, Rig, Segment, Segments, Side};
use glam::Vec3;
use indexmap::IndexMap;
use rayon::prelude::*;
use serde_json::{Value, json};
use std::ops::Range;

/// A fault that comes back within this time is the same finding.
const SAME_SPAN_S: f64 = 0.3;
const LONGEST_BREAK_S: f64 = 1.5;

/// One rule broken by one body part at one moment.
#[derive(Debug, Clone)]
pub struct Fault {
    pub check: &'static str,
    pub rule: &'static str,
    pub side: Option<Side>,
    pub subject: String,
    pub seconds: f64,
    pub value: f32,
    pub limit: f32,
    pub unit: &'static str,
    /// How far past the limit, where 1 is plain to see whatever the unit.
    pub excess: f32,
    pub on_screen: bool,
    pub message: String,
    /// The bone or object to select.
    pub node: NodeId,
    pub place: Vec3,
    /// What a close-up should show.
    pub segments: Segments,
    pub seen_pixels: Option<usize>,
}

/// One rule broken by one body part over one span of time.
#[derive(Debug, Clone)]
pub struct Finding {
    pub worst: Fault,
    pub from_s: f64,
    pub to_s: f64,
}

pub fn body_of(rig: &Rig) -> Body {
    if rig.skin.is_measurable() { Body::Skin } else { Body::Capsules }
}

/// What a finding is about: a digit counts as one thing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct BodyPart(Segment);

impl BodyPart {
    fn of(segment: Segment) -> Self {
        match segment.limb {
            Limb::Phalanx(digit, _) => Self::digit(segment.side, digit),
            _ => Self(segment),
        }
    }

    fn digit(side: Side, digit: Digit) -> Self {
        Self(Segment { side, limb: Limb::Phalanx(digit, 0) })
    }

    fn segments(self) -> Segments {
        Segments::ALL.filter(|segment| Self::of(segment) == self)
    }

    fn subject(self) -> String {
        match self.0.limb {
            Limb::Phalanx(digit, _) => format!("{}_{}", digit.name(), self.0.side),
            _ => self.0.to_string(),
        }
    }

    fn phrase(self) -> String {
        let name = match self.0.limb {
            Limb::UpperArm => "upper arm",
            Limb::Forearm => "forearm",
            Limb::Palm => "palm",
            Limb::Phalanx(digit, _) => digit.phrase(),
        };
        format!("{} {name}", self.0.side.word())
    }
}

/// What is on screen comes first, then what is furthest past its limit.
pub fn findings(rig: &Rig, clip: &Clip, between_frames: bool) -> Vec<Finding> {
    let swept = sweep(rig, clip, Grain::finest(between_frames), |posed, moment| {
        let scrutiny = Scrutiny::new(posed, moment);
        (
            scrutiny.faults(&Topic::ALL),
            (moment.grain == Grain::Frame).then(|| Pair::from_fn(|side| slips::held_nodes(&scrutiny, side))),
        )
    });
    let (faults, held): (Vec<_>, Vec<_>) = swept.into_iter().map(|(_, answers)| answers).unzip();
    let mut faults: Vec<Fault> = faults.into_iter().flatten().map(|(_, fault)| fault).collect();
    let pops = pops::faults(rig, clip, between_frames);
    faults.extend(slips::faults(rig, clip, &held.into_iter().flatten().collect::<Vec<_>>(), &pops));
    faults.extend(pops);

    let mut findings = merge(faults, SAME_SPAN_S.max(1.01 / clip.fps));
    findings.par_iter_mut().for_each(|finding| {
        if let Some(drawn) = clipping::look_again(rig, clip, &finding.worst) {
            finding.worst = drawn;
        }
    });
    findings.sort_by(|a, b| {
        b.worst.on_screen.cmp(&a.worst.on_screen).then(b.worst.excess.total_cmp(&a.worst.excess))
    });
    findings
}

fn merge(mut faults: Vec<Fault>, gap_s: f64) -> Vec<Finding> {
    faults.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    let mut kinds: IndexMap<(&str, String), Vec<Fault>> = IndexMap::new();
    for fault in faults {
        kinds.entry((fault.rule, fault.subject.clone())).or_default().push(fault);
    }
    let spans = kinds.values().flat_map(|faults| spans_of(faults, gap_s));
    let finding = |span: &[Fault]| {
        let is_seen = span.iter().any(|fault| fault.on_screen);
        let counted = || span.iter().filter(|fault| fault.on_screen == is_seen);
        let most = most_by(counted(), |fault| fault.excess)?.excess;
        // Angles are rounded, so the moments round a peak tie with it.
        let tied: Vec<&Fault> = counted().filter(|fault| fault.excess == most).collect();
        let worst = *tied.get(tied.len().saturating_sub(1) / 2)?;
        Some(Finding { worst: worst.clone(), from_s: span[0].seconds, to_s: span[span.len() - 1].seconds })
    };
    spans.filter_map(finding).collect()
}

/// Splits one kind of fault, in order of time, where it is away for more than `gap_s`. A fault that lasts
/// is also followed across a longer break, if that is shorter than the stretches on both sides.
fn spans_of(faults: &[Fault], gap_s: f64) -> Vec<&[Fault]> {
    let length = |span: &Range<usize>| faults[span.end - 1].seconds - faults[span.start].seconds;
    let mut spans: Vec<Range<usize>> = Vec::new();
    for run in faults.chunk_by(|a, b| b.seconds - a.seconds <= gap_s) {
        let start = spans.last().map_or(0, |last| last.end);
        let next = start..start + run.len();
        match spans.last_mut() {
            Some(last)
                if length(&(start - 1..start + 1))
                    <= length(last).min(length(&next)).min(LONGEST_BREAK_S) =>
            {
                last.end = next.end;
            }
            _ => spans.push(next),
        }
    }
    spans.into_iter().map(|span| &faults[span]).collect()
}

impl Finding {
    pub fn to_json(&self, rig: &Rig, clip: &Clip) -> Value {
        let fault = &self.worst;
        let frame = |seconds: f64| rounded(clip.scene_frame(seconds) as f32, 2);
        let mut finding = json!({
            "id": format!("{}:{}:{:.3}", fault.rule, fault.subject, self.from_s),
            "check": fault.check,
            "rule": fault.rule,
            "side": fault.side,
            "subject": fault.subject,
            "from_s": printed_seconds(self.from_s),
            "to_s": printed_seconds(self.to_s),
            "worst_at_s": printed_seconds(fault.seconds),
            "value": rounded(fault.value, 2),
            "limit": rounded(fault.limit, 2),
            "unit": fault.unit,
            "on_screen": fault.on_screen,
            "message": fault.message,
            "excess": rounded(fault.excess, 3),
            "from_frame": frame(self.from_s),
            "to_frame": frame(self.to_s),
            "worst_frame": frame(fault.seconds),
            "bone": rig.skeleton.name(fault.node),
            "place_arms_cm": rounded_vec(rig.posed(&rig.idle).space(Frame::Arms).point(fault.place), 2),
            "segments": fault.segments.iter().map(|segment| segment.to_string()).collect::<Vec<_>>(),
        });
        if let Some(pixels) = fault.seen_pixels {
            finding["seen_pixels"] = json!(pixels);
        }
        finding
    }
}
