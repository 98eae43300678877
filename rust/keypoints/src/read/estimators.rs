//! The JSON that pose estimators write.

use super::layouts::Layout;
use super::{Clock, Detection, Footage, Options};
use poselab_core::model::MAX_FRAMES;
use poselab_core::{Error, Result, refuse};
use serde_json::Value;
use std::collections::BTreeMap;

const OPENPOSE: &[&str] = &["coco18", "body25", "body25b", "mpi15"];
const ALPHAPOSE: &[&str] = &["coco17", "halpe26", "halpe136", "wholebody133"];
/// Its data sets have several orders of 17 joints.
const MMPOSE: &[&str] = &["halpe26", "halpe136", "wholebody133"];
const YOLO: &[&str] = &["coco17"];
const MEDIAPIPE: &[&str] = &["mediapipe33"];
pub const LANDMARKS: usize = 33;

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
    let (mut size, mut may_be_shares) = (None, false);
    for (name, file) in files {
        let list = file.get("instance_info").unwrap_or(file).as_array();
        let first = list.and_then(|list| list.first()).unwrap_or(file);
        let has = |key: &str| list.is_some() && first.get(key).is_some();
        let by_key = |item: &Value, key: &str| text(&item[key]);
        // One file may list the frames, or each have one.
        let named = |frame: usize| if files.len() == 1 { frame.to_string() } else { name.clone() };
        if first["people"].is_array() {
            for (frame, item) in list.map_or(std::slice::from_ref(file), Vec::as_slice).iter().enumerate() {
                pictures.push(Picture {
                    name: named(frame),
                    people: item["people"].as_array().map_or(&[], Vec::as_slice),
                });
            }
            size =
                size.or(first["canvas_width"].as_f64().zip(first["canvas_height"].as_f64()).map(Into::into));
            may_be_shares = size.is_some();
        } else if let Some(people) = file["bodies"].as_array() {
            pictures.push(Picture { name: name.clone(), people });
        } else if let Some(people) = list.filter(|_| first["keypoints"]["x"].is_array()) {
            (own_layouts, may_be_shares) = (YOLO, true);
            pictures.push(Picture { name: name.clone(), people });
        } else if let Some(people) = list.filter(|list| list.is_empty()) {
            pictures.push(Picture { name: name.clone(), people });
        } else if let Some(frames) = landmark_frames(file) {
            (own_layouts, may_be_shares) = (MEDIAPIPE, true);
            pictures.extend(
                frames.into_iter().enumerate().map(|(frame, people)| Picture { name: named(frame), people }),
            );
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
        } else if let Some(people) = list.filter(|_| has("keypoint_scores")) {
            own_layouts = MMPOSE;
            pictures.push(Picture { name: name.clone(), people });
        } else {
            refuse!(
                "{name} is not a keypoint file that Pose Lab knows: rig-pose-sequence/1, coco17-sequence/1, \
                 OpenPose, ComfyUI, AlphaPose, MMPose, YOLO-pose or MediaPipe. In Python, poselab.keypoints.from_array \
                 takes any other."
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
                unset => {
                    let people = Vec::from_iter(
                        pictures.iter().flat_map(|picture| picture.people).filter_map(rows_of),
                    );
                    let people = Vec::from_iter(people.iter().map(Vec::as_slice));
                    unset.insert(Layout::choose(options, count, own_layouts, &people)?)
                }
            };
            detections.push(Detection { id: tracker_id(person), body: layout.body(&rows, 3) });
        }
    }
    Ok(Footage { size, may_be_shares, ..with_empty_frames(frames, &options.source)? })
}

/// MediaPipe writes no file itself, so people save its landmarks in several ways: one frame or a list of them,
/// each bare or under a key, and each one person or a list of people.
fn landmark_frames(file: &Value) -> Option<Vec<&[Value]>> {
    fn people(frame: &Value) -> Option<&[Value]> {
        let held = ["pose_landmarks", "landmarks"].iter().find_map(|&key| frame.get(key)).unwrap_or(frame);
        match held {
            Value::Null => Some(&[]),
            _ if are_landmarks(held) => Some(std::slice::from_ref(held)),
            _ => held.as_array().map(Vec::as_slice).filter(|people| people.iter().all(are_landmarks)),
        }
    }
    let frames: Option<Vec<_>> = match file.as_array() {
        Some(frames) if !are_landmarks(file) => frames.iter().map(people).collect(),
        _ => people(file).map(|people| vec![people]),
    };
    frames.filter(|frames| file.is_object() || frames.iter().any(|people| !people.is_empty()))
}

fn field<'a>(mark: &'a Value, key: &str, column: usize) -> Option<&'a Value> {
    mark.get(key).or(mark.get(column))
}

/// By their shape alone, so that one bad number does not make the file another kind.
fn are_landmarks(person: &Value) -> bool {
    let is_mark = |mark: &Value| field(mark, "x", 0).is_some_and(|x| !x.is_array() && !x.is_object());
    person.as_array().is_some_and(|marks| marks.len() == LANDMARKS && marks.iter().all(is_mark))
}

/// x, y and score of each. The third number is depth, and the fourth visibility.
fn landmarks(person: &Value) -> Option<Vec<f64>> {
    let row = |mark: &Value| {
        let number = |key: &str, column: usize| numbers(field(mark, key, column)?)?.pop();
        let score = field(mark, "visibility", 3).and_then(Value::as_f64).unwrap_or(1.0);
        Some([number("x", 0)?, number("y", 1)?, score])
    };
    let marks = person.as_array().filter(|_| are_landmarks(person))?;
    Some(marks.iter().map(row).collect::<Option<Vec<_>>>()?.concat())
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// x, y and score of each joint.
fn rows_of(person: &Value) -> Option<Vec<f64>> {
    let keys = ["pose_keypoints_2d", "pose_keypoints", "keypoints", "joints"];
    let Some(listed) = keys.iter().find_map(|&key| person.get(key)) else { return landmarks(person) };
    if listed.is_object() {
        let (x, y) = (numbers(listed.get("x")?)?, numbers(listed.get("y")?)?);
        let scores = listed.get("visible").map_or(Some(vec![1.0; x.len()]), numbers)?;
        let rows = x.iter().zip(&y).zip(&scores).flat_map(|((&x, &y), &score)| [x, y, score]);
        return (x.len() == y.len() && x.len() == scores.len()).then(|| rows.collect());
    }
    if listed.is_null() {
        return Some(Vec::new());
    }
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
