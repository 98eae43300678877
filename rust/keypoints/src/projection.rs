//! A posed rig's own joints, as a sequence in the picture of another.

use super::figure::{Figure, RigPoint};
use super::map::Map;
use super::numbers::{flip_y, median, median_point};
use super::points::{JOINTS, MID_HIP, NECK, Point, SHOULDERS};
use super::retarget::binding::Binding;
use super::sequence::{Body, Extras, Joint, MIN_SCORE, Sequence};
use glam::{DAffine3, DMat4, DVec2, DVec3};
use poselab_core::model::NodeId;
use poselab_core::{Result, refuse};

/// The rig's mapped joints, and the matrix that takes any world point into the same picture.
///
/// `posed` has each watched bone's world matrix on each of the reference's frames.
pub fn project(
    figure: &Figure,
    map: &Map,
    binding: &Binding,
    reference: &Sequence,
    posed: &[DAffine3],
) -> Result<(Sequence, DMat4)> {
    let watched = &binding.watched;
    if watched.is_empty() || posed.len() != reference.frames() * watched.len() {
        refuse!("Each watched bone needs a matrix for each of the {} frames.", reference.frames());
    }
    let body_of = |matrices: &[DAffine3]| {
        body(map, binding, |bone| matrices[watched.partition_point(|&other| other < bone)])
    };
    let mut seen = Sequence {
        source: format!("the bones of the rig, from '{}'", binding.view.name),
        bodies: posed.chunks(watched.len()).map(body_of).collect(),
        cleaned: None,
        extras: Extras::default(),
        ..reference.clone()
    };
    let scale = pixels_per_length(map, reference, &seen).unwrap_or(1.0 / figure.details.unit);
    let pairs = reference.bodies.as_flattened().iter().zip(seen.bodies.as_flattened());
    let offset = median_point(pairs.filter_map(|(wanted, own)| Some(wanted.at? - own.at? * scale)))
        .unwrap_or_default();
    for joint in seen.bodies.as_flattened_mut() {
        joint.at = joint.at.map(|at| at * scale + offset);
    }
    let to_picture =
        DMat4::from_translation(offset.extend(0.0)) * DMat4::from_scale(DVec3::new(scale, -scale, scale));
    Ok((seen, to_picture * binding.view.matrix(middle(figure, binding))))
}

/// The reference's joints in the world, frame by frame, starting over the rig in its setup pose. NaN if missing.
pub fn lay_over(figure: &Figure, map: &Map, binding: &Binding, reference: &Sequence) -> Vec<DVec3> {
    let setup = Sequence {
        times: vec![0.0],
        bodies: vec![body(map, binding, |bone| figure.world[bone])],
        ..Sequence::default()
    };
    let scale = pixels_per_length(map, reference, &setup).unwrap_or(1.0 / figure.details.unit);
    let first_seen =
        |point: Point| (0..reference.frames()).find_map(|frame| reference.joint(frame, point).at);
    let offset = |point: Point| Some(first_seen(point)? - setup.joint(0, point).at? * scale);
    let offset = [MID_HIP, NECK].into_iter().chain(Point::joints()).find_map(offset).unwrap_or_default();
    let beside = middle(figure, binding);
    let place = |at: DVec2| binding.view.unproject(flip_y((at - offset) / scale), beside);
    reference.bodies.as_flattened().iter().map(|joint| joint.at.map_or(DVec3::NAN, place)).collect()
}

fn middle(figure: &Figure, binding: &Binding) -> DVec3 {
    binding.links.iter().map(|link| figure.place(link.aim[1])).sum::<DVec3>() / binding.links.len() as f64
}

fn pixels_per_length(map: &Map, reference: &Sequence, seen: &Sequence) -> Option<f64> {
    let segments =
        map.chains.iter().flat_map(|chain| (0..chain.bones.len()).map(|segment| chain.ends(segment)));
    median(
        segments.filter_map(|ends| {
            Some(reference.median_length(ends, MIN_SCORE)? / seen.median_length(ends, 0.0)?)
        }),
    )
}

fn body(map: &Map, binding: &Binding, world: impl Fn(NodeId) -> DAffine3) -> Body {
    let seen = |point: RigPoint| binding.view.project(point.at(&world)).map(flip_y);
    let mut places = [None; JOINTS + 2];
    // A joint is where the bone that starts at it begins, or else where the one before it ends.
    for link in &binding.links {
        let [from, _] = map.chains[link.chain].ends(link.segment);
        places[from.0] = places[from.0].or(seen(link.aim[0]));
    }
    if let [Some(right), Some(left)] = SHOULDERS.map(|shoulder| places[shoulder.0]) {
        places[NECK.0] = Some(right.midpoint(left));
    }
    for link in &binding.links {
        let [from, to] = map.chains[link.chain].ends(link.segment);
        let end = || Some(places[from.0]? + seen(link.aim[1])? - seen(link.aim[0])?);
        places[to.0] = places[to.0].or(end());
    }
    std::array::from_fn(|joint| places[joint].map_or_else(Joint::default, |at| Joint::observed(at, None)))
}
