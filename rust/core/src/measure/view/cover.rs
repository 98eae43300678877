//! How much of the screen the arms take.

use super::depth_image::{Area, DepthImage, Window};
use crate::math::rounded;
use crate::model::{Posed, Segments, Side};
use glam::{UVec2, Vec3};
use serde::Serialize;

/// Shares, from 0 to 1.
#[derive(Debug, Clone, Copy)]
pub struct Cover {
    pub total: f32,
    /// The left cell of the bottom row of a 3 by 3 grid.
    pub lower_left: f32,
    pub bottom_middle: f32,
    /// Of the left hand's vertices, those that the eye sees.
    pub left_hand_shown: Option<f32>,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct PrintedCover {
    total: f64,
    lower_left: f64,
    bottom_middle: f64,
    hand_l_shown: Option<f64>,
}

impl Cover {
    pub fn printed(&self) -> PrintedCover {
        PrintedCover {
            total: rounded(self.total, 3),
            lower_left: rounded(self.lower_left, 3),
            bottom_middle: rounded(self.bottom_middle, 3),
            hand_l_shown: self.left_hand_shown.map(|share| rounded(share, 3)),
        }
    }
}

pub fn view_cover(posed: &Posed) -> Cover {
    let image = DepthImage::new(Window::screen(&posed.eye(), 192)).with_front_of_skin(posed);
    let window = image.window;
    let share = |counts: &dyn Fn([u32; 2]) -> bool| {
        let pixels = (0..window.pixels())
            .filter(|&pixel| counts((window.place_of(pixel) * 3 / window.size).to_array()));
        share_of(pixels.map(|pixel| image.is_drawn(pixel))).unwrap_or(0.0)
    };
    let left_hand = Segments::hand(Side::Left);
    let labelled = posed.rig.skin.segments.iter().zip(posed.drawn_skin());
    let hand = labelled.filter(|(segment, _)| segment.is_some_and(|segment| left_hand.contains(segment)));
    Cover {
        total: share(&|_| true),
        lower_left: share(&|cell| cell == [0, 2]),
        bottom_middle: share(&|cell| cell == [1, 2]),
        left_hand_shown: share_shown(posed, &hand.map(|(_, &point)| point).collect::<Vec<_>>()),
    }
}

/// Vertices crowd along outlines, so their patch of the screen is drawn finely.
fn share_shown(posed: &Posed, points: &[Vec3]) -> Option<f32> {
    const BEHIND_CM: f32 = 2.0;
    let eye = posed.eye();
    let screen = Window::screen(&eye, 1280);
    let places = points.iter().filter_map(|&point| Some(screen.place_of(screen.locate(point)?.0)));
    let (low, high) = places.fold((screen.size, UVec2::ZERO), |(low, high), at| (low.min(at), high.max(at)));
    let window = screen.part(Area {
        corner: low.min(high),
        size: high.saturating_sub(low) + 1,
        far_cm: screen.far_cm,
    });
    let image = DepthImage::new(window).with_skin(posed).with_weapon(posed);
    let shows = |&point: &Vec3| {
        let is_in_front = |(pixel, depth): (usize, f32)| {
            (1.0 - image.depth(pixel) / depth) * point.distance(eye.position) <= BEHIND_CM
        };
        window.locate(point).is_some_and(is_in_front)
    };
    share_of(points.iter().map(shows))
}

fn share_of(answers: impl Iterator<Item = bool>) -> Option<f32> {
    let (yes, all) = answers.fold((0u32, 0u32), |(yes, all), answer| (yes + u32::from(answer), all + 1));
    (all > 0).then(|| yes as f32 / all as f32)
}
