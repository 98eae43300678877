//! Queries on triangle meshes that may be open, overlapping or inside out, and a depth rasteriser.

mod bounds;
mod box_tree;
mod caps;
mod capsule;
mod distance_grid;
pub mod math;
mod raster;
mod rim;
mod shells;
mod solid;
mod surface_samples;
mod triangle_tree;
mod wide;

pub use bounds::Bounds;
pub use box_tree::Boxes;
pub use capsule::lowest_along;
pub use distance_grid::DistanceGrid;
pub use raster::Raster;
pub use shells::{Shell, Triangle, boundary_edges, islands, shells_of, weld};
pub use solid::{Solid, Touch, Volume};
pub use surface_samples::{Samples, SurfaceSamples};
pub use triangle_tree::{Nearest, TriangleTree};
pub use wide::{Wide, lanes};

use glam::Vec3;

pub fn corners(points: &[Vec3], triangle: Triangle) -> [Vec3; 3] {
    triangle.map(|corner| points[corner as usize])
}

/// The triangle's normal, as long as its area.
pub fn area_vector([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(c - a) * 0.5
}

#[cfg(test)]
mod tests;
