//! Legs that shorten as the picture's do, and feet that stay where they are set down.

use super::Retarget;
use super::support::{Footing, Phase, footing};
use super::targets::Targets;
use crate::numbers::{Span, frames_text, median, percentile, round, runs};
use crate::points::LEGS;
use crate::refusal;
use glam::DVec2;
use serde_json::json;
use std::ops::RangeInclusive;

const BLEND_FRAMES: f64 = 3.0;
const STANCE_SCALES: RangeInclusive<f64> = 0.92..=1.08;

/// The tracks of a thigh and a shin.
pub type Leg = [usize; 2];

impl Retarget {
    /// The right leg and the left, if the options ask for legs and the map has them.
    pub(super) fn find_legs(&mut self) -> Option<[Leg; 2]> {
        if self.options.leg_scale.is_none() && !self.options.plant_feet {
            return None;
        }
        let [right, left] = LEGS.map(|[hip, knee, ankle]| {
            let bone = |ends| {
                self.binding.links.iter().position(|link| {
                    let chain = &self.map.chains[link.chain];
                    chain.ends(link.segment) == ends
                        && chain.aim.as_ref().is_none_or(|aims| aims[link.segment] == "x")
                        && self.binding.root.is_some_and(|root| self.figure.is_below(link.bone, root.bone))
                })
            };
            let leg = bone([hip, knee]).zip(bone([knee, ankle])).map(Leg::from);
            if leg.is_none() {
                self.log.refusals.push(refusal!(
                    "LEGS_MAP",
                    "The leg options need a chain from {hip} by {knee} to {ankle}, aimed \"x\", under the map's \
                     'translate' bone."
                ));
            }
            leg
        });
        let legs = [right?, left?];
        for (chain, bone) in
            self.map.chains.iter().flat_map(|chain| chain.range.keys().map(move |bone| (chain, bone)))
        {
            let carries = |leg: &Leg| {
                self.figure
                    .skeleton
                    .lineage(self.binding.links[leg[1]].bone)
                    .any(|above| self.figure.name(above) == bone)
            };
            if legs.iter().any(carries) {
                let chain = &chain.name;
                self.log.refusals.push(refusal!(
                    "LEGS_RANGE",
                    "Chain '{chain}': '{bone}' has a 'range', and lies on the way to an ankle. Take it out, or leave out the leg options."
                ));
            }
        }
        Some(legs)
    }

    pub(super) fn scale_legs(&mut self, legs: [Leg; 2], targets: &Targets) {
        let Some([least, most]) = self.options.leg_scale else { return };
        let mut bones = Vec::new();
        for &index in legs.as_flattened() {
            let track = &mut self.tracks[index];
            let shares = &targets.chains[track.link.chain][track.link.segment].shares;
            let full = percentile(shares.iter().copied(), 0.95).max(f64::MIN_POSITIVE);
            let lengths = shares.iter().map(|share| (share / full).clamp(least, most));
            track.lengths = lengths.clone().cycle().take(track.keys.len()).collect();
            let clamped = shares.iter().filter(|&&share| !(least..=most).contains(&(share / full))).count();
            let [low, high] = [0.0, 1.0].map(|share| round(percentile(lengths.clone(), share), 4));
            let name = self.figure.name(track.link.bone);
            self.log.lines.push(format!("LEG-SCALE {name}: {low} to {high}, clamped on {clamped} frames"));
            bones.push(json!({"bone": name, "min": low, "max": high, "clamped": clamped}));
        }
        self.log.readings["legScale"] = json!({"min": least, "max": most, "bones": bones});
    }

