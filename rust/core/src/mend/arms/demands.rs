//! What one frame asks of its arms.

use super::probes::{Obstacle, Place, Probe, Surroundings};
use super::shape::{CURVES, Freedom, Limbs, Shape};
use crate::math::{least_by, share_along};
use crate::measure::anatomy::{BENT_ELBOW_DEG, Rule};
use crate::mend::edit::HandEdit;
use crate::mend::program::{Condition, Kind, Program};
use crate::mend::task::Task;
use crate::mend::wishes::Ranges;
use crate::model::{BySide, Eye, Limb, Pair, PlacedWeapon, Side};
use glam::Vec3;

/// The excess that a cm inside something counts as.
pub const PER_CM: f32 = 6.0;
const MARGIN_CM: f32 = 0.25;
/// A demand that is met by more than this is left out.
const SLACK: f32 = 14.0;
/// A forearm turned this far past its limit would take another pose to mend, and not the animator's.
const HOPELESS_DEG: f32 = 40.0;
/// One turned further than this is as wrong one way as the other.
const HALF_TURN_DEG: f32 = 165.0;

/// A number that an arm's shape gives, and that is to go down.
#[derive(Debug, Clone, Copy)]
enum Gauge {
    Angle(Rule, f32),
    Depth(Probe, Vec3),
    Short,
}

impl Gauge {
    fn read(self, shape: &Shape) -> Option<f32> {
        match self {
            Self::Angle(rule, scale) => {
                shape.rules.iter().find(|each| each.rule == rule).map(|each| each.value * scale)
            }
            Self::Depth(probe, outward) => Some(-PER_CM * outward.dot(probe.centre(shape))),
            Self::Short => Some(PER_CM * shape.short),
        }
    }
}

pub struct Demand {
    pub kind: Kind,
    pub excess: f32,
    /// It is missed by more than its margin.
    pub is_broken: bool,
    gauge: Gauge,
}

/// How deep a probe may be.
#[derive(Debug, Clone, Copy)]
struct Room {
    kept: f32,
    aim: Option<f32>,
}

pub struct FrameArms<'a> {
    task: &'a Task<'a>,
    frame: usize,
    probes: &'a BySide<Vec<Probe>>,
    hands: Pair<HandEdit>,
    limbs: BySide<Limbs>,
    pub before: BySide<Shape>,
    weapon: PlacedWeapon,
    pub eye: Eye,
    rooms: BySide<Vec<Room>>,
}

impl<'a> FrameArms<'a> {
    pub fn new(
        task: &'a Task<'a>,
        frame: usize,
        probes: &'a BySide<Vec<Probe>>,
        hands: Pair<HandEdit>,
    ) -> Self {
        let posed = task.rig.posed(task.pose(frame));
        let limbs = task.rig.arms.map(|arm| Limbs::new(&posed, arm.side));
        let before = limbs.map(|limbs| limbs.shape(task.rig, &HandEdit::default(), &[0.0; CURVES]));
        let (weapon, eye) = (PlacedWeapon::new(&posed), posed.eye());
        let rooms = task.rig.arms.map(|arm| {
            let side = arm.side;
            let (wish, around) = (
                &task.wishes[frame][side],
                Surroundings { weapon: &weapon, eye: &eye, other: before.get(side.other()) },
            );
            let room = |probe: &Probe| {
                let is_aimed_at = match (probe.obstacle, probe.place) {
                    (Obstacle::Screen, Place::SleeveEnd) => wish.hides_sleeve,
                    (Obstacle::NearPlane, _) => wish.off_near_plane,
                    (Obstacle::OtherArm, Place::Along(limb, share)) => {
                        wish.apart && (limb == Limb::UpperArm || share < 0.5)
                    }
                    _ => false,
                };
                Room {
                    kept: probe.depth(&before[side], &around).0.max(0.0),
                    aim: is_aimed_at.then_some(-MARGIN_CM),
                }
            };
            probes[side].iter().map(room).collect()
        });
        Self { task, frame, probes, hands, limbs, before, weapon, eye, rooms }
    }

