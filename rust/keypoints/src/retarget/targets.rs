//! The angle that each segment is to have on each frame. No rig is needed for that.

use super::Options;
use super::log::Log;
use super::switches::Switches;
use crate::map::{Chain, Map};
use crate::numbers::{
    Span, flip_y, frames_text, heading, lasts, median, near, round, runs, seconds, worst_frame,
};
use crate::points::Point;
use crate::refusal;
use crate::sequence::Sequence;
use glam::DVec2;
use serde_json::json;
use std::collections::BTreeMap;

/// How long a fault must last to be told.
pub const NOTICED_S: f64 = 0.15;

#[derive(Debug, Clone)]
pub struct Segment {
    /// Unwrapped over time.
    pub angles: Vec<f64>,
    /// Its length over its median length.
    pub shares: Vec<f64>,
}

#[derive(Debug, Clone)]
pub struct Targets {
    /// Each needed point with its gaps held, and y up. One that is never usable is absent.
    pub paths: BTreeMap<Point, Vec<DVec2>>,
    /// In the map's order. A chain that cannot be measured has no segments.
    pub chains: Vec<Vec<Segment>>,
}

impl Targets {
    pub fn new(sequence: &Sequence, map: &Map, options: &Options, log: &mut Log) -> Self {
        let of_root = map
            .translate
            .iter()
            .flat_map(|translate| [translate.joint, translate.pose[0], translate.pose[1]]);
        let mut needed: Vec<_> =
            map.chains.iter().flat_map(|chain| chain.points.clone()).chain(of_root).collect();
        needed.sort_unstable();
        needed.dedup();
        let path = |point: Point| Some((point, held_path(sequence, point, options.min_score, log)?));
        let mut targets = Self { paths: needed.into_iter().filter_map(path).collect(), chains: Vec::new() };
        for chain in &map.chains {
            let measured = |index: usize| {
                let mut segment = targets.segment(chain, index, log)?;
                let place = Place { chain, index, times: &sequence.times };
                options.short.into_iter().for_each(|short| place.bridge_short(&mut segment, short, log));
                options.flip.into_iter().for_each(|limit| place.spread_flips(&mut segment, limit, log));
                Some(segment)
            };
            let segments: Vec<_> = (0..chain.bones.len()).map(measured).collect();
            targets.chains.push(segments.into_iter().collect::<Option<_>>().unwrap_or_default());
        }
        targets
    }

    /// A foreshortened limb swings wildly for a small error, so its steps are spread, unless a drawing covers it.
    pub fn calm_short_limbs(&mut self, map: &Map, switches: &Switches) {
        const SHORTENED: f64 = 0.6;
        const MOST_DEG: f64 = 30.0;
        for (chain, segments) in
            self.chains.iter_mut().enumerate().filter(|(chain, _)| map.chains[*chain].is_limb())
        {
            for segment in segments {
                for frame in 1..segment.angles.len() {
                    let is_shortened = segment.shares[frame].min(segment.shares[frame - 1]) < SHORTENED;
                    if is_shortened && !switches.cover(map, chain, frame) {
                        spread(&mut segment.angles, frame, MOST_DEG);
                    }
                }
            }
        }
    }

    fn segment(&self, chain: &Chain, index: usize, log: &mut Log) -> Option<Segment> {
        let [from, to] = chain.ends(index);
        let vectors: Vec<_> =
            self.paths.get(&from)?.iter().zip(self.paths.get(&to)?).map(|(a, b)| b - a).collect();
        let Some(first) = vectors.iter().find(|&&vector| vector != DVec2::ZERO) else {
            log.refusals.push(refusal!(
                "POSE_SEGMENT_ZERO",
                "Chain '{}': {from} and {to} are at one place on every frame, so they give no direction.",
                chain.name
            ));
            return None;
        };
        let usual = median(vectors.iter().map(|vector| vector.length()))?.max(f64::MIN_POSITIVE);
        let unwrapped = |angle: &mut f64, &vector: &DVec2| {
            *angle = if vector == DVec2::ZERO { *angle } else { near(heading(vector), *angle) };
            Some(*angle)
        };
        Some(Segment {
            angles: vectors.iter().scan(heading(*first), unwrapped).collect(),
            shares: vectors.iter().map(|vector| vector.length() / usual).collect(),
        })
    }
}

