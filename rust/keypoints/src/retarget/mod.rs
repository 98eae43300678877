//! Keys that make a rig follow a cleaned sequence.

pub mod binding;
mod hinges;
mod idle;
mod legs;
pub mod log;
pub mod merging;
mod options;
mod ranges;
mod solve;
mod support;
pub mod switches;
pub mod targets;
mod thinning;
mod verifying;

use super::figure::Figure;
use super::map::Map;
use super::numbers::{mean_interval, round};
use super::refusal;
use super::sequence::Sequence;
use binding::Binding;
use glam::{DAffine3, DVec2};
use log::Log;
use poselab_core::Result;
use poselab_core::model::NodeId;
use serde_json::{Value, json};
use solve::Track;
use switches::Switches;
use targets::Targets;

pub use idle::IdleTrack;
pub use options::{Excess, Options};

/// The same length in pixels, and in the world.
#[derive(Debug, Clone, Copy)]
struct Scale {
    pose: f64,
    rig: f64,
}

#[derive(Debug, Clone)]
pub struct Retarget {
    pub figure: Figure,
    pub map: Map,
    pub binding: Binding,
    pub log: Log,
    pub switches: Switches,
    /// One for each key, from 0: the sequence's frames, and the key that closes a loop.
    pub times: Vec<f64>,
    /// Empty if there are refusals.
    pub tracks: Vec<Track>,
    /// For each key, where the root bone must be from its setup place, and where it is keyed.
    wanted_shifts: Vec<DVec2>,
    pub shifts: Vec<DVec2>,
    /// Which of the shifts a rig-c motion lists.
    pub kept_shifts: Vec<usize>,
    /// The user's own tracks, for a rig-c motion.
    pub merged: Vec<Value>,
    /// Each frame on which an ankle must stay put, its shin's track, and its place in the view's plane.
    plants: Vec<(usize, usize, DVec2)>,
    options: Options,
    frames: usize,
    scale: Option<Scale>,
}

impl Retarget {
    /// Goes as far as it can, to collect every refusal.
    pub fn new(figure: Figure, sequence: &Sequence, map: Map, options: Options) -> Result<Self> {
        options.validate()?;
        let binding = Binding::new(&figure, &map, sequence, &options.view)?;
        let mut log = Log::default();
        if sequence.cleaned.is_none() {
            log.refusals.push(refusal!(
                "POSE_NOT_CLEANED",
                "The sequence has no 'cleaned' record. Run 'poselab keypoints clean' on it first."
            ));
        }
        log.refusals.extend(map.refusals.iter().chain(&binding.refusals).cloned());
        let mut targets = Targets::new(sequence, &map, &options, &mut log);
        let judge_hinges = |targets: &mut Targets, log: &mut Log| {
            for (index, (chain, segments)) in map.chains.iter().zip(&mut targets.chains).enumerate() {
                let links = binding.links.iter().filter(|link| link.chain == index);
                let setup: Vec<_> = links.map(|link| binding.setup_angle(&figure, link)).collect();
                hinges::judge(chain, segments, &setup, &sequence.times, &options, log);
            }
        };
        judge_hinges(&mut targets, &mut log);
        let switches = Switches::new(&map, &targets, &sequence.times, &options, &mut log);
        if options.short.is_some() && log.refusals.is_empty() {
            targets.calm_short_limbs(&map, &switches);
            judge_hinges(&mut targets, &mut log);
        }

        let (frames, start) = (sequence.frames(), sequence.times[0]);
        let mut times: Vec<_> = sequence.times.iter().map(|time| time - start).collect();
        if sequence.is_loop() && frames > 1 {
            times.push(times[frames - 1] + mean_interval(&times));
        }
        let (shifts, kept_shifts) = (vec![DVec2::ZERO; times.len()], (0..times.len()).collect());
        let (tracks, wanted_shifts, scale) = (Vec::new(), shifts.clone(), None);
        let mut retarget = Self {
            figure,
            map,
            binding,
            log,
            switches,
            times,
            tracks,
            wanted_shifts,
            shifts,
            kept_shifts,
            merged: Vec::new(),
            plants: Vec::new(),
            options,
            frames,
            scale,
        };
        retarget.measure_scale(sequence, &targets);
        let legs = retarget.find_legs();
        if retarget.log.refusals.is_empty() {
            retarget.lay_tracks(&targets);
            if let Some(legs) = legs {
                retarget.scale_legs(legs, &targets);
                if retarget.options.plant_feet {
                    retarget.plant_feet(legs, &targets);
                }
            }
            retarget.solve();
            retarget.note_ranges();
        }
        retarget.take_merged();
        Ok(retarget)
    }