    pub fn shape(&self, side: Side, row: &[f32]) -> Shape {
        self.limbs[side].shape(self.task.rig, &self.hands[side], row)
    }

    pub fn shapes(&self, row: &[f32]) -> BySide<Shape> {
        self.task.rig.arms.map(|arm| self.shape(arm.side, row))
    }

    pub fn has_to_clear(&self, side: Side) -> bool {
        let mut rooms = self.probes[side].iter().zip(&self.rooms[side]);
        rooms.any(|(probe, room)| probe.obstacle == Obstacle::Weapon && room.aim.is_some())
    }

    /// Learns that, with the values in `row`, a limb is really `excess` cm too deep in the weapon at `point`.
    pub fn tighten(&mut self, side: Side, row: &[f32], limb: Limb, point: Vec3, excess: f32) {
        /// The elbow is not asked to travel further than this for one dent. Near the wrist it has no leverage.
        const FURTHEST_CM: f32 = 15.0;
        let (shape, shapes) = (self.shape(side, row), self.shapes(row));
        if limb == Limb::Forearm
            && excess + 0.5 > FURTHEST_CM * (1.0 - share_along(point, shape.elbow, shape.wrist))
        {
            return;
        }
        let around = Surroundings { weapon: &self.weapon, eye: &self.eye, other: shapes.get(side.other()) };
        let own =
            || self.probes[side].iter().enumerate().filter(|(_, probe)| probe.obstacle == Obstacle::Weapon);
        let nearest = least_by(own(), |(_, probe)| probe.centre(&shape).distance(point - shape.gun))
            .map(|(index, _)| index);
        for (index, probe) in own() {
            let (depth, room) = (probe.depth(&shape, &around).0, &mut self.rooms[side][index]);
            let is_beside = probe.centre(&shape).distance(point - shape.gun) < 10.0;
            let aim = match depth - excess - MARGIN_CM {
                aim if Some(index) == nearest => aim.max(-2.0),
                aim if depth > 0.0 && is_beside && !matches!(probe.place, Place::Along(_, 0.8..)) => {
                    aim.max(0.0)
                }
                _ => continue,
            };
            room.aim = Some(room.aim.map_or(aim, |earlier| earlier.min(aim)));
        }
    }

