//! Times the queries that this crate has its own code for, beside parry's. Run `cargo bench -p poselab-geometry`.

use glam::Vec3;
use parry3d::query::PointQuery;
use parry3d::shape::{Capsule, Segment, TriMesh};
use poselab_geometry::math::distance_to_segment;
use poselab_geometry::{Bounds, TriangleTree};
use std::hint::black_box;
use std::time::Instant;

/// The best of several runs, in nanoseconds a point.
fn timed(points: &[Vec3], mut query: impl FnMut(Vec3) -> f32) -> f64 {
    let run = |_| {
        let start = Instant::now();
        black_box(points.iter().map(|&point| query(black_box(point))).sum::<f32>());
        start.elapsed().as_secs_f64() * 1e9 / points.len() as f64
    };
    (0..9).map(run).fold(f64::MAX, f64::min)
}

fn compare(what: &str, points: &[Vec3], own: impl FnMut(Vec3) -> f32, parrys: impl FnMut(Vec3) -> f32) {
    let (own, parrys) = (timed(points, own), timed(points, parrys));
    println!("{what:32} {own:10.1} ns {parrys:10.1} ns in parry {:6.1} times", parrys / own);
}

fn main() {
    let forearm = Capsule::new(Vec3::ZERO, Vec3::Y * 25.0, 4.0);
    let (vertices, triangles) = forearm.to_trimesh(64, 64);
    let mut random = fastrand::Rng::with_seed(1);
    let mut near_surface = |_| {
        vertices[random.usize(..vertices.len())] + Vec3::new(random.f32(), random.f32(), random.f32()) - 0.5
    };
    let points: Vec<Vec3> = (0..20_000).map(&mut near_surface).collect();
    let (tree, mut mesh) =
        (TriangleTree::new(&vertices, &triangles), TriMesh::new(vertices.clone(), triangles).unwrap());

    let nearest = |point| tree.nearest(point, f32::INFINITY).map_or(0.0, |nearest| nearest.distance);
    compare("nearest point of a mesh", &points, nearest, |point| mesh.distance_to_local_point(point, false));
    let refit = |_| {
        mesh.update_vertices(|own| own.copy_from_slice(&vertices));
        0.0
    };
    compare("refit after skinning", &points[..20], |_| tree.moved(&vertices).bounds().size().x, refit);
    let (bounds, aabb) =
        (Bounds::of([Vec3::ZERO, Vec3::ONE]), parry3d::bounding_volume::Aabb::new(Vec3::ZERO, Vec3::ONE));
    compare(
        "distance to a box",
        &points,
        |point| bounds.distance(point),
        |point| aabb.distance_to_local_point(point, true),
    );
    let Segment { a, b } = black_box(forearm.segment);
    let to_segment = |point| Segment { a, b }.distance_to_local_point(point, true);
    compare("distance to a segment", &points, |point| distance_to_segment(point, a, b), to_segment);
}
