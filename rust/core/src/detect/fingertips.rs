//! Where each digit ends.

use super::skin_weights::{SkinWeights, furthest};
use crate::math::{mean, most_by, unit};
use crate::model::{Arms, DigitBones, Guesses, NodeId, Scene, Skeleton};
use glam::Vec3;

/// Blender's FBX exporter adds `<bone>_end` at each last bone's tail, and tails point anywhere.
pub fn is_exported_tail(skeleton: &Skeleton, bone: NodeId) -> bool {
    skeleton.nodes[bone]
        .parent
        .is_some_and(|parent| skeleton.name(bone).strip_suffix("_end") == Some(skeleton.name(parent)))
}

pub fn place(scene: &Scene, skin_weights: &SkinWeights, arms: &mut Arms, guessed: &mut Guesses) {
    let (neutral, mut methods) = (&scene.skeleton.neutral, Vec::new());
    for arm in arms.iter_mut() {
        let wrist = arm.wrist_in(neutral);
        for digit in &mut arm.digits {
            let (tip, method) =
                tip_at_rest(&scene.skeleton, digit, wrist, &skin_weights.skin_of(scene, digit.last()));
            digit.tip = neutral.nodes[digit.last()].inverse().transform_point3(tip);
            if !methods.contains(&method) {
                methods.push(method);
            }
        }
    }
    if !methods.is_empty() {
        guessed.note("fingertips", methods.join("; "));
    }
}

fn tip_at_rest(skeleton: &Skeleton, digit: &DigitBones, wrist: Vec3, skin: &[Vec3]) -> (Vec3, &'static str) {
    let (last, before) = (digit.last(), digit.joints.iter().rev().nth(1).copied());
    let head = skeleton.neutral.at(last);
    let previous = head - before.map_or(wrist, |before| skeleton.neutral.at(before));
    let is_plausible = |tip: &Vec3| {
        (0.25..2.5).contains(&(tip.distance(head) / previous.length()))
            && unit(*tip - head).dot(unit(previous)) > -0.5
    };
    let tip_bone = |exported: bool| {
        let children =
            skeleton.child_bones(last).filter(|&child| is_exported_tail(skeleton, child) == exported);
        most_by(children.map(|child| skeleton.neutral.at(child)).filter(is_plausible), |tip| {
            tip.distance(head)
        })
    };
    if let Some(tip) = tip_bone(false) {
        return (tip, "from tip bones");
    }
    if let Some(tip) = end_of_skin(head, skin).filter(is_plausible) {
        return (tip, "from the end of the skin");
    }
    // The last bone is taken to point, in its own axes, the way the one before it does in its.
    let [from, to] = [before.unwrap_or(last), last].map(|bone| skeleton.neutral.nodes[bone].matrix3);
    let carried = unit(to * (from.inverse() * previous));
    let direction = if carried.dot(unit(previous)) > 0.5 { carried } else { unit(previous) };
    (head + direction * 0.8 * previous.length(), "0.8 of the segment before")
}

/// Where the skin's far end is centred. Seams repeat vertices, so each place counts once.
fn end_of_skin(head: Vec3, skin: &[Vec3]) -> Option<Vec3> {
    let welded = crate::geometry::weld(skin, |_, _| true);
    let offsets: Vec<Vec3> =
        (0..skin.len()).filter(|&v| welded[v] as usize == v).map(|v| skin[v] - head).collect();
    // A doll's ball joint lies evenly round the head, and points nowhere.
    let leans = |middle: &Vec3| middle.length() > 0.15 * furthest(skin, head);
    let mut direction = unit(mean(offsets.iter().copied()).filter(leans)?);
    let extent = |direction: Vec3| offsets.iter().map(|offset| offset.dot(direction)).fold(0.0, f32::max);
    for _ in 0..3 {
        let half = extent(direction) / 2.0;
        direction =
            unit(offsets.iter().map(|&offset| offset * (offset.dot(direction) - half).max(0.0)).sum());
    }
    Some(head + direction * extent(direction))
}
