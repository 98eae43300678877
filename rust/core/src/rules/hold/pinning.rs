//! First guesses that keep a hand in its place on what it holds.

use crate::contacts::{Drift, Hold, Placement, STILL_CM, kept_to_best};
use crate::model::{NodeId, Posed};
use crate::posing::{Draft, moved_nodes};
use crate::rules::{Finding, Guessed, Survey};
use std::ops::Range;

/// The part that a hand keeps to best all through a slip. One that is still as it starts may move later, as a pump does.
fn held_during(survey: &Survey, hold: &Hold, frames: &Range<usize>) -> NodeId {
    let (side, poses) = (hold.grip.side, (frames.start - 1..frames.end).map(|frame| survey.posed(frame)));
    let poses = Vec::from_iter(poses);
    // A magazine may go the same way as the slip. The hand does not come back to its place on that.
    let after = (frames.end < hold.frames.end).then(|| survey.posed(frames.end));
    let comes_back = |&node: &NodeId| {
        // On each side of a slip it may be off by as much as counts as still.
        after.as_ref().is_some_and(|after| Drift::between([&poses[0], after], side, node).size() <= 2.0)
    };
    let returned_to = Vec::from_iter(hold.nodes.iter().copied().filter(comes_back));
    [&returned_to, &hold.nodes]
        .into_iter()
        .find_map(|nodes| kept_to_best(nodes, side, &poses))
        .unwrap_or(hold.grip.node)
}

/// A slip that comes back is bridged, which keeps what little the hand does round it.
pub fn pin(survey: &Survey, finding: &Finding, draft: &mut Draft) -> Guessed {
    const RESHAPED_CM: f32 = 0.5;
    let holds =
        survey.track.holds().filter(|hold| hold.is_firm && Some(hold.grip.side) == finding.worst.side);
    let slips = holds.flat_map(|hold| hold.slips().map(move |frames| (hold, frames)));
    let mut guessed = Ok(());
    for (hold, mut run) in slips.filter(|(_, frames)| finding.meets(survey.clip, frames)) {
        let (side, node) = (hold.grip.side, held_during(survey, hold, &run));
        let is_lasting = run.end == hold.frames.end;
        let reshapes = run.clone().any(|frame| hold.reshaped_cm_at(frame) > RESHAPED_CM);
        if !finding.is_error && (reshapes || is_lasting && hold.frames.start > 0) {
            guessed = guessed.and(rein_in(survey, hold, run, draft));
            continue;
        }
        let size = |frame: usize| hold.drift_at(frame).1.size();
        while run.start > hold.frames.start + 1 && size(run.start - 2) < size(run.start - 1) - 0.01 {
            run.start -= 1;
        }
        while run.end + 1 < hold.frames.end && size(run.end + 1) < size(run.end) - 0.01 {
            run.end += 1;
        }
        let (from, to) = (run.start - 1, if is_lasting { run.start - 1 } else { run.end });
        // A hand that has come back to end the clip belongs where the next clip takes it up.
        let ends_clip = is_lasting && hold.frames.start > 0 && run.end > draft.last();
        let (run, ends) = if ends_clip {
            (hold.frames.clone(), [draft.last(); 2])
        } else {
            (from..to.max(run.end - 1) + 1, [from, to])
        };
        let [start, end] = ends.map(|frame| Placement::of(&survey.posed(frame), side, node));
        draft.steer_hand(side, run.clone(), run, |at, posed| {
            let share = ((at - from as f32) / (to - from).max(1) as f32).clamp(0.0, 1.0);
            start.toward(&end, share).motion_from(posed, side, node)
        });
    }
    guessed
}

/// A slip that may be meant is not pinned. One that is not far past the limit is only made shorter.
fn rein_in(survey: &Survey, hold: &Hold, run: Range<usize>, draft: &mut Draft) -> Guessed {
    /// As sizes of a drift, whose limit is 1. What is kept leaves the solver room to move the wrist.
    const KEPT: f32 = 0.5;
    const MOST: f32 = 2.0;
    // The next clip takes the hand up where this one leaves it.
    if run.end > draft.last() || run.clone().any(|frame| hold.drift_at(frame).1.size() > MOST) {
        return Err("The fingers move to suit, or the hand settles there, so it is taken as meant. \
                    To pin the hand anyway, give fix_clip a 'hold' check.");
    }
    let (side, (node, _)) = (hold.grip.side, hold.drift_at(run.start));
    let start = Placement::of(&survey.posed(hold.frames.start), side, node);
    draft.steer_hand(side, run, hold.frames.clone(), |_, posed| {
        let now = Placement::of(posed, side, node);
        start.toward(&now, (KEPT / now.drift_from(&start).size()).min(1.0)).motion_from(posed, side, node)
    });
    Ok(())
}

/// Bones turn from key to key, so in a fast move a hand that holds can leave its place between two frames, and go into
/// what it holds. Where it does so during a finding, it goes straight from its place on the one to that on the next.
pub fn steady(survey: &Survey, finding: &Finding, draft: &mut Draft) -> Guessed {
    /// An arc in this many parts strays by a sixty-fourth as much.
    const PARTS: u8 = 8;
    let (&Survey { rig, clip, .. }, Some(side)) = (survey, finding.worst.side) else { return Ok(()) };
    for frame in clip.frame_before(finding.from_s)..=clip.frame_before(finding.to_s) {
        let hold = survey.track.0[side].hold_at(frame).filter(|hold| hold.frames.contains(&(frame + 1)));
        let Some(hold) = hold else { continue };
        let (ends, [start, end]) =
            ([frame, frame + 1].map(|at| survey.posed(at)), clip.seconds_of(&(frame..frame + 2)));
        let node = kept_to_best(&hold.nodes, side, &ends).unwrap_or(hold.grip.node);
        let place = |posed: &Posed| Placement::of(posed, side, node);
        let halfway = |draft: &Draft| draft.clip.pose_at(start.midpoint(end), &rig.skeleton).into_owned();
        let ([from, to], strayed) = (ends.each_ref().map(place), halfway(draft));
        let Drift { cm, knuckle_cm, .. } = place(&rig.posed(&strayed)).drift_from(&from.toward(&to, 0.5));
        if cm.max(knuckle_cm) <= STILL_CM {
            continue;
        }
        (1..PARTS)
            .for_each(|part| draft.pin_moment(start + (end - start) * f64::from(part) / f64::from(PARTS)));
        draft.change(frame + 1..frame + 1, |at, poser| {
            let wanted = from.toward(&to, at - frame as f32);
            poser.move_hand(side, |posed| wanted.motion_from(posed, side, node));
        });
        let steadied = halfway(draft);
        draft.rekeyed.extend(moved_nodes(rig, &strayed, &steadied));
    }
    Ok(())
}
