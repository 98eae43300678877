//! A clip starts and ends in the idle that it comes from and returns to, or else where another clip takes over.

use super::looping::{CM_A_DEGREE, is_loop};
use super::*;
use crate::math::{most_by, turn_between};
use crate::model::{IdleSource, Pose, Side};
use crate::posing::{Draft, HandOffset, Poser};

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

/// Whether a clip can go on from this pose into one of the others.
fn is_joined(survey: &Survey, pose: &Pose) -> bool {
    survey.witnessed_ends().any(|other| widest_gap(survey, pose, other).is_none_or(|(_, cm)| cm <= LIMIT_CM))
}

/// The idle pose that an end of the clip misses, if it does.
fn missed<'a>(survey: &Survey<'a>, frame: usize) -> Option<(&'a Pose, Mover, f32)> {
    let pose = &survey.clip.frames[frame].pose;
    let stance = &survey.rig.stances[pose.stance];
    if is_loop(&survey.clip.name) || stance.source == IdleSource::Scene || survey.is_alone() {
        return None;
    }
    let (mover, cm) = widest_gap(survey, pose, &stance.idle)?;
    (cm > LIMIT_CM && cm < MEANT_CM && !is_joined(survey, pose)).then_some((&stance.idle, mover, cm))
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
    let (rig, last) = (survey.rig, draft.last());
    for frame in [0, last].into_iter().filter(|&frame| finding.meets(survey.clip, &(frame..frame + 1))) {
        let is_as_surveyed = draft.pose(frame).nodes == survey.clip.frames[frame].pose.nodes;
        let Some((idle, mover, _)) = missed(survey, frame).filter(|_| is_as_surveyed) else { continue };
        match mover.side.and_then(|side| Some((side, lasting_offset(survey, side, frame, idle)?))) {
            Some((side, offset)) => draft.change(0..last + 1, |_, poser| {
                poser.move_hand(side, |posed| offset.motion(posed, side));
            }),
            None => {
                draft.ease_end(frame, 2 * draft.spread_frames, &mover.nodes(rig), idle, mover.side.is_some())
            }
        }
    }
    Ok(())
}

/// The move that takes a hand to its idle at one end. If it mends the other end too, and suits the holds between, the
/// hand is off all through the clip.
fn lasting_offset(survey: &Survey, side: Side, frame: usize, idle: &Pose) -> Option<HandOffset> {
    let (rig, frames, hand) = (survey.rig, &survey.clip.frames, survey.rig.arms[side].hand);
    let (near, far) = (&frames[frame].pose, &frames[frames.len() - 1 - frame].pose);
    let offset = HandOffset::of(&rig.posed(near), side, idle.nodes[hand] * near.nodes[hand].inverse());
    let mut moved = Poser::new(rig, far);
    moved.slack_cm[side] = f32::INFINITY;
    moved.move_hand(side, |posed| offset.motion(posed, side));
    (!is_joined(survey, far) && is_joined(survey, &moved.pose) && seating::suits_holds(survey, side, &offset))
        .then_some(offset)
}
