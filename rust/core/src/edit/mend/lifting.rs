//! A grip whose palm small steps cannot bring out of a prop starts from outside it, and settles from there.

use super::solving::{Moment, Solving};
use crate::model::{Limb, Segment, Segments, Side};
use crate::solve::{BlockId, Problem, Strain, Urgency};
use glam::Vec3;

pub struct Lift {
    /// The wrist's block of the grip.
    grip: BlockId,
    shift: Vec3,
    /// Where it was found.
    sample: usize,
    side: Side,
    /// Those of its palm.
    pub aims: Vec<usize>,
}

/// Lifts the grips of the aims that are stuck, and solves again from there. A lift that the digits cannot follow
/// without harm is not made.
pub fn lift_palms(solving: &mut Solving, moments: &[Moment], is_stuck: impl Fn(usize) -> bool) -> Vec<Lift> {
    let problem = &solving.problem;
    let grips = Vec::from_iter(moments.iter().map(|&moment| grip_of_palm(problem, moment)));
    let lift = |aim: usize| {
        let (grip, (sample, Segment { side, .. })) = (grips[aim]?, moments[aim]?);
        let is_first = !(0..aim).any(|other| is_stuck(other) && grips[other] == Some(grip));
        let shift = is_first.then(|| problem.scout(aim, sample, side))??;
        let aims = (0..grips.len()).filter(|&other| grips[other] == Some(grip)).collect();
        Some(Lift { grip, shift, sample, side, aims })
    };
    let mut lifts = Vec::from_iter((0..moments.len()).filter(|&aim| is_stuck(aim)).filter_map(lift));
    if lifts.is_empty() {
        return lifts;
    }
    let unlifted = problem.unknowns.clone();
    restart(solving, &lifts);
    // The wrist has yet to settle, which makes up for a little.
    let [_, near_miss_cm] = solving.problem.weights.near_miss_cm;
    let harms = solving.problem.strains(|strain| strain.overshoot() > near_miss_cm);
    let is_of = |harm: &Strain, lift: &Lift| {
        harm.sample == lift.sample && Segments::hand(lift.side).contains(harm.constraint.key.segment)
    };
    let refused = lifts.extract_if(.., |lift| harms.iter().any(|harm| is_of(harm, lift))).count();
    if lifts.is_empty() {
        solving.problem.unknowns = unlifted;
        solving.problem.measure();
        return lifts;
    }
    if refused > 0 {
        restart(solving, &lifts);
    }
    // A warning's pull is too weak for a change of this size, and the hand would sink back in.
    for &aim in lifts.iter().flat_map(|lift| &lift.aims) {
        let aim = &mut solving.problem.aims[aim];
        aim.pull = aim.pull.max(Urgency::Need);
    }
    solving.climb();
    lifts
}

/// Takes back all that the solver has done, and lifts the hands by stages. At each their digits find their places while
/// the wrist waits, or they would draw it back in.
pub fn restart(solving: &mut Solving, lifts: &[Lift]) {
    /// A digit that was carried further in one go could land with its bone in the prop, where it is trapped.
    const STAGE_CM: f32 = 0.5;
    let unknowns = &mut solving.problem.unknowns;
    (0..unknowns.blocks.len()).for_each(|block| unknowns.reset(block));
    let stages = (lifts.iter().map(|lift| lift.shift.length()).fold(0.0, f32::max) / STAGE_CM).ceil();
    for stage in 1..=stages as usize {
        let unknowns = &mut solving.problem.unknowns;
        (0..unknowns.blocks.len()).for_each(|block| unknowns.wake(block));
        lifts.iter().for_each(|lift| unknowns.wait_at(lift.grip, lift.shift * stage as f32 / stages));
        solving.settle_joints();
    }
}

fn grip_of_palm(Problem { samples, unknowns, .. }: &Problem, moment: Moment) -> Option<BlockId> {
    let (sample, palm) = moment.filter(|(_, segment)| segment.limb == Limb::Palm)?;
    unknowns.free_grip(&samples[sample].mix, palm.side)
}
