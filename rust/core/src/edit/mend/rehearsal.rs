//! The animator's pose is not worth changing for a warning that would stay, or that takes a large change and is
//! only one clip's. So warnings are first solved at their worst moments alone, which is quick.

use super::lifting::{lift_palms, restart};
use super::reasons::{self, Reason};
use super::solving::{Moment, Origin, ROUNDS, Solving};
use crate::math::least_by;
use crate::model::Limb;
use crate::rules::{Constraint, Unit};
use crate::solve::{Aim, Strain, Urgency, cm_per};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

/// As the weights measure it: about half a cm of the wrist, or 20° of a finger.
const LARGE: f32 = 0.8;
const LARGE_DEG: f32 = 20.0;
/// A miss that a few more rounds would make up.
const SLIGHT_CM: f32 = 0.08;
const TRIES: usize = 2;

pub fn rehearse(solving: &mut Solving) {
    solving.problem.measure();
    narrow_aims(solving);
    let is_rehearsed = |strain: &Strain| {
        let is_of_hand = strain.constraint.key.segment.is_hand();
        strain.aim.is_some_and(|(aim, _)| is_of_hand || may_drop(&solving.problem.aims[aim]))
    };
    let worst = solving.problem.worst_of(&solving.problem.strains(is_rehearsed));
    let are_large = Vec::from_iter(worst.iter().map(|own| own.is_some_and(|own| is_large(solving, &own))));
    let moments =
        Vec::from_iter(worst.iter().map(|own| own.map(|own| (own.sample, own.constraint.key.segment))));
    let are_worth_much =
        Vec::from_iter((0..moments.len()).map(|aim| is_worth_much(solving, aim, moments[aim])));
    let slight = Vec::from_iter(worst.iter().map(|own| own.as_ref().map_or(SLIGHT_CM, slight_miss)));
    // A large change is made only if it removes the fault.
    let mut bearable = Vec::from_iter(
        slight.iter().zip(&are_large).map(|(&cm, &is_large)| if is_large { SLIGHT_CM } else { cm }),
    );
    solving.drop_aims(|aim, _| are_large[aim] && !are_worth_much[aim]);
    let mut lifts = Vec::new();
    for attempt in 0..TRIES {
        let pursued = moments.iter().zip(&solving.problem.aims).filter(|(_, aim)| !aim.is_dropped);
        solving.problem.focus = pursued.filter_map(|(moment, _)| *moment).collect();
        if solving.problem.focus.is_empty() {
            return;
        }
        let before_minor = solving.climb();
        if attempt == 0 {
            let misses = solving.misses();
            lifts = lift_palms(solving, &moments, |aim| are_worth_much[aim] && misses[aim] > slight[aim]);
            // These have been met, and are missed again only as far as the wrist gives way.
            lifts.iter().flat_map(|lift| &lift.aims).for_each(|&aim| bearable[aim] = slight[aim]);
        }
        if !drop_failed(solving, &moments, &bearable, &before_minor) {
            return;
        }
        lifts.retain(|lift| lift.aims.iter().any(|&aim| !solving.problem.aims[aim].is_dropped));
        restart(solving, &lifts);
    }
}

/// A long finding can be several events, such as a finger that passes through the weapon unseen and then presses on it
/// in view. Those that would take a large change are left out of its aim, so that the one that shows is still mended.
/// Not so for a palm, as the whole grip would move for a finding that stays.
fn narrow_aims(solving: &mut Solving) {
    let problem = &solving.problem;
    let missed =
        problem.strains(|strain| strain.miss() > 0.0 && strain.constraint.key.segment.limb > Limb::Palm);
    let narrowed = |(index, aim): (usize, &Aim)| {
        let Origin::Finding(finding) = &solving.origins[index].0 else { return None };
        let own = missed.iter().filter(|strain| strain.aim.is_some_and(|(aim, _)| aim == index));
        let mut large = own.clone().filter(|strain| may_drop(aim) && is_large(solving, strain)).peekable();
        large.peek()?;
        let are_missed = FxHashSet::from_iter(own.map(|strain| strain.sample));
        let met = problem
            .samples
            .iter()
            .enumerate()
            .filter(|(at, own)| aim.covers(own) && !are_missed.contains(at));
        let (met, seen) = (Vec::from_iter(met.map(|(_, sample)| sample.seconds)), finding.worst.seconds);
        large.try_fold(aim.during, |[from, to], strain| {
            let at = problem.samples[strain.sample].seconds;
            let between = met.iter().copied().filter(|&own| at.min(seen) < own && own < at.max(seen));
            let lull = least_by(between, |own| (own - at).abs() as f32)?;
            Some(if at < seen { [from.max(lull), to] } else { [from, to.min(lull)] })
        })
    };
    let spans = Vec::from_iter(problem.aims.iter().enumerate().map(narrowed));
    if spans.iter().any(Option::is_some) {
        solving
            .problem
            .aims
            .iter_mut()
            .zip(spans)
            .for_each(|(aim, span)| aim.during = span.unwrap_or(aim.during));
        solving.problem.measure();
    }
}

