//! Whether a prop is a gun, the line of its barrel, and the places on it that follow from that.

use super::names::Words;
use super::sorting::{GRIPPED_CM, Unsorted};
use crate::geometry::{Bounds, TriangleTree, corners};
use crate::math::{angle, least_by, square_or_any, square_to, unit};
use crate::measure::silhouette::{Face, Handles, Sights, Silhouette, long_axis, upright_axes};
use crate::model::{Guesses, Joints, Pieces, Points, Prop, Side, Weapon};
use glam::Vec3;

/// A hand points within this of the barrel of a gun that it fires, and its knuckles stand at least as far across it.
const ALONG_DEG: f32 = 50.0;
/// A gun stands at least this tall, with its grip.
const LOWEST_CM: f32 = 4.0;

/// What a prop's names, its shape and the hand on it say.
pub struct Verdict {
    /// The way that it would point.
    pub axis: Vec3,
    pub is_gun: bool,
    pub is_sure: bool,
    /// The hand that holds it as a gun is held.
    pub firing: Option<Side>,
}

pub fn judge(rig: &Unsorted, pieces: &Pieces) -> Option<Verdict> {
    let (scene, idle, points) = (rig.scene, rig.idle, rig.points);
    let (&body, body_triangles) = pieces.first()?;
    let around = Bounds::of(body_triangles.iter().flat_map(|&triangle| corners(points, triangle)));
    let mut triangles: Vec<_> = pieces.values().flatten().copied().collect();
    triangles.retain(|triangle| around.distance(points[triangle[0] as usize]) < 10.0);
    let faces: Vec<Face> = triangles.iter().map(|&triangle| corners(points, triangle)).collect();
    let mesh = &scene.meshes.list[scene.meshes.mesh_of(body_triangles[0][0])];
    let as_modelled = scene.skeleton.motion(idle, scene.meshes.main_node(body_triangles[0][0]))
        * scene.skeleton.rest.nodes[mesh.info.node];
    let own_axes = [as_modelled, idle.nodes[body]].map(|m| Vec3::AXES.map(|axis| m.transform_vector3(axis)));
    let line = long_axis(&faces, own_axes.into_iter().flatten())?;
    let ahead = line * line.dot(super::facing::reach(rig.arms, idle)).signum();

    let tree = TriangleTree::new(points, &triangles);
    let hands: Vec<Joints> = rig.arms.iter().map(|arm| arm.joints(idle)).collect();
    let holding = hands.iter().filter(|hand| tree.nearest(hand.palm_centre(), GRIPPED_CM).is_some());
    let fires = |hand: &&Joints| {
        let is_across = !hand.has_palm_side || hand.across().dot(ahead).abs() < ALONG_DEG.to_radians().cos();
        is_across && angle(hand.hand_direction(), ahead) < ALONG_DEG
    };
    // Of two hands round one grip, the right is the firing one unless the left is clearly behind it.
    let firing = least_by(holding.clone().filter(fires), |hand| {
        hand.palm_centre().dot(ahead) - 0.5 * hand.side.sign()
    });
    let by_hold = if firing.is_some() { 1 } else { -i32::from(holding.count() > 0) };

    let names = pieces
        .keys()
        .map(|&node| scene.skeleton.name(node).to_string())
        .chain(scene.meshes.names(&triangles));
    // A bone such as `ik_hand_gun` carries a sword just as well.
    let names: Vec<_> = names
        .map(|name| Words::of(&name))
        .filter(|words| !words.mention("control") && !words.mention("hand"))
        .collect();
    let [as_gun, as_other] =
        ["gun", "no_gun"].map(|topic| names.iter().filter(|words| words.mention(topic)).count());
    let by_name = 2 * (as_gun.cmp(&as_other) as i32);
    if by_name > 0 && by_hold > 0 {
        return Some(Verdict {
            axis: ahead,
            is_gun: true,
            is_sure: true,
            firing: firing.map(|hand| hand.side),
        });
    }
    let outline =
        upright_axes(&faces, firing.map(|_| ahead), None).map(|axes| Silhouette::new(&faces, axes))?;
    let by_shape = match outline.bounds.size().z < LOWEST_CM {
        true => -2,
        false => i32::from(Handles::of(&outline).grip.is_some()),
    };
    let score = by_name + by_hold + by_shape;
    let (axis, firing) = (outline.axes.y_axis, firing.map(|hand| hand.side));
    Some(Verdict {
        axis: if firing.is_some() { ahead } else { axis },
        is_gun: score > 0,
        is_sure: score.abs() > 1 || score < 0 && by_shape <= 0,
        firing,
    })
}

/// Places on a gun at idle, in lab space.
pub struct Landmarks {
    pub muzzle: Vec3,
    /// On the barrel's line, over the firing hand.
    pub bore: Vec3,
    pub stock: Vec3,
    /// The highest point of the gun, brought over `bore`.
    pub sight: Vec3,
    pub sights: Option<Sights>,
    pub firing: Side,
}

impl Landmarks {
    /// `points` has every vertex at idle. `None` for a prop with no barrel.
    pub fn new(gun: &Prop, points: &[Vec3], firing: &Joints) -> Option<Self> {
        let around = Bounds::of(gun.pieces[0].iter().flat_map(|&triangle| corners(points, triangle)));
        let mut faces: Vec<Face> = gun.triangles().map(|triangle| corners(points, triangle)).collect();
        let is_near = |point: &Vec3| around.distance(*point) < 5.0;
        let points: Vec<Vec3> = faces.iter().flatten().copied().filter(is_near).collect();
        faces.retain(|face| face.iter().any(is_near));
        let (barrel, up) = (gun.barrel?, square_to(Vec3::Z, gun.barrel?));
        let muzzle = end_of(&points, barrel, up);
        let bore = muzzle + barrel * (firing.palm_centre() - muzzle).dot(barrel).min(0.0);
        let height = points.iter().map(|point| (*point - bore).dot(up)).fold(0.0, f32::max);
        let stock = end_of(&points, -barrel, up);
        let sights = Sights::of(&faces, muzzle, barrel, up);
        Some(Self { muzzle, bore, stock, sight: bore + up * height, sights, firing: firing.side })
    }

    pub fn add_missing(&self, points: &mut Points, weapon: &Weapon, guessed: &mut Guesses) {
        let mut added = Vec::new();
        let sights =
            self.sights.iter().flat_map(|own| [("rear_sight", own.rear), ("front_sight", own.front)]);
        let places = [("muzzle", self.muzzle), ("bore", self.bore), ("stock", self.stock)];
        for (name, position) in places.into_iter().chain(sights) {
            if points.add_if_missing(name, position, weapon.node) {
                added.push(name);
            }
        }
        if let Some((rear, sights)) = points.0.get_mut("rear_sight").zip(self.sights.as_ref()) {
            rear.normal = Some(sights.up);
        }
        if !added.is_empty() {
            guessed.note("points", format!("{} from the weapon's shape", added.join(", ")));
        }
    }
}

/// The middle of the last centimetre in a direction.
fn end_of(points: &[Vec3], direction: Vec3, up: Vec3) -> Vec3 {
    let up = square_or_any(up, direction);
    let axes = glam::Mat3::from_cols(unit(direction.cross(up)), direction, up);
    let furthest = points.iter().map(|point| point.dot(direction)).fold(f32::MIN, f32::max);
    let tip = points
        .iter()
        .filter(|point| point.dot(direction) > furthest - 1.0)
        .map(|&point| axes.transpose() * point);
    axes * Bounds::of(tip).centre().with_y(furthest)
}
