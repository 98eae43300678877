//! Standing a loose weapon in front of the eye, at a size and in a place that these arms can hold.

use super::hand_model::HandModel;
use super::reach::Reach;
use super::styles::{Meeting, Style};
use crate::Result;
use crate::detect::Direction;
use crate::error::{refuse, require_within};
use crate::geometry::Solid;
use crate::math::{least_by, rounded, rounded_vec};
use crate::measure::silhouette::{Face, Handles, Silhouette, ways_up};
use crate::model::{Alternative, BySide, Doubt, Posed, Setting, Side};
use glam::{Affine3A, IVec3, Mat3, Vec3, vec3};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// A pistol grip from front to back, for a grown person.
const GRIP_DEPTH_CM: f32 = 4.6;
/// From a grown person's shoulder to the wrist.
const ARM_CM: f32 = 56.0;
/// For a weapon whose outline shows no grip.
const USUAL_LENGTH_CM: f32 = 70.0;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MountArgs {
    /// The firing hand.
    side: Side,
    length_cm: Option<f32>,
    barrel: Option<Direction>,
    up: Option<Direction>,
}

#[derive(Serialize)]
pub struct Mounted {
    length_cm: f64,
    barrel: [f64; 3],
    up: [f64; 3],
    has_grip: bool,
    doubts: Vec<Doubt>,
    origin: [f32; 3],
}

/// `faces` are in Blender's world, and so is the move that puts them in place.
pub fn mount(posed: &Posed, faces: &[Face], args: MountArgs) -> Result<(Affine3A, Mounted)> {
    posed.rig.require_skin()?;
    super::require_grasping(posed, args.side)?;
    require_within("length_cm", args.length_cm, 5.0..=300.0)?;
    let [barrel, up] = [args.barrel, args.up].map(|stated| stated.map(|direction| direction.0));
    if barrel.zip(up).is_some_and(|(barrel, up)| barrel.dot(up).abs() > 0.99) {
        refuse!("The weapon's 'barrel' and 'up' are on one line.");
    }
    let is_sound = faces.iter().flatten().all(|corner| corner.is_finite());
    let ways = if is_sound { ways_up(faces, barrel, up) } else { Vec::new() };
    let Some(in_file) = ways
        .first()
        .map(|(axes, _)| Silhouette::new(faces, *axes))
        .filter(|outline| outline.bounds.size().y > 0.0)
    else {
        refuse!("The weapon's meshes have no size, or a vertex that is not a number.");
    };
    let hands = BySide::from_fn(|side| {
        super::require_grasping(posed, side).ok().map(|()| HandModel::new(posed, side))
    });
    // Large hands on short arms still have to reach the handguard.
    let size = hands[args.side].size.min(1.1 * posed.rig.arms[args.side].reach(posed.pose) / ARM_CM);
    let length = in_file.bounds.size().y;
    let by_grip = Handles::of(&in_file).grip.map(|grip| GRIP_DEPTH_CM * size / grip.depth * length);
    let length_cm = args.length_cm.or(by_grip).unwrap_or(USUAL_LENGTH_CM * size);

    let stood = Affine3A::from_mat3(in_file.axes.transpose() * (length_cm / length))
        * Affine3A::from_translation(-(in_file.axes * in_file.bounds.centre()));
    let faces: Vec<Face> =
        faces.iter().map(|face| face.map(|corner| stood.transform_point3(corner))).collect();
    let outline = Silhouette::new(&faces, Mat3::IDENTITY);
    let handles = Handles::of(&outline);
    let corners: Vec<_> =
        (0..faces.len() as u32).map(|face| [0, 1, 2].map(|corner| 3 * face + corner)).collect();
    let solid = Solid::from_soup(faces.as_flattened(), &corners);
    let shift = easiest_shift(posed, &hands, args.side, &outline, &handles, &solid);
    let to_world = posed.rig.from_world.inverse();
    let grip = to_world.transform_point3(handles.grip.map_or(Vec3::ZERO, |grip| grip.top) + shift);
    let reply = Mounted {
        length_cm: rounded(length_cm, 1),
        barrel: rounded_vec(in_file.axes.y_axis, 3),
        up: rounded_vec(in_file.axes.z_axis, 3),
        has_grip: handles.grip.is_some(),
        doubts: Vec::from_iter(doubt(&ways, handles.grip.is_some_and(|grip| grip.trigger.is_some()))),
        origin: grip.to_array(),
    };
    Ok((to_world * Affine3A::from_translation(shift) * stood, reply))
}

