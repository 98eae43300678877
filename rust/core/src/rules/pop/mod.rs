//! Nothing jumps from one frame to the next.

mod removal;

use super::*;
use crate::contacts::{Placement, STILL_CM};
use crate::detect::Words;
use crate::error::refuse;
use crate::math::{most_by, rounded, shortest, turn_between};
use crate::measure::motion::{Break, breaks, turn_path};
use crate::measure::timeline::{Grain, Moment};
use crate::model::{Clip, ClipSample, Names, NodeId, Pose, Posed, Side, Weapon};
use crate::posing::Draft;
use glam::{Quat, Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::Deserialize;
use std::ops::Range;

pub const RULE: Rule =
    Rule { check: Some((&["pop"], parser::<Given>)), over_clip: Some(faults), ..Rule::NONE };

pub const MAX_CM_PER_S: f32 = 300.0;
pub const MAX_DEG_PER_S: f32 = 1500.0;

#[derive(Debug, Clone, Copy, Default)]
pub struct Speed {
    pub cm_per_s: f32,
    pub deg_per_s: f32,
}

impl Speed {
    /// How fast something gets from the frame before `frame` to it. With `between_frames`, a swing out and back
    /// on the way counts too, such as a quaternion key with its sign flipped makes.
    pub fn arriving_at(
        clip: &Clip,
        frame: usize,
        between_frames: bool,
        place: impl Fn(&Pose) -> (Vec3, Quat),
    ) -> Self {
        let Some(before) = frame.checked_sub(1) else { return Self::default() };
        let (start, end) = (&clip.frames[before], &clip.frames[frame]);
        let (from, seconds) = (place(&start.pose), (end.seconds - start.seconds) as f32);
        let samples = clip.between[before].iter().filter(|_| between_frames).chain([end]);
        let speeds = samples.map(|sample| place(&sample.pose)).map(|(at, turn)| Self {
            cm_per_s: at.distance(from.0) / seconds,
            deg_per_s: turn_between(turn, from.1) / seconds,
        });
        speeds.fold(Self::default(), Self::max)
    }

    pub fn max(self, other: Self) -> Self {
        Self { cm_per_s: self.cm_per_s.max(other.cm_per_s), deg_per_s: self.deg_per_s.max(other.deg_per_s) }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Given {
    bones: Option<Names>,
    max_cm_per_s: Option<f32>,
    max_deg_per_s: Option<f32>,
}

struct Pop<'a> {
    clip: &'a Clip,
    nodes: Vec<NodeId>,
    limit: Speed,
    between_frames: bool,
}

impl Keys for Given {
    fn build<'a>(&self, target: Target<'a>) -> Built<'a> {
        let nodes: Vec<NodeId> = match &self.bones {
            Some(names) => {
                names.0.iter().map(|name| target.rig.require_node(name)).collect::<crate::Result<_>>()?
            }
            None => target.rig.arms.iter().map(|arm| arm.hand).collect(),
        };
        if nodes.is_empty() {
            refuse!("The 'pop' check lists no bones, so nothing would be measured.");
        }
        let limit = Speed {
            cm_per_s: self.max_cm_per_s.unwrap_or(MAX_CM_PER_S),
            deg_per_s: self.max_deg_per_s.unwrap_or(MAX_DEG_PER_S),
        };
        Ok(Box::new(Pop {
            clip: target.require_clip("pop")?,
            nodes,
            limit,
            between_frames: target.between_frames,
        }))
    }
}

impl Check for Pop<'_> {
    fn read(&self, posed: &Posed, moment: &Moment) -> Reading {
        let speed = |&node: &NodeId| {
            let place = |pose: &Pose| (pose.at(node), posed.rig.skeleton.turn(pose, node));
            Speed::arriving_at(self.clip, moment.frame, self.between_frames, place)
        };
        let fastest = self.nodes.iter().map(speed).fold(Speed::default(), Speed::max);
        let turn = Reading::at_most(fastest.deg_per_s, self.limit.deg_per_s, 1, MAX_DEG_PER_S);
        Reading::at_most(fastest.cm_per_s, self.limit.cm_per_s, 2, MAX_CM_PER_S)
            .with_turn("worst_deg_per_s", turn)
    }

    fn grain(&self) -> Grain {
        Grain::Frame
    }

    fn remove_pops(&self, frames: Range<usize>, draft: &mut Draft) -> bool {
        self.nodes.iter().for_each(|&node| removal::slow_down(draft, node, self.limit, frames.clone()));
        true
    }
}

