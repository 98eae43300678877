//! Which triangles are the arms, which could be props, and which neither.

mod stated;
mod worn;

use super::Setup;
use super::skin_weights::SkinWeights;
use crate::Result;
use crate::geometry::Triangle;
use crate::math::{most_by, share_along};
use crate::model::{Arms, Guesses, Limb, NodeId, Pieces, Pose, Scene, Segment};
use glam::Vec3;
use stated::{Kind, StatedMeshes};

/// What a hand grips comes this near the middle of its palm.
pub const GRIPPED_CM: f32 = 7.0;

/// What is known of a rig before its meshes are sorted. Lengths are cm.
#[derive(Clone, Copy)]
pub struct Unsorted<'a> {
    pub scene: &'a Scene,
    pub idle: &'a Pose,
    /// Every vertex at idle.
    pub points: &'a [Vec3],
    pub skin_weights: &'a SkinWeights,
    pub arms: &'a Arms,
    /// For each node, the segment whose skin it carries.
    pub limbs: &'a [Option<Segment>],
    /// Armatures with arms of their own.
    pub other_rigs: &'a [NodeId],
}

impl Unsorted<'_> {
    /// The segment that carries most of a vertex, counting twist bones with their limb.
    pub fn segment_of(&self, vertex: u32) -> Option<Segment> {
        let limb = |node: u32| self.limbs[bone_behind(self.scene, node as NodeId)];
        let weights = self.scene.meshes.weights(vertex);
        let share =
            |segment: &Option<Segment>| weights.iter().filter(|w| limb(w.0) == *segment).map(|w| w.1).sum();
        let segment = most_by(weights.iter().map(|weight| limb(weight.0)), share)??;
        let arm = &self.arms[segment.side];
        // With no wrist bone, one bone carries both forearm and palm.
        let is_before_wrist = segment.limb == Limb::Palm
            && arm.lower == Some(arm.hand)
            && share_along(self.points[vertex as usize], self.idle.at(arm.hand), arm.wrist_in(self.idle))
                < 1.0;
        Some(if is_before_wrist { Segment { limb: Limb::Forearm, ..segment } } else { segment })
    }

    pub fn is_shown(&self, triangle: &Triangle) -> bool {
        !self.scene.meshes.list[self.scene.meshes.mesh_of(triangle[0])].info.hidden
    }
}

/// The bone that a node hangs from, or the node itself if there is none.
pub fn bone_behind(scene: &Scene, node: NodeId) -> NodeId {
    scene.skeleton.attachment(node).find(|&above| scene.skeleton.is_bone(above)).unwrap_or(node)
}

/// The skin's triangles, and those that could be a prop's.
pub fn sort_meshes(rig: &Unsorted, setup: &Setup, guessed: &mut Guesses) -> Result<(Vec<Triangle>, Pieces)> {
    let meshes = &rig.scene.meshes;
    let (mut skin, mut loose) = split(rig, &StatedMeshes::new(meshes, setup)?);
    let all_skin = meshes.names(&skin);
    if setup.arms_meshes.is_none() {
        if skin.iter().any(|triangle| rig.is_shown(triangle)) {
            skin.retain(|triangle| rig.is_shown(triangle));
        }
        guessed.note("arms_meshes", listed(&meshes.names(&skin)));
    }
    let taken = meshes.names(&skin);
    let mut spare: Vec<String> = all_skin.into_iter().filter(|name| !taken.contains(name)).collect();
    if setup.weapon_meshes.is_none() {
        let copies = copies_of_arms(rig, &skin);
        loose
            .values_mut()
            .for_each(|own| own.retain(|triangle| !copies.contains(&meshes.mesh_of(triangle[0]))));
        loose.retain(|_, triangles| !triangles.is_empty());
        spare.extend(copies.iter().map(|&mesh| meshes.list[mesh].info.name.clone()));
    }
    if setup.arms_meshes.is_none() && !spare.is_empty() {
        let option = |names: Vec<String>| (names.join(", "), crate::model::Setting::Names(names));
        let message =
            format!("{} is taken for the arms, and not the copy {}.", listed(&taken), listed(&spare));
        guessed.doubt("arms_meshes", message, option(taken), [option(spare)]);
    }
    Ok((skin, loose))
}

/// Meshes that are no part of the skin, though they are named as arms or made of the same triangles.
fn copies_of_arms(rig: &Unsorted, skin: &[Triangle]) -> Vec<usize> {
    let meshes = &rig.scene.meshes;
    let own: indexmap::IndexSet<usize> = skin.iter().map(|triangle| meshes.mesh_of(triangle[0])).collect();
    let size = |mesh: usize| (meshes.list[mesh].vertices.len(), meshes.list[mesh].triangles.len());
    // Two boxes have the same triangles too.
    let is_twin = |mesh: usize| size(mesh).1 > 100 && own.iter().any(|&other| size(other) == size(mesh));
    let is_named = |mesh: usize| {
        let words = super::Words::of(&meshes.list[mesh].info.name);
        meshes.list[mesh].info.hidden && words.mention("skin") && !words.mention("weapon")
    };
    (0..meshes.list.len())
        .filter(|mesh| !own.contains(mesh) && size(*mesh).1 > 0 && (is_twin(*mesh) || is_named(*mesh)))
        .filter(|&mesh| {
            !rig.other_rigs.iter().any(|&other| {
                rig.scene
                    .skeleton
                    .hangs_from(meshes.main_node(meshes.list[mesh].vertices.start as u32), other)
            })
        })
        .collect()
}

fn split(rig: &Unsorted, stated: &StatedMeshes) -> (Vec<Triangle>, Pieces) {
    let Scene { skeleton, meshes, .. } = rig.scene;
    let body = worn::Body::new(rig);
    let is_foreign = |node| skeleton.attachment(node).any(|above| rig.other_rigs.contains(&above));
    let is_foreign: Vec<bool> = skeleton.ids().map(is_foreign).collect();
    let carriers: Vec<NodeId> = skeleton.ids().map(|node| body.carrier(node)).collect();
    let (mut skin, mut loose) = (Vec::new(), Pieces::new());
    for (index, mesh) in meshes.list.iter().enumerate() {
        let is_worn = body.worn_vertices(index);
        let kinds = stated.kinds(index, is_worn.contains(&true), body.has_fingers(index));
        for &triangle in &meshes.triangles[mesh.triangles.clone()] {
            let node = meshes.main_node(triangle[0]);
            if is_foreign[node] && !stated.lists(index) {
                continue;
            }
            let worn = triangle.iter().any(|&corner| is_worn[corner as usize - mesh.vertices.start]);
            match if worn { kinds.of_worn } else { kinds.of_loose } {
                Kind::Skin => skin.push(triangle),
                Kind::Weapon => loose.entry(carriers[node]).or_default().push(triangle),
                Kind::Neither => {}
            }
        }
    }
    (skin, loose)
}

pub fn listed(names: &[String]) -> String {
    if names.is_empty() { "none found".to_string() } else { names.join(", ") }
}
