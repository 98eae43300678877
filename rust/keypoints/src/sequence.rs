//! One person's joints over time, and the rig-pose-sequence/1 file that holds them.

use super::numbers::{median, round};
use super::points::{JOINTS, Point};
use glam::DVec2;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub const SPEC: &str = "rig-pose-sequence/1";

/// Under this score a joint is not trusted, unless an option says otherwise.
pub const MIN_SCORE: f64 = 0.3;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Observed,
    Inferred,
    Occluded,
    #[default]
    Missing,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Joint {
    pub state: State,
    pub at: Option<DVec2>,
    pub score: Option<f64>,
}

impl Joint {
    pub fn observed(at: DVec2, score: Option<f64>) -> Self {
        Self { state: State::Observed, at: Some(at), score }
    }

    /// Part of the way to another joint, with the lower of their scores.
    pub fn toward(self, other: Self, share: f64) -> Self {
        let score = self.score.into_iter().chain(other.score).reduce(f64::min);
        let at = self.at.zip(other.at).map(|(from, to)| from.lerp(to, share));
        at.map_or_else(Self::default, |at| Self::observed(at, score))
    }

    /// The position, if the score is high enough or there is none.
    pub fn trusted(self, min_score: f64) -> Option<DVec2> {
        self.at.filter(|_| self.score.is_none_or(|score| score >= min_score))
    }

    fn to_json(self) -> Value {
        let mut joint = json!({"state": self.state});
        if let Some(at) = self.at {
            joint["at"] = json!([round(at.x, 2), round(at.y, 2)]);
        }
        if let Some(score) = self.score {
            joint["score"] = round(score, 4).into();
        }
        joint
    }
}

pub type Body = [Joint; JOINTS];

/// What a file says beyond the joints. It is written out again as it came.
#[derive(Debug, Clone, Default)]
pub struct Extras {
    pub top: Map<String, Value>,
    /// Those of each frame, and of its person. Empty for a source that has none.
    pub frames: Vec<[Map<String, Value>; 2]>,
}

#[derive(Debug, Clone, Default)]
pub struct Sequence {
    pub size: [u32; 2],
    pub source: String,
    pub person: String,
    /// Seconds, rising. There is at least one frame.
    pub times: Vec<f64>,
    pub bodies: Vec<Body>,
    pub cleaned: Option<Value>,
    pub extras: Extras,
}

impl Sequence {
    pub fn frames(&self) -> usize {
        self.times.len()
    }

    pub fn joint(&self, frame: usize, point: Point) -> Joint {
        let body = &self.bodies[frame];
        point.ends().map_or_else(|| body[point.0], |[right, left]| body[right.0].toward(body[left.0], 0.5))
    }

    /// From one point to another in the picture, if both are trusted.
    pub fn segment(&self, frame: usize, [from, to]: [Point; 2], min_score: f64) -> Option<DVec2> {
        Some(self.joint(frame, to).trusted(min_score)? - self.joint(frame, from).trusted(min_score)?)
    }

    /// None if the two points are never seen apart.
    pub fn median_length(&self, ends: [Point; 2], min_score: f64) -> Option<f64> {
        let lengths = (0..self.frames()).filter_map(|frame| self.segment(frame, ends, min_score));
        median(lengths.map(DVec2::length)).filter(|&length| length > 0.0)
    }

    pub fn is_loop(&self) -> bool {
        self.cleaned.as_ref().is_some_and(|record| record["params"]["loop"] == true)
    }

    pub fn to_json(&self) -> Value {
        let frame = |(index, (time, body)): (usize, (&f64, &Body))| {
            let [of_frame, of_person] = self.extras.frames.get(index).cloned().unwrap_or_default();
            let joints = Point::joints().map(|point| (point.name().to_owned(), body[point.0].to_json()));
            let mut person = Map::from_iter([
                ("id".into(), self.person.clone().into()),
                ("joints".into(), joints.collect()),
            ]);
            person.extend(of_person);
            let is_seen = body.iter().any(|joint| joint.state != State::Missing);
            let people = Value::from_iter(is_seen.then_some(person));
            let mut frame = Map::from_iter([("t".into(), round(*time, 6).into()), ("people".into(), people)]);
            frame.extend(of_frame);
            frame
        };
        let mut file = json!({
            "spec": SPEC,
            "space": {"units": "picture-px", "origin": "top-left", "y": "down"},
            "width": self.size[0],
            "height": self.size[1],
            "source": self.source,
        });
        let cleaned = self.cleaned.clone().map(|record| ("cleaned".to_owned(), record));
        for (key, value) in cleaned.into_iter().chain(self.extras.top.clone()) {
            file[key] = value;
        }
        file["frames"] = self.times.iter().zip(&self.bodies).enumerate().map(frame).collect();
        file
    }
}
