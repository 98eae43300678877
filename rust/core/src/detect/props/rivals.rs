//! Weapons that lie in one hand all at once, of which the game shows one.

use super::held::Chooser;
use crate::detect::Words;
use crate::detect::skin_weights::furthest;
use crate::detect::sorting::GRIPPED_CM;
use crate::geometry::{Solid, Triangle, corners};
use crate::model::{NodeId, Pieces};
use glam::{IVec3, Vec3};
use indexmap::IndexMap;

/// A whole weapon reaches at least this far from the hand that holds it.
const SHORTEST_CM: f32 = 13.0;
/// Only one piece of a weapon fills the hand, so two that share this much of that room are two weapons.
/// Further out, a weapon's own pieces overlap too, and it takes a crowd to tell.
const SHARED: f32 = 0.3;
const IN_HAND_CM: f32 = 3.0;
const ROUND_HAND_CM: f32 = 10.0;
const CROWD: usize = 3;

/// One mesh's triangles on one carrier.
struct Body {
    node: NodeId,
    triangles: Vec<Triangle>,
}

/// Takes all but one of the rival weapons out of `loose`, each with what hangs from it.
pub fn take_out(chooser: &Chooser, loose: &mut Pieces) -> Vec<Pieces> {
    let mut taken = Vec::new();
    for arm in chooser.rig.arms.iter() {
        let mut rivals = in_hand(chooser, loose, arm.joints(chooser.rig.idle).hollow());
        let hands_on = |body: &Body| {
            let solid = Solid::from_soup(chooser.rig.points, &body.triangles);
            let hollows = chooser.rig.arms.iter().map(|arm| arm.joints(chooser.rig.idle).hollow());
            hollows
                .filter_map(|hollow| solid.touch(hollow, GRIPPED_CM))
                .map(|touch| GRIPPED_CM - touch.distance.max(0.0))
                .sum::<f32>()
        };
        // The hands were posed for one of them.
        rivals.sort_by_cached_key(|body| -hands_on(body).round() as i32);
        for body in rivals.iter().skip(1) {
            let is_own = |&node: &NodeId| {
                node != body.node
                    && chooser.hangs_from(node, body.node)
                    && !chooser.hangs_from(rivals[0].node, body.node)
            };
            let parts: Vec<NodeId> = loose.keys().copied().filter(is_own).collect();
            let gone: rustc_hash::FxHashSet<&Triangle> = body.triangles.iter().collect();
            loose.entry(body.node).or_default().retain(|triangle| !gone.contains(triangle));
            let parts = parts.into_iter().filter_map(|node| loose.shift_remove_entry(&node));
            taken.push([(body.node, body.triangles.clone())].into_iter().chain(parts).collect());
        }
        loose.retain(|_, triangles| !triangles.is_empty());
    }
    taken
}

fn in_hand(chooser: &Chooser, loose: &Pieces, hollow: Vec3) -> Vec<Body> {
    let (scene, points) = (chooser.rig.scene, chooser.rig.points);
    let mut by_object: IndexMap<(NodeId, NodeId), Vec<Triangle>> = IndexMap::new();
    for (&node, triangles) in loose {
        for &triangle in triangles {
            let object = scene.meshes.list[scene.meshes.mesh_of(triangle[0])].info.node;
            by_object.entry((node, object)).or_default().push(triangle);
        }
    }
    by_object.retain(|&(node, object), triangles| {
        let is_part = |node| {
            ["magazine", "action", "trigger"]
                .iter()
                .any(|topic| Words::of(scene.skeleton.name(node)).mention(topic))
        };
        let own: Vec<Vec3> = triangles.iter().flat_map(|&triangle| corners(points, triangle)).collect();
        let is_switched = scene.meshes.list[scene.meshes.mesh_of(triangles[0][0])].info.switched
            || scene.played().any(|pose| pose.size(node) < 0.5 * chooser.rig.idle.size(node));
        !is_part(node)
            && !is_part(object)
            && !is_switched
            && chooser.bounds(triangles).distance(hollow) < GRIPPED_CM
            && (SHORTEST_CM..200.0).contains(&furthest(&own, hollow))
    });
    if by_object.len() < 2 {
        return Vec::new();
    }
    let bodies: Vec<Body> =
        by_object.into_iter().map(|((node, _), triangles)| Body { node, triangles }).collect();
    let solids: Vec<Solid> = bodies.iter().map(|body| Solid::from_soup(points, &body.triangles)).collect();
    let overlapping = |radius: f32| {
        let steps = (0..17i32.pow(3)).map(|step| IVec3::new(step % 17, step / 17 % 17, step / 289) - 8);
        let grid: Vec<Vec3> = steps
            .filter(|step| step.length_squared() <= 64)
            .map(|step| hollow + step.as_vec3() * radius / 8.0)
            .collect();
        let filled: Vec<Vec<bool>> = solids
            .iter()
            .map(|solid| grid.iter().map(|&point| solid.exit(point).is_some()).collect())
            .collect();
        let both =
            |a: usize, b: usize| filled[a].iter().zip(&filled[b]).filter(|(a, b)| **a && **b).count() as f32;
        let overlap = |a: usize, b: usize| {
            let is_still =
                || chooser.travel(bodies[a].node, &bodies[a].triangles, Some(bodies[b].node)) < 0.5;
            a != b && both(a, b) > (SHARED * both(a, a).min(both(b, b))).max(8.0) && is_still()
        };
        let counts = (0..bodies.len()).map(|a| (0..bodies.len()).filter(|&b| overlap(a, b)).count());
        counts.collect::<Vec<usize>>()
    };
    let (near, wide) = (overlapping(IN_HAND_CM), overlapping(ROUND_HAND_CM));
    let is_crowd = wide.iter().filter(|&&others| others + 1 >= CROWD).count() >= CROWD;
    let is_rival = |&(index, _): &(usize, Body)| {
        near[index] > 0 || is_crowd && solids[index].touch(hollow, GRIPPED_CM).is_some()
    };
    bodies.into_iter().enumerate().filter(is_rival).map(|(_, body)| body).collect()
}
