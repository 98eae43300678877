//! Which triangles are the arms, which the weapon, and which neither.

use super::Guesses;
use super::flesh::Flesh;
use super::names::Words;
use crate::body::{Limb, Names, Pair, Segment};
use crate::error::refuse;
use crate::geometry::{Bounds, Triangle, TriangleTree, area_vector, corners, islands, weld};
use crate::math::most_by;
use crate::rig::Arm;
use crate::scene::{NodeId, Pose, Scene, Skinner};
use crate::setup::Setup;
use crate::{Error, Result};
use glam::Vec3;
use indexmap::IndexMap;

/// A weapon comes this near a hand or forearm at idle, in cm.
const HELD_CM: f32 = 20.0;
/// Nothing longer than this is carried.
const LONGEST_CM: f32 = 300.0;

pub struct Sorted {
    pub arms: Vec<Triangle>,
    /// The weapon's triangles by the node that carries them, its body first.
    pub weapon: IndexMap<NodeId, Vec<Triangle>>,
    /// The set-up's gun bone.
    pub stated_gun: Option<NodeId>,
    /// Every vertex at idle, before the rig is turned to face forward.
    pub idle_points: Vec<Vec3>,
    limbs: Vec<Option<Segment>>,
}

impl Sorted {
    /// The segment that carries most of a vertex, counting twist bones with their limb.
    pub fn segment_of(&self, scene: &Scene, vertex: u32) -> Option<Segment> {
        let limb = |node: u32| self.limbs[bone_behind(scene, node as NodeId)];
        let weights = scene.meshes.weights(vertex);
        let share =
            |segment: &Option<Segment>| weights.iter().filter(|w| limb(w.0) == *segment).map(|w| w.1).sum();
        most_by(weights.iter().map(|weight| limb(weight.0)), share)?
    }
}

/// The bone that a node hangs from, or the node itself if there is none.
pub fn bone_behind(scene: &Scene, node: NodeId) -> NodeId {
    scene.skeleton.attachment(node).find(|&above| scene.skeleton.is_bone(above)).unwrap_or(node)
}

#[expect(clippy::too_many_arguments)]
pub fn sort_meshes(
    scene: &Scene,
    idle: &Pose,
    flesh: &Flesh,
    arms: &Pair<Arm>,
    limbs: &[Option<Segment>],
    other_rigs: &[NodeId],
    setup: &Setup,
    guessed: &mut Guesses,
) -> Result<Sorted> {
    let Scene { skeleton, meshes, .. } = scene;
    let points = Skinner::new(skeleton, meshes, idle).place_all();
    let sorter = Sorter::new(scene, idle, flesh, arms, limbs, &points);
    let stated_arms = stated_meshes(scene, "arms_meshes", &setup.arms_meshes)?;
    let stated_weapon = stated_meshes(scene, "weapon_meshes", &setup.weapon_meshes)?;
    let home = skeleton.nodes[arms.0[1].hand].owner;
    let stated_gun = setup.bones.get("gun").map(|name| skeleton.require(name, Some(home))).transpose()?;
    let is_foreign: Vec<bool> =
        skeleton.ids().map(|n| skeleton.attachment(n).any(|above| other_rigs.contains(&above))).collect();

    let (mut skin, mut loose) = (Vec::new(), IndexMap::<NodeId, Vec<Triangle>>::new());
    for (index, mesh) in meshes.list.iter().enumerate() {
        let says = |stated: &Option<Vec<usize>>| stated.as_ref().map(|listed| listed.contains(&index));
        let triangles = &meshes.triangles[mesh.triangles.clone()];
        let is_worn = sorter.worn_vertices(index);
        let all_held = !is_worn.iter().any(|&worn| worn);
        for &triangle in triangles {
            let node = meshes.main_node(triangle[0]);
            let worn = triangle.iter().any(|&corner| is_worn[corner as usize - mesh.vertices.start]);
            let is_skin = match (says(&stated_arms), says(&stated_weapon)) {
                (Some(true), Some(true)) => Some(worn),
                (Some(true), None) => Some(worn || all_held),
                (Some(true), _) => Some(true),
                (None, Some(true)) => Some(worn && sorter.has_fingers(index)),
                (_, Some(true)) => Some(false),
                (arms, weapon) => {
                    (if worn { arms } else { weapon }.is_none() && !is_foreign[node]).then_some(worn)
                }
            };
            match is_skin {
                Some(true) => skin.push(triangle),
                Some(false) => loose.entry(sorter.carrier(node)).or_default().push(triangle),
                None => {}
            }
        }
    }

    let is_shown = |triangle: &Triangle| !meshes.list[meshes.mesh_of(triangle[0])].info.hidden;
    if stated_arms.is_none() && skin.iter().any(is_shown) {
        skin.retain(is_shown);
    }
    let weapon = if stated_weapon.is_some() {
        sorter.body_first(loose)
    } else {
        let mut shown = loose.clone();
        shown.retain(|_, triangles| {
            triangles.retain(is_shown);
            !triangles.is_empty()
        });
        sorter.pick_weapon(shown).or_else(|| sorter.pick_weapon(loose)).unwrap_or_default()
    };
    let listed =
        |names: Vec<String>| if names.is_empty() { "none found".to_string() } else { names.join(", ") };
    if stated_arms.is_none() {
        guessed.note("arms_meshes", listed(meshes.names(&skin)));
    }
    if stated_weapon.is_none() {
        guessed.note(
            "weapon_meshes",
            listed(meshes.names(&weapon.values().flatten().copied().collect::<Vec<_>>())),
        );
    }
    Ok(Sorted { arms: skin, weapon, stated_gun, idle_points: points, limbs: limbs.to_vec() })
}

