//! Which unknowns the solver may use. Only what a missed aim or a strained bound needs is freed, so all else stays
//! exactly as the animator keyed it.

use super::layout::{Held, hand_groups};
use crate::model::{Limb, NodeId, Pair, Side};
use crate::posing::{DOFS, Dof, Group, Groups, Linkage, SWING, TURN};
use crate::rules::clearance::CUT;
use crate::solve::terms::Allowances;
use crate::solve::{Aim, Curve, Problem, Strain, Unknowns, Urgency};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// Each is tried where those before it fall short.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    /// Digits, the elbow's swing and the forearm's roll; for a sunken palm, the hand.
    Joints,
    /// The shoulder slides, the hand moves, and digits depart from their grip.
    Limbs,
    /// The props move, a hand that holds nothing turns, and changes take longer.
    Picture,
}

impl Tier {
    pub const ALL: [Self; 3] = [Self::Joints, Self::Limbs, Self::Picture];
}

pub struct Loosening {
    pub tier: Tier,
    /// It would move something that the user has asked to keep.
    pub is_kept: [bool; DOFS],
    is_allowed: [bool; DOFS],
    held: Vec<Held>,
    /// For each clip and hand, when it keeps its place on something.
    holds: Vec<Pair<Vec<[f64; 2]>>>,
    /// For each clip, the knots that a change comes and goes over.
    spreads: Vec<usize>,
}

/// A degree of freedom at a knot of a clip, and whether that of its grip is meant.
type Freed = (usize, usize, usize, bool);
type Wanted = IndexSet<Freed, FxBuildHasher>;

impl Loosening {
    pub fn new(
        linkage: &Linkage,
        allowances: &Allowances,
        kept: &[NodeId],
        held: Vec<Held>,
        holds: Vec<Pair<Vec<[f64; 2]>>>,
        spreads: Vec<usize>,
    ) -> Self {
        let (mut is_kept, mut is_allowed) = ([false; DOFS], [false; DOFS]);
        Dof::all().for_each(|dof| is_kept[dof.index()] = kept.iter().any(|&node| linkage.moves(dof, node)));
        for dof in Dof::all().filter(|&dof| linkage.has(dof) && !is_kept[dof.index()]) {
            is_allowed[dof.index()] = match dof.group() {
                Group::Props => allowances.gun_cm > 0.0,
                Group::Arm(_) if dof.is_shift() => allowances.shoulder_cm > 0.0,
                Group::Arm(_) if dof.slot() == SWING => allowances.swing_deg > 0.0,
                _ => true,
            };
        }
        Self { tier: Tier::Joints, is_kept, is_allowed, held, holds, spreads }
    }

    /// Says whether anything was freed.
    pub fn loosen(&self, problem: &mut Problem) -> bool {
        const STRAINED_CM: f32 = 0.01;
        let mut wanted = Wanted::default();
        let mut alike = vec![Pair([0; 2]); problem.samples.len()];
        problem
            .samples
            .iter()
            .for_each(|sample| Side::BOTH.into_iter().for_each(|side| alike[sample.like[side]][side] += 1));
        let is_strained = |strain: &Strain| strain.miss() > 0.0 || strain.overshoot() >= STRAINED_CM;
        for strain in problem.strains(is_strained) {
            let side = strain.constraint.key.segment.side;
            self.add_wanted(
                problem,
                &strain,
                alike[problem.samples[strain.sample].like[side]][side] > 4,
                &mut wanted,
            );
        }
        let dofs = Vec::from_iter(Dof::all());
        let free = |(clip, knot, dof, is_shared)| self.free(problem, clip, knot, dofs[dof], is_shared);
        wanted.into_iter().map(free).fold(false, |any, is_news| any | is_news)
    }

