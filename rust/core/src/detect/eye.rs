//! Where the player looks from.

use super::guns::Landmarks;
use super::names::Words;
use super::{Setup, facing};
use crate::Result;
use crate::geometry::Bounds;
use crate::math::{angle, least_by, mean, rotation_of};
use crate::model::{
    Alternative, Arms, Eye, EyeMount, Guesses, Joints, Lens, Limb, NodeId, Pose, Scene, Setting, Skinner,
    flip_left,
};
use glam::{Quat, Vec3, vec3};

const DEFAULT_LENS: Lens = Lens { fov_deg: 90.0, aspect: 16.0 / 9.0 };
const DEFAULT_NEAR_CM: f32 = 5.0;
/// In lengths of the arm, as stylised arms are far longer than real ones.
const NEAREST_WRIST: f32 = 0.45;
const OVER_SHOULDERS: f32 = 0.32;

/// The camera that the set-up names, or else the nearest one that looks at the hands from behind them.
/// This is asked before the rig's facing is known.
pub fn camera(scene: &Scene, idle: &Pose, arms: &Arms, setup: &Setup) -> Option<NodeId> {
    let skeleton = &scene.skeleton;
    let cameras = skeleton.ids().filter(|&node| skeleton.nodes[node].lens.is_some());
    if setup.eye_follows.is_some() || setup.eye.is_some() {
        return cameras.into_iter().find(|&node| Some(skeleton.name(node)) == setup.eye_follows.as_deref());
    }
    let (chest, hands) = (chest(idle, arms), hands(idle, arms));
    let reach = facing::reach(arms, idle);
    let fits = |&node: &NodeId| {
        let (turn, at) = (camera_turn(idle, node), idle.at(node));
        let (look, up) = (turn * Vec3::Y, turn * Vec3::Z);
        // Arms that hang or are spread reach nowhere, and then the camera must at least have the left one on its left.
        let level = reach.reject_from_normalized(up);
        let across = arms.both().map(|[left, right]| idle.at(right.root()) - idle.at(left.root()));
        is_near(idle, arms, at)
            && angle(look, hands - at) < 65.0
            && (level.length() < 0.35 || angle(look, level) < 50.0)
            && across.is_none_or(|across| across.dot(turn * Vec3::X) > 0.0)
    };
    least_by(cameras.filter(fits), |&node| idle.at(node).distance(chest))
}

/// All in lab space. `sights` are those of a gun that is held.
pub fn find(
    scene: &Scene,
    idle: &Pose,
    arms: &Arms,
    camera: Option<NodeId>,
    sights: Option<&Landmarks>,
    setup: &Setup,
    guessed: &mut Guesses,
) -> Result<EyeMount> {
    let skeleton = &scene.skeleton;
    let home = skeleton.nodes[arms.main().hand].owner;
    let named = |topic: &str| {
        let fits = |&node: &NodeId| {
            let words = Words::of(skeleton.name(node));
            (skeleton.nodes[node].owner == home || !skeleton.is_bone(node) && topic == "camera")
                && words.mention(topic)
                && !words.mention("weapon")
                && !words.mention("control")
                && is_near(idle, arms, idle.at(node))
                && idle.at(node).y < hands(idle, arms).y + 25.0
                && skeleton.nodes[node].lens.is_none()
        };
        // `head` is the head, and `connect_head` or `head_end` only something near it.
        least_by(skeleton.ids().filter(fits), |&node| Words::of(skeleton.name(node)).plain().len() as f32)
    };
    let node = match &setup.eye_follows {
        Some(name) if name.is_empty() => None,
        Some(name) => camera.or(Some(skeleton.require(name, Some(home))?)),
        None if setup.eye.is_some() => None,
        None => camera.or_else(|| named("camera")).or_else(|| named("head")),
    };

    let lens = node.and_then(|node| skeleton.nodes[node].lens);
    let estimates = [
        sights.map(|sights| (behind_sights(sights), "behind the sights")),
        Some(behind_hands(scene, idle, arms)),
    ];
    let estimates: Vec<_> = estimates.into_iter().flatten().collect();
    let position = match (setup.eye, node) {
        (Some(stated), _) => flip_left(stated),
        (None, Some(node)) => clear_of_face(scene, idle, node),
        (None, None) => estimates[0].0,
    };
    let is_estimate = setup.eye.is_none() && node.is_none();
    if is_estimate {
        guessed.note("eye", format!("an estimate {}", estimates[0].1));
        doubt(scene, idle, arms, &estimates, guessed);
    } else if let Some(node) = node.filter(|_| setup.eye_follows.is_none()) {
        let kind =
            if lens.is_some() { "camera" } else { ["object", "bone"][usize::from(skeleton.is_bone(node))] };
        guessed.note("eye", format!("from the {kind} '{}'", skeleton.name(node)));
    }
    let Lens { fov_deg, aspect } = lens.unwrap_or(DEFAULT_LENS);
    let zoom = idle.zooms.iter().find(|zoom| Some(zoom.0) == node).map(|zoom| zoom.1);
    let at_idle = Eye {
        position,
        turn: node.filter(|_| lens.is_some()).map_or(Quat::IDENTITY, |camera| camera_turn(idle, camera)),
        fov_deg: setup.fov_deg.or(zoom).unwrap_or(fov_deg),
        aspect: setup.aspect.unwrap_or(aspect),
        near_cm: setup.near_cm.unwrap_or(DEFAULT_NEAR_CM),
    };
    Ok(EyeMount { at_idle, follows: node, zooms: setup.fov_deg.is_none(), is_estimate })
}

