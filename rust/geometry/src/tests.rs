use super::*;
use glam::{Quat, vec3};
use parry3d::query::{PointQuery, Ray, RayCast};
use parry3d::shape::{Ball, Cuboid};

const HALF: Vec3 = vec3(6.0, 4.0, 7.0);

fn cuboid(half: Vec3) -> (Vec<Vec3>, Vec<Triangle>) {
    Cuboid::new(half).to_trimesh()
}

fn box_distance(point: Vec3) -> f32 {
    let outside = point.abs() - HALF;
    outside.max(Vec3::ZERO).length() + outside.max_element().min(0.0)
}

fn random_points(count: usize, spread: f32) -> Vec<Vec3> {
    let mut random = fastrand::Rng::with_seed(7);
    (0..count).map(|_| (vec3(random.f32(), random.f32(), random.f32()) * 2.0 - 1.0) * spread).collect()
}

fn assert_is_the_box(points: &[Vec3], triangles: &[Triangle]) {
    let solid = Solid::from_soup(points, triangles);
    // Whole-number points send rays exactly through edges and corners.
    for point in random_points(2000, 9.0).into_iter().flat_map(|point| [point, point.round()]) {
        let found = solid.touch(point, f32::INFINITY).unwrap().distance;
        assert!((found - box_distance(point)).abs() < 1e-3, "{point}: {found}");
    }
}

fn without_faces(normals: &[Vec3]) -> (Vec<Vec3>, Vec<Triangle>) {
    let (points, mut triangles) = cuboid(HALF);
    triangles.retain(|&t| normals.iter().all(|n| area_vector(corners(&points, t)).normalize().dot(*n) < 0.9));
    assert_eq!(triangles.len(), 12 - 2 * normals.len());
    (points, triangles)
}

#[test]
fn clean_box() {
    let (points, triangles) = cuboid(HALF);
    assert_is_the_box(&points, &triangles);
}

#[test]
fn missing_faces_change_no_depth() {
    for missing in [&[Vec3::Z][..], &[Vec3::Z, Vec3::X], &[Vec3::Z, Vec3::NEG_Z]] {
        let (points, triangles) = without_faces(missing);
        assert_is_the_box(&points, &triangles);
    }
}

#[test]
fn flipped_normals_change_no_depth() {
    for every in [1, 2, 5] {
        let (points, mut triangles) = cuboid(HALF);
        triangles.iter_mut().step_by(every).for_each(|triangle| triangle.swap(0, 1));
        assert_is_the_box(&points, &triangles);
    }
}

#[test]
fn split_seams_change_no_depth() {
    let (points, triangles) = cuboid(HALF);
    let split: Vec<_> = triangles.iter().flat_map(|&triangle| corners(&points, triangle)).collect();
    assert_is_the_box(
        &split,
        &(0..12).map(|face| [face * 3, face * 3 + 1, face * 3 + 2]).collect::<Vec<_>>(),
    );
}

#[test]
fn buried_and_doubled_shells_change_no_depth() {
    for half in [HALF * 0.8, HALF] {
        let ((mut points, mut triangles), (inner, more)) = (cuboid(HALF), cuboid(half));
        triangles.extend(more.iter().map(|triangle| triangle.map(|corner| corner + points.len() as u32)));
        points.extend(inner);
        assert_is_the_box(&points, &triangles);
    }
}

#[test]
fn a_sliver_on_an_edge_leaves_no_rim() {
    let (mut points, mut triangles) = cuboid(HALF);
    let [a, b, _] = triangles[0];
    triangles.push([a, b, points.len() as u32]);
    points.push(points[a as usize].midpoint(points[b as usize]));
    assert!(shells_of(&points, &triangles).iter().all(|shell| shell.rim.is_empty()));
    assert_is_the_box(&points, &triangles);
}

#[test]
fn a_single_sided_ring_is_not_filled() {
    let (points, triangles) = without_faces(&[Vec3::Z, Vec3::NEG_Z]);
    let ring: Vec<_> = points.iter().map(|point| *point * vec3(1.0, 1.0, 0.1)).collect();
    let found = Solid::from_soup(&ring, &triangles).touch(Vec3::ZERO, f32::INFINITY).unwrap();
    assert!((found.distance - HALF.y).abs() < 1e-4);
}

#[test]
fn winding_of_an_open_shell_is_its_solid_angle() {
    let (points, triangles) = without_faces(&[Vec3::Z, Vec3::X, Vec3::NEG_Y]);
    assert_winding_is_the_solid_angle(&points, &triangles, boundary_edges(&triangles), 1e-4);
}

#[test]
fn a_long_wavy_rim_gives_the_same_winding() {
    const EDGES: u32 = 600;
    let corner = |corner: u32| {
        let angle = corner as f32 / EDGES as f32 * std::f32::consts::TAU;
        vec3(6.0 * angle.cos(), 5.0 * angle.sin(), (7.0 * angle).sin())
    };
    let rim: Vec<_> = (0..EDGES).map(|corner| [corner, (corner + 1) % EDGES]).collect();
    let cone: Vec<_> = rim.iter().map(|&[from, to]| [from, to, EDGES]).collect();
    for height in [4.0, 30.0] {
        let points: Vec<_> = (0..EDGES).map(corner).chain([Vec3::Z * height]).collect();
        assert_winding_is_the_solid_angle(&points, &cone, rim.clone(), 2e-3);
    }
}

