//! rig-pose-sequence/1, its forerunner, and coco17-sequence/1.

use super::estimators::numbers;
use super::layouts::Layout;
use super::{Clock, Detection, Footage, Options};
use crate::points::{JOINTS, NAMES};
use crate::sequence::{Body, Extras, Joint, SPEC, State};
use indexmap::IndexMap;
use poselab_core::{Error, Result, parse, refuse};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};

const LEGACY: &str = "rig-c-pose-frames/0";
const COCO: &str = "coco17-sequence/1";
const CLEAN_SPEC: &str = crate::clean::SPEC;
const SPECS: [&str; 5] = [SPEC, "rig-pose-sequence/1.1", "rig-pose-sequence/1.2", LEGACY, COCO];
const TOP_EXTRAS: [&str; 4] = ["travel", "camera", "cameraSource", "pelvisSource"];
const FRAME_EXTRAS: [&str; 3] = ["camera", "pelvisTilt", "depth"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    spec: String,
    space: Value,
    width: f64,
    height: f64,
    source: String,
    frames: Vec<Frame>,
    cleaned: Option<Value>,
    #[serde(rename = "fps")]
    _fps: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Frame {
    t: f64,
    people: Vec<Person>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Person {
    id: String,
    joints: IndexMap<String, Joint>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CocoFile {
    #[serde(rename = "format")]
    _format: String,
    width: f64,
    height: f64,
    source: String,
    frames: Vec<CocoFrame>,
    #[serde(rename = "joints")]
    _joints: Option<IgnoredAny>,
    #[serde(rename = "fps")]
    _fps: Option<IgnoredAny>,
    #[serde(rename = "model")]
    _model: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CocoFrame {
    t: f64,
    keypoints: Value,
}

pub fn read(name: &str, file: Value, options: &Options) -> Result<Footage> {
    let spec = file.get("spec").or(file.get("format")).and_then(Value::as_str).unwrap_or_default();
    if !SPECS.contains(&spec) {
        refuse!("{name} is '{spec}', which is not a keypoint sequence: {}.", SPECS.join(", "));
    }
    let footage = if spec == COCO { read_coco(name, file) } else { read_sequence(name, file, options) }?;
    if footage.source.as_ref().is_some_and(|source| source.trim().is_empty()) {
        refuse!("{name}: 'source' is empty. Say where the keypoints come from.");
    }
    Ok(footage)
}

fn read_coco(name: &str, file: Value) -> Result<Footage> {
    let (file, layout): (CocoFile, _) = (parse(name, file)?, Layout::coco17());
    let detections = |(index, frame): (usize, &CocoFrame)| match numbers(&frame.keypoints) {
        _ if frame.keypoints.is_null() => Ok(Vec::new()),
        Some(rows) if rows.len() == 51 => Ok(vec![Detection { id: None, body: layout.body(&rows, 3) }]),
        _ => refuse!("{name}, frame {index}: 'keypoints' must be 17 of [x, y, score], 51 numbers, or null."),
    };
    let frames = file.frames.iter().enumerate().map(detections).collect::<Result<_>>()?;
    let clock = Clock::Seconds(file.frames.iter().map(|frame| frame.t).collect());
    Ok(Footage {
        size: Some([file.width, file.height]),
        source: Some(file.source),
        ..Footage::new(clock, frames)
    })
}

fn read_sequence(name: &str, mut file: Value, options: &Options) -> Result<Footage> {
    let mut extras = take_extras(&mut file, options.person.as_deref());
    let file: File = parse(name, file)?;
    let units = if file.spec == LEGACY { "painting-px" } else { "picture-px" };
    let space = json!({"units": units, "origin": "top-left", "y": "down"});
    if file.space != space {
        refuse!("{name}: 'space' must be {space}.");
    }
    if extras.top.get("travel").is_some_and(|travel| travel != "in-place") {
        refuse!("{name}: 'travel' can only be \"in-place\".");
    }
    if file.cleaned.as_ref().is_some_and(|record| record["spec"] != CLEAN_SPEC) {
        refuse!("{name}: 'cleaned' must be a {CLEAN_SPEC} record. Remove it, and clean the sequence.");
    }
    if file.spec != LEGACY {
        extras.top.insert("spec".into(), file.spec.into());
    }
    let mut frames = Vec::new();
    for (index, frame) in file.frames.iter().enumerate() {
        let mut detections: Vec<Detection> = Vec::new();
        for person in &frame.people {
            if detections.iter().any(|other| other.id.as_ref() == Some(&person.id)) {
                refuse!("{name}, frame {index}: two people have the id '{}'.", person.id);
            }
            let body = body_of(person).map_err(|error| Error(format!("{name}, frame {index}: {error}")))?;
            detections.push(Detection { id: Some(person.id.clone()), body });
        }
        frames.push(detections);
    }
    Ok(Footage {
        may_be_shares: false,
        clock: Clock::Seconds(file.frames.iter().map(|frame| frame.t).collect()),
        frames,
        size: Some([file.width, file.height]),
        source: Some(file.source),
        cleaned: file.cleaned,
        extras,
    })
}

fn take_extras(file: &mut Value, person: Option<&str>) -> Extras {
    let take = |holder: &mut Value, keys: &[&str]| -> Map<String, Value> {
        let taken = |&key: &&str| Some((key.to_owned(), holder.as_object_mut()?.shift_remove(key)?));
        keys.iter().filter_map(taken).collect()
    };
    fn list<'a>(holder: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Value> {
        holder.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
    }
    let of_frame = |frame: &mut Value| {
        let mut of_person = Map::new();
        for each in list(frame, "people") {
            let taken = take(each, &FRAME_EXTRAS);
            if person.is_none_or(|id| each["id"] == id) {
                of_person = taken;
            }
        }
        [take(frame, &FRAME_EXTRAS), of_person]
    };
    Extras { frames: list(file, "frames").map(of_frame).collect(), top: take(file, &TOP_EXTRAS) }
}

fn body_of(person: &Person) -> Result<Body> {
    let (mut body, known) = (Body::default(), &NAMES[..JOINTS]);
    for (name, &joint) in &person.joints {
        let index =
            known.iter().position(|k| k == name).ok_or_else(|| Error::unknown("joint", name, known))?;
        match (joint.state, joint.at) {
            (State::Observed | State::Inferred, None) => refuse!("{name} needs 'at', or another state."),
            (State::Missing, Some(_)) => refuse!("{name} is missing, so it cannot have 'at'."),
            _ => body[index] = joint,
        }
    }
    Ok(body)
}
