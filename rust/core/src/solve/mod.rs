//! One sparse least-squares solver, for a pose, a clip or a whole set.
//!
//! Its unknowns are corrections to the artist's motion: smooth curves, and one more for each grip that recurs. Every
//! constraint of every rule is a bound, "no worse than it was", and those that a goal is about are also drawn inside
//! their limits. Each round measures the constraints on the real skin, and solves the linear problem that they make.

mod least_squares;
mod measuring;
mod normal;
mod pace;
mod scouting;
mod share;
mod style;
pub mod terms;
#[cfg(test)]
mod tests;
mod trust;
mod unknowns;
mod weights;

pub use pace::Pace;
pub use unknowns::{BlockId, Curve, KnotId, Mix, Unknowns};
pub use weights::{Urgency, Weights, cm_per, longest_step, margin};

use self::least_squares::{Residual, Station};
use self::measuring::{Measurements, Reading};
use self::style::Style;
use self::terms::Allowances;
use crate::math::{least_by, most_by};
use crate::model::{Pair, Pose, Rig, Segment, Segments, Side};
use crate::posing::{Correction, Gradient, Group, Groups, Linkage};
use crate::rules::{Constraint, Goal};
use rayon::prelude::*;
use std::borrow::Cow;
use std::cell::LazyCell;
use std::sync::OnceLock;

/// A round that moves nothing by more than this share of the longest step is the last.
const SETTLED: f32 = 0.04;
const FOCUSED_S: f32 = 0.3;

/// One pose of one clip.
pub struct Sample<'a> {
    pub clip: usize,
    pub seconds: f64,
    /// The time that it stands for.
    pub duration: f32,
    /// How much longer its constraints count for.
    pub stress_s: f32,
    pub pose: Cow<'a, Pose>,
    /// If a first guess has changed it: the artist's pose, and those between which the guess lies.
    pub sources: Vec<Cow<'a, Pose>>,
    pub mix: Mix,
    /// For each hand, the first sample in which it lies on everything as it does here.
    pub like: Pair<usize>,
    /// The segments that touch something, and must go on doing so.
    pub contacts: Segments,
    /// Those of them that lie on the other hand, for which that is enough.
    pub on_other_hand: Segments,
    pub hands_meet: bool,
    /// Whether the eye sees each elbow, and each hand.
    pub is_seen: Pair<[bool; 2]>,
    /// Worked out when a digit first moves.
    pub digit_travel: OnceLock<Vec<(Group, [Gradient; 3])>>,
}

impl<'a> Sample<'a> {
    /// Hands this near each other can meet.
    const MEETING_CM: f32 = 22.0;

    /// The sample with this index, like no other, and with no contacts to keep.
    pub fn new(rig: &Rig, index: usize, pose: Cow<'a, Pose>, mix: Mix) -> Self {
        let posed = rig.posed(&pose);
        let is_seen = |side: Side| {
            let arm = posed.joints.get(side).map(|arm| [arm.elbow, arm.palm_centre()]);
            arm.map_or([false; 2], |points| points.map(|point| posed.eye().frames(point)))
        };
        let is_seen = Pair::from_fn(is_seen);
        let hands_meet = posed
            .joints
            .both()
            .is_some_and(|[a, b]| a.palm_centre().distance(b.palm_centre()) < Self::MEETING_CM);
        drop(posed);
        let (like, contacts) = (Pair([index; 2]), Segments::NONE);
        Self {
            clip: 0,
            seconds: 0.0,
            duration: 1.0,
            stress_s: 0.0,
            pose,
            sources: Vec::new(),
            mix,
            like,
            contacts,
            on_other_hand: Segments::NONE,
            hands_meet,
            is_seen,
            digit_travel: OnceLock::new(),
        }
    }
}

/// A goal, and where it applies.
pub struct Aim<'a> {
    pub goal: Goal<'a>,
    pub clip: usize,
    pub during: [f64; 2],
    /// When its turn comes, what may move for it, and whether it may be given up.
    pub urgency: Urgency,
    /// It pulls as hard as an aim of this urgency.
    pub pull: Urgency,
    /// It has been given up, and pulls no more.
    pub is_dropped: bool,
}

impl<'a> Aim<'a> {
    pub fn new(goal: Goal<'a>, clip: usize, during: [f64; 2], urgency: Urgency) -> Self {
        Self { goal, clip, during, urgency, pull: urgency, is_dropped: false }
    }

