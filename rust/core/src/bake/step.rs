//! One round of correction on one frame: from where Blender has things to the channels that should put them right.

use super::plan::{Control, IkArm, Location, Plan};
use crate::math::{frame_along, inverse_of, rotation_of, unit};
use crate::model::{Channels, NodeId, Pose, Skeleton};
use glam::{Affine3A, Mat3A, Quat, Vec3};

/// An elbow bent less than this, as a sine, shows no plane of its own.
const STRAIGHT: f32 = 0.002;

/// A control's channels, with the rotation not yet in its mode.
#[derive(Clone, Copy)]
pub struct Basis {
    pub location: Vec3,
    pub turn: Quat,
    pub scale: Vec3,
}

/// What is asked of a control. It leaves the rest to whatever carries it.
#[derive(Clone, Copy, Default)]
struct Order {
    place: Option<Vec3>,
    /// In lab space, from how it is now.
    turn: Option<Quat>,
    stretch: Option<Vec3>,
    /// The length of an object's axes, in lab space.
    size: Option<Vec3>,
    /// For a plain bone that is its own goal.
    exactly: Option<Affine3A>,
}

/// The search for the width of a stretchy chain's root that gives the forearm its length. How the one answers
/// to the other depends on the bend, even in its sign, so that is learnt from the round before.
#[derive(Clone, Copy, Default)]
pub struct Secant {
    error: f32,
    step: f32,
}

impl Secant {
    fn step(&mut self, error: f32) -> f32 {
        let slope = if self.step.abs() > 1e-4 { (self.error - error) / self.step } else { 1.0 };
        *self = Self { error, step: (error / slope.abs().max(0.15).copysign(slope)).clamp(-0.06, 0.06) };
        self.step
    }
}

pub struct Step<'a> {
    plan: &'a Plan,
    skeleton: &'a Skeleton,
    now: &'a Pose,
    /// Where nodes will be after this round, as far as is known yet.
    next: Vec<Option<Affine3A>>,
    orders: Vec<Option<Order>>,
}

impl<'a> Step<'a> {
    /// `wanted` has a matrix for each goal, and `widths` a search for each IK arm. A bone that only aims may not take
    /// a roll, so it is offered one in the first round alone.
    pub fn new(
        plan: &'a Plan,
        skeleton: &'a Skeleton,
        now: &'a Pose,
        wanted: &[Affine3A],
        widths: &mut [Secant],
        is_first: bool,
    ) -> Self {
        let (next, orders) = (vec![None; now.nodes.len()], vec![None; plan.controls.len()]);
        let mut step = Self { plan, skeleton, now, next, orders };
        plan.ik_arms.iter().zip(widths).for_each(|(arm, width)| step.aim_arm(arm, wanted, width));
        for (goal, &wanted) in plan.goals.iter().zip(wanted) {
            let Some(index) = goal.control else { continue };
            let wanted =
                if goal.aimed && !is_first { unrolled(wanted, step.next(goal.node)) } else { wanted };
            let (control, motion) = (&plan.controls[index], rigid_between(now.nodes[goal.node], wanted));
            if control.node == goal.node && control.plain && step.orders[index].is_none() {
                step.next[goal.node] = Some(wanted);
                step.orders[index] = Some(Order { exactly: Some(wanted), ..Order::default() });
                continue;
            }
            if control.node == goal.node && !skeleton.is_bone(goal.node) && step.orders[index].is_none() {
                step.order_motion(index, motion);
                step.next[goal.node] = Some(wanted);
                step.orders[index].iter_mut().for_each(|order| order.size = Some(lengths(wanted.matrix3)));
                continue;
            }
            step.next[goal.node].get_or_insert(motion * now.nodes[goal.node]);
            if goal.turn_only {
                step.order_turn(index, rotation_of(motion.matrix3));
            } else {
                step.order_motion(index, motion);
            }
        }
        step.take_out_shear();
        step
    }

    /// Under a stretched parent a bone is sheared otherwise than was asked, and its children start from that.
    fn take_out_shear(&mut self) {
        let controls = self.plan.controls.iter().zip(&self.orders);
        let mut exact: Vec<_> =
            controls.filter_map(|(control, order)| Some((control.node, order.as_ref()?.exactly?))).collect();
        exact.sort_by_key(|(node, _)| *node);
        for (node, wanted) in exact {
            let Some((unposed, undo)) = self.unposed(node) else { continue };
            let local = undo.matrix3 * wanted.matrix3;
            let scale = lengths(local) * Vec3::new(local.determinant().signum(), 1.0, 1.0);
            let matrix3 =
                unposed.matrix3 * Mat3A::from_quat(rotation_of(local)) * Mat3A::from_diagonal(scale);
            self.next[node] = Some(Affine3A { matrix3, ..wanted });
        }
    }

