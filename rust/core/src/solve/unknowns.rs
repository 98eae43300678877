//! What is solved for: blocks of six numbers, which knots add up and samples blend.

use super::weights::longest_step;
use crate::model::{Pair, Side};
use crate::posing::{Correction, Dof, GROUPS, Group, WIDTH};
use arrayvec::ArrayVec;
use glam::Vec3;
use std::ops::Range;

pub type BlockId = usize;
pub type KnotId = usize;
pub const MOST_MIXED: usize = 3;
/// Knots, and the weight of each.
pub type Mix = ArrayVec<(KnotId, f32), MOST_MIXED>;

#[derive(Debug, Clone)]
pub struct Block {
    pub group: Group,
    pub values: [f32; WIDTH],
    pub is_free: [bool; WIDTH],
    /// It has been found to do harm, and stays 0.
    pub is_locked: bool,
    /// An extra cost on its size, in seconds.
    pub prior_s: f32,
    /// How much of its shift's allowance first guesses have used up.
    pub spent_cm: f32,
    /// How far it may go in one round, as a share of the longest step.
    pub(super) trust: f32,
    /// It has settled, and is left out until something else disturbs it.
    pub(super) is_asleep: bool,
}

impl Block {
    pub fn has_free(&self) -> bool {
        self.is_free.contains(&true)
    }

    pub(super) fn is_awake(&self) -> bool {
        !self.is_asleep && self.has_free()
    }
}

/// A control point of a clip's curves. For each group it is the sum of a block of its own and that of a grip, or of
/// an arm that rests.
#[derive(Debug, Clone, Copy)]
pub struct Knot {
    pub own: [BlockId; GROUPS],
    pub shared: [Option<BlockId>; GROUPS],
}

impl Knot {
    pub fn blocks(&self, group: usize) -> impl Iterator<Item = BlockId> + use<> {
        [Some(self.own[group]), self.shared[group]].into_iter().flatten()
    }
}

#[derive(Debug, Clone, Default)]
pub struct Unknowns {
    pub blocks: Vec<Block>,
    pub knots: Vec<Knot>,
}

impl Unknowns {
    pub fn add_block(&mut self, group: Group) -> BlockId {
        let (values, is_free) = ([0.0; WIDTH], [false; WIDTH]);
        self.blocks.push(Block {
            group,
            values,
            is_free,
            is_locked: false,
            prior_s: 0.0,
            spent_cm: 0.0,
            trust: super::trust::FIRST,
            is_asleep: true,
        });
        self.blocks.len() - 1
    }

    pub fn add_knot(&mut self) -> KnotId {
        let own = std::array::from_fn(|group| self.add_block(Group::from_index(group)));
        self.knots.push(Knot { own, shared: [None; GROUPS] });
        self.knots.len() - 1
    }

    pub fn at(&self, mix: &Mix) -> Correction {
        let mut correction = Correction::NONE;
        for (group, sum) in correction.0.iter_mut().enumerate() {
            for (block, weight) in self.blocks_at(mix, group) {
                sum.iter_mut().zip(self.blocks[block].values).for_each(|(sum, value)| *sum += weight * value);
            }
        }
        correction
    }

    pub fn spent_cm(&self, mix: &Mix, group: Group) -> f32 {
        mix.iter()
            .map(|&(knot, weight)| weight * self.blocks[self.knots[knot].own[group.index()]].spent_cm)
            .sum()
    }

    /// How far each degree of freedom can go in one round.
    pub(super) fn reach(&self, mix: &Mix) -> Correction {
        let mut reach = Correction::NONE;
        for group in Group::all() {
            for (block, weight) in
                self.blocks_at(mix, group.index()).map(|(id, weight)| (&self.blocks[id], weight))
            {
                group
                    .dofs()
                    .filter(|dof| !block.is_asleep && block.is_free[dof.slot()])
                    .for_each(|dof| reach[dof] += weight * block.trust * longest_step(dof));
            }
        }
        reach
    }

    pub fn blocks_at<'a>(&'a self, mix: &'a Mix, group: usize) -> impl Iterator<Item = (BlockId, f32)> + 'a {
        mix.iter()
            .flat_map(move |&(knot, weight)| self.knots[knot].blocks(group).map(move |block| (block, weight)))
    }

    pub fn is_free(&self, mix: &Mix, group: Group) -> bool {
        self.blocks_at(mix, group.index()).any(|(block, _)| self.blocks[block].has_free())
    }

    /// The block that may shift a hand's whole grip.
    pub fn free_grip(&self, mix: &Mix, side: Side) -> Option<BlockId> {
        let mut grips =
            mix.iter().filter_map(|&(knot, _)| self.knots[knot].shared[Group::Wrist(side).index()]);
        grips.find(|&grip| self.blocks[grip].has_free())
    }

    /// Says whether that is news.
    pub fn free(&mut self, block: BlockId, dof: Dof) -> bool {
        let block = &mut self.blocks[block];
        let is_news = !block.is_locked && !std::mem::replace(&mut block.is_free[dof.slot()], true);
        block.is_asleep &= !is_news;
        is_news
    }

    pub(super) fn is_awake(&self, mix: &Mix, group: Group) -> bool {
        self.blocks_at(mix, group.index()).any(|(block, _)| self.blocks[block].is_awake())
    }

    pub fn wake(&mut self, block: BlockId) {
        let block = &mut self.blocks[block];
        (block.is_asleep, block.trust) = (false, block.trust.max(super::trust::FIRST / 2.0));
    }

    /// Back to 0, and not free.
    pub fn reset(&mut self, block: BlockId) {
        let block = &mut self.blocks[block];
        (block.values, block.is_free, block.trust) = ([0.0; WIDTH], [false; WIDTH], super::trust::FIRST);
    }

