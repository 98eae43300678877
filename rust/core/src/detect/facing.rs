//! Which way is up, and which way the player faces. The arms and the camera say so, and a gun can only refine it.

use super::Setup;
use super::eye::camera_turn;
use super::names::Words;
use crate::Result;
use crate::error::refuse;
use crate::math::{angle, most_by, square_to, unit};
use crate::model::{Arm, Arms, Guesses, Joints, Limb, NodeId, Pose, Scene, Setting};
use glam::{Affine3A, Mat3, Vec3};

/// A camera or a gun this far off an axis is still taken to be that of someone who faces along the axis.
const CANT_DEG: f32 = 20.0;
/// Arms reach within this of the way that they face.
const REACH_DEG: f32 = 32.0;
/// Hands further ahead than this share of an arm's length show where the player faces.
const REACHING: f32 = 0.35;

pub struct Facing<'a> {
    pub scene: &'a Scene,
    pub idle: &'a Pose,
    pub arms: &'a Arms,
    pub camera: Option<NodeId>,
    /// That of a gun which is held as one.
    pub barrel: Option<Vec3>,
}

impl Facing<'_> {
    /// The turn that takes the world into lab space: X right, Y forward, Z up.
    pub fn find(&self, setup: &Setup, guessed: &mut Guesses) -> Result<Affine3A> {
        let up = setup.up.map_or_else(|| self.up(guessed), |up| up.0);
        let forward = setup.forward.map_or_else(|| self.forward(up, guessed), |forward| forward.0);
        let Some(right) = forward.cross(up).try_normalize().filter(|_| forward.dot(up).abs() < 0.999) else {
            refuse!(
                "The rig's 'forward' ({}) and 'up' ({}) are on one line.",
                axis_name(forward),
                axis_name(up)
            );
        };
        Ok(Affine3A::from_mat3(Mat3::from_cols(right, up.cross(right), up).transpose()))
    }

    /// Those of the world, then those of the armature.
    fn axes(&self) -> impl Iterator<Item = Vec3> {
        let armature = self.idle.nodes[self.scene.skeleton.nodes[self.arms.main().hand].owner];
        let own = Vec3::AXES.map(|axis| unit(armature.transform_vector3(axis)));
        let own = own.into_iter().filter(|axis| axis.abs().max_element() < 0.9999);
        Vec3::AXES.into_iter().chain(own).flat_map(|axis| [axis, -axis])
    }

    fn up(&self, guessed: &mut Guesses) -> Vec3 {
        let of_camera = self.camera.map(|camera| camera_turn(self.idle, camera) * Vec3::Z);
        let felt = of_camera.unwrap_or_else(|| self.mean(|pose| self.up_from_body(pose)));
        let nearest = most_by(self.axes(), |axis| (axis.dot(felt) * 1e3).round()).unwrap_or(Vec3::Z);
        // Blender's importers stand nearly everything upright, so it takes clear evidence to say otherwise.
        let is_clear = (of_camera.is_some() || self.arms.both().is_some()) && felt.length() > 0.5;
        let up = if is_clear && unit(felt).z < 0.35 { nearest } else { Vec3::Z };
        guessed.note("up", axis_name(up));
        let other = if up == Vec3::Z { nearest } else { Vec3::Z };
        let is_close = if up == Vec3::Z { angle(nearest, Vec3::Z) > 1.0 } else { of_camera.is_none() };
        if is_close && felt.length() > 0.2 {
            let message = format!(
                "The arms seem to have {} as up, and {} is taken.",
                axis_name(nearest),
                axis_name(up)
            );
            let message = if up == Vec3::Z {
                message
            } else {
                format!("The arms lie so that {} is up, and not +Z.", axis_name(up))
            };
            guessed.doubt("up", message, option(up), [option(other)]);
        }
        up
    }

    fn forward(&self, up: Vec3, guessed: &mut Guesses) -> Vec3 {
        let level = |way: Vec3| Some(square_to(way, up)).filter(|_| unit(way).dot(up).abs() < 0.9);
        let reach = self.mean(|pose| reach(self.arms, pose)).reject_from_normalized(up);
        let shoulders = |pose: &Pose| self.arms.both().map(|arms| unit(up.cross(left_to_right(pose, arms))));
        let is_reaching = reach.length() > REACHING || self.arms.both().is_none();
        let of_arms = if is_reaching {
            unit(reach)
        } else {
            unit(self.mean(|pose| shoulders(pose).unwrap_or_default()) + reach)
        };
        let agrees = |way: &Vec3| angle(*way, of_arms) <= REACH_DEG;
        let symmetric = [&self.scene.skeleton.neutral, self.idle]
            .into_iter()
            .filter(|pose| self.arms.both().is_some_and(|arms| is_symmetric(pose, arms)));
        let cues = [
            (self.camera.and_then(|camera| level(camera_turn(self.idle, camera) * Vec3::Y)), "the camera"),
            (symmetric.filter_map(shoulders).find(agrees), "the shoulders"),
            (self.barrel.and_then(level).filter(agrees), "the arms and the gun"),
        ];
        let exact = cues.into_iter().find_map(|(way, reason)| Some((way?, reason)));
        let (felt, reason) = exact.unwrap_or((of_arms, "the arms"));
        let mut axes: Vec<Vec3> = self.axes().filter(|axis| axis.dot(up).abs() < 1e-3).collect();
        axes.sort_by(|a, b| angle(*a, felt).round().total_cmp(&angle(*b, felt).round()));
        // A shooter's arms stand at an angle, so alone they only hint at an axis.
        let nearest = axes.first().copied().filter(|&axis| exact.is_none() || angle(axis, felt) <= CANT_DEG);
        let forward = nearest.unwrap_or(felt).normalize_or(up.any_orthonormal_vector());
        guessed.note("forward", format!("{}, from {reason}", axis_name(forward)));

        let rivals = axes.iter().copied().filter(|&axis| axis != forward);
        let has_near_rival = rivals.clone().any(|axis| angle(axis, felt) <= REACH_DEG);
        if exact.is_none()
            && (self.arms.both().is_none() || has_near_rival || angle(forward, felt) > CANT_DEG)
        {
            let message = format!(
                "Only the way that the arms reach shows where the player faces, and {} is taken.",
                axis_name(forward)
            );
            let own = Some(felt).filter(|&felt| angle(felt, forward) > CANT_DEG);
            guessed.doubt(
                "forward",
                message,
                option(forward),
                own.into_iter().chain(rivals.take(3)).map(option),
            );
        }
        forward
    }

    /// Over all clips, as one pose may reach anywhere.
    fn mean(&self, of_pose: impl Fn(&Pose) -> Vec3) -> Vec3 {
        let is_shown =
            |pose: &&Pose| self.arms.iter().all(|arm| pose.size(arm.hand) > 0.5 * self.idle.size(arm.hand));
        let played = crate::math::mean(self.scene.played().filter(is_shown).map(&of_pose));
        played.map_or(of_pose(self.idle), |played| played.midpoint(of_pose(self.idle)))
    }

    /// Elbows hang, the head and the shoulders stand over the root, and the hands are not behind the back.
    fn up_from_body(&self, pose: &Pose) -> Vec3 {
        let (skeleton, main) = (&self.scene.skeleton, self.arms.main());
        let length = main.reach(pose);
        let thumbward = |hand: &Joints| hand.across() * f32::from(hand.has_palm_side);
        let Some(arms) = self.arms.both() else {
            let hand = main.joints(pose);
            let over_elbow = (hand.shoulder.midpoint(hand.wrist) - hand.elbow) / length
                * f32::from(hand.top == Limb::UpperArm);
            return square_to(0.5 * thumbward(&hand) + 4.0 * over_elbow, unit(reach(self.arms, pose))) * 0.4;
        };
        let (joints, shoulders) = (arms.map(|arm| arm.joints(pose)), left_to_right(pose, arms));
        let chest = joints[0].shoulder.midpoint(joints[1].shoulder);
        let head = skeleton.bones().find(|&bone| Words::of(skeleton.name(bone)).mention("head"));
        // The root of floating arms may be anywhere, and only a spine shows which way is up.
        let root = skeleton
            .bones_above(main.root())
            .last()
            .filter(|_| skeleton.bones_above(main.root()).count() > 3);
        let of_arms = joints.iter().map(|arm| {
            let ahead = (arm.middle_knuckle() - arm.shoulder) / span(arm) + thumbward(arm) * 0.3;
            (arm.shoulder - arm.elbow) / length + shoulders.cross(ahead) * 0.7
        });
        let spine =
            head.map(|head| pose.at(head) - chest).into_iter().chain(root.map(|root| chest - pose.at(root)));
        let sum: Vec3 = of_arms.chain(spine.map(|cue| (cue / length).clamp_length_max(1.0))).sum();
        sum.reject_from_normalized(shoulders.normalize_or(Vec3::X))
    }
}

