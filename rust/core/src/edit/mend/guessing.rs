//! Making the rules' first guesses, and those of the listed checks.

use super::Options;
use super::case::{Case, is_same, is_same_time};
use super::reasons::{CUT_SHORT, KEPT};
use crate::Result;
use crate::math::smoothstep;
use crate::measure::timeline::differs;
use crate::model::{Clip, NodeId};
use crate::posing::Draft;
use crate::rules::{self, Blame, Finding};

/// An error that outlasts its guess gets this many in all. A warning gets one.
const MOST_TRIES: usize = 3;
const MOST_STEPS: usize = 15;

pub fn guessed<'a>(case: &mut Case<'a>, options: &Options, kept: &[NodeId]) -> Result<Draft<'a>> {
    let mut draft = of_checks(case, options)?;
    if case.asked.checks.is_empty() {
        of_findings(case, &mut draft, options, kept);
    }
    case.check(&draft.clip, &case.asked.others);
    case.guessed = case.findings.clone();
    Ok(draft)
}

/// One kind at a time, with a check after each. One fault can hide another, as a pop hides a slip.
fn of_findings(case: &mut Case, draft: &mut Draft, options: &Options, kept: &[NodeId]) {
    let mut tried: Vec<Finding> = Vec::new();
    for _ in 0..MOST_STEPS {
        let is_open = |finding: &&Finding| {
            let tries = tried.iter().filter(|other| is_same(other, finding)).count();
            tries < if finding.is_error { MOST_TRIES } else { 1 }
                && case.wants(finding)
                && options.within(finding.span()).is_some()
                && !case.declined.iter().any(|(other, _)| is_same(other, finding))
        };
        let open = case.findings.iter().filter(is_open);
        let open = Vec::from_iter(open.filter_map(|own| Some((own.worst.first_guess?, own.clone()))));
        let Some(first) = open.iter().map(|((precedence, _), _)| *precedence).min() else { return };
        let (earlier, known, tried_earlier) = (draft.clone(), case.findings.clone(), tried.len());
        let survey = case.survey(&earlier.clip);
        for ((_, guess), finding) in open.into_iter().filter(|((precedence, _), _)| *precedence == first) {
            let before = (!kept.is_empty()).then(|| draft.clone());
            let mut guessed = guess(&survey, &finding, draft);
            if let Some(before) = before.filter(|before| moves_any(before, &draft.clip, kept)) {
                (*draft, guessed) = (before, Err(KEPT));
            }
            case.declined.extend(guessed.err().map(|reason| (finding.clone(), reason)));
            tried.push(finding);
        }
        let fades = fade_into_during(draft, &earlier.clip, options);
        case.check(&draft.clip, &case.asked.others);
        let is_cut_short = |own: &&Finding| has_made_a_fault_in(&fades, own, &known, &case.findings);
        let cut_short = tried[tried_earlier..].iter().filter(is_cut_short);
        case.declined.extend(cut_short.map(|own| (own.clone(), CUT_SHORT)));
        let is_harmful = |own: &&Finding| is_cut_short(own) || has_made_an_error(own, &known, &case.findings);
        let harmful = Vec::from_iter(tried[tried_earlier..].iter().filter(is_harmful).cloned());
        if !harmful.is_empty() {
            // The others of this step are made again.
            tried.splice(tried_earlier.., harmful);
            *draft = earlier;
            case.check(&draft.clip, &case.asked.others);
        }
    }
}

/// Takes back what has changed outside `during`. Answers with the spans over which a change now comes or goes.
fn fade_into_during(draft: &mut Draft, earlier: &Clip, options: &Options) -> Vec<[f64; 2]> {
    let Some([from, to]) = options.during else { return Vec::new() };
    let fade_s = (options.spread_frames.max(1) as f64 / earlier.fps).min((to - from) / 2.0);
    let edges = [
        (from > 0.0).then_some([from, from + fade_s]),
        (to < earlier.seconds()).then_some([to, to - fade_s]),
    ];
    let is_crossed = |[edge, _]: &[f64; 2]| {
        let [old, new] = [earlier, &draft.clip].map(|clip| clip.pose_at(*edge, &draft.rig.skeleton));
        differs(draft.rig, &old, &new, 0.1, 1.0)
    };
    let fades = edges.into_iter().flatten().filter(is_crossed).map(|[a, b]| [a.min(b), a.max(b)]).collect();
    weaken(draft, earlier, |seconds| {
        let inside = edges.iter().flatten().map(|[edge, full]| (seconds - edge) / (full - edge));
        smoothstep(inside.fold(1.0, f64::min) as f32)
    });
    fades
}