    /// Frees a block at this shift. It is trusted with next to no step until it is woken.
    pub fn wait_at(&mut self, block: BlockId, shift: Vec3) {
        let block = &mut self.blocks[block];
        (block.is_free, block.is_asleep, block.trust) = ([true; WIDTH], false, super::trust::WAITING);
        shift.write_to_slice(&mut block.values);
    }

    /// Takes a grip's correction off some knots of a curve, and fades it out toward them. Says whether there is room
    /// for that, as a curve's ends may be another clip's too.
    pub fn leave_out_grip(&mut self, curve: &Curve, knots: Range<usize>, group: Group) -> bool {
        const FADE: usize = 2;
        if knots.start == 0 || knots.end == curve.knots.len() {
            return false;
        }
        for index in knots.start.saturating_sub(FADE).max(1)..(knots.end + FADE).min(curve.knots.len() - 1) {
            let knot = &mut self.knots[curve.knots[index]];
            let (own, Some(grip)) = (knot.own[group.index()], knot.shared[group.index()]) else { continue };
            let away = knots.start.saturating_sub(index).max((index + 1).saturating_sub(knots.end));
            if away == 0 {
                knot.shared[group.index()] = None;
                continue;
            }
            for dof in group.dofs() {
                if self.blocks[grip].is_free[dof.slot()] && self.free(own, dof) {
                    let faded = 1.0 - away as f32 / (FADE + 1) as f32;
                    self.blocks[own].values[dof.slot()] = -faded * self.blocks[grip].values[dof.slot()];
                }
            }
        }
        true
    }

    /// Applies a bound to each block, and to the sum of each knot's two.
    pub(super) fn clamp(&mut self, bound: impl Fn(Group, f32, &mut [f32])) {
        self.blocks.iter_mut().for_each(|block| bound(block.group, block.spent_cm, &mut block.values));
        let pairs = self.knots.iter().flat_map(|knot| knot.own.into_iter().zip(knot.shared));
        for (own, shared) in pairs.filter_map(|(own, shared)| Some((own, shared?))) {
            let (shared, own) = (self.blocks[shared].values, &mut self.blocks[own]);
            if own.has_free() && !own.group.is_of_hand() {
                let mut sum: [f32; WIDTH] = std::array::from_fn(|slot| own.values[slot] + shared[slot]);
                bound(own.group, own.spent_cm, &mut sum);
                own.values = std::array::from_fn(|slot| sum[slot] - shared[slot]);
            }
        }
    }

    pub fn lock(&mut self, block: BlockId) {
        self.reset(block);
        self.blocks[block].is_locked = true;
    }
}

/// A quadratic B-spline that starts on its first knot and ends on its last.
#[derive(Debug, Clone)]
pub struct Curve {
    pub knots: Vec<KnotId>,
    pub seconds: f64,
    /// From each knot to the next, whether the artist keeps each arm still. With none, neither is.
    pub still: Vec<Pair<bool>>,
}

impl Curve {
    pub const SPACING_S: f64 = 0.1;

    pub fn new(knots: Vec<KnotId>, seconds: f64) -> Self {
        Self { knots, seconds, still: Vec::new() }
    }

    /// A pose has one knot.
    pub fn knots_for(seconds: f64) -> usize {
        if seconds > 0.0 { (seconds / Self::SPACING_S).round().max(1.0) as usize + 2 } else { 1 }
    }

    pub fn spacing(&self) -> f64 {
        self.seconds / self.knots.len().saturating_sub(2).max(1) as f64
    }

    /// Where a knot has the most say.
    pub fn time_of(&self, index: usize) -> f64 {
        ((index as f64 - 0.5) * self.spacing()).clamp(0.0, self.seconds)
    }

    /// The blends that give the acceleration at each inner knot.
    pub fn accelerations(&self) -> impl Iterator<Item = Mix> {
        self.knots.windows(3).enumerate().map(|(index, three)| {
            let [before, after] = [index, index + 1]
                .map(|at| (1.0 / (self.time_of(at + 1) - self.time_of(at)) / self.spacing()) as f32);
            Mix::from_iter([(three[0], before), (three[1], -before - after), (three[2], after)])
        })
    }

    /// The time in which a knot has any say.
    pub fn reach_of(&self, index: usize) -> [f64; 2] {
        [-2.0, 1.0].map(|by| ((index as f64 + by) * self.spacing()).clamp(0.0, self.seconds))
    }

    /// The places in `knots` of those that have a real say at a moment.
    pub fn knots_at(&self, seconds: f64) -> impl Iterator<Item = usize> {
        self.weights(seconds).into_iter().filter(|&(_, weight)| weight > 0.2).map(|(index, _)| index)
    }

    pub fn mix(&self, seconds: f64) -> Mix {
        self.weights(seconds).into_iter().map(|(index, weight)| (self.knots[index], weight)).collect()
    }

    fn weights(&self, seconds: f64) -> Mix {
        if self.knots.len() == 1 {
            return Mix::from_iter([(0, 1.0)]);
        }
        let spans = self.knots.len() - 2;
        let place = (seconds / self.spacing()).clamp(0.0, spans as f64);
        let span = (place as usize).min(spans - 1);
        let along = (place - span as f64) as f32;
        let before = (1.0 - along).powi(2) * if span == 0 { 1.0 } else { 0.5 };
        let after = along.powi(2) * if span + 1 == spans { 1.0 } else { 0.5 };
        let weights = (span..).zip([before, 1.0 - before - after, after]);
        weights.filter(|&(_, weight)| weight > 1e-6).collect()
    }
}
