//! What a digit's joint was doing over a gap in its curve, told from the hand's other joints. An animator moves them
//! together, and the frames round the gap show how.

use crate::measure::anatomy::Rule as Joint;
use crate::model::Digit;
use faer::linalg::solvers::Solve;
use faer::{Col, Mat};
use std::ops::Range;

/// Another joint of the hand, in degrees on each frame.
pub struct Guide {
    pub angle: Vec<f32>,
    /// How much of its motion the joint follows, where the clip does not tell.
    pub usual_share: f32,
}

impl Guide {
    fn step(&self, from: usize) -> f32 {
        self.angle[from + 1] - self.angle[from]
    }
}

/// A finger curls with the same joint of the others, and most with the nearest.
pub fn usual_share(own: Joint, other: Joint) -> f32 {
    match (own, other) {
        (Joint::Curl(a, joint), Joint::Curl(b, same))
            if joint == same && a != b && a.min(b) > Digit::Thumb =>
        {
            0.4 / f32::from((a as u8).abs_diff(b as u8)).powi(2)
        }
        _ => 0.0,
    }
}

/// In degrees, over all the guides.
fn stir(guides: &[Guide], from: usize) -> f32 {
    guides.iter().map(|guide| guide.step(from).powi(2)).sum::<f32>().sqrt()
}

/// The blend of the guides that moves most like `angle` outside the steps of `gap`.
pub fn led_by(guides: &[Guide], angle: &[f32], gap: Range<usize>, fps: f64) -> Vec<f32> {
    /// The usual shares count as much as one step of about 3° in each guide.
    const PRIOR_DEG2: f32 = 10.0;
    /// A step counts half if it is this far from the gap, or this large.
    const HALF_S: f32 = 0.5;
    const HALF_DEG: f32 = 5.0;
    let weight = |at: usize| {
        let away_s = gap.start.saturating_sub(at + 1).max(at.saturating_sub(gap.end)) as f32 / fps as f32;
        ((1.0 + (away_s / HALF_S).powi(2)) * (1.0 + stir(guides, at) / HALF_DEG)).recip()
    };
    let known =
        Vec::from_iter((0..angle.len() - 1).filter(|at| !gap.contains(at)).map(|at| (at, weight(at))));
    let product = |guide: &Guide, other: &[f32]| -> f32 {
        known.iter().map(|&(at, weight)| weight * guide.step(at) * (other[at + 1] - other[at])).sum()
    };
    let normal = Mat::from_fn(guides.len(), guides.len(), |row, column| {
        product(&guides[row], &guides[column].angle) + if row == column { PRIOR_DEG2 } else { 0.0 }
    });
    let pull =
        Col::from_iter(guides.iter().map(|guide| product(guide, angle) + PRIOR_DEG2 * guide.usual_share));
    let shares = normal.llt(faer::Side::Lower).map_or(Col::zeros(guides.len()), |factor| factor.solve(&pull));
    let blend =
        |at: usize| guides.iter().zip(shares.iter()).map(|(guide, share)| share * guide.angle[at]).sum();
    (0..angle.len()).map(blend).collect()
}

/// `angle`, following the guides over the steps of `gap`. What they leave to make up is made up as the hand moves.
pub fn filled(guides: &[Guide], angle: &[f32], gap: Range<usize>, fps: f64) -> Vec<f32> {
    const AT_REST_DEG: f32 = 0.5;
    let (led, mut filled) = (led_by(guides, angle, gap.clone(), fps), angle.to_vec());
    let pace = |at: usize| stir(guides, at) + AT_REST_DEG;
    let left = angle[gap.end] - angle[gap.start] - (led[gap.end] - led[gap.start]);
    let left_by_pace = left / gap.clone().map(pace).sum::<f32>();
    gap.for_each(|at| filled[at + 1] = filled[at] + led[at + 1] - led[at] + left_by_pace * pace(at));
    filled
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wave(period: f32) -> Vec<f32> {
        (0..90).map(|at| 30.0 * (at as f32 * std::f32::consts::TAU / period).sin()).collect()
    }

    #[test]
    fn a_joint_follows_the_guide_that_it_follows_round_the_gap() {
        let guides =
            [(wave(23.0), 0.0), (wave(37.0), 0.4)].map(|(angle, usual_share)| Guide { angle, usual_share });
        let whole = Vec::from_iter(wave(23.0).iter().map(|degrees| 20.0 + 0.7 * degrees));
        let mut broken = whole.clone();
        broken[36..50].fill(-40.0);
        let mended = filled(&guides, &broken, 35..50, 30.0);
        assert!(mended.iter().zip(whole).all(|(own, right)| (own - right).abs() < 1.5), "{mended:?}");
    }

    #[test]
    fn with_no_guide_the_gap_is_bridged_straight() {
        assert_eq!(filled(&[], &[0.0, 90.0, 90.0, 6.0], 0..3, 30.0), [0.0, 2.0, 4.0, 6.0]);
    }
}
