//! The range that a map allows a bone's keys.

use super::Retarget;
use super::solve::Track;
use crate::numbers::{frames_text, near, round, runs, seconds, worst_frame};
use serde_json::json;

impl Retarget {
    pub(super) fn range_of(&self, Track { link, .. }: &Track, frame: usize) -> Option<[f64; 2]> {
        let chain = &self.map.chains[link.chain];
        let range = chain.range.get(&chain.bones[link.segment]).copied();
        range.filter(|_| !self.switches.cover(&self.map, link.chain, frame))
    }

    pub(super) fn note_ranges(&mut self) {
        for track in &self.tracks {
            let key = |frame: usize, [low, high]: [f64; 2]| near(track.unclamped[frame], low.midpoint(high));
            let past = |frame: usize, range: [f64; 2]| {
                (range[0] - key(frame, range)).max(key(frame, range) - range[1])
            };
            let ranges: Vec<_> = (0..self.frames).map(|frame| self.range_of(track, frame)).collect();
            let excess = |frame: usize| ranges[frame].map_or(0.0, |range| past(frame, range));
            for span in runs(self.frames, 1, |frame| excess(frame) > 0.001) {
                let frame = worst_frame(span, excess);
                let Some(range @ [low, high]) = ranges[frame] else { continue };
                let (chain, bone) =
                    (&self.map.chains[track.link.chain].name, self.figure.name(track.link.bone));
                let (worst, seconds) = (round(key(frame, range), 3), round(seconds(&self.times, span), 3));
                let outcome = if self.options.ranges.is_some() { ", clamped" } else { "" };
                self.log.note(
                    "range",
                    json!({"chain": chain, "bone": bone, "frames": span, "seconds": seconds, "worst": worst, "frame": frame, "range": range}),
                    format!("RANGE {bone}, {}: {worst:.1}° is outside {low}° to {high}°{outcome}", frames_text(span)),
                );
            }
        }
    }
}
