//! Easing digits into their limits, and a hand out of the weapon, over a whole clip.
//!
//! Each round measures the hand and takes every overlap as a flat wall. Walls are kept from round to round, so
//! that the hand does not go back to where it has been.

use super::contacts::{MARGIN_CM, Overlap, Seen, is_by_other_arm, overlaps};
use super::curves::{self, CURVES, HandCurves, WRIST};
use crate::measure::Body;
use crate::measure::anatomy::Anatomy;
use crate::measure::clearance::Overlap as OverlapKind;
use crate::measure::timeline::{Grain, moments_of};
use crate::measure::view::GIVE_CM;
use crate::mend::edit::{Edit, HandEdit};
use crate::mend::holding::is_seated_alike;
use crate::mend::program::{Condition, Kind, Program, widened};
use crate::mend::task::Task;
use crate::mend::wishes::{Ranges, Wish};
use crate::model::{Digit, Limb, Posed, Segments, Side};
use rayon::prelude::*;
use std::collections::VecDeque;

const DAMPINGS: [f32; 9] = [3.0, 3.0, 3.0, 4.0, 6.0, 10.0, 15.0, 25.0, 40.0];
const ROUNDS_KEPT: usize = 4;
/// The excess that a cm inside something counts as.
const PER_CM: f32 = 6.0;
/// A hand that goes deeper than this between two frames is passing through, which easing cannot mend.
const PASSING_CM: f32 = 0.8;
/// No curve goes further than this many units for the sake of an overlap.
const FURTHEST: f32 = 4.0;

/// A frame, or a moment after it.
#[derive(Default)]
struct Spot {
    frame: usize,
    seconds: f64,
    share: f32,
    segments: Segments,
    before: Option<Vec<Overlap>>,
    seen: Seen,
    rules: Vec<Condition>,
    walls: VecDeque<Vec<Condition>>,
    /// The limbs with something to mend, and whether the wrist could help.
    broken: Vec<(Limb, bool)>,
}

struct Easing<'a> {
    task: &'a Task<'a>,
    side: Side,
    gives_way: bool,
    curves: HandCurves,
    /// Capsules are too rough a measure to change a grip by, so this leaves them out where the hand is fixed.
    wishes: Vec<Wish>,
    program: Program,
}

/// The wrist stays as it is on the frames that are `fixed`.
pub fn ease(task: &Task, side: Side, gives_way: bool, fixed: &[Option<HandEdit>], edits: &mut [Edit]) {
    let (count, hand) = (task.frames(), Segments::hand(side));
    let wish = |frame: usize| {
        let mut wish = task.wishes[frame][side].clone();
        wish.clear.retain(|clear| clear.body == Body::Skin || fixed[frame].is_none() && !wish.is_kept);
        wish
    };
    let program = Program::new(count, curves::units(), 0.6 * task.rise());
    let (curves, wishes) = (HandCurves::new(task.rig, side), (0..count).map(wish).collect());
    let mut easing = Easing { task, side, gives_way, curves, wishes, program };
    let has_work = |frame: usize| {
        let wish = &easing.wishes[frame];
        let breaks_rule = || {
            let breaches =
                Anatomy::measure(&task.rig.posed(task.pose(frame)), side, true).breaches(&task.rig.limits);
            breaches.iter().any(|breach| breach.rule.digit().is_some() && wish.covers(breach.rule))
        };
        gives_way && wish.apart
            || wish.clears(hand).count() > 0
            || easing.is_disturbed(frame, &edits[frame])
            || wish.digits.contains(&true) && breaks_rule()
    };
    let mut is_stale: Vec<bool> = (0..count).into_par_iter().map(has_work).collect();
    let mut steps: Vec<Vec<Spot>> = (0..count).map(|_| Vec::new()).collect();
    let (base, mut measured) = (edits.to_vec(), easing.program.values.clone());
    let may_move = |frame: usize| {
        fixed[frame].is_none() && !task.wishes[frame][side].is_kept && !super::carries_weapon(task.rig, side)
    };
    let units = curves::units();
    for damping in DAMPINGS {
        steps.par_iter_mut().enumerate().with_max_len(1).for_each(|(frame, spots)| {
            let next = (frame + 1).min(count - 1);
            if is_stale[frame] || is_stale[next] {
                easing.measure_step(frame, spots, [&edits[frame], &edits[next]]);
            }
        });
        if steps.iter().flatten().all(|spot| spot.broken.is_empty()) {
            break;
        }
        easing.free_near_faults(&steps, may_move);
        let found =
            steps.iter().flatten().flat_map(|spot| spot.rules.iter().chain(spot.walls.iter().flatten()));
        easing.program.solve(&found.cloned().chain(easing.bounds()).collect::<Vec<_>>(), damping);
        for frame in 0..count {
            let (row, earlier) = (easing.program.row(frame), &mut measured[frame * CURVES..][..CURVES]);
            edits[frame].hands[side] = base[frame].hands[side].zip(&easing.curves.edit(row), |a, b| a + b);
            is_stale[frame] =
                row.iter().zip(&*earlier).zip(&units).any(|((a, b), unit)| (a - b).abs() > 0.015 * unit);
            if is_stale[frame] {
                earlier.copy_from_slice(row);
            }
        }
        if !is_stale.contains(&true) {
            break;
        }
    }
}

