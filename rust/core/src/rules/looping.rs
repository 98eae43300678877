//! A clip that the game repeats ends where it starts.

use super::*;
use crate::detect::Words;
use crate::math::{shortest, turn_between};
use crate::posing::Draft;
use glam::Quat;

pub const RULE: Rule = Rule { over_clip: Some(faults), ..Rule::NONE };

const LIMIT_CM: f32 = 0.4;
const NOTICED_CM: f32 = 1.0;
/// A rotation counts as the travel of a point this far out.
pub const CM_A_DEGREE: f32 = 0.15;

/// By its name: `Run` is a loop, and `Run_Start` is not.
pub fn is_loop(name: &str) -> bool {
    let words = Words::of(name);
    words.mention("loop") && !words.mention("transition")
}

/// What jumps, and how far.
fn jumping(survey: &Survey) -> Vec<(Mover, f32)> {
    let (rig, frames) = (survey.rig, &survey.clip.frames);
    if !is_loop(&survey.clip.name) || frames.len() < 4 {
        return Vec::new();
    }
    let last = frames.len() - 1;
    let mut jumping: Vec<(Mover, f32)> = Vec::new();
    for mover in Mover::all(rig).into_iter().filter(|mover| mover.kind != Kind::Part) {
        let [first, second, before, end] =
            [0, 1, last - 1, last].map(|at| mover.place(rig, &frames[at].pose));
        // A loop may leave out its last frame, which would repeat the first.
        let step = (second.0 - first.0 + end.0 - before.0) / 2.0;
        let swing = (shortest(second.1 * first.1.conjugate()) + shortest(end.1 * before.1.conjugate())) / 2.0;
        let gap = |ahead: f32| {
            let degrees = turn_between(first.1, Quat::from_scaled_axis(swing * ahead) * end.1);
            first.0.distance(end.0 + step * ahead).max(degrees * CM_A_DEGREE)
        };
        let cm = gap(0.0).min(gap(1.0));
        let is_shown = [0, last].iter().all(|&at| mover.is_shown(rig, &frames[at].pose));
        if is_shown
            && cm > LIMIT_CM.max(step.length())
            && !jumping.iter().any(|(by, _)| mover.is_dragged_by(by))
        {
            jumping.push((mover, cm));
        }
    }
    jumping
}

fn faults(survey: &Survey) -> Vec<Fault> {
    let last = survey.clip.frames.len() - 1;
    let fault = |(mover, cm): (Mover, f32)| Fault {
        check: "pop",
        rule: "loop",
        value: cm,
        limit: LIMIT_CM,
        unit: "cm",
        excess: (cm / NOTICED_CM / if matches!(mover.kind, Kind::Weapon | Kind::Hand) { 1.0 } else { 2.0 })
            .min(4.0),
        what: format!("{} jumps {cm:.1} cm each time the clip repeats.", mover.phrase),
        advice: "Copy the first frame's keys to the last.".into(),
        first_guess: Some((Precedence::Loop, close)),
        ..survey.inspect(last, |inspection| mover.fault(inspection))
    };
    jumping(survey).into_iter().map(fault).collect()
}

/// The gap is shared over the whole clip.
fn close(survey: &Survey, finding: &Finding, draft: &mut Draft) -> Guessed {
    for (mover, _) in jumping(survey).iter().filter(|(mover, _)| mover.subject == finding.worst.subject) {
        draft.ease_end(
            draft.last(),
            draft.last(),
            &mover.nodes(survey.rig),
            &survey.clip.frames[0].pose,
            mover.side.is_some(),
        );
    }
    Ok(())
}
