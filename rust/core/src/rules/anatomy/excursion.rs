//! The first guess at a digit's joint that goes far out and comes back. It belongs where it came from, and not just
//! inside its limit.

use crate::math::{least_by, smoothstep};
use crate::measure::anatomy::{Anatomy, Bounded, Rule as Joint};
use crate::model::{Digit, Limb};
use crate::posing::{Draft, Offset};
use crate::rules::{Finding, Guessed, Survey};
use std::ops::Range;

const LONGEST_S: f64 = 1.5;
const QUICK_S: f64 = 0.15;
/// A finger that bends back this much further than any other does not just open with the hand.
const ALONE_DEG: f32 = 40.0;

pub fn bridge(survey: &Survey, finding: &Finding, draft: &mut Draft) -> Guessed {
    let (rig, clip, fault) = (survey.rig, survey.clip, &finding.worst);
    let Some(side) = fault.side else { return Ok(()) };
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
    let is_shown = |frame: &usize| rig.shows_arm(&clip.frames[*frame].pose, side);
    let first = (worst.saturating_sub(longest)..worst).rev().take_while(is_shown).last().unwrap_or(worst);
    let near = Vec::from_iter((first..=(worst + longest).min(draft.last())).take_while(is_shown).map(angles));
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
    let guides = Vec::from_iter([vec![0.0; angle.len()]].into_iter().chain(alike));
    let peak = worst - first;
    let bumps = guides.iter().filter_map(|guide| {
        let apart = Vec::from_iter(angle.iter().zip(guide).map(|(own, guide)| own - guide));
        let frames = bump(&apart, peak, is_over).filter(|frames| frames.len() <= longest)?;
        // Under the right guide, a smooth bump stands on level ground.
        let unrest = |at: usize| {
            let (slope, bend) = (apart[at] - apart[at - 1], apart[at + 1] - 2.0 * apart[at] + apart[at - 1]);
            let is_inside = (frames.start + 1..=frames.end).contains(&at);
            (bend.abs() + if is_inside { 0.0 } else { slope.abs() }) / (5.0 + at.abs_diff(peak) as f32)
        };
        let tilt = (apart[frames.start] - apart[frames.end]).abs();
        Some(((1..apart.len() - 1).map(unrest).sum::<f32>() + tilt / 20.0, guide, frames))
    });
    let Some((_, guide, Range { start, end })) = least_by(bumps, |(unrest, ..)| *unrest) else {
        return Ok(());
    };
    let rise = |curve: &[f32]| curve[peak] - curve[start].max(curve[end]);
    let is_alone = guides.iter().all(|guide| rise(&angle) - rise(guide) > ALONE_DEG);
    let over_s = (start..end).filter(|&at| is_over(at)).count() as f64 / clip.fps;
    // The share of the bump that goes. A solver's curve cannot follow a quick one, so that is lowered here.
    let taken = if fault.excess >= 1.0 || outward < 0.0 && is_alone && fault.excess >= 0.25 {
        1.0
    } else if over_s < QUICK_S {
        (((fault.value - fault.limit).abs() + 2.0) / rise(&angle).max(1.0)).min(1.0)
    } else {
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
        let back = Offset::between(rig, fault.node, &poser.pose, &from.toward(to, share, &rig.skeleton));
        poser.offset(&[(fault.node, back)], taken);
        poser.offset(&[(fault.node, degree)], taken * led);
    });
    Ok(())
}

/// The feet of the bump round a peak, if both are within the limit.
fn bump(curve: &[f32], peak: usize, is_over: impl Fn(usize) -> bool) -> Option<Range<usize>> {
    const STILL_DEG: f32 = 0.3;
    let foot = |way: isize| {
        let (mut at, mut steepest, mut last) = (peak, 0f32, 0.0);
        while let Some(next) = at.checked_add_signed(way).filter(|&next| next < curve.len()) {
            // Once the flank has eased, a fall that grows again is other motion.
            let fall = curve[at] - curve[next];
            if !is_over(at) && (fall < STILL_DEG || last < 0.4 * steepest && fall > last) {
                break;
            }
            (at, steepest, last) = (next, fall.max(steepest), fall);
        }
        Some(at).filter(|&at| !is_over(at))
    };
    Some(foot(-1)?..foot(1)?).filter(|_| is_over(peak))
}
