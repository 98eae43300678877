//! Comparing the bones as Blender has posed them with the targets.

use super::Retarget;
use crate::numbers::{heading, round, worst_frame, wrap};
use crate::{Refusal, refusal};
use glam::DAffine3;
use poselab_core::model::NodeId;
use poselab_core::{Result, refuse};
use serde::Serialize;
use std::collections::BTreeMap;

/// In degrees, and in the rig's units.
pub const EXACT: f64 = 0.01;
const EXACT_SCALE: f64 = 1e-4;

#[derive(Debug, Clone, Serialize)]
pub struct BoneError {
    bone: String,
    kind: &'static str,
    worst: f64,
    frame: usize,
    tolerance: f64,
}

impl Retarget {
    /// `posed` has the world matrix of each watched bone on each key.
    fn on_key<'a>(&'a self, posed: &'a [DAffine3], key: usize) -> impl Fn(NodeId) -> DAffine3 + Copy {
        let watched = &self.binding.watched;
        move |bone| posed[key * watched.len() + watched.partition_point(|&other| other < bone)]
    }

    /// For each track and key, how far the aim is turned from its target.
    fn misses(&self, posed: &[DAffine3]) -> Result<Vec<Vec<f64>>> {
        if posed.len() != self.times.len() * self.binding.watched.len() {
            refuse!("Each watched bone needs a matrix for each of the {} keys.", self.times.len());
        }
        let of_track = |track: &super::Track| {
            let seen = |key: usize| {
                self.binding.view.direction(track.link.aim.map(|end| end.at(self.on_key(posed, key))))
            };
            track.targets.iter().enumerate().map(|(key, target)| wrap(heading(seen(key)) - target)).collect()
        };
        Ok(self.tracks.iter().map(of_track).collect())
    }

    /// How far the root may be off, in world lengths. Blender's matrices are single precision.
    pub fn origin_tolerance(&self, degrees: f64) -> f64 {
        let travel = self.wanted_shifts.iter().map(|shift| shift.length()).fold(0.0, f64::max);
        let exact = (EXACT * self.figure.details.unit).max(2e-6 * (self.figure.extent() + travel));
        exact
            .max(self.scale.filter(|_| degrees > EXACT).map_or(0.0, |scale| scale.rig * degrees.to_radians()))
    }

    /// Each bone's worst miss, and a refusal for each that is over `degrees`.
    pub fn verify(&self, posed: &[DAffine3], degrees: f64) -> Result<(Vec<BoneError>, Vec<Refusal>)> {
        let misses = self.misses(posed)?;
        if let Some(index) = posed.iter().position(|matrix| !matrix.is_finite()) {
            let watched = &self.binding.watched;
            let (bone, frame) = (self.figure.name(watched[index % watched.len()]), index / watched.len());
            let refused =
                refusal!("RIG_GATE", "With the animation, '{bone}' has no finite place on frame {frame}.");
            return Ok((Vec::new(), vec![refused]));
        }
        let (mut landings, mut refusals) = (Vec::new(), Vec::new());
        let mut judge = |bone: NodeId, kind: &'static str, tolerance: f64, miss: &dyn Fn(usize) -> f64| {
            let frame = worst_frame([0, self.times.len() - 1], miss);
            let (name, worst, unit) = (
                self.figure.name(bone),
                miss(frame),
                match kind {
                    "angle" => "°",
                    "scale" => " in scale",
                    _ => " units",
                },
            );
            if worst > tolerance {
                let cause = self.likely_cause(bone);
                refusals.push(refusal!(
                    "POSE_LANDS",
                    "'{name}' is {worst:.3}{unit} off on frame {frame}. {cause}"
                ));
            }
            landings.push(BoneError {
                bone: name.to_owned(),
                kind,
                worst: round(worst, 6),
                frame,
                tolerance,
            });
        };
        for (track, misses) in self.tracks.iter().zip(&misses) {
            judge(track.link.bone, "angle", degrees, &|key| misses[key].abs());
        }
        for track in self.tracks.iter().filter(|track| !track.lengths.is_empty()) {
            let (bone, length) = (track.link.bone, |matrix: DAffine3| matrix.matrix3.y_axis.length());
            let share = |key: usize| length(self.on_key(posed, key)(bone)) / length(self.figure.world[bone]);
            judge(bone, "scale", EXACT_SCALE, &|key| (share(key) - track.lengths[key]).abs());
        }
        for (index, track) in self.tracks.iter().enumerate() {
            let plants =
                self.plants.iter().filter(|plant| plant.1 == index).map(|&(key, _, place)| (key, place));
            let (places, unit) = (BTreeMap::from_iter(plants), self.figure.details.unit);
            let ankle = |key: usize| self.binding.view.flat(track.link.aim[1].at(self.on_key(posed, key)));
            if !places.is_empty() {
                let miss =
                    |key: usize| places.get(&key).map_or(0.0, |place| ankle(key).distance(*place) / unit);
                judge(track.link.bone, "foot", round(self.origin_tolerance(degrees) / unit, 6), &miss);
            }
        }
        if let Some(root) = self.binding.root {
            let unit = self.figure.details.unit;
            let wanted = |key: usize| {
                self.figure.origin(root.bone) + self.binding.view.in_world(self.wanted_shifts[key])
            };
            let miss =
                |key: usize| self.on_key(posed, key)(root.bone).translation.distance(wanted(key)) / unit;
            judge(root.bone, "origin", round(self.origin_tolerance(degrees) / unit, 6), &miss);
        }
        Ok((landings, refusals))
    }

    fn likely_cause(&self, bone: NodeId) -> String {
        let held = self.figure.skeleton.lineage(bone).find(|&above| !self.figure.is_free(above));
        match held {
            Some(held) => format!(
                "'{}' is held by '{}'. Mute that, or map the controls that drive it.",
                self.figure.name(held),
                self.figure.details.bones[held].held_by.join("', '")
            ),
            None if self.binding.view.eye.is_some() => {
                "No turn gives it that direction, as it points too nearly at the camera. Use an axis view."
                    .into()
            }
            None => {
                "Look for a driver on it or on a bone above it, or a bone that does not inherit scale.".into()
            }
        }
    }

    /// Solves again, allowing for what Blender made of the keys. A parent's miss is its children's too.
    pub fn correct(&mut self, posed: &[DAffine3]) -> Result<()> {
        let misses = self.misses(posed)?;
        let is_off = |index: usize| misses[index].iter().any(|miss| miss.abs() > EXACT / 2.0);
        let bones: Vec<_> = self.tracks.iter().map(|track| track.link.bone).collect();
        for (index, track) in self.tracks.iter_mut().enumerate() {
            let waits = (0..bones.len())
                .any(|above| is_off(above) && self.figure.is_below(bones[index], bones[above]));
            if is_off(index) && !waits {
                track.drift.iter_mut().zip(&misses[index]).for_each(|(drift, miss)| *drift += miss);
            }
        }
        self.solve();
        Ok(())
    }
}
