//! A bounding volume hierarchy with four children a node, tested in one SIMD step.
//!
//! parry's tree has two children a node and one triangle a leaf. Queries here run by the thousand on every
//! frame, and the skin's tree is refitted as often, so this one is four wide throughout.

use crate::Bounds;
use crate::wide::{Axis, Wide, lanes};
use arrayvec::ArrayVec;
use glam::{Vec3, Vec3A, Vec4};

const LEAF: u32 = 1 << 31;
const NONE: u32 = u32::MAX;
/// Below this depth a split halves the items, which bounds the tree's height and so the stack.
const UNEVEN_LEVELS: usize = 16;
const STACK: usize = 96;

/// The four boxes of one node. An unused lane is inside out, so it meets nothing.
#[derive(Debug, Clone, Copy)]
pub struct Boxes {
    min: Wide,
    max: Wide,
}

impl Boxes {
    #[inline]
    fn new([a, b, c, d]: [Bounds; 4]) -> Self {
        Self {
            min: Wide::from_lanes([a.min.into(), b.min.into(), c.min.into(), d.min.into()]),
            max: Wide::from_lanes([a.max.into(), b.max.into(), c.max.into(), d.max.into()]),
        }
    }

    #[inline]
    pub(super) fn spanning(min: Wide, max: Wide) -> Self {
        Self { min, max }
    }

    #[inline]
    fn union(&self) -> Bounds {
        let (min, max) = (self.min, self.max);
        Bounds {
            min: Vec3A::new(min.x.min_element(), min.y.min_element(), min.z.min_element()),
            max: Vec3A::new(max.x.max_element(), max.y.max_element(), max.z.max_element()),
        }
    }

    /// In each lane, the union of one of these.
    #[inline]
    fn unions([a, b, c, d]: [Self; 4]) -> Self {
        Self {
            min: Wide::across_lanes([a.min, b.min, c.min, d.min], Vec4::min),
            max: Wide::across_lanes([a.max, b.max, c.max, d.max], Vec4::max),
        }
    }

    #[inline]
    pub(super) fn distance_squared(&self, point: Wide) -> Vec4 {
        let outside = (self.min - point).max(point - self.max).max(Wide::default());
        outside.dot(outside)
    }

    /// How far along a ray each box starts, or infinity. `pace` has the reciprocals of the ray's direction.
    #[inline]
    pub(super) fn entries(&self, origin: Vec3, pace: Vec3) -> Vec4 {
        let slab = |min: Vec4, max: Vec4, origin: f32, pace: f32| {
            let (near, far) = if pace < 0.0 { (max, min) } else { (min, max) };
            ((near - origin) * pace, (far - origin) * pace)
        };
        let (x, y, z) = (
            slab(self.min.x, self.max.x, origin.x, pace.x),
            slab(self.min.y, self.max.y, origin.y, pace.y),
            slab(self.min.z, self.max.z, origin.z, pace.z),
        );
        let (entry, exit) = (x.0.max(y.0).max(z.0).max(Vec4::ZERO), x.1.min(y.1).min(z.1));
        // The box of a flat face has no thickness to spare for rounding.
        Vec4::select(entry.cmple(exit * 1.00001), entry, Vec4::INFINITY)
    }

    /// The boxes turned so that an axis becomes Z.
    #[inline]
    pub(super) fn upright(&self, axis: Axis) -> Self {
        let turned = |Wide { x, y, z }| {
            let [x, y, z] = axis.last([x, y, z]);
            Wide { x, y, z }
        };
        Self { min: turned(self.min), max: turned(self.max) }
    }

    /// The lanes whose box holds the point.
    #[inline]
    pub fn containing(&self, point: Vec3) -> u32 {
        self.above(point) & self.min.z.cmple(Vec4::splat(point.z)).bitmask()
    }

    /// The lanes whose box a ray from the point along +Z meets.
    #[inline]
    pub fn above(&self, point: Vec3) -> u32 {
        let (p, min, max) = (Wide::splat(point), self.min, self.max);
        (min.x.cmple(p.x) & max.x.cmpge(p.x) & min.y.cmple(p.y) & max.y.cmpge(p.y) & max.z.cmpge(p.z))
            .bitmask()
    }

