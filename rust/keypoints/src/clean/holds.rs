//! Pinning joints that stand still, so that a planted foot does not swim.

use super::Options;
use super::filters::{Path, Windows, jitter};
use crate::numbers::{Span, mean_interval, median_point, round};
use crate::points::Point;
use glam::DVec2;
use serde_json::{Value, json};

const MIN_SECONDS: f64 = 0.5;
const BLEND: usize = 6;
const LONGEST_EXCURSION: usize = 6;

pub struct Holder<'a> {
    options: &'a Options,
    windows: Windows,
    trunk: f64,
    min_frames: usize,
    holds: Vec<Value>,
    seams: Vec<Value>,
    unheld: Vec<Value>,
}

#[derive(Debug, Clone, Copy)]
struct Hold {
    span: Span,
    /// Frames inside it on which the joint moves away and comes back.
    excursion: Option<Span>,
}

impl Hold {
    fn still_frames(self) -> impl Iterator<Item = usize> + Clone {
        let is_away =
            move |frame: &usize| self.excursion.is_some_and(|[from, to]| (from..=to).contains(frame));
        (self.span[0]..=self.span[1]).filter(move |frame| !is_away(frame))
    }

    fn len(self) -> usize {
        self.span[1] + 1 - self.span[0]
    }

    fn pin(self, path: &Path) -> Option<DVec2> {
        median_point(self.still_frames().filter_map(|frame| path[frame]))
    }
}

/// Joints that hold together, and the speed of the fastest in trunks a frame.
struct Group {
    paths: Vec<Path>,
    speeds: Vec<f64>,
}

impl<'a> Holder<'a> {
    pub fn new(times: &[f64], trunk: f64, options: &'a Options) -> Self {
        Self {
            options,
            windows: Windows { frames: times.len(), looped: options.looped },
            trunk,
            min_frames: ((MIN_SECONDS / mean_interval(times) - 0.01).ceil() as usize).max(2),
            holds: Vec::new(),
            seams: Vec::new(),
            unheld: Vec::new(),
        }
    }

    pub fn hold(&mut self, paths: &mut [Path], points: &[Point]) {
        let frames = self.windows.frames;
        let mut speeds = self.speeds(points.iter().map(|point| &paths[point.0]));
        // A loop is begun at its fastest frame, so that no hold is cut in two.
        let fastest = (0..frames).rev().max_by(|&a, &b| speeds[a].total_cmp(&speeds[b]));
        let start = fastest.filter(|&frame| self.options.looped && !self.is_slow(speeds[frame])).unwrap_or(0);
        speeds.rotate_left(start);
        let rotated = |point: &Point| [&paths[point.0][start..], &paths[point.0][..start]].concat();
        let group = Group { paths: points.iter().map(rotated).collect(), speeds };
        let (holds, too_short): (Vec<_>, Vec<_>) =
            self.candidates(&group).into_iter().partition(|hold| hold.len() >= self.min_frames);

        let real = |span: Span| span.map(|frame| (frame + start) % frames);
        for (&joint, path) in points.iter().zip(&group.paths) {
            let pinned: Vec<_> = holds.iter().filter_map(|&hold| Some((hold, hold.pin(path)?))).collect();
            for &(Hold { span, excursion }, _) in &pinned {
                let shake = jitter(&[&path[span[0]..=span[1]]]).map(|shake| round(shake, 4));
                let mut entry = json!({"joint": joint, "frames": real(span), "jitter": shake});
                if let Some(excursion) = excursion {
                    entry["excursion"] = json!(real(excursion));
                }
                self.holds.push(entry);
            }
            for hold in too_short.iter().filter(|hold| hold.pin(path).is_some()) {
                let seconds = round(MIN_SECONDS * hold.len() as f64 / self.min_frames as f64, 3);
                self.unheld.push(
                    json!({"joint": joint, "frames": real(hold.span), "test": "short", "value": seconds}),
                );
            }
            let mut held = self.pinned(path, &pinned);
            for (frame, step, gap) in cross_fade(&mut held, &pinned) {
                let frame = (frame + start) % frames;
                self.seams.push(json!({"joint": joint, "frame": frame, "step": round(step, 2), "gap": gap}));
            }
            held.rotate_right(start);
            paths[joint.0] = held;
        }
    }

    fn is_slow(&self, speed: f64) -> bool {
        speed < self.options.hold_speed
    }

