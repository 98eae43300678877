//! A clip starts and ends in the idle that it comes from and returns to, or else where another clip takes over.

use super::looping::{CM_A_DEGREE, is_loop};
use super::*;
use crate::math::{most_by, turn_between};
use crate::model::{IdleSource, Pose};
use crate::posing::Draft;

pub const RULE: Rule = Rule { over_clip: Some(faults), ..Rule::NONE };

/// Engines blend from one clip to the next, which hides a small gap.
const LIMIT_CM: f32 = 1.0;
const NOTICED_CM: f32 = 2.0;
/// An end further than this from idle is another pose, such as an aimed or a holstered one.
const MEANT_CM: f32 = 8.0;

/// What is furthest from its place in another pose, and how far.
fn widest_gap(survey: &Survey, pose: &Pose, other: &Pose) -> Option<(Mover, f32)> {
    let rig = survey.rig;
    let movers = Mover::all(rig).into_iter().filter(|mover| matches!(mover.kind, Kind::Weapon | Kind::Hand));
    let gaps = movers.filter(|mover| mover.is_shown(rig, pose) && mover.is_shown(rig, other)).map(|mover| {
        let [(at, turn), (other_at, other_turn)] = [pose, other].map(|pose| mover.place(rig, pose));
        let cm = at.distance(other_at).max(CM_A_DEGREE * turn_between(turn, other_turn));
        (mover, cm)
    });
    // Hands that go along with the weapon are not to blame.
    most_by(gaps, |(mover, cm)| if mover.kind == Kind::Weapon { 1.5 * cm } else { *cm })
}

/// The idle pose that an end of the clip misses, if it does.
fn missed<'a>(survey: &Survey<'a>, frame: usize) -> Option<(&'a Pose, Mover, f32)> {
    let pose = &survey.clip.frames[frame].pose;
    let stance = &survey.rig.stances[pose.stance];
    let witnesses = || survey.others.iter().filter(|other| other.is_witness);
    if is_loop(&survey.clip.name) || stance.source == IdleSource::Scene || witnesses().next().is_none() {
        return None;
    }
    let meets = |other: &Pose| widest_gap(survey, pose, other).is_none_or(|(_, cm)| cm <= LIMIT_CM);
    let (mover, cm) = widest_gap(survey, pose, &stance.idle)?;
    let is_joined = witnesses().flat_map(|other| &other.poses).any(meets);
    (cm > LIMIT_CM && cm < MEANT_CM && !is_joined).then_some((&stance.idle, mover, cm))
}

fn faults(survey: &Survey) -> Vec<Fault> {
    let fault = |(frame, verb): (usize, &str)| {
        let (_, mover, cm) = missed(survey, frame)?;
        Some(Fault {
            check: "pop",
            rule: "ends",
            value: cm,
            limit: LIMIT_CM,
            unit: "cm",
            excess: (cm - LIMIT_CM) / (NOTICED_CM - LIMIT_CM),
            what: format!(
                "{} {verb} {cm:.1} cm from its place at idle, so it jumps between the clips.",
                mover.phrase
            ),
            advice: "Copy the idle's keys to that frame.".into(),
            first_guess: Some((Precedence::Pose, meet)),
            ..survey.inspect(frame, |inspection| mover.fault(inspection))
        })
    };
    let last = survey.clip.frames.len() - 1;
    [(0, "starts"), (last, "ends")].into_iter().filter(|_| last > 0).filter_map(fault).collect()
}

fn meet(survey: &Survey, finding: &Finding, draft: &mut Draft) -> Guessed {
    for frame in
        [0, draft.last()].into_iter().filter(|&frame| finding.meets(survey.clip, &(frame..frame + 1)))
    {
        if let Some((idle, mover, _)) = missed(survey, frame) {
            draft.ease_end(
                frame,
                2 * draft.spread_frames,
                &mover.nodes(survey.rig),
                idle,
                mover.side.is_some(),
            );
        }
    }
    Ok(())
}
