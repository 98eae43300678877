//! Which moving part of one weapon stands for which of another, and how it then moves.

use super::part_shape::{Kind, PartShape};
use crate::Result;
use crate::geometry::Bounds;
use crate::math::{inverse_of, rotation_of, shortest, smoothstep};
use crate::measure::silhouette::Silhouette;
use crate::model::{Guesses, NodeId, Pose, Rig, Setting, Weapon};
use glam::{Affine3A, Mat3A, Quat, Vec3, Vec3A};
use indexmap::IndexMap;

/// A part of the same kind that is this share of the chosen one's size might be meant instead.
const RIVAL: f32 = 0.5;
/// A magazine cannot be rocked in a well this deep.
const DEEP_WELL_CM: f32 = 6.0;

pub struct PartPair {
    pub from: usize,
    pub to: usize,
    source_node: NodeId,
    /// In the source and in the target.
    shapes: [PartShape; 2],
}

impl PartPair {
    /// How the target's part has moved on its weapon since idle, in a pose of the source whose weapon has moved by
    /// `carried`. A magazine slides along its own well, and is out of it when the source's is.
    pub fn motion(&self, source: &Rig, pose: &Pose, carried: Affine3A) -> Affine3A {
        // A part that is scaled away stays so.
        let since_idle = inverse_of(&source.idle.nodes[self.source_node]).map_or_else(
            || source.moved_since_idle(pose, self.source_node),
            |undo| pose.nodes[self.source_node] * undo,
        );
        let [from, to] = &self.shapes;
        let mut own = from.frame.inverse() * carried.inverse() * since_idle * from.frame;
        if from.seated_cm.min(to.seated_cm) > 0.0 {
            // In a well much deeper than the source's, it would have to start with a jerk.
            let (more, over) = (to.seated_cm - from.seated_cm, from.seated_cm.max(to.seated_cm / 3.0));
            own.translation.z -= more * (-own.translation.z / over).clamp(0.0, 1.0);
        }
        if to.seated_cm > DEEP_WELL_CM {
            let out = own.translation.length();
            let guided = 1.0 - smoothstep(2.0 * (out / to.seated_cm - 0.8));
            own.translation = own.translation.lerp(Vec3A::NEG_Z * out, guided);
            own.matrix3 =
                Mat3A::from_quat(Quat::from_scaled_axis(-guided * shortest(rotation_of(own.matrix3))))
                    * own.matrix3;
        }
        to.frame * own * to.frame.inverse()
    }

    /// What takes a hand on the source's part to the like place on the target's, which has moved by `motion`.
    /// `hollow` is where the hand has the part, as if that were at idle.
    pub fn grasp(&self, source: &Rig, pose: &Pose, motion: Affine3A, hollow: Vec3) -> Affine3A {
        let [from, to] = &self.shapes;
        let top = to.frame.translation.into();
        let turn = rotation_of(motion.matrix3);
        Affine3A::from_rotation_translation(turn, motion.transform_point3(top) - turn * top)
            * Affine3A::from_rotation_translation(from.turn_to(to), from.like_point(to, hollow))
            * Affine3A::from_translation(-hollow)
            * source.moved_since_idle(pose, self.source_node).inverse()
    }

    /// A point in this pose, where it would be with the source's part at idle.
    pub fn at_idle(&self, source: &Rig, pose: &Pose, point: Vec3) -> Vec3 {
        source.moved_since_idle(pose, self.source_node).inverse().transform_point3(point)
    }

    pub fn distance(&self, at_idle: Vec3) -> f32 {
        self.shapes[0].distance(at_idle)
    }

    /// The same from the target's part.
    pub fn distance_of_like(&self, at_idle: Vec3) -> f32 {
        self.shapes[1].distance(at_idle)
    }
}

/// Those that have a size, the largest first.
fn shapes_of(rig: &Rig, weapon: &Weapon) -> IndexMap<usize, PartShape> {
    let idle = rig.posed(&rig.idle);
    let axes = Silhouette::of(&idle).map(|outline| outline.axes).unwrap_or_default();
    let body =
        Bounds::of(weapon.faces_at_idle(None).into_iter().flatten().map(|corner| axes.transpose() * corner));
    let shape = |part| Some((part, PartShape::new(&idle, weapon, part, axes, body)?));
    let mut shapes = IndexMap::from_iter((0..weapon.parts.len()).filter_map(shape));
    shapes.sort_by(|_, a, _, b| b.bounds.half_area().total_cmp(&a.bounds.half_area()));
    shapes
}

/// As stated, then by what the parts do, then by name. Of several, the largest.
pub fn pair_parts(
    source: &Rig,
    rig: &Rig,
    stated: &IndexMap<String, String>,
    guessed: &mut Guesses,
) -> Result<Vec<PartPair>> {
    if stated.is_empty() && (source.weapon.is_none() || rig.weapon.is_none()) {
        return Ok(Vec::new());
    }
    let (from, to) = (source.require_weapon()?, rig.require_weapon()?);
    let (mut theirs, mut ours) = (shapes_of(source, from), shapes_of(rig, to));
    let mut pairs = Vec::new();
    for (a, b) in stated {
        pairs.push((from.part_named(a)?, to.part_named(b)?));
    }
    let stated = pairs.len();
    let letters = |name: &str| name.to_lowercase().replace(|letter: char| !letter.is_alphabetic(), "");
    let same_kind = |a: usize, b: usize| theirs[&a].kind.is_some() && theirs[&a].kind == ours[&b].kind;
    let same_name = |a: usize, b: usize| letters(&from.parts[a].name) == letters(&to.parts[b].name);
    let both = |a: usize, b: usize| same_kind(a, b) && same_name(a, b);
    for is_alike in [&both as &dyn Fn(usize, usize) -> bool, &same_kind, &same_name] {
        for (a, b) in theirs.keys().flat_map(|&a| ours.keys().map(move |&b| (a, b))) {
            if is_alike(a, b) && pairs.iter().all(|pair| pair.0 != a && pair.1 != b) {
                pairs.push((a, b));
            }
        }
    }
    for &(a, b) in pairs[stated..].iter().filter(|&&(a, b)| !same_name(a, b)) {
        let is_rival = |&(&other, shape): &(&usize, &PartShape)| {
            pairs.iter().all(|pair| pair.1 != other)
                && shape.kind.is_none_or(|kind| Some(kind) == ours[&b].kind && kind != Kind::Trigger)
                && shape.is_named_so >= ours[&b].is_named_so
                && shape.bounds.half_area() > RIVAL * ours[&b].bounds.half_area()
        };
        let rivals = Vec::from_iter(ours.iter().filter(is_rival).map(|(&other, _)| other));
        let (name, own) = (&from.parts[a].name, &to.parts[b].name);
        let option = |part: usize| {
            let own = &to.parts[part].name;
            (format!("'{own}'"), Setting::Table([(name.clone(), own.clone())].into()))
        };
        if !rivals.is_empty() {
            let message =
                format!("The source's '{name}' is taken to be '{own}', though another part is much like it.");
            guessed.doubt("part_map", message, option(b), rivals.into_iter().map(option));
        }
    }
    let pair = |(a, b): (usize, usize)| {
        let shapes = [theirs.shift_remove(&a)?, ours.shift_remove(&b)?];
        Some(PartPair { from: a, to: b, source_node: from.node_of(Some(a)), shapes })
    };
    Ok(pairs.into_iter().filter_map(pair).collect())
}