impl Easing<'_> {
    /// Whether an edit gives the hand a contact that the animator has not.
    fn is_disturbed(&self, frame: usize, edit: &Edit) -> bool {
        let (task, side) = (self.task, self.side);
        let is_edited = |side: Side| edit.hands[side] != HandEdit::default();
        if !(is_edited(side) || self.gives_way && is_edited(side.other())) {
            return false;
        }
        let pose = edit.applied(task.rig, task.pose(frame)).pose;
        let now = task.rig.posed(&pose);
        let is_as_on = |other: usize| is_seated_alike(side, [&now, &task.rig.posed(task.pose(other))]);
        self.gives_way && is_by_other_arm(&now, side)
            || !(is_as_on(frame) || self.wishes[frame].anchor.is_some_and(is_as_on))
    }

    fn spots(&self, frame: usize) -> Vec<Spot> {
        const MOST_BETWEEN: usize = 7;
        let (clip, hand) = (self.task.clip, Segments::hand(self.side));
        let mut moments =
            moments_of(self.task.rig, clip, frame, Grain::finest(self.task.options.between_frames));
        moments.retain(|moment| moment.grain <= Grain::Coarse || !(moment.moving & hand).is_empty());
        let length = clip.frames.get(frame + 1).map_or(1.0, |next| next.seconds - clip.frames[frame].seconds);
        let spots = moments.iter().step_by(moments.len().div_ceil(MOST_BETWEEN + 1)).map(|moment| Spot {
            frame,
            seconds: moment.seconds,
            share: ((moment.seconds - clip.frames[frame].seconds) / length) as f32,
            segments: moment.moving & hand,
            ..Spot::default()
        });
        spots.collect()
    }

    fn measure_step(&self, frame: usize, spots: &mut Vec<Spot>, edits: [&Edit; 2]) {
        if spots.is_empty() {
            *spots = self.spots(frame);
        }
        let rig = self.task.rig;
        for spot in spots {
            let before = self.task.clip.pose_at(spot.seconds, &rig.skeleton);
            let now = edits[0].toward(edits[1], spot.share).applied(rig, &before).pose;
            let (before, now) = (rig.posed(&before), rig.posed(&now));
            spot.broken.clear();
            self.measure_rules(spot, &before, &now);
            self.measure_overlaps(spot, &before, &now);
        }
    }

    /// A condition on a moment bears on the frames on both sides of it.
    fn condition(
        &self,
        spot: &Spot,
        kind: Kind,
        excess: f32,
        slopes: &[(usize, f32)],
        scale: f32,
    ) -> Condition {
        let frames = [(spot.frame, 1.0 - spot.share), (spot.frame + 1, spot.share)]
            .into_iter()
            .filter(|end| end.1 > 0.0);
        let slopes = frames.flat_map(|(frame, share)| {
            slopes.iter().map(move |&(curve, slope)| (frame * CURVES + curve, slope * share * scale))
        });
        Condition::new(kind, excess, slopes.collect(), &self.program.values)
    }

    fn measure_rules(&self, spot: &mut Spot, before: &Posed, now: &Posed) {
        spot.rules.clear();
        let before = Anatomy::measure(before, self.side, true).bounded(&now.rig.limits);
        for digit in Digit::ALL {
            for (rule, slopes) in self.curves.rules(now, digit) {
                let earlier = before.iter().find(|each| each.rule == rule.rule).map(|each| each.value);
                let ranges = Ranges::new(&rule, earlier, &self.wishes[spot.frame]);
                let is_outside = rule.value < rule.least - 0.4 || rule.value > rule.most + 0.4;
                for (kind, range) in [(Kind::Wall(4.0), Some(ranges.kept)), (Kind::Wish, ranges.aim)] {
                    for (bound, sign) in
                        range.into_iter().flat_map(|range| range.into_iter().zip([-1.0, 1.0]))
                    {
                        let excess = sign * (rule.value - bound);
                        spot.broken
                            .extend((is_outside && excess > 0.3).then_some((Limb::Phalanx(digit, 0), false)));
                        if excess > -12.0 {
                            spot.rules.push(self.condition(spot, kind, excess, &slopes, sign));
                        }
                    }
                }
            }
        }
    }

    fn measure_overlaps(&self, spot: &mut Spot, before: &Posed, now: &Posed) {
        if spot.segments.is_empty() {
            return;
        }
        let (wish, segments) = (&self.wishes[spot.frame], spot.segments);
        let seen = (spot.share == 0.0 && wish.clear.iter().any(|clear| clear.hidden_press))
            .then_some(&mut spot.seen);
        let found = overlaps(now, self.side, wish, segments, self.gives_way, seen);
        if !found.is_empty() && spot.before.is_none() {
            let is_same = before.pose.nodes == now.pose.nodes;
            let of = |posed: &Posed| overlaps(posed, self.side, wish, segments, self.gives_way, None);
            let mut earlier = if is_same { found.clone() } else { of(before) };
            earlier.extend(
                wish.anchor.into_iter().flat_map(|anchor| of(&now.rig.posed(self.task.pose(anchor)))),
            );
            spot.before = Some(earlier);
        }
        let mut walls = Vec::new();
        for overlap in found {
            let alike = spot.before.iter().flatten().filter(|other| other.is_like(&overlap));
            let (dent, deepest) = (overlap.dent, alike.map(|other| other.dent.depth).fold(0.0, f32::max));
            let aim = overlap.limit - MARGIN_CM;
            let is_asked = overlap.is_asked && (spot.share == 0.0 || deepest < overlap.limit + PASSING_CM);
            let slopes =
                self.curves.slopes_of_point(now, dent.segment.limb, dent.body_point, overlap.outward);
            // Press that is hidden here may show on the next frame, so none is added.
            let pressed =
                if dent.overlap == OverlapKind::HandInHand { aim } else { aim.min(GIVE_CM - MARGIN_CM) };
            for (kind, most) in
                [(Kind::Wall(6.0), Some(pressed.max(deepest))), (Kind::Wish, is_asked.then_some(aim))]
            {
                let Some(excess) = most.map(|most| dent.depth - most) else { continue };
                let is_broken = excess > 0.02 && dent.depth > pressed + MARGIN_CM - 0.01;
                spot.broken.extend(is_broken.then_some((dent.segment.limb, true)));
                walls.push(self.condition(spot, kind, PER_CM * excess, &slopes, -PER_CM));
            }
        }
        spot.walls.push_front(walls);
        spot.walls.truncate(ROUNDS_KEPT);
    }

    fn free_near_faults(&mut self, steps: &[Vec<Spot>], may_move: impl Fn(usize) -> bool) {
        for digit in Digit::ALL.map(Some).into_iter().chain([None]) {
            let concerns = |&(limb, is_overlap): &(Limb, bool)| match digit {
                Some(digit) => matches!(limb, Limb::Phalanx(own, _) if own == digit),
                None => is_overlap,
            };
            let mut broken = vec![false; steps.len()];
            for spot in steps.iter().flatten().filter(|spot| spot.broken.iter().any(concerns)) {
                broken[spot.frame..=spot.frame + usize::from(spot.share > 0.0)].fill(true);
            }
            for (frame, is_near) in widened(&broken, self.task.spread()).into_iter().enumerate() {
                if is_near && self.task.given(frame).is_none() && (digit.is_some() || may_move(frame)) {
                    self.program.free[frame * CURVES..][digit.map_or(WRIST, curves::of_digit)].fill(true);
                }
            }
        }
    }

    fn bounds(&self) -> impl Iterator<Item = Condition> {
        let (values, units) = (&self.program.values, curves::units());
        let is_limited = |index: &usize| {
            let is_of = |digit: &Digit| curves::of_digit(*digit).contains(&(index % CURVES));
            let digit = Digit::ALL.into_iter().find(is_of);
            self.program.free[*index]
                && digit.is_none_or(|digit| !self.wishes[index / CURVES].digits[digit as usize])
        };
        (0..values.len()).filter(is_limited).flat_map(move |index| {
            [-1.0, 1.0].map(|sign| {
                let slope = 5.0 * sign / units[index % CURVES];
                Condition::new(
                    Kind::FIRM,
                    slope * values[index] - 5.0 * FURTHEST,
                    vec![(index, slope)],
                    values,
                )
            })
        })
    }
}
