//! One hand's dents, kept for other poses in which its skin lies on the weapon just as it did.

use super::{Dent, Dents};
use crate::geometry::Bounds;
use crate::measure::Body;
use crate::model::{PlacedPiece, Posed, Segment, Segments, Side};
use glam::Vec3;
use std::sync::Arc;

/// Skin that has moved less than this against the weapon has the same dents.
const SAME_CM: f32 = 0.02;

pub struct Remembered {
    side: Side,
    dents: Vec<Dent>,
    /// By segment of the hand, the skin round it.
    points: Vec<Vec<Vec3>>,
    pieces: Vec<PlacedPiece>,
}

impl Remembered {
    /// Measures the skin of a hand, wherever it is deeper than `floor`.
    pub fn new(posed: &Posed, side: Side, floor: f32) -> Self {
        let hand = Segments::hand(side);
        Self {
            side,
            dents: Dents::with_weapon(posed, Body::Skin, hand, floor).0,
            points: hand.iter().map(|segment| points_round(posed, segment).collect()).collect(),
            pieces: posed.weapon().pieces.clone(),
        }
    }

    /// Those of these segments that have not moved against the weapon, and their dents. The dents' points are
    /// still those of the remembered pose.
    pub fn recall(&self, posed: &Posed, among: Segments) -> (Segments, impl Iterator<Item = Dent>) {
        let pieces = &posed.weapon().pieces;
        let is_unmoved = |&(segment, before): &(Segment, &Vec<Vec3>)| {
            among.contains(segment)
                && posed.shown.0[segment.side]
                && pieces.len() == self.pieces.len()
                && pieces.iter().zip(&self.pieces).all(|pieces| lies_alike(posed, segment, before, pieces))
        };
        let hand = Segments::hand(self.side).iter().zip(&self.points);
        let unmoved: Segments = hand.filter(is_unmoved).map(|(segment, _)| segment).collect();
        (unmoved, self.dents.iter().copied().filter(move |dent| unmoved.contains(dent.segment)))
    }
}

fn points_round(posed: &Posed, segment: Segment) -> impl Iterator<Item = Vec3> {
    posed.skin(segment.side).points_round(Segments::from_iter([segment]))
}

/// Whether a segment's skin has the same place on a piece as before, or is clear of it both times.
fn lies_alike(
    posed: &Posed,
    segment: Segment,
    before: &[Vec3],
    (piece, was): (&PlacedPiece, &PlacedPiece),
) -> bool {
    let now = || points_round(posed, segment).map(|point| piece.from_lab.transform_point3(point));
    let then = || before.iter().map(|&point| was.from_lab.transform_point3(point));
    let is_same = |(now, then): (Vec3, Vec3)| now.distance_squared(then) < (SAME_CM / piece.scale).powi(2);
    Arc::ptr_eq(&piece.shape, &was.shape) && now().zip(then()).all(is_same)
        || !piece.shape.solid.bounds().overlaps(&Bounds::of(now()))
            && !was.shape.solid.bounds().overlaps(&Bounds::of(then()))
}
