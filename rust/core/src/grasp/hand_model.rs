//! A hand as rods of the skin's thickness, which is quick enough to try hundreds of places with.
//!
//! Hand space starts at the middle knuckle. X runs along the fingers, Y across the knuckles toward the thumb,
//! and Z out of the palm, so that a left and a right hand have the same numbers.

use crate::math::{
    asin_deg, atan2_deg, distance_to_segment, frame_along, path_length, share_along, square_to, unit,
};
use crate::measure::clearance::is_on_pad;
use crate::model::{Digit, DigitBones, DigitJoints, Joints, Limb, NodeId, Posed, Segment, Side};
use crate::posing::Poser;
use glam::{Affine3A, Mat3, Quat, Vec3, vec3};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// A grown person's, from the middle finger's knuckle to its tip, and from the index knuckle to the last.
const FINGER_CM: f32 = 9.5;
const KNUCKLES_CM: f32 = 6.2;

/// How many balls stand for each bone of the arm.
pub const BEADS: usize = 7;

pub struct HandModel {
    pub joints: Joints,
    /// Against a grown person's hand.
    pub size: f32,
    /// The thumb first.
    pub digits: Vec<DigitModel>,
    /// Points of the palm's skin, and whether each is on its face.
    pub palm: Vec<(Vec3, bool)>,
    /// Along the upper arm, and along the forearm.
    pub arm_radii: [[f32; BEADS]; 2],
}

pub struct DigitModel {
    pub digit: Digit,
    pub root: Vec3,
    pub rods: Vec<Rod>,
}

#[derive(Clone, Copy)]
pub struct Rod {
    pub length: f32,
    pub radius: f32,
}

/// The way a bone points, and the way its pad faces.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Bearing {
    pub along: Vec3,
    pub pad: Vec3,
}

impl Bearing {
    /// A digit's first bone, swung toward the thumb's side and curled out of the palm.
    pub fn first(digit: Digit, swing_deg: f32, curl_deg: f32) -> Self {
        let ((swing, straight), (sin, cos)) =
            (swing_deg.to_radians().sin_cos(), curl_deg.to_radians().sin_cos());
        if digit == Digit::Thumb {
            let along = vec3(cos * straight, cos * swing, sin);
            return Self { along, pad: square_to(Vec3::Z - Vec3::Y, along) };
        }
        Self { along: vec3(cos * straight, swing, sin * straight), pad: vec3(-sin, 0.0, cos) }
    }

    /// What `first` and `next` take to make a digit's bones: the swing, then each curl.
    pub fn angles(digit: Digit, bones: [Self; 3]) -> [f32; 4] {
        let along = bones[0].along;
        let curl = |bone: usize| {
            atan2_deg(
                bones[bone].along.dot(bones[bone - 1].pad),
                bones[bone].along.dot(bones[bone - 1].along),
            )
        };
        match digit {
            Digit::Thumb => [atan2_deg(along.y, along.x), asin_deg(along.z), curl(1), curl(2)],
            _ => [asin_deg(along.y), atan2_deg(along.z, along.x), curl(1), curl(2)],
        }
    }

    pub fn next(self, curl_deg: f32, sideways_deg: f32) -> Self {
        let ((sin, cos), (aside, ahead)) =
            (curl_deg.to_radians().sin_cos(), sideways_deg.to_radians().sin_cos());
        let along = (self.along * cos + self.pad * sin) * ahead + self.along.cross(self.pad) * aside;
        Self { along, pad: self.pad * cos - self.along * sin }
    }
}

/// From hand space to lab space.
pub fn space_of(hand: &Joints) -> Affine3A {
    let axes =
        Mat3::from_cols(square_to(hand.hand_direction(), hand.across()), hand.across(), hand.palm_normal());
    Affine3A::from_mat3_translation(axes, hand.middle_knuckle())
}

