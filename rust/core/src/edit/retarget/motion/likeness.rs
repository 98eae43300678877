//! Motion for a skeleton of another build or rest pose: each limb points as the file's does, and keeps its length.

use super::pairs::Pairs;
use crate::detect::{Figure, Trunk, uppers};
use crate::edit::retarget::fingers::{Fingers, digit_turns, set_digit_turns};
use crate::math::{frame_along, path_length, unit};
use crate::model::{Arm, Arms, DigitBones, NodeId, Pose, Rig, Side, Skeleton};
use crate::posing::Poser;
use glam::{Affine3A, Quat, Vec3};

/// An elbow bent less than this, as a sine, shows no hinge.
const STRAIGHT: f32 = 0.15;
/// How far the pole is pushed the way that the elbow should bend, so that a straight arm does not spin.
const STEADYING_CM: f32 = 1.0;

/// A bone that turns as one of the file's does.
struct Link {
    from: NodeId,
    to: NodeId,
    /// What takes the one's rotation to the other's.
    fix: Quat,
}

struct ArmLink {
    source: Arm,
    /// Upper arm, forearm and hand: the file's, and the rig's.
    chains: [[NodeId; 3]; 2],
    upper: Link,
    /// The axis of the rig's elbow, in its upper arm's space.
    hinge: Vec3,
    fingers: Fingers,
}

enum Footing {
    /// The whole body moves: the file's hips, the rig's, and what takes the one's place to the other's.
    Hips(NodeId, NodeId, Affine3A),
    /// Only arms do, against the file's chest, which has this rotation at rest.
    Chest(NodeId, Quat),
    Still,
}

pub struct Likeness<'a> {
    rig: &'a Rig,
    facing: Quat,
    footing: Footing,
    /// Parents first.
    links: Vec<Link>,
    arms: Vec<ArmLink>,
}

/// Both skeletons at rest.
struct Rests<'a> {
    source: &'a Pose,
    target: &'a Pose,
    /// Turns the target to face as the source does.
    align: Quat,
}

impl Rests<'_> {
    fn link(&self, from: NodeId, to: NodeId, align: Quat) -> Link {
        Link { from, to, fix: self.source.axes(from).conjugate() * align * self.target.axes(to) }
    }

    /// The last bones pair up, and the others by how far along they are.
    fn column(&self, from: &[NodeId], to: &[NodeId]) -> Vec<Link> {
        let pick = |index: usize| from.get(((index + 1) * from.len()).div_ceil(to.len()).checked_sub(1)?);
        to.iter()
            .enumerate()
            .filter_map(|(index, &to)| Some(self.link(*pick(index)?, to, self.align)))
            .collect()
    }

    fn leg(&self, from: &[NodeId], to: &[NodeId]) -> Vec<Link> {
        let mut align = self.align;
        let link = |joint: usize| {
            if joint < 2 {
                let along = |pose: &Pose, leg: &[NodeId]| {
                    (pose.at(leg[joint + 1]) - pose.at(leg[joint])).normalize_or(Vec3::Z)
                };
                align =
                    Quat::from_rotation_arc(align * along(self.target, to), along(self.source, from)) * align;
            }
            self.link(from[joint], to[joint], align)
        };
        (0..from.len().min(to.len())).map(link).collect()
    }
}

/// The elbow's axis in the upper arm's space, as these poses show it. One that never bends would bend forward.
fn hinge<'a>(
    [shoulder, elbow, wrist]: [NodeId; 3],
    rest: &Pose,
    poses: impl IntoIterator<Item = &'a Pose>,
    forward: Vec3,
) -> Vec3 {
    let upper = |pose: &Pose| unit(pose.at(elbow) - pose.at(shoulder));
    let shown = |pose: &Pose| {
        pose.axes(shoulder).conjugate() * upper(pose).cross(unit(pose.at(wrist) - pose.at(elbow)))
    };
    let sum: Vec3 = poses.into_iter().map(shown).filter(|axis| axis.length() > STRAIGHT).sum();
    sum.normalize_or(rest.axes(shoulder).conjugate() * unit(upper(rest).cross(forward)))
}

