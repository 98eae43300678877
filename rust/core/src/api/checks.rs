//! Lists of checks, and findings.

use crate::contacts::ClipEnds;
use crate::math::{printed_seconds, rounded, rounded_vec};
use crate::model::{Clip, Frame, Rig, Segments};
use crate::rules::{self, Entry, Finding, Forerunner, Inspector, Listed, Row};
use crate::{Result, parse};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use std::sync::Arc;

pub type Table = Map<String, Value>;

/// Reads `{"type": ..., ...}`. A key that is null counts as left out.
pub fn listed(mut keys: Table) -> Result<Listed> {
    let name = keys.shift_remove("type");
    keys.retain(|_, value| !value.is_null());
    Listed::new(name.as_ref().and_then(Value::as_str), keys)
}

pub fn entries(checks: &[Table]) -> Result<Vec<Entry>> {
    let entry = |mut keys: Table| {
        let mut take = |key: &str| keys.shift_remove(key).unwrap_or_default();
        let during = parse("A check's 'during'", take("during"))?;
        let between_frames = parse("A check's 'between_frames'", take("between_frames"))?;
        Ok(Entry { check: listed(keys)?, during, between_frames })
    };
    checks.iter().cloned().map(entry).collect()
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ScanArgs {
    checks: Vec<Table>,
    between_frames: bool,
}

pub fn scan_clip(rig: &Rig, clip: &Clip, args: ScanArgs) -> Result<Value> {
    let checks = rules::schedule(rig, clip, &entries(&args.checks)?, args.between_frames)?;
    let rows = rules::scan_clip(rig, clip, &checks);
    let reply = |(row, keys): (&Row, &Table)| {
        let mut reply = json!({
            "check": keys,
            "passed": row.failing_frames == 0,
            "worst": row.worst.map(|worst| rounded(worst, 3)),
            "worst_at_s": row.worst_at_s.map(printed_seconds),
            "failing_frames": row.failing_frames,
            "failing_s": Vec::from_iter(row.failing_s.iter().map(|span| span.map(printed_seconds))),
        });
        row.turn.into_iter().for_each(|(key, turn)| reply[key] = json!(rounded(turn, 1)));
        reply
    };
    Ok(json!({
        "clip": clip.name,
        "frames": clip.frames.len(),
        "fps": clip.printed_fps(),
        "all_passed": rows.iter().all(|row| row.failing_frames == 0),
        "checks": Value::from_iter(rows.iter().zip(&args.checks).map(reply)),
    }))
}

/// A clip with the faults of each of its frames, so that its next version is checked only where it differs.
pub struct Inspected {
    clip: Arc<Clip>,
    between_frames: bool,
    inspector: Inspector,
}

impl Inspected {
    pub(super) fn inspector_of(&self, clip: &Clip) -> Option<&Inspector> {
        (self.between_frames && std::ptr::eq(self.clip.as_ref(), clip)).then_some(&self.inspector)
    }

    fn covers(&self, clip: &Clip, frame: usize) -> bool {
        frame < self.clip.frames.len() && self.clip.step(frame).eq(clip.step(frame))
    }
}

/// A clip's findings, and the times at which it cuts from one clip of a long take to the next.
/// `earlier` must be of the same rig.
pub fn findings(
    rig: &Rig,
    clip: Arc<Clip>,
    others: &[ClipEnds],
    between_frames: bool,
    earlier: Option<&Inspected>,
    forerunner: Option<Forerunner>,
) -> (Value, Inspected) {
    let earlier = earlier.filter(|earlier| earlier.between_frames == between_frames);
    let mut inspector = earlier.map(|earlier| earlier.inspector.clone()).unwrap_or_default();
    let is_known = |frame: usize| earlier.is_some_and(|own| own.covers(&clip, frame));
    let changed = |frame: usize| if is_known(frame) { Segments::NONE } else { Segments::ALL };
    let (survey, found) = inspector.check(rig, &clip, others, between_frames, changed, forerunner);
    let cuts = rules::pop::pops_and_cuts(&survey).1.into_iter();
    let reply = json!({
        "findings": Value::from_iter(found.iter().map(|each| finding(rig, &clip, each))),
        "cuts": Vec::from_iter(cuts.map(|frame| [frame - 1, frame].map(|at| clip.frames[at].seconds))),
    });
    (reply, Inspected { clip, between_frames, inspector })
}

fn finding(rig: &Rig, clip: &Clip, finding: &Finding) -> Value {
    let fault = &finding.worst;
    let frame = |seconds: f64| rounded(clip.scene_frame(seconds) as f32, 2);
    let mut reply = json!({
        "id": finding.id(),
        "check": fault.check,
        "rule": fault.rule,
        "side": fault.side,
        "subject": fault.subject,
        "severity": if finding.is_error { "error" } else { "warning" },
        "cause": finding.cause,
        "from_s": printed_seconds(finding.from_s),
        "to_s": printed_seconds(finding.to_s),
        "worst_at_s": printed_seconds(fault.seconds),
        "value": rounded(fault.value, 2),
        "limit": rounded(fault.limit, 2),
        "unit": fault.unit,
        "on_screen": fault.on_screen,
        "message": format!("{} {}", fault.what, fault.advice),
        "summary": fault.what,
        "excess": rounded(fault.excess, 3),
        "from_frame": frame(finding.from_s),
        "to_frame": frame(finding.to_s),
        "worst_frame": frame(fault.seconds),
        "bone": rig.skeleton.name(fault.node),
        "place_arms_cm": rounded_vec(rig.posed(&rig.idle).space(Frame::Arms).point(fault.place), 2),
        "segments": Vec::from_iter(fault.segments.iter().map(|segment| segment.to_string())),
    });
    if let Some(pixels) = fault.seen_pixels {
        reply["seen_pixels"] = json!(pixels);
    }
    reply
}