/// A hand that is put right for only a part of its hold slides there and back.
fn has_made_a_fault_in(fades: &[[f64; 2]], guessed: &Finding, before: &[Finding], after: &[Finding]) -> bool {
    let is_there = |own: &&Finding| {
        own.worst.side == guessed.worst.side && fades.iter().any(|&fade| is_same_time(own.span(), fade))
    };
    let is_new = |own: &Finding| !before.iter().any(|old| is_same(old, own) && old.is_error >= own.is_error);
    after.iter().filter(is_there).any(|own| (own.is_error || own.worst.first_guess.is_some()) && is_new(own))
}

/// Whether the guess at a warning has given that body part an error. The solver would go to any length to remove it.
fn has_made_an_error(guessed: &Finding, before: &[Finding], after: &[Finding]) -> bool {
    let is_there = |own: &Finding| {
        own.worst.subject == guessed.worst.subject && is_same_time(own.span(), guessed.span())
    };
    let is_new = |own: &Finding| !before.iter().any(|old| old.is_error && is_same(old, own));
    !guessed.is_error
        && guessed.worst.blame == Blame::Hand
        && after.iter().any(|own| own.is_error && is_there(own) && is_new(own))
}

fn moves_any(before: &Draft, after: &Clip, nodes: &[NodeId]) -> bool {
    after.samples().any(|new| {
        let old = before.clip.pose_at(new.seconds, &before.rig.skeleton);
        nodes.iter().any(|&node| !old.nodes[node].abs_diff_eq(new.pose.nodes[node], 0.005))
    })
}

/// Speeds go first, as they change timing.
pub fn of_checks<'a>(case: &Case<'a>, options: &Options) -> Result<Draft<'a>> {
    let (rig, clip) = (case.rig, case.asked.clip.clone());
    let mut draft = Draft::new(rig, clip, options.spread_frames, options.allowances(rig).shoulder_cm);
    if case.asked.checks.is_empty() {
        return Ok(draft);
    }
    for (check, row) in case.scheduled(case.asked.clip)?.iter().zip(&case.rows_before) {
        if row.failing_frames > 0 {
            check.check.remove_pops(draft.clip.frames_during(check.during), &mut draft);
        }
    }
    let without_pops = draft.clip.clone();
    for check in case.scheduled(&without_pops)? {
        let Some((side, _)) = check.check.hand_motion(&case.rig.posed(&without_pops.frames[0].pose)) else {
            continue;
        };
        let within = without_pops.frames_during(check.during);
        for row in rules::scan_clip(case.rig, &draft.clip, std::slice::from_ref(&check)) {
            // Runs whose fades would overlap are one.
            let fades_s = 2.0 * (draft.spread_frames + 1) as f64 / without_pops.fps;
            for spans in row.failing_s.chunk_by(|a, b| b[0] - a[1] <= fades_s) {
                let run = without_pops.frames_during([spans[0][0], spans[spans.len() - 1][1]]);
                draft.steer_hand(side, run, within.clone(), |_, posed| {
                    check.check.hand_motion(posed).map(|(_, motion)| motion).unwrap_or_default()
                });
            }
        }
    }
    Ok(draft)
}

/// Leaves only a share of what has changed since `source`.
pub fn weaken(draft: &mut Draft, source: &Clip, share: impl Fn(f64) -> f32 + Sync) {
    let rig = draft.rig;
    for sample in draft.clip.frames.iter_mut().chain(draft.clip.between.iter_mut().flatten()) {
        let (mut poser, share) = (
            crate::posing::Poser::new(rig, &source.pose_at(sample.seconds, &rig.skeleton)),
            share(sample.seconds),
        );
        if share < 1.0 && poser.pose.nodes != sample.pose.nodes {
            if share > 0.0 {
                poser.blend(&sample.pose, share);
            }
            sample.pose = poser.pose;
        }
    }
}
