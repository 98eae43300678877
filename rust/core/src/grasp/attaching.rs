//! Putting a loose weapon on a bone of arms that are already posed for it.
//!
//! A game attaches a weapon's file to a bone, but each engine turns axes its own way. So the likely attachments
//! are tried, and the one that best fills the hand is taken. If none does, the weapon's shape places it.

use crate::Result;
use crate::detect::{Seat, Words, sockets};
use crate::error::refuse;
use crate::geometry::{Bounds, Solid};
use crate::math::{frame_along, least_by, mean, most_by, rotation_of, square_or_any, unit};
use crate::measure::silhouette::{Face, Handles, Silhouette, upright_axes};
use crate::model::{IdleSource, Joints, NodeId, Pieces, Pose, Rig};
use glam::{Affine3A, IVec3, Mat3, Quat, Vec3};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// A finger's joints are about this far from what it holds.
const FLESH_CM: f32 = 0.9;
/// A hand whose joints miss that by less than this, on average, holds the weapon.
const HELD_CM: f32 = 1.0;
/// A place that only the shape suggests has to fit this much better than one that the files give.
const BY_SHAPE_CM: f32 = 0.6;
const LENGTHS_CM: std::ops::Range<f32> = 8.0..250.0;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SeatArgs {
    /// The weapon's names, which may tell a gun from a blade, and which stance is for it.
    name: String,
    /// Where its own origin is, in Blender's world.
    origin: Vec3,
    /// The nodes that carry it now.
    carriers: Vec<NodeId>,
    bone: Option<String>,
    seat: Option<Seat>,
    /// This seat is kept unless it points the weapon the wrong way.
    usual: Option<Seat>,
    is_gun: Option<bool>,
}

#[derive(Serialize)]
pub struct Seated {
    pub bone: String,
    pub seat: Seat,
    /// The stance whose idle it is placed in.
    pub stance: usize,
    /// It is where the files put it, and a hand closes round it there.
    pub is_sure: bool,
}

struct Loose {
    solid: Solid,
    /// Right, along the barrel or blade, and up or toward the edge.
    axes: Mat3,
    /// The middle of what the hand takes.
    grip: Vec3,
    length: f32,
    is_gun: bool,
}

struct Trial {
    stance: usize,
    bone: NodeId,
    seat: Seat,
    motion: Affine3A,
    misfit: f32,
}

/// `faces` are in Blender's world, and the matrix takes them from there to their place in the bone's own space.
pub fn seat(rig: &Rig, faces: &[Face], args: SeatArgs) -> Result<(Affine3A, Seated)> {
    let faces: Vec<Face> =
        faces.iter().map(|face| face.map(|corner| rig.from_world.transform_point3(corner))).collect();
    let is_sound = faces.iter().flatten().all(|corner| corner.is_finite());
    let Some(loose) = is_sound.then(|| Loose::new(&faces, &args)).flatten() else {
        refuse!("The weapon's meshes have no size, or a vertex that is not a number.");
    };
    let stated = args.bone.as_deref().map(|name| rig.require_node(name)).transpose()?;
    let own: Pieces = args.carriers.iter().map(|&node| (node, Vec::new())).collect();
    let origin = rig.from_world.transform_point3(args.origin);
    let mut places = Vec::new();
    for (stance, idle) in rig.stances.iter().map(|stance| &stance.idle).enumerate() {
        let bones = stated.map_or_else(|| sockets(&rig.skeleton, &rig.arms, idle, &own), |bone| vec![bone]);
        for bone in bones {
            let ways = loose
                .ways(rig, idle, bone, origin)
                .into_iter()
                .filter(|way| args.seat.is_none_or(|own| own == way.0));
            places.extend(ways.map(|(seat, motion)| (stance, bone, seat, motion)));
        }
    }
    let trial = |(stance, bone, seat, motion): (usize, NodeId, Seat, Affine3A)| {
        let (hand, idle) = (hand_at(rig, &rig.stances[stance].idle, bone), &rig.stances[stance].idle);
        let motion = if seat == Seat::InHand { loose.settled(&hand, motion) } else { motion };
        let other =
            rig.arms.get(hand.side.other()).map_or(0.0, |arm| loose.misfit(&arm.joints(idle), motion));
        Trial { stance, bone, seat, motion, misfit: loose.misfit(&hand, motion) + 0.05 * other }
    };
    let trials: Vec<Trial> = places.into_par_iter().map(trial).collect();
    let aim = |trial: &Trial| {
        (trial.motion.matrix3 * loose.axes.y_axis)
            .normalize()
            .y
            .min((trial.motion.matrix3 * loose.axes.z_axis).normalize().z)
    };
    let is_astray =
        |trial: &Trial| if loose.is_gun { aim(trial) < 0.7 } else { trial.misfit > 1.5 * HELD_CM };
    let cost = |(order, trial): &(usize, &Trial)| {
        trial.misfit + BY_SHAPE_CM * f32::from(trial.seat == Seat::InHand) + f32::from(loose.is_gun && is_astray(trial))
            - 10.0 * f32::from(Some(trial.seat) == args.usual && trial.stance == 0 && !is_astray(trial))
            - 2.0 * f32::from(is_for(rig, trial.stance, &args.name))
            // Of places that are the same, the first bone's is taken.
            + 1e-4 * *order as f32
    };
    let Some((_, best)) = least_by(trials.iter().enumerate(), cost) else {
        refuse!("The rig has no bone to ride.")
    };
    let is_sure = best.seat != Seat::InHand && best.misfit < HELD_CM * 1.2 && !is_astray(best);
    let seated =
        Seated { bone: rig.skeleton.name(best.bone).into(), seat: best.seat, stance: best.stance, is_sure };
    Ok((rig.stances[best.stance].idle.nodes[best.bone].inverse() * best.motion * rig.from_world, seated))
}