    /// Where each leg's hip joint and ankle are on each frame, as the keys stand.
    fn leg_ends(&mut self, legs: [Leg; 2]) -> Vec<[[DVec2; 2]; 2]> {
        let points =
            legs.map(|[thigh, shin]| [self.tracks[thigh].link.aim[0], self.tracks[shin].link.aim[1]]);
        let mut ends = Vec::new();
        super::solve::solve(&self.figure, &self.binding, &mut self.tracks, &self.shifts, |posed| {
            ends.push(
                points.map(|leg| leg.map(|point| self.binding.view.flat(point.at(|bone| posed[bone])))),
            );
        });
        ends.truncate(self.frames);
        ends
    }

    pub(super) fn plant_feet(&mut self, legs: [Leg; 2], targets: &Targets) {
        let (frames, is_loop) = (self.frames, self.times.len() > self.frames);
        let paths = LEGS.map(|[hip, _, ankle]| [&targets.paths[&hip][..], &targets.paths[&ankle][..]]);
        let lengths = paths
            .map(|[hip, ankle]| median(hip.iter().zip(ankle).map(|(a, b)| a.distance(*b))).unwrap_or(1.0));
        let phases = footing(paths, lengths, &self.times[..frames]);
        let setup = |leg: Leg| self.binding.view.flat(self.figure.place(self.tracks[leg[1]].link.aim[1])).y;
        let floor = setup(legs[0]).min(setup(legs[1]));
        let (ends, factor) = (self.leg_ends(legs), self.scale.map_or(1.0, |scale| scale.rig / scale.pose));
        let travel = self.shifts.clone();

        // Where a phase would have the hip on any frame, but for a constant.
        let course = |footing: Footing, frame: usize| match footing {
            Footing::Planted(side) => travel[frame] - ends[frame][side][1],
            Footing::Stepping(side) => travel[frame] - ends[frame][side][1] + paths[side][1][frame] * factor,
            Footing::Jumping => travel[frame],
        };
        let mut anchors = Vec::<DVec2>::new();
        for (index, &Phase { footing, frames: [first, _] }) in phases.iter().enumerate() {
            // A foot is planted where it has come to, and a step or a jump starts from the frame before.
            let is_planted = matches!(footing, Footing::Planted(_));
            let frame = if is_planted { first } else { first.saturating_sub(1) };
            let hip =
                anchors.last().map_or(travel[0], |anchor| anchor + course(phases[index - 1].footing, frame));
            let anchor = hip - course(footing, frame);
            anchors.push(if is_planted { anchor.with_y(floor) } else { anchor });
        }
        // A loop ends where it began, so each change of support takes its share of the way back.
        let [start, end] =
            [0, phases.len() - 1].map(|index| anchors[index] + course(phases[index].footing, 0));
        let way_back = (start - end).x * f64::from(is_loop);
        let count = (phases.len() - 1).max(1) as f64;
        anchors
            .iter_mut()
            .enumerate()
            .for_each(|(index, anchor)| anchor.x += way_back * index as f64 / count);

        let place = |phase: usize, frame: usize| anchors[phase] + course(phases[phase].footing, frame);
        for (index, &Phase { footing, frames: [first, last] }) in phases.iter().enumerate() {
            for frame in first..=last {
                // Linear over three steps, of which the change is the middle one.
                let (is_entering, is_leaving) =
                    (frame == first && index > 0, frame == last && index + 1 < phases.len());
                let others = [is_entering.then(|| index - 1), is_leaving.then_some(index + 1)];
                let pull: DVec2 =
                    others.into_iter().flatten().map(|other| place(other, frame) - place(index, frame)).sum();
                self.shifts[frame] = place(index, frame) + pull / BLEND_FRAMES;
                if let (Footing::Planted(side), false) = (footing, is_entering || is_leaving) {
                    self.plants.push((frame, legs[side][1], anchors[index]));
                }
            }
        }
        self.shifts = self.shifts[..frames].iter().copied().cycle().take(self.times.len()).collect();
        self.wanted_shifts = self.shifts.clone();
        self.note_feet(&phases, lengths, floor);
        self.settle_stance(legs, &phases, paths.map(|[_, ankle]| ankle), lengths, floor);
    }

