//! Which of the things that are not the body do the hands hold.

use crate::detect::Words;
use crate::detect::sorting::{GRIPPED_CM, Unsorted, bone_behind};
use crate::geometry::{Bounds, Triangle, TriangleTree, area_vector, corners};
use crate::math::{inverse_of, most_by};
use crate::model::{Joints, NodeId, Pieces, Segment};
use glam::Vec3;

/// A rigged weapon comes this near a palm or forearm at idle.
const NEAR_CM: f32 = 20.0;
/// Nothing longer than this is carried.
const LONGEST_CM: f32 = 300.0;
/// No weapon is thicker than this in every direction.
const THICKEST_CM: f32 = 90.0;
/// How far from the weapon a spare magazine may wait.
const SPARE_CM: f32 = 100.0;
/// A part comes this near the rest of its prop.
pub const LIES_ON_CM: f32 = 1.5;

pub struct Chooser<'a> {
    pub rig: &'a Unsorted<'a>,
    pub stated_gun: Option<NodeId>,
}

impl Chooser<'_> {
    /// The largest thing in the hands, with whatever is attached to it or lies against it.
    pub fn pick(&self, mut pieces: Pieces) -> Option<Pieces> {
        pieces.retain(|&node, triangles| {
            let size = self.bounds(triangles).size();
            size.max_element() < LONGEST_CM && (size.min_element() < THICKEST_CM || self.is_rigged(node))
        });
        let claims =
            pieces.iter().filter_map(|(&node, triangles)| Some((node, self.claim(node, triangles)?)));
        let (body, _) = most_by(claims, |(_, claim)| *claim)?;
        let (around, mesh) = (self.bounds(&pieces[&body]), self.mesh_of(&pieces[&body]));
        let surface = TriangleTree::new(self.rig.points, &pieces[&body]);
        pieces.retain(|&node, triangles| {
            self.hangs_from(node, body)
                || self.mesh_of(triangles) == mesh
                || self.is_in_hand(node)
                || self.is_ever_gripped(node, triangles)
                || self.goes_with(node, self.bounds(triangles), body, around)
                || self.is_fixed_on(triangles, &surface, around)
        });
        Some(self.body_first(pieces))
    }

    /// Puts the body first: the piece that the others hang from, or else the largest.
    pub fn body_first(&self, mut pieces: Pieces) -> Pieces {
        let skeleton = &self.rig.scene.skeleton;
        let largest = most_by(pieces.keys().copied(), |node| self.area(&pieces[node]));
        let top =
            largest.and_then(|node| skeleton.attachment(node).filter(|n| pieces.contains_key(n)).last());
        if let Some(index) = top.and_then(|top| pieces.get_index_of(&top)) {
            pieces.move_index(index, 0);
        }
        pieces
    }

    /// How much a piece looks like the weapon's body, if it can be that at all.
    fn claim(&self, node: NodeId, triangles: &[Triangle]) -> Option<f32> {
        let tree = TriangleTree::new(self.rig.points, triangles);
        let gap_to = |probe: fn(Joints) -> Vec3| {
            let probes = self.rig.arms.iter().map(|arm| probe(arm.joints(self.rig.idle)));
            let near = probes.filter_map(|probe| tree.nearest(probe, NEAR_CM));
            near.map(|near| near.distance).fold(f32::INFINITY, f32::min)
        };
        let from_palms = gap_to(|joints| joints.palm_centre());
        let gap = from_palms.min(gap_to(|joints| joints.wrist.midpoint(joints.elbow)));
        let is_stated = self.stated_gun.is_some_and(|gun| self.hangs_from(node, gun));
        let is_near = gap < NEAR_CM && self.is_rigged(node) && !self.is_of_torso(node);
        let is_held = from_palms < GRIPPED_CM || is_near || self.is_in_hand(node);
        let favours = [(is_stated, 1e3), (self.is_rigged(node), 10.0), (self.is_named(node), 3.0)];
        let favour: f32 = favours.iter().filter(|(applies, _)| *applies).map(|(_, factor)| factor).product();
        (is_held || is_stated || self.is_named(node) || self.has_own_bone(node))
            .then(|| self.area(triangles) * favour / gap.clamp(6.0, 60.0).powi(2))
    }

    /// Whether a rigged piece lies in a palm in any pose.
    fn is_ever_gripped(&self, node: NodeId, triangles: &[Triangle]) -> bool {
        let Unsorted { scene, idle, arms, points, .. } = *self.rig;
        let tree = std::cell::LazyCell::new(|| TriangleTree::new(points, triangles));
        let in_pose = |pose: &crate::model::Pose| {
            let Some(undo) = inverse_of(&pose.nodes[node]).map(|undo| idle.nodes[node] * undo) else {
                return false;
            };
            arms.iter().any(|arm| {
                tree.nearest(undo.transform_point3(arm.joints(pose).hollow()), 0.5 * GRIPPED_CM).is_some()
            })
        };
        self.is_rigged(node) && !self.is_of_torso(node) && scene.played().any(in_pose)
    }

    /// A barrel or a sight may be attached to nothing, and only lie on the gun.
    fn is_fixed_on(&self, triangles: &[Triangle], surface: &TriangleTree, around: Bounds) -> bool {
        let (own, size) = (self.bounds(triangles), around.size());
        own.size().length() < size.length()
            && own.size().element_product() < 0.5 * size.element_product().max(1.0)
            && around.distance(own.centre()) < 0.5 * size.length()
            && self.gaps(triangles, surface).any(|gap| gap < LIES_ON_CM)
    }

    /// How far some of a piece's corners are from a surface.
    pub fn gaps(&self, triangles: &[Triangle], surface: &TriangleTree) -> impl Iterator<Item = f32> {
        let some = triangles.iter().step_by(triangles.len().div_ceil(1000).max(1)).flatten();
        some.filter_map(|&corner| {
            Some(surface.nearest(self.rig.points[corner as usize], f32::INFINITY)?.distance)
        })
    }

    /// The furthest that a piece goes in any clip, as seen from a node or from the world.
    pub fn travel(&self, node: NodeId, triangles: &[Triangle], against: Option<NodeId>) -> f32 {
        let (scene, idle, bounds) = (self.rig.scene, self.rig.idle, self.bounds(triangles));
        let in_pose = |pose: &crate::model::Pose| {
            let motion = |node: NodeId| {
                Some(pose.nodes[node] * inverse_of(&idle.nodes[node])?)
                    .filter(|_| pose.size(node) > 0.5 * idle.size(node))
            };
            let motion = against.map_or(Some(Default::default()), |node| Some(motion(node)?.inverse()))?
                * motion(node)?;
            Some(
                [bounds.min, bounds.max]
                    .map(|end| motion.transform_point3a(end).distance(end))
                    .into_iter()
                    .fold(0.0, f32::max),
            )
        };
        scene.played().filter_map(in_pose).fold(0.0, f32::max)
    }

    /// It bends, or hangs from a bone that carries the arms and a piece of its own.
    fn is_of_torso(&self, node: NodeId) -> bool {
        let Unsorted { scene, skin_weights, arms, .. } = self.rig;
        let is_spine = |bone: NodeId| {
            scene.skeleton.is_bone(bone)
                && skin_weights.weighted[bone]
                && self.hangs_from(arms.main().root(), bone)
        };
        skin_weights.bends(node) || scene.skeleton.attachment(node).any(is_spine)
    }

    /// A rigid piece on a free bone of the arms' armature is their weapon, even while they rest apart from it.
    fn has_own_bone(&self, node: NodeId) -> bool {
        let Unsorted { scene, skin_weights, arms, limbs, .. } = self.rig;
        let (skeleton, bone) = (&scene.skeleton, bone_behind(scene, node));
        let has_body =
            skeleton.bones_above(arms.main().root()).filter(|&above| limbs[above].is_none()).count() > 3;
        skeleton.is_bone(bone)
            && skeleton.nodes[bone].owner == skeleton.nodes[arms.main().root()].owner
            && !has_body
            && !self.is_of_torso(bone)
            && skeleton.lineage(bone).all(|above| limbs[above].is_none() && !skin_weights.bends(above))
    }

    /// Whether a piece that is not attached to the weapon's body is still a part of it.
    fn goes_with(&self, node: NodeId, bounds: Bounds, body: NodeId, around: Bounds) -> bool {
        let (apart, size) = (around.distance(bounds.centre()), bounds.size().length());
        let lies_against = (bounds.min - around.max).max(around.min - bounds.max).max_element() < 2.0;
        let is_smaller = size < around.size().length();
        if !self.is_rigged(node) {
            return lies_against && !self.is_rigged(body) && size < 1.5 * around.size().length();
        }
        let waits = is_smaller && (self.is_named(node) || apart < SPARE_CM && !self.rides_torso(node, body));
        waits || lies_against && self.is_rigged(body)
    }

    /// Eyes, a helmet or a pouch hang from a skinned bone that does not carry the weapon.
    fn rides_torso(&self, node: NodeId, body: NodeId) -> bool {
        let above = self.rig.scene.skeleton.attachment(node);
        let mut own = above.take_while(|&above| !self.hangs_from(body, above));
        own.any(|above| self.rig.skin_weights.bends(above))
    }

    pub fn hangs_from(&self, node: NodeId, above: NodeId) -> bool {
        self.rig.scene.skeleton.hangs_from(node, above)
    }

    fn is_rigged(&self, node: NodeId) -> bool {
        let skeleton = &self.rig.scene.skeleton;
        skeleton.attachment(node).any(|above| skeleton.is_bone(above) || skeleton.nodes[above].animated)
    }

    pub fn is_in_hand(&self, node: NodeId) -> bool {
        let skeleton = &self.rig.scene.skeleton;
        let holder = bone_behind(self.rig.scene, node);
        skeleton.attachment(holder).any(|above| self.rig.limbs[above].is_some_and(Segment::is_hand))
    }

    fn is_named(&self, node: NodeId) -> bool {
        let words = Words::of(self.rig.scene.skeleton.name(node));
        ["weapon", "gun", "no_gun"].iter().any(|topic| words.mention(topic))
    }

    fn mesh_of(&self, triangles: &[Triangle]) -> usize {
        self.rig.scene.meshes.mesh_of(triangles[0][0])
    }

    pub fn area(&self, triangles: &[Triangle]) -> f32 {
        triangles.iter().map(|&triangle| area_vector(corners(self.rig.points, triangle)).length()).sum()
    }

    pub fn bounds(&self, triangles: &[Triangle]) -> Bounds {
        Bounds::of(triangles.iter().flat_map(|&triangle| corners(self.rig.points, triangle)))
    }
}
