//! A set's mend as a problem for the solver.

use super::case::{Case, is_same, is_same_kind};
use super::layout::{add_curves, add_sample, add_samples, charge_slides, find_contacts, find_likenesses};
use super::loosening::{Loosening, Tier};
use super::reasons::{self, Reason};
use super::{Options, guessing, rehearsal};
use crate::Result;
use crate::math::runs;
use crate::model::{Clip, Limb, NodeId, Pair, Segment, Segments};
use crate::posing::{Correction, Draft, Linkage};
use crate::rules::{Blame, Finding, Goal};
use crate::solve::{Aim, Problem, Strain, Unknowns, Urgency, Weights, terms};
use std::ops::RangeInclusive;

/// For each tier.
pub const ROUNDS: usize = 10;

/// The sample and segment at which an aim is missed most.
pub type Moment = Option<(usize, Segment)>;

/// What an aim is for.
#[derive(Clone)]
pub enum Origin {
    Finding(Box<Finding>),
    /// The cut that shows of a finding's overlap.
    Cut(Box<Finding>),
    /// By its place in the list.
    Check(usize),
    /// A listed check that the mend has made worse.
    Harm,
    Touch,
}

impl Origin {
    pub fn is_of(&self, finding: &Finding) -> bool {
        matches!(self, Self::Finding(own) if is_same(own, finding))
    }
}

pub struct Solving<'a> {
    pub problem: Problem<'a>,
    /// For each aim: what it is for, and why it was missed when it was last pursued.
    pub origins: Vec<(Origin, Option<Reason>)>,
    pub drafts: &'a [Draft<'a>],
    /// As they were before any cut was aimed at.
    pub uncut: Unknowns,
    sources: Vec<&'a Clip>,
    options: &'a Options,
    loosening: Loosening,
}

impl<'a> Solving<'a> {
    pub fn new(
        linkage: &'a Linkage<'a>,
        cases: &[Case<'a>],
        drafts: &'a [Draft<'a>],
        options: &'a Options,
        kept: &[NodeId],
    ) -> Result<Self> {
        let mut problem = Problem::new(linkage, options.weights, options.allowances(linkage.rig));
        let held = add_curves(&mut problem, cases, options);
        charge_slides(&mut problem, drafts);
        for (index, case) in cases.iter().enumerate().filter(|(_, case)| case.has_work()) {
            add_samples(&mut problem, index, case, &drafts[index].clip);
        }
        find_likenesses(&mut problem);
        find_contacts(&mut problem);
        let holds = |case: &Case| {
            Pair::from_fn(|side| {
                case.track.0[side].holds.iter().map(|hold| case.latest.seconds_of(&hold.frames)).collect()
            })
        };
        let spread = |case: &Case| {
            (options.spread_frames as f64 / case.latest.fps / crate::solve::Curve::SPACING_S).round() as usize
        };
        let loosening = Loosening::new(
            linkage,
            &problem.allowances,
            kept,
            held,
            cases.iter().map(holds).collect(),
            cases.iter().map(spread).collect(),
        );
        let sources = cases.iter().map(|case| case.asked.clip).collect();
        let mut solving = Self {
            problem,
            origins: Vec::new(),
            drafts,
            uncut: Unknowns::default(),
            sources,
            options,
            loosening,
        };
        for (index, case) in cases.iter().enumerate() {
            for finding in case.guessed.iter().filter(|finding| case.wants(finding)) {
                if let Some(urgency) = case.urgency_of(finding) {
                    solving.aim_at(index, case, finding, urgency);
                }
            }
            for touch in &case.asked.touches {
                let goal = Goal { moves_hand: touch.moves_hand, ..terms::touching(touch.segment) };
                solving.add_aim(Aim::new(goal, index, touch.during, Urgency::Need), Origin::Touch);
            }
            let clip = &drafts[index].clip;
            for (place, (check, row)) in case.scheduled(clip)?.iter().zip(case.rows(clip)?).enumerate() {
                if let (Some(goal), Some(worst)) =
                    (check.check.goal(), row.worst_at_s.filter(|_| row.failing_frames > 0))
                {
                    add_sample(&mut solving.problem, index, case, clip, worst);
                    solving.add_aim(Aim::new(goal, index, check.during, Urgency::Need), Origin::Check(place));
                }
            }
        }
        Ok(solving)
    }

