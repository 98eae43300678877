//! The things whose motion is watched: the weapon, its parts, and the joints of the arms.

use super::{Blame, BodyPart, Fault, Inspection};
use crate::geometry::Bounds;
use crate::math::{mean, rotation_of};
use crate::model::{NodeId, Pose, Posed, Rig, Segments, Side};
use glam::{Affine3A, Quat, Vec3};
use std::collections::BTreeSet;

/// Of a round in its chamber, less than this shows.
const LEAST_SEEN_CM: f32 = 2.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Weapon,
    Hand,
    /// An elbow or a shoulder.
    Arm,
    Digit,
    Part,
}

#[derive(Debug, Clone)]
pub struct Mover {
    pub kind: Kind,
    pub subject: String,
    /// As a sentence starts with it.
    pub phrase: String,
    pub side: Option<Side>,
    pub node: NodeId,
    /// It is watched against this node, so that it does not repeat that node's faults.
    pub against: Option<NodeId>,
    segments: Segments,
    /// The point of it that is watched, at idle.
    point: Vec3,
}

/// The nodes whose keys move these. What carries the eye is left out.
pub fn moving_nodes(rig: &Rig, moved: impl IntoIterator<Item = NodeId>) -> Vec<NodeId> {
    let mut nodes = BTreeSet::from_iter(moved.into_iter().flat_map(|node| rig.skeleton.attachment(node)));
    for arm in rig
        .arms
        .iter()
        .filter(|arm| nodes.contains(&arm.hand) || nodes.contains(&arm.root()))
        .collect::<Vec<_>>()
    {
        nodes.extend(
            [arm.upper, arm.lower, Some(arm.hand)].into_iter().flatten().chain(arm.twists.iter().copied()),
        );
    }
    nodes.retain(|&node| rig.eye.follows.is_none_or(|eye| !rig.skeleton.hangs_from(eye, node)));
    nodes.into_iter().collect()
}

impl Mover {
    /// The nodes to change for a fault of its motion. With the weapon go both arms.
    pub fn nodes(&self, rig: &Rig) -> Vec<NodeId> {
        let hands = rig.arms.iter().map(|arm| arm.hand).filter(|_| self.kind == Kind::Weapon);
        let mut nodes = moving_nodes(rig, hands.chain([self.node]));
        let carries = |node: NodeId, other: NodeId| rig.skeleton.hangs_from(other, node);
        match (self.against, self.side.and_then(|side| rig.arms.get(side.other()))) {
            (Some(against), _) => nodes.retain(|&node| carries(node, self.node) && !carries(node, against)),
            (None, _) if self.kind == Kind::Part => nodes.retain(|&node| node == self.node),
            (None, Some(other)) if rig.weapon.is_some() => nodes.retain(|&node| !carries(node, other.hand)),
            _ => {}
        }
        nodes
    }

    /// Each comes before those that it drags along.
    pub fn all(rig: &Rig) -> Vec<Self> {
        let mover = |kind, subject: String, phrase: String, node: NodeId| {
            let pieces = rig.weapon.iter().flat_map(|weapon| {
                weapon.outlines().filter(move |(_, part, _)| weapon.node_of(*part) == node)
            });
            let centre = mean(pieces.map(|(_, _, bounds)| bounds.centre()));
            let point =
                centre.filter(|_| matches!(kind, Kind::Weapon | Kind::Part)).unwrap_or(rig.idle.at(node));
            Self { kind, subject, phrase, side: None, node, against: None, segments: Segments::NONE, point }
        };
        let weapon =
            rig.weapon.iter().map(|own| mover(Kind::Weapon, "weapon".into(), "The weapon".into(), own.node));
        let mut movers = Vec::from_iter(weapon);
        for arm in rig.arms.iter() {
            let side = arm.side;
            let joints = [("hand", Some(arm.hand)), ("elbow", arm.above_wrist()), ("shoulder", arm.upper)];
            for (name, node) in joints.into_iter().filter_map(|(name, node)| Some((name, node?))) {
                let (kind, segments) = match Segments::hand(side) {
                    hand if node == arm.hand => (Kind::Hand, hand),
                    hand => (Kind::Arm, Segments::of_side(side).without(hand)),
                };
                let plain =
                    mover(kind, format!("{name}_{side}"), format!("The {} {name}", side.word()), node);
                movers.push(Self { side: Some(side), segments, ..plain });
            }
            for digit in &arm.digits {
                let part = BodyPart::digit(side, digit.digit);
                let plain =
                    mover(Kind::Digit, part.subject(), format!("The {}", part.phrase()), digit.last());
                movers.push(Self {
                    side: Some(side),
                    segments: part.segments(),
                    against: Some(arm.hand),
                    ..plain
                });
            }
        }
        for part in rig.weapon.iter().flat_map(|weapon| &weapon.parts) {
            let phrase = format!("The part '{}'", part.name);
            movers.push(Self {
                against: part.of,
                ..mover(Kind::Part, part.name.clone(), phrase, part.nodes[0])
            });
        }
        movers
    }

