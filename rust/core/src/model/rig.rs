//! A rig, ready to be measured.

use super::{
    Arm, Arms, EyeMount, Guesses, HIDDEN_SCALE, Limits, Meshes, NodeId, Pair, Points, Pose, Prop, Side,
    Sides, Skeleton, Skin, Skinner, Weapon,
};
use crate::error::refuse;
use crate::math::{inverse_of, rotation_of};
use crate::progress::Progress;
use crate::{Error, Result};
use glam::{Affine3A, Vec3};
use indexmap::IndexMap;
use std::sync::OnceLock;

#[derive(Debug)]
pub struct Rig {
    pub skeleton: Skeleton,
    pub meshes: Meshes,
    pub arms: Arms,
    pub skin: Skin,
    /// Those in use come first.
    pub props: Vec<Prop>,
    pub weapon: Option<Weapon>,
    /// The node that the gun frame rides.
    pub gun: Option<NodeId>,
    pub points: Points,
    pub eye: EyeMount,
    /// The points that the elbows bend toward.
    pub poles: Pair<Vec3>,
    pub limits: Limits,
    /// With everything shown, and at its full size.
    pub idle: Pose,
    pub idle_as_drawn: Pose,
    /// The first is that of `idle`.
    pub stances: Vec<Stance>,
    /// For each clip that the rig was found with, its stance.
    pub clip_stances: IndexMap<String, usize>,
    /// From Blender's world to lab space.
    pub from_world: Affine3A,
    pub cm_per_unit: f32,
    pub guessed: Guesses,
    pub warnings: Vec<String>,
    pub progress: Progress,
    pub(crate) members: OnceLock<Vec<NodeId>>,
}

/// A way of standing that some clips share, such as with fists or with a sword.
#[derive(Debug, Clone)]
pub struct Stance {
    pub source: IdleSource,
    /// With everything shown, and at its full size.
    pub idle: Pose,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IdleSource {
    Scene,
    /// The start (0) or end (1) of a clip.
    Clip {
        clip: usize,
        end: usize,
    },
}

impl Rig {
    /// Takes a pose into lab space. `drawn` holds, in world space, the vertices of meshes that more than bones deform.
    pub fn pose_from_world(&self, mut pose: Pose, drawn: &[(usize, Vec<Vec3>)]) -> Result<Pose> {
        pose.validate(&self.skeleton.nodes)?;
        pose.transform(self.from_world);
        if pose.stance >= self.stances.len() {
            refuse!("There is no stance number {}.", pose.stance);
        }
        if drawn.is_empty() {
            return Ok(pose);
        }
        let skinner = Skinner::new(&self.skeleton, &self.meshes, &pose);
        let mut shapes = vec![None; self.meshes.list.len()];
        for (index, vertices) in drawn {
            let Some(mesh) = self.meshes.list.get(*index) else {
                refuse!("There is no mesh number {index}.")
            };
            if vertices.len() != mesh.vertices.len() || !vertices.iter().all(|vertex| vertex.is_finite()) {
                refuse!(
                    "A modifier changes the number of vertices of '{}' from pose to pose, or makes one NaN. \
                     Apply it, or move it above the Armature modifier.",
                    mesh.info.name
                );
            }
            shapes[*index] = Some(
                skinner.shape_behind(*index, vertices.iter().map(|&v| self.from_world.transform_point3(v))),
            );
        }
        Ok(Pose { shapes, ..pose })
    }

    /// The armature of the arms.
    pub fn armature(&self) -> NodeId {
        self.skeleton.nodes[self.main_arm().hand].owner
    }

    /// The right arm, or the only one.
    pub fn main_arm(&self) -> &Arm {
        self.arms.main()
    }

    pub fn sides(&self) -> impl Iterator<Item = Side> + Clone + use<> {
        self.arms.sides().iter()
    }

    pub fn require_arm(&self, side: Side) -> Result<&Arm> {
        let missing =
            || Error(format!("This rig has no {} arm. If it has, name its bones in 'bones'.", side.word()));
        self.arms.get(side).ok_or_else(missing)
    }

    /// Those of these sides that the rig has an arm on. Refuses if that leaves nothing to measure.
    pub fn require_sides(&self, sides: Sides) -> Result<Sides> {
        let own = sides.at_least_one()? & self.arms.sides();
        if own == Sides::NONE {
            self.require_arm(self.main_arm().side.other())?;
        }
        Ok(own)
    }

