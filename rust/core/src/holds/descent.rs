//! Levenberg-Marquardt on a fit's residuals.

use super::contacts::Push;
use super::fit::Fit;
use super::freedoms::Freedom;
use super::posture;
use crate::math::inverse_of;
use crate::posing::Poser;
use glam::Vec3;
use nalgebra::{DMatrix, DVector};

/// Overlap starts soft, so that a hand can work its way out, and ends stiff. Each stage has its step count.
pub const WHOLE: &[(f32, usize)] = &[(0.7, 9), (2.5, 8), (9.0, 9)];
pub const FINISH: &[(f32, usize)] = &[(9.0, 9)];
const LONGEST_STEP: f32 = 0.7;
const NUDGE: f32 = 0.01;

struct State<'a> {
    poser: Poser<'a>,
    pushes: Vec<Push>,
    posture: Vec<f32>,
}

impl<'a> State<'a> {
    fn new(fit: &Fit, poser: Poser<'a>, stiffness: f32) -> Self {
        let posed = poser.rig.posed(&poser.pose);
        let (pushes, posture) =
            (fit.contacts.pushes(&posed, stiffness), posture::residuals(fit, &posed, stiffness));
        drop(posed);
        Self { poser, pushes, posture }
    }

    fn residuals(&self) -> impl Iterator<Item = f32> {
        self.pushes.iter().map(|push| push.residual).chain(self.posture.iter().copied())
    }

    fn cost(&self) -> f32 {
        self.residuals().map(|residual| residual * residual).sum()
    }

    /// How each residual changes with one freedom. The weapon's side of each contact is taken as flat.
    fn slopes(&self, fit: &Fit, freedom: Freedom, stiffness: f32) -> Vec<f32> {
        let (rig, mut nudged) = (self.poser.rig, self.poser.clone());
        Freedom::apply(&mut nudged, fit.side, [(freedom, NUDGE)]);
        let nodes = nudged.pose.nodes.iter().zip(&self.poser.pose.nodes);
        let motions: Vec<_> = nodes
            .map(|(after, before)| Some(*after * inverse_of(before).filter(|_| after != before)?))
            .collect();
        let of_push = |push: &Push| {
            let moved = |&(node, weight): &(u32, f32)| {
                Some((motions[node as usize]?.transform_point3(push.point) - push.point) * weight)
            };
            rig.meshes.weights(push.vertex).iter().filter_map(moved).sum::<Vec3>().dot(push.gradient) / NUDGE
        };
        let posture = posture::residuals(fit, &rig.posed(&nudged.pose), stiffness);
        // Some angles are measured one way on a bent finger and another on a straight one, and jump between.
        let of_posture = posture.iter().zip(&self.posture).map(|(after, before)| (after - before) / NUDGE);
        self.pushes
            .iter()
            .map(of_push)
            .chain(of_posture.map(|slope| if slope.abs() > 20.0 * stiffness { 0.0 } else { slope }))
            .collect()
    }
}

/// The fitted pose and its cost.
pub fn descend<'a>(fit: &Fit, start: Poser<'a>, stages: &[(f32, usize)]) -> (Poser<'a>, f32) {
    let (mut poser, mut cost) = (start, 0.0);
    for &(stiffness, steps) in stages {
        let (mut state, mut damping) = (State::new(fit, poser, stiffness), 0.3 * stiffness);
        for _ in 0..steps {
            let columns: Vec<f32> =
                fit.freedoms.iter().flat_map(|&freedom| state.slopes(fit, freedom, stiffness)).collect();
            let jacobian = DMatrix::from_vec(columns.len() / fit.freedoms.len(), fit.freedoms.len(), columns);
            let gradient = jacobian.tr_mul(&DVector::from_iterator(jacobian.nrows(), state.residuals()));
            let normal = jacobian.tr_mul(&jacobian);
            let better = (0..4).find_map(|_| {
                let damped = &normal + DMatrix::identity(normal.nrows(), normal.ncols()) * damping;
                let step = damped.cholesky().map(|factors| -factors.solve(&gradient));
                let next = step.map(|step| {
                    let (mut moved, shorten) = (state.poser.clone(), (LONGEST_STEP / step.amax()).min(1.0));
                    Freedom::apply(
                        &mut moved,
                        fit.side,
                        fit.freedoms.iter().copied().zip(step.iter().map(|s| s * shorten)),
                    );
                    State::new(fit, moved, stiffness)
                });
                let better = next.filter(|next| next.cost() < state.cost());
                damping *= if better.is_some() { 0.5 } else { 6.0 };
                better
            });
            let Some(better) = better else { break };
            state = better;
        }
        (cost, poser) = (state.cost(), state.poser);
    }
    (poser, cost)
}