/// Whether one of several stances is named for the weapon, as `Sword_Idle` is for `Shortsword`.
fn is_for(rig: &Rig, stance: usize, weapon: &str) -> bool {
    let IdleSource::Clip { clip, .. } = rig.stances[stance].source else { return false };
    let (words, weapon) = (Words::of(&rig.clip_stances.keys()[clip]), weapon.to_lowercase());
    words.plain().iter().any(|word| word.len() > 2 && weapon.contains(word))
}

/// The hand that a bone is of, or else the nearest.
fn hand_at(rig: &Rig, pose: &Pose, bone: NodeId) -> Joints {
    let gap = |arm: &&crate::model::Arm| {
        let is_own = rig.skeleton.is_under(bone, arm.hand);
        if is_own {
            f32::MIN
        } else {
            arm.joints(pose).hollow().distance(pose.at(bone)) - 10.0 * arm.side.sign()
        }
    };
    least_by(rig.arms.iter(), gap).unwrap_or(rig.main_arm()).joints(pose)
}

impl Loose {
    fn new(faces: &[Face], args: &SeatArgs) -> Option<Self> {
        let outline = Silhouette::new(faces, upright_axes(faces, None, None)?);
        let (words, handle) = (Words::of(&args.name), Handles::of(&outline).grip);
        let size = outline.bounds.size();
        let is_gun =
            args.is_gun.unwrap_or(words.mention("gun") || handle.is_some() && !words.mention("no_gun"));
        let corners: Vec<_> =
            (0..faces.len() as u32).map(|face| [0, 1, 2].map(|corner| 3 * face + corner)).collect();
        let (axes, grip) = match handle.filter(|_| is_gun) {
            Some(handle) => (outline.axes, handle.top.lerp(handle.bottom, 0.4)),
            None => by_handle(faces, &outline, words.mention("bow")),
        };
        (size.y > 0.0).then(|| Self {
            solid: Solid::from_soup(faces.as_flattened(), &corners),
            axes,
            grip,
            length: size.y,
            is_gun,
        })
    }

    fn ways(&self, rig: &Rig, idle: &Pose, bone: NodeId, origin: Vec3) -> Vec<(Seat, Affine3A)> {
        let onto = |turn: Quat| {
            Affine3A::from_rotation_translation(turn, idle.at(bone)) * Affine3A::from_translation(-origin)
        };
        let since_rest = Affine3A::from_rotation_translation(rig.skeleton.turn(idle, bone), idle.at(bone))
            * Affine3A::from_translation(-rig.skeleton.neutral.at(bone));
        let signed = || Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
        let quarter_turns =
            signed().flat_map(|x| signed().filter(move |y| y.dot(x) == 0.0).map(move |y| frame_along(x, y)));
        let to_world = rotation_of(rig.from_world.matrix3).conjugate();
        [
            (Seat::InPlace, Affine3A::IDENTITY),
            (Seat::AtRest, since_rest),
            (Seat::Upright, onto(Quat::IDENTITY)),
        ]
        .into_iter()
        .chain(quarter_turns.map(|turn| (Seat::OnBone, onto(idle.axes(bone) * turn * to_world))))
        .chain([(Seat::InHand, self.in_hand(&hand_at(rig, idle, bone)))])
        .collect()
    }

