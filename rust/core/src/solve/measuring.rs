//! The constraints of each sample, measured as seldom as will do.
//!
//! They are kept group by group. Samples in which a hand lies alike share that hand's, and any are kept while the
//! correction stays near the one that they were measured at.

use super::weights::{longest_step, margin};
use super::{Problem, Sample, Urgency, terms};
use crate::model::{Limb, Pose, Segments, Side};
use crate::posing::{Correction, Dof, Group, Groups, ROLL, TWIST, WIDTH};
use crate::rules::{self, Constraint, Key, Scope, Unit};
use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

/// Constraints are measured again after this share of the longest step.
const NEAR: f32 = 0.12;
/// The same where a fault has been added, as a stale slope is the usual cause.
const EXACT: f32 = 0.01;

/// The worst value in the artist's pose of each key that is at or past its limit.
pub type Levels = FxHashMap<Key, f32>;

/// A group, the first sample that is like this one, and the aims that bring constraints of their own.
type Likeness = (Group, usize, BTreeSet<usize>);

#[derive(Default)]
struct Kept {
    /// Each with the last round that it may serve in.
    measured: Vec<(Arc<Entry>, usize)>,
    levels: Arc<OnceLock<Levels>>,
}

impl Kept {
    /// One that holds at a correction, and whether it is yet to be measured.
    fn entry_at(
        &mut self,
        at: &Correction,
        round: usize,
        holds: impl Fn(&Entry) -> bool,
    ) -> (Arc<Entry>, bool) {
        // A step may be taken back, and then those of the round before serve again.
        let until = round + 2;
        self.measured.retain(|&(_, until)| until >= round);
        if let Some((entry, own)) = self.measured.iter_mut().find(|(entry, _)| holds(entry)) {
            *own = until.max(*own);
            return (entry.clone(), false);
        }
        let entry = Arc::new(Entry { at: *at, measured: OnceLock::new(), allowed: OnceLock::new() });
        // The artist's own serve again after a rehearsal.
        self.measured.push((entry.clone(), if *at == Correction::NONE { usize::MAX } else { until }));
        (entry, true)
    }
}

/// It is planned before it is measured.
struct Entry {
    at: Correction,
    /// With the groups that they change with.
    measured: OnceLock<(Vec<Constraint>, Groups)>,
    allowed: OnceLock<Vec<f32>>,
}

#[derive(Default)]
pub struct Measurements {
    kept: FxHashMap<Likeness, Kept>,
    round: usize,
}

/// One group of one sample.
pub struct Reading {
    pub sample: usize,
    pub group: Group,
    /// Those that are about it.
    pub aims: Vec<usize>,
    entry: Arc<Entry>,
    levels: Arc<OnceLock<Levels>>,
}

impl Reading {
    /// The correction that it was measured at.
    pub fn at(&self) -> &Correction {
        &self.entry.at
    }

    /// Each with the most that its bound allows.
    pub fn constraints(&self) -> impl Iterator<Item = (&Constraint, f32)> {
        let all = self.entry.measured.get().map_or(&[][..], |(all, _)| all);
        let allowed = self.entry.allowed.get_or_init(|| all.iter().map(|each| self.allowed(each)).collect());
        all.iter().zip(allowed.iter().copied())
    }

    pub fn allowed(&self, each: &Constraint) -> f32 {
        let inside = each.limit - margin(each.unit);
        self.levels.get().and_then(|own| own.get(&each.key)).map_or(inside, |level| level.max(inside))
    }

    pub fn felt(&self) -> Groups {
        self.entry.felt(self.group)
    }
}

impl Entry {
    fn felt(&self, group: Group) -> Groups {
        let own =
            [Some(group), group.side().map(Group::Wrist), Some(Group::Props).filter(|_| !group.is_of_hand())];
        own.into_iter()
            .flatten()
            .fold(self.measured.get().map_or(0, |(_, felt)| *felt), |all, group| all | group.bit())
    }

