//! The moments at which a clip is tested: every frame, and between frames as finely as the motion needs.

use crate::geometry::Bounds;
use crate::math::turn_between;
use crate::model::{
    Clip, ClipSample, HIDDEN_SCALE, NodeId, Pair, Parts, Pose, Posed, Rig, Segment, Segments,
};
use glam::Vec3;
use rayon::prelude::*;
use std::ops::RangeInclusive;

/// No segment near the weapon moves further than this against it from one test to the next. It is about a
/// finger's radius, so nothing passes through a finger unseen.
const STEP_CM: f32 = 1.0;
/// No skin is further than this from its segment's axis.
const SKIN_CM: f32 = 7.0;
const MOST_STEPS: u32 = 64;
/// A pose read between two frames is kept if blending would put a joint further off than this.
const BLEND_CM: f32 = 0.05;
const BLEND_DEG: f32 = 0.5;

/// How finely a moment divides the clip. A check is tested at moments up to its own grain.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grain {
    Frame,
    /// Halfway, and wherever the animation leaves the straight path between two frames.
    Coarse,
    Fine,
}

impl Grain {
    pub fn finest(between_frames: bool) -> Self {
        if between_frames { Self::Fine } else { Self::Frame }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Moment {
    pub seconds: f64,
    /// The frame at or before it.
    pub frame: usize,
    pub grain: Grain,
    /// The segments that need testing for contact. The others are as good as where a frame has them.
    pub moving: Segments,
    /// For each arm, the parts that it needs testing against.
    pub passing: Pair<Parts>,
}

impl Moment {
    /// A pose on its own.
    pub const STILL: Self = Self {
        seconds: 0.0,
        frame: 0,
        grain: Grain::Frame,
        moving: Segments::ALL,
        passing: Pair([Parts::ALL; 2]),
    };

    pub fn nearest_frame(&self, clip: &Clip) -> usize {
        let is_past_half = |next: &ClipSample| {
            next.seconds - self.seconds < self.seconds - clip.frames[self.frame].seconds - 1e-9
        };
        self.frame + usize::from(clip.frames.get(self.frame + 1).is_some_and(is_past_half))
    }
}

/// Calls `read` at each moment up to `finest`, in parallel, and returns the answers in order of time.
pub fn sweep<T: Send>(
    rig: &Rig,
    clip: &Clip,
    finest: Grain,
    read: impl Fn(&Posed, &Moment) -> T + Sync,
) -> Vec<(Moment, T)> {
    sweep_frames(rig, clip, &Vec::from_iter(0..clip.frames.len()), Grain::Frame..=finest, read)
}

/// The same on some frames, each with the step after it, at the moments of these grains.
pub fn sweep_frames<T: Send>(
    rig: &Rig,
    clip: &Clip,
    frames: &[usize],
    grains: RangeInclusive<Grain>,
    read: impl Fn(&Posed, &Moment) -> T + Sync,
) -> Vec<(Moment, T)> {
    let of_frame = |&frame: &usize| {
        let answer = |moment: Moment| {
            (moment, read(&rig.posed(&clip.pose_at(moment.seconds, &rig.skeleton)), &moment))
        };
        let moments = moments_of(rig, clip, frame, *grains.end()).into_iter();
        let answers: Vec<_> = moments.filter(|moment| grains.contains(&moment.grain)).map(answer).collect();
        rig.progress.step();
        answers
    };
    rig.progress.expect(frames.len());
    frames.par_iter().with_max_len(1).flat_map_iter(of_frame).collect()
}

/// A frame, and the moments up to `finest` between it and the next.
fn moments_of(rig: &Rig, clip: &Clip, frame: usize, finest: Grain) -> Vec<Moment> {
    let mut moments = vec![Moment { seconds: clip.frames[frame].seconds, frame, ..Moment::STILL }];
    if finest > Grain::Frame && frame + 1 < clip.frames.len() {
        moments.extend(moments_after(rig, clip, frame).into_iter().filter(|moment| moment.grain <= finest));
    }
    moments
}

fn moments_after(rig: &Rig, clip: &Clip, frame: usize) -> Vec<Moment> {
    let path: Vec<Posed> = clip.step(frame).map(|sample| rig.posed(&sample.pose)).collect();
    let passes = passes_along(&path);
    let (first, last) = (&clip.frames[frame], &clip.frames[frame + 1]);
    let detours = &clip.between[frame];
    let moves = !detours.is_empty() || differs(rig, &first.pose, &last.pose, 0.5, 3.0);
    let finest = passes
        .iter()
        .map(|pass| pass.steps)
        .fold(1 + u32::from(moves), u32::max)
        .max(if detours.is_empty() { 1 } else { 16 });
    let moment = |step: u32| {
        let seconds = first.seconds + (last.seconds - first.seconds) * f64::from(step) / f64::from(finest);
        let (mut moving, mut passing) = (Segments::NONE, Pair([Parts::NONE; 2]));
        for pass in passes.iter().filter(|pass| step.is_multiple_of(finest / pass.steps)) {
            moving = moving | Segments::from_iter([pass.segment]);
            passing[pass.segment.side].add(pass.parts);
        }
        let is_read = detours.iter().any(|sample| (sample.seconds - seconds).abs() < 1e-7);
        let grain = if 2 * step == finest || is_read { Grain::Coarse } else { Grain::Fine };
        (grain == Grain::Coarse || !moving.is_empty()).then_some(Moment {
            seconds,
            frame,
            grain,
            moving,
            passing,
        })
    };
    (1..finest).filter_map(moment).collect()
}

/// A segment that travels against something nearby.
struct Pass {
    segment: Segment,
    /// None for the other hand.
    parts: Parts,
    /// A power of two.
    steps: u32,
}

/// Those that take more than one step.
fn passes_along(path: &[Posed]) -> Vec<Pass> {
    let rig = path[0].rig;
    let pieces = rig
        .weapon
        .iter()
        .flat_map(|weapon| weapon.outlines())
        .map(|(node, part, bounds)| (node, Parts::only(part), bounds, Segments::ALL));
    let hands = rig.arms.iter().map(|arm| {
        (
            arm.hand,
            Parts::NONE,
            Bounds::of(arm.joints(&rig.idle).of_hand()),
            Segments::of_side(arm.side.other()),
        )
    });
    let (mut passes, mut axes) = (Vec::new(), Vec::new());
    for (node, parts, bounds, segments) in pieces.chain(hands) {
        let to_obstacle: Vec<_> = path.iter().map(|posed| posed.carried(Some(node)).inverse()).collect();
        for segment in segments.iter() {
            let places = path
                .iter()
                .zip(&to_obstacle)
                .filter_map(|(posed, undo)| Some(posed.axis(segment)?.map(|end| undo.transform_point3(end))));
            axes.clear();
            axes.extend(places);
            let moved = near_travel(
                &axes,
                &bounds,
                if segment.limb > crate::model::Limb::Palm { 2.0 } else { SKIN_CM },
            );
            let steps = ((moved / STEP_CM).ceil() as u32).min(MOST_STEPS).next_power_of_two();
            passes.extend((steps > 1).then_some(Pass { segment, parts, steps }));
        }
    }
    passes
}

/// The longest path of any stretch of an axis that comes within `skin` of the bounds.
fn near_travel(axes: &[[Vec3; 2]], bounds: &Bounds, skin: f32) -> f32 {
    let Some(&[from, to]) = axes.first() else { return 0.0 };
    // No stretch goes further than both ends, and less than a step needs no test between frames.
    let of_end = |end: usize| axes.windows(2).map(|pair| pair[0][end].distance(pair[1][end])).sum::<f32>();
    if of_end(0).max(of_end(1)) < STEP_CM {
        return 0.0;
    }
    let stretches = (from.distance(to) / 5.0).ceil().clamp(1.0, 16.0);
    let margin = skin + from.distance(to) / stretches / 2.0;
    let travel = |station: u32| {
        let places = axes.iter().map(|[from, to]| from.lerp(*to, station as f32 / stretches));
        let length: f32 = places.clone().zip(places.clone().skip(1)).map(|(a, b)| a.distance(b)).sum();
        let ends: f32 = places
            .clone()
            .take(1)
            .chain(places.clone().next_back())
            .map(|place| bounds.distance(place))
            .sum();
        if (ends - length) / 2.0 < margin { length } else { 0.0 }
    };
    (0..=stretches as u32).map(travel).fold(0.0, f32::max)
}

fn watched(rig: &Rig) -> impl Iterator<Item = NodeId> {
    let bones =
        rig.arms.iter().flat_map(|arm| arm.bones().map(|(_, bone)| bone).chain(arm.twists.iter().copied()));
    bones
        .chain(rig.weapon.iter().flat_map(|weapon| weapon.outlines().map(|(node, ..)| node)))
        .chain(rig.eye.follows)
}

/// Whether any node that matters is further apart than this in two poses.
pub fn differs(rig: &Rig, a: &Pose, b: &Pose, cm: f32, degrees: f32) -> bool {
    watched(rig).any(|node| {
        let is_shown = a.size(node).min(b.size(node)) >= HIDDEN_SCALE * rig.idle.size(node);
        is_shown
            && (a.at(node).distance(b.at(node)) > cm
                || turn_between(rig.skeleton.turn(a, node), rig.skeleton.turn(b, node)) > degrees)
    })
}

/// Keeps each sample that the clip's present samples do not predict, and says which were kept.
pub fn refine(rig: &Rig, clip: &mut Clip, samples: Vec<ClipSample>) -> Vec<bool> {
    let is_news = |sample: &ClipSample| {
        differs(rig, &clip.pose_at(sample.seconds, &rig.skeleton), &sample.pose, BLEND_CM, BLEND_DEG)
    };
    let kept: Vec<bool> = samples.par_iter().map(is_news).collect();
    samples
        .into_iter()
        .zip(&kept)
        .filter(|(_, kept)| **kept)
        .for_each(|(sample, _)| clip.add_between(sample));
    kept
}

/// How many frames of a clip's new version differ from the old by more than rounding.
pub fn changed_frames(rig: &Rig, old: &Clip, new: &Clip) -> usize {
    let pairs = old.frames.iter().zip(&new.frames);
    pairs.filter(|(old, new)| differs(rig, &old.pose, &new.pose, 0.005, 0.02)).count()
}