/// With no trigger guard to go by, every other way is worth offering.
fn doubt(ways: &[(Mat3, f32)], has_guard: bool) -> Option<Doubt> {
    const CLEAR_LEAD: f32 = 0.5;
    let ((chosen, best), others) = ways.split_first()?;
    let option = |axes: &Mat3| Alternative {
        label: match (axes.y_axis.dot(chosen.y_axis) > 0.0, axes.z_axis.dot(chosen.z_axis) > 0.0) {
            (true, true) => "As it stands",
            (true, false) => "Upside down",
            (false, true) => "Back to front",
            (false, false) => "Back to front and upside down",
        }
        .into(),
        settings: [("barrel", Setting::vector(axes.y_axis)), ("up", Setting::vector(axes.z_axis))].into(),
    };
    let close = others.iter().filter(|(_, score)| !has_guard || best - score < CLEAR_LEAD);
    let alternatives = Vec::from_iter(close.map(|(axes, _)| option(axes)));
    (!alternatives.is_empty()).then(|| Doubt {
        setting: "barrel",
        message: "The weapon's shape leaves it open which end is the muzzle, or which way is up.".into(),
        chosen: option(chosen),
        alternatives,
    })
}

/// Near where games show a weapon, low and to the firing side, as far as the wrists allow.
fn easiest_shift(
    posed: &Posed,
    hands: &BySide<HandModel>,
    firing: Side,
    outline: &Silhouette,
    handles: &Handles,
    solid: &Solid,
) -> Vec3 {
    const STEP_CM: f32 = 2.5;
    let size = hands[firing].size;
    let usual_sights = posed.eye().position + vec3(9.0 * firing.sign(), 32.0, -7.0) * size;
    let Some(grip) = handles.grip else { return usual_sights - Vec3::Z * outline.bounds.max.z };
    let usual = usual_sights - grip.top.with_z(outline.bounds.max.z);
    let holds =
        [(firing, Style::Grip, Some(grip.top)), (firing.other(), Style::Support, handles.support(outline))];
    let seats: Vec<_> = (holds.into_iter())
        .filter_map(|(side, style, mark)| {
            let seat = Meeting { hand: hands.get(side)?, outline, handles }.in_palm(style, mark?);
            Some((Reach::relaxed(&hands[side], &posed.rig.limits), seat.space))
        })
        .collect();
    let steps =
        (-4..=4).flat_map(|x| (-10..=10).flat_map(move |y| (-8..=2).map(move |z| IVec3::new(x, y, z))));
    let cost = |&offset: &Vec3| {
        let shift = usual + offset;
        let gap = |point: Vec3, reach: f32| Some(solid.touch(point - shift, reach)?.distance);
        let strain = |(reach, space): &(Reach, Affine3A)| {
            reach.strain(Affine3A::from_translation(shift) * *space, gap).1
        };
        let strain: f32 = seats.iter().map(strain).sum();
        strain + (offset / (vec3(6.0, 10.0, 6.0) * size)).length_squared()
    };
    let offsets: Vec<Vec3> = steps.map(|step| step.as_vec3() * STEP_CM * size).collect();
    let costs: Vec<f32> = offsets.par_iter().map(cost).collect();
    usual + least_by(offsets.into_iter().zip(costs), |(_, cost)| *cost).unwrap_or_default().0
}
