//! Why an aim is missed, read from the constraints that pull against it.

use super::case::is_same_time;
use crate::math::most_by;
use crate::posing::{DOFS, Dof, Group};
use crate::rules::{BodyPart, Constraint, Finding, Key, Unit, clearance, hand_in_hand};
use crate::solve::terms::{APART, BURIED, CONTACT, CROWDING, REACH};
use crate::solve::{Problem, Strain, cm_per};
use rustc_hash::FxHashMap;

pub const KEPT: &str = "Mending it would move something that 'keep' or 'sides' leaves as it is.";
pub const CUT_SHORT: &str =
    "Its mend reaches outside 'during', and a part of it would slide or jump. Widen that.";

#[derive(Clone)]
pub struct Reason {
    pub text: String,
    /// The moment that it was read at. With none, it holds for all of its aim.
    seconds: Option<f64>,
}

impl Reason {
    pub fn throughout(text: &str) -> Self {
        Self { text: text.into(), seconds: None }
    }

    pub fn explains(&self, finding: &Finding) -> bool {
        self.seconds.is_none_or(|at| is_same_time(finding.span(), [at; 2]))
    }
}

pub fn of_aims(problem: &Problem, is_kept: &[bool; DOFS]) -> Vec<Option<Reason>> {
    let strains = problem.strains(|strain| strain.overshoot().max(strain.miss()) > -0.05);
    let worst = problem.worst_of(&strains).into_iter().map(|own| own.filter(|strain| strain.miss() > 0.0));
    let mut taut: FxHashMap<usize, Vec<Strain>> = FxHashMap::default();
    for strain in strains {
        taut.entry(strain.sample).or_default().push(strain);
    }
    let of_miss = |strain: Strain| {
        let own = strain
            .constraint
            .gradient
            .iter()
            .filter(|(dof, _)| dof.group() == Group::of(strain.constraint.key.segment));
        if { own }.any(|(dof, _)| is_kept[dof.index()]) {
            Reason::throughout(KEPT)
        } else {
            reason(problem, &strain, &taut[&strain.sample])
        }
    };
    worst.map(|strain| strain.map(of_miss)).collect()
}

fn reason(problem: &Problem, missed: &Strain, taut: &[Strain]) -> Reason {
    let (sample, Constraint { key, unit, gradient, .. }) =
        (&problem.samples[missed.sample], missed.constraint);
    // The way that the solver would go for it, and how hard each other constraint pushes back on that.
    let mut way = [0.0; DOFS];
    let is_free = |dof: Dof| problem.unknowns.is_free(&sample.mix, dof.group());
    for &(dof, slope) in gradient.iter().filter(|(dof, _)| is_free(*dof)) {
        way[dof.index()] = -slope / problem.weights.of(dof).powi(2);
    }
    let push = |other: &&Strain| {
        let against: f32 =
            other.constraint.gradient.iter().map(|&(dof, slope)| slope * way[dof.index()]).sum();
        against * cm_per(other.constraint.unit) * (other.overshoot().max(0.1 * other.miss()).max(0.0) + 0.002)
    };
    let blocker = most_by(taut, push).filter(|other| push(other) > 0.0).map(|other| other.constraint);
    let is_held_still = gradient.iter().any(|(dof, _)| {
        problem
            .unknowns
            .blocks_at(&sample.mix, dof.group().index())
            .any(|(block, _)| problem.unknowns.blocks[block].is_locked)
    });
    let allow = what_to_allow(problem, key);
    let (cause, allow) = match blocker {
        Some(blocker) => hindrance(blocker, key == &blocker.key, allow),
        None if is_held_still => {
            ("a change there would add another fault, or is not allowed".into(), allow.into())
        }
        None if key.segment.is_hand() => {
            ("the hand would have to leave the animator's pose".into(), allow.into())
        }
        None => ("the arm cannot get further smoothly with the hand in place".into(), allow.into()),
    };
    let over = missed.miss() / cm_per(*unit);
    let over = if *unit != Unit::Degrees {
        format!("{:.2} cm", over.max(0.01))
    } else {
        format!("{:.0}°", over.ceil())
    };
    let text = format!("At {:.2} s it cannot lose the last {over}, as {cause}. {allow}", sample.seconds);
    Reason { text, seconds: Some(sample.seconds) }
}

/// For an aim that can be reached only by breaking this.
pub fn of_broken_bound(problem: &Problem, broken: &Strain) -> Reason {
    let allow = what_to_allow(problem, &broken.constraint.key);
    let (cause, allow) = hindrance(broken.constraint, false, allow);
    let seconds = problem.samples[broken.sample].seconds;
    Reason {
        text: format!("At {seconds:.2} s it cannot be mended, as {cause}. {allow}"),
        seconds: Some(seconds),
    }
}

fn what_to_allow(problem: &Problem, key: &Key) -> &'static str {
    match (key.segment.is_hand(), problem.linkage.has(Group::Arm(key.segment.side).dof(0))) {
        (true, _) if key.rule == clearance::CAPSULE => {
            "A grip is refitted only for a check with \"body\": \"skin\"."
        }
        (true, _) => "Pose the hand anew there, try fit_hold, or accept it.",
        (false, true) => "Allow more with shoulder_cm or gun_cm.",
        (false, false) => "This shoulder cannot slide, whatever shoulder_cm is. Allow more with gun_cm.",
    }
}

fn hindrance(blocker: &Constraint, is_itself: bool, allow: &str) -> (String, String) {
    let Constraint { key, limit, .. } = blocker;
    let (part, side) = (BodyPart::of(key.segment).phrase(), key.segment.side.word());
    let cause = match key.rule {
        "shoulder_cm" => format!("the {side} shoulder has slid the {limit} cm allowed"),
        "gun_cm" => format!("the weapon has moved the {limit} cm allowed"),
        "max_swing_deg" => format!("the {side} elbow has swung the {limit}° allowed"),
        APART => format!("the {side} arm would go into the other"),
        BURIED => format!("the tip of the {part} would sink into the weapon"),
        CONTACT => format!("the {part} would let go"),
        CROWDING => format!("the {part} would cross its neighbour"),
        REACH => format!("the {side} arm is straight"),
        clearance::CLIPPING | clearance::CAPSULE if is_itself => {
            format!("the {part} is caught between two sides of the weapon")
        }
        clearance::CLIPPING | clearance::CAPSULE => format!("the {part} would go into the weapon"),
        clearance::CUT => format!("the {part} would be seen to cut into the weapon"),
        hand_in_hand::NAME => format!("the {part} would go into the other hand"),
        "sleeve_end" => format!("the cut end of the {side} arm would come on screen"),
        "near_plane" => "something would cross the near plane".into(),
        rule if key.segment.is_hand() => format!("the {part} would go past its '{rule}' limit"),
        rule => format!("the {side} arm would go past its '{rule}' limit"),
    };
    let is_allowance = ["shoulder_cm", "gun_cm", "max_swing_deg"].contains(&key.rule);
    (cause, if is_allowance { format!("Allow more with {}.", key.rule) } else { allow.into() })
}
