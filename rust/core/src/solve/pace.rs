//! A bound on how fast an elbow goes. It is the one term that is between two samples.

use super::share::BlockRow;
use super::{BlockId, Curve, Problem, Sample};
use crate::math::unit;
use crate::model::{NodeId, Side};
use crate::posing::{Group, WIDTH};
use glam::Vec3;
use rayon::prelude::*;
use std::collections::BTreeMap;

/// A stride is watched from this share of its bound.
const NEAR: f32 = 0.6;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pace {
    pub clip: usize,
    pub side: Side,
    pub elbow: NodeId,
    pub most_cm_a_frame: f32,
}

/// An elbow's travel from one frame to the next.
pub(super) struct Stride {
    pub travel: Vec3,
    /// How that changes with each number of each awake block. An arm that bends fast answers the same change
    /// otherwise on each frame, so even a steady correction counts.
    pub slopes: BTreeMap<BlockId, [Vec3; WIDTH]>,
}

impl Problem<'_> {
    pub(super) fn pace_bounds(&self) -> Vec<BlockRow> {
        let of_pace = |pace: &Pace| -> Vec<BlockRow> {
            let is_a_frame = |pair: &&[Sample]| {
                pair.iter().all(|sample| sample.clip == pace.clip)
                    && ((pair[1].seconds - pair[0].seconds) as f32 - pair[0].duration).abs() < 1e-4
            };
            let bounds = |pair: &[Sample]| {
                // It counts as the cm that it would gain from one knot to the next, at any frame rate.
                let cost = (self.weights.bound * Curve::SPACING_S as f32).powi(2) / pair[0].duration;
                Some(self.stride(pace, [&pair[0], &pair[1]])?.bounds(pace.most_cm_a_frame, cost))
            };
            self.samples.par_windows(2).filter(is_a_frame).filter_map(bounds).flatten_iter().collect()
        };
        self.paces.iter().flat_map(of_pace).collect()
    }

    /// `None` if it is well within its pace.
    pub(super) fn stride(&self, pace: &Pace, ends: [&Sample; 2]) -> Option<Stride> {
        let bases = ends.map(|end| (self.linkage.around(&end.pose), self.unknowns.at(&end.mix)));
        let places = bases.each_ref().map(|(base, correction)| base.corrected(correction).at(pace.elbow));
        let travel = Some(places[1] - places[0]).filter(|own| own.length() >= NEAR * pace.most_cm_a_frame)?;
        let mut slopes: BTreeMap<BlockId, [Vec3; WIDTH]> = BTreeMap::new();
        for (end, sign) in [(0, -1.0), (1, 1.0)] {
            let ((base, correction), groups) =
                (&bases[end], Group::Arm(pace.side).bit() | Group::Props.bit());
            let gradients = base.linearised(correction, groups, |at| {
                Vec3::AXES.map(|axis| at.row().on_node(pace.elbow, places[end], axis).gradient())
            });
            for (axis, gradient) in gradients.iter().enumerate() {
                for &(dof, slope) in gradient {
                    for (block, weight) in self.unknowns.blocks_at(&ends[end].mix, dof.group().index()) {
                        slopes.entry(block).or_default()[dof.slot()][axis] += sign * weight * slope;
                    }
                }
            }
        }
        slopes.retain(|&block, _| self.unknowns.blocks[block].is_awake());
        Some(Stride { travel, slopes })
    }
}

impl Stride {
    /// Along its way and round that. With the first alone, the solver would trade its length for a swerve.
    fn bounds(&self, most_cm: f32, cost: f32) -> [BlockRow; 5] {
        let ahead = self.travel.normalize_or(Vec3::X);
        let (right, up) = ahead.any_orthonormal_pair();
        [Vec3::ZERO, right, -right, up, -up].map(|aside| {
            let way = unit(ahead + aside);
            let slopes = self.slopes.iter().map(|(&block, own)| (block, own.map(|by| by.dot(way).into())));
            BlockRow { value: self.travel.dot(way) - most_cm, slopes: slopes.collect(), cost }
        })
    }
}
