//! Jumps from one frame to the next. Fast motion is no pop: the step must also stand out from those round it.

use super::{BodyPart, Fault};
use crate::checks::pop::{MAX_CM_PER_S, MAX_DEG_PER_S, Speed};
use crate::math::rotation_of;
use crate::model::{Clip, NodeId, Pose, Rig, Segments, Side};

/// A pop is this many times as fast as the steps round it.
const SUDDEN: f32 = 2.5;
const STEPS_ROUND: usize = 3;

/// Something that can pop.
pub struct Mover {
    pub subject: String,
    phrase: String,
    side: Option<Side>,
    pub node: NodeId,
    segments: Segments,
    /// It is watched against this node, so that it does not repeat that node's pops.
    pub against: Option<NodeId>,
    /// It is passed over when one of these pops, as it is then dragged along.
    led_by: Vec<NodeId>,
    pub limit: Speed,
}

impl Mover {
    fn is_part(&self) -> bool {
        self.side.is_none() && self.against.is_some()
    }

    fn is_shown(&self, rig: &Rig, pose: &Pose) -> bool {
        match (self.side, &rig.weapon) {
            (Some(side), _) => rig.shows_arm(pose, side),
            (None, Some(weapon)) => {
                let is_shown = |node: NodeId| weapon.shows(rig, pose, weapon.part_on(node));
                is_shown(self.node) && self.against.is_none_or(is_shown)
            }
            (None, None) => true,
        }
    }
}

pub fn faults(rig: &Rig, clip: &Clip, between_frames: bool) -> Vec<Fault> {
    let mut faults: Vec<Fault> = Vec::new();
    let mut popped: Vec<(NodeId, usize)> = Vec::new();
    for mover in movers(rig) {
        let speed_at = |frame: usize, against: Option<NodeId>| {
            Speed::arriving_at(clip, frame, between_frames, |pose| {
                let undo = against.map(|node| rig.moved_since_idle(pose, node).inverse()).unwrap_or_default();
                (
                    undo.transform_point3(pose.at(mover.node)),
                    rotation_of(undo.matrix3) * rig.skeleton.turn(pose, mover.node),
                )
            })
        };
        let speeds: Vec<Speed> = (0..clip.frames.len()).map(|frame| speed_at(frame, mover.against)).collect();
        for frame in 1..clip.frames.len() {
            let switches = || lone_step(&speeds, frame).filter(|_| mover.is_part());
            let Some(jump) = jump_at(&speeds, frame, mover.limit).or_else(switches) else { continue };
            popped.push((mover.node, frame));
            let is_led = mover.led_by.iter().any(|&leader| popped.contains(&(leader, frame)));
            let poses = [&clip.frames[frame - 1].pose, &clip.frames[frame].pose];
            if !is_led
                && poses.iter().all(|pose| mover.is_shown(rig, pose))
                && !is_mechanism(rig, &mover, poses)
            {
                faults.push(fault(rig, clip, &mover, frame, jump));
            }
        }
    }
    faults
}

/// Leaders come before what they lead.
pub fn movers(rig: &Rig) -> Vec<Mover> {
    let limit = Speed { cm_per_s: MAX_CM_PER_S, deg_per_s: MAX_DEG_PER_S };
    let mover = |subject: String, phrase: String, node: NodeId| Mover {
        subject,
        phrase,
        side: None,
        node,
        segments: Segments::NONE,
        against: None,
        led_by: Vec::new(),
        limit,
    };
    let gun = rig.weapon.as_ref().map(|weapon| weapon.node);
    let mut movers: Vec<Mover> =
        gun.map(|gun| mover("weapon".into(), "The weapon".into(), gun)).into_iter().collect();
    for arm in rig.arms.iter() {
        let (side, word) = (arm.side, arm.side.word());
        let mut leaders: Vec<NodeId> = gun.into_iter().collect();
        let joints = [("hand", Some(arm.hand)), ("elbow", arm.above_wrist()), ("shoulder", arm.upper)];
        for (name, node) in joints.into_iter().filter_map(|(name, node)| Some((name, node?))) {
            let segments = if node == arm.hand {
                Segments::hand(side)
            } else {
                Segments::of_side(side).filter(|s| !s.is_hand())
            };
            let plain = mover(format!("{name}_{side}"), format!("The {word} {name}"), node);
            movers.push(Mover { side: Some(side), segments, led_by: leaders.clone(), ..plain });
            leaders.push(node);
        }
        for digit in &arm.digits {
            let part = BodyPart::digit(side, digit.digit);
            // Fingers snap open and shut faster than an arm can turn.
            let limit = Speed { deg_per_s: 2.0 * MAX_DEG_PER_S, ..limit };
            let plain = mover(part.subject(), format!("The {}", part.phrase()), digit.last());
            movers.push(Mover {
                side: Some(side),
                segments: part.segments(),
                against: Some(arm.hand),
                limit,
                ..plain
            });
        }
    }
    for part in rig.weapon.iter().flat_map(|weapon| &weapon.parts) {
        // Hammers and selectors flick over in one frame.
        let limit = Speed { deg_per_s: f32::INFINITY, ..limit };
        let led_by = gun.into_iter().chain(rig.arms.iter().map(|arm| arm.hand)).collect();
        movers.push(Mover {
            against: part.of,
            led_by,
            limit,
            ..mover(part.name.clone(), format!("The part '{}'", part.name), part.nodes[0])
        });
    }
    movers
}

