//! A mend adds no fault. Each that the rules find in its result becomes an aim, and if that fails, what moved there
//! is held still.

use super::case::{Case, is_same};
use super::solving::{Origin, Solving};
use crate::Result;
use crate::contacts::{ClipEnds, STILL_CM};
use crate::model::{Clip, Limb, Segment, Segments};
use crate::posing::Group;
use crate::rules::{Finding, Row};
use crate::solve::{Pace, Unknowns, Urgency};
use glam::Vec3;

const MOST_ROUNDS: usize = 6;
/// The solver is asked this often to remove a harm.
const PATIENCE: usize = 2;
/// The solver's rounds after each check.
const ROUNDS_AGAIN: usize = 4;
const BRIEF_S: f64 = 0.3;

/// What a check of the solver's result came to.
struct Verdict {
    /// A harm counts more if it is seen, and more again if it is an error.
    harm: usize,
    has_changed: bool,
}

/// Checks and solves in turn, and answers with the clips. If the rounds run out, the least harmful version stands.
pub fn remove<'a>(solving: &mut Solving<'a>, cases: &mut [Case<'a>]) -> Result<Vec<Clip>> {
    let mut least: Option<(usize, Unknowns)> = None;
    for round in 0..=MOST_ROUNDS {
        let (clips, unknowns) = (solving.corrected(1.0), solving.problem.unknowns.clone());
        let Verdict { harm, has_changed } = answer(solving, cases, &clips, round)?;
        if least.as_ref().is_none_or(|(least, _)| harm <= *least) {
            if !has_changed {
                return Ok(clips);
            }
            least = Some((harm, unknowns));
        }
        if !has_changed || round == MOST_ROUNDS {
            break;
        }
        solving.settle(ROUNDS_AGAIN);
    }
    solving.problem.unknowns = least.map(|(_, unknowns)| unknowns).unwrap_or_default();
    solving.problem.measure();
    let clips = solving.corrected(1.0);
    for (case, clip) in cases.iter_mut().zip(&clips).filter(|(case, _)| case.has_work()) {
        case.check(clip, &with_ends_of(&case.asked.others, &clips));
    }
    Ok(clips)
}

fn answer<'a>(
    solving: &mut Solving<'a>,
    cases: &mut [Case<'a>],
    clips: &[Clip],
    round: usize,
) -> Result<Verdict> {
    let (mut harm, mut has_changed) = (0, false);
    for (index, (case, clip)) in
        cases.iter_mut().zip(clips).enumerate().filter(|(_, (case, _))| case.has_work())
    {
        let (track, others) = (case.track.clone(), with_ends_of(&case.asked.others, clips));
        case.check(clip, &others);
        // Samples go on taking their contacts from the first guess.
        case.track = track;
        let misses = solving.misses();
        for finding in &case.findings {
            if is_harm(case, finding) {
                harm += 1 + usize::from(finding.worst.on_screen) + 3 * usize::from(finding.is_error);
                has_changed |= round + PATIENCE < MOST_ROUNDS
                    && solving.tries_at(index, finding) < PATIENCE
                    && solving.aim_at(index, case, finding, Urgency::Remedy, false)
                    || hold_still(
                        solving,
                        index,
                        finding.span(),
                        finding.worst.segments,
                        &reason_for(finding),
                    );
            } else if round < PATIENCE && is_thought_mended(solving, &misses, index, finding) {
                has_changed |= solving.add_sample(index, case, finding.worst.seconds, finding.worst.segments);
            }
        }
        if smooth_elbows(solving, index, case, clip) {
            (harm, has_changed) = (harm + 2, true);
        }
        let checks = case.scheduled(clip)?;
        for ((check, row), before) in checks.iter().zip(case.rows(clip)?).zip(&case.rows_before) {
            let is_solved = round < PATIENCE && check.check.goal().is_some();
            if let Some(worst) = row.worst_at_s.filter(|_| is_solved && row.failing_frames > 0) {
                let middles = row.failing_s.iter().map(|&[from, to]| from.midpoint(to));
                [worst]
                    .into_iter()
                    .chain(middles)
                    .for_each(|at| has_changed |= solving.add_sample(index, case, at, Segments::ALL));
            }
            for span in worsened(before, &row, check.check.wants_more()) {
                harm += 2;
                let goal = check.check.goal().filter(|_| is_solved);
                has_changed |= goal
                    .is_some_and(|goal| solving.add_aim(goal, index, span, Urgency::Need, Origin::Harm))
                    || hold_still(
                        solving,
                        index,
                        span,
                        Segments::NONE,
                        "Mending it would make another of the checks worse.",
                    );
            }
        }
    }
    Ok(Verdict { harm, has_changed })
}

