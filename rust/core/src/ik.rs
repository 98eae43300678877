//! Analytic two-bone inverse kinematics.

use crate::math::{square_to, unit};
use glam::Vec3;

/// One arm to place. All points are in one space, of any unit.
#[derive(Debug, Clone, Copy)]
pub struct TwoBone {
    pub shoulder: Vec3,
    pub target: Vec3,
    /// A point that the elbow bends toward.
    pub pole: Vec3,
    pub upper_length: f32,
    pub lower_length: f32,
}

#[derive(Debug, Clone, Copy)]
pub struct Reached {
    pub elbow: Vec3,
    /// The target, or as near to it as the arm gets without stretching.
    pub wrist: Vec3,
}

impl TwoBone {
    pub fn solve(&self) -> Reached {
        let (upper, lower) = (self.upper_length, self.lower_length);
        let to_pole = self.pole - self.shoulder;
        let line = (self.target - self.shoulder)
            .normalize_or(unit(to_pole).normalize_or(Vec3::Y).any_orthonormal_vector());
        let distance = self.target.distance(self.shoulder).clamp((upper - lower).abs(), upper + lower);
        // A pole on the line says nothing, and an elbow at rest hangs down.
        let clear_of_line = |hint: &Vec3| unit(*hint).cross(line).length() > 1e-4;
        let hint = [to_pole, Vec3::NEG_Z, Vec3::NEG_Y].into_iter().find(clear_of_line).unwrap_or(Vec3::X);
        let along = if distance > 0.0 {
            (distance + (upper - lower) * (upper + lower) / distance) / 2.0
        } else {
            0.0
        };
        let out = ((upper - along) * (upper + along)).max(0.0).sqrt();
        Reached {
            elbow: self.shoulder + line * along + square_to(hint, line) * out,
            wrist: self.shoulder + line * distance,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use glam::vec3;

    fn solved(target: Vec3, pole: Vec3, upper_length: f32, lower_length: f32) -> Reached {
        let reached = TwoBone { shoulder: Vec3::ZERO, target, pole, upper_length, lower_length }.solve();
        assert!((reached.elbow.length() - upper_length).abs() < 1e-3, "{reached:?}");
        assert!((reached.elbow.distance(reached.wrist) - lower_length).abs() < 1e-3, "{reached:?}");
        reached
    }

    #[test]
    fn random_arms_keep_their_lengths_and_bend_toward_the_pole() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let (upper, lower) = (20.0 + random.f32() * 15.0, 20.0 + random.f32() * 15.0);
            let mut point = || (vec3(random.f32(), random.f32(), random.f32()) - 0.5) * 90.0;
            let (target, pole) = (point(), point());
            let Reached { elbow, wrist } = solved(target, pole, upper, lower);
            let short =
                (target.length() - upper - lower).max((upper - lower).abs() - target.length()).max(0.0);
            assert!((wrist.distance(target) - short).abs() < 1e-3);
            assert!(elbow.dot(target.cross(pole).normalize()).abs() < 1e-2);
            assert!(elbow.dot(square_to(pole, target.normalize())) > -1e-3);
        }
    }

    #[test]
    fn a_three_four_five_triangle() {
        assert!(solved(Vec3::X * 5.0, Vec3::Z, 3.0, 4.0).elbow.abs_diff_eq(vec3(1.8, 0.0, 2.4), 1e-5));
    }

    #[test]
    fn a_target_past_full_reach_straightens_the_arm() {
        assert!(solved(Vec3::Y * 99.0, Vec3::Z, 30.0, 25.0).wrist.abs_diff_eq(Vec3::Y * 55.0, 1e-4));
    }

    #[test]
    fn a_target_on_the_shoulder_folds_the_arm() {
        assert!(solved(Vec3::ZERO, Vec3::Z, 30.0, 30.0).wrist.length() < 1e-4);
        assert!((solved(Vec3::ZERO, Vec3::ZERO, 30.0, 25.0).wrist.length() - 5.0).abs() < 1e-4);
    }

    #[test]
    fn a_pole_on_the_line_drops_the_elbow() {
        assert!(solved(Vec3::Y * 40.0, Vec3::Y * 10.0, 30.0, 25.0).elbow.z < -10.0);
    }

    #[test]
    fn a_segment_of_no_length_stays_finite() {
        solved(Vec3::Y * 40.0, Vec3::Z, 0.0, 25.0);
        solved(Vec3::Y * 40.0, Vec3::Z, 0.0, 0.0);
    }
}
