//! The first guess at a digit's joint that goes far out and comes back. It belongs where it came from, and not just
//! inside its limit.

use super::following::{Guide, filled, led_by, usual_share};
use crate::math::{smoothstep, square_to};
use crate::measure::anatomy::{Anatomy, Bounded, DigitAngles, Rule as Joint, ThumbPlane};
use crate::model::{Digit, Limb, Side};
use crate::posing::{Draft, Offset, Poser};
use crate::rules::{Finding, Guessed, Survey};
use glam::{FloatExt, Quat};
use std::ops::Range;

const LONGEST_S: f64 = 1.5;
/// How long a joint may be on its way out before it passes its limit.
const FLANK_S: f64 = 0.3;
/// In a busy hand, two more fingers travel this far meanwhile. A trigger finger alone does not make it so.
const BUSY_DEG: f32 = 5.0;
const QUICK_S: f64 = 0.15;
/// A finger that bends back by this much, and twice as far as any other, does not just open with the hand.
const ALONE_DEG: f32 = 20.0;

pub fn bridge(survey: &Survey, finding: &Finding, draft: &mut Draft) -> Guessed {
    let (rig, clip, fault) = (survey.rig, survey.clip, &finding.worst);
    let Some(side) = fault.side else { return Ok(()) };
    let (worst, longest) = (clip.frame_before(fault.seconds), (LONGEST_S * clip.fps) as usize);
    let plane = ThumbPlane::likeliest(&survey.posed(worst).joints[side], &rig.limits);
    let angles =
        |frame: usize| Anatomy::in_plane(&survey.posed(frame), side, true, plane).bounded(&rig.limits);
    let is_own = |each: &Bounded| match each.rule {
        Joint::Curl(digit, joint) | Joint::Sideways(digit, joint) => {
            each.rule.name() == fault.rule
                && rig.arms[side].bone_of(Limb::Phalanx(digit, joint as u8)) == Some(fault.node)
        }
        _ => false,
    };
    // A joint above it has just been put back, which may have been all that was wrong. The next check tells.
    if draft.pose(worst).nodes[fault.node] != clip.frames[worst].pose.nodes[fault.node] {
        return Ok(());
    }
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
    let peak = worst - first;
    // A joint that is out of its limits too tells nothing of where this one belongs.
    let sound = near[peak].iter().filter(|each| (each.least..=each.most).contains(&each.value));
    let curls = sound.map(|each| each.rule).filter(|rule| matches!(rule, Joint::Curl(..)));
    let guide = |other: Joint| Some(Guide { angle: curve(other)?, usual_share: usual_share(own, other) });
    let guides = Vec::from_iter(curls.filter_map(guide));
    let (reach, last) = ((FLANK_S * clip.fps) as usize, angle.len() - 1);
    let [before, after] = [(0..peak).rfind(|&at| !is_over(at)), (peak..=last).find(|&at| !is_over(at))];
    let (Some(before), Some(after)) = (before, after) else { return Ok(()) };
    let round = before.saturating_sub(reach)..(after + reach).min(last);
    let led = led_by(&guides, &angle, round.clone(), clip.fps);
    let apart = Vec::from_iter(angle.iter().zip(led).map(|(own, led)| own - led));
    let Some(Range { start, end }) =
        bump(&apart, peak, round, is_over).filter(|frames| frames.len() <= longest)
    else {
        return Ok(());
    };
    let wanted = filled(&guides, &angle, start..end, clip.fps);
    let rise = |curve: &[f32]| curve[peak] - curve[start].max(curve[end]);
    let alike = || guides.iter().filter(|guide| guide.usual_share > 0.0);
    let is_alone = rise(&angle) > alike().map(|guide| 2.0 * rise(&guide.angle)).fold(ALONE_DEG, f32::max);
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
        * (angle[peak] - angle[start]).max(1.0).recip();
    let travel = |guide: &Guide| {
        guide.angle[start..=end].windows(2).map(|pair| (pair[1] - pair[0]).abs()).sum::<f32>()
    };
    let is_busy = alike().filter(|guide| travel(guide) > BUSY_DEG).count() > 1;
    draft.change(first + start + 1..first + end, |frame, poser| {
        let (at, part) = (frame as usize - first, frame.fract());
        let wanted = wanted[at].lerp(wanted[(at + 1).min(end)], part);
        match own {
            // A finger of a busy hand spreads and closes too, and keeps that.
            Joint::Curl(digit, joint) if is_busy && digit != Digit::Thumb => {
                curl_toward(poser, side, (digit, joint), outward * wanted, taken)
            }
            _ => {
                let share = smoothstep((frame - (first + start) as f32) / (end - start) as f32);
                let back =
                    Offset::between(rig, fault.node, &poser.pose, &from.toward(to, share, &rig.skeleton));
                poser.offset(&[(fault.node, back)], taken);
                poser
                    .offset(&[(fault.node, degree)], taken * (wanted - angle[start].lerp(angle[end], share)));
            }
        }
    });
    Ok(())
}

/// Turns a finger's joint about its hinge, a share of the way to a curl.
fn curl_toward(poser: &mut Poser, side: Side, (digit, joint): (Digit, usize), degrees: f32, share: f32) {
    let (rig, mut goal) = (poser.rig, None);
    let Some(bone) = rig.arms[side].bone_of(Limb::Phalanx(digit, joint as u8)) else { return };
    // A finger that is spread curls by a little less than it turns.
    for _ in 0..2 {
        let hand = rig.posed(&poser.pose).joints[side];
        let Some(finger) = hand.digits[digit as usize] else { return };
        let Some((_, now)) = DigitAngles::measure(&hand, &finger, ThumbPlane::Fixed).joints().nth(joint)
        else {
            return;
        };
        let before = joint.checked_sub(1).map_or(hand.hand_direction(), |bone| finger.direction(bone));
        let left = *goal.get_or_insert(now.curl.lerp(degrees, share)) - now.curl;
        poser.turn(
            bone,
            Quat::from_axis_angle(square_to(hand.across(), before) * side.sign(), left.to_radians()),
        );
    }
}

/// The feet of the bump round a peak, if both are within the limit. `round` is about where they are.
fn bump(
    curve: &[f32],
    peak: usize,
    round: Range<usize>,
    is_over: impl Fn(usize) -> bool,
) -> Option<Range<usize>> {
    const STILL_DEG: f32 = 0.1;
    /// Higher up a flank than this share, a ledge is no foot.
    const LOW: f32 = 0.25;
    /// What falls on after a flank has eased to this share of its steepest is other motion.
    const EASED: f32 = 0.3;
    let foot = |way: isize, flank: &[f32]| {
        let low = flank.iter().copied().fold(curve[peak], f32::min).lerp(curve[peak], LOW);
        let (mut at, mut steepest, mut last) = (peak, 0f32, 0.0);
        while let Some(next) = at.checked_add_signed(way).filter(|&next| next < curve.len()) {
            let fall = curve[at] - curve[next];
            if !is_over(at) && curve[at] <= low && (fall < STILL_DEG || last < EASED * steepest) {
                break;
            }
            (at, steepest, last) = (next, fall.max(steepest), fall);
        }
        Some(at).filter(|&at| !is_over(at))
    };
    Some(foot(-1, &curve[round.start..=peak])?..foot(1, &curve[peak..=round.end])?).filter(|_| is_over(peak))
}
