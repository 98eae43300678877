//! The mended clip, and what a mend has to tell about it.

use super::calming::Calmed;
use super::edit::local;
use super::settling::Draft;
use super::task::Task;
use crate::Result;
use crate::checks::{Remedy, schedule};
use crate::math::{printed_seconds, rounded, runs};
use crate::measure::timeline::differs;
use crate::model::{Clip, Pose};
use crate::rework::Reworked;
use serde_json::{Map, Value, json};

pub fn finish(
    task: &Task,
    source: &Clip,
    calmed: &Calmed,
    draft: Draft,
    checks: &[Map<String, Value>],
) -> Result<Reworked> {
    let (rig, Draft { clip, mut placed, avoided, .. }) = (task.rig, draft);
    clip.frames.iter().try_for_each(|frame| frame.pose.validate(&rig.skeleton.nodes))?;
    let pairs = || source.frames.iter().zip(&clip.frames).map(|(before, after)| (&before.pose, &after.pose));
    placed.retain(|&node| {
        let has_moved = |(before, after): (&Pose, &Pose)| {
            let parent =
                rig.skeleton.nodes[node].parent.map(|parent| after.nodes[parent]).unwrap_or_default();
            let (unmoved, now) = (parent * local(rig, before, node), after.nodes[node]);
            unmoved.translation.distance(now.translation) > 1e-3
                || !unmoved.matrix3.abs_diff_eq(now.matrix3, 3e-5 * now.matrix3.y_axis.length())
        };
        pairs().any(has_moved)
    });
    placed.extend(&calmed.placed);
    placed.sort_unstable();
    placed.dedup();

    let seconds = |frame: usize| printed_seconds(source.frames[frame].seconds);
    let avoided: indexmap::IndexSet<_> =
        calmed.avoided.iter().chain(&avoided).map(|harm| (harm.frame, harm.side, &harm.rule)).collect();
    let avoided = avoided
        .into_iter()
        .map(|(frame, side, rule)| json!({"at_s": seconds(frame), "side": side, "rule": rule}));
    let reply = json!({
        "changed_frames": pairs().filter(|(before, after)| differs(rig, before, after, 0.005, 0.02)).count(),
        "out_of_reach": out_of_reach(task, &clip, checks)?,
        "avoided": avoided.collect::<Vec<_>>(),
        "shoulder_cm": rig.sides().map(|side| (side.to_string(), json!(rounded(task.options.slide_cm(rig, side), 2)))).collect::<Map<_, _>>(),
    });
    let keyed = super::steps::keyed(rig, &clip, &placed);
    Ok(Reworked { clip: Clip::new(clip.name, clip.fps, clip.timeline, keyed)?, placed, reply })
}

/// The spans in which a hold or a contact lies beyond the arm.
fn out_of_reach(task: &Task, clip: &Clip, checks: &[Map<String, Value>]) -> Result<Vec<Value>> {
    let (rig, mut rows) = (task.rig, Vec::new());
    for (check, keys) in schedule(rig, clip, checks, false)?.iter().zip(checks) {
        let (side, subject) = match check.check.remedy() {
            Remedy::Hold { side, .. } => (side, side.to_string()),
            Remedy::Contact { side, .. } => {
                (side, keys["a"].as_str().map_or(keys["a"].to_string(), String::from))
            }
            _ => continue,
        };
        let arm = &rig.arms[side];
        let short = |(frame, mended): (usize, &crate::model::ClipSample)| {
            let (pose, pin) =
                (task.pose(frame), task.wishes[frame][side].pin.filter(|_| check.covers(mended.seconds)));
            let gun = rig.gun.map(|gun| mended.pose.at(gun) - pose.at(gun)).unwrap_or_default();
            let wrist = pin.map(|pin| pin.motion(pose, arm).transform_point3(arm.wrist_in(pose)) + gun);
            wrist
                .zip(arm.upper)
                .map_or(0.0, |(wrist, upper)| wrist.distance(mended.pose.at(upper)) - arm.reach(pose))
        };
        let shorts: Vec<f32> = clip.frames.iter().enumerate().map(short).collect();
        rows.extend(runs(shorts.iter().map(|&cm| cm > 0.05)).into_iter().map(|run| {
            json!({
                "check": format!("{} {subject}", keys["type"].as_str().unwrap_or_default()),
                "frames": run.len(),
                "from_s": printed_seconds(clip.frames[run.start].seconds),
                "to_s": printed_seconds(clip.frames[run.end - 1].seconds),
                "worst_short_cm": rounded(shorts[run].iter().copied().fold(0.0, f32::max), 2),
            })
        }));
    }
    Ok(rows)
}