/// A speed, its limit and its unit.
type Jump = (f32, f32, &'static str);

fn jump_at(speeds: &[Speed], frame: usize, limit: Speed) -> Option<Jump> {
    let stands_out = |of: fn(&Speed) -> f32, unit| {
        let speed = of(&speeds[frame]);
        if speed <= of(&limit) {
            return None;
        }
        let round = frame.saturating_sub(STEPS_ROUND).max(1)..(frame + STEPS_ROUND + 1).min(speeds.len());
        let mut others: Vec<f32> =
            round.filter(|&other| other != frame).map(|other| of(&speeds[other])).collect();
        others.sort_by(f32::total_cmp);
        let usual = others.get(others.len().saturating_sub(1) / 2).copied().unwrap_or(0.0);
        // A fast move builds up and dies away. A pop has a calm step on at least one side.
        let beside = [frame - 1, frame + 1]
            .into_iter()
            .filter_map(|other| speeds.get(other))
            .map(of)
            .fold(f32::INFINITY, f32::min);
        (speed > SUDDEN * usual.max(beside)).then_some((speed, of(&limit), unit))
    };
    stands_out(|speed| speed.cm_per_s, "cm/s").or_else(|| stands_out(|speed| speed.deg_per_s, "deg/s"))
}

/// One step between stillness and stillness, as a constraint makes when it switches with a stale inverse.
fn lone_step(speeds: &[Speed], frame: usize) -> Option<Jump> {
    const LIMIT_CM_PER_S: f32 = 100.0;
    let speed = speeds[frame].cm_per_s;
    let is_still = |other: usize| speeds.get(other).is_none_or(|other| other.cm_per_s < 0.1 * speed);
    (speed > LIMIT_CM_PER_S && is_still(frame - 1) && is_still(frame + 1)).then_some((
        speed,
        LIMIT_CM_PER_S,
        "cm/s",
    ))
}

/// A bolt that cycles along the barrel.
fn is_mechanism(rig: &Rig, mover: &Mover, poses: [&Pose; 2]) -> bool {
    const LONGEST_STROKE_CM: f32 = 16.0;
    let (Some(weapon), None, Some(gun)) = (&rig.weapon, mover.side, mover.against) else { return false };
    let [from, to] =
        poses.map(|pose| rig.moved_since_idle(pose, gun).inverse().transform_point3(pose.at(mover.node)));
    let stroke = to - from;
    stroke.length() < LONGEST_STROKE_CM && stroke.cross(weapon.ahead()).length() < 0.5
}

fn fault(rig: &Rig, clip: &Clip, mover: &Mover, frame: usize, (speed, limit, unit): Jump) -> Fault {
    let (before, after) = (&clip.frames[frame - 1], &clip.frames[frame]);
    let step = speed * (after.seconds - before.seconds) as f32;
    let jump = if unit == "cm/s" { format!("jumps {step:.1} cm") } else { format!("flips {step:.0}°") };
    let centre = |pose: &Pose| {
        let pieces = rig
            .weapon
            .iter()
            .flat_map(|weapon| weapon.outlines().filter(|(_, part, _)| weapon.node_of(*part) == mover.node));
        let centres = pieces
            .map(|(node, _, bounds)| rig.moved_since_idle(pose, node).transform_point3(bounds.centre()));
        crate::math::mean(centres).filter(|_| mover.side.is_none()).unwrap_or(pose.at(mover.node))
    };
    let number = crate::math::rounded(clip.scene_frame(after.seconds) as f32, 1);
    Fault {
        check: "pop",
        rule: "pop",
        side: mover.side,
        subject: mover.subject.clone(),
        seconds: after.seconds,
        value: speed,
        limit,
        unit,
        excess: (1.0 + (speed / limit).log2()).min(4.0),
        on_screen: [before, after]
            .iter()
            .any(|sample| rig.posed(&sample.pose).eye().frames(centre(&sample.pose))),
        message: format!(
            "{} {jump} on the way to frame {number}. Look there for a stray key, a flipped quaternion or a constraint that switches.",
            mover.phrase
        ),
        node: mover.node,
        place: centre(&after.pose),
        segments: mover.segments,
        seen_pixels: None,
    }
}