    fn add_wanted(&self, problem: &Problem, strain: &Strain, is_still: bool, wanted: &mut Wanted) {
        /// A degree of freedom that helps less than this share of the best, for its cost, is left alone.
        const HELPFUL: f32 = 0.1;
        let aim = strain.aim.map(|(aim, _)| &problem.aims[aim]).filter(|_| strain.miss() > 0.0);
        let (sample, segment) = (&problem.samples[strain.sample], strain.constraint.key.segment);
        let (curve, unknowns) = (&problem.curves[sample.clip], &problem.unknowns);
        let help = |&(dof, slope): &(Dof, f32)| slope.abs() / problem.weights.of(dof);
        let allowed = || strain.constraint.gradient.iter().filter(|(dof, _)| self.is_allowed[dof.index()]);
        let best = allowed()
            .filter(|(dof, _)| dof.group().is_of_hand() == segment.is_hand())
            .map(help)
            .fold(0.0, f32::max);
        let helpful = allowed().filter(|each| help(each) >= HELPFUL * best || !segment.is_hand());
        let helpful: Groups = helpful.fold(0, |all, (dof, _)| all | dof.group().bit());
        let is_need = aim.is_some_and(|aim| aim.urgency >= Urgency::Need);
        let is_remedy = aim.is_some_and(|aim| aim.urgency == Urgency::Remedy);
        for (index, group) in curve
            .knots_at(sample.seconds)
            .flat_map(|index| Group::among(helpful).map(move |group| (index, group)))
        {
            let is_held = group.side().is_some_and(|side| self.held[sample.clip][index][side]);
            let has_grip = unknowns.knots[curve.knots[index]].shared[group.index()]
                .is_some_and(|block| !unknowns.blocks[block].is_locked);
            let is_of_grip = has_grip
                && group.side().is_some_and(|side| match aim {
                    _ if !group.is_of_hand() => is_for_whole_rest(unknowns, curve, index, group, aim),
                    Some(aim) => self.lasts(sample.clip, side, sample.seconds, aim.during, curve),
                    None => hand_groups(side)
                        .filter_map(|group| unknowns.knots[curve.knots[index]].shared[group.index()])
                        .any(|block| unknowns.blocks[block].has_free()),
                });
            let moves_hand = aim.is_some_and(|aim| aim.goal.moves_hand) && segment.is_hand();
            for dof in group.dofs().filter(|dof| self.is_allowed[dof.index()]) {
                // The tiers from which the grip's own unknown is used, and the knot's.
                let [shared, own] = match group {
                    // In a still hold, a knot can do nothing that the grip cannot.
                    // A cut shows from one side or another as the weapon turns, and the digit must not wander with it.
                    Group::Digit(..) if is_of_grip && (is_still || strain.constraint.key.rule == CUT) => {
                        [Some(Tier::Joints), is_need.then_some(Tier::Picture)]
                    }
                    Group::Digit(..) if is_of_grip => [aim.map(|_| Tier::Joints), Some(Tier::Joints)],
                    Group::Digit(..) => [None, Some(Tier::Joints)],
                    Group::Wrist(_) if moves_hand => {
                        let is_palm = segment.limb == Limb::Palm;
                        let first = if is_palm { Tier::Joints } else { Tier::Limbs };
                        // A hand that is on its way has no contact to lose, so it gives way for a warning too.
                        [is_of_grip && (is_palm || is_need), !is_held || is_remedy]
                            .map(|may| may.then_some(first))
                    }
                    Group::Wrist(_) => {
                        let may_turn =
                            is_need && !is_held && !segment.is_hand() && TURN.contains(&dof.slot());
                        [None, may_turn.then_some(Tier::Picture)]
                    }
                    Group::Arm(_) => {
                        let first = Some(if dof.is_shift() { Tier::Limbs } else { Tier::Joints });
                        if is_of_grip { [first, is_need.then_some(Tier::Picture)] } else { [None, first] }
                    }
                    Group::Props => [None, aim.map(|_| Tier::Picture)],
                };
                let uses = [(shared, true), (own, false)]
                    .into_iter()
                    .filter(|(tier, _)| tier.is_some_and(|tier| tier <= self.tier));
                wanted.extend(uses.map(|(_, is_shared)| (sample.clip, index, dof.index(), is_shared)));
            }
        }
    }

