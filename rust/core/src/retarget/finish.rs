//! Easing the wrists and digits that a retarget has taken past their limits.

use crate::math::runs;
use crate::measure::anatomy::{Anatomy, Rule};
use crate::mend::{Asked, Options, mend};
use crate::model::{Clip, Pose, Rig, Side};
use crate::rework::Reworked;
use crate::{Result, parse};
use rayon::prelude::*;
use serde_json::{Value, json};

const SWING_DEG: f32 = 45.0;
const SPREAD_FRAMES: usize = 4;

fn broken(rig: &Rig, pose: &Pose, side: Side) -> Vec<Rule> {
    let breaches = Anatomy::measure(&rig.posed(pose), side, true).breaches(&rig.limits);
    breaches.into_iter().map(|breach| breach.rule).collect()
}

/// What the source's clip or the hold breaks already is the animator's, and stays.
pub fn finish(
    rig: &Rig,
    made: Reworked,
    source: (&Rig, &Clip),
    hold: Option<&Pose>,
    may_swing: bool,
) -> Result<Reworked> {
    let frames = &made.clip.frames;
    let mut findings: Vec<Value> = Vec::new();
    for side in rig.sides() {
        let of_hold = hold.map(|hold| broken(rig, hold, side)).unwrap_or_default();
        let added = |frame: usize| {
            let before = broken(source.0, &source.1.frames[frame].pose, side);
            let mut rules = broken(rig, &frames[frame].pose, side);
            rules.retain(|rule| {
                *rule != Rule::ElbowHeight && !before.contains(rule) && !of_hold.contains(rule)
            });
            rules
        };
        let added: Vec<Vec<Rule>> = (0..frames.len()).into_par_iter().map(added).collect();
        let mut seen: Vec<Rule> = Vec::new();
        for &rule in added.iter().flatten() {
            if !seen.contains(&rule) {
                seen.push(rule);
                findings.extend(runs(added.iter().map(|rules| rules.contains(&rule))).into_iter().map(|run| {
                    json!({
                        "rule": rule.name(), "side": side, "subject": rule.digit().map_or("", |digit| digit.name()),
                        "from_s": frames[run.start].seconds, "to_s": frames[run.end - 1].seconds,
                        "bone": "", "segments": [], "limit": 0, "unit": "deg",
                    })
                }));
            }
        }
    }
    if findings.is_empty() {
        return Ok(made);
    }
    let asked: Asked = parse("retarget", json!({"findings": findings}))?;
    let swing = if may_swing { SWING_DEG } else { 0.0 };
    let options = json!({"max_swing_deg": swing, "spread_frames": SPREAD_FRAMES, "shoulder_cm": 0, "gun_cm": 0, "between_frames": true});
    let options: Options = parse("retarget", options)?;
    let Some(mended) = mend(rig, &[&made.clip], &[asked], &options)?.pop() else { return Ok(made) };
    Ok(Reworked { clip: mended.clip, placed: [made.placed, mended.placed].concat(), reply: made.reply })
}