    pub fn covers(&self, sample: &Sample) -> bool {
        self.clip == sample.clip && (self.during[0] - 1e-6..=self.during[1] + 1e-6).contains(&sample.seconds)
    }
}

/// A constraint at a sample, as the solver left it.
#[derive(Clone, Copy)]
pub struct Strain<'a> {
    pub sample: usize,
    pub constraint: &'a Constraint,
    pub value: f32,
    /// The most that its bound allows.
    pub allowed: f32,
    /// The aim that asks the most of it, and the value that this asks for.
    pub aim: Option<(usize, f32)>,
}

impl Strain<'_> {
    /// By how much its aim is missed, in cm.
    pub fn miss(&self) -> f32 {
        self.aim.map_or(0.0, |(_, target)| (self.value - target) * cm_per(self.constraint.unit))
    }

    /// By how much its bound is broken, in cm.
    pub fn overshoot(&self) -> f32 {
        (self.value - self.allowed) * cm_per(self.constraint.unit)
    }
}

pub struct Problem<'a> {
    pub linkage: &'a Linkage<'a>,
    pub samples: Vec<Sample<'a>>,
    pub aims: Vec<Aim<'a>>,
    /// Aims that matter less than this wait.
    pub least_urgency: Urgency,
    pub unknowns: Unknowns,
    /// One for each clip.
    pub curves: Vec<Curve>,
    pub weights: Weights,
    pub allowances: Allowances,
    pub paces: Vec<Pace>,
    /// Rules that are no bounds here.
    pub ignored: Vec<&'static str>,
    /// If there are any, only these samples count, each for `FOCUSED_S`, and of each only that segment's hand or arm.
    pub focus: Vec<(usize, Segment)>,
    measurements: Measurements,
    readings: Vec<Reading>,
    /// For each sample, the groups whose constraints the latest round could change.
    stirred: Vec<Groups>,
}

impl<'a> Problem<'a> {
    pub fn new(linkage: &'a Linkage<'a>, weights: Weights, allowances: Allowances) -> Self {
        Self {
            linkage,
            samples: Vec::new(),
            aims: Vec::new(),
            least_urgency: Urgency::Minor,
            unknowns: Unknowns::default(),
            curves: Vec::new(),
            weights,
            allowances,
            paces: Vec::new(),
            ignored: Vec::new(),
            focus: Vec::new(),
            measurements: Measurements::default(),
            readings: Vec::new(),
            stirred: Vec::new(),
        }
    }

    pub fn correction(&self, clip: usize, seconds: f64) -> Correction {
        self.unknowns.at(&self.curves[clip].mix(seconds))
    }

    pub fn pursues(&self, aim: usize) -> bool {
        !self.aims[aim].is_dropped && self.aims[aim].urgency >= self.least_urgency
    }

    fn duration_of(&self, sample: usize) -> f32 {
        if self.focus.is_empty() { self.samples[sample].duration } else { FOCUSED_S }
    }

    fn stressed_duration_of(&self, sample: usize) -> f32 {
        self.duration_of(sample) + self.samples[sample].stress_s
    }

    /// Measures what an aim is about, and what can move or has been moved.
    pub fn measure(&mut self) {
        let groups = Group::all()
            .filter(|group| group.side().is_some_and(|side| self.linkage.rig.arms.get(side).is_some()));
        let groups = Vec::from_iter(groups.map(|group| (group, group.segments())));
        let of_sample = |(index, sample): (usize, &Sample)| {
            let aims = Vec::from_iter((0..self.aims.len()).filter(|&aim| self.aims[aim].covers(sample)));
            let is_free = |group: Group| self.unknowns.is_free(&sample.mix, group);
            let is_in_focus = |group: Group| {
                let own = (index, group.side(), group.is_of_hand());
                self.focus
                    .iter()
                    .any(|&(sample, segment)| (sample, Some(segment.side), segment.is_hand()) == own)
            };
            let groups = groups.iter().filter(|(group, _)| self.focus.is_empty() || is_in_focus(*group));
            Vec::from_iter(groups.filter_map(|&(group, segments)| {
                let aims = Vec::from_iter(
                    aims.iter().copied().filter(|&aim| !(self.aims[aim].goal.segments & segments).is_empty()),
                );
                let is_moved = is_free(group)
                    || group.side().map(Group::Wrist).is_some_and(is_free)
                    || !group.is_of_hand() && (!sample.sources.is_empty() || is_free(Group::Props));
                (is_moved || aims.iter().any(|&aim| self.pursues(aim))).then_some((index, group, aims))
            }))
        };
        let wanted = self.samples.par_iter().enumerate().flat_map_iter(of_sample).collect();
        let mut measurements = std::mem::take(&mut self.measurements);
        self.readings = self.read(&mut measurements, wanted);
        self.measurements = measurements;
    }

