//! A set's mend as a problem for the solver.

use super::case::{Case, is_same};
use super::layout::{add_curves, add_sample, add_samples, find_likenesses};
use super::loosening::{Loosening, Tier};
use super::{Options, guessing, reasons};
use crate::Result;
use crate::math::{most_by, runs};
use crate::model::{Clip, Digit, Limb, NodeId, Pair, Segment, Segments};
use crate::posing::{Correction, Draft, Linkage};
use crate::rules::{Finding, Goal, Unit};
use crate::solve::{Aim, Problem, Strain, Urgency, Weights, cm_per, terms};

/// For each tier.
const ROUNDS: usize = 10;
/// A miss that a few more rounds would make up.
const SLIGHT_CM: f32 = 0.08;

/// What an aim is for.
#[derive(Clone)]
pub enum Origin {
    Finding(Box<Finding>),
    /// By its place in the list.
    Check(usize),
    /// A listed check that the mend has made worse.
    Harm,
    Touch,
}

pub struct Solving<'a> {
    pub problem: Problem<'a>,
    /// For each aim: what it is for, and why it was missed when it was last pursued.
    pub origins: Vec<(Origin, Option<String>)>,
    pub drafts: &'a [Draft<'a>],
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
        let mut problem = Problem::new(linkage, Weights::MEND, options.allowances(linkage.rig));
        let held = add_curves(&mut problem, cases, options);
        for (index, case) in cases.iter().enumerate().filter(|(_, case)| case.has_work()) {
            add_samples(&mut problem, index, case, &drafts[index].clip);
        }
        find_likenesses(&mut problem);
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
        let mut solving = Self { problem, origins: Vec::new(), drafts, sources, options, loosening };
        for (index, case) in cases.iter().enumerate() {
            for finding in case.guessed.iter().filter(|finding| case.wants(finding)) {
                let is_needed = finding.is_error || case.asked.is_strict;
                if !is_needed && case.is_hidden_press(finding) {
                    continue;
                }
                solving.aim_at(
                    index,
                    case,
                    finding,
                    if is_needed { Urgency::Need } else { Urgency::Optional },
                    true,
                );
            }
            for touch in &case.asked.touches {
                let goal = Goal { moves_hand: touch.moves_hand, ..terms::touching(touch.segment) };
                solving.add_aim(goal, index, touch.during, Urgency::Need, Origin::Touch);
            }
            let clip = &drafts[index].clip;
            for (place, (check, row)) in case.scheduled(clip)?.iter().zip(case.rows(clip)?).enumerate() {
                if let (Some(goal), Some(worst)) =
                    (check.check.goal(), row.worst_at_s.filter(|_| row.failing_frames > 0))
                {
                    add_sample(&mut solving.problem, index, case, clip, worst);
                    solving.add_aim(goal, index, check.during, Urgency::Need, Origin::Check(place));
                }
            }
        }
        Ok(solving)
    }

    pub fn add_aim(
        &mut self,
        goal: Goal<'a>,
        clip: usize,
        span: [f64; 2],
        urgency: Urgency,
        origin: Origin,
    ) -> bool {
        let Some(during) = self.options.within(span) else { return false };
        self.problem.disturb(clip, during, goal.segments);
        self.problem.aims.push(Aim::new(goal, clip, during, urgency));
        self.origins.push((origin, None));
        true
    }

    /// Says whether the solver can do anything about a finding.
    pub fn aim_at(
        &mut self,
        index: usize,
        case: &Case<'a>,
        finding: &Finding,
        urgency: Urgency,
        may_move_hand: bool,
    ) -> bool {
        let Some(goal) = finding.worst.goal else { return false };
        self.add_sample(index, case, finding.worst.seconds, Segments::NONE);
        let mut goal = goal(&finding.worst);
        goal.moves_hand &= may_move_hand;
        self.add_aim(goal, index, finding.span(), urgency, Origin::Finding(finding.clone().into()))
    }

    pub fn tries_at(&self, clip: usize, finding: &Finding) -> usize {
        let aims = self.origins.iter().zip(&self.problem.aims).filter(|(_, aim)| aim.clip == clip);
        aims.filter(|((origin, _), _)| matches!(origin, Origin::Finding(own) if is_same(own, finding)))
            .count()
    }

    pub fn add_sample(&mut self, index: usize, case: &Case<'a>, seconds: f64, segments: Segments) -> bool {
        let is_new = add_sample(&mut self.problem, index, case, &self.drafts[index].clip, seconds);
        self.problem.disturb(index, [seconds; 2], if is_new { segments } else { Segments::NONE });
        is_new
    }

    /// By how much each aim is missed at worst, in cm.
    pub fn misses(&self) -> Vec<f32> {
        let mut misses = vec![0f32; self.problem.aims.len()];
        for strain in self.problem.strains() {
            strain.aim.into_iter().for_each(|(aim, _)| misses[aim] = misses[aim].max(strain.miss()));
        }
        misses
    }

    pub fn reach_aims(&mut self) {
        self.rehearse();
        self.problem.focus.clear();
        self.disturb_aims(|_| true);
        self.climb();
    }

    /// A hand is not worth bending for a warning that takes a large change, or that would stay. So hands are first
    /// solved at their worst moments alone, which is quick.
    fn rehearse(&mut self) {
        /// As the weights measure it: about half a cm of the wrist, or 20° of a finger.
        const LARGE: f32 = 0.8;
        const LARGE_DEG: f32 = 20.0;
        const TRIES: usize = 2;
        self.problem.measure();
        let mut worst: Vec<Option<Strain>> = vec![None; self.origins.len()];
        for strain in self.problem.strains().filter(|strain| strain.constraint.key.segment.is_hand()) {
            strain.aim.into_iter().for_each(|(aim, _)| {
                worst[aim] = most_by(worst[aim].into_iter().chain([strain]), Strain::miss)
            });
        }
        // A thumb's hinges have no fixed plane. One that seems far out of it is more often rigged so, and then
        // none of its angles can be trusted.
        let thumb_of = |&Strain { constraint: own, .. }: &Strain| {
            let is_hinge = matches!(own.key.segment.limb, Limb::Phalanx(Digit::Thumb, 1..));
            (is_hinge && own.unit == Unit::Degrees).then_some(own.key.segment.side)
        };
        let is_far_out = |strain: &Strain| {
            strain.constraint.unit == Unit::Degrees && strain.miss() > LARGE_DEG * cm_per(Unit::Degrees)
        };
        let unsure =
            Vec::from_iter(worst.iter().flatten().filter(|strain| is_far_out(strain)).filter_map(thumb_of));
        // The direction of a last bone is only estimated, from the skin on it.
        let is_of_last_bone = |Segment { side, limb }| matches!(limb, Limb::Phalanx(digit, bone) if self.problem.linkage.rig.arms[side].bone_of(Limb::Phalanx(digit, bone + 1)).is_none());
        let is_large = |strain: Strain| {
            let ease = strain
                .constraint
                .gradient
                .iter()
                .map(|&(dof, slope)| (slope / self.problem.weights.of(dof)).powi(2));
            let is_unseen = |(aim, _): (usize, f32)| matches!(&self.origins[aim].0, Origin::Finding(own) if !own.worst.on_screen);
            strain.constraint.unit == Unit::Cm && strain.miss() > LARGE * ease.sum::<f32>().sqrt()
                || is_of_last_bone(strain.constraint.key.segment)
                    && strain.constraint.key.rule == "finger_sideways"
                    && is_far_out(&strain)
                    && strain.aim.is_some_and(is_unseen)
                || thumb_of(&strain).is_some_and(|side| unsure.contains(&side))
        };
        let are_large = Vec::from_iter(worst.iter().map(|strain| strain.is_some_and(is_large)));
        let moments = Vec::from_iter(
            worst.iter().map(|own| own.map(|own| (own.sample, own.constraint.key.segment.side))),
        );
        self.drop_optional(|aim| are_large[aim]);
        for _ in 0..TRIES {
            let pursued = moments.iter().zip(&self.problem.aims).filter(|(_, aim)| !aim.is_dropped);
            self.problem.focus = pursued.filter_map(|(moment, _)| *moment).collect();
            if self.problem.focus.is_empty() {
                return;
            }
            self.climb();
            let mut strained = self.misses();
            let mut harms = Vec::new();
            let broken = self.problem.strains().filter(|strain| strain.overshoot() > SLIGHT_CM);
            for strain @ Strain { sample, constraint, .. } in broken {
                let is_to_blame = |&aim: &usize| {
                    let own = self.problem.aims[aim].goal.segments;
                    moments[aim] == Some((sample, constraint.key.segment.side))
                        && own.contains(constraint.key.segment)
                };
                for aim in (0..moments.len()).filter(is_to_blame) {
                    strained[aim] = f32::INFINITY;
                    harms.push((aim, reasons::of_broken_bound(&self.problem, &strain)));
                }
            }
            if !self.drop_optional(|aim| strained[aim] > SLIGHT_CM) {
                return;
            }
            for (aim, reason) in harms.into_iter().filter(|(aim, _)| self.problem.aims[*aim].is_dropped) {
                self.origins[aim].1.get_or_insert(reason);
            }
            (0..self.problem.unknowns.blocks.len()).for_each(|block| self.problem.unknowns.reset(block));
        }
    }

    /// Frees one tier after another, for as long as an aim is missed.
    fn climb(&mut self) {
        self.problem.measure();
        for tier in Tier::ALL {
            let misses = self.misses();
            self.loosening.tier = tier;
            let is_news = self.loosening.loosen(&mut self.problem);
            if is_news || tier == Tier::Joints || misses.iter().any(|&cm| cm > 0.0) {
                self.disturb_aims(|aim| misses[aim] > 0.0);
                self.settle(ROUNDS);
            }
        }
    }

    /// Of those about a hand. Says whether there were any.
    fn drop_optional(&mut self, is_hopeless: impl Fn(usize) -> bool) -> bool {
        self.note_reasons();
        let is_of_hand = |aim: &Aim| aim.goal.segments.iter().any(|segment| segment.is_hand());
        let is_optional = |aim: &Aim| aim.urgency == Urgency::Optional && !aim.is_dropped && is_of_hand(aim);
        let dropped = Vec::from_iter(
            self.problem.aims.iter().enumerate().map(|(index, aim)| is_optional(aim) && is_hopeless(index)),
        );
        self.problem.aims.iter_mut().zip(&dropped).for_each(|(aim, is_dropped)| aim.is_dropped |= is_dropped);
        self.disturb_aims(|aim| dropped[aim]);
        dropped.contains(&true)
    }

    fn disturb_aims(&mut self, is_chosen: impl Fn(usize) -> bool) {
        for index in (0..self.origins.len()).filter(|&index| is_chosen(index)) {
            let aim = &self.problem.aims[index];
            self.problem.disturb(aim.clip, aim.during, aim.goal.segments);
        }
    }

    pub fn settle(&mut self, rounds: usize) {
        self.problem.solve(rounds, |problem| self.loosening.loosen(problem));
    }

    /// Gives up the aims that are about these segments at this time.
    pub fn give_up(&mut self, clip: usize, [from, to]: [f64; 2], segments: Segments, reason: &str) {
        for (aim, (_, noted)) in self.problem.aims.iter_mut().zip(&mut self.origins) {
            let is_there = aim.clip == clip && aim.during[0] <= to && from <= aim.during[1];
            if is_there
                && aim.goal.segments.without(segments).is_empty()
                && aim.during[1] - aim.during[0] <= to - from + 1.0
            {
                (aim.is_dropped, *noted) = (true, Some(reason.into()));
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

    /// For each clip, why its aims were missed.
    pub fn reasons(&mut self) -> Vec<Vec<(Origin, String)>> {
        self.note_reasons();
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