    /// Whether a fault of `other` at the same moment accounts for this one's.
    pub fn is_dragged_by(&self, other: &Self) -> bool {
        match (self.kind, other.kind) {
            (Kind::Hand | Kind::Arm | Kind::Part, Kind::Weapon) | (Kind::Part, Kind::Hand) => true,
            (Kind::Arm, Kind::Hand | Kind::Arm) => self.side == other.side,
            _ => false,
        }
    }

    pub fn is_shown(&self, rig: &Rig, pose: &Pose) -> bool {
        match (self.side, &rig.weapon) {
            (Some(side), _) => rig.shows_arm(pose, side),
            (None, weapon) => weapon.as_ref().is_none_or(|weapon| {
                let is_shown = |node: NodeId| weapon.shows(rig, pose, weapon.part_on(node));
                is_shown(self.node) && self.against.is_none_or(is_shown)
            }),
        }
    }

    pub fn centre(&self, posed: &Posed) -> Vec3 {
        posed.carried(Some(self.node)).transform_point3(self.point)
    }

    /// Its position and rotation against its own reference, or else against the eye, as if that were at idle.
    pub fn place(&self, rig: &Rig, pose: &Pose) -> (Vec3, Quat) {
        let reference = self.against.or(rig.eye.follows).map(|node| rig.moved_since_idle(pose, node));
        let motion =
            reference.unwrap_or(Affine3A::IDENTITY).inverse() * rig.moved_since_idle(pose, self.node);
        (motion.transform_point3(self.point), rotation_of(motion.matrix3))
    }

    /// A place on it that the eye sees.
    pub fn seen(&self, inspection: &Inspection) -> Option<Vec3> {
        let posed = inspection.posed;
        if !self.is_shown(posed.rig, posed.pose) {
            return None;
        }
        match (self.kind, self.side, &posed.rig.weapon) {
            (Kind::Hand, Some(side), _) => inspection.seen_of_hand(side),
            (_, Some(_), _) => {
                let axes = self.segments.iter().filter_map(|segment| posed.axis(segment));
                let points = axes.map(|[from, to]| from.midpoint(to));
                inspection.first_seen([self.centre(posed)].into_iter().chain(points), self.segments)
            }
            (_, None, weapon) => {
                let part = weapon.as_ref()?.part_on(self.node);
                let pieces = posed.weapon().pieces.iter().filter(|piece| piece.part == part);
                let seen = inspection.shown(pieces.flat_map(|piece| piece.spread_points()), 0.3);
                let is_made_out = Bounds::of(seen.iter().copied()).size().max_element() > LEAST_SEEN_CM;
                let middle = mean(seen.iter().copied()).filter(|_| is_made_out)?;
                crate::math::least_by(seen, |point| point.distance(middle))
            }
        }
    }

    /// A fault of its motion, with what it is about and where it is seen filled in.
    pub fn fault(&self, inspection: &Inspection) -> Fault {
        let seen = self.seen(inspection);
        Fault {
            side: self.side,
            subject: self.subject.clone(),
            seconds: inspection.moment.seconds,
            on_screen: seen.is_some(),
            node: self.node,
            place: seen.unwrap_or(self.centre(inspection.posed)),
            segments: self.segments,
            blame: Blame::Motion,
            ..Fault::default()
        }
    }
}