    /// After a change to the problem, has the solver look again at these segments of a clip.
    pub fn disturb(&mut self, clip: usize, during: [f64; 2], segments: Segments) {
        self.blocks_round(clip, during, segments).into_iter().for_each(|block| self.unknowns.wake(block));
    }

    /// Those that move these segments in and about a span of a clip, and for a long span those of the grips there too.
    pub fn blocks_round(&self, clip: usize, [from, to]: [f64; 2], segments: Segments) -> Vec<BlockId> {
        const ROUND_S: f64 = 0.3;
        let (curve, own) = (&self.curves[clip], Vec::from_iter(segments.iter().map(Group::of)));
        let carriers = own
            .iter()
            .filter_map(|group| group.side())
            .map(Group::Wrist)
            .chain(own.iter().filter(|group| !group.is_of_hand()).map(|_| Group::Props));
        let is_lasting = to - from >= ROUND_S.min(curve.seconds);
        let groups = Vec::from_iter(carriers.chain(own.iter().copied()));
        let is_near = |&index: &usize| (from - ROUND_S..=to + ROUND_S).contains(&curve.time_of(index));
        let of_knot = |index: usize| {
            let knot = self.unknowns.knots[curve.knots[index]];
            groups.iter().flat_map(move |group| knot.blocks(group.index()).take(1 + usize::from(is_lasting)))
        };
        (0..curve.knots.len()).filter(is_near).flat_map(of_knot).collect()
    }

    /// Runs up to this many rounds, and leaves the constraints measured. Before each, `loosen` may free more
    /// unknowns, and says if it did.
    pub fn solve(&mut self, rounds: usize, mut loosen: impl FnMut(&mut Self) -> bool) {
        let (style, mut moved) = (Style::new(self.weights), f32::INFINITY);
        self.stirred.clear();
        self.measure();
        for _ in 0..rounds {
            if loosen(self) {
                self.measure();
            } else if moved < SETTLED {
                break;
            }
            self.stir();
            let (stations, paces) = (self.stations(&style), self.pace_bounds());
            let mut next = least_squares::step(&self.unknowns, &stations, &paces, &self.weights);
            next.clamp(|group, spent_cm, values| self.allowances.clamp(group, spent_cm, values));
            moved = self.try_step(next);
            self.linkage.rig.progress.creep();
        }
        self.stirred.clear();
    }

    fn stir(&mut self) {
        self.stirred = vec![0; self.samples.len()];
        for readings in self.readings.chunk_by(|a, b| a.sample == b.sample) {
            let sample = readings[0].sample;
            let awake: Groups = Group::all()
                .filter(|&group| self.unknowns.is_awake(&self.samples[sample].mix, group))
                .map(Group::bit)
                .sum();
            self.stirred[sample] =
                readings.iter().filter(|own| own.felt() & awake != 0).map(|own| own.group.bit()).sum();
        }
    }

    /// Outside of `solve`, all are.
    fn is_stirred(&self, reading: &Reading) -> bool {
        self.stirred.get(reading.sample).is_none_or(|groups| groups & reading.group.bit() != 0)
    }