impl HandModel {
    pub fn new(posed: &Posed, side: Side) -> Self {
        let (joints, skin) = (posed.joints[side], posed.skin(side));
        let to_hand = space_of(&joints).inverse();
        let [index, last] = joints.outer_knuckles();
        let spacing = index.distance(last) / (joints.fingers().count() - 1) as f32;
        let rod = |digit: &DigitJoints, bone: usize| {
            let (limb, [from, to]) =
                (Limb::Phalanx(digit.digit, bone as u8), [bone, bone + 1].map(|i| digit.points[i]));
            let own = skin
                .labelled()
                .filter(|(segment, point)| segment.limb == limb && is_on_pad(&joints, limb, *point));
            let mut radii: Vec<f32> = own.map(|(_, point)| distance_to_segment(point, from, to)).collect();
            radii.sort_by(f32::total_cmp);
            let radius =
                radii.get(radii.len() * 2 / 5).map_or(0.45 * spacing, |radius| radius.min(0.8 * spacing));
            // The last rod ends where its round tip begins.
            let tip = if bone + 1 == digit.bones { radius.min(0.5 * from.distance(to)) } else { 0.0 };
            Rod { length: from.distance(to) - tip, radius }
        };
        let digits = joints.digits().map(|digit| DigitModel {
            digit: digit.digit,
            root: to_hand.transform_point3(digit.points[0]),
            rods: (0..digit.bones).map(|bone| rod(digit, bone)).collect(),
        });
        let longest = joints.fingers().map(|finger| path_length(finger.points)).fold(0.0, f32::max);
        let knuckles = if joints.fingers().count() == 4 {
            index.distance(last) / KNUCKLES_CM
        } else {
            longest / FINGER_CM
        };
        let size = (longest / FINGER_CM + knuckles) / 2.0;

        let faces = skin.arm.shell.triangles[..skin.arm.shell.drawn]
            .iter()
            .map(|face| face.map(|corner| corner as usize));
        let of_palm =
            faces.filter(|face| face.iter().all(|&corner| skin.arm.segments[corner].limb == Limb::Palm));
        let points = of_palm.flat_map(|face| {
            let [a, b, c] = face.map(|corner| to_hand.transform_point3(skin.points[corner]));
            [(a + b + c) / 3.0, a, b, c]
        });
        let mut by_cell = IndexMap::new();
        for point in points.filter(|point| point.z > -0.5 * size) {
            by_cell.entry((point / (1.5 * size)).floor().as_ivec3()).or_insert(point);
        }
        let is_on_face = |point: Vec3| point.z > 0.6 * size && point.x > -6.0 * size;
        let palm = by_cell.into_values().map(|point| (point, is_on_face(point))).collect();
        let arm_radii =
            [Limb::UpperArm, Limb::Forearm].map(|limb| radii_along(posed, Segment { side, limb }));
        Self { joints, size, digits: digits.collect(), palm, arm_radii }
    }
}

/// How thick the skin is at even steps along a bone of the arm.
fn radii_along(posed: &Posed, segment: Segment) -> [f32; BEADS] {
    let [from, to] = posed.axis(segment).unwrap_or_default();
    let own =
        || posed.skin(segment.side).labelled().filter(|(each, _)| *each == segment).map(|(_, point)| point);
    std::array::from_fn(|bead| {
        let is_near =
            |point: &Vec3| (share_along(*point, from, to) * BEADS as f32 - bead as f32 - 0.5).abs() < 2.0;
        let radii: Vec<f32> =
            own().filter(is_near).map(|point| distance_to_segment(point, from, to)).collect();
        radii.iter().sum::<f32>() / radii.len().max(1) as f32
    })
}

/// The way that the pad of each of a digit's bones faces at rest.
fn pads_at_rest(rest: &Joints, digit: &DigitJoints) -> Vec<Vec3> {
    let first = match digit.digit {
        Digit::Thumb => square_to(rest.palm_normal() - rest.across(), digit.direction(0)),
        _ => rest.pad_normal([digit.points[0], digit.points[1]]),
    };
    let next = |pad: &mut Vec3, bone: usize| {
        *pad = Quat::from_rotation_arc(digit.direction(bone.saturating_sub(1)), digit.direction(bone)) * *pad;
        Some(*pad)
    };
    (0..digit.bones).scan(first, next).collect()
}

/// Those of each bone of each digit, in hand space.
pub fn bearings_of(posed: &Posed, side: Side) -> impl Iterator<Item = (Digit, Vec<Bearing>)> {
    let (skeleton, arm, hand) = (&posed.rig.skeleton, &posed.rig.arms[side], &posed.joints[side]);
    let (rest, undo) = (arm.joints(&skeleton.neutral), space_of(hand).inverse());
    let of_digit = |((bones, at_rest), now): ((&DigitBones, &DigitJoints), &DigitJoints)| {
        let bearing = |(joint, (&bone, pad)): (usize, (&NodeId, Vec3))| Bearing {
            along: undo.transform_vector3(now.direction(joint)),
            pad: undo.transform_vector3(skeleton.turn(posed.pose, bone) * pad),
        };
        (
            bones.digit,
            bones.joints.iter().zip(pads_at_rest(&rest, at_rest)).enumerate().map(bearing).collect(),
        )
    };
    Vec::from_iter(arm.digits.iter().zip(rest.digits()).zip(hand.digits()).map(of_digit)).into_iter()
}

/// Turns each bone of each digit onto a bearing in hand space. Their rolls come from the rest pose.
pub fn shape_digits(poser: &mut Poser, side: Side, bearings: impl Iterator<Item = [Bearing; 3]>) {
    let (skeleton, arm) = (&poser.rig.skeleton, &poser.rig.arms[side]);
    let (rest, space) = (arm.joints(&skeleton.neutral), space_of(&arm.joints(&poser.pose)));
    for ((bones, at_rest), bearings) in arm.digits.iter().zip(rest.digits()).zip(bearings) {
        let pads = pads_at_rest(&rest, at_rest);
        for (joint, ((&bone, wanted), pad)) in bones.joints.iter().zip(bearings).zip(pads).enumerate() {
            let Some(now) = arm.joints(&poser.pose).digits[bones.digit as usize] else { continue };
            let from = frame_along(
                now.points[joint + 1] - now.points[joint],
                skeleton.turn(&poser.pose, bone) * pad,
            );
            let to =
                frame_along(space.transform_vector3(wanted.along), unit(space.transform_vector3(wanted.pad)));
            poser.turn(bone, to * from.conjugate());
        }
    }
}
