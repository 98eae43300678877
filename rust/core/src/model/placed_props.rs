//! The props' pieces in one pose. What is hidden is left out.

use super::Posed;
use super::props::{Piece, Shape};
use crate::geometry::{Touch, lowest_along};
use crate::math::{inverse_of, least_by, uniform_scale};
use glam::{Affine3A, Vec3};
use std::sync::Arc;

/// A point's relation to the weapon.
#[derive(Debug, Clone, Copy)]
pub struct Contact {
    pub touch: Touch,
    pub part: Option<usize>,
}

/// A piece in one pose: its shape, and the similarity that puts the shape there.
#[derive(Clone)]
pub struct PlacedPiece {
    pub shape: Arc<Shape>,
    pub part: Option<usize>,
    pub to_lab: Affine3A,
    pub from_lab: Affine3A,
    pub scale: f32,
    /// Its shape is of this pose alone, and in lab space.
    pub is_bent: bool,
}

impl PlacedPiece {
    /// Some of its vertices, from all over it.
    pub fn spread_points(&self) -> impl Iterator<Item = Vec3> {
        let points = &self.shape.points;
        points
            .iter()
            .step_by(points.len().div_ceil(256).max(1))
            .map(|&point| self.to_lab.transform_point3(point))
    }

    /// No more than a point's signed distance. It is rougher above `ceiling`.
    #[inline]
    pub fn least_distance(&self, point: Vec3, ceiling: f32) -> f32 {
        let (solid, local) = (&self.shape.solid, self.from_lab.transform_point3(point));
        match solid.bounds().distance(local) * self.scale {
            outside if outside > ceiling.max(0.0) => outside,
            // A shape that lasts for one pose has nothing to remember.
            _ if self.is_bent => f32::NEG_INFINITY,
            _ => self.shape.distances().least(solid, local, ceiling / self.scale) * self.scale,
        }
    }

    /// The nearest surface, if the point is inside or within `reach`. With `is_outside`, that is known.
    #[inline]
    pub fn touch(&self, point: Vec3, reach: f32, is_outside: bool) -> Option<Touch> {
        let (solid, local, reach) =
            (&self.shape.solid, self.from_lab.transform_point3(point), reach / self.scale);
        if solid.bounds().distance(local) > reach.max(0.0) {
            return None;
        }
        let exit = if is_outside { None } else { solid.exit(local) };
        let touch = exit.or_else(|| (reach > 0.0).then(|| solid.touch_from_outside(local, reach))?)?;
        Some(Touch {
            distance: touch.distance * self.scale,
            point: self.to_lab.transform_point3(touch.point),
            ..touch
        })
    }
}

pub struct PlacedWeapon {
    pub pieces: Vec<PlacedPiece>,
}

impl PlacedWeapon {
    pub(crate) fn new(posed: &Posed) -> Self {
        /// A piece that bends has no one scale, so its size tells whether it is scaled away.
        const HIDDEN_CM: f32 = 0.2;
        let place = |piece: &Piece| {
            let (shape, to_lab, scale) = match rigid_motion(posed, piece) {
                Some((motion, scale)) => (piece.at_idle.clone(), motion, scale),
                None => {
                    let points = posed.skinner().place_each(&piece.vertices);
                    (Shape::new(points, &piece.shells), Affine3A::IDENTITY, 1.0)
                }
            };
            let is_shown = shape.solid.bounds().size().length() * scale > HIDDEN_CM;
            is_shown.then(|| PlacedPiece {
                is_bent: !Arc::ptr_eq(&shape, &piece.at_idle),
                shape,
                part: piece.part,
                to_lab,
                from_lab: to_lab.inverse(),
                scale,
            })
        };
        let weapon = posed.rig.weapon.as_ref();
        let pieces = weapon.iter().flat_map(|weapon| &weapon.pieces);
        Self {
            pieces: pieces.filter(|piece| piece.is_shown(posed.rig, posed.pose)).filter_map(place).collect(),
        }
    }

    /// The nearest surface, if the point is inside the weapon or within `reach` of it.
    #[inline]
    pub fn contact(&self, point: Vec3, reach: f32) -> Option<Contact> {
        self.contact_knowing(point, reach, false)
    }

