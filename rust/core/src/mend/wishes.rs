//! What is asked of each frame, whether by a list of checks or by findings.

use super::edit::HandEdit;
use super::pins;
use super::pops::Pop;
use crate::checks::pop::Speed;
use crate::checks::{Remedy, Scheduled};
use crate::findings::body_of;
use crate::math::PRINTED_S;
use crate::measure::Body;
use crate::measure::anatomy::{Bounded, Rule};
use crate::measure::view::GIVE_CM;
use crate::model::{Clip, Digit, Names, Pair, Rig, Segments, Side};
use serde::Deserialize;
use std::ops::RangeInclusive;

const ARM_RULES: [&str; 7] = [
    "elbow_height",
    "elbow_bend",
    "wrist_bend",
    "wrist_range",
    "forearm_rotation",
    "wrist_twist",
    "forearm_twist",
];

/// Some segments are to stay out of the weapon.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Clear {
    pub segments: Segments,
    pub body: Body,
    pub max_cm: f32,
    /// Pads may press deeper where the eye does not see it.
    pub hidden_press: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Wish {
    /// By their place in `ARM_RULES`.
    arm_rules: [bool; ARM_RULES.len()],
    pub digits: [bool; 5],
    pub clear: Vec<Clear>,
    /// The arm is to stay out of the other.
    pub apart: bool,
    pub hides_sleeve: bool,
    pub off_near_plane: bool,
    /// Where the hand belongs.
    pub pin: Option<HandEdit>,
    /// The frame whose hold a pin restores. The contact that the hand has there is the animator's own.
    pub anchor: Option<usize>,
    /// A hold or a contact forbids any other move of the wrist.
    pub is_kept: bool,
}

pub type Wishes = Vec<Pair<Wish>>;

/// The keys of a finding that a mend needs.
#[derive(Debug, Clone, Deserialize)]
pub struct Chosen {
    rule: String,
    side: Option<Side>,
    subject: String,
    from_s: f64,
    to_s: f64,
    bone: String,
    segments: Names,
    limit: f32,
    unit: String,
}

impl Wish {
    pub fn covers(&self, rule: Rule) -> bool {
        let of_arm =
            || ARM_RULES.iter().zip(self.arm_rules).any(|(name, is_on)| is_on && *name == rule.name());
        rule.digit().map_or_else(of_arm, |digit| self.digits[digit as usize])
    }

    pub fn has_arm_rules(&self) -> bool {
        self.arm_rules.contains(&true)
    }

    pub fn clears(&self, segments: Segments) -> impl Iterator<Item = &Clear> {
        self.clear.iter().filter(move |clear| !(clear.segments & segments).is_empty())
    }

    pub fn join(&mut self, other: &Self) {
        let flags = self.arm_rules.iter_mut().chain(&mut self.digits);
        flags.zip(other.arm_rules.iter().chain(&other.digits)).for_each(|(own, other)| *own |= other);
        self.clear.extend(&other.clear);
        self.apart |= other.apart;
        self.hides_sleeve |= other.hides_sleeve;
        self.off_near_plane |= other.off_near_plane;
        self.is_kept |= other.is_kept;
        self.pin = self.pin.or(other.pin);
    }

    fn add_clear(&mut self, side: Side, clear: Clear) {
        let segments = clear.segments & Segments::of_side(side);
        match self.clear.iter_mut().find(|other| **other == Clear { segments: other.segments, ..clear }) {
            Some(other) => other.segments = other.segments | segments,
            None => self.clear.extend((!segments.is_empty()).then_some(Clear { segments, ..clear })),
        }
    }
}

/// The range that a mend aims for, a little inside the limits, and the range that it may not leave.
#[derive(Debug, Clone, Copy)]
pub struct Ranges {
    pub aim: Option<[f32; 2]>,
    pub kept: [f32; 2],
}

impl Ranges {
    /// `before` is the value that the animator left.
    pub fn new(now: &Bounded, before: Option<f32>, wish: &Wish) -> Self {
        let margin =
            if now.rule == Rule::ElbowHeight { 0.8 } else { 1.5f32.min((now.most - now.least) / 2.0) };
        let inside = [now.least + margin, now.most - margin];
        let kept = before.map_or(inside, |value| [inside[0].min(value), inside[1].max(value)]);
        Self { aim: wish.covers(now.rule).then_some(inside), kept }
    }
}

