//! The arms' surface: as it is drawn, and each arm as a solid.

use crate::geometry::{Bounds, Shell, Triangle, Volume, boundary_edges, islands, shells_of, weld};
use crate::math::least_by;
use crate::model::{Limb, Pair, Pose, Scene, Segment, Side, Skinner};
use glam::{IVec3, Vec3};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// The three large parts of an arm. The palm stands for the whole hand.
pub const LIMBS: [Limb; 3] = [Limb::UpperArm, Limb::Forearm, Limb::Palm];

#[derive(Debug)]
pub struct Skin {
    /// The mesh vertex behind each point. Vertices that a seam splits are one point.
    pub vertices: Vec<u32>,
    /// Each point's segment. A body's other parts have none.
    pub segments: Vec<Option<Segment>>,
    pub triangles: Vec<Triangle>,
    /// The mesh triangle behind each of `triangles`.
    pub source_triangles: Vec<Triangle>,
    /// The point at each corner of `source_triangles`.
    pub source_points: Vec<u32>,
    pub arms: Pair<ArmSkin>,
    /// The points that neither of `arms` has.
    pub off_arms: Vec<u32>,
    /// The points round the place where each arm is cut off.
    pub sleeve_ends: Pair<Vec<u32>>,
    /// The arms have no body between them.
    pub floats: bool,
}

/// One arm, closed off at the shoulder.
#[derive(Debug)]
pub struct ArmSkin {
    /// The meshes that it comes from.
    pub meshes: Vec<usize>,
    pub vertices: Vec<u32>,
    pub segments: Vec<Segment>,
    /// The index of each point in the whole [`Skin`].
    pub skin_points: Vec<u32>,
    /// The points in small groups, each of one segment, with its most central point first.
    pub(super) patches: Vec<Vec<u32>>,
    pub shell: Shell,
    /// The points of each of [`LIMBS`].
    pub(super) limbs: [Vec<u32>; 3],
    /// By segment, the corners of every triangle that it has a corner of.
    pub(super) surrounds: [Vec<u32>; Segment::COUNT],
    /// The same for each of [`LIMBS`].
    pub(super) limb_surrounds: [Vec<u32>; 3],
    pub(super) at_idle: Volume,
}

impl Skin {
    pub fn new(
        scene: &Scene,
        idle: &Pose,
        source: &[Triangle],
        segment_of: impl Fn(u32) -> Option<Segment>,
    ) -> Self {
        let meshes = &scene.meshes;
        let skinner = Skinner::new(&scene.skeleton, meshes, idle);
        let (used, triangles) = compact(source);
        let at_idle: Vec<Vec3> = used.iter().map(|&vertex| skinner.place(vertex)).collect();
        // Two vertices that merely touch in one pose do not also meet at rest.
        let meet_at_rest =
            |a: usize, b: usize| meshes.rest[used[a] as usize].distance(meshes.rest[used[b] as usize]) < 0.01;
        let welded = weld(&at_idle, meet_at_rest);
        let (kept, triangles) =
            compact(&triangles.iter().map(|t| t.map(|corner| welded[corner as usize])).collect::<Vec<_>>());
        let vertices: Vec<u32> = kept.iter().map(|&point| used[point as usize]).collect();
        let points: Vec<Vec3> = kept.iter().map(|&point| at_idle[point as usize]).collect();
        let segments: Vec<_> = vertices.iter().map(|&vertex| segment_of(vertex)).collect();

        let arms = Pair::from_fn(|side| {
            let of_side = |corner: u32| segments[corner as usize].filter(|segment| segment.side == side);
            let own: Vec<_> = triangles
                .iter()
                .copied()
                .filter(|t| t.iter().all(|&corner| of_side(corner).is_some()))
                .collect();
            let (skin_points, own) = compact(&own);
            let points: Vec<Vec3> = skin_points.iter().map(|&point| points[point as usize]).collect();
            let shell = Shell::merged(shells_of(&points, &own));
            let segments: Vec<_> = skin_points.iter().filter_map(|&point| of_side(point)).collect();
            let own_meshes = skin_points.iter().map(|&point| meshes.mesh_of(vertices[point as usize]));
            ArmSkin {
                meshes: BTreeSet::from_iter(own_meshes).into_iter().collect(),
                patches: patches(&points, &segments),
                limbs: LIMBS.map(|limb| {
                    (0..points.len() as u32)
                        .filter(|&point| segments[point as usize].limb.or_hand() == limb)
                        .collect()
                }),
                surrounds: surrounds(&shell.triangles, |point| segments[point].index()),
                limb_surrounds: surrounds(&shell.triangles, |point| {
                    LIMBS.partition_point(|&limb| limb < segments[point].limb.or_hand())
                }),
                vertices: skin_points.iter().map(|&point| vertices[point as usize]).collect(),
                segments,
                at_idle: Volume::new(&points, &shell),
                skin_points,
                shell,
            }
        });
        let source_points = triangles.as_flattened().to_vec();
        let triangles = facing_outward(&points, triangles);
        let sleeve_ends = Pair::from_fn(|side| sleeve_end(side, &points, &triangles, &segments));
        let is_on_arm = |point: &u32| arms.0.iter().any(|arm| arm.skin_points.binary_search(point).is_ok());
        Self {
            off_arms: (0..points.len() as u32).filter(|point| !is_on_arm(point)).collect(),
            floats: floats(&points, &segments),
            vertices,
            segments,
            triangles,
            source_triangles: source.to_vec(),
            source_points,
            arms,
            sleeve_ends,
        }
    }

