//! The first guess at a digit's joint that goes far out and comes back. It belongs where it came from, and not just
//! inside its limit.

use crate::math::{least_by, smoothstep};
use crate::measure::anatomy::{Anatomy, Bounded, Rule as Joint};
use crate::model::{Digit, Limb};
use crate::posing::{Draft, Offset, with_locals};
use crate::rules::{Finding, Guessed, Survey};
use std::ops::Range;

const LONGEST_S: f64 = 1.5;

pub fn bridge(survey: &Survey, finding: &Finding, draft: &mut Draft) -> Guessed {
    let (rig, clip, fault) = (survey.rig, survey.clip, &finding.worst);
    let Some(side) = fault.side.filter(|_| fault.excess >= 1.0) else { return Ok(()) };
    let angles = |frame: usize| Anatomy::measure(&survey.posed(frame), side, true).bounded(&rig.limits);
    let is_own = |each: &Bounded| match each.rule {
        Joint::Curl(digit, joint) | Joint::Sideways(digit, joint) => {
            each.rule.name() == fault.rule
                && rig.arms[side].bone_of(Limb::Phalanx(digit, joint as u8)) == Some(fault.node)
        }
        _ => false,
    };
    let (worst, longest) = (clip.frame_before(fault.seconds), (LONGEST_S * clip.fps) as usize);
    let Some(own) = angles(worst).into_iter().find(is_own).map(|own| own.rule) else { return Ok(()) };
    let first = worst.saturating_sub(longest);
    let near = Vec::from_iter((first..=(worst + longest).min(draft.last())).map(angles));
    let outward = (fault.value - fault.limit).signum();
    let curve = |joint: Joint| -> Option<Vec<f32>> {
        near.iter().map(|all| Some(outward * all.iter().find(|each| each.rule == joint)?.value)).collect()
    };
    let Some(angle) = curve(own) else { return Ok(()) };
    let is_over = |at: usize| angle[at] > outward * fault.limit;
    // Fingers mostly curl together, so the others tell what this one was doing meanwhile.
    let alike = Digit::ALL[1..].iter().filter_map(|&other| match own {
        Joint::Curl(digit, joint) if digit != other && digit != Digit::Thumb => {
            curve(Joint::Curl(other, joint))
        }
        _ => None,
    });
    let guides = [vec![0.0; angle.len()]].into_iter().chain(alike).filter_map(|guide| {
        let apart = Vec::from_iter(angle.iter().zip(&guide).map(|(own, guide)| own - guide));
        let frames = bump(&apart, worst - first, is_over).filter(|frames| frames.len() <= longest)?;
        let outside = (1..apart.len()).filter(|at| !(frames.start + 1..=frames.end).contains(at));
        let unrest = outside
            .map(|at| (apart[at] - apart[at - 1]).abs() / (1.0 + at.abs_diff(worst - first) as f32))
            .sum::<f32>();
        Some((unrest + (apart[frames.start] - apart[frames.end]).abs() / 10.0, guide, frames))
    });
    let Some((_, guide, Range { start, end })) = least_by(guides, |(unrest, ..)| *unrest) else {
        return Ok(());
    };
    let [from, to] = [start, end].map(|at| &clip.frames[first + at].pose);
    // The joint's own way out, which is its hinge, for one degree.
    let degree = Offset::between(rig, fault.node, from, &clip.frames[worst].pose)
        * (angle[worst - first] - angle[start]).max(1.0).recip();
    draft.change(first + start + 1..first + end, |frame, poser| {
        let (at, part) = (frame as usize - first, frame.fract());
        let share = smoothstep((frame - (first + start) as f32) / (end - start) as f32);
        let led = guide[at] + part * (guide[(at + 1).min(end)] - guide[at])
            - guide[start]
            - share * (guide[end] - guide[start]);
        poser.pose = with_locals(rig, &poser.pose, &from.toward(to, share, &rig.skeleton), &[fault.node]);
        poser.offset(&[(fault.node, degree)], led);
    });
    Ok(())
}

/// The feet of the bump round a peak, if both are within the limit.
fn bump(curve: &[f32], peak: usize, is_over: impl Fn(usize) -> bool) -> Option<Range<usize>> {
    const STILL_DEG: f32 = 0.3;
    let foot = |way: isize| {
        let mut fall = 0.0;
        let mut at = peak;
        while let Some(next) = at.checked_add_signed(way).filter(|&next| next < curve.len()) {
            // Past the steepest part, a fall that grows again is other motion.
            let (step, has_eased) = (
                curve[at] - curve[next],
                at != peak && fall > curve[at.wrapping_add_signed(-way)] - curve[at],
            );
            let is_anew = has_eased && step > curve[at.wrapping_add_signed(-way)] - curve[at];
            if !is_over(at) && (step < STILL_DEG || is_anew) {
                break;
            }
            (at, fall) = (next, step.max(fall));
        }
        Some(at).filter(|&at| !is_over(at))
    };
    Some(foot(-1)?..foot(1)?).filter(|_| is_over(peak))
}
