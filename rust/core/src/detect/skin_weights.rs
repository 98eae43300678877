//! What the skin weights say about each bone.

use crate::math::{inverse_of, least_by};
use crate::model::{NodeId, Scene};
use glam::Vec3;
use indexmap::IndexMap;
use std::collections::BTreeMap;

const NOTICEABLE_WEIGHT: f32 = 0.05;
const STRAY_VERTICES: u32 = 2;

pub struct SkinWeights {
    /// The bone carries some vertex, itself or through an object parented to it.
    pub weighted: Vec<bool>,
    /// Some of what it carries is not hidden.
    pub shown: Vec<bool>,
    /// For each bone, those it shares vertices with. Skin bends between bones; a weapon's parts do not.
    pub partners: Vec<Vec<Partner>>,
    /// For each node and mesh, the vertices that it has the most weight on.
    carried: Vec<IndexMap<usize, Vec<u32>>>,
}

#[derive(Clone, Copy)]
pub struct Partner {
    pub bone: NodeId,
    /// Of the weights that blend the two.
    pub sum: f32,
    /// Where they blend, at rest.
    pub seam: Vec3,
}

impl SkinWeights {
    pub fn new(scene: &Scene) -> Self {
        let Scene { skeleton, meshes, .. } = scene;
        let count = skeleton.nodes.len();
        let (mut weighted, mut shown) = (vec![false; count], vec![false; count]);
        let mut carried = vec![IndexMap::<usize, Vec<u32>>::new(); count];
        let mut shared: BTreeMap<(u32, u32), (u32, f32, Vec3)> = BTreeMap::new();
        for vertex in meshes.vertex_ids() {
            let (weights, mesh) = (meshes.weights(vertex), meshes.mesh_of(vertex));
            carried[weights[0].0 as usize].entry(mesh).or_default().push(vertex);
            for &(node, weight) in weights.iter().filter(|(_, weight)| *weight > NOTICEABLE_WEIGHT) {
                weighted[node as usize] = true;
                shown[node as usize] |= !meshes.list[mesh].info.hidden;
                if node != weights[0].0 {
                    let seam = shared.entry((node.min(weights[0].0), node.max(weights[0].0))).or_default();
                    *seam = (seam.0 + 1, seam.1 + weight, seam.2 + meshes.rest[vertex as usize] * weight);
                }
            }
        }
        for node in skeleton.ids().rev() {
            if let Some(parent) = skeleton.nodes[node].parent.filter(|_| !skeleton.is_bone(node)) {
                weighted[parent] |= weighted[node];
                shown[parent] |= shown[node];
            }
        }
        let mut partners = vec![Vec::new(); count];
        for ((a, b), (_, sum, places)) in shared.into_iter().filter(|(_, seam)| seam.0 > STRAY_VERTICES) {
            for (own, other) in [(a, b), (b, a)] {
                partners[own as usize].push(Partner { bone: other as NodeId, sum, seam: places / sum });
            }
        }
        Self { weighted, shown, partners, carried }
    }

    pub fn bends(&self, node: NodeId) -> bool {
        !self.partners[node].is_empty()
    }

    pub fn blends(&self, a: NodeId, b: NodeId) -> bool {
        self.partners[a].iter().any(|partner| partner.bone == b)
    }

    /// The bones that one continuous skin joins to `seeds`.
    pub fn joined_to(&self, seeds: impl IntoIterator<Item = NodeId>) -> Vec<bool> {
        let mut joined = vec![false; self.weighted.len()];
        let mut open: Vec<NodeId> = seeds.into_iter().collect();
        while let Some(node) = open.pop() {
            if !std::mem::replace(&mut joined[node], true) {
                open.extend(self.partners[node].iter().map(|partner| partner.bone));
            }
        }
        joined
    }

    /// A bone's own skin in the neutral pose. It may carry a prop too, so of several meshes this takes one that
    /// bends there, or else the one that stays nearest.
    pub fn skin_of(&self, scene: &Scene, bone: NodeId) -> Vec<Vec3> {
        let Scene { skeleton, meshes, pose, .. } = scene;
        let is_own =
            |node: &NodeId| skeleton.attachment(*node).find(|&above| skeleton.is_bone(above)) == Some(bone);
        let of_node = |node: NodeId| {
            let to_bone = match node == bone {
                true => skeleton.rest.nodes[bone].inverse(),
                false => inverse_of(&pose.nodes[bone]).unwrap_or_default() * skeleton.motion(pose, node),
            };
            self.carried[node].values().map(move |vertices| {
                let place = skeleton.neutral.nodes[bone] * to_bone;
                let points =
                    vertices.iter().map(|&vertex| place.transform_point3(meshes.rest[vertex as usize]));
                (vertices.iter().any(|&vertex| meshes.weights(vertex).len() > 1), points.collect::<Vec<_>>())
            })
        };
        let (bent, rigid): (Vec<_>, Vec<_>) = skeleton
            .carried_by(bone)
            .iter()
            .copied()
            .filter(is_own)
            .flat_map(of_node)
            .partition(|mesh| mesh.0);
        if !bent.is_empty() {
            return bent.into_iter().flat_map(|mesh| mesh.1).collect();
        }
        least_by(rigid, |mesh| furthest(&mesh.1, skeleton.neutral.at(bone))).unwrap_or_default().1
    }
}

pub fn furthest(points: &[Vec3], from: Vec3) -> f32 {
    points.iter().map(|point| point.distance(from)).fold(0.0, f32::max)
}
