//! A mend adds no fault. Each that the rules find in its result becomes an aim, and if that fails, what moved there
//! is held still.

use super::case::{AS_BAD, Case, is_same, is_same_kind};
use super::changes::outpaced_elbows;
use super::cuts;
use super::holding_still::hold_still;
use super::solving::{Origin, Solving};
use crate::Result;
use crate::contacts::ClipEnds;
use crate::model::{Clip, Segments};
use crate::posing::Group;
use crate::rules::{Blame, Finding, Row};
use crate::solve::{Aim, Pace, Problem, Unknowns, Urgency};
use rayon::prelude::*;

const MOST_ROUNDS: usize = 6;
/// The solver is asked this often to remove a harm.
const PATIENCE: usize = 2;
/// The solver's rounds after each check.
const ROUNDS_AGAIN: usize = 4;

/// What a check of the solver's result came to.
#[derive(Default)]
struct Verdict {
    /// A harm counts more if it is seen, and more again if it is an error.
    harm: usize,
    has_changed: bool,
}

/// Checks and solves in turn, and answers with the least harmful version of the clips. Of several, it is the one that
/// leaves least in view, and then the latest.
pub fn remove<'a>(solving: &mut Solving<'a>, cases: &mut [Case<'a>]) -> Result<Vec<Clip>> {
    let mut least: Option<([usize; 2], Unknowns)> = None;
    for round in 0..=MOST_ROUNDS {
        let (clips, unknowns) = (solving.corrected(1.0), solving.problem.unknowns.clone());
        let Verdict { harm, mut has_changed } = answer(solving, cases, (&clips, &unknowns), round)?;
        has_changed |= round == 0 && solving.stress_near_misses();
        // Each change needs a later round to find its harms in.
        has_changed |= round + 1 < MOST_ROUNDS && cuts::give_up_stubborn(solving, cases, round > PATIENCE);
        has_changed |= round <= PATIENCE && cuts::aim_at_showing(solving, cases);
        let flaws = [harm, cases.iter().map(left_in_view).sum()];
        if least.as_ref().is_none_or(|(least, _)| flaws <= *least) {
            if !has_changed {
                return Ok(clips);
            }
            least = Some((flaws, unknowns));
        }
        if !has_changed || round == MOST_ROUNDS {
            break;
        }
        solving.settle(ROUNDS_AGAIN);
    }
    solving.problem.unknowns = least.map(|(_, unknowns)| unknowns).unwrap_or_default();
    solving.problem.measure();
    let clips = solving.corrected(1.0);
    check(cases, &clips);
    Ok(clips)
}

/// Of the findings that were chosen. An error counts more.
fn left_in_view(case: &Case) -> usize {
    let is_left =
        |own: &&Finding| own.worst.on_screen && case.chosen.iter().any(|chosen| is_same(chosen, own));
    case.findings.iter().filter(is_left).map(|own| 1 + 3 * usize::from(own.is_error)).sum()
}

fn check(cases: &mut [Case], clips: &[Clip]) {
    cases.par_iter_mut().zip(clips).filter(|(case, _)| case.has_work()).for_each(|(case, clip)| {
        // The holds stay those that the knots were laid out for.
        let track = case.track.clone();
        case.check(clip, &with_ends_of(&case.asked.others, clips));
        case.track = track;
    });
}

fn answer<'a>(
    solving: &mut Solving<'a>,
    cases: &mut [Case<'a>],
    (clips, checked): (&[Clip], &Unknowns),
    round: usize,
) -> Result<Verdict> {
    let mut verdict = Verdict::default();
    check(cases, clips);
    for (index, (case, clip)) in cases.iter().zip(clips).enumerate().filter(|(_, (case, _))| case.has_work())
    {
        let mut answering = Answering { solving, checked, index, case, round, verdict: &mut verdict };
        answering.findings();
        if smooth_elbows(&mut answering.solving.problem, index, case, clip) {
            *answering.verdict = Verdict { harm: answering.verdict.harm + 2, has_changed: true };
        }
        answering.listed_checks(clip)?;
    }
    Ok(verdict)
}

/// One clip's turn in one round.
struct Answering<'a, 'b> {
    solving: &'b mut Solving<'a>,
    checked: &'b Unknowns,
    index: usize,
    case: &'b Case<'a>,
    round: usize,
    verdict: &'b mut Verdict,
}

impl Answering<'_, '_> {
    fn findings(&mut self) {
        let Self { checked, index, case, round, .. } = *self;
        let (solving, verdict) = (&mut *self.solving, &mut *self.verdict);
        let (harms, others): (Vec<&Finding>, Vec<_>) =
            case.findings.iter().partition(|own| is_harm(case, own));
        let misses = solving.misses();
        for finding in others.into_iter().filter(|_| round < PATIENCE) {
            verdict.has_changed |= is_thought_mended(solving, &misses, index, finding)
                && solving.add_sample(index, case, finding.worst.seconds, finding.worst.segments);
        }
        let mut remedied: Vec<Finding> = Vec::new();
        for &finding in &harms {
            verdict.harm += 1 + usize::from(finding.worst.on_screen) + 3 * usize::from(finding.is_error);
            let (whole, segments) = (with_recurrences(case, finding, &harms), finding.worst.segments);
            if remedied.iter().any(|other| is_same(other, finding)) {
                solving.add_sample(index, case, finding.worst.seconds, segments);
            } else if round + PATIENCE < MOST_ROUNDS
                && solving.aims_at(index, finding).count() < PATIENCE
                && solving.aim_at(index, case, &whole, Urgency::Remedy)
            {
                remedied.push(whole);
                verdict.has_changed = true;
            } else {
                verdict.has_changed |= cuts::give_up_for(solving, index, finding)
                    || hold_still(solving, checked, index, whole.span(), segments, &reason_for(finding));
            }
        }
    }

