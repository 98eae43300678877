//! What the skin weights say about each bone.

use crate::scene::{NodeId, Scene};
use rustc_hash::FxHashMap;

pub struct Flesh {
    /// The bone carries some vertex, itself or through an object parented to it.
    pub weighted: Vec<bool>,
    /// For each bone, those it shares vertices with. Skin bends between bones; a weapon's parts do not.
    pub partners: Vec<Vec<NodeId>>,
}

impl Flesh {
    pub fn new(scene: &Scene) -> Self {
        const NOTICEABLE_WEIGHT: f32 = 0.05;
        const STRAY_VERTICES: u32 = 2;
        let Scene { skeleton, meshes, .. } = scene;
        let mut weighted = vec![false; skeleton.nodes.len()];
        let mut shared: FxHashMap<(u32, u32), u32> = FxHashMap::default();
        for vertex in meshes.vertex_ids() {
            let weights = meshes.weights(vertex);
            for &(node, _) in weights.iter().filter(|(_, weight)| *weight > NOTICEABLE_WEIGHT) {
                weighted[node as usize] = true;
                if node != weights[0].0 {
                    *shared.entry((node.min(weights[0].0), node.max(weights[0].0))).or_default() += 1;
                }
            }
        }
        for node in skeleton.ids().rev() {
            if let Some(parent) = skeleton.nodes[node].parent.filter(|_| !skeleton.is_bone(node)) {
                weighted[parent] |= weighted[node];
            }
        }
        let mut partners = vec![Vec::new(); weighted.len()];
        for ((a, b), _) in shared.into_iter().filter(|(_, count)| *count > STRAY_VERTICES) {
            partners[a as usize].push(b as usize);
            partners[b as usize].push(a as usize);
        }
        Self { weighted, partners }
    }

    pub fn bends(&self, node: NodeId) -> bool {
        !self.partners[node].is_empty()
    }

    /// The bones that one continuous skin joins to `seeds`.
    pub fn joined_to(&self, seeds: impl IntoIterator<Item = NodeId>) -> Vec<bool> {
        let mut joined = vec![false; self.weighted.len()];
        let mut open: Vec<NodeId> = seeds.into_iter().collect();
        while let Some(node) = open.pop() {
            if !std::mem::replace(&mut joined[node], true) {
                open.extend(&self.partners[node]);
            }
        }
        joined
    }
}