pub fn add_checks(rig: &Rig, clip: &Clip, checks: &[Scheduled], wishes: &mut Wishes) {
    for check in checks {
        let (remedy, frames) = (check.check.remedy(), frames_of(clip, check));
        pins::of_check(rig, clip, check, frames.clone(), wishes);
        for (frame, side) in frames.flat_map(|frame| rig.sides().map(move |side| (frame, side))) {
            let wish = &mut wishes[frame][side];
            match remedy {
                Remedy::Anatomy { sides, fingers } if sides.0[side] => {
                    wish.arm_rules.fill(true);
                    wish.digits = wish.digits.map(|is_on| is_on || fingers);
                }
                Remedy::Clear { segments, body, max_cm } => {
                    wish.add_clear(side, Clear { segments, body, max_cm, hidden_press: false })
                }
                Remedy::Unseen { segments } => wish.add_clear(side, unnoticed(rig, segments)),
                Remedy::Hold { side: kept, .. } | Remedy::Contact { side: kept, .. } => {
                    wish.is_kept |= kept == side
                }
                Remedy::SleeveEnd(sides) => wish.hides_sleeve |= sides.0[side],
                Remedy::NearPlane => wish.off_near_plane = true,
                _ => {}
            }
        }
    }
}

pub fn pops_of_checks(clip: &Clip, checks: &[Scheduled]) -> Vec<Pop> {
    let of_check = |check: &Scheduled| match check.check.remedy() {
        Remedy::Pop { nodes, limit } => nodes
            .into_iter()
            .map(|node| Pop { node, against: None, limit, frames: frames_of(clip, check) })
            .collect(),
        _ => Vec::new(),
    };
    checks.iter().flat_map(of_check).collect()
}

fn frames_of(clip: &Clip, check: &Scheduled) -> RangeInclusive<usize> {
    let covered = || (0..clip.frames.len()).filter(|&frame| check.covers(clip.frames[frame].seconds));
    covered().next().unwrap_or(0)..=covered().next_back().unwrap_or(0)
}

fn unnoticed(rig: &Rig, segments: Segments) -> Clear {
    Clear { segments, body: body_of(rig), max_cm: GIVE_CM, hidden_press: true }
}

pub fn of_findings(rig: &Rig, clip: &Clip, findings: &[Chosen]) -> Wishes {
    let mut wishes = vec![Pair::<Wish>::default(); clip.frames.len()];
    for side in rig.sides() {
        let is_slip = |finding: &&Chosen| finding.rule == "slip" && finding.side == Some(side);
        let slips: Vec<_> = findings.iter().filter(is_slip).map(|finding| finding.frames(clip)).collect();
        pins::of_slips(rig, clip, side, &slips, &mut wishes);
    }
    for finding in findings {
        let segments = Segments::ALL.filter(|segment| finding.segments.0.contains(&segment.to_string()));
        let digit = Digit::ALL.into_iter().find(|digit| finding.subject.starts_with(digit.name()));
        let is_own =
            |side: &Side| finding.side.is_none_or(|own| own == *side) || finding.rule == "hand_in_hand";
        for side in rig.sides().filter(is_own) {
            for wish in wishes[finding.frames(clip)].iter_mut().map(|wishes| &mut wishes[side]) {
                match (finding.rule.as_str(), digit) {
                    ("pop" | "slip", _) => {}
                    ("clipping", _) => wish.add_clear(side, unnoticed(rig, segments)),
                    ("hand_in_hand", _) => wish.apart = true,
                    ("sleeve_end", _) => wish.hides_sleeve = true,
                    ("near_plane", _) => wish.off_near_plane = true,
                    (_, Some(digit)) => wish.digits[digit as usize] = true,
                    (rule, None) => {
                        // A finding on the wrist's line stands for its range too.
                        let is_meant =
                            |name: &str| name == rule || (rule, name) == ("wrist_bend", "wrist_range");
                        wish.arm_rules
                            .iter_mut()
                            .zip(ARM_RULES)
                            .for_each(|(is_on, name)| *is_on |= is_meant(name));
                    }
                }
            }
        }
    }
    wishes
}

pub fn pops_of_findings(rig: &Rig, clip: &Clip, findings: &[Chosen]) -> Vec<Pop> {
    let movers = crate::findings::pops::movers(rig);
    let pop = |finding: &Chosen| {
        let is_named = |mover: &&crate::findings::pops::Mover| rig.skeleton.name(mover.node) == finding.bone;
        let mover = movers.iter().filter(is_named).find(|mover| mover.subject == finding.subject)?;
        let cm_per_s = if finding.unit == "cm/s" { finding.limit } else { mover.limit.cm_per_s };
        let limit = Speed { cm_per_s, ..mover.limit };
        Some(Pop { node: mover.node, against: mover.against, limit, frames: finding.frames(clip) })
    };
    findings.iter().filter(|finding| finding.rule == "pop").filter_map(pop).collect()
}

impl Chosen {
    /// The frames from the last before it starts to the first after it ends.
    fn frames(&self, clip: &Clip) -> RangeInclusive<usize> {
        let last = clip.frames.partition_point(|frame| frame.seconds < self.to_s - PRINTED_S);
        let last = last.min(clip.frames.len() - 1);
        clip.frame_before(self.from_s + PRINTED_S).min(last)..=last
    }
}