    fn measure_scale(&mut self, sequence: &Sequence, targets: &Targets) {
        let (Some(translate), Some(root)) = (&self.map.translate, self.binding.root) else { return };
        let [from, to] = root.scale.map(|point| self.figure.place(point));
        let rig = Some(self.binding.view.flat(to - from).length())
            .filter(|&rig| rig > 1e-3 * self.figure.details.unit);
        let pose = sequence.median_length(translate.pose, self.options.min_score);
        self.scale = pose.zip(rig).map(|(pose, rig)| Scale { pose, rig });
        if rig.is_none() {
            let [from, to] = &translate.rig;
            self.log.refusals.push(refusal!(
                "POSE_SCALE",
                "translate: '{from}' and '{to}' are at one place in this view."
            ));
        }
        if pose.is_none() && translate.pose.iter().all(|point| targets.paths.contains_key(point)) {
            let [from, to] = translate.pose;
            self.log
                .refusals
                .push(refusal!("POSE_SCALE", "translate: {from} and {to} are never seen apart."));
        }
    }

    fn lay_tracks(&mut self, targets: &Targets) {
        let (keys, view) = (self.times.len(), &self.binding.view);
        let travel_of = |point| -> Option<Vec<DVec2>> {
            let (Scale { pose, rig }, start) =
                (self.scale?, targets.paths[&self.map.translate.as_ref()?.joint][0]);
            Some(
                targets.paths[&point]
                    .iter()
                    .cycle()
                    .take(keys)
                    .map(|at| (at - start) * (rig / pose))
                    .collect(),
            )
        };
        for &link in &self.binding.links {
            let (chain, angles) =
                (&self.map.chains[link.chain], &targets.chains[link.chain][link.segment].angles);
            let mut track =
                Track::new(link, &self.figure, view, angles.iter().copied().cycle().take(keys).collect());
            if let Some(root) = self.binding.root.filter(|_| chain.reach) {
                let anchor = view.flat(self.figure.origin(root.bone));
                track.reach =
                    travel_of(chain.points[1]).map(|travel| travel.iter().map(|way| anchor + way).collect());
            }
            if self.options.ranges == Some(Excess::Clamp) {
                track.limits = (0..keys).map(|key| self.range_of(&track, key % self.frames)).collect();
            }
            self.tracks.push(track);
        }
        if let Some(travel) = self.map.translate.as_ref().and_then(|translate| travel_of(translate.joint)) {
            (self.wanted_shifts, self.shifts) = (travel.clone(), travel);
        }
    }

    fn solve(&mut self) {
        solve::solve(&self.figure, &self.binding, &mut self.tracks, &self.shifts, |_| {});
    }

    pub fn duration(&self) -> f64 {
        self.times[self.times.len() - 1]
    }

    /// The bones that get a key on every frame.
    pub fn moved(&self) -> Vec<NodeId> {
        let is_moved = |&bone: &NodeId| self.track_of(bone).is_some() || self.is_root(bone);
        self.binding.watched.iter().copied().filter(is_moved).collect()
    }

    pub fn track_of(&self, bone: NodeId) -> Option<&Track> {
        self.tracks.iter().find(|track| track.link.bone == bone)
    }

    pub fn is_root(&self, bone: NodeId) -> bool {
        self.binding.root.is_some_and(|root| root.bone == bone)
    }

    /// A bone's own transform on each key.
    pub fn bases(&self, bone: NodeId) -> impl Iterator<Item = DAffine3> {
        let (stretch, track) = (self.figure.stretch(bone), self.track_of(bone));
        let unscaled = self.figure.basis[bone] * stretch.inverse();
        let to_location = self.is_root(bone).then(|| self.figure.location_axes(bone).inverse());
        self.shifts.iter().enumerate().map(move |(key, &shift)| {
            let mut basis = track
                .map_or(unscaled, |track| unscaled * track.turn(track.keys[key]) * track.stretch(key))
                * stretch;
            basis.translation +=
                to_location.map(|axes| axes * self.binding.view.in_world(shift)).unwrap_or_default();
            basis
        })
    }

    /// The part of rig-pose-report/1 that needs no Blender.
    pub fn report(&self) -> Value {
        let unit = self.figure.details.unit;
        let scale = self.scale.map(|Scale { pose, rig }| {
            json!({"factor": round(rig / unit / pose, 6), "pose": round(pose, 3), "rig": round(rig / unit, 3)})
        });
        let mut report = json!({
            "frames": self.frames,
            "duration": round(self.duration(), 6),
            "frameTimes": Value::from_iter(self.times[..self.frames].iter().map(|&time| round(time, 6))),
            "view": self.binding.view.name,
            "scale": scale,
        });
        self.log.contents().into_iter().for_each(|(key, entries)| report[key] = entries);
        report["lines"] = self.log.lines.clone().into();
        report
    }
}