/// A break in one mover's path.
#[derive(Debug, Clone)]
pub struct Found {
    pub mover: Mover,
    pub at: Break,
    /// The offset is in degrees, not in cm.
    is_turn: bool,
    /// The frames are in place, and it swings away between two of them, as a flipped quaternion makes it.
    pub is_between: bool,
}

/// The least break that is noticed, in cm and in degrees.
fn noticed(kind: Kind) -> [f32; 2] {
    match kind {
        Kind::Weapon | Kind::Hand => [2.0, 20.0],
        Kind::Arm => [4.0, 45.0],
        Kind::Digit => [3.0, 45.0],
        // Hammers and selectors flick over in one frame.
        Kind::Part => [2.0, f32::INFINITY],
    }
}

fn breaks_of(survey: &Survey, mover: &Mover) -> Vec<Found> {
    let (rig, clip, [least_cm, least_deg]) = (survey.rig, survey.clip, noticed(mover.kind));
    let place = |sample: &ClipSample| mover.place(rig, &sample.pose);
    let (path, turns): (Vec<Vec3>, Vec<Quat>) = clip.frames.iter().map(place).unzip();
    let degrees = |to: Quat, from: Quat| shortest(to * from.conjugate()).map(f32::to_degrees);
    let turned = Vec::from_iter(turn_path(&turns).into_iter().map(|turned| turned.map(f32::to_degrees)));
    let found = |at, is_turn, is_between| Found { mover: mover.clone(), at, is_turn, is_between };
    let mut all = Vec::from_iter(breaks(&path, least_cm).into_iter().map(|at| found(at, false, false)));
    all.extend(breaks(&turned, least_deg).into_iter().map(|at| found(at, true, false)));
    for frame in (1..path.len()).filter(|_| survey.between_frames) {
        let places = Vec::from_iter(clip.between[frame - 1].iter().map(place));
        let shifts = Vec::from_iter(places.iter().map(|place| place.0 - path[frame - 1]));
        let swings = Vec::from_iter(places.iter().map(|place| degrees(place.1, turns[frame - 1])));
        for (is_turn, offsets, path, least) in
            [(false, shifts, &path, least_cm), (true, swings, &turned, least_deg)]
        {
            let least = 2.0 * path[frame].distance(path[frame - 1]).max(least);
            let offset = most_by(offsets, |offset| offset.length()).filter(|offset| offset.length() > least);
            all.extend(offset.map(|offset| found(Break { frames: frame..frame, offset }, is_turn, true)));
        }
    }
    let mut arrivals = FxHashSet::default();
    all.retain(|each| arrivals.insert(each.at.frames.start));
    all
}

/// The clip's pops, and the frames on which it cuts from one clip of a long take to the next.
pub fn pops_and_cuts(survey: &Survey) -> (Vec<Found>, Vec<usize>) {
    let movers = Mover::all(survey.rig);
    let mut all: Vec<Found> = movers.par_iter().flat_map_iter(|mover| breaks_of(survey, mover)).collect();
    let mut cuts =
        Vec::from_iter(all.iter().filter(|found| is_cut(survey, found, &all)).map(|f| f.at.frames.start));
    cuts.sort_unstable();
    cuts.dedup();
    for index in (0..all.len()).rev() {
        let found = &all[index];
        let drags = |other: &Found| found.mover.is_dragged_by(&other.mover) && found.at.meets(&other.at);
        let is_shown = |frame: usize| found.mover.is_shown(survey.rig, &survey.clip.frames[frame].pose);
        let is_at_cut = cuts.iter().any(|cut| (found.at.frames.start..=found.at.frames.end).contains(cut));
        let is_drawn = (found.at.frames.start - 1..=found.at.frames.end).all(is_shown);
        if is_at_cut || !is_drawn || is_meant(survey, found) || all[..index].iter().any(drags) {
            all.remove(index);
        }
    }
    (all, cuts)
}

/// In a long take, a cut moves several things at once and for good, each by a different amount or all by far.
fn is_cut(survey: &Survey, found: &Found, all: &[Found]) -> bool {
    const LONG_TAKE_S: f64 = 2.5;
    const FAR_CM: f32 = 15.0;
    let is_jump =
        |each: &&Found| each.at.frames == found.at.frames && each.at.frames.is_empty() && !each.is_between;
    let jumps = || all.iter().filter(is_jump);
    let main = Vec::from_iter(jumps().filter(|each| matches!(each.mover.kind, Kind::Weapon | Kind::Hand)));
    let is_far = main.iter().any(|each| !each.is_turn && each.at.offset.length() > FAR_CM);
    let regrips = jumps().any(|each| matches!(each.mover.kind, Kind::Digit | Kind::Part));
    let is_cut = match main.len() {
        0 => false,
        1 => survey.is_alone() && regrips,
        _ => survey.is_alone() || is_far || regrips,
    };
    is_cut
        && survey.clip.seconds() >= LONG_TAKE_S
        && !main.iter().any(|each| each.mover.kind == Kind::Weapon && is_meant(survey, each))
}