    /// The lanes whose box reaches the side of a plane where `plane · (point, 1)` is not negative.
    #[inline]
    pub fn reaching(&self, plane: Vec4) -> u32 {
        let reach = |min: Vec4, max: Vec4, normal: f32| (if normal < 0.0 { min } else { max }) * normal;
        let (min, max) = (self.min, self.max);
        let furthest =
            reach(min.x, max.x, plane.x) + reach(min.y, max.y, plane.y) + reach(min.z, max.z, plane.z);
        (furthest.cmpge(Vec4::splat(-plane.w)) & min.x.cmple(max.x)).bitmask()
    }
}

#[derive(Debug, Clone)]
struct Node {
    boxes: Boxes,
    children: [u32; 4],
}

/// Parents come before their children.
#[derive(Debug, Clone)]
pub struct BoxTree {
    nodes: Vec<Node>,
}

impl BoxTree {
    /// A tree over items with these bounds, and the items of each leaf, at most `leaf_size` of them.
    pub fn build(bounds: &[Bounds], leaf_size: usize) -> (Self, Vec<Vec<u32>>) {
        let mut builder = Builder { bounds, leaf_size, nodes: Vec::new(), leaves: Vec::new() };
        builder.node(&mut (0..bounds.len() as u32).collect::<Vec<_>>(), 0);
        (Self { nodes: builder.nodes }, builder.leaves)
    }

    pub fn bounds(&self) -> Bounds {
        self.nodes[0].boxes.union()
    }

    /// The same tree round leaves that have moved.
    pub fn refitted(&self, leaf_boxes: impl Fn(usize) -> Boxes) -> Self {
        let (mut nodes, empty) = (self.nodes.clone(), Boxes::new([Bounds::EMPTY; 4]));
        for index in (0..nodes.len()).rev() {
            let mut boxes = [empty; 4];
            for (boxes, &child) in boxes.iter_mut().zip(&nodes[index].children) {
                match child {
                    NONE => {}
                    leaf if leaf & LEAF != 0 => *boxes = leaf_boxes((leaf & !LEAF) as usize),
                    inner => *boxes = nodes[inner as usize].boxes,
                }
            }
            nodes[index].boxes = Boxes::unions(boxes);
        }
        Self { nodes }
    }

    /// Visits every leaf whose box, and every box above it, is among the lanes that `wanted` picks.
    #[inline]
    pub fn visit(&self, wanted: impl Fn(&Boxes) -> u32, mut leaf: impl FnMut(usize)) {
        let mut stack = ArrayVec::<u32, STACK>::new();
        stack.push(0);
        while let Some(index) = stack.pop() {
            let node = &self.nodes[index as usize];
            for lane in lanes(wanted(&node.boxes)) {
                match node.children[lane] {
                    NONE => {}
                    child if child & LEAF != 0 => leaf((child & !LEAF) as usize),
                    child => stack.push(child),
                }
            }
        }
    }

    /// Visits leaves nearest first while they are within `reach`, which `leaf` may shorten. No distance is negative.
    #[inline]
    pub fn search(
        &self,
        distances: impl Fn(&Boxes) -> Vec4,
        mut reach: f32,
        mut leaf: impl FnMut(usize, &mut f32),
    ) {
        // A child under the bits of its distance, which sort as the distances do.
        let mut stack = ArrayVec::<u64, STACK>::new();
        let mut next = Some(0);
        while let Some(entry) = next.take().or_else(|| stack.pop()) {
            let (child, distance) = (entry as u32, f32::from_bits((entry >> 32) as u32));
            if distance >= reach {
                continue;
            }
            if child & LEAF != 0 {
                leaf((child & !LEAF) as usize, &mut reach);
                continue;
            }
            let node = &self.nodes[child as usize];
            let distances = distances(&node.boxes);
            let within = distances.cmplt(Vec4::splat(reach)).bitmask().count_ones() as usize;
            let mut entries: [u64; 4] = std::array::from_fn(|lane| {
                u64::from(distances[lane].to_bits()) << 32 | u64::from(node.children[lane])
            });
            // A sorting network has no branches to mispredict.
            for (a, b) in [(0, 1), (2, 3), (0, 2), (1, 3), (1, 2)] {
                (entries[a], entries[b]) = (entries[a].min(entries[b]), entries[a].max(entries[b]));
            }
            entries[1..within.max(1)].iter().rev().for_each(|&entry| stack.push(entry));
            next = (within > 0).then_some(entries[0]);
        }
    }
}

