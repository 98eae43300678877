//! BVH motion capture. Blender's importer collapses skeletons whose position channels add to the offsets.

use super::Motion;
use crate::error::refuse;
use crate::model::{Clip, ClipSample, Kind, MAX_BONES, MAX_FRAMES, Node, Pose, Skeleton, Timeline};
use crate::{Error, Result};
use glam::{Affine3A, Quat, Vec3};

/// A joint takes a matrix on every frame even if it has no channel, so a small file can ask for many gigabytes.
const MAX_JOINT_FRAMES: f64 = 20e6;

#[derive(Clone, Copy)]
enum Channel {
    Position(usize),
    Rotation(usize),
    Scale,
}

struct Joint {
    name: String,
    parent: Option<usize>,
    offset: Vec3,
    /// Each with its column in a frame.
    channels: Vec<(usize, Channel)>,
}

/// The file's words, each with its line.
struct Words<'a> {
    words: std::iter::Peekable<Box<dyn Iterator<Item = (usize, &'a str)> + 'a>>,
    line: usize,
}

impl<'a> Words<'a> {
    fn new(text: &'a str) -> Self {
        let ending = if text.contains('\n') { '\n' } else { '\r' };
        let of_line = |(index, line): (usize, &'a str)| {
            let words =
                line.split(|letter: char| letter.is_whitespace() || "\u{feff}\u{1a}\0".contains(letter));
            words.filter(|word| !word.is_empty()).map(move |word| (index + 1, word))
        };
        let lines = text.split(ending).enumerate().filter(|(_, line)| !line.trim_start().starts_with('#'));
        let words: Box<dyn Iterator<Item = _>> = Box::new(lines.flat_map(of_line));
        Self { words: words.peekable(), line: 1 }
    }

    fn next(&mut self, what: &str) -> Result<&'a str> {
        let Some((line, word)) = self.words.next() else {
            refuse!("it ends on line {}, where {what} should follow", self.line)
        };
        self.line = line;
        Ok(word)
    }

    fn wrong(&self, word: &str, what: &str) -> Error {
        let word: String = word.chars().take(30).collect();
        Error(format!("line {} has '{}' where {what} should be", self.line, word.escape_debug()))
    }

    fn expect(&mut self, keyword: &str) -> Result<()> {
        let word = self.next(keyword)?;
        if word.eq_ignore_ascii_case(keyword) { Ok(()) } else { Err(self.wrong(word, keyword)) }
    }

    /// Exporters in some locales write a decimal comma.
    fn parse(&self, word: &str) -> Result<f64> {
        let value = word.parse().or_else(|_| word.replace(',', ".").parse()).ok();
        value.filter(|value: &f64| value.abs() < 1e12).ok_or_else(|| self.wrong(word, "a number"))
    }

    fn number(&mut self) -> Result<f64> {
        let word = self.next("a number")?;
        self.parse(word)
    }

    /// The number after a label such as `Frames:`, however the colon is spaced.
    fn labelled(&mut self, label: &str) -> Result<f64> {
        let word = self.next(label)?;
        let (name, mut rest) = word.split_once(':').unwrap_or((word, ""));
        if !name.eq_ignore_ascii_case(label) {
            return Err(self.wrong(word, label));
        }
        while rest.is_empty() {
            rest = self.next("a number")?.trim_start_matches(':');
        }
        self.parse(rest)
    }

    /// A name may hold spaces, and runs to its brace.
    fn name(&mut self) -> Result<String> {
        let mut name = Vec::new();
        loop {
            let word = self.next("{")?;
            name.push(word.trim_end_matches('{'));
            if word.ends_with('{') {
                return Ok(name.join(" ").trim().to_string());
            }
        }
    }
}

/// The errors are clauses, for the caller to put the file's name before.
pub fn read_bvh(text: &str) -> Result<Motion> {
    let mut words = Words::new(text);
    let joints = hierarchy(&mut words)?;
    let count = words.labelled("Frames")?;
    words.expect("Frame")?;
    let frame_time = words.labelled("Time")?;
    if !(1.0..=MAX_FRAMES as f64).contains(&count) {
        refuse!("it has {count} frames; the limit is 1 to 100,000");
    }
    if joints.len() as f64 * count > MAX_JOINT_FRAMES {
        refuse!(
            "it has {count} frames of {} joints and end sites; the limit is 20 million for the two multiplied",
            joints.len()
        );
    }
    if frame_time < 0.001 && count > 1.0 {
        refuse!("its frame time is {frame_time} s; it must be 0.001 or more");
    }
    let width: usize = joints.iter().map(|joint| joint.channels.len()).sum();
    let mut values = Vec::new();
    while words.words.peek().is_some() {
        values.push(words.number()? as f32);
    }
    if width == 0 || values.len() != width * count as usize {
        refuse!(
            "it has {} values, but {count} frames of {width} channels need {}",
            values.len(),
            count * width as f64
        );
    }
    let (adds, fps) = (positions_add(&joints, &values[..width]), rate(frame_time, count));
    let frames = values.chunks(width).zip(0u32..).map(|(row, frame)| ClipSample {
        seconds: f64::from(frame) / fps,
        pose: pose(&joints, Some(row), adds),
    });
    let node = |name: &str, kind, parent| Node { name: name.to_string(), kind, parent, ..Node::default() };
    let bones =
        joints.iter().map(|joint| node(&joint.name, Kind::Bone, Some(joint.parent.map_or(0, |up| up + 1))));
    let nodes = std::iter::once(node("", Kind::Object, None)).chain(bones).collect();
    Ok(Motion {
        skeleton: Skeleton::new(nodes, pose(&joints, None, adds))?,
        clip: Clip::new("bvh".into(), fps, Timeline { first_frame: 0.0, fps }, frames.collect())?,
    })
}