/// From where the arms start to their knuckles, as a share of that way with the arms straight.
pub fn reach(arms: &Arms, pose: &Pose) -> Vec3 {
    let of_arm = |arm: &Arm| {
        let joints = arm.joints(pose);
        (joints.middle_knuckle() - joints.shoulder) / span(&joints)
    };
    crate::math::mean(arms.iter().map(of_arm)).unwrap_or_default()
}

fn span(arm: &Joints) -> f32 {
    crate::math::path_length([arm.shoulder, arm.elbow, arm.wrist, arm.middle_knuckle()])
        .max(f32::MIN_POSITIVE)
}

fn left_to_right(pose: &Pose, arms: [&Arm; 2]) -> Vec3 {
    let [left, right] = arms.map(|arm| arm.joints(pose)).map(|joints| joints.shoulder + joints.elbow);
    unit(right - left)
}

/// Whether the arms mirror each other, so that the shoulders are square to the way they face.
fn is_symmetric(pose: &Pose, arms: [&Arm; 2]) -> bool {
    let [left, right] = arms.map(|arm| arm.joints(pose)).map(|arm| [arm.shoulder, arm.elbow, arm.wrist]);
    let across = right[0] - left[0];
    arms[0].lower.is_some()
        && across != Vec3::ZERO
        && (1..3).all(|joint| angle(right[joint] - left[joint], across) < 1.0)
}

fn option(direction: Vec3) -> (String, Setting) {
    let name = axis_name(direction);
    (name.clone(), if name.starts_with('[') { Setting::vector(direction) } else { Setting::Name(name) })
}

fn axis_name(direction: Vec3) -> String {
    let axis = direction.abs().max_position();
    if direction[axis].abs() > 0.9999 {
        format!("{}{}", if direction[axis] < 0.0 { '-' } else { '+' }, ["X", "Y", "Z"][axis])
    } else {
        format!("{direction:.3}")
    }
}