    fn note_feet(&mut self, phases: &[Phase], lengths: [f64; 2], floor: f64) {
        let (mut supports, mut steps, mut jumps) = (Vec::new(), Vec::new(), Vec::new());
        for &Phase { footing, frames } in phases {
            match footing {
                Footing::Planted(side) => supports.push(json!({"ankle": LEGS[side][2], "frames": frames})),
                Footing::Stepping(side) => steps.push(json!({"ankle": LEGS[side][2], "frames": frames})),
                Footing::Jumping => jumps.push(json!({"frames": frames})),
            }
        }
        let changes = Vec::from_iter(phases[1..].iter().map(|phase| phase.frames[0]));
        self.log.lines.push(format!(
            "FEET planted: {} supports, {} steps, {} jumps",
            supports.len(),
            steps.len(),
            jumps.len()
        ));
        self.log.readings["feet"] = json!({
            "planted": true,
            "legLength": {"r": round(lengths[0], 3), "l": round(lengths[1], 3)},
            "floor": round(floor / self.figure.details.unit, 3),
            "supports": supports,
            "jumps": jumps,
            "steps": steps,
            "changes": changes,
        });
    }

    /// Scales a free leg so that an ankle which is nearly on the floor is on it.
    fn settle_stance(
        &mut self,
        legs: [Leg; 2],
        phases: &[Phase],
        ankles: [&[DVec2]; 2],
        lengths: [f64; 2],
        floor: f64,
    ) {
        let Some(height) = self.options.stance else { return };
        let (ends, mut entries) = (self.leg_ends(legs), Vec::new());
        let footings = Vec::from_iter(
            phases.iter().flat_map(|phase| (phase.frames[0]..=phase.frames[1]).map(|_| phase.footing)),
        );
        for (side, leg) in legs.into_iter().enumerate() {
            let is_free = |frame: usize| footings[frame] == Footing::Planted(1 - side);
            let is_near = |frame: usize| {
                (ankles[side][frame].y - ankles[1 - side][frame].y).abs() <= height * lengths[side]
            };
            let spans = runs(self.frames, 0, |frame| is_free(frame) && is_near(frame));
            let scale = |frame: usize| {
                let [hip, ankle] = ends[frame][side];
                let needed = if hip.y > ankle.y { (hip.y - floor) / (hip.y - ankle.y) } else { 1.0 };
                let away =
                    |&[first, last]: &Span| first.saturating_sub(frame).max(frame.saturating_sub(last));
                let share = spans
                    .iter()
                    .map(away)
                    .min()
                    .map_or(0.0, |away| (1.0 - away as f64 / BLEND_FRAMES).max(0.0));
                1.0 + (needed.clamp(*STANCE_SCALES.start(), *STANCE_SCALES.end()) - 1.0)
                    * share
                    * f64::from(is_free(frame))
            };
            let scales = Vec::from_iter((0..self.frames).map(scale));
            for index in leg {
                let track = &mut self.tracks[index];
                track.lengths.resize(track.keys.len(), 1.0);
                track
                    .lengths
                    .iter_mut()
                    .zip(scales.iter().cycle())
                    .for_each(|(length, scale)| *length *= scale);
            }
            for span @ [first, last] in spans {
                let [low, high] =
                    [0.0, 1.0].map(|share| round(percentile(scales[first..=last].iter().copied(), share), 4));
                let ankle = LEGS[side][2];
                self.log.lines.push(format!(
                    "STANCE {ankle}, {}: its leg is scaled by {low} to {high}",
                    frames_text(span)
                ));
                entries.push(json!({"ankle": ankle, "frames": span, "min": low, "max": high}));
            }
        }
        if entries.is_empty() {
            self.log.lines.push(format!("STANCE no free ankle comes within {height} of the supporting one"));
        }
        self.log.readings["stance"] = json!({"height": height, "spans": entries});
    }
}