    pub fn add_aim(&mut self, aim: Aim<'a>, origin: Origin) -> bool {
        let Some(during) = self.options.within(aim.during) else { return false };
        self.problem.disturb(aim.clip, during, aim.goal.segments);
        self.problem.aims.push(Aim { during, ..aim });
        self.origins.push((origin, None));
        true
    }

    /// Says whether the solver can do anything about a finding.
    pub fn aim_at(&mut self, index: usize, case: &Case<'a>, finding: &Finding, urgency: Urgency) -> bool {
        let Some(goal) = finding.worst.goal else { return false };
        self.add_sample(index, case, finding.worst.seconds, Segments::NONE);
        let mut goal = goal(&finding.worst);
        goal.moves_hand = goal.moves_hand && !case.is_in_borrowed_grip(finding);
        if urgency == Urgency::Remedy {
            // It undoes one small harm. The goal may be about more, such as every overlap of the two hands.
            let harmed = Some(goal.segments & finding.worst.segments).filter(|own| !own.is_empty());
            goal.segments = harmed.unwrap_or(goal.segments);
            // Often only the wrist can free a palm. If it may not, every digit of the grip ends up held still.
            goal.moves_hand &= goal.segments.iter().all(|segment| segment.limb == Limb::Palm);
        }
        // An arm that moves costs no contact and no grip, so its fault is worth removing wherever it shows.
        let is_seen_arm = finding.worst.blame == Blame::Arm && finding.worst.on_screen;
        let pull = if is_seen_arm { urgency.max(Urgency::Need) } else { urgency };
        let aim = Aim { pull, ..Aim::new(goal, index, finding.span(), urgency) };
        self.add_aim(aim, Origin::Finding(finding.clone().into()))
    }

    pub fn aims_at(&self, clip: usize, finding: &Finding) -> impl Iterator<Item = usize> {
        let is_at =
            move |&aim: &usize| self.problem.aims[aim].clip == clip && self.origins[aim].0.is_of(finding);
        (0..self.origins.len()).filter(is_at)
    }

    pub fn add_sample(&mut self, index: usize, case: &Case<'a>, seconds: f64, segments: Segments) -> bool {
        let is_new = add_sample(&mut self.problem, index, case, &self.drafts[index].clip, seconds);
        self.problem.disturb(index, [seconds; 2], if is_new { segments } else { Segments::NONE });
        is_new
    }

    /// By how much each aim is missed at worst, in cm.
    pub fn misses(&self) -> Vec<f32> {
        self.worst_misses().iter().map(|own| own.as_ref().map_or(0.0, Strain::miss)).collect()
    }