fn stated_meshes(scene: &Scene, key: &str, names: &Option<Names>) -> Result<Option<Vec<usize>>> {
    let list = &scene.meshes.list;
    let index = |name: &String| match list.iter().position(|mesh| mesh.info.name == *name) {
        None => {
            Err(Error::unknown(&format!("mesh in '{key}'"), name, list.iter().map(|mesh| &mesh.info.name)))
        }
        Some(index) if list[index].triangles.is_empty() => {
            refuse!("The mesh '{name}' in '{key}' has no faces.")
        }
        Some(index) => Ok(index),
    };
    names.as_ref().map(|names| names.0.iter().map(index).collect()).transpose()
}

struct Sorter<'a> {
    scene: &'a Scene,
    idle: &'a Pose,
    arms: &'a Pair<Arm>,
    limbs: &'a [Option<Segment>],
    points: &'a [Vec3],
    /// Bones of the arms, and those that one skin joins to them.
    is_body: Vec<bool>,
}

impl<'a> Sorter<'a> {
    fn new(
        scene: &'a Scene,
        idle: &'a Pose,
        flesh: &Flesh,
        arms: &'a Pair<Arm>,
        limbs: &'a [Option<Segment>],
        points: &'a [Vec3],
    ) -> Self {
        let skeleton = &scene.skeleton;
        let chains = arms.0.iter().flat_map(|arm| {
            let tips = arm.digits.iter().map(|digit| digit.joints[digit.joints.len() - 1]);
            tips.flat_map(|tip| skeleton.lineage(tip).take_while(|&bone| limbs[bone].is_some()))
        });
        let roles =
            arms.0.iter().flat_map(|arm| arm.bones().map(|(_, bone)| bone).chain(arm.twists.iter().copied()));
        Self { scene, idle, arms, limbs, points, is_body: flesh.joined_to(chains.chain(roles)) }
    }

    fn has_fingers(&self, mesh: usize) -> bool {
        let meshes = &self.scene.meshes;
        let limb = |vertex: usize| self.limbs[meshes.main_node(vertex as u32)].map(|segment| segment.limb);
        meshes.list[mesh].vertices.clone().any(|vertex| matches!(limb(vertex), Some(Limb::Phalanx(..))))
    }

    /// For each vertex of a mesh, whether it is part of the body rather than of something held.
    fn worn_vertices(&self, index: usize) -> Vec<bool> {
        let Scene { skeleton, meshes, .. } = self.scene;
        let mesh = &meshes.list[index];
        let first = mesh.vertices.start;
        let bones: Vec<NodeId> = skeleton.ids().map(|node| bone_behind(self.scene, node)).collect();
        let bone = |vertex: usize| bones[meshes.main_node((first + vertex) as u32)];
        let is_free_object = skeleton
            .attachment(mesh.info.node)
            .take_while(|&n| !skeleton.is_bone(n))
            .any(|n| skeleton.nodes[n].animated);
        let is_skinned = |vertex: usize| meshes.main_node((first + vertex) as u32) != mesh.info.node;
        let mut worn: Vec<bool> = (0..mesh.vertices.len())
            .map(|v| self.is_body[bone(v)] && (is_skinned(v) || !is_free_object))
            .collect();
        if !worn.contains(&true) {
            return worn;
        }
        // What rides one hand alone is a glove's pad or a ring, unless it reaches well beyond the hand.
        let points = &self.points[mesh.vertices.clone()];
        let welded = weld(points, |a, b| bone(a) == bone(b));
        let local = |triangle: &Triangle| triangle.map(|corner| welded[corner as usize - first]);
        let island = islands(points.len(), meshes.triangles[mesh.triangles.clone()].iter().map(local));
        let island = |vertex: usize| island[welded[vertex] as usize] as usize;
        for arm in &self.arms.0 {
            let mut only_on_hand = vec![true; points.len()];
            let on_hand = |vertex: usize| {
                bone(vertex) == arm.hand && meshes.weights((first + vertex) as u32)[0].1 > 0.99
            };
            (0..points.len())
                .filter(|&vertex| !on_hand(vertex))
                .for_each(|vertex| only_on_hand[island(vertex)] = false);
            let rigid: Vec<usize> =
                (0..points.len()).filter(|&vertex| only_on_hand[island(vertex)]).collect();
            let joints = arm.joints(self.idle);
            let beyond_hand = 1.2 * joints.wrist.distance(joints.middle_knuckle());
            let is_named = Words::of(&mesh.info.name).mention("weapon");
            if is_named
                || rigid.iter().any(|&vertex| points[vertex].distance(joints.palm_centre()) > beyond_hand)
            {
                rigid.into_iter().for_each(|vertex| worn[vertex] = false);
            }
        }
        // A few vertices that the weights missed are still the skin's.
        let mut island_is_worn = vec![false; points.len()];
        (0..points.len())
            .filter(|&vertex| worn[vertex])
            .for_each(|vertex| island_is_worn[island(vertex)] = true);
        (0..points.len()).map(|vertex| island_is_worn[island(vertex)]).collect()
    }