    /// Whether an arm is drawn: its hand is not scaled away, and no keys hide its skin.
    pub fn shows_arm(&self, pose: &Pose, side: Side) -> bool {
        let meshes = &self.skin.arms[side].meshes;
        self.arms.get(side).is_some_and(|arm| pose.size(arm.hand) >= HIDDEN_SCALE * self.idle.size(arm.hand))
            && (meshes.is_empty() || meshes.iter().any(|mesh| !pose.hidden.contains(mesh)))
    }

    /// A clip that was made since the rig was found has the stance of the one whose name it extends.
    pub fn stance_of(&self, clip: &str) -> usize {
        let known = self.clip_stances.iter().filter(|(name, _)| clip.starts_with(*name));
        known.max_by_key(|(name, _)| name.len()).map_or(0, |(_, &stance)| stance)
    }

    /// The objects that move the arms, the props or the eye.
    pub fn members(&self) -> &[NodeId] {
        self.members.get_or_init(|| self.find_members())
    }

    fn find_members(&self) -> Vec<NodeId> {
        let triangles =
            self.skin.source_triangles.iter().copied().chain(self.props.iter().flat_map(Prop::triangles));
        let mut is_used = vec![false; self.skeleton.nodes.len()];
        for [vertex, ..] in triangles {
            is_used[self.meshes.main_node(vertex)] = true;
            is_used[self.meshes.list[self.meshes.mesh_of(vertex)].info.node] = true;
        }
        self.roles().map(|(_, node)| node).chain(self.eye.follows).for_each(|node| is_used[node] = true);
        let above =
            self.skeleton.ids().filter(|&node| is_used[node]).flat_map(|node| self.skeleton.attachment(node));
        let objects: std::collections::BTreeSet<_> =
            above.map(|node| self.skeleton.nodes[node].owner).collect();
        objects.into_iter().collect()
    }

    pub fn require_weapon(&self) -> Result<&Weapon> {
        self.weapon.as_ref().ok_or_else(|| Error(NO_WEAPON.to_string()))
    }

    pub fn require_barrel(&self) -> Result<Vec3> {
        self.require_weapon()?.barrel.ok_or_else(|| Error(NO_BARREL.to_string()))
    }

    pub fn require_skin(&self) -> Result<()> {
        if self.skin.is_measurable() { Ok(()) } else { Err(Error(NO_SKIN.to_string())) }
    }

    /// The turn and shift of a node since idle, without any scale.
    pub fn moved_since_idle(&self, pose: &Pose, node: NodeId) -> Affine3A {
        let matrix = inverse_of(&self.idle.nodes[node]).map(|undo| pose.nodes[node].matrix3 * undo.matrix3);
        let turn = matrix.map(rotation_of).unwrap_or_default();
        Affine3A::from_rotation_translation(turn, pose.at(node) - turn * self.idle.at(node))
    }

    /// A bone or object, by its role, its own name, or the name of the weapon part it carries.
    pub fn node_named(&self, name: &str) -> Option<NodeId> {
        let exact = self.skeleton.find(name, Some(self.armature()));
        let part =
            || self.weapon.as_ref()?.parts.iter().find(|part| part.name == name).map(|part| part.nodes[0]);
        let role = self.roles().find(|(role, _)| role == name).map(|(_, node)| node);
        role.or(exact.filter(|&node| self.skeleton.is_bone(node))).or_else(part).or(exact)
    }

    pub fn require_node(&self, name: &str) -> Result<NodeId> {
        if name == "gun" && self.gun.is_none() {
            self.require_weapon()?;
        }
        self.node_named(name).ok_or_else(|| Error::unknown("bone", name, self.node_names()))
    }

    pub(super) fn node_names(&self) -> indexmap::IndexSet<String> {
        let own = self.skeleton.nodes.iter().map(|node| node.name.clone());
        self.roles().map(|(role, _)| role).chain(own).collect()
    }

    pub fn roles(&self) -> impl Iterator<Item = (String, NodeId)> {
        self.arms.iter().flat_map(Arm::roles).chain(self.gun.map(|gun| ("gun".to_string(), gun)))
    }
}

pub const NO_WEAPON: &str =
    "This rig has no weapon. Add one to the scene, or name its meshes in 'weapon_meshes'.";
pub const NO_BARREL: &str = "The weapon is no gun, so it has no barrel. If it is one, set 'is_gun'.";
pub const NO_SKIN: &str = "This rig has no arms mesh. Add one to the scene, or name it in 'arms_meshes'.";
