//! Settling a hand on the weapon, as a problem of one pose for the solver.

use super::report::skin_grip;
use super::styles::Seat;
use crate::Result;
use crate::contacts::{Imprint, TOUCHING_CM};
use crate::error::{refuse, require_within};
use crate::math::least_by;
use crate::measure::Body;
use crate::measure::clearance::{Obstacle, least_gap};
use crate::measure::grip::remoteness;
use crate::measure::view::{GIVE_CM, seen_clipping};
use crate::model::{Digit, Limb, Pose, Posed, Rig, Segment, Segments, Side};
use crate::posing::{Correction, Dof, Group, Linkage, Poser, SHIFT};
use crate::rules::{Constraint, Goal, anatomy, clearance, hand_in_hand};
use crate::solve::terms::{Allowances, gaps_under};
use crate::solve::{Aim, Curve, Problem, Sample, Urgency, Weights};
use glam::Vec3;
use rayon::prelude::*;
use std::borrow::Cow;

/// A pad that the animator left this near the surface is meant to touch it.
const MEANT_CM: f32 = 1.2;
const PAD: &str = "pad";

/// How much of an arm a fit moves and minds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Digits,
    /// The arm may go on breaking its rules as far as it does now, and no further.
    Hand,
    Arm,
}

#[derive(Clone, Copy)]
pub struct Fit {
    pub side: Side,
    pub extent: Extent,
    pub press_cm: f32,
    pub minds_other_hand: bool,
    /// The segments whose pads are to rest on the surface.
    pub resting: Segments,
    /// Those that may not press, as the eye would see them sink in.
    pub lifted: Segments,
    /// A hand to copy: this one touches where that does, and may be as deep.
    model: Option<Imprint>,
    pub weights: Weights,
}

impl Fit {
    pub fn new(side: Side, extent: Extent, press_cm: f32, minds_other_hand: bool) -> Self {
        Self {
            side,
            extent,
            press_cm,
            minds_other_hand,
            resting: Segments::NONE,
            lifted: Segments::NONE,
            model: None,
            weights: Weights::GRIP,
        }
    }

    pub fn like(model: Imprint, extent: Extent, minds_other_hand: bool) -> Self {
        Self {
            resting: model.touching,
            model: Some(model),
            ..Self::new(model.side, extent, GIVE_CM, minds_other_hand)
        }
    }

    fn resting_within(self, posed: &Posed, reach: impl Fn(Limb) -> f32) -> Self {
        let obstacles = &[Obstacle::Props, Obstacle::OtherArm][..1 + usize::from(self.minds_other_hand)];
        let is_near = |segment: Segment| {
            let reach = reach(segment.limb);
            reach > 0.0 && least_gap(posed, segment, obstacles, reach, |gap| gap.on_pad).is_some()
        };
        Self { resting: self.segments().filter(|segment| segment.is_hand() && is_near(segment)), ..self }
    }

    /// Rests on the surface what a style wants there.
    pub fn touching(self, posed: &Posed, seat: &Seat) -> Self {
        self.resting_within(posed, |limb| match limb {
            Limb::Phalanx(digit, _) if posed.rig.arms[self.side].is_last_phalanx(limb) => {
                2.0 * MEANT_CM * seat.aims.of(digit).touch[2].min(1.0)
            }
            Limb::Phalanx(digit, bone) if seat.aims.of(digit).touch[usize::from(bone)] > 0.0 => MEANT_CM,
            Limb::Palm if seat.heel.is_some() => 3.0 * MEANT_CM,
            _ => 0.0,
        })
    }

    /// The overlap of a palm that stays would only twist the thumb.
    fn segments(&self) -> Segments {
        Segments::of_side(self.side).filter(|segment| match self.extent {
            Extent::Digits => segment.limb > Limb::Phalanx(Digit::Thumb, 0),
            Extent::Hand => segment.is_hand(),
            Extent::Arm => true,
        })
    }

