//! Following people from frame to frame, and picking one.

use super::{Detection, Options};
use crate::numbers::median_point;
use crate::sequence::Body;
use glam::DVec2;
use indexmap::IndexMap;
use poselab_core::{Result, refuse};

/// The chosen person's id, and their joints in every frame.
pub fn pick(
    mut frames: Vec<Vec<Detection>>,
    times: &[f64],
    options: &Options,
) -> Result<(String, Vec<Body>)> {
    if !are_named(&frames) {
        follow(&mut frames, times);
    }
    let mut people = IndexMap::<&str, Vec<(usize, &Body)>>::new();
    for (frame, detections) in frames.iter().enumerate() {
        for Detection { id, body } in detections {
            people.entry(id.as_deref().unwrap_or_default()).or_default().push((frame, body));
        }
    }
    let source = &options.source;
    let chosen = match options.person.as_deref() {
        _ if people.is_empty() => {
            refuse!("{source} has nobody in any frame. Check the file, and its layout.")
        }
        Some(id) => people.get_key_value(id),
        None => people.first().filter(|_| people.len() == 1),
    };
    let Some((&id, seen)) = chosen else {
        let cause = match &options.person {
            Some(id) => format!("has no person '{id}'"),
            None => format!("has {} people", people.len()),
        };
        refuse!("{source} {cause}. Give 'person' (--person): {}.", listed(people));
    };
    let mut bodies = vec![Body::default(); frames.len()];
    seen.iter().for_each(|&(frame, body)| bodies[frame] = *body);
    Ok((id.to_owned(), bodies))
}

fn listed(mut people: IndexMap<&str, Vec<(usize, &Body)>>) -> String {
    const LISTED: usize = 12;
    people.sort_by(|_, a, _, b| b.len().cmp(&a.len()));
    let described = people.iter().take(LISTED).map(|(id, seen)| {
        let at = median_point(seen.iter().map(|(_, body)| centre(body))).unwrap_or_default();
        format!("'{id}', in {} frames around x {:.0}, y {:.0}", seen.len(), at.x, at.y)
    });
    described.collect::<Vec<_>>().join("; ")
}

/// With its tracker off, an estimator gives everybody the same id, or none.
fn are_named(frames: &[Vec<Detection>]) -> bool {
    frames.iter().all(|detections| {
        let is_first =
            |index: usize| detections[..index].iter().all(|other| other.id != detections[index].id);
        (0..detections.len()).all(|index| detections[index].id.is_some() && is_first(index))
    })
}

struct Track {
    number: usize,
    time: f64,
    body: Body,
    /// Pixels a second.
    velocity: DVec2,
}

/// Names people a, b, c … as they appear, from left to right. Each goes to the track that expects them nearest.
fn follow(frames: &mut [Vec<Detection>], times: &[f64]) {
    const FORGOTTEN_AFTER_S: f64 = 3.0;
    let is_alone = frames.iter().all(|detections| detections.len() <= 1);
    let (mut tracks, mut count) = (Vec::<Track>::new(), 0);
    for (detections, &time) in frames.iter_mut().zip(times) {
        tracks.retain(|track| time - track.time <= FORGOTTEN_AFTER_S);
        detections.sort_by(|a, b| centre(&a.body).x.total_cmp(&centre(&b.body).x));
        let mut pairs = Vec::new();
        for (detection, seen) in detections.iter().enumerate() {
            let costs = tracks.iter().enumerate().map(|(track, known)| (known.cost(&seen.body, time), track));
            pairs.extend(costs.filter_map(|(cost, track)| Some((cost?, detection, track))));
        }
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut owners = vec![None; detections.len()];
        for (_, detection, track) in pairs {
            if owners[detection].is_none() && !owners.contains(&Some(track)) {
                owners[detection] = Some(track);
            }
        }
        for (detection, owner) in detections.iter_mut().zip(owners) {
            let number = owner.map_or(count, |track| tracks[track].advance(&detection.body, time));
            if owner.is_none() {
                tracks.push(Track { number, time, body: detection.body, velocity: DVec2::ZERO });
                count += 1;
            }
            detection.id = Some(letters(if is_alone { 0 } else { number }));
        }
    }
}

impl Track {
    fn steps<'a>(&'a self, body: &'a Body) -> impl Iterator<Item = DVec2> + Clone {
        self.body.iter().zip(body).filter_map(|(before, now)| Some(now.at? - before.at?))
    }

    /// The mean distance of the joints from where they are expected, unless that is too far to be this person.
    fn cost(&self, body: &Body, time: f64) -> Option<f64> {
        const COASTS_FOR_S: f64 = 0.5;
        let elapsed = time - self.time;
        let expected = self.velocity * elapsed.min(COASTS_FOR_S);
        let (sum, count) = self
            .steps(body)
            .fold((0.0, 0.0), |(sum, count), step| (sum + step.distance(expected), count + 1.0));
        let size = extent(&self.body).max(extent(body));
        // Of two tracks that fit, the one seen last is likelier.
        (count > 0.0 && sum / count <= size * (0.35 + elapsed)).then(|| sum / count + 0.1 * size * elapsed)
    }

    fn advance(&mut self, body: &Body, time: f64) -> usize {
        let step = median_point(self.steps(body)).unwrap_or_default();
        self.velocity = self.velocity.lerp(step / (time - self.time), 0.5);
        (self.body, self.time) = (*body, time);
        self.number
    }
}

fn centre(body: &Body) -> DVec2 {
    median_point(body.iter().filter_map(|joint| joint.at)).unwrap_or_default()
}

fn extent(body: &Body) -> f64 {
    let points = body.iter().filter_map(|joint| joint.at);
    points.clone().fold(DVec2::MIN, DVec2::max).distance(points.fold(DVec2::MAX, DVec2::min))
}

fn letters(number: usize) -> String {
    let last = char::from(b'a' + (number % 26) as u8);
    if number < 26 { last.to_string() } else { format!("{}{last}", letters(number / 26 - 1)) }
}