struct Builder<'a> {
    bounds: &'a [Bounds],
    leaf_size: usize,
    nodes: Vec<Node>,
    leaves: Vec<Vec<u32>>,
}

impl Builder<'_> {
    fn node(&mut self, items: &mut [u32], level: usize) -> u32 {
        let index = self.nodes.len();
        self.nodes.push(Node { boxes: Boxes::new([Bounds::EMPTY; 4]), children: [NONE; 4] });
        let mut groups = vec![items];
        while groups.len() < 4 {
            groups.sort_by_key(|group| group.len());
            let Some(largest) = groups.pop_if(|group| group.len() > self.leaf_size) else { break };
            let cut = self.split(largest, level);
            groups.extend(<[_; 2]>::from(largest.split_at_mut(cut)));
        }
        let (mut bounds, mut children) = ([Bounds::EMPTY; 4], [NONE; 4]);
        for (lane, group) in groups.into_iter().filter(|group| !group.is_empty()).enumerate() {
            bounds[lane] =
                group.iter().fold(Bounds::EMPTY, |all, &item| all.with(self.bounds[item as usize]));
            children[lane] = if group.len() > self.leaf_size {
                self.node(group, level + 1)
            } else {
                self.leaves.push(group.to_vec());
                LEAF | (self.leaves.len() as u32 - 1)
            };
        }
        self.nodes[index] = Node { boxes: Boxes::new(bounds), children };
        index as u32
    }

    /// Orders the items and says where to cut them: by the surface area heuristic, rounded to whole leaves.
    fn split(&self, items: &mut [u32], level: usize) -> usize {
        let centre = |item: u32| self.bounds[item as usize].centre();
        let spread = Bounds::of(items.iter().map(|&item| centre(item)));
        let cuts =
            (0..3).filter(|_| level < UNEVEN_LEVELS).filter_map(|axis| self.best_cut(items, &spread, axis));
        let (axis, count) = match cuts.min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((_, axis, count)) => (axis, count),
            None => (spread.size().max_position(), items.len() / 2),
        };
        let leaves = items.len().div_ceil(self.leaf_size);
        let cut = ((count + self.leaf_size / 2) / self.leaf_size).clamp(1, leaves - 1) * self.leaf_size;
        items.select_nth_unstable_by(cut, |&a, &b| centre(a)[axis].total_cmp(&centre(b)[axis]));
        cut
    }

    /// The cheapest cut along one axis: its cost, the axis, and how many items lie before it.
    fn best_cut(&self, items: &[u32], spread: &Bounds, axis: usize) -> Option<(f32, usize, usize)> {
        const BINS: usize = 12;
        let bins_per_cm = BINS as f32 / spread.size()[axis];
        let mut bins = [(Bounds::EMPTY, 0usize); BINS];
        for &item in items {
            let bounds = self.bounds[item as usize];
            let bin = &mut bins
                [(((bounds.centre()[axis] - spread.min[axis]) * bins_per_cm) as usize).min(BINS - 1)];
            *bin = (bin.0.with(bounds), bin.1 + 1);
        }
        let join = |a: (Bounds, usize), b: (Bounds, usize)| (a.0.with(b.0), a.1 + b.1);
        let mut after = bins;
        for bin in (0..BINS - 1).rev() {
            after[bin] = join(after[bin], after[bin + 1]);
        }
        let mut before = (Bounds::EMPTY, 0);
        let cuts = (1..BINS).filter_map(|bin| {
            before = join(before, bins[bin - 1]);
            let cost =
                before.0.half_area() * before.1 as f32 + after[bin].0.half_area() * after[bin].1 as f32;
            (before.1 > 0 && after[bin].1 > 0).then_some((cost, axis, before.1))
        });
        cuts.min_by(|a, b| a.0.total_cmp(&b.0))
    }
}
