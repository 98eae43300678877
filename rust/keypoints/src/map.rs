//! rig-pose-map/1: which bones follow which joints. Here it is read and judged without a rig.

use super::points::{JOINTS, NAMES, Point};
use super::{Refusal, refusal};
use glam::DVec2;
use indexmap::IndexMap;
use poselab_core::parse;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub const SPEC: &str = "rig-pose-map/1";

/// Fields of the format that Pose Lab does not act on.
const PASSED_OVER: [&str; 3] = ["face", "body", "layout"];
const PASSED_OVER_IN_SETS: [&str; 10] =
    ["drawn", "turn", "offsets", "frames", "bind", "phase", "place", "symmetric", "support", "anchor"];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Bend {
    #[default]
    Rest,
    Ccw,
    Cw,
    Free,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Chain {
    pub name: String,
    pub bones: Vec<String>,
    joints: Vec<String>,
    #[serde(skip)]
    pub points: Vec<Point>,
    pub aim: Option<Vec<String>>,
    #[serde(default)]
    pub bend: Bend,
    #[serde(default)]
    pub range: IndexMap<String, [f64; 2]>,
    #[serde(default)]
    pub reach: bool,
    #[serde(default)]
    nod: bool,
}

impl Chain {
    pub fn ends(&self, segment: usize) -> [Point; 2] {
        [self.points[segment], self.points[segment + 1]]
    }

    pub fn is_limb(&self) -> bool {
        self.points.windows(2).any(|pair| pair[0].shares_limb_with(pair[1]))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TranslateEntry {
    bone: String,
    joint: String,
    scale: ScaleEntry,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ScaleEntry {
    pose: [String; 2],
    rig: [String; 2],
}

/// Root motion.
#[derive(Debug, Clone)]
pub struct Translate {
    pub bone: String,
    pub joint: Point,
    /// The same length in the picture and on the rig.
    pub pose: [Point; 2],
    pub rig: [String; 2],
}

/// Drawings that show while some chains are near a pose.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Alternate {
    pub name: String,
    pub slots: IndexMap<String, String>,
    #[serde(default)]
    pub hides: Vec<String>,
    pub chains: Vec<String>,
    pub pose: IndexMap<String, DVec2>,
}

impl Alternate {
    /// Each slot that it changes, and what that then shows.
    pub fn changes(&self) -> impl Iterator<Item = (&String, Option<&String>)> {
        let shown = self.slots.iter().map(|(slot, drawing)| (slot, Some(drawing)));
        shown.chain(self.hides.iter().map(|slot| (slot, None)))
    }

    pub fn segment(&self, [from, to]: [Point; 2]) -> Option<DVec2> {
        let joint = |point: Point| self.pose.get(point.name()).copied();
        let between = |point: Point| point.ends().and_then(|[a, b]| Some(joint(a)?.midpoint(joint(b)?)));
        let at = |point: Point| joint(point).or_else(|| between(point));
        Some(at(to)? - at(from)?).filter(|&segment| segment != DVec2::ZERO)
    }
}

/// The sound parts of a map, and what is wrong with the others.
#[derive(Debug, Clone, Default)]
pub struct Map {
    pub chains: Vec<Chain>,
    pub translate: Option<Translate>,
    pub alternates: Vec<Alternate>,
    /// Their bones are still looked for on the rig, so that one run names every fault.
    pub refused_chains: Vec<Chain>,
    pub refusals: Vec<Refusal>,
    pub warnings: Vec<String>,
}

impl Map {
    pub fn read(mut file: Value) -> Self {
        let mut map = Self::default();
        if file["spec"] != SPEC {
            map.refusals.push(refusal!("MAP_SPEC", "A map is an object whose 'spec' is \"{SPEC}\"."));
        }
        map.pass_over(&mut file, "", &PASSED_OVER);
        let Value::Object(mut fields) = file else { return map };
        let mut take = |key: &str| fields.shift_remove(key).filter(|value| !value.is_null());
        let (_, chains, translate, alternates) =
            (take("spec"), take("chains"), take("translate"), take("alternates"));
        for key in fields.keys() {
            map.refusals
                .push(refusal!("MAP_FIELD", "Unknown field '{key}'. Use chains, translate or alternates."));
        }
        map.translate = translate.and_then(|entry| map.read_translate(entry));
        let chains: Vec<Value> = chains.and_then(|list| map.entry("chains", list)).unwrap_or_default();
        if chains.is_empty() {
            map.refusals.push(refusal!("MAP_COUNT", "The map has no 'chains', so no bone would move."));
        }
        chains.into_iter().enumerate().for_each(|(index, entry)| map.add_chain(index, entry));
        let sets: Vec<Value> = alternates.and_then(|list| map.entry("alternates", list)).unwrap_or_default();
        sets.into_iter().enumerate().for_each(|(index, entry)| map.add_alternate(index, entry));
        map
    }

    /// Removes comments, and with a warning the fields that are not acted on.
    fn pass_over(&mut self, entry: &mut Value, place: &str, unused: &[&str]) {
        let Some(fields) = entry.as_object_mut() else { return };
        for key in fields.keys().filter(|key| unused.contains(&key.as_str())) {
            self.warnings.push(format!("The map's '{place}{key}' is not supported, and has no effect."));
        }
        fields.retain(|key, _| !(key.starts_with('_') || key == "note" || unused.contains(&key.as_str())));
    }

    fn entry<T: DeserializeOwned>(&mut self, place: &str, mut entry: Value) -> Option<T> {
        self.pass_over(&mut entry, place, &[]);
        parse(place, entry).map_err(|error| self.refusals.push(refusal!("MAP_FIELD", "{error}"))).ok()
    }

    fn point(&mut self, place: &str, name: &str) -> Option<Point> {
        Point::named(name).map_err(|error| self.refusals.push(refusal!("MAP_JOINT", "{place}: {error}"))).ok()
    }

    fn read_translate(&mut self, entry: Value) -> Option<Translate> {
        let TranslateEntry { bone, joint, scale } = self.entry("translate", entry)?;
        let [joint, from, to] =
            [&joint, &scale.pose[0], &scale.pose[1]].map(|name| self.point("translate", name));
        Some(Translate { bone, joint: joint?, pose: [from?, to?], rig: scale.rig })
    }

    fn add_chain(&mut self, index: usize, entry: Value) {
        let Some(mut chain) = self.entry::<Chain>(&format!("chains[{index}]"), entry) else { return };
        let (before, place) = (self.refusals.len(), format!("Chain '{}'", chain.name));
        chain.points = chain.joints.iter().filter_map(|name| self.point(&place, name)).collect();
        let (bones, joints) = (chain.bones.len(), chain.joints.len());
        let earlier = || self.chains.iter().chain(&self.refused_chains);
        let mut found = Vec::new();
        if earlier().any(|other| other.name == chain.name) {
            found.push(refusal!("MAP_NAME", "Two chains are named '{}'. Rename one.", chain.name));
        }
        if bones == 0 || joints != bones + 1 {
            found.push(refusal!(
                "MAP_COUNT",
                "{place} has {bones} bones and {joints} joints. N bones need N + 1."
            ));
        }
        if chain.aim.as_ref().is_some_and(|aims| aims.len() != bones) {
            found.push(refusal!("MAP_COUNT", "{place} needs one 'aim' for each of its {bones} bones."));
        }
        if bones == 1 && chain.is_limb() {
            found.push(refusal!(
                "MAP_LIMB",
                "{place} is a limb of one bone, which cannot bend. Map its upper and lower bone as one chain."
            ));
        }
        if let Some(pair) = chain.points.windows(2).find(|pair| pair[0] == pair[1]) {
            found.push(refusal!(
                "MAP_JOINT",
                "{place} runs from {0} to {0}, which is no direction.",
                pair[0]
            ));
        }
        for (at, bone) in chain.bones.iter().enumerate() {
            if chain.bones[..at]
                .iter()
                .chain(earlier().flat_map(|other| &other.bones))
                .any(|other| other == bone)
            {
                found.push(refusal!("MAP_BONE_TWICE", "{place}: '{bone}' is mapped already. Map it once."));
            }
        }
        for (bone, [low, high]) in &chain.range {
            if !chain.bones.contains(bone) || low > high {
                found.push(refusal!(
                    "MAP_RANGE",
                    "{place}: the range of '{bone}' must be [min, max] of a bone in it."
                ));
            }
        }
        if chain.reach && (bones != 1 || self.translate.is_none()) {
            found.push(refusal!("MAP_REACH", "{place}: 'reach' needs a chain of one bone, and 'translate'."));
        }
        if chain.nod {
            self.warnings
                .push(format!("The map's 'chains[{index}].nod' is not supported, and has no effect."));
        }
        self.refusals.extend(found);
        if self.refusals.len() == before { &mut self.chains } else { &mut self.refused_chains }.push(chain);
    }

    fn add_alternate(&mut self, index: usize, mut entry: Value) {
        self.pass_over(&mut entry, &format!("alternates[{index}]."), &PASSED_OVER_IN_SETS);
        let Some(set) = self.entry::<Alternate>(&format!("alternates[{index}]"), entry) else { return };
        let mut causes = Vec::new();
        if self.alternates.iter().any(|other| other.name == set.name) {
            causes.push("another has the same name".to_owned());
        }
        if set.chains.is_empty() || set.changes().next().is_none() {
            causes.push("it needs a chain, and a slot to change".to_owned());
        }
        let odd_joints = set.pose.keys().filter(|name| Point::named(name).is_err());
        causes.extend(odd_joints.map(|name| format!("'{name}' is none of {}", NAMES[..JOINTS].join(", "))));
        for name in &set.chains {
            match self.chains.iter().find(|chain| chain.name == *name) {
                Some(chain) => {
                    let ends = (0..chain.bones.len()).map(|segment| chain.ends(segment));
                    let unposed = ends.filter(|&ends| set.segment(ends).is_none());
                    causes.extend(unposed.map(|[from, to]| format!("its pose needs {from} and {to}, apart")));
                }
                None if self.refused_chains.iter().any(|chain| chain.name == *name) => {}
                None => causes.push(format!("there is no chain '{name}'")),
            }
        }
        if causes.is_empty() {
            self.alternates.push(set);
        } else {
            self.refusals.push(refusal!("MAP_ALTERNATE", "Alternate '{}': {}.", set.name, causes.join("; ")));
        }
    }
}
