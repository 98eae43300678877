//! The ways of holding: where each first puts the hand, and what it asks of the digits.

use super::closing::{Aim, Aims};
use super::field::Field;
use super::hand_model::HandModel;
use crate::body::Side;
use crate::math::{least_by, share_along, square_to, unit};
use crate::silhouette::{Handle, Handles, Silhouette};
use glam::{Affine3A, Mat3, Quat, Vec3, vec3};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Style {
    Auto,
    Grip,
    Trigger,
    Support,
    Pinch,
    Rest,
}

/// A first guess at a hold.
#[derive(Debug, Clone, Copy)]
pub struct Seat {
    /// From hand space to lab space.
    pub space: Affine3A,
    /// What the hand turns about as it looks for a better place.
    pub pivot: Vec3,
    /// How far it readily turns about, and shifts along, each of its axes: degrees, then cm.
    pub leeway: [Vec3; 2],
    pub aims: Aims,
    /// The point of the weapon that the heel of the hand presses on. A pinch has none.
    pub heel: Option<Vec3>,
}

const WRAPPED: Aim = Aim {
    angles: [0.0, 55.0, 65.0, 40.0],
    firmness: 0.12,
    touch: [0.5, 0.8, 1.2],
    target: None,
    follows: true,
};
const OPPOSED_THUMB: Aim = Aim {
    angles: [25.0, 40.0, 14.0, 14.0],
    firmness: 0.8,
    touch: [0.0, 0.6, 1.5],
    target: None,
    follows: false,
};
const FORWARD_THUMB: Aim = Aim { angles: [32.0, 22.0, 8.0, 8.0], firmness: 0.6, ..OPPOSED_THUMB };
const STRAIGHT: Aim = Aim {
    angles: [16.0, 18.0, 10.0, 6.0],
    firmness: 1.5,
    touch: [0.0, 0.2, 1.0],
    target: None,
    follows: false,
};

fn wrapped(thumb: Aim) -> Aims {
    Aims { thumb, index: WRAPPED, middle: WRAPPED, outer: WRAPPED }
}

/// A hand and a weapon, before they meet.
pub struct Meeting<'a> {
    pub hand: &'a HandModel,
    pub outline: &'a Silhouette,
    pub handles: &'a Handles,
}