    fn holds_at(&self, group: Group, correction: &Correction, near: &Correction) -> bool {
        Group::among(self.felt(group)).all(|group| {
            let [now, then, near] = [correction, &self.at, near].map(|each| each.of(group));
            (0..WIDTH).fold(true, |all, slot| all & ((now[slot] - then[slot]).abs() <= near[slot]))
        })
    }
}

fn share_of_step(share: f32) -> Correction {
    let mut step = Correction::NONE;
    Dof::all().for_each(|dof| step[dof] = share * longest_step(dof));
    step
}

impl Problem<'_> {
    /// `wanted` holds samples, groups and the aims that are about them.
    pub(super) fn read(
        &self,
        measurements: &mut Measurements,
        wanted: Vec<(usize, Group, Vec<usize>)>,
    ) -> Vec<Reading> {
        measurements.round += 1;
        let (round, mut readings) = (measurements.round, Vec::with_capacity(wanted.len()));
        let [exact, near] = [EXACT, NEAR].map(share_of_step);
        // What is measured in one go, as it needs the same skin: the groups of a hand, or its arm.
        let mut jobs: IndexMap<(usize, Option<Side>, bool), Vec<usize>> = IndexMap::new();
        let mut at = (usize::MAX, Correction::NONE);
        for (sample, group, aims) in wanted {
            if at.0 != sample {
                at = (sample, self.unknowns.at(&self.samples[sample].mix));
            }
            let like = group
                .side()
                .filter(|_| group.is_of_hand())
                .map_or(sample, |side| self.samples[sample].like[side]);
            let measuring =
                aims.iter().copied().filter(|&aim| self.aims[aim].goal.measure.is_some()).collect();
            let is_remedied = aims.iter().any(|&aim| self.aims[aim].urgency == Urgency::Remedy);
            let near = if is_remedied { &exact } else { &near };
            let kept = measurements.kept.entry((group, like, measuring)).or_default();
            let (entry, is_new) = kept.entry_at(&at.1, round, |entry| entry.holds_at(group, &at.1, near));
            if is_new {
                jobs.entry((sample, group.side(), group.is_of_hand())).or_default().push(readings.len());
            }
            readings.push(Reading { sample, group, aims, entry, levels: kept.levels.clone() });
        }
        let jobs = Vec::from_iter(
            jobs.values().map(|job| Vec::from_iter(job.iter().map(|&index| &readings[index]))),
        );
        // Only one job takes each likeness's levels, so that they do not depend on which is quicker.
        let mut levelled = rustc_hash::FxHashSet::default();
        let mut is_first = |reading: &&Reading| {
            reading.levels.get().is_none() && levelled.insert(Arc::as_ptr(&reading.levels))
        };
        let firsts =
            Vec::from_iter(jobs.iter().map(|job| Vec::from_iter(job.iter().copied().filter(&mut is_first))));
        jobs.par_iter().zip(firsts).with_max_len(1).for_each(|(job, unlevelled)| self.run(job, &unlevelled));
        readings
    }

    /// Those of some readings of one hand or arm in one sample, at another correction.
    pub(super) fn constraints_at(&self, readings: &[&Reading], at: &Correction) -> Vec<Constraint> {
        let sample = &self.samples[readings[0].sample];
        self.constraints(sample, &sample.pose, readings, at)
    }

    fn run(&self, readings: &[&Reading], unlevelled: &[&Reading]) {
        let (sample, at) = (&self.samples[readings[0].sample], readings[0].at());
        let mut all = self.constraints(sample, &sample.pose, readings, at);
        if !unlevelled.is_empty() {
            let at_start =
                |pose: &Pose| levels_of(&self.constraints(sample, pose, unlevelled, &Correction::NONE));
            let mut levels = if *at == Correction::NONE { levels_of(&all) } else { at_start(&sample.pose) };
            // A first guess gives a hand back the contact that it has elsewhere, but may not strain its arm.
            if !readings[0].group.is_of_hand() && !sample.sources.is_empty() {
                let before =
                    Vec::from_iter(sample.sources.iter().map(|pose| LazyCell::new(|| at_start(pose))));
                levels.retain(|key, _| before.iter().any(|own| own.contains_key(key)));
            }
            unlevelled.iter().for_each(|reading| _ = reading.levels.set(levels.clone()));
        }
        for reading in readings {
            let own = Vec::from_iter(all.extract_if(.., |each| Group::of(each.key.segment) == reading.group));
            let felt =
                own.iter().flat_map(|each| &each.gradient).fold(0, |all, (dof, _)| all | dof.group().bit());
            _ = reading.entry.measured.set((own, felt));
        }
    }

    fn constraints(
        &self,
        sample: &Sample,
        pose: &Pose,
        readings: &[&Reading],
        at: &Correction,
    ) -> Vec<Constraint> {
        let Some(side) = readings[0].group.side().filter(|&side| self.linkage.rig.shows_arm(pose, side))
        else {
            return Vec::new();
        };
        let scope = Scope {
            side,
            segments: readings.iter().fold(Segments::NONE, |all, reading| all | reading.group.segments()),
        };
        let aims = BTreeSet::from_iter(readings.iter().flat_map(|reading| &reading.aims));
        let is_sloped = |group: &Group| match group {
            // Skin by the wrist moves a little with the arm, but that differs from one sample to the next.
            Group::Arm(_) => !scope.is_hand(),
            // A grip does not change its shape to make room for an arm.
            Group::Digit(..) => scope.is_hand(),
            Group::Props => !scope.is_hand() && self.allowances.gun_cm > 0.0,
            Group::Wrist(_) => true,
        };
        self.linkage.around(pose).linearised(at, Group::all().filter(is_sloped).map(Group::bit).sum(), |at| {
            let mut all = rules::constraints(at, scope);
            all.retain(|each| !self.ignored.contains(&each.key.rule));
            all.extend(
                aims.iter()
                    .filter_map(|&&aim| self.aims[aim].goal.measure.as_ref())
                    .flat_map(|own| own(at, scope)),
            );
            if scope.is_hand() {
                let touching = sample.contacts & scope.segments;
                all.extend(terms::contacts(at, touching.without(sample.on_other_hand), false));
                all.extend(terms::contacts(at, touching & sample.on_other_hand, true));
                all.extend(terms::crowding(at, scope));
            } else {
                all.extend(terms::apart(at, side));
                all.extend(self.allowances.reach(at, side));
                let slid_cm = self.unknowns.spent_cm(&sample.mix, Group::Arm(side));
                all.extend(self.allowances.constraints(at, side, slid_cm));
                // A forearm that rolled to and fro to clear the folds of its sleeve would be seen to spin.
                let rolls = [ROLL, TWIST].map(|slot| Group::Arm(side).dof(slot));
                let of_skin = all.iter_mut().filter(|each| each.unit == Unit::Cm);
                of_skin.for_each(|each| each.keep_slopes(|dof| !rolls.contains(&dof)));
            }
            all
        })
    }
}

fn levels_of(constraints: &[Constraint]) -> Levels {
    let mut levels = Levels::default();
    let mut allow = |key: Key, level: f32| {
        _ = levels.entry(key).and_modify(|worst| *worst = worst.max(level)).or_insert(level)
    };
    for each in constraints {
        let is_overlap = [rules::clearance::CLIPPING, rules::hand_in_hand::NAME].contains(&each.key.rule);
        // An overlap that is past its limit may grow by a little, or the hand round it could not move at all.
        let level = each.value + if is_overlap && each.value > each.limit { margin(each.unit) } else { 0.0 };
        if each.value > each.limit - margin(each.unit) {
            allow(each.key, level);
        }
        // The flank of a pad that is pressed in deep passes for the back after the least turn.
        if is_overlap
            && each.key.segment.limb > Limb::Palm
            && each.value > each.limit
            && each.key.variant == 1
        {
            allow(Key { variant: 0, ..each.key }, level);
        }
    }
    levels
}
