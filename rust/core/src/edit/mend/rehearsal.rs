//! The animator's pose is not worth changing for a warning that would stay, or that takes a large change and is
//! only one clip's. So warnings are first solved at their worst moments alone, which is quick.

use super::lifting::{lift_palms, restart};
use super::reasons::{self, Reason};
use super::solving::{Moment, Origin, Solving};
use crate::model::Limb;
use crate::rules::{Constraint, Unit};
use crate::solve::{Aim, Strain, Urgency, cm_per};

/// As the weights measure it: about half a cm of the wrist, or 20° of a finger.
const LARGE: f32 = 0.8;
const LARGE_DEG: f32 = 20.0;
/// A miss that a few more rounds would make up.
const SLIGHT_CM: f32 = 0.08;
const TRIES: usize = 2;

pub fn rehearse(solving: &mut Solving) {
    solving.problem.measure();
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
        solving.climb();
        if attempt == 0 {
            let misses = solving.misses();
            lifts = lift_palms(solving, &moments, |aim| are_worth_much[aim] && misses[aim] > slight[aim]);
            // These have been met, and are missed again only as far as the wrist gives way.
            lifts.iter().flat_map(|lift| &lift.aims).for_each(|&aim| bearable[aim] = slight[aim]);
        }
        if !drop_failed(solving, &moments, &bearable) {
            return;
        }
        lifts.retain(|lift| lift.aims.iter().any(|&aim| !solving.problem.aims[aim].is_dropped));
        restart(solving, &lifts);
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

/// Drops those that are missed, or met only by breaking a bound. Says whether there were any.
fn drop_failed(solving: &mut Solving, moments: &[Moment], bearable: &[f32]) -> bool {
    let (problem, misses) = (&solving.problem, solving.misses());
    let mut harms: Vec<Option<Reason>> = vec![None; moments.len()];
    for strain in problem.strains(|strain| strain.overshoot() > SLIGHT_CM) {
        let segment = strain.constraint.key.segment;
        let is_to_blame = |&aim: &usize| {
            moments[aim].is_some_and(|(sample, _)| sample == strain.sample)
                && problem.aims[aim].goal.segments.contains(segment)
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
