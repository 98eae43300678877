//! How snugly a hand of a given shape sits on what is round it.

use crate::math::{distance_to_segment, frame_along, least_by};
use crate::measure::capsule_radius;
use crate::model::{Limb, Posed, Segment, Segments, Side};
use glam::{Affine3A, Vec3};

/// The hand as a few dozen balls, which is smooth enough to search with.
pub struct Seating<'a, 'rig> {
    posed: &'a Posed<'rig>,
    side: Side,
    balls: Vec<(Vec3, f32)>,
}

impl<'a, 'rig> Seating<'a, 'rig> {
    /// A hand further than this from its best place is not meant to be there.
    pub const REACH_CM: f32 = 6.0;
    /// A ball further than this from everything is simply free.
    const FREE_CM: f32 = 2.0;
    /// A snug ball presses in about this far.
    const PRESS_CM: f32 = 0.2;
    /// One that is in further by this much counts as much as a free one. Artists sink what is not seen.
    const BURIED_CM: f32 = 1.5;
    const PALM_BURIED_CM: f32 = 2.0;
    /// The palm's balls come first.
    const OF_PALM: usize = 9;

    pub fn new(posed: &'a Posed<'rig>, side: Side) -> Self {
        let hand = &posed.joints[side];
        let mut balls = Vec::new();
        for segment in Segments::hand(side).iter() {
            let Some([from, to]) = hand.axis(segment.limb) else { continue };
            let radius = radius_of(posed, segment, [from, to]);
            if segment.limb == Limb::Palm {
                let places = hand.knuckles.map(|knuckle| [0.5, 0.75, 1.0].map(|at| from.lerp(knuckle, at)));
                balls.extend(places.as_flattened().iter().map(|&place| (place, radius)));
            } else {
                balls.extend([0.35, 0.8].map(|at| (from.lerp(to, at), radius)));
            }
        }
        Self { posed, side, balls }
    }

    /// From each ball to the props or the other hand, with the hand moved. Negative is inside.
    pub fn gaps(&self, motion: Affine3A) -> impl Iterator<Item = f32> {
        let other = self.posed.other(self.side).map(|other| self.posed.skin(other).volume());
        self.balls.iter().map(move |&(centre, radius)| {
            let (centre, reach) = (motion.transform_point3(centre), radius + Self::FREE_CM);
            let reach = self.posed.weapon().touch(centre, reach).map_or(reach, |touch| touch.distance);
            let near = other.filter(|other| other.bounds().distance(centre) <= reach.max(0.0));
            let on_hand = near.and_then(|other| other.touch(centre, reach));
            on_hand.map_or(reach, |touch| touch.distance.min(reach)) - radius
        })
    }

    /// 0 if every ball touches, and 1 if all are free.
    pub fn misfit(&self, motion: Affine3A) -> f32 {
        let of_ball = |(ball, gap): (usize, f32)| match gap + Self::PRESS_CM {
            gap if gap > 0.0 => gap / (Self::FREE_CM + Self::PRESS_CM),
            gap if ball < Self::OF_PALM => (gap / Self::PALM_BURIED_CM).powi(2).min(2.0),
            gap => (gap / Self::BURIED_CM).powi(2).min(2.0),
        };
        self.gaps(motion).enumerate().map(of_ball).sum::<f32>() / self.balls.len() as f32
    }

    pub fn palm_gap(&self) -> f32 {
        self.gaps(Affine3A::IDENTITY).take(Self::OF_PALM).fold(f32::INFINITY, f32::min)
    }

    /// The motion for a shift in the hand's own axes, whose X is out of the palm.
    pub fn shifted(&self, shift: Vec3) -> Affine3A {
        let hand = &self.posed.joints[self.side];
        Affine3A::from_translation(frame_along(hand.palm_normal(), hand.hand_direction()) * shift)
    }

    /// The one shift, in the hand's own axes, that seats it best in all these grips. A grip says little of where
    /// along it a hand belongs, so a move across the palm has to gain much more than one toward it.
    pub fn best_shift(grips: &[Self]) -> Vec3 {
        const COST_A_CM: [f32; 2] = [0.02, 0.08];
        const STARTS: usize = 3;
        let cost = |shift: Vec3| {
            let misfit =
                grips.iter().map(|own| own.misfit(own.shifted(shift))).sum::<f32>() / grips.len() as f32;
            (misfit + COST_A_CM[0] * shift.x.abs() + COST_A_CM[1] * shift.with_x(0.0).length(), shift)
        };
        let depths = -Self::REACH_CM as i32..=Self::REACH_CM as i32;
        let mut coarse = Vec::from_iter(depths.map(|cm| cost(Vec3::X * cm as f32)));
        coarse.sort_by(|a, b| a.0.total_cmp(&b.0));
        let refined = coarse.into_iter().take(STARTS).map(|start| {
            [1.0, 1.0, 0.5, 0.5, 0.25].into_iter().fold(start, |best, step| {
                let beside = Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
                least_by(beside.map(|way| cost(best.1 + way * step)).chain([best]), |own| own.0)
                    .unwrap_or(best)
            })
        });
        least_by(refined, |own| own.0).unwrap_or_default().1
    }
}

/// The thickness of the flesh on a segment's gripping side.
fn radius_of(posed: &Posed, segment: Segment, [from, to]: [Vec3; 2]) -> f32 {
    let (hand, usual) = (&posed.joints[segment.side], capsule_radius(segment.limb).unwrap_or_default());
    let skin = posed.skin(segment.side).labelled().filter(|(own, _)| *own == segment);
    let thickness = |(_, point): (Segment, Vec3)| match segment.limb {
        Limb::Palm => Some((point - from).dot(hand.palm_normal())).filter(|&height| height > 0.0),
        _ => Some(distance_to_segment(point, from, to)),
    };
    let mut all: Vec<f32> = skin.filter_map(thickness).collect();
    all.sort_by(f32::total_cmp);
    all.get(all.len() / 2).map_or(usual, |median| median.clamp(0.5 * usual, 2.0 * usual))
}
