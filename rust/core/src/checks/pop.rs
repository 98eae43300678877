//! Nothing jumps from one frame to the next.

use super::{Built, Check, Reading, Remedy, Request};
use crate::error::refuse;
use crate::math::turn_between;
use crate::measure::timeline::{Grain, Moment};
use crate::model::{Clip, Names, NodeId, Pose, Posed};
use glam::{Quat, Vec3};
use serde::Deserialize;

pub const MAX_CM_PER_S: f32 = 300.0;
pub const MAX_DEG_PER_S: f32 = 1500.0;

#[derive(Debug, Clone, Copy, Default)]
pub struct Speed {
    pub cm_per_s: f32,
    pub deg_per_s: f32,
}

impl Speed {
    /// How fast something gets from the frame before `frame` to it. With `between_frames`, a swing out and back
    /// on the way counts too, such as a quaternion key with its sign flipped makes.
    pub fn arriving_at(
        clip: &Clip,
        frame: usize,
        between_frames: bool,
        place: impl Fn(&Pose) -> (Vec3, Quat),
    ) -> Self {
        let Some(before) = frame.checked_sub(1) else { return Self::default() };
        let (start, end) = (&clip.frames[before], &clip.frames[frame]);
        let (from, seconds) = (place(&start.pose), (end.seconds - start.seconds) as f32);
        let samples = clip.between[before].iter().filter(|_| between_frames).chain([end]);
        let speeds = samples.map(|sample| place(&sample.pose)).map(|(at, turn)| Self {
            cm_per_s: at.distance(from.0) / seconds,
            deg_per_s: turn_between(turn, from.1) / seconds,
        });
        speeds.fold(Self::default(), Self::max)
    }

    pub fn max(self, other: Self) -> Self {
        Self { cm_per_s: self.cm_per_s.max(other.cm_per_s), deg_per_s: self.deg_per_s.max(other.deg_per_s) }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    bones: Option<Names>,
    max_cm_per_s: Option<f32>,
    max_deg_per_s: Option<f32>,
}

struct Pop<'a> {
    clip: &'a Clip,
    nodes: Vec<NodeId>,
    limit: Speed,
    between_frames: bool,
}

pub fn build<'a>(request: &Request<'a>) -> Built<'a> {
    let Keys { bones, max_cm_per_s, max_deg_per_s } = request.keys()?;
    let nodes: Vec<NodeId> = match bones {
        Some(names) => {
            names.0.iter().map(|name| request.rig.require_node(name)).collect::<crate::Result<_>>()?
        }
        None => request.rig.arms.iter().map(|arm| arm.hand).collect(),
    };
    if nodes.is_empty() {
        refuse!("The 'pop' check lists no bones, so nothing would be measured.");
    }
    let limit = Speed {
        cm_per_s: max_cm_per_s.unwrap_or(MAX_CM_PER_S),
        deg_per_s: max_deg_per_s.unwrap_or(MAX_DEG_PER_S),
    };
    Ok(Box::new(Pop { clip: request.clip()?, nodes, limit, between_frames: request.between_frames }))
}

impl Check for Pop<'_> {
    fn read(&self, posed: &Posed, moment: &Moment) -> Reading {
        let speed = |&node: &NodeId| {
            let place = |pose: &Pose| (pose.at(node), posed.rig.skeleton.turn(pose, node));
            Speed::arriving_at(self.clip, moment.frame, self.between_frames, place)
        };
        let fastest = self.nodes.iter().map(speed).fold(Speed::default(), Speed::max);
        let turn = Reading::at_most(fastest.deg_per_s, self.limit.deg_per_s, 1, MAX_DEG_PER_S);
        Reading::at_most(fastest.cm_per_s, self.limit.cm_per_s, 2, MAX_CM_PER_S)
            .with_turn("worst_deg_per_s", turn)
    }

    fn grain(&self) -> Grain {
        Grain::Frame
    }

    fn remedy(&self) -> Remedy {
        Remedy::Pop { nodes: self.nodes.clone(), limit: self.limit }
    }
}