    /// The palm takes the whole press, and fingers less.
    fn target(&self, each: &Constraint) -> Option<f32> {
        let (rule, segment) = (each.key.rule, each.key.segment);
        let share = if segment.limb <= Limb::Phalanx(Digit::Thumb, 0) { 0.9 } else { 0.4 };
        let may_press = each.key.variant == 1 && !self.lifted.contains(segment);
        let press = if may_press { (self.press_cm - GIVE_CM).max(0.0) * share } else { 0.0 };
        let copied = self.model.map_or(0.0, |model| model.allowed_cm(segment));
        match rule {
            hand_in_hand::NAME => Some(self.model.map_or(0.0, |model| model.in_other_hand_cm).max(GIVE_CM)),
            _ if segment.side != self.side => None,
            clearance::CLIPPING => self
                .segments()
                .contains(segment)
                .then_some(copied.max(0.85 * self.press_cm.min(GIVE_CM) + press)),
            _ if self.model.is_some() => None,
            _ => (anatomy::is_joint_rule(rule) && (segment.is_hand() || self.extent == Extent::Arm))
                .then_some(each.limit - 0.5),
        }
    }

    /// The best correction from this start, and its cost. Overlap starts soft, so that a hand can work its way out.
    pub fn solve(self, rig: &Rig, pose: &Pose, start: &Correction) -> (Correction, f32) {
        const STIFFNESS: [(f32, usize); 3] = [(0.15, 7), (0.4, 7), (1.0, 14)];
        let (linkage, side) = (Linkage::new(rig), self.side);
        let weights = self.weights;
        let mut problem =
            Problem::new(&linkage, weights, Allowances { swing_deg: 90.0, ..Allowances::default() });
        let knot = problem.unknowns.add_knot();
        for dof in Dof::all().filter(|&dof| dof.group().side() == Some(side) && linkage.has(dof)) {
            let block = problem.unknowns.knots[knot].own[dof.group().index()];
            problem.unknowns.blocks[block].values[dof.slot()] = start[dof];
            match dof.group() {
                Group::Arm(_) if dof.is_shift() => {}
                Group::Arm(_) | Group::Wrist(_) if self.extent == Extent::Digits => {}
                _ => _ = problem.unknowns.free(block, dof),
            }
        }
        problem.curves.push(Curve::new(vec![knot], 0.0));
        problem.samples.push(Sample::new(rig, 0, Cow::Borrowed(pose), problem.curves[0].mix(0.0)));
        problem.ignored.extend(["sleeve_end", "near_plane"]);
        problem.ignored.extend(Some(hand_in_hand::NAME).filter(|_| !self.minds_other_hand));
        let minded = if self.minds_other_hand { Segments::ALL } else { Segments::of_side(side) };
        let rests = Goal::new(self.resting, |each| {
            (each.key.rule == PAD).then_some(if self.model.is_some() {
                0.75 * TOUCHING_CM
            } else {
                GIVE_CM / 2.0
            })
        })
        .measuring(move |at, _| match self.model {
            Some(_) => gaps_under(at, PAD, self.resting, false, |_| true),
            None => gaps_under(at, PAD, self.resting, self.minds_other_hand, |gap| gap.on_pad),
        });
        problem.aims.push(Aim::new(
            Goal::new(minded, move |each| self.target(each)),
            0,
            [0.0; 2],
            Urgency::Need,
        ));
        problem.aims.push(Aim::new(rests, 0, [0.0; 2], Urgency::Optional));
        for (share, rounds) in STIFFNESS {
            let Weights { goals: [minor, optional, need, remedy], bound, .. } = weights;
            problem.weights = Weights {
                goals: [minor, optional * share.sqrt(), need * share, remedy],
                bound: bound * share,
                ..weights
            };
            problem.disturb(0, [0.0; 2], Segments::ALL);
            problem.solve(rounds, |_| false);
        }
        (problem.correction(0, 0.0), problem.cost())
    }

    /// Settles the hand from each start, and takes the best. Then the press is taken back wherever it shows.
    pub fn settle(mut self, poser: &mut Poser, starts: &[Correction]) -> f32 {
        let (rig, pose) = (poser.rig, poser.pose.clone());
        let linkage = Linkage::new(rig);
        let solved: Vec<_> = starts.par_iter().map(|start| self.solve(rig, &pose, start)).collect();
        let (mut best, cost) = least_by(solved, |(_, cost)| *cost).unwrap_or((Correction::NONE, 0.0));
        while self.press_cm > GIVE_CM {
            let cuts = seen_clipping(
                &rig.posed(&linkage.around(&pose).corrected(&best)),
                Segments::of_side(self.side),
            );
            let seen = Segments::from_iter(cuts.pixels.iter().map(|pixel| pixel.segment));
            let more = if seen.without(self.lifted).is_empty() && !seen.is_empty() {
                beside(self.lifted)
            } else {
                seen
            };
            if more.without(self.lifted).is_empty() {
                break;
            }
            self.lifted = self.lifted | more;
            best = self.solve(rig, &pose, &best).0;
        }
        poser.assume(linkage.around(&pose).corrected(&best));
        cost
    }
}

