//! Skin that has come away from its bones, as after an import with the wrong bind pose.

use crate::math::distance_to_segment;
use crate::model::{Arms, Pose, Skin};
use glam::Vec3;

/// No sleeve or armour stands this far off an arm.
const ASTRAY_CM: f32 = 25.0;

/// `points` are the meshes' vertices at idle.
pub fn warning(skin: &Skin, arms: &Arms, idle: &Pose, points: &[Vec3]) -> Option<String> {
    let mut distances = Vec::new();
    for arm in arms.iter() {
        let (own, joints) = (&skin.arms[arm.side], arm.joints(idle));
        distances.extend(own.segments.iter().zip(&own.vertices).filter_map(|(segment, &vertex)| {
            let [from, to] = joints.axis(segment.limb)?;
            Some(distance_to_segment(points[vertex as usize], from, to))
        }));
    }
    distances.sort_by(f32::total_cmp);
    // A few stray weights are no tear.
    let far = *distances.get(distances.len() * 99 / 100)?;
    (far > ASTRAY_CM).then(|| {
        format!(
            "Some of the arms' skin lies {far:.0} cm from its bones, so its overlaps will be wrong. If a glTF import \
             tore it, open the file with load_rig, or import it with Guess Original Bind Pose off."
        )
    })
}