fn hierarchy(words: &mut Words) -> Result<Vec<Joint>> {
    words.expect("HIERARCHY")?;
    let (mut joints, mut open, mut columns) = (Vec::<Joint>::new(), Vec::<usize>::new(), 0);
    let mut named = 0;
    loop {
        let word = words.next("MOTION")?;
        match (word.to_ascii_uppercase().as_str(), open.last().copied()) {
            (kind @ ("ROOT" | "JOINT" | "END"), parent) => {
                // An end site is no joint, and each joint may have one.
                named += usize::from(kind != "END");
                if named > MAX_BONES || joints.len() >= 2 * MAX_BONES {
                    refuse!("it has more joints than the limit of 2,000");
                }
                let own = words.name()?;
                let name = parent
                    .filter(|_| kind == "END")
                    .map_or(own, |parent| format!("{}_end", joints[parent].name));
                open.push(joints.len());
                joints.push(Joint { name, parent, offset: Vec3::ZERO, channels: Vec::new() });
            }
            ("OFFSET", Some(joint)) => {
                joints[joint].offset =
                    glam::dvec3(words.number()?, words.number()?, words.number()?).as_vec3();
            }
            ("CHANNELS", Some(joint)) => {
                for _ in 0..words.number()? as usize {
                    joints[joint].channels.push((columns, channel(words)?));
                    columns += 1;
                }
            }
            ("}", Some(_)) => drop(open.pop()),
            ("MOTION", None) => return Ok(joints),
            (_, Some(_)) => return Err(words.wrong(word, "OFFSET, CHANNELS, JOINT, End Site or }")),
            (_, None) => return Err(words.wrong(word, "ROOT or MOTION")),
        }
    }
}

fn channel(words: &mut Words) -> Result<Channel> {
    let word = words.next("a channel")?;
    let lower = word.to_ascii_lowercase();
    match lower.split_at_checked(1).and_then(|(axis, kind)| Some(("xyz".find(axis)?, kind))) {
        Some((axis, "position")) => Ok(Channel::Position(axis)),
        Some((axis, "rotation")) => Ok(Channel::Rotation(axis)),
        Some((_, "scale")) => Ok(Channel::Scale),
        _ => Err(words.wrong(word, "a channel such as Xrotation")),
    }
}

/// Most files repeat a joint's offset in its position channels. Some give only the change from it.
fn positions_add(joints: &[Joint], row: &[f32]) -> bool {
    let vote = |joint: &Joint| -> f32 {
        let nearer_zero = |&(column, channel): &(usize, Channel)| match channel {
            Channel::Position(axis) => (row[column] - joint.offset[axis]).abs() - row[column].abs(),
            _ => 0.0,
        };
        joint.channels.iter().map(nearer_zero).sum()
    };
    joints.iter().filter(|joint| joint.parent.is_some()).map(vote).sum::<f32>() > 0.0
}

/// A frame time is printed to a few digits. The whole rate that it stands for is taken if the length stays.
fn rate(frame_time: f64, frames: f64) -> f64 {
    let exact = if frame_time >= 0.001 { 1.0 / frame_time } else { 30.0 };
    let drift = (1.0 / exact.round() - 1.0 / exact).abs() * frames;
    if drift < 0.0005 { exact.round() } else { exact }
}

/// With no row, the rest pose. The file's Y, which is up, becomes Z.
fn pose(joints: &[Joint], row: Option<&[f32]>, positions_add: bool) -> Pose {
    let mut nodes = vec![Affine3A::from_rotation_x(std::f32::consts::FRAC_PI_2)];
    for joint in joints {
        let (mut place, mut turn) = (joint.offset, Quat::IDENTITY);
        for (value, channel) in joint.channels.iter().filter_map(|&(column, kind)| Some((row?[column], kind)))
        {
            match channel {
                Channel::Position(axis) if positions_add => place[axis] += value,
                Channel::Position(axis) => place[axis] = value,
                Channel::Rotation(axis) => {
                    turn *= Quat::from_axis_angle(Vec3::AXES[axis], value.to_radians())
                }
                Channel::Scale => {}
            }
        }
        nodes.push(
            nodes[joint.parent.map_or(0, |up| up + 1)] * Affine3A::from_rotation_translation(turn, place),
        );
    }
    Pose { nodes, ..Pose::default() }
}
