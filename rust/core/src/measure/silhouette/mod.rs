//! A weapon seen from its side. Its grips, trigger guard and handguard show there whatever its meshes are like.

mod axes;
mod handles;
mod openings;
mod sights;

pub use axes::{long_axis, upright_axes, ways_up};
pub use handles::{Handle, Handles};
pub use sights::Sights;

use crate::geometry::{Bounds, corners};
use crate::math::square_to;
use crate::model::Posed;
use glam::{IVec2, Mat3, Vec2, Vec3, Vec3Swizzles, ivec2};

pub type Face = [Vec3; 3];

/// Cells over the weapon's height. Sizes are judged against that, so the scale need not be known.
const ROWS: f32 = 96.0;
const MOST_COLUMNS: f32 = 1000.0;

pub struct Silhouette {
    /// The weapon's right, its barrel, and its up.
    pub axes: Mat3,
    /// In those axes.
    pub bounds: Bounds,
    cell: f32,
    size: IVec2,
    /// How far the weapon reaches to the left and right in each cell. Reversed where it is absent.
    spans: Vec<Vec2>,
}

impl Silhouette {
    pub fn new(faces: &[Face], axes: Mat3) -> Self {
        let local = || faces.iter().map(|face| face.map(|corner| axes.transpose() * corner));
        let bounds = Bounds::of(local().flatten());
        let cell = (bounds.size().z / ROWS).max(bounds.size().y / MOST_COLUMNS).max(f32::MIN_POSITIVE);
        let size = (bounds.size().yz() / cell).as_ivec2().max(IVec2::ZERO) + 1;
        let spans = vec![Vec2::new(f32::MAX, f32::MIN); size.element_product() as usize];
        let mut silhouette = Self { axes, bounds, cell, size, spans };
        local().for_each(|face| silhouette.draw(face));
        silhouette
    }

    /// The posed weapon, without parts that lie apart from it.
    pub fn of(posed: &Posed) -> Option<Self> {
        let weapon = posed.rig.weapon.as_ref()?;
        let points = posed.skinner().place_all();
        let mut faces: Vec<Face> = weapon.triangles.iter().map(|&face| corners(&points, face)).collect();
        let body = Bounds::of(faces[..weapon.body_triangles].iter().flatten().copied());
        faces.retain(|face| body.distance(face[0]) < 0.25 * body.size().length());
        let up = posed.carried(posed.rig.gun).transform_vector3(square_to(Vec3::Z, weapon.ahead()));
        Some(Self::new(&faces, axes::levelled(&faces, posed.barrel().normalize(), up)))
    }

    fn draw(&mut self, face: Face) {
        let [a, b, c] = face.map(|corner| self.in_cells(corner));
        let (first, last) = (a.y.min(b.y).min(c.y), a.y.max(b.y).max(c.y));
        for column in first as i32..=last as i32 {
            let at = (column as f32 + 0.5).clamp(first, last);
            let (mut low, mut high) = (Vec3::MAX, Vec3::MIN);
            for (from, to) in [(a, b), (b, c), (c, a)] {
                if (from.y - at) * (to.y - at) <= 0.0 {
                    let point =
                        if from.y == to.y { from } else { from.lerp(to, (at - from.y) / (to.y - from.y)) };
                    (low, high) = (low.min(point), high.max(point));
                }
            }
            for row in low.z as i32..=high.z as i32 {
                if let Some(index) = self.index(ivec2(column, row)) {
                    let span = &mut self.spans[index];
                    *span = Vec2::new(span.x.min(low.x), span.y.max(high.x));
                }
            }
        }
    }

    /// A point in the weapon's axes, with its length and height counted in cells.
    fn in_cells(&self, local: Vec3) -> Vec3 {
        ((local - Vec3::from(self.bounds.min)) / self.cell).with_x(local.x)
    }

    fn index(&self, cell: IVec2) -> Option<usize> {
        let is_inside = cell.cmpge(IVec2::ZERO).all() && cell.cmplt(self.size).all();
        is_inside.then(|| (cell.y * self.size.x + cell.x) as usize)
    }

    fn span(&self, cell: IVec2) -> Option<Vec2> {
        Some(self.spans[self.index(cell)?]).filter(|span| span.x <= span.y)
    }

    fn is_filled(&self, cell: IVec2) -> bool {
        self.span(cell).is_some()
    }

    /// The point at a place in the picture, this far to the right.
    fn point(&self, place: Vec2, right: f32) -> Vec3 {
        let [forward, up] = (self.bounds.min.yz() + place * self.cell).to_array();
        self.axes * Vec3::new(right, forward, up)
    }

    /// The row that the weapon fills most: the barrel, slide or receiver.
    fn spine(&self) -> i32 {
        let filled =
            |row: &i32| (0..self.size.x).filter(|&column| self.is_filled(ivec2(column, *row))).count();
        (0..self.size.y).max_by_key(filled).unwrap_or(0)
    }

    fn lowest_row(&self, column: i32) -> Option<i32> {
        (0..self.size.y).find(|&row| self.is_filled(ivec2(column, row)))
    }

    /// What some cells span together, from left to right.
    fn span_of(&self, cells: impl IntoIterator<Item = IVec2>) -> Option<Vec2> {
        let spans = cells.into_iter().filter_map(|cell| self.span(cell));
        spans.reduce(|a, b| Vec2::new(a.x.min(b.x), a.y.max(b.y)))
    }

    /// The lowest part of the weapon over or under a point: the middle of its underside, and its width.
    pub fn underside(&self, point: Vec3) -> Option<(Vec3, f32)> {
        let column = (self.in_cells(self.axes.transpose() * point).y as i32).clamp(0, self.size.x - 1);
        self.underside_of(column).map(|(row, span)| {
            (
                self.point(Vec2::new(column as f32 + 0.5, row as f32), span.element_sum() / 2.0),
                span.y - span.x,
            )
        })
    }

    fn underside_of(&self, column: i32) -> Option<(i32, Vec2)> {
        let lowest = self.lowest_row(column)?;
        Some((lowest, self.span_of((lowest..lowest + ROWS as i32 / 8).map(|row| ivec2(column, row)))?))
    }
}
