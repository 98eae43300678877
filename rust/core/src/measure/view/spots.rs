//! What lies under the cuts that show: places on the skin or on a prop, which can be followed from pose to pose.

use super::cuts::{CutPixel, under_cuts};
use crate::geometry::corners;
use crate::measure::clearance::Gap;
use crate::model::{Posed, Segment, Segments, Shape};
use glam::{Mat3, Vec3};
use rustc_hash::FxHashSet;
use std::sync::Arc;

/// One spot stands for this much of a surface.
const SPACING_CM: f32 = 0.5;
/// A point that was read from a pixel lies this near its surface.
const DRAWN_CM: f32 = 0.05;

pub struct Spot {
    pub segment: Segment,
    place: Place,
}

enum Place {
    Skin { triangle: usize, weights: Vec3 },
    Prop { shape: Arc<Shape>, point: Vec3 },
}

impl Spot {
    /// Those of these segments' cuts, each inside the other surface.
    pub fn all(posed: &Posed, segments: Segments) -> Vec<Self> {
        let mut taken = FxHashSet::default();
        let is_first = |pixel: &CutPixel| {
            taken.insert(((pixel.hidden / SPACING_CM).floor().as_ivec3(), pixel.is_skin_hidden))
        };
        let spots = under_cuts(posed, segments).into_iter().filter(is_first);
        let spots = spots.filter_map(|pixel| Self::new(posed, &pixel));
        spots.filter(|spot| spot.gap(posed, 0.0).is_some()).collect()
    }

    fn new(posed: &Posed, &CutPixel { segment, hidden, is_skin_hidden, .. }: &CutPixel) -> Option<Self> {
        let place = if is_skin_hidden {
            let skin = posed.skin(segment.side);
            let triangle = skin.volume().surface().nearest(hidden, DRAWN_CM)?.triangle as usize;
            let [a, b, c] = corners(&skin.points, skin.arm.shell.triangles[triangle]).map(|own| own - hidden);
            let areas = Vec3::new(b.cross(c).length(), c.cross(a).length(), a.cross(b).length());
            Place::Skin { triangle, weights: areas / areas.element_sum().max(f32::MIN_POSITIVE) }
        } else {
            // A piece that bends has another shape in every pose, so its cuts are followed on the skin alone.
            let mut rigid = posed.weapon().pieces.iter().filter(|piece| !piece.is_bent);
            let piece = rigid.find(|piece| piece.touch(hidden, DRAWN_CM, true).is_some())?;
            Place::Prop { shape: piece.shape.clone(), point: piece.from_lab.transform_point3(hidden) }
        };
        Some(Self { segment, place })
    }

    /// To the other surface, if it is under `reach`.
    pub fn gap(&self, posed: &Posed, reach: f32) -> Option<Gap> {
        let skin = posed.skin(self.segment.side);
        let (cm, point, outward, vertex) = match &self.place {
            Place::Skin { triangle, weights } => {
                let triangle = skin.arm.shell.triangles[*triangle];
                let [a, b, c] = corners(&skin.points, triangle);
                let point = Mat3::from_cols(a, b, c) * *weights;
                let touch = posed.weapon().contact_under(point, reach)?.touch;
                let vertex = skin.arm.vertices[triangle[weights.max_position()] as usize];
                (touch.distance, point, touch.outward(point), vertex)
            }
            Place::Prop { shape, point } => {
                let piece = posed.weapon().pieces.iter().find(|piece| Arc::ptr_eq(&piece.shape, shape))?;
                let point = piece.to_lab.transform_point3(*point);
                let touch = skin.volume().touch(point, reach)?;
                (touch.distance, touch.point, -touch.outward(point), skin.vertex_at(&touch))
            }
        };
        Some(Gap { segment: self.segment, cm, point, outward, vertex, other_vertex: None, on_pad: false })
    }
}