/// An arm's warning that shows is worth making smaller, even if it stays.
fn may_drop(aim: &Aim) -> bool {
    let is_of_hand = aim.goal.segments.iter().any(|segment| segment.is_hand());
    aim.urgency <= if is_of_hand { Urgency::Optional } else { Urgency::Minor }
}

/// A warning is, if it is a palm's in several clips. Not so where the hands meet, as both would have to change.
fn is_worth_much(solving: &Solving, index: usize, moment: Moment) -> bool {
    let aim = &solving.problem.aims[index];
    let is_palm = moment.is_some_and(|(_, segment)| segment.limb == Limb::Palm);
    let is_alone = || !solving.problem.samples.iter().any(|sample| aim.covers(sample) && sample.hands_meet);
    !may_drop(aim) || is_palm && is_alone() && solving.recurs(index)
}

pub fn is_large(Solving { problem, origins, .. }: &Solving, strain: &Strain) -> bool {
    let Constraint { key, unit, gradient, .. } = strain.constraint;
    if *unit == Unit::Cm && key.segment.is_hand() {
        let ease = gradient.iter().map(|&(dof, slope)| (slope / problem.weights.of(dof)).powi(2));
        return strain.miss() > LARGE * ease.sum::<f32>().sqrt();
    }
    let is_unseen = |(aim, _): (usize, f32)| match &origins[aim].0 {
        Origin::Finding(own) => !own.worst.on_screen,
        _ => false,
    };
    // The direction of a last bone is only estimated, from the skin on it.
    key.rule == "finger_sideways"
        && problem.linkage.rig.arms[key.segment.side].is_last_phalanx(key.segment.limb)
        && strain.miss() > LARGE_DEG * cm_per(Unit::Degrees)
        && strain.aim.is_some_and(is_unseen)
}

/// A hand that gets most of the way is the better for it.
fn slight_miss(at_first: &Strain) -> f32 {
    let share = if at_first.constraint.key.segment.is_hand() { 1.0 / 3.0 } else { 0.0 };
    SLIGHT_CM.max(share * at_first.miss())
}

/// Drops those that are missed, or met only by breaking a bound, or if they are minor, by undoing another. Says whether there
/// were any.
fn drop_failed(solving: &mut Solving, moments: &[Moment], bearable: &[f32], before_minor: &[f32]) -> bool {
    let (problem, misses) = (&solving.problem, solving.misses());
    let mut harms: Vec<Option<Reason>> = vec![None; moments.len()];
    let is_undone = |strain: &Strain| {
        let was_met =
            |(aim, _): (usize, f32)| problem.aims[aim].urgency > Urgency::Minor && before_minor[aim] <= 0.0;
        strain.miss().min(strain.overshoot()) > 0.0 && strain.aim.is_some_and(was_met)
    };
    for strain in problem.strains(|strain| strain.overshoot() > SLIGHT_CM || is_undone(strain)) {
        let segment = strain.constraint.key.segment;
        let is_to_blame = |&aim: &usize| {
            moments[aim].is_some_and(|(sample, _)| sample == strain.sample)
                && problem.aims[aim].goal.segments.contains(segment)
                && (strain.overshoot() > SLIGHT_CM || problem.aims[aim].urgency == Urgency::Minor)
        };
        for aim in (0..moments.len()).filter(is_to_blame) {
            harms[aim].get_or_insert_with(|| reasons::of_broken_bound(problem, &strain));
        }
    }
    let has_dropped = solving
        .drop_aims(|index, aim| may_drop(aim) && (misses[index] > bearable[index] || harms[index].is_some()));
    for (aim, harm) in harms.into_iter().enumerate().filter(|(aim, _)| solving.problem.aims[*aim].is_dropped)
    {
        solving.origins[aim].1 = solving.origins[aim].1.take().or(harm);
    }
    has_dropped
}

/// What frees a digit at its worst moment can trap it deeper at another. That is not worth it for a warning, so the digit
/// starts again from the animator's pose without that aim.
pub fn give_up_trapped(solving: &mut Solving) {
    let (problem, [_, near_miss_cm]) = (&solving.problem, solving.problem.weights.near_miss_cm);
    let is_trapped = |strain: &Strain| {
        let Constraint { key, unit, .. } = strain.constraint;
        *unit == Unit::Cm && key.segment.limb > Limb::Palm && strain.overshoot() > near_miss_cm
    };
    let aims = problem.strains(is_trapped).into_iter().filter_map(|strain| Some(strain.aim?.0));
    let trapped = BTreeSet::from_iter(aims.filter(|&aim| may_drop(&problem.aims[aim])));
    if !solving.drop_aims(|aim, _| trapped.contains(&aim)) {
        return;
    }
    for aim in trapped {
        let Aim { clip, during, ref goal, .. } = solving.problem.aims[aim];
        let digit = goal.segments;
        for block in solving.problem.blocks_round(clip, during, digit) {
            if !(solving.problem.unknowns.blocks[block].group.segments() & digit).is_empty() {
                solving.problem.unknowns.reset(block);
            }
        }
    }
    solving.settle(ROUNDS);
}