    /// The measured constraints that `count`, sample by sample. Within `solve`, only those that the last round could
    /// change.
    pub fn strains(&self, counts: impl Fn(&Strain) -> bool + Sync) -> Vec<Strain<'_>> {
        let of_sample = |readings| self.strains_at(readings).flat_map(|(_, own)| own).filter(&counts);
        self.by_sample().flat_map_iter(of_sample).collect()
    }

    /// For each aim, where it is missed most among these.
    pub fn worst_of<'b>(&self, strains: &[Strain<'b>]) -> Vec<Option<Strain<'b>>> {
        let mut worst: Vec<Option<Strain>> = vec![None; self.aims.len()];
        for (&strain, (aim, _)) in strains.iter().filter_map(|strain| Some((strain, strain.aim?))) {
            worst[aim] = most_by(worst[aim].into_iter().chain([strain]), Strain::miss);
        }
        worst
    }

    fn by_sample(&self) -> impl IndexedParallelIterator<Item = &[Reading]> {
        Vec::from_iter(self.readings.chunk_by(|a, b| a.sample == b.sample)).into_par_iter()
    }

    /// Those of one sample's stirred readings.
    fn strains_at<'b>(
        &'b self,
        readings: &'b [Reading],
    ) -> impl Iterator<Item = (&'b Reading, Vec<Strain<'b>>)> {
        let correction = LazyCell::new(|| self.unknowns.at(&self.samples[readings[0].sample].mix));
        let stirred = readings.iter().filter(|reading| self.is_stirred(reading));
        stirred.map(move |reading| (reading, self.strains_of(reading, &correction)))
    }

    fn strains_of<'b>(&'b self, reading: &'b Reading, correction: &Correction) -> Vec<Strain<'b>> {
        let strain = |(constraint, allowed): (&'b Constraint, f32)| {
            let since =
                constraint.gradient.iter().map(|&(dof, slope)| slope * (correction[dof] - reading.at()[dof]));
            // Of two aims that ask the same, the later is the more particular.
            let pursued = reading.aims.iter().rev().filter(|&&aim| self.pursues(aim));
            let targets = pursued.filter_map(|&aim| Some((aim, (self.aims[aim].goal.target)(constraint)?)));
            Strain {
                sample: reading.sample,
                constraint,
                value: constraint.value + since.sum::<f32>(),
                allowed,
                aim: least_by(targets, |&(aim, target)| {
                    target - 1e-3 * f32::from(self.aims[aim].urgency as u8)
                }),
            }
        };
        reading.constraints().map(strain).collect()
    }

    /// A bound for each constraint, and a pull for each that a goal is about.
    fn residuals<'b>(
        &'b self,
        strains: &[Strain<'b>],
        correction: &Correction,
        reach: &Correction,
    ) -> Vec<Residual<'b>> {
        let (weights, mut residuals) = (&self.weights, Vec::new());
        for strain in strains {
            let Constraint { key, unit, gradient, .. } = strain.constraint;
            let now: f32 = gradient.iter().map(|&(dof, slope)| slope * correction[dof]).sum();
            let furthest: f32 = gradient.iter().map(|&(dof, slope)| slope.abs() * reach[dof]).sum();
            let mut add = |most: f32, weight: f32| {
                let cost = (weight * cm_per(*unit)).powi(2) * self.stressed_duration_of(strain.sample);
                let residual =
                    Residual { offset: strain.value - most - now, gradient, cost, is_one_sided: true };
                residuals.extend(
                    Some(residual).filter(|_| furthest > 0.0 && most - strain.value < furthest / 2.0),
                );
            };
            // Huber's loss, so that what is out of reach pulls steadily and no harder.
            add(strain.allowed, weights.bound / (strain.overshoot() / weights.bound_gives).max(1.0).sqrt());
            if let Some((aim, target)) = strain.aim {
                let (pull, target) = (self.aims[aim].pull as usize, target - margin(*unit));
                let alike = strains
                    .iter()
                    .filter(|other| other.constraint.key == *key && other.value > target)
                    .count();
                let far = ((strain.value - target) * cm_per(*unit) / weights.give_up[pull]).max(1.0);
                add(target, weights.goals[pull] / (far * alike.max(1) as f32).sqrt());
            }
        }
        residuals
    }

    fn stations<'b>(&'b self, style: &'b Style) -> Vec<Station<'b>> {
        let of_sample = |readings: &'b [Reading]| {
            let (sample, seconds) = (&self.samples[readings[0].sample], self.duration_of(readings[0].sample));
            let correction = self.unknowns.at(&sample.mix);
            let reach = self.unknowns.reach(&sample.mix);
            let mut residuals = style.of_sample(self.linkage, &self.unknowns, sample, seconds);
            residuals.extend(
                self.strains_at(readings).flat_map(|(_, own)| self.residuals(&own, &correction, &reach)),
            );
            Station { mix: sample.mix.clone(), seconds, residuals }
        };
        let is_awake = |readings: &&[Reading]| {
            Group::all().any(|group| self.unknowns.is_awake(&self.samples[readings[0].sample].mix, group))
        };
        let mut stations: Vec<Station> = self.by_sample().filter(is_awake).map(of_sample).collect();
        stations.extend(self.curves.iter().flat_map(|curve| style.of_curve(&self.unknowns, curve)));
        stations
    }

    /// What the solver has left of all costs, for choosing between starts.
    pub fn cost(&mut self) -> f32 {
        self.unknowns.blocks.iter_mut().for_each(|block| block.is_asleep = false);
        let style = Style::new(self.weights);
        self.stations(&style).iter().map(|station| station.cost(&self.unknowns) as f32).sum()
    }
}