/// The file's bones that are paired with those of one of the rig's arms.
fn source_arm(own: &Arm, source: &Skeleton, figure: &Figure, pairs: &Pairs) -> Option<Arm> {
    let paired = |bone: NodeId| pairs.sure.get(&bone).copied();
    let found = figure.arms.iter().filter_map(|arms| arms.get(own.side)).flat_map(|arm| &arm.digits);
    let digit = |own: &DigitBones| {
        let joints: Vec<_> = own.joints.iter().map_while(|&joint| paired(joint)).collect();
        let last = *joints.last().filter(|_| joints.len() > 1)?;
        let known =
            found.clone().find(|digit| digit.last() == last && source.child_bones(last).next().is_some());
        Some(DigitBones { digit: own.digit, joints, tip: known.map_or(Vec3::ZERO, |digit| digit.tip) })
    };
    let [upper, lower, hand] = own.chain()?.map(paired);
    let chain = [upper?, lower?, hand?];
    Some(Arm {
        clavicle: own.clavicle.and_then(paired),
        ..Arm::new(own.side, chain, own.digits.iter().filter_map(digit).collect())
    })
}

impl<'a> Likeness<'a> {
    /// `None` if an arm is not paired.
    pub fn new(
        rig: &'a Rig,
        target: &Skeleton,
        source: &Skeleton,
        frames: &[Pose],
        figure: &Figure,
        pairs: &Pairs,
        driven: &[NodeId],
    ) -> Option<Self> {
        let arms = Arms::from_fn(|side| source_arm(rig.arms.get(side)?, source, figure, pairs));
        if arms.sides() != rig.arms.sides() {
            return None;
        }
        let trunk = uppers(&arms)
            .or(figure.arms.as_ref().and_then(uppers))
            .and_then(|uppers| Trunk::find(source, uppers));
        let own = uppers(&rig.arms)
            .and_then(|uppers| Trunk::find(target, uppers))
            .filter(|own| own.bones().all(|bone| !driven.contains(&bone)));
        let facing = trunk.as_ref().map_or(figure.facing, |trunk| trunk.facing);
        let rests = Rests { source: &source.rest, target: &target.rest, align: facing.conjugate() };
        let mut links = Vec::new();
        let footing = match (&trunk, &own) {
            (Some(trunk), Some(own)) => {
                links.push(rests.link(trunk.hips, own.hips, rests.align));
                links.extend(rests.column(&trunk.spine, &own.spine));
                links.extend(rests.column(&trunk.neck, &own.neck));
                for side in Side::BOTH {
                    links.extend(rests.leg(&trunk.legs[side], &own.legs[side]));
                    let clavicles = arms[side].clavicle.zip(rig.arms[side].clavicle);
                    links.extend(clavicles.map(|(from, to)| rests.link(from, to, rests.align)));
                }
                Footing::Hips(trunk.hips, own.hips, stride(trunk, own, &rests, frames))
            }
            (Some(trunk), None) => Footing::Chest(trunk.chest(), source.rest.axes(trunk.chest())),
            (None, _) => Footing::Still,
        };
        let is_of_arm = |node: NodeId| rig.arms.iter().any(|arm| target.is_under(node, arm.root()));
        for &to in pairs.stated.iter().filter(|&&node| !is_of_arm(node)) {
            let from = pairs.sure[&to];
            if !links.iter().any(|link| (link.from, link.to) == (from, to)) {
                links.retain(|link| link.to != to);
                links.push(rests.link(from, to, rests.align));
            }
        }
        links.sort_by_key(|link| link.to);
        let arm_link = |arm: Arm| {
            let (own, forward) = (&rig.arms[arm.side], rests.align * Vec3::Y);
            let (from, to) = (arm.chain()?, own.chain()?);
            let own_hinge = hinge(to, rests.target, [&rig.idle, rests.target], Vec3::Y);
            let frame = |[upper, lower, _]: [NodeId; 3], rest: &Pose, hinge: Vec3| {
                frame_along(rest.at(lower) - rest.at(upper), rest.axes(upper) * hinge)
            };
            let align = frame(from, rests.source, hinge(from, rests.source, frames, forward))
                * frame(to, rests.target, own_hinge).conjugate();
            Some(ArmLink {
                chains: [from, to],
                upper: rests.link(from[0], to[0], align),
                hinge: own_hinge,
                fingers: Fingers::new((&arm, rests.source), (own, rests.target), forward),
                source: arm,
            })
        };
        let arms = arms.iter().cloned().map(arm_link).collect::<Option<_>>()?;
        Some(Self { rig, facing, footing, links, arms })
    }