    /// The node that moves a piece of the weapon: a bone, or the highest object that carries no arm.
    fn carrier(&self, node: NodeId) -> NodeId {
        let skeleton = &self.scene.skeleton;
        let carries_arms = |node: NodeId| {
            self.is_body[node] || self.arms.0.iter().any(|arm| skeleton.is_under(arm.hand, node))
        };
        let stops = |&node: &NodeId| {
            let own = &skeleton.nodes[node];
            skeleton.is_bone(node) || own.animated || own.parent.is_none_or(carries_arms)
        };
        skeleton.lineage(node).find(stops).unwrap_or(node)
    }

    fn area(&self, triangles: &[Triangle]) -> f32 {
        triangles.iter().map(|&triangle| area_vector(corners(self.points, triangle)).length()).sum()
    }

    fn bounds(&self, triangles: &[Triangle]) -> Bounds {
        Bounds::of(triangles.iter().flat_map(|&triangle| corners(self.points, triangle)))
    }

    /// Puts the body first: the piece that the others hang from, or else the largest.
    fn body_first(&self, mut groups: IndexMap<NodeId, Vec<Triangle>>) -> IndexMap<NodeId, Vec<Triangle>> {
        let largest = most_by(groups.keys().copied(), |node| self.area(&groups[node]));
        let top = largest.and_then(|largest| {
            self.scene.skeleton.attachment(largest).filter(|n| groups.contains_key(n)).last()
        });
        if let Some(index) = top.and_then(|top| groups.get_index_of(&top)) {
            groups.move_index(index, 0);
        }
        groups
    }

    /// The largest thing in the hands, with whatever is attached to it or lies against it.
    fn pick_weapon(
        &self,
        mut groups: IndexMap<NodeId, Vec<Triangle>>,
    ) -> Option<IndexMap<NodeId, Vec<Triangle>>> {
        let skeleton = &self.scene.skeleton;
        groups.retain(|_, triangles| self.bounds(triangles).size().max_element() < LONGEST_CM);
        let gap = |triangles: &[Triangle]| {
            let tree = TriangleTree::new(self.points, triangles);
            let probes = self
                .arms
                .0
                .iter()
                .map(|arm| arm.joints(self.idle))
                .flat_map(|j| [j.palm_centre(), j.wrist.midpoint(j.elbow)]);
            probes
                .filter_map(|probe| tree.nearest(probe, HELD_CM))
                .map(|near| near.distance)
                .fold(f32::INFINITY, f32::min)
        };
        let is_rigged = |node: NodeId| {
            skeleton.attachment(node).any(|n| skeleton.is_bone(n) || skeleton.nodes[n].animated)
        };
        let in_hand = |node: NodeId| self.limbs[bone_behind(self.scene, node)].is_some_and(Segment::is_hand);
        let is_named = |node: NodeId| Words::of(skeleton.name(node)).mention("weapon");
        let claims = groups.iter().filter_map(|(&node, triangles)| {
            let gap = gap(triangles);
            let favour = if is_rigged(node) { 10.0 } else { 1.0 } * if is_named(node) { 3.0 } else { 1.0 };
            (gap < HELD_CM || in_hand(node) || is_named(node))
                .then(|| (node, self.area(triangles) * favour / gap.clamp(6.0, 60.0).powi(2)))
        });
        let (body, _) = most_by(claims, |(_, claim)| *claim)?;
        let (body_bounds, body_mesh) =
            (self.bounds(&groups[&body]), self.scene.meshes.mesh_of(groups[&body][0][0]));
        groups.retain(|&node, triangles| {
            let hangs_from =
                |node: NodeId, above: NodeId| skeleton.attachment(node).any(|each| each == above);
            let (bounds, bone) = (self.bounds(triangles), bone_behind(self.scene, node));
            let is_kin = hangs_from(node, body)
                || self.scene.meshes.mesh_of(triangles[0][0]) == body_mesh
                || in_hand(node);
            let lies_against = body_bounds.distance(bounds.centre()) < bounds.size().length() / 2.0 + 2.0;
            // A spare magazine waits out of sight on a bone of its own.
            let waits = is_rigged(node)
                && !self.is_body[bone]
                && bounds.size().length() < body_bounds.size().length();
            is_kin
                || waits && (is_named(node) || body_bounds.distance(bounds.centre()) < 100.0)
                || lies_against && is_rigged(node) == is_rigged(body)
        });
        Some(self.body_first(groups))
    }
}