    fn listed_checks(&mut self, clip: &Clip) -> Result<()> {
        const REASON: &str = "Mending it would make another of the checks worse.";
        let Self { checked, index, case, round, .. } = *self;
        let (solving, verdict) = (&mut *self.solving, &mut *self.verdict);
        for ((check, row), before) in
            case.scheduled(clip)?.iter().zip(case.rows(clip)?).zip(&case.rows_before)
        {
            let is_solved = round < PATIENCE && check.check.goal().is_some();
            if let Some(worst) = row.worst_at_s.filter(|_| is_solved && row.failing_frames > 0) {
                let middles = row.failing_s.iter().map(|&[from, to]| from.midpoint(to));
                for seconds in [worst].into_iter().chain(middles) {
                    verdict.has_changed |= solving.add_sample(index, case, seconds, Segments::ALL);
                }
            }
            for span in worsened(before, &row, check.check.wants_more()) {
                let goal = check.check.goal().filter(|_| is_solved);
                verdict.harm += 2;
                verdict.has_changed |=
                    goal.is_some_and(|goal| {
                        solving.add_aim(Aim::new(goal, index, span, Urgency::Need), Origin::Harm)
                    }) || hold_still(solving, checked, index, span, Segments::NONE, REASON);
            }
        }
        Ok(())
    }
}

/// A harm that comes and goes within one hold is the grip's, and is answered over all that time.
fn with_recurrences(case: &Case, finding: &Finding, harms: &[&Finding]) -> Finding {
    let hold_of = |own: &Finding| {
        let side = own.worst.side.filter(|_| own.worst.blame == Blame::Hand)?;
        case.track.0[side].hold_at(case.latest.frame_before(own.worst.seconds)).map(|hold| &hold.frames)
    };
    let is_alike = |other: &&&Finding| is_same_kind(other, finding) && hold_of(other) == hold_of(finding);
    let Some(frames) = hold_of(finding).filter(|_| harms.iter().filter(is_alike).count() > 1) else {
        return finding.clone();
    };
    let [from, to] = case.latest.seconds_of(frames);
    let whole = Finding { from_s: from.min(finding.from_s), to_s: to.max(finding.to_s), ..finding.clone() };
    if case.before.iter().any(|old| is_same(old, &whole)) { finding.clone() } else { whole }
}

/// Bounds the speed of each elbow that has become too fast, and says whether one has.
fn smooth_elbows(problem: &mut Problem, index: usize, case: &Case, clip: &Clip) -> bool {
    let too_fast = Vec::from_iter(outpaced_elbows(case.rig, case.asked.clip, clip));
    for &(side, elbow, most_cm_a_frame) in &too_fast {
        let pace = Pace { clip: index, side, elbow, most_cm_a_frame };
        if !problem.paces.contains(&pace) {
            problem.paces.push(pace);
        }
        problem.disturb(index, [0.0, clip.seconds()], Group::Arm(side).segments());
    }
    !too_fast.is_empty()
}

fn reason_for(Finding { worst, .. }: &Finding) -> String {
    format!(
        "Mending it would add a fault at {:.2} s: {} Make room there by hand, or accept it.",
        worst.seconds, worst.what
    )
}

/// Siblings that are mended too count as they are now.
fn with_ends_of(others: &[ClipEnds], clips: &[Clip]) -> Vec<ClipEnds> {
    let now = |other: &ClipEnds| match clips.iter().find(|clip| clip.name == other.name) {
        Some(clip) => ClipEnds {
            poses: [0, clip.frames.len() - 1].map(|at| clip.frames[at].pose.clone()),
            ..other.clone()
        },
        None => other.clone(),
    };
    others.iter().map(now).collect()
}

/// It is new, or has become an error, or has grown into view. Whether a lasting press shows is told at its worst
/// moment, which the least change can shift.
fn is_harm(case: &Case, finding: &Finding) -> bool {
    let new = &finding.worst;
    let covers = |old: &Finding| {
        let is_no_worse = new.excess <= old.worst.excess + AS_BAD;
        let is_no_plainer =
            old.worst.on_screen >= new.on_screen || is_no_worse && old.worst.seen_pixels.is_some();
        // One subject can stand for several places, as the two arms' does.
        let is_in_place = old.worst.segments == new.segments || is_no_worse;
        is_same(old, finding) && old.is_error >= finding.is_error && is_no_plainer && is_in_place
    };
    !case.before.iter().chain(&case.guessed).any(covers) && (finding.is_error || !case.had(&finding.worst))
}

/// Then it lies between the solver's samples.
fn is_thought_mended(solving: &Solving, misses: &[f32], clip: usize, finding: &Finding) -> bool {
    solving.aims_at(clip, finding).any(|aim| !solving.problem.aims[aim].is_dropped && misses[aim] < 0.1)
}

/// Where a listed check fails and did not, if it fails on more frames; and where it is worst, if that is worse.
fn worsened(before: &Row, after: &Row, wants_more: bool) -> Vec<[f64; 2]> {
    let is_new =
        |&[from, to]: &[f64; 2]| !before.failing_s.iter().any(|&[start, end]| start <= from && to <= end);
    let spread = after
        .failing_s
        .iter()
        .copied()
        .filter(|span| after.failing_frames > before.failing_frames && is_new(span));
    let growth = after
        .worst
        .zip(before.worst)
        .map_or(0.0, |(now, then)| if wants_more { then - now } else { now - then });
    spread
        .chain(after.worst_at_s.filter(|_| after.failing_frames > 0 && growth > 0.015).map(|at| [at; 2]))
        .collect()
}
