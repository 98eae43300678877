//! `mend` and `fix_clip`.

use super::checks::{Inspected, Table, entries};
use crate::bake::Reworked;
use crate::contacts::ClipEnds;
use crate::edit::mend::{self, Asked, Options, Reply};
use crate::model::{Clip, Rig};
use crate::rules::Finding;
use crate::{Result, parse};
use serde::Deserialize;
use serde_json::{Value, json};

/// What to mend in one clip.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Given {
    checks: Vec<Table>,
    /// Their ids.
    findings: Vec<String>,
    /// The user has picked these findings out, so a warning matters as much as an error.
    are_picked: bool,
}

/// Each clip comes with its siblings, and its last check.
pub fn mend(
    rig: &Rig,
    clips: Vec<(&Clip, Vec<ClipEnds>, Option<&Inspected>)>,
    given: Value,
    options: Value,
) -> Result<Vec<Reworked<Value>>> {
    let (given, options): (Vec<Given>, Options) = (parse("The mend", given)?, parse("The mend", options)?);
    let mut asked = Vec::new();
    for ((clip, others, checked), Given { checks, findings, are_picked }) in clips.into_iter().zip(&given) {
        asked.push(Asked {
            others,
            inspector: checked.and_then(|checked| checked.inspector_of(clip)),
            checks: entries(checks)?,
            is_strict: *are_picked || !checks.is_empty(),
            ..Asked::new(clip, |finding| findings.contains(&finding.id()))
        });
    }
    let mended = mend::mend(rig, &asked, &options)?.into_iter().zip(&given);
    Ok(mended.map(|(made, given)| made.map(|own| reply(own, &given.checks))).collect())
}

fn reply(Reply { changed_frames, moved, reasons, checks, .. }: Reply, listed: &[Table]) -> Value {
    let reason = |(Finding { worst, from_s, to_s, .. }, reason): (Finding, String)| json!({"rule": worst.rule, "subject": worst.subject, "from_s": from_s, "to_s": to_s, "reason": reason});
    let mut out_of_reach = Vec::new();
    for ((_, spans), keys) in checks.iter().zip(listed) {
        let text =
            |key: &str| keys.get(key).map(|value| value.as_str().map_or(value.to_string(), String::from));
        let name = [text("type"), text("a").or(text("side"))].map(Option::unwrap_or_default).join(" ");
        out_of_reach.extend(spans.iter().map(|span| {
            let mut row = json!(span);
            row["check"] = json!(name);
            row
        }));
    }
    json!({
        "changed_frames": changed_frames,
        "moved": moved,
        "out_of_reach": out_of_reach,
        "reasons": Value::from_iter(reasons.into_iter().map(reason)),
        "check_reasons": Value::from_iter(checks.into_iter().map(|(reason, _)| reason)),
    })
}
