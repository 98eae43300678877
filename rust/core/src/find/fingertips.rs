//! Where each digit ends.

use super::Guesses;
use super::sorting::{Sorted, bone_behind};
use crate::body::Pair;
use crate::math::{inverse_of, mean, most_by, unit};
use crate::rig::{Arm, DigitBones};
use crate::scene::{NodeId, Scene, Skeleton, Skinner};
use glam::Vec3;

/// Blender's FBX exporter adds `<bone>_end` at each last bone's tail, and tails point anywhere.
pub fn is_exported_tail(skeleton: &Skeleton, bone: NodeId) -> bool {
    skeleton.nodes[bone]
        .parent
        .is_some_and(|parent| skeleton.name(bone).strip_suffix("_end") == Some(skeleton.name(parent)))
}

pub fn place(scene: &Scene, sorted: &Sorted, arms: &mut Pair<Arm>, guessed: &mut Guesses) {
    let Scene { skeleton, meshes, pose, .. } = scene;
    // Each last bone's skin, in the bone's own space. Skinned vertices are taken at rest, where they are exact.
    let skinner = Skinner::new(skeleton, meshes, pose);
    let mut skin: Vec<Vec<Vec3>> = vec![Vec::new(); skeleton.nodes.len()];
    let mut vertices: Vec<u32> = sorted.arms.iter().flatten().copied().collect();
    vertices.sort_unstable();
    vertices.dedup();
    for vertex in vertices {
        let (node, bone) = (meshes.main_node(vertex), bone_behind(scene, meshes.main_node(vertex)));
        let at_rest = || {
            inverse_of(&skeleton.motion(pose, bone))
                .unwrap_or_default()
                .transform_point3(skinner.place(vertex))
        };
        skin[bone].push(if node == bone { meshes.rest[vertex as usize] } else { at_rest() });
    }
    let mut methods = Vec::new();
    for digit in arms.0.iter_mut().flat_map(|arm| &mut arm.digits) {
        let last = digit.joints[digit.joints.len() - 1];
        let (tip, method) = tip_at_rest(skeleton, digit, &skin[last]);
        digit.tip = skeleton.rest.nodes[last].inverse().transform_point3(tip);
        if !methods.contains(&method) {
            methods.push(method);
        }
    }
    guessed.note("fingertips", methods.join("; "));
}

fn tip_at_rest(skeleton: &Skeleton, digit: &DigitBones, skin: &[Vec3]) -> (Vec3, &'static str) {
    let [.., before, last] = digit.joints[..] else { unreachable!("a digit has two joints or more") };
    let (head, previous) = (skeleton.rest.at(last), skeleton.rest.at(last) - skeleton.rest.at(before));
    let is_plausible = |tip: &Vec3| {
        (0.25..2.5).contains(&(tip.distance(head) / previous.length()))
            && unit(*tip - head).dot(unit(previous)) > -0.5
    };
    let tip_bone = |exported: bool| {
        let children =
            skeleton.child_bones(last).filter(|&child| is_exported_tail(skeleton, child) == exported);
        most_by(children.map(|child| skeleton.rest.at(child)).filter(is_plausible), |tip| tip.distance(head))
    };
    if let Some(tip) = tip_bone(false) {
        return (tip, "from tip bones");
    }
    if let Some(tip) = end_of_skin(head, skin).filter(is_plausible) {
        return (tip, "from the end of the skin");
    }
    // The last bone is taken to point, in its own axes, the way the one before it does in its.
    let [from, to] = [before, last].map(|bone| skeleton.rest.nodes[bone].matrix3);
    let carried = unit(to * (from.inverse() * previous));
    let direction = if carried.dot(unit(previous)) > 0.5 { carried } else { unit(previous) };
    (head + direction * 0.8 * previous.length(), "0.8 of the segment before")
}

/// Where the skin's far end is centred. Seams repeat vertices, so each place counts once.
fn end_of_skin(head: Vec3, skin: &[Vec3]) -> Option<Vec3> {
    let welded = crate::geometry::weld(skin, |_, _| true);
    let offsets: Vec<Vec3> =
        (0..skin.len()).filter(|&v| welded[v] as usize == v).map(|v| skin[v] - head).collect();
    let mut direction = unit(mean(offsets.iter().copied())?);
    let extent = |direction: Vec3| offsets.iter().map(|offset| offset.dot(direction)).fold(0.0, f32::max);
    for _ in 0..3 {
        let half = extent(direction) / 2.0;
        direction =
            unit(offsets.iter().map(|&offset| offset * (offset.dot(direction) - half).max(0.0)).sum());
    }
    Some(head + direction * extent(direction))
}
