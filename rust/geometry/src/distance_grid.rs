//! Signed distances to a solid, remembered cell by cell as they are first asked for.
//!
//! A hand stays by the same few cells for most of a clip. A distance changes no faster than the point moves, so a
//! cell's rules out most points in it without a search.

use crate::{Bounds, Solid};
use glam::{UVec3, Vec3, Vec3A};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const BLOCK_CM: f32 = 1.6;
/// A solid too large for this many gets larger blocks.
const MOST_BLOCKS: f32 = 60_000.0;
const CELLS_ACROSS: u32 = 4;
/// A distance is not followed further than this, in blocks. The grid reaches half as far past the solid.
const REACH: f32 = 4.0;

/// The complement of a float's bits, so that 0 is none. Threads that race for one write the same.
#[derive(Debug, Default)]
struct Distance(AtomicU32);

#[derive(Debug, Default)]
struct Block {
    at_centre: Distance,
    cells: OnceLock<Box<[Distance]>>,
}

#[derive(Debug)]
pub struct DistanceGrid {
    bounds: Bounds,
    corner: Vec3A,
    block_cm: f32,
    size: UVec3,
    blocks: Vec<Block>,
}

impl DistanceGrid {
    pub fn new(solid: &Solid) -> Self {
        let bounds = solid.bounds();
        let size_with = |block_cm: f32| (bounds.size() / block_cm + REACH).ceil();
        let mut block_cm = BLOCK_CM;
        while size_with(block_cm).element_product() > MOST_BLOCKS {
            block_cm *= 1.25;
        }
        let (size, corner) = (size_with(block_cm).as_uvec3(), bounds.min - block_cm * REACH / 2.0);
        let blocks = (0..size.element_product()).map(|_| Block::default()).collect();
        Self { bounds, corner, block_cm, size, blocks }
    }

    /// No more than a point's signed distance to the solid that this was made for. It is rougher above `ceiling`.
    #[inline]
    pub fn least(&self, solid: &Solid, point: Vec3, ceiling: f32) -> f32 {
        let place = (Vec3A::from(point) - self.corner) / self.block_cm;
        if !(place.cmpge(Vec3A::ZERO) & place.cmplt(self.size.as_vec3a())).all() {
            return self.bounds.distance(point);
        }
        let by = |known: &Distance, centre: Vec3A| {
            if known.0.load(Relaxed) == 0 {
                known.0.store(!self.measure(solid, centre).to_bits(), Relaxed);
            }
            f32::from_bits(!known.0.load(Relaxed)) - place.distance(centre) * self.block_cm
        };
        let index =
            |at: Vec3A, size: UVec3| at.as_uvec3().dot(UVec3::new(1, size.x, size.x * size.y)) as usize;
        let (whole, across) = (place.floor(), CELLS_ACROSS as f32);
        let block = &self.blocks[index(whole, self.size)];
        let rough = by(&block.at_centre, whole + 0.5);
        if rough >= ceiling {
            return rough;
        }
        let cells =
            block.cells.get_or_init(|| (0..CELLS_ACROSS.pow(3)).map(|_| Distance::default()).collect());
        let cell = ((place - whole) * across).floor();
        by(&cells[index(cell, UVec3::splat(CELLS_ACROSS))], whole + (cell + 0.5) / across)
    }

    #[cold]
    fn measure(&self, solid: &Solid, place: Vec3A) -> f32 {
        let (point, reach) = (self.corner + place * self.block_cm, REACH * self.block_cm);
        solid.touch(point.into(), reach).map_or(reach, |touch| touch.distance)
    }
}
