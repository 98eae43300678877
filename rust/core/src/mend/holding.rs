//! The spans in which a hand keeps still on something that it holds.

use crate::checks::hold::{MAX_CM, MAX_DEG, Placement};
use crate::findings::held_by;
use crate::math::most_by;
use crate::model::{NodeId, Pose, Posed, Rig, Side};
use std::ops::Range;

const SHORTEST_S: f64 = 0.12;

#[derive(Debug, Clone)]
pub struct Hold {
    pub frames: Range<usize>,
    pub against: NodeId,
}

pub fn holds(rig: &Rig, poses: &[Pose], fps: f64, side: Side) -> Vec<Hold> {
    let Some(weapon) = &rig.weapon else { return Vec::new() };
    let nodes: Vec<NodeId> =
        [weapon.node].into_iter().chain(weapon.parts.iter().map(|part| part.nodes[0])).collect();
    let placements = |pose: &Pose| {
        let posed = rig.posed(pose);
        nodes.iter().map(|&node| Placement::of(&posed, side, node)).collect::<Vec<_>>()
    };
    let placements: Vec<Vec<Placement>> = poses.iter().map(placements).collect();
    let still_until = |start: usize, node: usize| {
        let has_moved = |&frame: &usize| {
            let (cm, degrees) = placements[frame][node].drift_from(&placements[start][node]);
            cm > MAX_CM || degrees > MAX_DEG
        };
        (start..poses.len()).find(has_moved).unwrap_or(poses.len())
    };
    let (mut holds, mut start) = (Vec::<Hold>::new(), 0);
    while start < poses.len() {
        // A clip that starts or ends in a hold goes on with it.
        let lasts =
            |end: usize| (end - start - 1) as f64 >= SHORTEST_S * fps || start == 0 || end == poses.len();
        let still: Vec<(NodeId, usize)> = (0..nodes.len())
            .map(|node| (nodes[node], still_until(start, node)))
            .filter(|&(_, end)| lasts(end))
            .collect();
        let Some(soonest) = still.iter().map(|&(_, end)| end).min() else {
            start += 1;
            continue;
        };
        let held = held_by(&rig.posed(&poses[(start + soonest) / 2]), side);
        let Some(&(against, end)) =
            most_by(still.iter().filter(|(node, _)| held.contains(node)), |(_, end)| *end as f32)
        else {
            start = soonest;
            continue;
        };
        match holds.last_mut() {
            Some(last) if last.frames.end == start && last.against == against => last.frames.end = end,
            _ => holds.push(Hold { frames: start..end, against }),
        }
        start = end;
    }
    holds
}

/// Whether every joint of a hand lies alike in both poses, against each piece of the weapon that is near.
pub fn is_seated_alike(side: Side, poses: [&Posed; 2]) -> bool {
    const SAME_CM: f32 = 0.03;
    const NEAR_CM: f32 = 5.0;
    poses[0].rig.weapon.iter().flat_map(|weapon| weapon.outlines()).all(|(node, _, bounds)| {
        let [own, other] = poses.map(|posed| {
            let undo = posed.carried(Some(node)).inverse();
            posed.joints[side].of_hand().map(move |joint| undo.transform_point3(joint))
        });
        own.zip(other).all(|(own, other)| own.distance(other) < SAME_CM || bounds.distance(own) > NEAR_CM)
    })
}

/// The piece of the weapon on which a hand has the same place in both poses.
pub fn kept_on(rig: &Rig, side: Side, ends: [&Pose; 2]) -> Option<NodeId> {
    let (weapon, ends) = (rig.weapon.as_ref()?, ends.map(|pose| rig.posed(pose)));
    [weapon.node].into_iter().chain(weapon.parts.iter().map(|part| part.nodes[0])).find(|&node| {
        let (cm, degrees) =
            Placement::of(&ends[0], side, node).drift_from(&Placement::of(&ends[1], side, node));
        cm < MAX_CM && degrees < MAX_DEG
    })
}
