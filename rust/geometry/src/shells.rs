//! From a soup of triangles to welded, outward-facing shells.

use crate::math::mean;
use crate::{area_vector, caps, corners};
use glam::{IVec3, Vec3};
use parry3d::utils::SortedPair;
use rustc_hash::{FxHashMap, FxHashSet};

pub type Triangle = [u32; 3];

/// Vertices closer than this, in cm, are one. Exporters split them at seams, with rounding noise.
pub(super) const WELD_CM: f32 = 0.002;

/// Connected triangles that agree on which side is out.
#[derive(Debug, Clone, Default)]
pub struct Shell {
    /// The mesh's own triangles, then those that cap its holes.
    pub triangles: Vec<Triangle>,
    /// How many of the triangles are the mesh's own.
    pub drawn: usize,
    /// Directed edges round the holes that stay open.
    pub rim: Vec<[u32; 2]>,
}

impl Shell {
    pub fn merged(shells: impl IntoIterator<Item = Self>) -> Self {
        let (mut all, mut caps) = (Self::default(), Vec::new());
        for shell in shells {
            all.triangles.extend(&shell.triangles[..shell.drawn]);
            caps.extend(&shell.triangles[shell.drawn..]);
            all.rim.extend(shell.rim);
        }
        all.drawn = all.triangles.len();
        all.triangles.append(&mut caps);
        all
    }
}

/// For each point, the first point that is at the same place and that `may_join` it.
pub fn weld(points: &[Vec3], may_join: impl Fn(usize, usize) -> bool) -> Vec<u32> {
    let cell = |point: Vec3| (point / (WELD_CM * 16.0)).round().as_ivec3();
    let mut cells: FxHashMap<IVec3, Vec<u32>> = FxHashMap::default();
    let first_at = |(index, &point): (usize, &Vec3)| {
        let (low, high) = (cell(point - WELD_CM), cell(point + WELD_CM));
        let near = (low.x..=high.x).flat_map(|x| {
            (low.y..=high.y).flat_map(move |y| (low.z..=high.z).map(move |z| IVec3::new(x, y, z)))
        });
        let same = |&other: &u32| {
            points[other as usize].distance(point) <= WELD_CM && may_join(other as usize, index)
        };
        let found = near.filter_map(|key| cells.get(&key)).flatten().copied().find(same);
        found.unwrap_or_else(|| {
            cells.entry(cell(point)).or_default().push(index as u32);
            index as u32
        })
    };
    points.iter().enumerate().map(first_at).collect()
}

/// For each of `count` vertices, the lowest vertex that the triangles connect it to.
pub fn islands(count: usize, triangles: impl IntoIterator<Item = Triangle>) -> Vec<u32> {
    fn root(parents: &mut [u32], mut vertex: u32) -> u32 {
        while parents[vertex as usize] != vertex {
            parents[vertex as usize] = parents[parents[vertex as usize] as usize];
            vertex = parents[vertex as usize];
        }
        vertex
    }
    let mut parents: Vec<u32> = (0..count as u32).collect();
    for triangle in triangles {
        let roots = triangle.map(|corner| root(&mut parents, corner));
        for joined in roots {
            parents[joined as usize] = roots[0].min(roots[1]).min(roots[2]);
        }
    }
    (0..count as u32).map(|vertex| root(&mut parents, vertex)).collect()
}

fn edges([a, b, c]: Triangle) -> [[u32; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

/// Drops collapsed triangles, and repeats such as the back of a double-sided face.
fn distinct(triangles: &[Triangle]) -> Vec<Triangle> {
    let mut seen = FxHashSet::default();
    let is_new = |triangle: &Triangle| {
        let mut key = *triangle;
        key.sort_unstable();
        key[0] != key[1] && key[1] != key[2] && seen.insert(key)
    };
    triangles.iter().copied().filter(is_new).collect()
}

/// How many triangles share each edge, and the first two of them.
fn faces_by_edge(triangles: &[Triangle]) -> FxHashMap<SortedPair<u32>, (usize, [usize; 2])> {
    let mut faces: FxHashMap<_, (usize, [usize; 2])> = FxHashMap::default();
    for (face, &triangle) in triangles.iter().enumerate() {
        for [a, b] in edges(triangle) {
            let (count, first) = faces.entry(SortedPair::new(a, b)).or_default();
            first[(*count).min(1)] = face;
            *count += 1;
        }
    }
    faces
}

/// Edges with a triangle on one side only.
pub fn boundary_edges(triangles: &[Triangle]) -> Vec<[u32; 2]> {
    let triangles = distinct(triangles);
    let faces = faces_by_edge(&triangles);
    triangles.into_iter().flat_map(edges).filter(|&[a, b]| faces[&SortedPair::new(a, b)].0 == 1).collect()
}

/// Splits welded triangles into shells, turns each to face outward, and caps its holes.
pub fn shells_of(points: &[Vec3], triangles: &[Triangle]) -> Vec<Shell> {
    let mut triangles = distinct(triangles);
    let faces = faces_by_edge(&triangles);
    let mut visited = vec![false; triangles.len()];
    let mut shells = Vec::new();
    for seed in 0..triangles.len() {
        if std::mem::replace(&mut visited[seed], true) {
            continue;
        }
        let (mut members, mut open) = (Vec::new(), vec![seed]);
        while let Some(face) = open.pop() {
            members.push(triangles[face]);
            for [a, b] in edges(triangles[face]) {
                // Where three or more faces meet there is no telling which two belong together.
                let (2, pair) = faces[&SortedPair::new(a, b)] else { continue };
                let other = pair[usize::from(pair[0] == face)];
                if !std::mem::replace(&mut visited[other], true) {
                    if edges(triangles[other]).contains(&[a, b]) {
                        triangles[other].swap(0, 1);
                    }
                    open.push(other);
                }
            }
        }
        face_outward(points, &mut members);
        let (rim, drawn) = (rim_of(&members), members.len());
        let mut shell = Shell { triangles: members, drawn, rim };
        caps::cap_holes(points, &mut shell);
        shells.push(shell);
    }
    shells
}

fn face_outward(points: &[Vec3], triangles: &mut [Triangle]) {
    let centre = mean(triangles.iter().flat_map(|&triangle| corners(points, triangle))).unwrap_or_default();
    let volume = |triangle: &Triangle| {
        let corners = corners(points, *triangle);
        f64::from(area_vector(corners).dot(corners[0] - centre))
    };
    if triangles.iter().map(volume).sum::<f64>() < 0.0 {
        triangles.iter_mut().for_each(|triangle| triangle.swap(0, 1));
    }
}

/// Directed edges that no edge running the other way cancels.
fn rim_of(triangles: &[Triangle]) -> Vec<[u32; 2]> {
    let mut surplus: FxHashMap<[u32; 2], i32> = FxHashMap::default();
    for [a, b] in triangles.iter().copied().flat_map(edges) {
        *surplus.entry([a.min(b), a.max(b)]).or_default() += if a < b { 1 } else { -1 };
    }
    let repeated = |([a, b], count): ([u32; 2], i32)| {
        std::iter::repeat_n(if count > 0 { [a, b] } else { [b, a] }, count.unsigned_abs() as usize)
    };
    let mut rim: Vec<_> = surplus.into_iter().flat_map(repeated).collect();
    rim.sort_unstable();
    rim
}
