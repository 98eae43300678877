//! Inside and outside, by generalized winding numbers.

use crate::box_tree::BoxTree;
use crate::rim::Rim;
use crate::triangle_tree::Nearest;
use crate::wide::Axis;
use crate::{Bounds, Boxes, Shell, Triangle, TriangleTree, Wide};
use glam::Vec3;

/// A point's relation to a surface.
#[derive(Debug, Clone, Copy)]
pub struct Touch {
    /// Negative inside.
    pub distance: f32,
    /// The nearest point of the surface.
    pub point: Vec3,
    pub triangle: u32,
}

impl Touch {
    pub fn new(nearest: Nearest, inside: bool) -> Self {
        let distance = if inside { -nearest.distance } else { nearest.distance };
        Self { distance, point: nearest.point, triangle: nearest.triangle }
    }

    /// The way out of the surface, for the point `from` that was asked about.
    pub fn outward(&self, from: Vec3) -> Vec3 {
        (from - self.point).normalize_or_zero() * self.distance.signum()
    }
}

/// The space that one shell encloses.
#[derive(Debug, Clone)]
pub struct Volume {
    tree: TriangleTree,
    bounds: Bounds,
    /// Rays cross the shell the short way, where they pass the fewest triangles.
    ray: Axis,
    /// Turned so that the ray runs along Z.
    rim: Rim,
}

impl Volume {
    pub fn new(points: &[Vec3], shell: &Shell) -> Self {
        Self::with_tree(TriangleTree::new(points, &shell.triangles), points, shell)
    }

    /// The same shell over points that have moved.
    pub fn moved(&self, points: &[Vec3], shell: &Shell) -> Self {
        Self::with_tree(self.tree.moved(points), points, shell)
    }

    fn with_tree(tree: TriangleTree, points: &[Vec3], shell: &Shell) -> Self {
        let ray = Axis::shortest_of(tree.bounds().size());
        let rim = Rim::new(&shell.rim, |corner| ray.upright(points[corner as usize]));
        Self { bounds: tree.bounds(), tree, ray, rim }
    }

    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    pub fn surface(&self) -> &TriangleTree {
        &self.tree
    }

    /// The generalized winding number, without summing over every triangle.
    ///
    /// A skirt hung from the rim down to infinity would close the shell. The closed surface's winding number
    /// is a count of ray crossings, and the skirt's share of it is its solid angle.
    pub fn winding(&self, point: Vec3) -> f32 {
        let (crossings, point) = (self.tree.net_crossings(point, self.ray), self.ray.upright(point));
        let skirt = self.rim.skirt_angle(point) / (4.0 * std::f64::consts::PI);
        crossings as f32 - skirt as f32
    }

    pub fn contains(&self, point: Vec3) -> bool {
        let is_closed = self.rim.is_empty();
        self.bounds.contains(point)
            && if is_closed {
                self.tree.net_crossings(point, self.ray) > 0
            } else {
                self.winding(point) > 0.5
            }
    }

    /// The nearest way out, if the point is inside.
    pub fn exit(&self, point: Vec3) -> Option<Touch> {
        let nearest = self.contains(point).then(|| self.tree.nearest(point, f32::INFINITY))??;
        Some(Touch::new(nearest, true))
    }

    /// The nearest surface, if the point is inside or within `reach`.
    pub fn touch(&self, point: Vec3, reach: f32) -> Option<Touch> {
        let outside = || self.tree.nearest(point, reach).map(|nearest| Touch::new(nearest, false));
        self.exit(point).or_else(|| (reach > 0.0).then(outside)?)
    }
}

/// The union of shells that may overlap.
#[derive(Debug)]
pub struct Solid {
    surface: TriangleTree,
    /// The surface's triangles from this index on are caps.
    drawn: u32,
    volumes: Vec<Volume>,
    volume_tree: BoxTree,
    bounds: Bounds,
}

impl Solid {
    pub fn new(points: &[Vec3], shells: &[Shell]) -> Self {
        let whole = Shell::merged(shells.iter().cloned());
        let surface = TriangleTree::new(points, &whole.triangles);
        let volumes = if let [only] = shells {
            vec![Volume::with_tree(surface.clone(), points, only)]
        } else {
            // Open sheets enclose nothing alone, but may together.
            let sheets = Shell::merged(shells.iter().filter(|shell| !shell.rim.is_empty()).cloned());
            let closed = shells.iter().filter(|shell| shell.rim.is_empty());
            closed
                .chain([&sheets])
                .filter(|shell| shell.drawn > 0)
                .map(|shell| Volume::new(points, shell))
                .collect()
        };
        let (volume_tree, leaves) =
            BoxTree::build(&volumes.iter().map(Volume::bounds).collect::<Vec<_>>(), 1);
        let mut volumes: Vec<_> = volumes.into_iter().map(Some).collect();
        let volumes = leaves.iter().filter_map(|leaf| volumes[leaf[0] as usize].take()).collect();
        Self { bounds: surface.bounds(), surface, drawn: whole.drawn as u32, volumes, volume_tree }
    }

    /// A solid from triangles as a file gives them: split at seams, open, facing any way.
    pub fn from_soup(points: &[Vec3], triangles: &[Triangle]) -> Self {
        let welded = super::weld(points, |_, _| true);
        let triangles: Vec<_> = triangles.iter().map(|t| t.map(|corner| welded[corner as usize])).collect();
        Self::new(points, &super::shells_of(points, &triangles))
    }

    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// The nearest way out of the shell that holds the point deepest, if any holds it.
    ///
    /// Each shell is asked alone, so the faces of one that lie buried in another do not pass for the surface.
    pub fn exit(&self, point: Vec3) -> Option<Touch> {
        let mut deepest: Option<Touch> = None;
        self.volume_tree.visit(
            |boxes| boxes.containing(point),
            |volume| {
                let deeper = |exit: &Touch| deepest.is_none_or(|so_far| exit.distance < so_far.distance);
                deepest = self.volumes[volume].exit(point).filter(deeper).or(deepest);
            },
        );
        deepest
    }

    /// The nearest surface, if the point is inside or within `reach`.
    pub fn touch(&self, point: Vec3, reach: f32) -> Option<Touch> {
        self.exit(point).or_else(|| self.touch_from_outside(point, reach))
    }

    /// As [`Self::touch`], for a point that is known to be outside.
    pub fn touch_from_outside(&self, point: Vec3, reach: f32) -> Option<Touch> {
        Some(Touch::new(self.surface.nearest(point, reach.max(0.0))?, false))
    }

    /// How many lengths of `direction` it is from `origin` to the mesh's own triangles, if that is under `most`.
    pub fn first_hit(&self, origin: Vec3, direction: Vec3, most: f32) -> Option<f32> {
        self.surface.first_hit(self.drawn, origin, direction, most)
    }

    /// Visits the mesh's own triangles in the boxes that `wanted` picks: four at a time, with the lanes in use.
    #[inline]
    pub fn visit_drawn(&self, wanted: impl Fn(&Boxes) -> u32, packet: impl FnMut(&[Wide; 3], u32)) {
        self.surface.visit_packets(self.drawn, wanted, packet);
    }
}
