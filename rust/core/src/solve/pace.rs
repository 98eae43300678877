//! A bound on how fast an elbow goes. It is the one term that is between two samples.

use super::least_squares::{Residual, Station};
use super::{Curve, Mix, Problem, Sample};
use crate::math::unit;
use crate::model::NodeId;
use crate::posing::{Gradient, Groups};
use glam::Vec3;
use rayon::prelude::*;

#[derive(Debug, Clone, Copy)]
pub struct Pace {
    pub clip: usize,
    pub node: NodeId,
    pub most_cm_a_frame: f32,
}

/// One frame's step, as a linear function of the correction's change over it.
pub(super) struct Stride {
    mix: Mix,
    gradient: Gradient,
    offset: f32,
    cost: f32,
}

impl Stride {
    pub fn station(&self) -> Station<'_> {
        let Self { offset, ref gradient, cost, .. } = *self;
        let residuals = vec![Residual { offset, gradient, cost, is_one_sided: true }];
        Station { mix: self.mix.clone(), seconds: 0.0, residuals }
    }
}

impl Problem<'_> {
    pub(super) fn strides(&self) -> Vec<Stride> {
        let of_pace = |pace: &Pace| -> Vec<Stride> {
            let is_a_frame = |pair: &&[Sample]| {
                pair.iter().all(|sample| sample.clip == pace.clip)
                    && ((pair[1].seconds - pair[0].seconds) as f32 - pair[0].duration).abs() < 1e-4
            };
            self.samples
                .par_windows(2)
                .filter(is_a_frame)
                .map(|pair| self.stride(pace, &pair[0], &pair[1]))
                .collect()
        };
        self.paces.iter().flat_map(of_pace).collect()
    }

    fn stride(&self, pace: &Pace, from: &Sample, to: &Sample) -> Stride {
        let start: Vec3 =
            self.linkage.around(&from.pose).corrected(&self.unknowns.at(&from.mix)).at(pace.node);
        let (length, gradient) =
            self.linkage.around(&to.pose).linearised(&self.unknowns.at(&to.mix), Groups::MAX, |at| {
                let end = at.posed.pose.at(pace.node);
                (end.distance(start), at.row().on_node(pace.node, end, unit(end - start)).gradient())
            });
        let mut mix = to.mix.clone();
        for &(knot, weight) in &from.mix {
            match mix.iter_mut().find(|(own, _)| *own == knot) {
                Some((_, own)) => *own -= weight,
                None => mix.push((knot, -weight)),
            }
        }
        let change = self.unknowns.at(&mix);
        let now: f32 = gradient.iter().map(|&(dof, slope)| slope * change[dof]).sum();
        // It counts as the cm that it would gain from one knot to the next, at any frame rate.
        let cost = (self.weights.bound * Curve::SPACING_S as f32).powi(2) / from.duration;
        Stride { mix, gradient, offset: length - pace.most_cm_a_frame - now, cost }
    }
}
