//! What a hand can rest on, and a grid of distances to it that fills as it is asked.

use crate::geometry::{Touch, Volume};
use crate::model::PlacedWeapon;
use glam::{IVec3, Vec3};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

/// Distances stop here.
pub const FAR_CM: f32 = 3.5;
const SPACING_CM: f32 = 0.6;
const NODES: i32 = 96;
const UNKNOWN: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct Obstacles<'a> {
    pub weapon: &'a PlacedWeapon,
    pub other_hand: Option<&'a Volume>,
}

impl Obstacles<'_> {
    /// The nearest surface within `reach`, and whether that is the other hand's.
    pub fn touch(&self, point: Vec3, reach: f32) -> Option<(Touch, bool)> {
        let on_weapon = self.weapon.touch(point, reach);
        let reach = on_weapon.map_or(reach, |touch| touch.distance);
        let on_hand = self.other_hand.and_then(|hand| hand.touch(point, reach));
        let on_hand = on_hand.filter(|touch| touch.distance < reach).map(|touch| (touch, true));
        on_hand.or(on_weapon.map(|touch| (touch, false)))
    }
}

pub struct Field<'a> {
    pub obstacles: Obstacles<'a>,
    corner: Vec3,
    /// Threads that fill one node write the same number, so their order does not matter.
    nodes: Vec<AtomicU32>,
}

impl<'a> Field<'a> {
    pub fn new(obstacles: Obstacles<'a>, centre: Vec3) -> Self {
        let nodes = (0..NODES.pow(3)).map(|_| AtomicU32::new(UNKNOWN)).collect();
        Self { obstacles, corner: centre - SPACING_CM * NODES as f32 / 2.0, nodes }
    }

    pub fn exact(&self, point: Vec3) -> f32 {
        self.obstacles.touch(point, FAR_CM).map_or(FAR_CM, |(touch, _)| touch.distance)
    }

    /// Negative inside.
    pub fn distance(&self, point: Vec3) -> f32 {
        let place = (point - self.corner) / SPACING_CM;
        if !(place.min_element() >= 0.0 && place.max_element() < (NODES - 1) as f32) {
            return self.exact(point);
        }
        let low = place.as_ivec3();
        let share = place - low.as_vec3();
        let mix = |a: f32, b: f32, share: f32| a + (b - a) * share;
        let row = |y: i32, z: i32| {
            mix(self.node(low + IVec3::new(0, y, z)), self.node(low + IVec3::new(1, y, z)), share.x)
        };
        mix(mix(row(0, 0), row(1, 0), share.y), mix(row(0, 1), row(1, 1), share.y), share.z)
    }

    #[inline]
    fn node(&self, at: IVec3) -> f32 {
        let node = &self.nodes[(at.x + NODES * (at.y + NODES * at.z)) as usize];
        match node.load(Relaxed) {
            UNKNOWN => {
                let distance = self.exact(self.corner + at.as_vec3() * SPACING_CM);
                node.store(distance.to_bits(), Relaxed);
                distance
            }
            bits => f32::from_bits(bits),
        }
    }
}
