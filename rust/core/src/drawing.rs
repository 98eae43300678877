//! What a sheet draws, in lab space and by the meshes' own vertices.

use crate::geometry::Triangle;
use crate::measure::clearance::skin_depths;
use crate::model::{Limb, Pose, Posed, Rig, Segments};

/// Without those of the meshes that the pose hides.
pub fn triangles(rig: &Rig, pose: &Pose, of_weapon: bool) -> Vec<Triangle> {
    let weapon = rig.weapon.as_ref().map_or(&[][..], |weapon| &weapon.triangles);
    let all = if of_weapon { weapon } else { &rig.skin.source_triangles };
    all.iter().copied().filter(|triangle| !pose.hidden.contains(&rig.meshes.mesh_of(triangle[0]))).collect()
}

/// Spreads a value for each point of the skin over the vertices that were welded into it.
fn by_vertex<T: Copy + Default>(rig: &Rig, value: impl Fn(usize) -> T) -> Vec<T> {
    let mut values = vec![T::default(); rig.meshes.rest.len()];
    for (&vertex, &point) in rig.skin.source_triangles.as_flattened().iter().zip(&rig.skin.source_points) {
        values[vertex as usize] = value(point as usize);
    }
    values
}

/// How deep each vertex of the arms is in the weapon or the other arm.
pub fn depths(posed: &Posed) -> Vec<f32> {
    let depths = posed.rig.skin.is_measurable().then(|| skin_depths(posed, 0.0));
    by_vertex(posed.rig, |point| depths.as_ref().map_or(0.0, |depths| depths[point]))
}

/// Which vertices are on a forearm or a hand.
pub fn lower_arms(rig: &Rig, hands_only: bool) -> Vec<bool> {
    let first = if hands_only { Limb::Palm } else { Limb::Forearm };
    by_vertex(rig, |point| rig.skin.segments[point].is_some_and(|segment| segment.limb >= first))
}

/// The eye's screen, row by row, true where one of the named segments is seen to be cut; and its width.
pub fn seen_cuts(posed: &Posed, segments: &[String]) -> (Vec<bool>, usize) {
    let wanted = Segments::ALL.filter(|segment| segments.contains(&segment.to_string()));
    let cuts = crate::measure::view::seen_clipping(posed, wanted);
    let mut mask = vec![false; cuts.screen.element_product() as usize];
    for place in cuts.on(wanted).map(|pixel| pixel.place) {
        mask[(place.y * cuts.screen.x + place.x) as usize] = true;
    }
    (mask, cuts.screen.x as usize)
}
