//! Which findings one correction would remove.
//!
//! What is worst during a pop, a slip or a badly seated grip is put down to that. What is worst while a hand holds
//! something is put down to that grip, or to the arm behind it, in whichever clip. The rest is grouped by time.

use super::{Blame, Finding, Survey};
use crate::contacts::Hold;
use crate::math::most_by;
use std::cell::LazyCell;

/// The id starts with the rule of the finding that the others follow from, if there is one.
pub fn assign(survey: &Survey, findings: &mut [Finding]) {
    let leads = |finding: &Finding| matches!(finding.worst.blame, Blame::Motion | Blame::Seating);
    let mut order = Vec::from_iter(0..findings.len());
    order.sort_by_key(|&index| (!leads(&findings[index]), findings[index].worst.blame != Blame::Seating));
    for (done, &index) in order.iter().enumerate() {
        let (finding, earlier) = (&findings[index], order[..done].iter().map(|&other| &findings[other]));
        let leader = earlier.clone().find(|other| leads(other) && brings_on(survey, other, finding));
        let beside = || earlier.clone().find(|other| !leads(finding) && is_beside(survey, other, finding));
        let own = || {
            let kind = kind_of(finding);
            let subject =
                finding.worst.side.map_or(finding.worst.subject.clone(), |side| format!("hand_{side}"));
            format!("{kind}:{subject}:{}:{:.3}", survey.clip.name, finding.from_s)
        };
        let of_grip = || Some(format!("{}:{}", kind_of(finding), grip_of(survey, finding)?));
        let cause = |other: &Finding| other.cause.clone();
        findings[index].cause =
            leader.map(cause).or_else(of_grip).or_else(|| beside().map(cause)).unwrap_or_else(own);
    }
}

fn kind_of(finding: &Finding) -> &'static str {
    match finding.worst.blame {
        Blame::Motion | Blame::Seating => finding.worst.rule,
        Blame::Hand => "grip",
        Blame::Arm => "arm",
    }
}

/// A slight slip is not what puts a finger deep into the weapon.
fn brings_on(survey: &Survey, leader: &Finding, finding: &Finding) -> bool {
    let frame_s = 1.01 / survey.clip.fps;
    let is_during = (leader.from_s - frame_s..=leader.to_s + frame_s).contains(&finding.worst.seconds);
    let is_of_side = leader.worst.side.is_none_or(|side| finding.worst.side.is_none_or(|own| own == side));
    let is_brief = finding.to_s - finding.from_s <= 2.0 * (leader.to_s - leader.from_s) + 8.0 * frame_s;
    let is_reached = leader.worst.blame == Blame::Motion || finding.worst.blame != Blame::Arm;
    is_during && is_of_side && is_reached && if finding.is_error { leader.is_error } else { is_brief }
}

/// The grip that a fault of the pose belongs to, as it is there for much of a hold. An empty hand has its idle's.
fn grip_of(survey: &Survey, finding: &Finding) -> Option<String> {
    let (clip, side) = (survey.clip, finding.worst.side.filter(|_| finding.worst.blame != Blame::Motion)?);
    let (hand, worst) = (&survey.track.0[side], clip.frame_before(finding.worst.seconds));
    let span = |hold: &Hold| [hold.frames.start, hold.frames.end - 1].map(|frame| clip.frames[frame].seconds);
    let shared_s = |hold: &Hold| finding.to_s.min(span(hold)[1]) - finding.from_s.max(span(hold)[0]);
    let touched = LazyCell::new(|| survey.touching(side, worst).nodes);
    let on_same_part = hand.holds.iter().filter(|hold| touched.contains(&hold.grip.node));
    let hold = hand.hold_at(worst).or_else(|| most_by(on_same_part, |hold| shared_s(hold) as f32));
    let at_ends = [finding.from_s == 0.0, finding.to_s == clip.seconds()];
    match hold {
        Some(hold) => {
            let is_at_end =
                at_ends[0] && hold.frames.start == 0 || at_ends[1] && hold.frames.end == clip.frames.len();
            let is_much = shared_s(hold) >= 0.3 * (span(hold)[1] - span(hold)[0]);
            (is_at_end || is_much).then(|| hold.grip.id(survey.rig))
        }
        None => (hand.holds.is_empty() && at_ends == [true; 2])
            .then(|| format!("hand_{side}:idle{}", clip.frames[0].pose.stance + 1)),
    }
}

fn is_beside(survey: &Survey, other: &Finding, finding: &Finding) -> bool {
    (other.worst.side, other.worst.blame) == (finding.worst.side, finding.worst.blame)
        && grip_of(survey, other).is_none()
        && other.from_s <= finding.to_s
        && finding.from_s <= other.to_s
}
