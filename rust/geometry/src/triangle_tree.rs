//! Triangles in a tree: the nearest point, and what a ray meets.

use crate::box_tree::{BoxTree, Boxes};
use crate::wide::{Axis, Wide, lanes};
use crate::{Bounds, Triangle, corners};
use glam::{DVec2, UVec4, Vec3, Vec4};
use std::sync::Arc;

/// Up to four triangles. Spare lanes repeat the last.
#[derive(Debug, Clone, Copy)]
struct Packet([Wide; 3]);

/// Which triangles a packet holds.
#[derive(Debug)]
struct Leaf {
    ids: [u32; 4],
    triangles: [Triangle; 4],
    used: u32,
}

#[derive(Debug, Clone)]
pub struct TriangleTree {
    tree: BoxTree,
    packets: Vec<Packet>,
    leaves: Arc<[Leaf]>,
}

#[derive(Debug, Clone, Copy)]
pub struct Nearest {
    pub distance: f32,
    pub point: Vec3,
    pub triangle: u32,
    leaf: usize,
}

impl TriangleTree {
    pub fn new(points: &[Vec3], triangles: &[Triangle]) -> Self {
        let bounds: Vec<_> =
            triangles.iter().map(|&triangle| Bounds::of(corners(points, triangle))).collect();
        let (tree, leaves) = BoxTree::build(&bounds, 4);
        let leaves: Arc<[Leaf]> = (leaves.iter())
            .map(|items| {
                let ids = std::array::from_fn(|lane| items[lane.min(items.len() - 1)]);
                Leaf { ids, triangles: ids.map(|id| triangles[id as usize]), used: (1 << items.len()) - 1 }
            })
            .collect();
        Self { tree, packets: pack(&leaves, points), leaves }
    }

    /// The same triangles over points that have moved.
    pub fn moved(&self, points: &[Vec3]) -> Self {
        let packets = pack(&self.leaves, points);
        let tree = self.tree.refitted(|leaf| packets[leaf].boxes());
        Self { tree, packets, leaves: self.leaves.clone() }
    }

    pub fn bounds(&self) -> Bounds {
        self.tree.bounds()
    }

    /// The nearest point of the surface, if it is within `reach`.
    pub fn nearest(&self, point: Vec3, reach: f32) -> Option<Nearest> {
        let wide = Wide::splat(point);
        let mut best = None;
        self.tree.search(
            |boxes| boxes.distance_squared(wide),
            reach * reach,
            |leaf, reach_squared| {
                let offsets = self.packets[leaf].offsets_from_surface(wide);
                let least = offsets.dot(offsets).min_element();
                if least < *reach_squared {
                    *reach_squared = least;
                    best = Some((leaf, offsets));
                }
            },
        );
        best.map(|(leaf, offsets)| self.nearest_of(point, leaf, offsets))
    }

    /// The nearest point of the few triangles round another. The surface is no further than that.
    pub fn nearest_beside(&self, other: &Nearest, point: Vec3) -> Nearest {
        self.nearest_of(point, other.leaf, self.packets[other.leaf].offsets_from_surface(Wide::splat(point)))
    }

    #[inline]
    fn nearest_of(&self, point: Vec3, leaf: usize, offsets: Wide) -> Nearest {
        let squared = offsets.dot(offsets);
        let lane = squared.cmpeq(Vec4::splat(squared.min_element())).bitmask().trailing_zeros() as usize & 3;
        let (offset, triangle) = (offsets.lane(lane), self.leaves[leaf].ids[lane]);
        Nearest { distance: offset.length(), point: point - offset, triangle, leaf }
    }

    /// Triangles that a ray from the point along an axis leaves through, less those it enters through.
    pub fn net_crossings(&self, point: Vec3, ray: Axis) -> i32 {
        let (point, mut crossings) = (ray.upright(point), 0);
        self.visit(
            |boxes| boxes.upright(ray).above(point),
            |[a, b, c]| crossings += crossing(point, [ray.upright(a), ray.upright(b), ray.upright(c)]),
        );
        crossings
    }

    /// How many lengths of `direction` it is from `origin` to the first triangle below `end`, if that is under `most`.
    pub fn first_hit(&self, end: u32, origin: Vec3, direction: Vec3, most: f32) -> Option<f32> {
        let (pace, mut first) = (direction.recip().clamp(Vec3::splat(-1e20), Vec3::splat(1e20)), None);
        self.tree.search(
            |boxes| boxes.entries(origin, pace),
            most,
            |leaf, most| {
                let hits = self.packets[leaf].hits(Wide::splat(origin), Wide::splat(direction));
                for lane in lanes(hits.cmplt(Vec4::splat(*most)).bitmask() & self.leaves[leaf].below(end)) {
                    *most = most.min(hits[lane]);
                    first = Some(*most);
                }
            },
        );
        first
    }