/// Where a point is not usable it keeps its last good position. A gap at the start takes the first.
fn held_path(sequence: &Sequence, point: Point, min_score: f64, log: &mut Log) -> Option<Vec<DVec2>> {
    let mut path: Vec<_> =
        (0..sequence.frames()).map(|frame| sequence.joint(frame, point).trusted(min_score)).collect();
    if path.iter().all(Option::is_none) {
        log.refusals.push(refusal!(
            "POSE_POINT_NEVER_GOOD",
            "{point} never has a position with a score of {min_score} or more. Take it out of the map, or lower \
             'min_score' (--min-score)."
        ));
        return None;
    }
    for span @ [from, to] in runs(path.len(), 0, |frame| path[frame].is_none()) {
        let source = from.checked_sub(1).unwrap_or(to + 1);
        let is_unseen = (from..=to).all(|frame| sequence.joint(frame, point).at.is_none());
        let why = if is_unseen { "no position".to_owned() } else { format!("score under {min_score}") };
        let kept = path[source];
        path[from..=to].fill(kept);
        log.note(
            "holds",
            json!({"point": point, "from": from, "to": to, "source": source, "why": why}),
            format!("HOLD {point}, {}: {why}, so it stays as on frame {source}", frames_text(span)),
        );
    }
    path.into_iter().map(|at| at.map(flip_y)).collect()
}

struct Place<'a> {
    chain: &'a Chain,
    index: usize,
    times: &'a [f64],
}

impl Place<'_> {
    /// A segment that points at the camera has no direction worth following.
    fn bridge_short(&self, Segment { angles, shares }: &mut Segment, short: f64, log: &mut Log) {
        let (chain, bone, joints) =
            (&self.chain.name, &self.chain.bones[self.index], self.chain.ends(self.index));
        let least = |span: Span| round(shares[worst_frame(span, |frame| -shares[frame])], 3);
        let entry = |span: Span| {
            let seconds = round(seconds(self.times, span), 3);
            json!({"chain": chain, "bone": bone, "joints": joints, "frames": span, "seconds": seconds, "minFraction": least(span)})
        };
        for span @ [first, last] in runs(shares.len(), 0, |frame| shares[frame] < short) {
            let (before, after) =
                (first.checked_sub(1).map(|frame| angles[frame]), angles.get(last + 1).copied());
            let Some(from) = before.or(after) else { continue };
            let to = after.map_or(from, |after| near(after, from));
            for (done, angle) in angles[first..=last].iter_mut().enumerate() {
                *angle = from + (to - from) * (done + 1) as f64 / (last + 2 - first) as f64;
            }
            let line = format!(
                "SHORT {bone}, {}: down to {} of its length, angle interpolated",
                frames_text(span),
                least(span)
            );
            log.note("short", entry(span), line);
        }
        (1..angles.len()).for_each(|frame| angles[frame] = near(angles[frame], angles[frame - 1]));
        for span in runs(shares.len(), 1, |frame| shares[frame] < short) {
            if self.chain.is_limb() && lasts(self.times, span, NOTICED_S) {
                let (frames, seconds) = (frames_text(span), seconds(self.times, span));
                log.note(
                    "endOn",
                    entry(span),
                    format!("END-ON {bone}, {frames}: points at the camera for {seconds:.2} s"),
                );
            }
        }
    }

    fn spread_flips(&self, segment: &mut Segment, limit: f64, log: &mut Log) {
        let (chain, bone) = (&self.chain.name, &self.chain.bones[self.index]);
        for frame in 1..segment.angles.len() {
            let step = segment.angles[frame] - segment.angles[frame - 1];
            if let Some(span) = spread(&mut segment.angles, frame, limit) {
                log.note(
                    "flips",
                    json!({"chain": chain, "bone": bone, "frame": frame, "step": round(step, 3), "frames": span}),
                    format!("FLIP {bone}, frame {frame}: a step of {step:.0}°, spread over {}", frames_text(span)),
                );
            }
        }
    }
}

/// If the step into `frame` is over the limit, evens it out over the smallest centred window that brings it under.
fn spread(angles: &mut [f64], frame: usize, limit: f64) -> Option<Span> {
    let end = angles.len() - 1;
    let window = |margin: usize| [(frame - 1).saturating_sub(margin), (frame + margin).min(end)];
    let step = |[first, last]: Span| (angles[last] - angles[first]) / (last - first) as f64;
    let margin = (0..=end).find(|&margin| step(window(margin)).abs() <= limit + 1e-9).unwrap_or(end);
    let (span @ [first, last], step) = (window(margin), step(window(margin)));
    (first + 1..last).for_each(|at| angles[at] = angles[first] + step * (at - first) as f64);
    (margin > 0).then_some(span)
}
