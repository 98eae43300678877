//! Pinches, fists and resting hands, which need no gun. They start from the surface at the mark.

use super::{FORWARD_THUMB, Meeting, OPPOSED_THUMB, Seat, WRAPPED};
use crate::grasp::closing::{Aim, Aims};
use crate::grasp::field::Field;
use crate::math::{least_by, mean, most_by, unit};
use glam::{Affine3A, Quat, Vec3, vec3};

impl Meeting<'_> {
    /// Thumb against index and middle finger, across the thinnest way through the mark, from every side.
    pub fn pinching(&self, mark: Vec3, field: &Field) -> Vec<Seat> {
        let size = self.hand.size;
        let sunk = mark - outward_at(mark, field, self.own_side()) * (field.exact(mark).max(0.0) + 0.3);
        let exit = |way: Vec3| {
            (0..40).map(|step| sunk + way * 0.25 * step as f32).find(|&point| field.exact(point) > 0.7 * size)
        };
        let through = |axis: Vec3| Some([exit(axis)?, exit(-axis)?]);
        let ways = Vec3::AXES.into_iter().filter_map(|axis| through(self.outline.axes * axis));
        let ends = least_by(ways, |[a, b]| a.distance(*b))
            .unwrap_or([mark + self.own_side(), mark - self.own_side()]);
        // Where the pads of a relaxed hand meet, and the line from the thumb's to the fingers'.
        let (meeting, line) = (vec3(1.2, 1.4, 6.2) * size, unit(vec3(0.85, -0.3, -0.25)));
        let rolls = (0..8).map(|step| step as f32 * std::f32::consts::FRAC_PI_4);
        let seat = |([thumb, fingers], roll): ([Vec3; 2], f32)| {
            let (pivot, way) = (thumb.midpoint(fingers), unit(fingers - thumb));
            let level = self.space(Vec3::Z, Vec3::X, Vec3::ZERO);
            let turn = Quat::from_axis_angle(way, roll)
                * Quat::from_rotation_arc(level.transform_vector3(line), way);
            let pad = |angles, target| Aim {
                angles,
                firmness: 0.3,
                touch: [0.0, 0.0, 2.0],
                target,
                follows: false,
            };
            Seat {
                space: Affine3A::from_rotation_translation(turn, pivot)
                    * level
                    * Affine3A::from_translation(-meeting),
                pivot,
                leeway: [Vec3::splat(30.0), Vec3::splat(3.0 * size)],
                aims: Aims {
                    thumb: pad([20.0, 45.0, 12.0, 12.0], Some((thumb, 1.0))),
                    index: pad([0.0, 45.0, 40.0, 22.0], Some((fingers, 1.0))),
                    middle: Aim { touch: [0.0, 0.0, 0.6], ..pad([0.0, 50.0, 45.0, 25.0], None) },
                    outer: Aim { angles: [0.0, 50.0, 60.0, 35.0], firmness: 0.3, touch: [0.0; 3], ..WRAPPED },
                },
                heel: None,
            }
        };
        rolls.flat_map(|roll| [(ends, roll), ([ends[1], ends[0]], roll)]).map(seat).collect()
    }

    /// Round the handle of a blade or a tool, from every side, with the thumb toward the working end.
    pub fn fists(&self, mark: Vec3, field: &Field) -> Vec<Seat> {
        let (size, pieces) = (self.hand.size, &field.obstacles.weapon.pieces);
        let points = Vec::from_iter(pieces.iter().flat_map(|piece| piece.spread_points()));
        let furthest =
            |from: Vec3| most_by(points.iter().copied(), |point| point.distance(from)).unwrap_or(from);
        let along = (furthest(mark) - furthest(furthest(mark))).normalize_or(Vec3::Z);
        let ways = (0..8u8).map(|step| {
            Quat::from_axis_angle(along, f32::from(step) * std::f32::consts::FRAC_PI_4)
                * along.any_orthonormal_vector()
        });
        // The handle's surface, as rays from all round it meet it.
        let hit =
            |way: Vec3| (0..16).fold(mark + way * 6.0 * size, |at, _| at - way * field.exact(at).max(0.0));
        let rim = Vec::from_iter(ways.clone().map(hit).filter(|&point| field.exact(point) < 0.1));
        let pivot = mean(rim.iter().copied()).unwrap_or(mark);
        let radius = rim.iter().map(|point| point.distance(pivot)).sum::<f32>() / rim.len().max(1) as f32;
        let seat = |normal: Vec3| {
            let space = self.space(along, normal, pivot);
            let to_knuckle = vec3(radius - 0.7 * size, size, -radius - 2.0 * size);
            let over_fingers = space.transform_point3(vec3(0.5, 3.2, radius / size + 1.5) * size);
            Seat {
                space: space * Affine3A::from_translation(to_knuckle),
                pivot,
                leeway: [vec3(12.0, 25.0, 20.0), vec3(2.0, 1.5, 3.0) * size],
                aims: Aims {
                    thumb: Aim { target: Some((over_fingers, 1.5 * size)), ..OPPOSED_THUMB },
                    index: WRAPPED,
                    middle: WRAPPED,
                    outer: WRAPPED,
                },
                heel: Some(space.transform_point3(Vec3::NEG_X * radius)),
            }
        };
        ways.map(seat).collect()
    }

    /// The palm laid on the surface, with the fingers draped in any direction.
    pub fn resting(&self, mark: Vec3, field: &Field) -> Vec<Seat> {
        let (size, outward) = (self.hand.size, outward_at(mark, field, self.own_side()));
        let draped =
            Aim { angles: [0.0, 22.0, 25.0, 14.0], firmness: 0.6, touch: [0.2, 0.3, 0.8], ..WRAPPED };
        let thumb = Aim { angles: [38.0, 12.0, 8.0, 8.0], touch: [0.0, 0.2, 0.6], ..FORWARD_THUMB };
        let seat = |step: u8| {
            let across = Quat::from_axis_angle(outward, f32::from(step) * 30f32.to_radians())
                * outward.any_orthonormal_vector();
            let to_palm = Affine3A::from_translation(vec3(3.0, 0.0, -2.2) * size);
            Seat {
                space: self.space(across, -outward, mark) * to_palm,
                pivot: mark,
                leeway: [vec3(18.0, 18.0, 60.0), vec3(1.5, 1.5, 4.0) * size],
                aims: Aims { thumb, index: draped, middle: draped, outer: draped },
                heel: Some(mark),
            }
        };
        (0..12).map(seat).collect()
    }
}

/// The way off the surface near a point, smoothed over a finger's length.
fn outward_at(point: Vec3, field: &Field, fallback: Vec3) -> Vec3 {
    let slope = |axis: Vec3| field.exact(point + axis * 2.0) - field.exact(point - axis * 2.0);
    Vec3::from(Vec3::AXES.map(slope)).normalize_or(fallback)
}