/// No elbow's top speed grows by more than a tenth, or 30 cm/s. Says whether a bound was set.
fn smooth_elbows(solving: &mut Solving, index: usize, case: &Case, clip: &Clip) -> bool {
    let (rig, problem, mut is_news) = (case.rig, &mut solving.problem, false);
    for (side, node) in rig.sides().filter_map(|side| Some((side, rig.arms[side].lower?))) {
        let [before, after] = [case.asked.clip, clip].map(|clip| {
            let steps =
                clip.frames.windows(2).map(|pair| pair[0].pose.at(node).distance(pair[1].pose.at(node)));
            steps.fold(0.0, f32::max)
        });
        let gain = (0.1 * before).max(30.0 / clip.fps as f32);
        let wanted = before + gain / 2.0;
        if after > before + gain {
            // A bound gives a little, so one that has not held is drawn tighter by its miss.
            match problem.paces.iter_mut().find(|pace| (pace.clip, pace.node) == (index, node)) {
                Some(pace) => {
                    pace.most_cm_a_frame = (pace.most_cm_a_frame - (after - wanted)).max(before / 2.0)
                }
                None => problem.paces.push(Pace { clip: index, node, most_cm_a_frame: wanted }),
            }
            problem.disturb(
                index,
                [0.0, clip.seconds()],
                Segments::from_iter([Segment { side, limb: Limb::Forearm }]),
            );
            is_news = true;
        }
    }
    is_news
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
    let is_no_plainer = |old: &Finding| {
        old.worst.on_screen >= finding.worst.on_screen
            || finding.worst.excess <= old.worst.excess + 0.05 && old.worst.seen_pixels.is_some()
    };
    let covers =
        |old: &Finding| is_same(old, finding) && old.is_error >= finding.is_error && is_no_plainer(old);
    !case.before.iter().chain(&case.guessed).any(covers) && (finding.is_error || !case.had(&finding.worst))
}

/// Then it lies between the solver's samples.
fn is_thought_mended(solving: &Solving, misses: &[f32], clip: usize, finding: &Finding) -> bool {
    let mut aims = solving.origins.iter().zip(&solving.problem.aims).zip(misses);
    aims.any(|(((origin, _), aim), &miss)| {
        aim.clip == clip
            && !aim.is_dropped
            && miss < 0.1
            && matches!(origin, Origin::Finding(own) if is_same(own, finding))
    })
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

/// Takes away the unknowns that are most to blame, of those that have moved. Says whether there were any.
fn hold_still(
    solving: &mut Solving,
    clip: usize,
    [from, to]: [f64; 2],
    segments: Segments,
    reason: &str,
) -> bool {
    let (curve, unknowns) = (&solving.problem.curves[clip], &mut solving.problem.unknowns);
    let near = (0..curve.knots.len())
        .filter(|&index| curve.reach_of(index)[0] <= to && from <= curve.reach_of(index)[1]);
    let near = near.clone().min().unwrap_or(0)..near.max().map_or(0, |last| last + 1);
    let knots = Vec::from_iter(curve.knots[near.clone()].iter().map(|&knot| unknowns.knots[knot]));
    let own = Vec::from_iter(segments.iter().map(Group::of));
    let is_of_side = |group: Group| {
        own.iter().any(|own| own.side() == group.side() && own.is_of_hand() == group.is_of_hand())
    };
    let is_props = |group: Group| group == Group::Props;
    let is_arm = |group: Group| own.contains(&group) && !group.is_of_hand();
    let is_behind = |group: Group| own.is_empty() || own.iter().any(|own| own.side() == group.side());
    let widening: [&dyn Fn(Group) -> bool; 6] =
        [&is_arm, &|group| own.contains(&group), &is_props, &is_of_side, &is_behind, &|_| true];
    let moved_among = |is_blamed: &dyn Fn(Group) -> bool| {
        let groups = Vec::from_iter(Group::all().filter(|&group| is_blamed(group)));
        let mut blocks =
            groups.iter().flat_map(|group| knots.iter().flat_map(|knot| knot.blocks(group.index())));
        let has_moved =
            blocks.any(|block| unknowns.blocks[block].values.iter().any(|value| value.abs() > 0.05));
        has_moved.then(|| groups.clone())
    };
    let Some(groups) = widening.into_iter().find_map(moved_among) else { return false };
    // A brief harm does not cost every clip its grip, unless the hand would slip in leaving that.
    let wrists = groups.iter().filter(|group| matches!(group, Group::Wrist(_)));
    let mut grips = wrists.flat_map(|wrist| knots.iter().filter_map(|knot| knot.shared[wrist.index()]));
    let is_local = to - from < BRIEF_S
        && grips.all(|grip| Vec3::from_slice(&unknowns.blocks[grip].values).length() < STILL_CM);
    for &group in &groups {
        let is_lifted = is_local && unknowns.lift_grip(curve, near.clone(), group);
        let blocks =
            knots.iter().flat_map(|knot| knot.blocks(group.index()).take(if is_lifted { 1 } else { 2 }));
        blocks.for_each(|block| unknowns.lock(block));
    }
    solving.give_up(
        clip,
        [from, to],
        groups.into_iter().fold(segments, |all, group| all | group.segments()),
        reason,
    );
    true
}
