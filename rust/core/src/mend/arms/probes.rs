//! Spheres that stand for an arm while it is being moved. Checks measure the real thing afterwards.

use super::shape::Shape;
use crate::math::{distance_to_segment, least_by, share_along, unit};
use crate::model::{Eye, Limb, PlacedWeapon, Rig, Side};
use glam::Vec3;

/// Obstacles further off than this are of no concern.
const NOTICED_CM: f32 = 2.5;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Place {
    /// A share of the way along the upper arm or the forearm.
    Along(Limb, f32),
    SleeveEnd,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    Weapon,
    OtherArm,
    NearPlane,
    Screen,
}

/// A sphere, and something to keep it out of.
#[derive(Debug, Clone, Copy)]
pub struct Probe {
    pub place: Place,
    pub obstacle: Obstacle,
    radius: f32,
}

pub struct Surroundings<'a> {
    pub weapon: &'a PlacedWeapon,
    pub eye: &'a Eye,
    pub other: Option<&'a Shape>,
}

pub fn probes(rig: &Rig, side: Side) -> Vec<Probe> {
    let idle = rig.posed(&rig.idle);
    let upper = [0.15, 0.45, 0.75].map(|share| (Limb::UpperArm, share));
    let lower = (0..9u8).map(|station| (Limb::Forearm, f32::from(station) / 9.0));
    let mut probes = Vec::new();
    for (limb, share) in upper.into_iter().chain(lower) {
        let Some([from, to]) = idle.joints[side].axis(limb) else { continue };
        let round = idle.skin(side).labelled().filter(|&(segment, point)| {
            segment.limb == limb && (share_along(point, from, to) - share).abs() < 0.2
        });
        let radii: Vec<f32> = round.map(|(_, point)| distance_to_segment(point, from, to)).collect();
        let radius = (1.1 * radii.iter().sum::<f32>() / radii.len().max(1) as f32).max(3.0);
        let probe = |obstacle| Probe { place: Place::Along(limb, share), obstacle, radius };
        probes.extend([Obstacle::Weapon, Obstacle::OtherArm, Obstacle::NearPlane].map(probe));
        probes.extend((share == 0.0).then(|| probe(Obstacle::Screen)));
    }
    probes.push(Probe { place: Place::SleeveEnd, obstacle: Obstacle::Screen, radius: 0.0 });
    probes
}

impl Probe {
    /// Its centre, in the space in which its obstacle keeps still.
    pub fn centre(&self, shape: &Shape) -> Vec3 {
        let centre = match self.place {
            Place::Along(Limb::UpperArm, share) => shape.shoulder.lerp(shape.elbow, share),
            Place::Along(_, share) => shape.elbow.lerp(shape.wrist, share),
            Place::SleeveEnd => shape.sleeve_end.0,
        };
        if self.obstacle == Obstacle::Weapon { centre - shape.gun } else { centre }
    }

    /// How deep it is in its obstacle, and the way out.
    pub fn depth(&self, shape: &Shape, around: &Surroundings) -> (f32, Vec3) {
        let radius = if self.place == Place::SleeveEnd { shape.sleeve_end.1 } else { self.radius };
        let centre = self.centre(shape);
        let from_point = |point: Vec3, own: f32| (centre.distance(point) - own, unit(centre - point));
        let nearest = match self.obstacle {
            Obstacle::Weapon => {
                let touch = around.weapon.touch(centre, radius + NOTICED_CM);
                touch.map(|touch| (touch.distance, touch.outward(centre)))
            }
            Obstacle::OtherArm => {
                let limbs =
                    around.other.iter().flat_map(|&&Shape { shoulder, elbow, wrist, knuckle, .. }| {
                        [(shoulder, elbow, 5.0), (elbow, wrist, 4.0), (wrist, knuckle, 4.0)]
                    });
                let gaps = limbs.map(|(a, b, own)| from_point(a.lerp(b, share_along(centre, a, b)), own));
                least_by(gaps, |gap| gap.0)
            }
            Obstacle::NearPlane => {
                let corner = around.eye.half_screen().extend(1.0).length() * around.eye.near_cm;
                Some(from_point(around.eye.position, corner))
            }
            Obstacle::Screen => {
                let (eye, half) = (around.eye, around.eye.half_screen());
                let sides =
                    [(Vec3::X, half.x), (Vec3::NEG_X, half.x), (Vec3::Z, half.y), (Vec3::NEG_Z, half.y)];
                let outward = sides.map(|(way, half)| eye.turn * unit(way - Vec3::Y * half));
                least_by(outward.map(|way| (way.dot(centre - eye.position), way)), |gap| -gap.0)
            }
        };
        nearest.map_or((-NOTICED_CM, Vec3::ZERO), |(gap, way)| (radius - gap, way))
    }
}
