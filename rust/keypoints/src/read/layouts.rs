//! The orders in which estimators list their joints.

use super::Options;
use crate::points::{FACE, HIPS, JOINTS, LIMBS, NAMES, NECK, NOSE, SHOULDERS};
use crate::sequence::{Body, Joint};
use glam::DVec2;
use poselab_core::{Error, Result, refuse};
use serde::Deserialize;

const COCO: &str = "nose l_eye r_eye l_ear r_ear l_shoulder r_shoulder l_elbow r_elbow l_wrist r_wrist \
                    l_hip r_hip l_knee r_knee l_ankle r_ankle";

/// A name, the number of joints, and the first of them in order. A dash is a joint that is not used.
type Known = (&'static str, usize, &'static str);

const KNOWN: [Known; 11] = [
    ("coco17", 17, COCO),
    (
        "coco18",
        18,
        "nose neck r_shoulder r_elbow r_wrist l_shoulder l_elbow l_wrist r_hip r_knee r_ankle \
         l_hip l_knee l_ankle r_eye l_eye r_ear l_ear",
    ),
    (
        "body25",
        25,
        "nose neck r_shoulder r_elbow r_wrist l_shoulder l_elbow l_wrist - r_hip r_knee r_ankle \
         l_hip l_knee l_ankle r_eye l_eye r_ear l_ear",
    ),
    ("body25b", 25, COCO),
    ("halpe26", 26, COCO),
    ("halpe136", 136, COCO),
    ("wholebody133", 133, COCO),
    (
        "h36m17",
        17,
        "- r_hip r_knee r_ankle l_hip l_knee l_ankle - - nose - l_shoulder l_elbow l_wrist \
         r_shoulder r_elbow r_wrist",
    ),
    (
        "mpii16",
        16,
        "r_ankle r_knee r_hip l_hip l_knee l_ankle - - - - r_wrist r_elbow r_shoulder \
         l_shoulder l_elbow l_wrist",
    ),
    (
        "mpi15",
        15,
        "- neck r_shoulder r_elbow r_wrist l_shoulder l_elbow l_wrist r_hip r_knee r_ankle l_hip l_knee l_ankle",
    ),
    (
        "mediapipe33",
        33,
        "nose - l_eye - - r_eye - l_ear r_ear - - l_shoulder r_shoulder l_elbow r_elbow l_wrist r_wrist \
         - - - - - - l_hip r_hip l_knee r_knee l_ankle r_ankle",
    ),
];

#[derive(Debug, Clone, Deserialize)]
#[serde(untagged, expecting = "expected a layout's name, or a list of joint names")]
pub enum LayoutChoice {
    Named(String),
    Joints(Vec<String>),
}

/// For each of our joints, its row in the source.
pub struct Layout([Option<usize>; JOINTS]);

impl Layout {
    pub fn coco17() -> Self {
        Self::of_joints(COCO.split_whitespace())
    }

    /// `left_wrist`, `LWrist` and `l_wrist` are the same.
    pub fn of_joints<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let names: Vec<_> =
            names.map(|name| plain(name).replace("left", "l").replace("right", "r")).collect();
        let row = |wanted: &str| names.iter().position(|name| name == wanted);
        // Human3.6M calls the ankle the foot.
        let rows = |name: String| row(&name).or_else(|| row(&name.replace("ankle", "foot")));
        Self(std::array::from_fn(|joint| rows(plain(NAMES[joint]))))
    }

    /// The user's layout, or else the one of the source's `own` that has this many joints. Between two such,
    /// some `people` decide, each as rows of x, y and a score.
    pub fn choose(options: &Options, joints: usize, own: &[&str], people: &[&[f64]]) -> Result<Self> {
        let source = &options.source;
        let (name, count, order) = match &options.layout {
            Some(LayoutChoice::Joints(names)) if names.len() == joints => {
                return Ok(Self::of_joints(names.iter().map(String::as_str)));
            }
            Some(LayoutChoice::Joints(names)) => {
                refuse!("'layout' names {} joints, but {source} has {joints}.", names.len())
            }
            Some(LayoutChoice::Named(name)) => *KNOWN
                .iter()
                .find(|known| known.0 == plain(name))
                .ok_or_else(|| Error::unknown("layout", name, KNOWN.map(|known| known.0)))?,
            None => {
                let mut fitting = KNOWN.iter().filter(|known| known.1 == joints && own.contains(&known.0));
                let likeliest = match (fitting.next(), fitting.next()) {
                    (Some(usual), Some(other)) => likelier([usual, other], people),
                    (only, _) => only,
                };
                *likeliest.ok_or_else(|| ask(source, joints))?
            }
        };
        if count != joints {
            refuse!("The layout {name} has {count} joints, but {source} has {joints}.");
        }
        Ok(Self::of_joints(order.split_whitespace()))
    }

    /// From rows of x, y and perhaps a score. Estimators mark a missing joint by NaN, a score of 0, or (0, 0).
    pub fn body(&self, rows: &[f64], columns: usize) -> Body {
        let joint = |row: usize| {
            let row = rows.get(row * columns..(row + 1) * columns)?;
            let (at, score) = (DVec2::from_slice(row), row.get(2).copied());
            let is_seen = at.is_finite() && at != DVec2::ZERO && score.is_none_or(|score| score > 0.0);
            is_seen.then(|| Joint::observed(at, score))
        };
        let mut body = self.0.map(|row| row.and_then(joint).unwrap_or_default());
        if self.0[NECK.0].is_none() {
            body[NECK.0] = body[SHOULDERS[0].0].toward(body[SHOULDERS[1].0], 0.5);
        }
        body
    }
}

/// In the wrong order, bones run right across the body. With nothing to go by, it is the first.
fn likelier<'a>(choices: [&'a Known; 2], people: &[&[f64]]) -> Option<&'a Known> {
    const CLEARLY: f64 = 0.85;
    let layouts = choices.map(|known| Layout::of_joints(known.2.split_whitespace()));
    let limbs = LIMBS.iter().flat_map(|&[a, b, c]| [[a, b], [b, c]]);
    let bones = Vec::from_iter(limbs.chain(FACE.map(|point| [NOSE, point])).chain([SHOULDERS, HIPS]));
    let mut totals = DVec2::ZERO;
    for rows in people {
        let bodies = layouts.each_ref().map(|layout| layout.body(rows, 3));
        for [from, to] in &bones {
            let [one, other] = bodies.map(|body| Some(body[from.0].at?.distance(body[to.0].at?)));
            totals += one.zip(other).map_or(DVec2::ZERO, DVec2::from);
        }
    }
    (totals.min_element() <= CLEARLY * totals.max_element()).then(|| choices[totals.min_position()])
}

fn plain(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_lowercase()
}

fn ask(source: &str, joints: usize) -> Error {
    let fitting = KNOWN.iter().filter(|known| known.1 == joints).map(|known| format!("{}, or ", known.0));
    Error(format!(
        "{source} does not say in which order its {joints} joints come. Give 'layout' (--layout): {}the joints' \
         names in order.",
        fitting.collect::<String>()
    ))
}