    pub fn worst_misses(&self) -> Vec<Option<Strain<'_>>> {
        self.problem.worst_of(&self.problem.strains(|strain| strain.miss() > 0.0))
    }

    pub fn reach_aims(&mut self) {
        rehearsal::rehearse(self);
        self.problem.focus.clear();
        self.disturb_aims(|_| true);
        self.climb();
        rehearsal::give_up_trapped(self);
        self.uncut = self.problem.unknowns.clone();
    }

    /// Minor aims wait for the others, or they could lead an elbow round to the side that those cannot use. Answers with
    /// the misses before their turn.
    pub fn climb(&mut self) -> Vec<f32> {
        self.climb_for(Urgency::Optional..=Urgency::Remedy);
        let misses = self.misses();
        if self.problem.aims.iter().any(|aim| aim.urgency == Urgency::Minor && !aim.is_dropped) {
            self.climb_for(Urgency::Minor..=Urgency::Minor);
        }
        misses
    }

    /// Frees one tier after another, for as long as such an aim is missed.
    fn climb_for(&mut self, urgencies: RangeInclusive<Urgency>) {
        self.problem.least_urgency = *urgencies.start();
        self.problem.measure();
        for tier in Tier::ALL {
            let misses = self.misses().into_iter().zip(&self.problem.aims);
            let are_missed =
                Vec::from_iter(misses.map(|(cm, aim)| cm > 0.0 && urgencies.contains(&aim.urgency)));
            self.loosening.tier = tier;
            if tier > Tier::Joints && self.problem.focus.is_empty() && !urgencies.contains(&Urgency::Minor) {
                self.stress_near_misses();
            }
            let is_news = self.loosening.loosen(&mut self.problem);
            if is_news || tier == Tier::Joints || are_missed.contains(&true) {
                self.disturb_aims(|aim| are_missed[aim]);
                self.settle(ROUNDS);
            }
        }
        self.problem.least_urgency = Urgency::Minor;
    }

    /// A finding is told by its worst moment, but costs are summed over time, and a few frames cannot outweigh a change
    /// to a whole grip. So the moment at which one that is seen is only just missed counts for longer. Says
    /// whether there are any.
    pub fn stress_near_misses(&mut self) -> bool {
        let Weights { near_miss_cm, stress_s, .. } = self.problem.weights;
        let near = |(aim, own): (usize, Option<Strain>)| {
            let is_seen = matches!(&self.origins[aim].0, Origin::Finding(finding) if finding.worst.on_screen);
            let is_remedy = self.problem.aims[aim].urgency == Urgency::Remedy;
            let is_near =
                |own: &Strain| own.miss() < near_miss_cm[usize::from(own.constraint.key.segment.is_hand())];
            let own = own.filter(|own| is_seen && !is_remedy && is_near(own));
            own.filter(|own| !self.loosening.drags_grip(&self.problem, own)).map(|own| own.sample)
        };
        let samples = Vec::from_iter(self.worst_misses().into_iter().enumerate().map(near));
        samples.iter().flatten().for_each(|&sample| self.problem.samples[sample].stress_s += stress_s);
        self.disturb_aims(|aim| samples[aim].is_some());
        samples.iter().any(Option::is_some)
    }

    /// Says whether there were any.
    pub fn drop_aims(&mut self, is_hopeless: impl Fn(usize, &Aim) -> bool) -> bool {
        let dropped = Vec::from_iter(
            self.problem
                .aims
                .iter()
                .enumerate()
                .map(|(index, aim)| !aim.is_dropped && is_hopeless(index, aim)),
        );
        if !dropped.contains(&true) {
            return false;
        }
        // An aim's reason can be read only while it still pulls.
        self.note_reasons();
        self.problem.aims.iter_mut().zip(&dropped).for_each(|(aim, is_dropped)| aim.is_dropped |= is_dropped);
        self.disturb_aims(|aim| dropped[aim]);
        true
    }

    pub fn disturb_aims(&mut self, is_chosen: impl Fn(usize) -> bool) {
        for index in (0..self.origins.len()).filter(|&index| is_chosen(index)) {
            let aim = &self.problem.aims[index];
            self.problem.disturb(aim.clip, aim.during, aim.goal.segments);
        }
    }

    pub fn settle(&mut self, rounds: usize) {
        self.problem.solve(rounds, |problem| self.loosening.loosen(problem));
    }

    /// Solves with the first tier alone, and leaves all awake for the next.
    pub fn settle_joints(&mut self) {
        (self.loosening.tier, self.problem.least_urgency) = (Tier::Joints, Urgency::Optional);
        self.settle(ROUNDS);
        self.disturb_aims(|_| true);
    }

    /// Another clip has the same finding from the same cause, so one change serves both.
    pub fn recurs(&self, aim: usize) -> bool {
        let Origin::Finding(own) = &self.origins[aim].0 else { return false };
        let is_alike = |other: &Finding| other.cause == own.cause && is_same_kind(own, other);
        self.origins.iter().zip(&self.problem.aims).any(|((origin, _), other)| {
            other.clip != self.problem.aims[aim].clip
                && matches!(origin, Origin::Finding(other) if is_alike(other))
        })
    }

    /// Gives up the aims that are about these segments at this time.
    pub fn give_up(&mut self, clip: usize, [from, to]: [f64; 2], segments: Segments, reason: &str) {
        for (aim, (_, noted)) in self.problem.aims.iter_mut().zip(&mut self.origins) {
            let is_there = aim.clip == clip && aim.during[0] <= to && from <= aim.during[1];
            if is_there
                && aim.goal.segments.without(segments).is_empty()
                && aim.during[1] - aim.during[0] <= to - from + 1.0
            {
                (aim.is_dropped, *noted) = (true, Some(Reason::throughout(reason)));
            }
        }
        self.problem.disturb(clip, [from, to], segments);
    }

    fn note_reasons(&mut self) {
        let reasons =
            reasons::of_aims(&self.problem, &self.loosening.is_kept).into_iter().zip(&self.problem.aims);
        for ((_, kept), (reason, aim)) in self.origins.iter_mut().zip(reasons) {
            *kept = if aim.is_dropped { kept.take() } else { reason };
        }
    }

    /// A long finding can come apart as it is mended. What blocks its worst moment says nothing of the other pieces, so
    /// each of those gets an aim of its own to be explained by.
    fn aim_at_remnants(&mut self, index: usize, case: &Case<'a>) {
        for finding in &case.findings {
            let missed =
                self.aims_at(index, finding).filter_map(|aim| Some((aim, self.origins[aim].1.as_ref()?)));
            let missed = Vec::from_iter(missed);
            if !missed.is_empty() && !missed.iter().any(|(_, reason)| reason.explains(finding)) {
                self.aim_at(index, case, finding, self.problem.aims[missed[0].0].urgency);
            }
        }
    }

    /// For each clip, why its aims were missed.
    pub fn reasons(&mut self, cases: &[Case<'a>]) -> Vec<Vec<(Origin, Reason)>> {
        self.note_reasons();
        let known = self.origins.len();
        cases.iter().enumerate().for_each(|(index, case)| self.aim_at_remnants(index, case));
        if self.origins.len() > known {
            self.problem.measure();
            self.note_reasons();
        }
        let mut all = vec![Vec::new(); self.drafts.len()];
        for ((origin, reason), aim) in self.origins.iter().zip(&self.problem.aims) {
            all[aim.clip].extend(reason.clone().map(|reason| (origin.clone(), reason)));
        }
        all
    }

    /// The clips, with this share of the whole change.
    pub fn corrected(&self, strength: f32) -> Vec<Clip> {
        let of_clip = |(index, draft): (usize, &Draft)| {
            let mut draft = draft.clone();
            self.problem
                .samples
                .iter()
                .filter(|sample| sample.clip == index)
                .for_each(|sample| draft.pin_moment(sample.seconds));
            guessing::weaken(&mut draft, self.sources[index], |_| strength);
            let times = Vec::from_iter(draft.clip.frames.iter().map(|frame| frame.seconds));
            let correction = |at: f32| {
                let (frame, share) = (at as usize, f64::from(at.fract()));
                let seconds = times[frame] + share * (times[(frame + 1).min(times.len() - 1)] - times[frame]);
                self.problem.correction(index, seconds).scaled(strength)
            };
            for frames in runs((0..times.len()).map(|frame| correction(frame as f32) != Correction::NONE)) {
                draft.change(frames, |at, poser| {
                    poser.pose = self.problem.linkage.around(&poser.pose).corrected(&correction(at));
                });
            }
            draft.clip
        };
        self.drafts.iter().enumerate().map(of_clip).collect()
    }
}
