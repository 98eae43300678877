//! What is part of the body, as against what it holds.

use super::{GRIPPED_CM, Unsorted, bone_behind};
use crate::detect::Words;
use crate::detect::skin_weights::furthest;
use crate::geometry::{Triangle, islands, weld};
use crate::math::distance_to_segment;
use crate::model::{Arm, Limb, NodeId, Scene};
use glam::Vec3;
use std::ops::Range;

/// No fingertip's skin is further than this from its bone.
const TIP_CM: f32 = 6.0;

pub struct Body<'a> {
    rig: &'a Unsorted<'a>,
    /// Every vertex at idle.
    points: &'a [Vec3],
    /// Bones of the arms, and those that one skin joins to them.
    is_body: Vec<bool>,
    /// For each node, the bone it hangs from.
    bones: Vec<NodeId>,
}

impl<'a> Body<'a> {
    pub fn new(rig: &'a Unsorted) -> Self {
        let (skeleton, points) = (&rig.scene.skeleton, rig.points);
        let own: Vec<NodeId> = rig.arms.iter().flat_map(|arm| own_bones(rig, arm)).collect();
        let above = rig.arms.iter().flat_map(|arm| skeleton.bones_above(arm.root()));
        let torso = above.filter(|&bone| rig.skin_weights.bends(bone));
        let mut is_body = rig.skin_weights.joined_to(own.iter().copied().chain(torso));
        // Automatic weights spill some of the skin onto a weapon's bones.
        for bone in skeleton.ids().filter(|bone| !own.contains(bone)) {
            is_body[bone] = is_body[bone] && !Words::of(skeleton.name(bone)).mention("weapon");
        }
        let bones = skeleton.ids().map(|node| bone_behind(rig.scene, node)).collect();
        Self { rig, points, is_body, bones }
    }

    pub fn has_fingers(&self, mesh: usize) -> bool {
        let limb = |vertex: usize| self.rig.limbs[self.rig.scene.meshes.main_node(vertex as u32)];
        self.vertices(mesh).filter_map(limb).any(|segment| matches!(segment.limb, Limb::Phalanx(..)))
    }

    /// For each vertex of a mesh, whether it is part of the body.
    pub fn worn_vertices(&self, mesh: usize) -> Vec<bool> {
        let Scene { skeleton, meshes, .. } = self.rig.scene;
        let object = meshes.list[mesh].info.node;
        let mut objects = skeleton.attachment(object).take_while(|&node| !skeleton.is_bone(node));
        let moves_freely = objects.any(|node| skeleton.nodes[node].animated);
        let is_worn = |vertex: usize| {
            let node = meshes.main_node(vertex as u32);
            self.is_body[self.bones[node]] && (node != object || !moves_freely)
        };
        let mut worn: Vec<bool> = self.vertices(mesh).map(is_worn).collect();
        if !worn.contains(&true) || self.is_gripped_prop(mesh) {
            return vec![false; worn.len()];
        }
        let island = self.islands(mesh);
        for arm in self.rig.arms.iter() {
            self.held_in(arm, mesh, &island).into_iter().for_each(|vertex| worn[vertex] = false);
        }
        // A few vertices that the weights missed are still the skin's.
        let mut island_is_worn = vec![false; worn.len()];
        island.iter().zip(worn).for_each(|(&island, worn)| island_is_worn[island] |= worn);
        island.iter().map(|&island| island_is_worn[island]).collect()
    }

    /// A mesh that no arm bone moves and that never bends, but lies in a palm.
    fn is_gripped_prop(&self, mesh: usize) -> bool {
        let Unsorted { scene, arms, idle, limbs, .. } = self.rig;
        let is_apart = |vertex: usize| {
            scene.meshes.sole_node(vertex as u32).is_some_and(|node| limbs[self.bones[node]].is_none())
        };
        let palms = arms.map(|arm| arm.joints(idle).palm_centre());
        let is_in_palm = |point: &Vec3| palms.iter().any(|palm| palm.distance(*point) < GRIPPED_CM);
        self.vertices(mesh).all(is_apart) && self.points[self.vertices(mesh)].iter().any(is_in_palm)
    }

    fn vertices(&self, mesh: usize) -> Range<usize> {
        self.rig.scene.meshes.list[mesh].vertices.clone()
    }