    /// A grip's correction fades out as its hand leaves. A graze on that way is no reason to change the grip.
    pub fn drags_grip(&self, problem: &Problem, strain: &Strain) -> bool {
        let (sample, segment) = (&problem.samples[strain.sample], strain.constraint.key.segment);
        let mut holds = self.holds[sample.clip][segment.side].iter();
        segment.is_hand()
            && !holds.any(|&[from, to]| (from..=to).contains(&sample.seconds))
            && problem.unknowns.free_grip(&sample.mix, segment.side).is_some()
    }

    /// Whether a fault is there for much of the hold that a moment is in, or where another clip takes that up.
    fn lasts(&self, clip: usize, side: Side, seconds: f64, [start, end]: [f64; 2], curve: &Curve) -> bool {
        let mut near =
            self.holds[clip][side].iter().filter(|[from, to]| from - 0.2 <= seconds && seconds <= to + 0.2);
        near.any(|&[from, to]| {
            end.min(to) - start.max(from) >= 0.3 * (to - from)
                || start.max(from) <= 0.0
                || end.min(to) >= curve.seconds
        })
    }

    /// Frees an unknown, and the knots round all that it reaches, so that its change can fade.
    fn free(&self, problem: &mut Problem, clip: usize, index: usize, dof: Dof, is_shared: bool) -> bool {
        let Problem { curves, unknowns, .. } = problem;
        let (group, knot) = (dof.group().index(), unknowns.knots[curves[clip].knots[index]]);
        let Some(block) = (if is_shared { knot.shared[group] } else { Some(knot.own[group]) }) else {
            return false;
        };
        let mut is_news = unknowns.free(block, dof);
        let is_local = !is_shared && index > 0 && index + 1 < curves[clip].knots.len();
        let reached: Vec<(usize, usize)> = match (is_local, is_news) {
            (true, _) => vec![(clip, index)],
            (false, false) => Vec::new(),
            (false, true) => {
                let all = curves.iter().enumerate().flat_map(|(clip, curve)| {
                    curve.knots.iter().enumerate().map(move |(index, &knot)| (clip, index, knot))
                });
                all.filter(|&(.., knot)| unknowns.knots[knot].blocks(group).any(|own| own == block))
                    .map(|(clip, index, _)| (clip, index))
                    .collect()
            }
        };
        for (clip, index) in reached {
            let width = self.spreads[clip] + if is_local && self.tier < Tier::Picture { 0 } else { 2 };
            for near in
                index.saturating_sub(width).max(1)..(index + width + 1).min(curves[clip].knots.len() - 1)
            {
                let other = unknowns.knots[curves[clip].knots[near]];
                let stays = matches!(dof.group(), Group::Wrist(side) if self.held[clip][near][side] && !(is_local && self.held[clip][index][side]));
                if other.shared[group] != Some(block) && !stays {
                    is_news |= unknowns.free(other.own[group], dof);
                }
            }
        }
        is_news
    }
}

/// Whether an arm that rests at a knot is to change for all of that rest: it has already, or an aim lasts that long.
fn is_for_whole_rest(
    unknowns: &Unknowns,
    curve: &Curve,
    index: usize,
    arm: Group,
    aim: Option<&Aim>,
) -> bool {
    let shared = |index: usize| unknowns.knots[curve.knots[index]].shared[arm.index()];
    let is_alike = |other: &usize| shared(*other) == shared(index);
    let ends = [
        (0..index).rev().take_while(is_alike).last(),
        (index..curve.knots.len()).take_while(is_alike).last(),
    ];
    let [from, to] = ends.map(|end| curve.time_of(end.unwrap_or(index)));
    shared(index).is_some_and(|block| unknowns.blocks[block].has_free())
        || aim.is_some_and(|aim| {
            aim.during[0] <= from + Curve::SPACING_S && to - Curve::SPACING_S <= aim.during[1]
        })
}