fn doubt(scene: &Scene, idle: &Pose, arms: &Arms, estimates: &[(Vec3, &str)], guessed: &mut Guesses) {
    let option = |&(place, label): &(Vec3, &str)| {
        (label[..1].to_uppercase() + &label[1..], Setting::vector(flip_left((place * 100.0).round() / 100.0)))
    };
    let beside = estimates[0].0.with_x(hands(idle, arms).x);
    // Many rigs are made to be put under the game's camera as they are.
    let at_origin =
        Some(Vec3::ZERO).filter(|&origin| is_near(idle, arms, origin) && hands(idle, arms).y > 15.0);
    let others = at_origin
        .map(|origin| (origin, "at the world's origin"))
        .into_iter()
        .chain([(beside, "in line with the hands")]);
    let others: Vec<_> = estimates[1..]
        .iter()
        .copied()
        .chain(others)
        .filter(|other| other.0.distance(estimates[0].0) > 2.0)
        .collect();
    let message = format!(
        "There is no camera at the eye, so it is an estimate {}. What counts as on screen rests on it.",
        estimates[0].1
    );
    guessed.doubt("eye", message, option(&estimates[0]), others.iter().map(option));
    let skeleton = &scene.skeleton;
    let cameras =
        skeleton.ids().filter(|&node| skeleton.nodes[node].lens.is_some()).map(|node| Alternative {
            label: format!("The camera '{}'", skeleton.name(node)),
            settings: [("eye_follows", Setting::name(skeleton.name(node)))].into(),
        });
    if let Some(doubt) = guessed.doubts.last_mut() {
        doubt.alternatives.extend(cameras.take(3));
    }
}

fn chest(idle: &Pose, arms: &Arms) -> Vec3 {
    mean(arms.iter().map(|arm| idle.at(arm.root()))).unwrap_or_default()
}

fn hands(idle: &Pose, arms: &Arms) -> Vec3 {
    mean(arms.iter().map(|arm| arm.joints(idle).palm_centre())).unwrap_or_default()
}

/// Within an arm's length of the shoulders, wherever those would be.
fn is_near(idle: &Pose, arms: &Arms, point: Vec3) -> bool {
    let leeway = if arms.main().upper.is_some() { 1.0 } else { 1.5 };
    point.distance(chest(idle, arms)) < leeway * arms.main().reach(idle)
}

/// The turn from lab axes to a camera's right, forward and up.
pub fn camera_turn(idle: &Pose, camera: NodeId) -> Quat {
    rotation_of(idle.nodes[camera].matrix3) * Quat::from_rotation_x(-std::f32::consts::FRAC_PI_2)
}

/// A node's position, or the front of the head if the node carries one.
fn clear_of_face(scene: &Scene, idle: &Pose, node: NodeId) -> Vec3 {
    let Scene { skeleton, meshes, .. } = scene;
    let skinner = Skinner::new(skeleton, meshes, idle);
    let on_node = meshes.vertex_ids().filter(|&vertex| meshes.main_node(vertex) == node);
    let head: Vec<Vec3> = on_node.map(|vertex| skinner.place(vertex)).collect();
    let bounds = Bounds::of(head.iter().copied());
    let is_head = !head.is_empty() && Words::of(skeleton.name(node)).mention("head");
    if is_head { bounds.centre().with_y(bounds.max.y) } else { idle.at(node) }
}

/// Games show a gun fired from the hip a forearm's length ahead, a little low and to the side.
fn behind_sights(gun: &Landmarks) -> Vec3 {
    const HIGHEST_SIGHT_CM: f32 = 9.0;
    // A pistol is held out at arm's length, and a long gun is pulled into the shoulder.
    let back = if gun.muzzle.distance(gun.stock) < 40.0 { 36.0 } else { 24.0 };
    let sight = gun.bore + (gun.sight - gun.bore).clamp_length_max(HIGHEST_SIGHT_CM);
    sight + vec3(-10.0 * gun.firing.sign(), -back, 4.0)
}

/// Over the shoulders, and no further back than the foremost, whose cut end would show, unless a hand would then
/// fill the view. Where there are no shoulders, the hands are a forearm and a half ahead.
fn behind_hands(scene: &Scene, idle: &Pose, arms: &Arms) -> (Vec3, &'static str) {
    let joints: Vec<Joints> = arms.iter().map(|arm| arm.joints(idle)).collect();
    let inward = if let [only] = &joints[..] { -15.0 * only.side.sign() } else { 0.0 };
    if joints.iter().any(|arm| arm.top != Limb::UpperArm) {
        return (hands(idle, arms) + vec3(inward, -38.0, 12.0), "behind the hands");
    }
    let (chest, reach) = (chest(idle, arms), arms.main().reach(idle));
    let nearest = NEAREST_WRIST * reach;
    let foremost = joints.iter().map(|arm| arm.shoulder.y).fold(f32::MIN, f32::max);
    let raised = joints.iter().filter(|arm| arm.wrist.z > arm.shoulder.z - nearest);
    let ahead = raised.map(|arm| arm.wrist.y - nearest).fold(foremost, f32::min).max(foremost - nearest);
    // Animators slide the arms aside to clear the middle of the picture. The eye stays over the trunk.
    let trunk =
        arms.both().and_then(|[left, right]| scene.skeleton.common_ancestor(left.root(), right.root()));
    let midline = trunk
        .filter(|&trunk| scene.skeleton.is_bone(trunk))
        .map(|trunk| idle.at(trunk).x)
        .filter(|midline| (midline - chest.x).abs() < reach / 2.0);
    (
        vec3(midline.unwrap_or(chest.x + inward), ahead, chest.z + OVER_SHOULDERS * reach),
        "above the shoulders",
    )
}
