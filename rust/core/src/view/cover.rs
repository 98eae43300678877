//! How much of the screen the arms take.

use super::Picture;
use super::depth_image::{DepthImage, Window};
use crate::body::{Segments, Side};
use crate::rig::Posed;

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

pub fn view_cover(posed: &Posed) -> Cover {
    let image = DepthImage::new(Window::screen(&posed.eye(), 192)).with_front_of_skin(posed);
    let window = image.window;
    let share = |counts: &dyn Fn([u32; 2]) -> bool| {
        let pixels = (0..window.pixels())
            .filter(|&pixel| counts((window.place_of(pixel) * 3 / window.size).to_array()));
        share_of(pixels.map(|pixel| image.is_drawn(pixel))).unwrap_or(0.0)
    };
    let (picture, left_hand) = (Picture::new(posed), Segments::hand(Side::Left));
    let labelled = posed.rig.skin.segments.iter().zip(posed.drawn_skin());
    let hand = labelled.filter(|(segment, _)| segment.is_some_and(|segment| left_hand.contains(segment)));
    Cover {
        total: share(&|_| true),
        lower_left: share(&|cell| cell == [0, 2]),
        bottom_middle: share(&|cell| cell == [1, 2]),
        left_hand_shown: share_of(hand.map(|(_, &point)| picture.shows(point, 2.0))),
    }
}

fn share_of(answers: impl Iterator<Item = bool>) -> Option<f32> {
    let (yes, all) = answers.fold((0u32, 0u32), |(yes, all), answer| (yes + u32::from(answer), all + 1));
    (all > 0).then(|| yes as f32 / all as f32)
}