    /// Where a bone will be with no channels of its own, and the inverse of that.
    fn unposed(&self, node: NodeId) -> Option<(Affine3A, Affine3A)> {
        let unposed = self.at_rest_on(node, self.next(self.skeleton.nodes[node].parent?))?;
        Some((unposed, inverse_of(&unposed)?))
    }

    fn order_turn(&mut self, control: usize, turn: Quat) {
        if self.orders[control].is_none() {
            let node = self.plan.controls[control].node;
            let matrix3 = Mat3A::from_quat(turn) * self.now.nodes[node].matrix3;
            self.next[node] = Some(Affine3A { matrix3, translation: self.next(node).translation });
            self.orders[control] = Some(Order { turn: Some(turn), ..Order::default() });
        }
    }

    fn order_motion(&mut self, control: usize, motion: Affine3A) {
        if self.orders[control].is_none() {
            let node = self.plan.controls[control].node;
            let (place, turn) = (motion.transform_point3(self.now.at(node)), rotation_of(motion.matrix3));
            self.orders[control] = Some(Order { place: Some(place), turn: Some(turn), ..Order::default() });
            self.next[node] = Some(motion * self.now.nodes[node]);
        }
    }

    /// The target goes with the hand, and the pole with the plane of the arm.
    fn aim_arm(&mut self, arm: &IkArm, wanted: &[Affine3A], width: &mut Secant) {
        let nodes = arm.chain.map(|goal| self.plan.goals[goal].node);
        let from = nodes.map(|node| self.now.at(node));
        let to = arm.chain.map(|goal| Vec3::from(wanted[goal].translation));
        let hinge = |[shoulder, elbow, wrist]: [Vec3; 3]| unit(elbow - shoulder).cross(unit(wrist - elbow));
        let hinges = [hinge(from), hinge(to)];
        let motion = |start: usize, end: usize| {
            let [was, is] = [from, to].map(|joints| (joints[end] - joints[start]).normalize_or(Vec3::Y));
            let turn = if hinges.iter().all(|hinge| hinge.length() > STRAIGHT) {
                frame_along(is, hinges[1]) * frame_along(was, hinges[0]).conjugate()
            } else {
                Quat::from_rotation_arc(was, is)
            };
            Affine3A::from_rotation_translation(turn, to[start] - turn * from[start])
        };
        for (bone, &node) in nodes[..2].iter().enumerate() {
            self.next[node] = Some(motion(bone, bone + 1) * self.now.nodes[node]);
        }
        self.order_motion(arm.target, rigid_between(self.now.nodes[nodes[2]], wanted[arm.chain[2]]));
        let (plane, root) = (motion(0, 2), self.plan.controls[arm.root].node);
        if let Some(pole) = arm.pole {
            let place = Some(plane.transform_point3(self.now.at(self.plan.controls[pole].node)));
            self.orders[pole].get_or_insert(Order { place, ..Order::default() });
        }
        // Blender's stretchy IK also shrinks an arm that it bends, so the chain is scaled back.
        let [upper, lower] =
            [0, 1].map(|bone| to[bone].distance(to[bone + 1]) / from[bone].distance(from[bone + 1]));
        let is_settled = from[2].distance(to[2]) < 0.02 * to[0].distance(to[2]);
        self.orders[arm.root].get_or_insert(Order {
            place: Some(self.now.at(root) + to[0] - from[0]),
            turn: arm.pole.is_none().then(|| rotation_of(plane.matrix3)),
            stretch: (arm.stretches && is_settled).then(|| {
                let across = upper * width.step((lower / upper).ln()).exp();
                Vec3::new(across, upper, across)
            }),
            ..Order::default()
        });
    }

    /// A node that nothing is asked of moves with its carrier.
    fn next(&self, node: NodeId) -> Affine3A {
        self.next[node].unwrap_or_else(|| self.carried(node) * self.now.nodes[node])
    }

    /// The motion that a node will get from what carries it.
    fn carried(&self, node: NodeId) -> Affine3A {
        let carriers = &self.plan.carriers;
        let mut above = std::iter::successors(carriers[node], |&node| carriers[node]).take(carriers.len());
        let motion =
            above.find_map(|carrier| Some(self.next[carrier]? * inverse_of(&self.now.nodes[carrier])?));
        motion.unwrap_or_default()
    }