    /// A barrel points where the hand does, and a blade stands out of the fist on the thumb's side.
    fn in_hand(&self, hand: &Joints) -> Affine3A {
        let loops: Vec<Vec3> = hand.fingers().filter_map(|finger| mean(finger.points)).collect();
        let through_fist =
            loops.first().zip(loops.last()).map_or(Vec3::ZERO, |(index, last)| unit(*index - *last));
        let (ahead, up) = match self.is_gun {
            true if hand.hand_direction().y > 0.6 => {
                (Vec3::Y, if hand.across().z > 0.6 { Vec3::Z } else { hand.across() })
            }
            true => (hand.hand_direction(), hand.across()),
            false => (unit(hand.across() + 0.3 * through_fist), hand.hand_direction()),
        };
        // A file in another unit is brought to a size that can be carried.
        let scale = [1.0, 0.01, 100.0, 0.1, 10.0]
            .into_iter()
            .find(|scale| LENGTHS_CM.contains(&(scale * self.length)));
        let turn = frame_along(ahead, up) * frame_along(self.axes.y_axis, self.axes.z_axis).conjugate();
        Affine3A::from_scale_rotation_translation(
            Vec3::splat(scale.unwrap_or(70.0 / self.length)),
            turn,
            hand.hollow(),
        ) * Affine3A::from_translation(-self.grip)
    }

    /// Shifted a little, to where the hand fits it best.
    fn settled(&self, hand: &Joints, motion: Affine3A) -> Affine3A {
        [1.0, 1.0, 0.5, 0.25].into_iter().fold(motion, |motion, step| {
            let shifts =
                (0..27).map(|index| (IVec3::new(index % 3, index / 3 % 3, index / 9) - 1).as_vec3() * step);
            let moved = shifts.map(|shift| (Affine3A::from_translation(shift) * motion, shift.length()));
            least_by(moved, |&(moved, far)| self.misfit(hand, moved) + 0.03 * far)
                .map_or(motion, |best| best.0)
        })
    }

    /// How far the hand is from closing round the weapon, in cm.
    fn misfit(&self, hand: &Joints, motion: Affine3A) -> f32 {
        const FAR_CM: f32 = 5.0;
        let (undo, scale) = (motion.inverse(), motion.matrix3.y_axis.length());
        let gap = |point: Vec3| {
            self.solid
                .touch(undo.transform_point3(point), FAR_CM / scale)
                .map_or(FAR_CM, |touch| touch.distance * scale)
        };
        let joints = hand
            .digits()
            .flat_map(|digit| digit.points.into_iter().skip(1))
            .chain([hand.palm_centre() + hand.palm_normal()]);
        let misses: Vec<f32> = joints.map(|joint| (gap(joint) - FLESH_CM).abs()).collect();
        misses.iter().sum::<f32>() / misses.len() as f32 + 0.3 * gap(hand.hollow()).max(0.0)
    }
}

/// The axes and the grip of a blade, a tool or a bow, from how broad it is along its length.
fn by_handle(faces: &[Face], outline: &Silhouette, is_bow: bool) -> (Mat3, Vec3) {
    const SLICES: usize = 40;
    let (axes, bounds) = (outline.axes, outline.bounds);
    let mut slices = [Bounds::EMPTY; SLICES];
    for edge in faces.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]) {
        let [from, to] = edge.map(|corner| axes.transpose() * corner);
        let steps = (2.0 * SLICES as f32 * (to.y - from.y).abs() / bounds.size().y).ceil().max(1.0);
        for point in (0..=steps as u32).map(|step| from.lerp(to, step as f32 / steps)) {
            let slice =
                (((point.y - bounds.min.y) / bounds.size().y * SLICES as f32) as usize).min(SLICES - 1);
            slices[slice] = slices[slice].with(Bounds::of([point]));
        }
    }
    let breadth = |slice: usize| slices[slice].size().x.max(slices[slice].size().z);
    let broadest = most_by(0..SLICES, |&slice| breadth(slice)).unwrap_or(0);
    let (from_end, is_low) = (broadest.min(SLICES - 1 - broadest), broadest < SLICES / 2);
    let counted = |from_end: usize, is_low: bool| if is_low { from_end } else { SLICES - 1 - from_end };
    // A sword is broadest at its guard, with the handle beyond it. An axe is broadest at its far end.
    let has_guard =
        from_end >= SLICES / 10 && breadth(counted(from_end / 2, is_low)) < 0.6 * breadth(broadest);
    let (slice, starts_low) = match (is_bow, has_guard) {
        (true, _) => (SLICES / 2, true),
        (_, true) => (counted((from_end * 3).div_ceil(5), is_low), is_low),
        _ => (counted(SLICES / 6, !is_low), !is_low),
    };
    let ahead = axes.y_axis * if starts_low { 1.0 } else { -1.0 };
    let up = square_or_any(axes.z_axis, ahead);
    let centre = if slices[slice].size() == Vec3::ZERO { bounds.centre() } else { slices[slice].centre() };
    (Mat3::from_cols(ahead.cross(up), ahead, up), axes * centre)
}