    /// Visits four triangles at a time in each leaf that `wanted` picks, with the lanes of those below `end`.
    #[inline]
    pub fn visit_packets(
        &self,
        end: u32,
        wanted: impl Fn(&Boxes) -> u32,
        mut packet: impl FnMut(&[Wide; 3], u32),
    ) {
        self.tree.visit(wanted, |leaf| packet(&self.packets[leaf].0, self.leaves[leaf].below(end)));
    }

    /// Visits the triangles whose boxes `wanted` picks.
    #[inline]
    fn visit(&self, wanted: impl Fn(&Boxes) -> u32, mut triangle: impl FnMut([Vec3; 3])) {
        self.tree.visit(&wanted, |leaf| {
            let packet @ Packet([a, b, c]) = &self.packets[leaf];
            for lane in lanes(wanted(&packet.boxes()) & self.leaves[leaf].used) {
                triangle([a.lane(lane), b.lane(lane), c.lane(lane)]);
            }
        });
    }
}

fn pack(leaves: &[Leaf], points: &[Vec3]) -> Vec<Packet> {
    let corner = |leaf: &Leaf, corner: usize| {
        let at = |lane: usize| points[leaf.triangles[lane][corner] as usize];
        Wide::from_lanes([at(0), at(1), at(2), at(3)])
    };
    leaves.iter().map(|leaf| Packet([corner(leaf, 0), corner(leaf, 1), corner(leaf, 2)])).collect()
}

impl Leaf {
    /// The lanes in use whose triangles come before this one.
    #[inline]
    fn below(&self, end: u32) -> u32 {
        self.used & UVec4::from(self.ids).cmplt(UVec4::splat(end)).bitmask()
    }
}

impl Packet {
    #[inline]
    fn boxes(&self) -> Boxes {
        let [a, b, c] = self.0;
        Boxes::spanning(a.min(b).min(c), a.max(b).max(c))
    }

    /// How far along a ray it meets each triangle, from either side, or infinity.
    #[inline]
    fn hits(&self, origin: Wide, direction: Wide) -> Vec4 {
        /// Neighbours overlap by this share, so that no ray slips between them.
        const OVERLAP: Vec4 = Vec4::splat(1e-4);
        let [a, b, c] = self.0;
        let (normal, across) = ((b - a).cross(c - a), (a - origin).cross(direction));
        let scale = normal.dot(direction).recip();
        let (u, v) = (across.dot(c - a) * scale, across.dot(a - b) * scale);
        let along = normal.dot(a - origin) * scale;
        let is_within = u.cmpge(-OVERLAP) & v.cmpge(-OVERLAP) & (u + v).cmple(1.0 + OVERLAP);
        Vec4::select(is_within & along.cmpge(Vec4::ZERO), along, Vec4::INFINITY)
    }

    /// For each triangle, the point less the triangle's nearest point.
    #[inline]
    fn offsets_from_surface(&self, point: Wide) -> Wide {
        const TINY: Vec4 = Vec4::splat(1e-30);
        let [a, b, c] = self.0;
        let normal = (b - a).cross(c - a);
        let from_edge = |start: Wide, end: Wide| {
            let (edge, offset) = (end - start, point - start);
            let along = (offset.dot(edge) / edge.dot(edge).max(TINY)).clamp(Vec4::ZERO, Vec4::ONE);
            (offset - edge * along, edge.cross(offset).dot(normal).cmpgt(Vec4::ZERO))
        };
        let nearer = |p: Wide, q: Wide| Wide::select(p.dot(p).cmple(q.dot(q)), p, q);
        let (ab, bc, ca) = (from_edge(a, b), from_edge(b, c), from_edge(c, a));
        let from_plane = normal * ((point - a).dot(normal) / normal.dot(normal).max(TINY));
        Wide::select(ab.1 & bc.1 & ca.1, from_plane, nearer(nearer(ab.0, bc.0), ca.0))
    }
}

/// Twice the signed area of the point and an edge, seen from above. It is never 0 for an edge with length:
/// a tie is settled as if the point were nudged, so a ray through a shared edge meets exactly one face.
#[inline]
pub(super) fn side_of_edge(point: Vec3, start: Vec3, end: Vec3) -> f64 {
    let flat = |corner: Vec3| -> DVec2 { corner.truncate().as_dvec2() - point.truncate().as_dvec2() };
    let (start, end) = (flat(start), flat(end));
    let area = start.perp_dot(end);
    if area != 0.0 {
        area
    } else if start.y != end.y {
        (start.y - end.y) * 1e-100
    } else {
        (end.x - start.x) * 1e-200
    }
}

#[inline]
fn crossing(point: Vec3, [a, b, c]: [Vec3; 3]) -> i32 {
    let weights = [side_of_edge(point, b, c), side_of_edge(point, c, a), side_of_edge(point, a, b)];
    let height = weights[0] * f64::from(a.z - point.z)
        + weights[1] * f64::from(b.z - point.z)
        + weights[2] * f64::from(c.z - point.z);
    let all = |sign: f64| weights.iter().all(|weight| weight * sign > 0.0) && height * sign > 0.0;
    i32::from(all(1.0)) - i32::from(all(-1.0))
}
