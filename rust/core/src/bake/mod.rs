//! Finding the channels that make Blender show a clip.
//!
//! Plain bones are right at once. Constraints are Blender's to evaluate, so the rest is done in rounds: the
//! channels are keyed, every frame is read back, and what is still missing corrects them.

mod between;
pub mod engine_motion;
mod plan;
mod reduce;
mod reworked;
mod step;

pub use plan::Plan;
pub use reduce::Samples;
pub use reworked::{OutOfReach, Reworked};

use crate::Result;
use crate::error::refuse;
use crate::math::{inverse_of, rotation_of, turn_between};
use crate::model::{Channels, Clip, NodeId, Pose, Rig, RotationMode};
use glam::Affine3A;
use rayon::prelude::*;
use step::{Basis, Secant, Step};

/// The share of the tolerance that one curve may take, as the errors along an arm add up.
const CURVE_SHARE: f32 = 0.12;
/// How far the skin reaches past the last joint.
const FLESH_CM: f32 = 3.0;

pub struct Baker {
    plan: Plan,
    /// For each frame, a matrix for each goal.
    wanted: Vec<Vec<Affine3A>>,
    widths: Vec<[Secant; 2]>,
    /// For each frame, the channels of each control.
    pub channels: Vec<Vec<Channels>>,
}

/// A goal's worst frame.
pub struct Miss {
    pub node: NodeId,
    pub cm: f32,
    pub degrees: f32,
    pub frame: usize,
    /// The miss over its tolerance, so that 1 or less passes.
    pub excess: f32,
}

impl Baker {
    /// `start` is what Blender shows before anything is keyed: as many frames as `wanted`, or one for all.
    pub fn new(rig: &Rig, plan: Plan, wanted: &Clip, start: &Clip, channels: &[f32]) -> Result<Self> {
        if ![1, wanted.frames.len()].contains(&start.frames.len()) {
            refuse!(
                "The new clip has {} frames, and '{}' has {}.",
                wanted.frames.len(),
                start.name,
                start.frames.len()
            );
        }
        let of_frame = |(frame, asked): (usize, &Pose)| {
            let shown = &start.frames[frame % start.frames.len()].pose.nodes;
            let matrix = |goal: &plan::Goal| match inverse_of(&shown[goal.asked]) {
                Some(undo) if goal.node != goal.asked => asked.nodes[goal.asked] * undo * shown[goal.node],
                _ => asked.nodes[goal.asked],
            };
            plan.goals.iter().map(matrix).collect()
        };
        let widths = vec![Default::default(); wanted.frames.len()];
        let wanted = wanted.frames.iter().map(|frame| &frame.pose).enumerate().map(of_frame).collect();
        let mut baker = Self { plan, wanted, widths, channels: Vec::new() };
        baker.correct(rig, start, channels);
        Ok(baker)
    }

    /// Takes Blender's evaluation of each frame, and the controls' channels that gave it.
    pub fn correct(&mut self, rig: &Rig, shown: &Clip, channels: &[f32]) {
        let (controls, read) = (&self.plan.controls, Channels::list(channels));
        let read_at = |frame: usize| &read[frame % shown.frames.len() * controls.len()..][..controls.len()];
        let of_frame = |(frame, widths): (usize, &mut [Secant; 2])| -> Vec<Basis> {
            let now = &shown.frames[frame % shown.frames.len()].pose;
            let step = Step::new(
                &self.plan,
                &rig.skeleton,
                now,
                &self.wanted[frame],
                widths,
                self.channels.is_empty(),
            );
            read_at(frame)
                .iter()
                .enumerate()
                .map(|(control, channels)| step.basis(control, channels))
                .collect()
        };
        let bases: Vec<_> = self.widths.par_iter_mut().enumerate().map(of_frame).collect();
        let mut written = vec![Vec::with_capacity(controls.len()); bases.len()];
        for (index, control) in controls.iter().enumerate() {
            // Between its keys a quaternion is shorter than 1. Keeping that length keeps its curves.
            let length = |frame: usize| read_at(frame)[index].rotation.length();
            let keeps_length =
                control.mode == RotationMode::Quaternion && (0..bases.len()).all(|frame| length(frame) > 0.7);
            let mut before = read_at(0)[index].rotation;
            for (frame, row) in written.iter_mut().enumerate() {
                let Basis { location, turn, scale } = bases[frame][index];
                before = control.mode.write(turn, before);
                let rotation = if keeps_length { before * length(frame) } else { before };
                row.push(Channels { location, rotation, scale });
            }
        }
        self.channels = written;
    }

    /// Each goal's worst frame, the furthest off first.
    pub fn misses(&self, shown: &Clip) -> Vec<Miss> {
        let worst = |(index, goal): (usize, &plan::Goal)| {
            let miss = |(frame, wanted): (usize, &Vec<Affine3A>)| {
                let (now, wanted) = (shown.frames[frame].pose.nodes[goal.node], wanted[index]);
                let wanted = if goal.aimed { step::unrolled(wanted, now) } else { wanted };
                let cm = now.translation.distance(wanted.translation);
                // Blender's IK decides how the bones of its chain roll, and what is scaled away has no turn.
                let has_turn = goal.control.is_some()
                    && [now, wanted].iter().all(|m| m.matrix3.determinant().abs() > 1e-12);
                let degrees = if has_turn {
                    turn_between(rotation_of(now.matrix3), rotation_of(wanted.matrix3))
                } else {
                    0.0
                };
                Miss {
                    node: goal.node,
                    cm,
                    degrees,
                    frame,
                    excess: (cm / self.plan.cm).max(degrees / self.plan.degrees),
                }
            };
            crate::math::most_by(self.wanted.iter().enumerate().map(miss), |miss| miss.excess)
        };
        let mut misses: Vec<Miss> = self.plan.goals.par_iter().enumerate().filter_map(worst).collect();
        misses.sort_by(|a, b| b.excess.total_cmp(&a.excess));
        misses
    }

    /// For each control, how far a component of its location, rotation and scale may stray.
    pub fn tolerances(&self, rig: &Rig) -> Vec<[f32; 3]> {
        let (skeleton, idle) = (&rig.skeleton, &rig.idle);
        let of_control = |control: &plan::Control| {
            let moved = self.plan.goals.iter().filter(|goal| skeleton.is_under(goal.node, control.node));
            let lever =
                moved.map(|goal| idle.at(goal.node).distance(idle.at(control.node))).fold(0.0, f32::max);
            let radians =
                CURVE_SHARE * self.plan.key_degrees.to_radians().min(self.plan.key_cm / (lever + FLESH_CM));
            let unit_of = |node: NodeId| idle.nodes[node].y_axis.length();
            let above = skeleton.nodes[control.node].parent.map_or(rig.cm_per_unit, unit_of);
            let cm_per_unit =
                if skeleton.is_bone(control.node) { above } else { above.max(unit_of(control.node)) };
            let half = if control.mode == RotationMode::Quaternion { 0.5 } else { 1.0 };
            [CURVE_SHARE * self.plan.key_cm / cm_per_unit.max(1e-6), radians * half, radians]
        };
        self.plan.controls.iter().map(of_control).collect()
    }
}