/// The segments that are joined to these.
fn beside(segments: Segments) -> Segments {
    let inner = |segment: Segment| match segment.limb {
        Limb::Phalanx(digit, bone @ 1..) => Segment { limb: Limb::Phalanx(digit, bone - 1), ..segment },
        _ => Segment { limb: Limb::Palm, ..segment },
    };
    Segments::from_iter(segments.iter().map(inner))
        | Segments::ALL.filter(|segment| segments.contains(inner(segment)))
}

/// Starts with the hand drawn back from its palm's side, and moved toward its fingers, by these cm.
pub fn backed_off(posed: &Posed, side: Side, moves: &[(f32, f32)]) -> Vec<Correction> {
    let hand = &posed.joints[side];
    let start = |&(off, along): &(f32, f32)| {
        shifted(posed, side, hand.hand_direction() * along - hand.palm_normal() * off)
    };
    moves.iter().map(start).collect()
}

/// A start with the hand moved this way in lab space.
pub fn shifted(posed: &Posed, side: Side, way: Vec3) -> Correction {
    let shift = posed.rig.skeleton.turn(posed.pose, posed.rig.arms[side].hand).conjugate() * way;
    let mut start = Correction::NONE;
    SHIFT.for_each(|axis| start[Group::Wrist(side).dof(axis)] = shift[axis]);
    start
}

pub fn require_fittable(posed: &Posed, side: Side, press_cm: f32) -> Result<()> {
    super::require_grasping(posed, side)?;
    require_within("press_cm", press_cm, 0.0..=2.0)?;
    Body::Skin.require(posed.rig).map(drop)
}

pub fn require_near(posed: &Posed, side: Side) -> Result<()> {
    const NEAR_CM: f32 = 6.0;
    let gap = skin_grip(posed, side).gap;
    if gap > NEAR_CM {
        refuse!(
            "The {} hand is {gap:.1} cm from the weapon, too far to hold it. Place it with fit_hold and a mark, \
             such as \"grip\" or \"support\".",
            side.word()
        );
    }
    Ok(())
}

/// Refits the present hold. The hand keeps its place on the weapon as nearly as it can.
pub fn refit(poser: &mut Poser, side: Side, press_cm: f32) -> Result<()> {
    let before = poser.pose.clone();
    let posed = &poser.rig.posed(&before);
    require_fittable(posed, side, press_cm)?;
    require_near(posed, side)?;
    // A palm further off than this is pinching.
    let reach = |limb| if limb == Limb::Palm { 2.5 * MEANT_CM } else { MEANT_CM };
    let fit = Fit::new(side, Extent::Hand, press_cm, lies_over_other_hand(posed, side))
        .resting_within(posed, reach);
    // Skin that is past the middle of a grip would be pushed out on the wrong side, so some starts back off.
    let moves = [(0.0, 0.0), (1.0, 0.0), (2.0, 0.0), (3.2, 0.0), (1.2, 1.2), (1.2, -1.2)];
    fit.settle(poser, &backed_off(posed, side, &moves));
    let holds = |poser: &Poser| super::report::of_hold(posed, poser, side, press_cm).ok;
    if holds(poser) {
        return Ok(());
    }
    // Every start can end in a trap, so those between them are tried. A digit that may press slips past the middle
    // of a grip more easily, so the press comes last.
    let between =
        [(0.5, 0.0), (1.5, 0.0), (2.6, 0.0), (0.6, 0.6), (0.6, -0.6), (2.0, 0.8), (2.0, -0.8), (1.0, 0.3)];
    let mut again = Poser::new(posed.rig, &before);
    Fit { press_cm: press_cm.min(GIVE_CM), ..fit }.settle(&mut again, &backed_off(posed, side, &between));
    if press_cm > GIVE_CM {
        fit.settle(&mut again, &[Correction::NONE]);
    }
    if holds(&again) {
        poser.assume(again.pose);
    }
    Ok(())
}

/// On a pistol one hand wraps the other. The inner one is fitted as if the outer were not there.
pub fn lies_over_other_hand(posed: &Posed, side: Side) -> bool {
    let apart = |other: Side| posed.joints[side].palm_centre().distance(posed.joints[other].palm_centre());
    posed
        .other(side)
        .is_some_and(|other| apart(other) < 15.0 && remoteness(posed, side) > remoteness(posed, other))
}