impl Meeting<'_> {
    fn side(&self) -> Side {
        self.hand.joints.side
    }

    /// The weapon's side that this hand comes from.
    fn own_side(&self) -> Vec3 {
        self.outline.axes.x_axis * self.side().sign()
    }

    fn space(&self, across: Vec3, normal: Vec3, knuckle: Vec3) -> Affine3A {
        let (across, normal) = (square_to(across, unit(normal)), unit(normal));
        Affine3A::from_mat3_translation(
            Mat3::from_cols(normal.cross(across) * self.side().sign(), across, normal),
            knuckle,
        )
    }

    /// What `auto` means at a mark.
    pub fn style_at(&self, mark: Vec3, grip_is_taken: bool) -> Style {
        let is_ahead = self
            .handles
            .grip
            .is_none_or(|grip| (mark - grip.top).dot(self.outline.axes.y_axis) > 2.0 * grip.depth);
        match self.handles.grip_at(mark) {
            Some(_) if !grip_is_taken => Style::Grip,
            Some(_) => Style::Support,
            None if is_ahead || self.handles.other_at(mark).is_some() => Style::Support,
            None => Style::Rest,
        }
    }

    /// The seat of `grip`, `trigger` or `support`.
    pub fn in_palm(&self, style: Style, mark: Vec3) -> Seat {
        match (style, self.handles.grip_at(mark), self.handles.other_at(mark)) {
            (Style::Support, Some(grip), _) => self.over_other_hand(&grip),
            (_, Some(grip), _) => self.firing(style, &grip),
            (_, _, Some(handle)) => {
                let length = handle.top.distance(handle.bottom);
                let below_top = share_along(mark, handle.top, handle.bottom) * length - self.hand.size;
                self.round(&handle, below_top.max(3.2 * self.hand.size))
            }
            (Style::Support, ..) => self.under(mark),
            // The outline shows no grip here, but the animator knows better.
            _ => {
                let (up, size) = (unit(self.outline.axes * vec3(0.0, 0.3, 1.0)), self.hand.size);
                let middle = self.outline.underside(mark).map_or(mark, |(middle, _)| middle);
                let top = mark + (middle - mark).project_onto(self.own_side()) + up * 2.0 * size;
                let (depth, width) = (4.5 * size, 3.0 * size);
                self.firing(
                    style,
                    &Handle { top, bottom: top - up, depth, width, trigger: None, likeness: 0.0 },
                )
            }
        }
    }

    /// A fist round a handle, with the middle finger this far under its top.
    fn round(&self, handle: &Handle, below_top: f32) -> Seat {
        let (up, size) = (handle.axis(), self.hand.size);
        let (forward, pivot) =
            (square_to(up.cross(self.outline.axes.x_axis), up), handle.top - up * below_top);
        // The fingers have to get round the front, however deep the handle is.
        let ahead = 0.5 * handle.depth - 0.7 * size;
        let knuckle = pivot + forward * ahead + self.own_side() * (0.5 * handle.width + 2.0 * size);
        // The thumb goes round the back, and lies on the far side above the fingertips.
        let far_side = pivot + up * 2.2 * size - self.own_side() * (0.5 * handle.width + 0.9 * size);
        let thumb = Aim {
            target: Some((far_side + forward * (1.5 * size - 0.25 * handle.depth), 1.3 * size)),
            ..OPPOSED_THUMB
        };
        Seat {
            space: self.space(up + self.outline.axes.z_axis, 0.05 * forward - self.own_side(), knuckle),
            pivot,
            leeway: [vec3(12.0, 16.0, 16.0), vec3(2.0, 1.5, 3.0) * size],
            aims: wrapped(thumb),
            heel: Some(pivot - forward * 0.5 * handle.depth.min(5.0 * size)),
        }
    }

    fn firing(&self, style: Style, grip: &Handle) -> Seat {
        let mut seat = self.round(grip, 1.0 * self.hand.size);
        seat.leeway[1].y *= 0.6;
        seat.aims.index = if style == Style::Trigger {
            let ahead = grip.top + self.outline.axes * vec3(0.0, 1.1, 0.35) * grip.depth;
            let onto = (self.own_side() + self.outline.axes.y_axis) * 0.3 * self.hand.size;
            let target = Some((grip.trigger.unwrap_or(ahead) - onto, 0.5));
            Aim {
                angles: [10.0, 10.0, 60.0, 35.0],
                firmness: 0.3,
                touch: [0.0, 0.0, 1.0],
                target,
                follows: false,
            }
        } else {
            STRAIGHT
        };
        seat
    }

    /// The second hand on a pistol. Its index finger is under the trigger guard, and its thumb points ahead.
    fn over_other_hand(&self, grip: &Handle) -> Seat {
        let finger = 1.8 * self.hand.size;
        let ahead = square_to(self.outline.axes.y_axis, grip.axis()) * 0.5 * finger;
        let fist = Handle {
            top: grip.top + ahead,
            bottom: grip.bottom + ahead,
            depth: grip.depth + finger,
            width: grip.width + 1.5 * finger,
            ..*grip
        };
        let on_frame = grip.top
            + self.outline.axes
                * vec3(self.side().sign() * 0.7 * grip.width, 1.1 * grip.depth, 0.6 * grip.depth);
        let thumb = Aim { target: Some((on_frame, finger)), ..FORWARD_THUMB };
        let mut seat = Seat { aims: wrapped(thumb), ..self.round(&fist, 1.7 * finger) };
        seat.leeway[0].z *= 1.4;
        seat.heel = Some(grip.top - grip.axis() * 1.7 * finger + self.own_side() * 0.6 * grip.width);
        seat
    }

    /// Palm up under a handguard, which lies across it from the heel to the index knuckle.
    fn under(&self, mark: Vec3) -> Seat {
        let (size, own) = (self.hand.size, self.own_side());
        let (forward, up) = (self.outline.axes.y_axis, self.outline.axes.z_axis);
        let (underside, width) = self.outline.underside(mark).unwrap_or((mark, 4.0 * size));
        let (pivot, normal) = (underside + up * 0.5 * width, unit(up - 0.5 * own));
        let knuckle = pivot - normal * (0.55 * width + 1.9 * size) + (0.5 * forward - 1.0 * own) * size;
        let beside = pivot + own * (0.5 * width + 0.9 * size) + (1.5 * forward + 1.0 * up) * size;
        Seat {
            space: self.space(forward + 0.8 * own, normal, knuckle),
            pivot,
            leeway: [vec3(22.0, 25.0, 18.0), vec3(3.0, 3.0, 3.0) * size],
            aims: wrapped(Aim {
                angles: [30.0, 38.0, 8.0, 8.0],
                target: Some((beside, 1.5 * size)),
                ..FORWARD_THUMB
            }),
            heel: Some(pivot - normal * 0.5 * width - forward * 4.0 * size),
        }
    }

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