    /// No more than a point's signed distance, with the part that seems nearest, if that is under `ceiling`.
    ///
    /// It is quick for places that have been asked about before, as those round a grip have.
    #[inline]
    pub fn estimate(&self, point: Vec3, ceiling: f32) -> Option<(f32, Option<usize>)> {
        Self::estimate_among(&self.pieces, point, ceiling)
    }

    /// The same for some of its pieces.
    #[inline]
    pub fn estimate_among<'a>(
        pieces: impl IntoIterator<Item = &'a PlacedPiece>,
        point: Vec3,
        ceiling: f32,
    ) -> Option<(f32, Option<usize>)> {
        let all = pieces.into_iter().map(|piece| (piece.least_distance(point, ceiling), piece.part));
        least_by(all.filter(|(least, _)| *least < ceiling), |(least, _)| *least)
    }

    /// The nearest surface, if a point's signed distance is under `ceiling`. It is quick where [`Self::estimate`] is.
    #[inline]
    pub fn contact_under(&self, point: Vec3, ceiling: f32) -> Option<Contact> {
        self.pieces.iter().fold(None, |nearest: Option<Contact>, piece| {
            let ceiling = nearest.map_or(ceiling, |contact| contact.touch.distance);
            let least = piece.least_distance(point, ceiling);
            let touch = (least < ceiling).then(|| piece.touch(point, ceiling, least > 0.0)).flatten();
            let nearer = touch.filter(|touch| touch.distance < ceiling);
            nearer.map(|touch| Contact { touch, part: piece.part }).or(nearest)
        })
    }

    /// The contact of the point of a line segment that is nearest or deepest, if its distance is under `ceiling`.
    pub fn contact_along(&self, [from, to]: [Vec3; 2], ceiling: f32) -> Option<(Vec3, Contact)> {
        let contact = |point, reach, is_outside| self.contact_knowing(point, reach, is_outside);
        lowest_along(from, to, ceiling, contact, |contact| contact.touch.distance)
    }

    #[inline]
    fn contact_knowing(&self, point: Vec3, reach: f32, is_outside: bool) -> Option<Contact> {
        let mut nearest: Option<Contact> = None;
        for piece in &self.pieces {
            let reach = nearest.map_or(reach, |contact| contact.touch.distance);
            let touch = piece
                .touch(point, reach, is_outside)
                .filter(|touch| nearest.is_none() || touch.distance < reach);
            nearest = touch.map(|touch| Contact { touch, part: piece.part }).or(nearest);
        }
        nearest
    }

    /// The share of the way from one point to another at which a surface is first met.
    pub fn first_hit(&self, from: Vec3, to: Vec3) -> Option<f32> {
        self.pieces.iter().fold(None, |first, piece| {
            let [from, to] = [from, to].map(|point| piece.from_lab.transform_point3(point));
            piece.shape.solid.first_hit(from, to - from, first.unwrap_or(1.0)).or(first)
        })
    }

    #[inline]
    pub fn touch(&self, point: Vec3, reach: f32) -> Option<Touch> {
        self.contact(point, reach).map(|contact| contact.touch)
    }
}

/// What takes a piece from idle to a pose, with its scale, if it has kept its shape. One that can bend mostly has.
fn rigid_motion(posed: &Posed, piece: &Piece) -> Option<(Affine3A, f32)> {
    const UNBENT_CM: f32 = 0.005;
    let node = piece.node.unwrap_or_else(|| posed.rig.meshes.main_node(piece.vertices[0]));
    let motion = posed.pose.nodes[node] * inverse_of(&posed.rig.idle.nodes[node])?;
    let follows = |(&vertex, &at_idle): (&u32, &Vec3)| {
        posed.skinner().place(vertex).abs_diff_eq(motion.transform_point3(at_idle), UNBENT_CM)
    };
    let is_unbent = piece.node.is_some() || piece.vertices.iter().zip(&piece.at_idle.points).all(follows);
    is_unbent.then_some(motion).zip(uniform_scale(motion.matrix3))
}