    pub fn demands(&self, side: Side, shape: &Shape, other: Option<&Shape>) -> Vec<Demand> {
        let (mut demands, wish) = (Vec::new(), &self.task.wishes[self.frame][side]);
        let mut add = |kind, excess: f32, margin: f32, gauge| {
            demands.extend((excess > -SLACK).then_some(Demand {
                kind,
                excess,
                is_broken: excess > margin,
                gauge,
            }));
        };
        for now in &shape.rules {
            let before = Gauge::Angle(now.rule, 1.0).read(&self.before[side]);
            let wrung = before.filter(|_| now.rule == Rule::ForearmRotation).map_or(0.0, f32::abs);
            if wrung > HALF_TURN_DEG {
                continue;
            }
            let (ranges, scale) =
                (Ranges::new(now, before, wish), if now.rule == Rule::ElbowHeight { 2.5 } else { 1.0 });
            for (end, sign) in [(0, -scale), (1, scale)] {
                let (gauge, past) = (Gauge::Angle(now.rule, sign), |bound: f32| sign * (now.value - bound));
                let rounding = if now.rule == Rule::ElbowHeight { 0.04 } else { 0.45 };
                let limit = past([now.least, now.most][end]) - scale * rounding;
                let kept = past(ranges.kept[end]);
                // A nearly straight arm has no rotation to judge, so it may stay straight instead.
                let bend = Gauge::Angle(Rule::ElbowBend, 1.0);
                let unbending =
                    bend.read(shape).filter(|_| before.is_none()).map(|bend| bend - BENT_ELBOW_DEG + 1.5);
                if let Some(excess) = unbending.filter(|&excess| excess < kept) {
                    add(Kind::FIRM, excess, 1.5, bend);
                    continue;
                }
                add(Kind::FIRM, kept, (kept - limit).max(0.3), gauge);
                ranges
                    .aim
                    .filter(|_| wrung < now.most.min(180.0) + HOPELESS_DEG)
                    .into_iter()
                    .for_each(|aim| add(Kind::Wish, past(aim[end]), past(aim[end]) - limit, gauge));
            }
        }
        add(Kind::Wall(40.0), PER_CM * (shape.short - self.before[side].short.max(-0.15)), 0.9, Gauge::Short);
        let around = Surroundings { weapon: &self.weapon, eye: &self.eye, other };
        for (probe, room) in self.probes[side].iter().zip(&self.rooms[side]) {
            let (depth, outward) = probe.depth(shape, &around);
            let gauge = Gauge::Depth(*probe, outward);
            match (probe.obstacle, probe.place) {
                // An elbow that rises into view changes the picture, but is no fault.
                (Obstacle::Screen, Place::Along(..)) => {
                    add(Kind::Wall(0.01), PER_CM * (depth - room.kept), f32::MAX, gauge)
                }
                (_, Place::Along(Limb::Forearm, 0.7..)) => {
                    add(Kind::Wall(0.1), PER_CM * (depth - room.kept), f32::MAX, gauge)
                }
                _ => add(Kind::Wall(3.0), PER_CM * (depth - room.kept), PER_CM * 0.5, gauge),
            }
            room.aim
                .into_iter()
                .for_each(|aim| add(Kind::Wish, PER_CM * (depth - aim), PER_CM * MARGIN_CM * 0.8, gauge));
        }
        demands
    }

    /// The demands on one arm as they are near the program's present values, and how its joints then move.
    pub fn linearised(&self, side: Side, program: &Program, shapes: &BySide<Shape>) -> Linearised {
        let (first, shape) = (self.frame * CURVES, &shapes[side]);
        let mut nudged: Vec<(usize, f32, Shape)> = Vec::new();
        for freedom in [Freedom::Swing, Freedom::Slide, Freedom::Turn, Freedom::Gun] {
            for curve in freedom.curves(side).filter(|curve| program.free[first + curve]) {
                let (mut row, nudge) = (program.row(self.frame).to_vec(), 0.01 * freedom.unit());
                row[curve] += nudge;
                nudged.push((first + curve, nudge, self.shape(side, &row)));
            }
        }
        let condition = |demand: Demand| {
            let value = demand.gauge.read(shape)?;
            let slope = |(index, nudge, shape): &(usize, f32, Shape)| {
                // An angle that goes past 180 comes back from the other end.
                let change =
                    demand.gauge.read(shape).map(|other| other - value).filter(|change| change.abs() < 90.0);
                (*index, change.unwrap_or(0.0) / nudge)
            };
            Some(Condition::new(
                demand.kind,
                demand.excess,
                nudged.iter().map(slope).collect(),
                &program.values,
            ))
        };
        let demands =
            if nudged.is_empty() { Vec::new() } else { self.demands(side, shape, shapes.get(side.other())) };
        let motion = |joint: fn(&Shape) -> Vec3| JointMotion {
            at: joint(shape),
            slopes: nudged
                .iter()
                .map(|(index, nudge, moved)| (*index, (joint(moved) - joint(shape)) / nudge))
                .collect(),
        };
        Linearised {
            conditions: demands.into_iter().filter_map(condition).collect(),
            joints: [
                motion(|shape| shape.shoulder),
                motion(|shape| shape.elbow),
                motion(|shape| shape.wrist),
            ],
        }
    }
}

pub struct Linearised {
    pub conditions: Vec<Condition>,
    /// Shoulder, elbow and wrist.
    pub joints: [JointMotion; 3],
}

pub struct JointMotion {
    pub at: Vec3,
    /// By the index of the value.
    pub slopes: Vec<(usize, Vec3)>,
}