    fn speeds<'p>(&self, paths: impl Iterator<Item = &'p Path>) -> Vec<f64> {
        let mut fastest = vec![None::<f64>; self.windows.frames];
        for path in paths {
            let step = |frame: usize| {
                let other = [-1, 1].into_iter().find_map(|offset| path[self.windows.step(frame, offset)?]);
                Some(path[frame]?.distance(other?) / self.trunk)
            };
            let steps: Vec<_> = (0..path.len()).map(step).collect();
            for (most, speed) in fastest.iter_mut().zip(self.windows.medians_of(&steps, 5)) {
                *most = (*most).into_iter().chain(speed).reduce(f64::max);
            }
        }
        fastest.into_iter().map(|speed| speed.unwrap_or(f64::INFINITY)).collect()
    }

    /// The holds, and the still spans of at least half a hold's length.
    fn candidates(&self, group: &Group) -> Vec<Hold> {
        let (mut found, mut first) = (Vec::<Hold>::new(), 0);
        while first < group.speeds.len() {
            let Some(hold) = self.grow(group, first) else {
                first += 1;
                continue;
            };
            if hold.len() >= self.min_frames {
                found.pop_if(|last| last.span[1] >= first);
                found.push(hold);
                first = hold.span[1];
            } else if 2 * hold.len() >= self.min_frames
                && found.last().is_none_or(|last| last.span[1] < first)
            {
                found.push(hold);
            }
            first += 1;
        }
        found
    }

    /// The longest span from `first` that stays slow and near its median.
    fn grow(&self, group: &Group, first: usize) -> Option<Hold> {
        if !self.is_slow(group.speeds[first]) {
            return None;
        }
        let reach = self.options.hold_reach * self.trunk;
        let pins_of = |hold: Hold| Vec::from_iter(group.paths.iter().map(|path| hold.pin(path)));
        let is_still = |frame: usize, pins: &[Option<DVec2>]| {
            let mut pairs = group.paths.iter().zip(pins).filter_map(|(path, &pin)| path[frame].zip(pin));
            self.is_slow(group.speeds[frame]) && pairs.all(|(at, pin)| at.distance(pin) <= reach)
        };
        let mut hold = Hold { span: [first, first], excursion: None };
        let (mut proven, mut pins) = (hold, pins_of(hold));
        loop {
            let next = hold.span[1] + 1;
            let away = if hold.excursion.is_none() && hold.len() > 1 { LONGEST_EXCURSION } else { 0 };
            let back = (next..group.speeds.len()).take(away + 1).find(|&frame| is_still(frame, &pins));
            if let Some(back) = back {
                hold.span[1] = back;
                hold.excursion = hold.excursion.or((back > next).then(|| [next, back - 1]));
            }
            // The median is taken anew each time the span grows by a quarter, which keeps a long hold linear.
            if back.is_none() || 4 * hold.len() > 5 * proven.len() {
                pins = pins_of(hold);
                if !hold.still_frames().all(|frame| is_still(frame, &pins)) {
                    return Some(proven);
                }
                proven = hold;
            }
            if back.is_none() {
                return Some(proven);
            }
        }
    }

    fn pinned(&self, path: &Path, holds: &[(Hold, DVec2)]) -> Path {
        let mut held = path.clone();
        for &(Hold { span: [first, last], .. }, pin) in holds {
            for distance in 1..=BLEND as isize {
                let outside = [self.windows.step(first, -distance), self.windows.step(last, distance)];
                for frame in outside.into_iter().flatten() {
                    held[frame] = held[frame].map(|at| pin.lerp(at, distance as f64 / (BLEND + 1) as f64));
                }
            }
        }
        for &(hold, pin) in holds {
            hold.still_frames().for_each(|frame| held[frame] = path[frame].map(|_| pin));
            // An excursion keeps its shape, and leaves from the pin and returns to it.
            if let Some([from, to]) = hold.excursion {
                let [before, after] = [from - 1, to + 1].map(|frame| pin - path[frame].unwrap_or(pin));
                for frame in from..=to {
                    let share = (frame + 1 - from) as f64 / (to + 2 - from) as f64;
                    held[frame] = path[frame].map(|at| at + before.lerp(after, share));
                }
            }
        }
        held
    }

    /// Adds the holds to a `cleaned` record, and sums them up in a line.
    pub fn record_in(self, record: &mut Value) -> String {
        let Options { hold_speed, hold_reach, .. } = self.options;
        let line = format!("HOLDS {} pinned, {} cross-faded", self.holds.len(), self.seams.len());
        record["params"]["hold"] =
            json!({"speed": hold_speed, "reach": hold_reach, "minSeconds": MIN_SECONDS, "blend": BLEND});
        (record["holds"], record["seams"], record["unheld"]) =
            (self.holds.into(), self.seams.into(), self.unheld.into());
        line
    }
}

/// Glides from one pin to the next where holds nearly touch. Gives each such seam's frame, step and gap.
fn cross_fade(held: &mut Path, holds: &[(Hold, DVec2)]) -> Vec<(usize, f64, usize)> {
    let mut seams = Vec::new();
    for (&(earlier, from), &(later, to)) in holds.iter().zip(holds.iter().skip(1)) {
        let gap = later.span[0] - earlier.span[1] - 1;
        if gap < BLEND {
            let first = earlier.span[1] + 1 - (BLEND / 2).min(earlier.len() / 2);
            let end = later.span[0] + (BLEND / 2).min(later.len() / 2);
            for (done, at) in held[first..end].iter_mut().enumerate() {
                *at = at.map(|_| from.lerp(to, (done + 1) as f64 / (end + 1 - first) as f64));
            }
            seams.push((later.span[0], from.distance(to), gap));
        }
    }
    seams
}
