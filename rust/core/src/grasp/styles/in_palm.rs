//! Holds that take a handle or the handguard in the palm. They start from the weapon's outline.

use super::{FORWARD_THUMB, Meeting, OPPOSED_THUMB, Seat, Style, WRAPPED};
use crate::grasp::closing::{Aim, Aims};
use crate::math::{share_along, square_to, unit};
use crate::measure::silhouette::Handle;
use glam::{Vec3, vec3};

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

impl Meeting<'_> {
    /// The seat of `grip`, `trigger` or `support`.
    pub fn in_palm(&self, style: Style, mark: Vec3) -> Seat {
        match (style, self.handles.grip_at(mark), self.handles.other_at(mark)) {
            (Style::Support, Some(grip), _) => self.over_other_hand(&grip),
            (_, Some(grip), _) => self.firing(style, &grip),
            (_, _, Some(handle)) => self.round_at(&handle, mark),
            (Style::Support, ..) => self.under(mark, self.outline.axes.y_axis),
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

    /// Round a vertical foregrip, or under an angled one, along its slope.
    pub fn on_foregrip(&self, mark: Vec3) -> Seat {
        if let Some(handle) = self.handles.other_at(mark) {
            return self.round_at(&handle, mark);
        }
        let forward = self.outline.axes.y_axis;
        let under = |ahead: f32| Some(self.outline.underside(mark + forward * ahead * self.hand.size)?.0);
        self.under(
            mark,
            under(2.0).zip(under(-2.0)).map_or(forward, |(front, rear)| (front - rear).normalize_or(forward)),
        )
    }

    fn round_at(&self, handle: &Handle, mark: Vec3) -> Seat {
        let length = handle.top.distance(handle.bottom);
        let below_top = share_along(mark, handle.top, handle.bottom) * length - self.hand.size;
        self.round(handle, below_top.max(3.2 * self.hand.size))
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
    fn under(&self, mark: Vec3, forward: Vec3) -> Seat {
        let (size, own, up) = (self.hand.size, self.own_side(), square_to(self.outline.axes.z_axis, forward));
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
}
