//! When each alternate drawing shows.

use super::Options;
use super::log::Log;
use super::targets::Targets;
use crate::map::{Alternate, Map};
use crate::numbers::{Span, flip_y, frames_text, heading, lasts, round, runs, seconds, wrap};
use indexmap::IndexMap;
use serde_json::json;

/// How far past the tolerance a pose must go for its drawing to leave.
const RELEASE_DEG: f64 = 15.0;
const USUAL_SHORT: f64 = 0.35;

/// For each alternate and frame, whether it shows.
#[derive(Debug, Clone, Default)]
pub struct Switches(Vec<Vec<bool>>);

/// What a slot shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shown<'a> {
    Setup,
    Nothing,
    Drawing(&'a str),
}

impl Switches {
    pub fn new(map: &Map, targets: &Targets, times: &[f64], options: &Options, log: &mut Log) -> Self {
        let (sets, frames) = (&map.alternates, times.len());
        let distances: Vec<_> =
            sets.iter().map(|set| distances(set, map, targets, frames, options)).collect();
        let wanted: Vec<_> = distances.iter().map(|distances| wanted(distances, times, options)).collect();
        let compete = |a: &Alternate, b: &Alternate| {
            a.changes().any(|(slot, _)| b.changes().any(|other| other.0 == slot))
        };
        let rivals_of = |set: usize| {
            (0..sets.len()).filter(|&other| other != set && compete(&sets[set], &sets[other])).collect()
        };
        let rivals: Vec<Vec<usize>> = (0..sets.len()).map(rivals_of).collect();

        let mut shows = vec![vec![false; frames]; sets.len()];
        for frame in 0..frames {
            let mut nearest: Vec<_> = (0..sets.len()).filter(|&set| wanted[set][frame]).collect();
            nearest.sort_by(|&a, &b| distances[a][frame].total_cmp(&distances[b][frame]));
            for set in nearest {
                shows[set][frame] = rivals[set].iter().all(|&rival| !shows[rival][frame]);
            }
        }
        let is_brief = |span: Span| !lasts(times, span, options.switch_min);
        for set in 0..sets.len() {
            for gap @ [first, last] in runs(frames, 0, |frame| !shows[set][frame]) {
                if first > 0 && last + 1 < frames && is_brief(gap) {
                    rivals[set].iter().for_each(|&rival| shows[rival][first..=last].fill(false));
                    shows[set][first..=last].fill(true);
                }
            }
        }
        for ((set, shows), distances) in sets.iter().zip(&mut shows).zip(&distances) {
            for span @ [first, last] in runs(frames, 0, |frame| shows[frame]) {
                if is_brief(span) {
                    shows[first..=last].fill(false);
                    continue;
                }
                let distance = round(distances[first..=last].iter().copied().fold(f64::MAX, f64::min), 3);
                let from = times[first] - times[0];
                let [from, to] = [from, from + seconds(times, span)].map(|time| round(time, 6));
                log.note(
                    "switches",
                    json!({
                        "set": set.name, "chains": set.chains, "slots": set.slots, "hides": set.hides,
                        "from": from, "to": to, "frames": span, "distance": distance,
                    }),
                    format!(
                        "SWITCH {}, {}: {distance:.1}° from its pose at the nearest",
                        set.name,
                        frames_text(span)
                    ),
                );
            }
        }
        Self(shows)
    }

    /// Whether a drawing stands in for a chain on a frame.
    pub fn cover(&self, map: &Map, chain: usize, frame: usize) -> bool {
        let name = &map.chains[chain].name;
        map.alternates.iter().zip(&self.0).any(|(set, shows)| shows[frame] && set.chains.contains(name))
    }

    /// For each slot, the times at which it changes, from 0 on. A change sits half a frame early, so that no
    /// player's rounding makes it late. `key_times` may end in a loop's closing key.
    pub fn slot_keys<'a>(&self, map: &'a Map, key_times: &[f64]) -> IndexMap<&'a str, Vec<(f64, Shown<'a>)>> {
        let mut frames = IndexMap::<&str, Vec<Shown>>::new();
        for (set, shows) in map.alternates.iter().zip(&self.0) {
            for (slot, drawing) in set.changes() {
                let shown = frames.entry(slot).or_insert_with(|| vec![Shown::Setup; key_times.len()]);
                for (shown, _) in shown.iter_mut().zip(shows.iter().cycle()).filter(|(_, shows)| **shows) {
                    *shown = drawing.map_or(Shown::Nothing, |drawing| Shown::Drawing(drawing));
                }
            }
        }
        let keys = |shown: Vec<Shown<'a>>| {
            let changes = (0..shown.len()).filter(|&frame| frame == 0 || shown[frame] != shown[frame - 1]);
            let early = |frame: usize| key_times[frame].midpoint(key_times[frame.saturating_sub(1)]);
            changes.map(|frame| (round(early(frame), 6), shown[frame])).collect()
        };
        frames.into_iter().map(|(slot, shown)| (slot, keys(shown))).collect()
    }
}

/// On each frame, the worst angle between a segment and the same one in the set's pose.
fn distances(set: &Alternate, map: &Map, targets: &Targets, frames: usize, options: &Options) -> Vec<f64> {
    let mut worst = vec![0.0_f64; frames];
    for (chain, segments) in
        map.chains.iter().zip(&targets.chains).filter(|(chain, _)| set.chains.contains(&chain.name))
    {
        for (index, segment) in segments.iter().enumerate() {
            let drawn = heading(flip_y(set.segment(chain.ends(index)).unwrap_or_default()));
            for ((worst, angle), &share) in worst.iter_mut().zip(&segment.angles).zip(&segment.shares) {
                let weight = if share < options.short.unwrap_or(USUAL_SHORT) { 0.5 } else { 1.0 };
                *worst = worst.max(weight * wrap(angle - drawn).abs());
            }
        }
    }
    worst
}

/// A set is wanted from when it comes within the tolerance until it goes well beyond and stays there.
fn wanted(distances: &[f64], times: &[f64], options: &Options) -> Vec<bool> {
    let mut is_gone = vec![false; times.len()];
    for span @ [first, last] in
        runs(times.len(), 0, |frame| distances[frame] > options.switch_tolerance + RELEASE_DEG)
    {
        is_gone[first..=last].fill(last + 1 == times.len() || lasts(times, span, options.switch_min));
    }
    let next = |is_on: &mut bool, (&distance, is_gone): (&f64, bool)| {
        *is_on = distance <= options.switch_tolerance || *is_on && !is_gone;
        Some(*is_on)
    };
    distances.iter().zip(is_gone).scan(false, next).collect()
}
