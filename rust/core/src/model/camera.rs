//! The player's camera.

use super::NodeId;
use glam::{Quat, Vec2, Vec3};

#[derive(Debug, Clone, Copy)]
pub struct Eye {
    pub position: Vec3,
    /// From lab axes to the eye's right, forward and up.
    pub turn: Quat,
    /// Horizontal.
    pub fov_deg: f32,
    pub aspect: f32,
    pub near_cm: f32,
}

/// The eye at idle, and what it moves with.
#[derive(Debug, Clone)]
pub struct EyeMount {
    pub at_idle: Eye,
    pub follows: Option<NodeId>,
    /// Its field of view is that of the camera which it follows, frame by frame.
    pub zooms: bool,
    pub is_estimate: bool,
}

impl EyeMount {
    /// What to add to a sentence that depends wholly on where the eye is.
    pub fn caveat(&self) -> &'static str {
        if self.is_estimate { " The eye is an estimate: set 'eye' to be sure." } else { "" }
    }
}

impl Eye {
    pub fn up(&self) -> Vec3 {
        self.turn * Vec3::Z
    }

    /// Half the screen's width and height, one unit ahead.
    pub fn half_screen(&self) -> Vec2 {
        Vec2::new(1.0, 1.0 / self.aspect) * (self.fov_deg.to_radians() / 2.0).tan()
    }

    pub fn stretched(self, by: Vec2) -> Self {
        if by == Vec2::ONE {
            return self;
        }
        let half = self.half_screen() * by;
        Self { fov_deg: 2.0 * half.x.atan().to_degrees(), aspect: half.x / half.y, ..self }
    }

    pub fn to_view(&self, point: Vec3) -> Vec3 {
        self.turn.conjugate() * (point - self.position)
    }

    /// Where a point ahead of the eye is drawn. The screen runs from -1 to 1, rightward and upward.
    pub fn screen(&self, point: Vec3) -> Option<Vec2> {
        let view = self.to_view(point);
        (view.y > 0.0).then(|| Vec2::new(view.x, view.z) / view.y / self.half_screen())
    }

    /// How far a point is inside the nearest edge of the view, and the way further in.
    pub fn inset(&self, point: Vec3) -> (f32, Vec3) {
        let (view, half) = (self.to_view(point), self.half_screen());
        let across = Vec3::new(-view.x.signum(), half.x, 0.0).normalize();
        let upright = Vec3::new(0.0, half.y, -view.z.signum()).normalize();
        let inward = if view.dot(across) < view.dot(upright) { across } else { upright };
        (view.dot(inward), self.turn * inward)
    }

    pub fn frames(&self, point: Vec3) -> bool {
        self.screen(point).is_some_and(|place| place.abs().max_element() <= 1.0)
    }
}
