//! How snugly a hand of a given shape sits on what is round it.

use crate::geometry::Touch;
use crate::math::{distance_to_segment, frame_along, least_by};
use crate::measure::capsule_radius;
use crate::model::{Limb, Posed, Segment, Segments, Side};
use glam::{Affine3A, Vec3};
use std::cell::OnceCell;

/// The hand as a few dozen balls, which is smooth enough to search with.
pub struct Seating<'a, 'rig> {
    pub posed: &'a Posed<'rig>,
    side: Side,
    balls: Vec<Ball>,
    /// The misfit with no motion.
    as_it_is: OnceCell<f32>,
}

struct Ball {
    centre: Vec3,
    radius: f32,
    /// Out of the side that grips.
    pad: Vec3,
}

/// How a ball lies by the props, or by the other hand.
#[derive(Clone, Copy)]
struct Meeting {
    /// Negative is inside.
    gap: f32,
    /// 1 if the surface faces the pad, and -1 if it is at the ball's back, or the ball is in past its middle.
    facing: f32,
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
    /// A surface that faces a pad less than this holds it less well, and one at its side or back not at all.
    const SQUARELY: f32 = 0.5;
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
                let pad = hand.palm_normal();
                balls.extend(places.as_flattened().iter().map(|&centre| Ball { centre, radius, pad }));
            } else {
                let pad = hand.pad_normal([from, to]);
                balls.extend([0.35, 0.8].map(|at| Ball { centre: from.lerp(to, at), radius, pad }));
            }
        }
        Self { posed, side, balls, as_it_is: OnceCell::new() }
    }

    /// For each ball, with the hand moved.
    fn meetings(&self, motion: Affine3A) -> impl Iterator<Item = [Meeting; 2]> {
        let other = self.posed.other(self.side).map(|other| self.posed.skin(other).volume());
        let has_pads = self.posed.joints[self.side].has_palm_side;
        self.balls.iter().map(move |ball| {
            let (centre, reach) = (motion.transform_point3(ball.centre), ball.radius + Self::FREE_CM);
            let near = other.filter(|other| other.bounds().distance(centre) <= reach);
            let meeting = |touch: Touch| {
                let facing = -touch.outward(centre).dot(motion.transform_vector3(ball.pad));
                Meeting { gap: touch.distance - ball.radius, facing: if has_pads { facing } else { 1.0 } }
            };
            [self.posed.weapon().touch(centre, reach), near.and_then(|other| other.touch(centre, reach))]
                .map(|touch| touch.map_or(Meeting { gap: Self::FREE_CM, facing: 0.0 }, meeting))
        })
    }

    /// From each ball to the props or the other hand, with the hand moved. Negative is inside.
    pub fn gaps(&self, motion: Affine3A) -> impl Iterator<Item = f32> {
        self.meetings(motion).map(|[prop, hand]| prop.gap.min(hand.gap))
    }

    /// 0 if every pad lies on something, and 1 if none does.
    pub fn misfit(&self, motion: Affine3A) -> f32 {
        let of_ball = |(ball, meetings): (usize, [Meeting; 2])| {
            let looseness = meetings.map(|Meeting { gap, facing }| {
                let apart = (gap + Self::PRESS_CM) / (Self::FREE_CM + Self::PRESS_CM);
                apart.max(1.0 - facing / Self::SQUARELY).clamp(0.0, 1.0)
            });
            let depth = (-meetings[0].gap.min(meetings[1].gap) - Self::PRESS_CM).max(0.0);
            let burial = depth / if ball < Self::OF_PALM { Self::PALM_BURIED_CM } else { Self::BURIED_CM };
            looseness[0].min(looseness[1]).max(burial.powi(2).min(2.0))
        };
        self.meetings(motion).enumerate().map(of_ball).sum::<f32>() / self.balls.len() as f32
    }

    /// How much more snugly the hand lies after this motion.
    pub fn gain_by(&self, motion: Affine3A) -> f32 {
        self.as_it_is.get_or_init(|| self.misfit(Affine3A::IDENTITY)) - self.misfit(motion)
    }

    /// The same for a shift in the hand's own axes, as a mean over these grips.
    pub fn gain(grips: &[Self], shift: Vec3) -> f32 {
        let gains = grips.iter().map(|own| own.gain_by(own.shifted(shift)));
        gains.sum::<f32>() / grips.len() as f32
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
            let of_move = COST_A_CM[0] * shift.x.abs() + COST_A_CM[1] * shift.with_x(0.0).length();
            (of_move - Self::gain(grips, shift), shift)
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
    let skin = posed.skin(segment.side).patches().filter(|patch| patch.segment == segment);
    let thickness = |point: Vec3| match segment.limb {
        Limb::Palm => Some((point - from).dot(hand.palm_normal())).filter(|&height| height > 0.0),
        _ => Some(distance_to_segment(point, from, to)),
    };
    let mut all: Vec<f32> = skin.flat_map(|patch| patch.points()).filter_map(thickness).collect();
    let middle = all.len() / 2;
    let median = (!all.is_empty()).then(|| *all.select_nth_unstable_by(middle, f32::total_cmp).1);
    median.map_or(usual, |median| median.clamp(0.5 * usual, 2.0 * usual))
}