    /// What a control's channels should become, given what they are now.
    pub fn basis(&self, index: usize, channels: &Channels) -> Basis {
        let control = &self.plan.controls[index];
        let present = Basis {
            location: channels.location,
            turn: control.mode.read(channels.rotation),
            scale: channels.scale,
        };
        let changed = self.orders[index].and_then(|order| match order.exactly {
            Some(wanted) => self.exact_basis(control, wanted, present),
            None => self.nudged_basis(control, order, present),
        });
        let basis =
            changed.filter(|basis| (basis.location + basis.scale).is_finite() && basis.turn.is_finite());
        let basis = basis.unwrap_or(present);
        if control.location == Location::Fixed {
            Basis { location: present.location, ..basis }
        } else {
            basis
        }
    }

    fn at_rest_on(&self, node: NodeId, parent: Affine3A) -> Option<Affine3A> {
        let rest = &self.skeleton.rest.nodes;
        Some(parent * (rest[self.skeleton.nodes[node].parent?].inverse() * rest[node]))
    }

    fn exact_basis(&self, control: &Control, wanted: Affine3A, present: Basis) -> Option<Basis> {
        let (unposed, Affine3A { matrix3: undo, .. }) = self.unposed(control.node)?;
        let local = undo * wanted.matrix3 * Mat3A::from_diagonal(present.scale.signum());
        let lengths = lengths(local);
        // What IK stretches a parent by is no reason to scale its children back.
        let scale = lengths * present.scale.signum();
        let is_rescaled =
            !scale.abs_diff_eq(present.scale, if self.plan.ik_arms.is_empty() { 1e-4 } else { 0.02 });
        Some(Basis {
            location: (undo * (wanted.translation - unposed.translation)).into(),
            turn: if lengths.min_element() > 1e-6 { rotation_of(local) } else { present.turn },
            scale: if is_rescaled { scale } else { present.scale },
        })
    }

    fn nudged_basis(&self, control: &Control, order: Order, present: Basis) -> Option<Basis> {
        let (world, undo) = (self.now.nodes[control.node], inverse_of(&self.carried(control.node))?);
        let parent = self.skeleton.nodes[control.node].parent.map(|parent| self.now.nodes[parent]);
        let own_axes = world
            * inverse_of(&Affine3A::from_scale_rotation_translation(
                present.scale,
                present.turn,
                Vec3::ZERO,
            ))?;
        let location_axes = match control.location {
            Location::Rest => self.at_rest_on(control.node, parent?)?,
            Location::Parent => parent?,
            Location::Own | Location::Fixed => own_axes,
        };
        let shift =
            order.place.map_or(Vec3::ZERO, |place| undo.transform_point3(place) - self.now.at(control.node));
        let turn = order.turn.map_or(Quat::IDENTITY, |turn| {
            let in_lab = if control.hinged { turn } else { rotation_of(undo.matrix3) * turn };
            rotation_of(own_axes.matrix3.inverse() * Mat3A::from_quat(in_lab) * own_axes.matrix3)
        });
        let grown = order.size.map(|size| size / lengths(self.carried(control.node).matrix3 * world.matrix3));
        let stretch = order.stretch.or(grown.filter(|grown| !grown.abs_diff_eq(Vec3::ONE, 1e-4)));
        Some(Basis {
            location: present.location + inverse_of(&location_axes)?.transform_vector3(shift),
            turn: (turn * present.turn).normalize(),
            scale: present.scale * stretch.unwrap_or(Vec3::ONE),
        })
    }
}

/// The turn and shift from one matrix to another. Any stretch is the rig's own doing.
fn rigid_between(from: Affine3A, to: Affine3A) -> Affine3A {
    let turn = (rotation_of(to.matrix3) * rotation_of(from.matrix3).conjugate()).normalize();
    Affine3A::from_rotation_translation(turn, Vec3::from(to.translation - turn * from.translation))
}

fn lengths(axes: Mat3A) -> Vec3 {
    Vec3::new(axes.x_axis.length(), axes.y_axis.length(), axes.z_axis.length())
}

/// `wanted`, with the roll that `like` has when it is swung to point the same way.
pub fn unrolled(wanted: Affine3A, like: Affine3A) -> Affine3A {
    let [from, to] = [like, wanted].map(|matrix| Vec3::from(matrix.y_axis).normalize_or(Vec3::Y));
    let swing = Quat::from_vec4(from.cross(to).extend(1.0 + from.dot(to)).normalize_or(glam::Vec4::W));
    Affine3A { matrix3: Mat3A::from_quat(swing) * like.matrix3, ..wanted }
}