fn is_meant(survey: &Survey, found: &Found) -> bool {
    const LONGEST_STROKE_CM: f32 = 16.0;
    let (rig, Break { frames, offset }) = (survey.rig, &found.at);
    let barrel = rig.weapon.as_ref().map_or(Vec3::Y, Weapon::ahead);
    let is_short = offset.length() < if found.is_turn { 45.0 } else { LONGEST_STROKE_CM };
    let keeps_hold = |side: Side, node: NodeId| {
        let at = |frame: usize| Placement::of(&survey.posed(frame), side, node).knuckle;
        let slid =
            (frames.start..=frames.end).map(|frame| at(frame).distance(at(frame - 1))).fold(0.0, f32::max);
        slid < if found.is_turn { STILL_CM } else { offset.length() / 2.0 }
            && survey.touching(side, frames.start - 1).nodes.contains(&node)
    };
    match (found.mover.kind, found.mover.side) {
        _ if found.is_between => false,
        // Fingers snap open and shut.
        (Kind::Digit, _) => frames.is_empty(),
        // An elbow is flung about by a fast hand.
        (Kind::Arm, Some(side)) => {
            let hand = |frame: usize| survey.clip.frames[frame].pose.at(rig.arms[side].hand);
            let step =
                (frames.start..=frames.end).map(|at| hand(at).distance(hand(at - 1))).fold(0.0, f32::max);
            step > if found.is_turn { 2.0 * noticed(Kind::Arm)[0] } else { offset.length() / 2.0 }
        }
        // A hand goes with the weapon that it holds, and a part with the hand that holds it.
        (Kind::Hand, Some(side)) => rig.weapon.as_ref().is_some_and(|weapon| keeps_hold(side, weapon.node)),
        (Kind::Part, _) if rig.sides().any(|side| keeps_hold(side, found.mover.node)) => true,
        // A bolt cycles.
        (Kind::Part, _) => is_short && found.mover.against.is_some() && offset.cross(barrel).length() < 0.5,
        // A gun recoils.
        (Kind::Weapon, _) => {
            let kick =
                offset.normalize_or_zero().dot(if found.is_turn { barrel.cross(Vec3::Z) } else { -barrel });
            let is_shot = Words::of(&survey.clip.name).mention("shot");
            is_short && (kick > 0.85 || is_shot && (kick > 0.3 || frames.start == 1))
        }
        _ => false,
    }
}

fn faults(survey: &Survey) -> Vec<Fault> {
    let of_pop = |found: &Found| {
        let (mover, Break { frames, offset }) = (&found.mover, &found.at);
        let (size, fps) = (offset.length(), survey.clip.fps as f32);
        let least = noticed(mover.kind)[usize::from(found.is_turn)];
        let [before, after] =
            [frames.start - 1, frames.start].map(|at| survey.inspect(at, |at| mover.fault(at)));
        let jump = if found.is_turn { format!("flips {size:.0}°") } else { format!("jumps {size:.1} cm") };
        let number = rounded(survey.clip.scene_frame(after.seconds) as f32, 1);
        let fault = Fault {
            check: "pop",
            rule: "pop",
            value: size * fps,
            limit: least * fps,
            unit: if found.is_turn { "deg/s" } else { "cm/s" },
            excess: (1.0 + (size / least).log2()).min(4.0),
            what: format!("{} {jump} on the way to frame {number}.", mover.phrase),
            advice: "Look there for a stray key, a flipped quaternion or a constraint that switches.".into(),
            first_guess: Some((Precedence::Pop, removal::first_guess)),
            ..if before.on_screen && !after.on_screen { before } else { after }
        };
        // A prop's part is parked and fetched out of sight on purpose.
        let last = Fault { seconds: survey.clip.frames[frames.end].seconds, excess: 0.0, ..fault.clone() };
        (fault.on_screen || mover.kind != Kind::Part).then_some([fault, last])
    };
    pops_and_cuts(survey).0.iter().filter_map(of_pop).flatten().collect()
}