    fn bone_of(&self, mesh: usize, vertex: usize) -> NodeId {
        self.bones[self.rig.scene.meshes.main_node((self.vertices(mesh).start + vertex) as u32)]
    }

    /// For each vertex of a mesh, the connected surface that it is on.
    fn islands(&self, mesh: usize) -> Vec<usize> {
        let (meshes, points) = (&self.rig.scene.meshes, &self.points[self.vertices(mesh)]);
        let welded = weld(points, |a, b| self.bone_of(mesh, a) == self.bone_of(mesh, b));
        let local =
            |triangle: &Triangle| triangle.map(|corner| welded[corner as usize - self.vertices(mesh).start]);
        let triangles = &meshes.triangles[meshes.list[mesh].triangles.clone()];
        let island = islands(points.len(), triangles.iter().map(local));
        welded.iter().map(|&vertex| island[vertex as usize] as usize).collect()
    }

    /// What rides one hand alone is a glove's pad or a ring, unless it reaches well beyond the hand.
    fn held_in(&self, arm: &Arm, mesh: usize, island: &[usize]) -> Vec<usize> {
        let (first, meshes) = (self.vertices(mesh).start, &self.rig.scene.meshes);
        let mut only_on_hand = vec![true; island.len()];
        for (vertex, &island) in island.iter().enumerate() {
            only_on_hand[island] &=
                self.bone_of(mesh, vertex) == arm.hand && meshes.weights((first + vertex) as u32)[0].1 > 0.99;
        }
        let rigid: Vec<usize> = (0..island.len()).filter(|&vertex| only_on_hand[island[vertex]]).collect();
        let joints = arm.joints(self.rig.idle);
        // In the hands' own mesh, a finger without bones reaches further than any pad.
        let palms = if self.has_fingers(mesh) || arm.palm.is_some() { 1.6 } else { 1.2 };
        let beyond_hand = palms * joints.wrist.distance(joints.middle_knuckle());
        let is_beyond = |&vertex: &usize| {
            let start = if arm.lower == Some(arm.hand) { joints.elbow } else { joints.palm_centre() };
            distance_to_segment(self.points[first + vertex], start, joints.palm_centre()) > beyond_hand
        };
        let is_held =
            Words::of(&meshes.list[mesh].info.name).mention("weapon") || rigid.iter().any(is_beyond);
        if is_held { rigid } else { Vec::new() }
    }

    /// The node that moves a piece of the weapon: a bone, or the highest object that carries no arm.
    pub fn carrier(&self, node: NodeId) -> NodeId {
        let skeleton = &self.rig.scene.skeleton;
        let carries_arms = |node: NodeId| {
            self.is_body[node] || self.rig.arms.iter().any(|arm| skeleton.is_under(arm.hand, node))
        };
        let stops = |&node: &NodeId| {
            let own = &skeleton.nodes[node];
            skeleton.is_bone(node) || own.animated || own.parent.is_none_or(carries_arms)
        };
        skeleton.lineage(node).find(stops).unwrap_or(node)
    }
}

/// An arm's joints and twist bones, the bones between them, and a control rig's copies of its palm bones.
fn own_bones(rig: &Unsorted, arm: &Arm) -> Vec<NodeId> {
    let (skeleton, idle) = (&rig.scene.skeleton, rig.idle);
    let mut own: Vec<NodeId> = arm.bones().map(|(_, bone)| bone).chain(arm.twists.iter().copied()).collect();
    own.extend(arm.clavicle);
    for digit in &arm.digits {
        // Whatever hangs from a digit and stays by it is its tip, though it has no role.
        let is_tip = |&&bone: &&NodeId| {
            let skin = || rig.skin_weights.skin_of(rig.scene, bone);
            skeleton.is_bone(bone) && furthest(&skin(), skeleton.neutral.at(bone)) < TIP_CM
        };
        own.extend(skeleton.carried_by(digit.joints[0]).iter().filter(is_tip));
        own.extend(skeleton.lineage(digit.last()).take_while(|&bone| rig.limbs[bone].is_some()));
        for palm in skeleton.bones_above(digit.joints[0]).take_while(|&bone| bone != arm.hand) {
            own.extend(
                skeleton.child_bones(palm).filter(|&copy| idle.at(copy).distance(idle.at(palm)) < 0.01),
            );
        }
    }
    own
}
