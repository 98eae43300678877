//! How snugly a hand of a given shape sits on what is round it.

use crate::math::{distance_to_segment, least_by};
use crate::measure::capsule_radius;
use crate::model::{Limb, Posed, Segment, Segments, Side};
use glam::{Affine3A, IVec3, Vec3};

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

    /// The least gap of the palm's balls, which come first.
    pub fn palm_gap(&self) -> f32 {
        self.gaps(Affine3A::IDENTITY).take(9).fold(f32::INFINITY, f32::min)
    }

    /// 0 if every ball touches, and 1 if all are free.
    pub fn misfit(&self, motion: Affine3A) -> f32 {
        let of_ball = |gap: f32| match gap + Self::PRESS_CM {
            gap if gap > 0.0 => gap / (Self::FREE_CM + Self::PRESS_CM),
            gap => (gap / Self::BURIED_CM).powi(2).min(2.0),
        };
        self.gaps(motion).map(of_ball).sum::<f32>() / self.balls.len() as f32
    }

    /// The translation that seats the hand best. Of two that are nearly as good, it is the shorter.
    pub fn best_translation(&self) -> Vec3 {
        const COST_A_CM: f32 = 0.02;
        const STARTS: usize = 4;
        let cost =
            |&shift: &Vec3| self.misfit(Affine3A::from_translation(shift)) + COST_A_CM * shift.length();
        let grid = |steps: i32| {
            let range = move || -steps..=steps;
            range().flat_map(move |x| range().flat_map(move |y| range().map(move |z| IVec3::new(x, y, z))))
        };
        let hand = &self.posed.joints[self.side];
        let axes = crate::math::frame_along(hand.palm_normal(), hand.hand_direction());
        let shifts = grid(3).map(|cell| axes * cell.as_vec3() * Self::REACH_CM / 3.0);
        let mut coarse =
            Vec::from_iter(shifts.filter(|at| at.length() < Self::REACH_CM + 0.1).map(|at| (cost(&at), at)));
        coarse.sort_by(|a, b| a.0.total_cmp(&b.0));
        let refined = coarse.iter().take(STARTS).map(|&(_, start)| {
            [1.0, 0.5, 0.5, 0.25].into_iter().fold(start, |best, step| {
                let beside = grid(1).filter(|cell| cell.length_squared() <= 1);
                least_by(beside.map(|cell| best + axes * cell.as_vec3() * step), cost).unwrap_or(best)
            })
        });
        least_by(refined, cost).unwrap_or_default()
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