    pub fn is_measurable(&self) -> bool {
        self.arms.0.iter().any(|arm| arm.shell.drawn > 0)
    }
}

/// Skin that belongs to no arm is only a cap on a shoulder, unless much of it lies far from both.
fn floats(points: &[Vec3], segments: &[Option<Segment>]) -> bool {
    let labelled = || points.iter().copied().zip(segments.iter().copied());
    let arms = Side::BOTH.map(|side| {
        let own = labelled().filter(|(_, segment)| segment.is_some_and(|s| s.side == side));
        Bounds::of(own.map(|(point, _)| point))
    });
    let is_far = |point: Vec3| arms.iter().all(|bounds| bounds.distance(point) > 20.0);
    50 * labelled().filter(|&(point, segment)| segment.is_none() && is_far(point)).count() <= points.len()
}

fn patches(points: &[Vec3], segments: &[Segment]) -> Vec<Vec<u32>> {
    const PATCH_CM: f32 = 1.5;
    let mut by_cell: IndexMap<(Segment, IVec3), Vec<u32>> = IndexMap::new();
    for (index, (&point, &segment)) in points.iter().zip(segments).enumerate() {
        let size = if segment.is_hand() { PATCH_CM } else { 3.0 * PATCH_CM };
        by_cell.entry((segment, (point / size).floor().as_ivec3())).or_default().push(index as u32);
    }
    let central_first = |mut patch: Vec<u32>| {
        let centre = crate::math::mean(patch.iter().map(|&point| points[point as usize])).unwrap_or_default();
        patch.sort_by(|&a, &b| {
            points[a as usize].distance(centre).total_cmp(&points[b as usize].distance(centre))
        });
        patch
    };
    by_cell.into_values().map(central_first).collect()
}

/// For each of `N` sets of points, the corners of every triangle that has one of them.
fn surrounds<const N: usize>(triangles: &[Triangle], set_of: impl Fn(usize) -> usize) -> [Vec<u32>; N] {
    let mut all = [const { Vec::new() }; N];
    for triangle in triangles {
        triangle.iter().for_each(|&corner| all[set_of(corner as usize)].extend(triangle));
    }
    for corners in &mut all {
        corners.sort_unstable();
        corners.dedup();
    }
    all
}

/// The same triangles in the same order, each wound as its shell is. A mirrored mesh arrives inside out.
fn facing_outward(points: &[Vec3], triangles: Vec<Triangle>) -> Vec<Triangle> {
    let key = |mut triangle: Triangle| {
        triangle.sort_unstable();
        triangle
    };
    let wound = Shell::merged(shells_of(points, &triangles)).triangles;
    let wound: FxHashMap<Triangle, Triangle> =
        wound.into_iter().rev().map(|triangle| (key(triangle), triangle)).collect();
    triangles.into_iter().map(|triangle| wound.get(&key(triangle)).copied().unwrap_or(triangle)).collect()
}

/// The vertices that the triangles use, and the triangles over just those.
pub(super) fn compact(triangles: &[Triangle]) -> (Vec<u32>, Vec<Triangle>) {
    let mut used: Vec<u32> = triangles.iter().flatten().copied().collect();
    used.sort_unstable();
    used.dedup();
    let renumbered = triangles
        .iter()
        .map(|t| t.map(|corner| used.partition_point(|&other| other < corner) as u32))
        .collect();
    (used, renumbered)
}

/// The open edge of an arm that is furthest from its hand. Cuffs and gloves are open too, but covered.
fn sleeve_end(side: Side, points: &[Vec3], triangles: &[Triangle], segments: &[Option<Segment>]) -> Vec<u32> {
    let of_side = |point: usize| segments[point].filter(|segment| segment.side == side);
    let palm =
        (0..points.len()).filter(|&point| of_side(point).is_some_and(|segment| segment.limb == Limb::Palm));
    let Some(hand) = crate::math::mean(palm.map(|point| points[point])) else { return Vec::new() };
    let arm = || (0..points.len()).filter(|&point| of_side(point).is_some());
    let Some(far_end) = least_by(arm(), |&point| -points[point].distance(hand)) else { return Vec::new() };

    let edges = boundary_edges(triangles);
    let rings = islands(points.len(), edges.iter().map(|&[a, b]| [a, b, b]));
    let mut open: Vec<u32> = edges.iter().flatten().copied().collect();
    open.sort_unstable();
    open.dedup();
    // The cut may be on the clavicle's skin, a little past the arm's own.
    let at_far_end = |point: u32| {
        let place = points[point as usize];
        let is_own = segments[point as usize].is_none_or(|segment| segment.side == side);
        is_own
            && place.distance(points[far_end]) < 15.0
            && place.distance(hand) > points[far_end].distance(hand) - 4.0
    };
    let mut is_end = vec![false; points.len()];
    open.iter()
        .filter(|&&point| at_far_end(point))
        .for_each(|&point| is_end[rings[point as usize] as usize] = true);
    open.retain(|&point| {
        is_end[rings[point as usize] as usize] && points[point as usize].distance(points[far_end]) < 25.0
    });
    open
}
