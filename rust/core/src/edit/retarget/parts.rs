//! Which moving part of one weapon stands for which of another.

use crate::Result;
use crate::detect::Words;
use crate::geometry::Bounds;
use crate::math::inverse_of;
use crate::model::{NodeId, Pose, Rig, Weapon};
use glam::{Affine3A, Vec3};
use indexmap::IndexMap;

pub struct PartPair {
    pub from: usize,
    pub to: usize,
    source_node: NodeId,
    /// At idle, in the source and in the target.
    bounds: [Bounds; 2],
}

impl PartPair {
    /// How the source's part has moved since idle. A part that is scaled away stays so.
    pub fn motion(&self, source: &Rig, pose: &Pose) -> Affine3A {
        let undo = inverse_of(&source.idle.nodes[self.source_node]);
        undo.map_or_else(
            || source.moved_since_idle(pose, self.source_node),
            |undo| pose.nodes[self.source_node] * undo,
        )
    }

    /// A point in this pose, where it would be with the source's part at idle.
    pub fn at_idle(&self, source: &Rig, pose: &Pose, point: Vec3) -> Vec3 {
        source.moved_since_idle(pose, self.source_node).inverse().transform_point3(point)
    }

    pub fn distance(&self, at_idle: Vec3) -> f32 {
        self.bounds[0].distance(at_idle)
    }

    /// The spot of the source's part that is nearest to a point, and the like spot of the target's.
    pub fn like_spots(&self, near: Option<Vec3>) -> [Vec3; 2] {
        let [from, _] = self.bounds;
        let share = (near.unwrap_or(from.centre()) - from.centre()) / from.size().max(Vec3::splat(1e-3));
        self.bounds
            .map(|bounds| bounds.centre() + share.clamp(Vec3::splat(-0.5), Vec3::splat(0.5)) * bounds.size())
    }
}

fn bounds_of(weapon: &Weapon, part: usize) -> Bounds {
    let pieces = weapon.outlines().filter(|(_, own, _)| *own == Some(part));
    pieces.fold(Bounds::EMPTY, |all, (.., bounds)| all.with(bounds))
}

/// As stated, then by name, then by the kind of part that the name speaks of. Of several, the largest.
pub fn pair_parts(source: &Rig, rig: &Rig, stated: &IndexMap<String, String>) -> Result<Vec<PartPair>> {
    if stated.is_empty() && (source.weapon.is_none() || rig.weapon.is_none()) {
        return Ok(Vec::new());
    }
    let (from, to) = (source.require_weapon()?, rig.require_weapon()?);
    let mut pairs = Vec::new();
    for (a, b) in stated {
        pairs.push((from.part_named(a)?, to.part_named(b)?));
    }
    let by_size = |weapon: &Weapon| {
        let mut parts: Vec<usize> = (0..weapon.parts.len()).collect();
        parts.sort_by(|&a, &b| bounds_of(weapon, b).half_area().total_cmp(&bounds_of(weapon, a).half_area()));
        parts
    };
    let letters = |name: &str| name.to_lowercase().replace(|letter: char| !letter.is_alphabetic(), "");
    let same_kind = |a: &str, b: &str| {
        ["magazine", "action", "trigger"]
            .iter()
            .any(|kind| Words::of(a).mention(kind) && Words::of(b).mention(kind))
    };
    let same_name = |a: &str, b: &str| letters(a) == letters(b);
    for is_alike in [&same_name as &dyn Fn(&str, &str) -> bool, &same_kind] {
        for (a, b) in by_size(from).into_iter().flat_map(|a| by_size(to).into_iter().map(move |b| (a, b))) {
            if is_alike(&from.parts[a].name, &to.parts[b].name)
                && pairs.iter().all(|pair| pair.0 != a && pair.1 != b)
            {
                pairs.push((a, b));
            }
        }
    }
    let pair = |(a, b): (usize, usize)| PartPair {
        from: a,
        to: b,
        source_node: from.node_of(Some(a)),
        bounds: [bounds_of(from, a), bounds_of(to, b)],
    };
    Ok(pairs
        .into_iter()
        .map(pair)
        .filter(|pair| pair.bounds.iter().all(|own| own.centre().is_finite()))
        .collect())
}
