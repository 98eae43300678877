//! The JSON that OpenPose, AlphaPose and MMPose write.

use super::layouts::Layout;
use super::{Clock, Detection, Footage, Options};
use poselab_core::model::MAX_FRAMES;
use poselab_core::{Error, Result, refuse};
use serde_json::Value;
use std::collections::BTreeMap;

const OPENPOSE: &[&str] = &["coco18", "body25", "mpi15"];
const ALPHAPOSE: &[&str] = &["coco17", "halpe26", "halpe136", "wholebody133"];
/// Its data sets have several orders of 17 joints.
const MMPOSE: &[&str] = &["halpe26", "halpe136", "wholebody133"];

/// The people of one picture, as a source lists them.
struct Picture<'a> {
    name: String,
    people: &'a [Value],
}

/// All the numbers in nested lists, in order. Null is NaN.
pub fn numbers(value: &Value) -> Option<Vec<f64>> {
    fn collect(value: &Value, into: &mut Vec<f64>) -> Option<()> {
        match value {
            Value::Array(items) => return items.iter().try_for_each(|item| collect(item, into)),
            Value::Null => into.push(f64::NAN),
            other => into.push(other.as_f64()?),
        }
        Some(())
    }
    let mut all = Vec::new();
    collect(value, &mut all).map(|()| all)
}

pub fn read(files: &[(String, Value)], options: &Options) -> Result<Footage> {
    let (mut pictures, mut own_layouts, mut layout) = (Vec::new(), OPENPOSE, None);
    for (name, file) in files {
        let list = file.get("instance_info").unwrap_or(file).as_array();
        let has = |key: &str| list.and_then(|list| list.first()).is_some_and(|item| item.get(key).is_some());
        let by_key = |item: &Value, key: &str| text(&item[key]);
        if let Some(people) = file["people"].as_array() {
            pictures.push(Picture { name: name.clone(), people });
        } else if let Some(list) = list.filter(|_| has("image_id")) {
            own_layouts = ALPHAPOSE;
            let alone = |item| Picture { name: by_key(item, "image_id"), people: std::slice::from_ref(item) };
            pictures.extend(list.iter().map(alone));
        } else if let Some(list) = list.filter(|_| has("instances")) {
            own_layouts = MMPOSE;
            for item in list {
                let people = item["instances"].as_array().map_or(&[][..], Vec::as_slice);
                pictures.push(Picture { name: by_key(item, "frame_id"), people });
            }
        } else if let Some(people) = list.filter(|list| has("keypoint_scores") || list.is_empty()) {
            own_layouts = MMPOSE;
            pictures.push(Picture { name: name.clone(), people });
        } else {
            refuse!(
                "{name} is not a keypoint file that Pose Lab knows: rig-pose-sequence/1, coco17-sequence/1, \
                 OpenPose, AlphaPose or MMPose. In Python, poselab.keypoints.from_array takes any other."
            );
        }
        if let Some(names) = file["meta_info"]["keypoint_id2name"].as_object() {
            let name = |row: usize| names.get(&row.to_string()).and_then(Value::as_str).unwrap_or_default();
            layout = options.layout.is_none().then(|| Layout::of_joints((0..names.len()).map(name)));
        }
    }
    let (mut frames, mut joints) = (BTreeMap::<u64, Vec<Detection>>::new(), None);
    for (picture, number) in pictures.iter().zip(frame_numbers(&pictures, &options.source)?) {
        let detections = frames.entry(number).or_default();
        for person in picture.people {
            let place = || format!("{}, {}", options.source, picture.name);
            let rows = rows_of(person).ok_or_else(|| {
                Error(format!("{}: a person's keypoints are not x, y and a score for each joint.", place()))
            })?;
            let count = rows.len() / 3;
            if count == 0 {
                continue;
            }
            if *joints.get_or_insert(count) != count {
                refuse!("{}: a person has {count} joints, unlike those before.", place());
            }
            let layout = match &mut layout {
                Some(layout) => layout,
                unset => unset.insert(Layout::choose(options, count, own_layouts)?),
            };
            detections.push(Detection { id: tracker_id(person), body: layout.body(&rows, 3) });
        }
    }
    with_empty_frames(frames, &options.source)
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// x, y and score of each joint.
fn rows_of(person: &Value) -> Option<Vec<f64>> {
    let listed =
        ["pose_keypoints_2d", "pose_keypoints", "keypoints"].iter().find_map(|&key| person.get(key))?;
    let values = numbers(listed)?;
    let Some(scores) = person.get("keypoint_scores") else {
        return values.len().is_multiple_of(3).then_some(values);
    };
    let scores = numbers(scores)?;
    let rows = values.chunks_exact(2).zip(&scores).flat_map(|(at, &score)| [at[0], at[1], score]);
    (values.len() == 2 * scores.len()).then(|| rows.collect())
}

fn tracker_id(person: &Value) -> Option<String> {
    let id = numbers(["track_id", "idx", "person_id"].iter().find_map(|&key| person.get(key))?)?;
    id.first().filter(|&&id| id >= 0.0).map(f64::to_string)
}

/// The last number in each picture's name. The rest of the names must agree, or they are of several videos.
fn frame_numbers(pictures: &[Picture], source: &str) -> Result<Vec<u64>> {
    fn split(name: &str) -> (&str, Option<u64>) {
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        let numbered = stem.trim_end_matches(|letter: char| !letter.is_ascii_digit());
        let prefix = numbered.trim_end_matches(|letter: char| letter.is_ascii_digit());
        (prefix, numbered[prefix.len()..].parse().ok())
    }
    let number = |picture: &Picture| {
        let (first, name) = (&pictures[0].name, &picture.name);
        match split(name) {
            (prefix, Some(number)) if prefix == split(first).0 => Ok(number),
            (_, Some(_)) => refuse!("{source} mixes two videos, '{first}' and '{name}'. Keep each apart."),
            _ if pictures.iter().all(|other| other.name == *name) => Ok(0),
            _ => refuse!("{source}: '{name}' has no frame number, so its place in time is unknown."),
        }
    };
    pictures.iter().map(number).collect()
}

/// Frames in which nobody was found are often left out. A video read at every nth frame stays so.
fn with_empty_frames(mut frames: BTreeMap<u64, Vec<Detection>>, source: &str) -> Result<Footage> {
    fn common_divisor(a: u64, b: u64) -> u64 {
        if b == 0 { a } else { common_divisor(b, a % b) }
    }
    let (Some(&first), Some(&last)) = (frames.keys().next(), frames.keys().next_back()) else {
        refuse!("{source} has no frames.");
    };
    let stride = frames.keys().map(|number| number - first).fold(0, common_divisor).max(1);
    if (last - first) / stride >= MAX_FRAMES as u64 {
        refuse!("{source} runs from frame {first} to {last}; the limit is 100,000 frames. Split it.");
    }
    let numbers: Vec<u64> = (first..=last).step_by(stride as usize).collect();
    let detections = numbers.iter().map(|number| frames.remove(number).unwrap_or_default()).collect();
    Ok(Footage::new(Clock::Numbers(numbers), detections))
}