fn assert_winding_is_the_solid_angle(
    points: &[Vec3],
    triangles: &[Triangle],
    rim: Vec<[u32; 2]>,
    within: f64,
) {
    let volume = Volume::new(points, &Shell { drawn: triangles.len(), triangles: triangles.to_vec(), rim });
    for point in random_points(500, 9.0) {
        let solid_angle = |&triangle: &Triangle| {
            let [a, b, c] = corners(points, triangle).map(|corner| (corner - point).as_dvec3().normalize());
            2.0 * a.dot(b.cross(c)).atan2(1.0 + a.dot(b) + b.dot(c) + c.dot(a))
        };
        let expected = triangles.iter().map(solid_angle).sum::<f64>() / (4.0 * std::f64::consts::PI);
        assert!((f64::from(volume.winding(point)) - expected).abs() < within, "{point}");
    }
}

#[test]
fn nearest_agrees_with_parry_after_a_refit() {
    let (points, triangles) = Ball::new(5.0).to_trimesh(24, 16);
    let moved: Vec<_> =
        points.iter().map(|p| Quat::from_rotation_z(p.y * 0.2) * (*p * vec3(1.5, 1.0, 0.5))).collect();
    let tree = TriangleTree::new(&points, &triangles).moved(&moved);
    for point in random_points(300, 9.0) {
        let to_triangle = |&triangle: &Triangle| {
            parry3d::shape::Triangle::from(corners(&moved, triangle)).distance_to_local_point(point, true)
        };
        let expected = triangles.iter().map(to_triangle).fold(f32::INFINITY, f32::min);
        assert!((tree.nearest(point, f32::INFINITY).unwrap().distance - expected).abs() < 1e-3);
    }
}

#[test]
fn lowest_along_a_segment_agrees_with_fine_sampling() {
    let (points, triangles) = cuboid(HALF);
    let solid = Solid::from_soup(&points, &triangles);
    for ends in random_points(400, 14.0).chunks(2) {
        let samples = (0..=5000).map(|step| box_distance(ends[0].lerp(ends[1], step as f32 / 5000.0)));
        let expected = samples.fold(3.0, f32::min);
        let touch = |point: Vec3, reach: f32, is_outside: bool| {
            assert!(!is_outside || box_distance(point) > 0.0);
            solid.touch(point, reach)
        };
        let found = lowest_along(ends[0], ends[1], 3.0, touch, |t| t.distance);
        assert!((found.map_or(3.0, |(_, touch)| touch.distance) - expected).abs() < 0.015);
    }
}

#[test]
fn surface_samples_leave_no_gap() {
    let (points, triangles) = cuboid(HALF);
    let samples = SurfaceSamples::new(&points, &triangles);
    for point in random_points(200, 4.0).into_iter().map(|point| point.with_z(HALF.z)) {
        let mut nearest = f32::INFINITY;
        samples.descend(|Samples { central: sample, radius, .. }, ()| {
            nearest = nearest.min(sample.distance(point));
            (sample.distance(point) - radius < nearest).then_some(())
        });
        assert!(nearest < 0.25, "{point}: {nearest}");
    }
}

#[test]
fn the_samples_within_a_ball_cover_it_on_faces_far_longer_than_it() {
    let (half, centre, reach) = (Vec3::new(60.0, 0.3, 0.3), Vec3::new(17.0, 0.0, 0.3), 2.0);
    let (points, triangles) = cuboid(half);
    let mut all = Vec::new();
    SurfaceSamples::within(&points, &triangles, |at, radius| at.distance(centre) <= reach + radius).descend(
        |samples, ()| {
            all.push(samples.central);
            Some(())
        },
    );
    assert!(all.iter().all(|sample| sample.distance(centre) <= reach));
    for point in (-17..=17).map(|step| centre + Vec3::X * 0.1 * step as f32) {
        assert!(all.iter().any(|sample| sample.distance(point) < 0.25), "{point}");
    }
}

#[test]
fn a_distance_grid_never_overstates_and_is_close_under_its_ceiling() {
    let (points, triangles) = cuboid(HALF);
    let solid = Solid::from_soup(&points, &triangles);
    let grid = DistanceGrid::new(&solid);
    for point in random_points(4000, 14.0) {
        let (least, exact) = (grid.least(&solid, point, 1.0), box_distance(point));
        assert!(least <= exact + 1e-3, "{point}: {least} > {exact}");
        assert!(least >= exact.min(1.0) - 0.7, "{point}: {least} < {exact}");
    }
}

#[test]
fn a_ray_meets_a_box_where_parry_says() {
    let (points, triangles) = cuboid(HALF);
    let (solid, exact, mut hits) = (Solid::from_soup(&points, &triangles), Cuboid::new(HALF), 0);
    let ends = random_points(2000, 12.0);
    // Rays along an axis have no pace across it.
    let along_axes = ends.iter().map(|&from| [from, from.with_y(-from.y)]);
    for [from, to] in ends.windows(2).map(|pair| [pair[0], pair[1]]).chain(along_axes) {
        let expected = exact.cast_local_ray(&Ray::new(from, to - from), 1e6, false).filter(|&at| at < 1.0);
        match (solid.first_hit(from, to - from, 1.0), expected) {
            (Some(found), Some(expected)) => assert!((found - expected).abs() < 1e-3, "{from} to {to}"),
            (found, expected) => assert_eq!(found, expected, "{from} to {to}"),
        }
        hits += usize::from(expected.is_some());
    }
    assert!(hits > 1000);
}

#[test]
fn a_ray_passes_through_a_missing_face() {
    let (points, triangles) = without_faces(&[Vec3::Z]);
    let found = Solid::from_soup(&points, &triangles).first_hit(Vec3::Z * 10.0, Vec3::NEG_Z, 100.0);
    assert_eq!(found, Some(10.0 + HALF.z));
}