    /// The rig's bones that follow one of the file's.
    pub fn nodes(&self) -> Vec<NodeId> {
        let arms = self.arms.iter().flat_map(|link| {
            let own = &self.rig.arms[link.source.side];
            link.source.bones().filter_map(|(limb, _)| own.bone_of(limb))
        });
        self.links.iter().map(|link| link.to).chain(arms).collect()
    }

    pub fn apply(&self, source: &Pose) -> Poser<'a> {
        let (mut poser, mut view) = (Poser::new(self.rig, &self.rig.idle), self.facing);
        match self.footing {
            Footing::Hips(from, to, stride) => {
                let shift = stride.transform_point3(source.at(from)) - poser.pose.at(to);
                poser.carry(to, Affine3A::from_translation(shift));
            }
            Footing::Chest(chest, at_rest) => view = view * at_rest * source.axes(chest).conjugate(),
            Footing::Still => {}
        }
        let follow = |poser: &mut Poser, link: &Link| {
            let wanted = view * source.axes(link.from) * link.fix;
            poser.turn(link.to, (wanted * poser.pose.axes(link.to).conjugate()).normalize());
        };
        self.links.iter().for_each(|link| follow(&mut poser, link));
        for ArmLink { source: arm, chains: [from, to], upper, hinge, fingers } in &self.arms {
            let (own, idle) = (&self.rig.arms[arm.side], &self.rig.idle);
            follow(&mut poser, upper);
            let limb = |from: [NodeId; 2], to: [NodeId; 2]| {
                view * unit(source.at(from[1]) - source.at(from[0])) * idle.at(to[0]).distance(idle.at(to[1]))
            };
            let shoulder = poser.pose.at(to[0]);
            let elbow = shoulder + limb([from[0], from[1]], [to[0], to[1]]);
            let wrist = elbow + limb([from[1], from[2]], [to[1], to[2]]);
            let bend = unit(wrist - shoulder).cross(poser.pose.axes(to[0]) * *hinge);
            let turn = view * source.axes(arm.hand) * fingers.hand * idle.axes(own.hand).conjugate();
            let matrix3 = glam::Mat3A::from_quat(turn.normalize()) * idle.nodes[own.hand].matrix3;
            let steadying = STEADYING_CM
                * (1.0 - 4.0 * unit(elbow - shoulder).cross(unit(wrist - elbow)).length()).max(0.0);
            poser.place_arm(
                arm.side,
                Affine3A { matrix3, translation: wrist.into() },
                Some(elbow + bend * steadying),
            );
            if !arm.digits.is_empty() {
                set_digit_turns(&mut poser, own, &fingers.turns(source, &digit_turns(own, idle)));
            }
        }
        poser
    }
}

/// Scales travel by the legs' length, starts it where the rig stands, and puts the lowest step on its floor.
fn stride(trunk: &Trunk, own: &Trunk, rests: &Rests, frames: &[Pose]) -> Affine3A {
    let length = |trunk: &Trunk, rest: &Pose| {
        path_length(trunk.legs[Side::Left][..3].iter().map(|&joint| rest.at(joint)))
    };
    let scale = length(own, rests.target) / length(trunk, rests.source).max(1e-9);
    let sized = Affine3A::from_scale(Vec3::splat(scale)) * Affine3A::from_quat(trunk.facing);
    let lowest = |trunk: &Trunk, pose: &Pose, by: Affine3A| {
        trunk.legs.0.iter().map(|leg| by.transform_point3(pose.at(leg[2])).z).fold(f32::MAX, f32::min)
    };
    // The hips' bone sits at another height over the hip joints in each skeleton.
    let rise = |trunk: &Trunk, rest: &Pose, by: Affine3A| {
        by.transform_vector3(rest.at(trunk.hips) - rest.at(trunk.legs[Side::Left][0])).z
    };
    let mut steps: Vec<f32> = frames.iter().map(|pose| lowest(trunk, pose, sized)).collect();
    steps.sort_by(f32::total_cmp);
    let floor = steps[steps.len() / 10] + rise(trunk, rests.source, sized);
    let own_floor =
        lowest(own, rests.target, Affine3A::IDENTITY) + rise(own, rests.target, Affine3A::IDENTITY);
    let start = rests.target.at(own.hips) - sized.transform_point3(frames[0].at(trunk.hips));
    Affine3A::from_translation(start.with_z(own_floor - floor)) * sized
}
