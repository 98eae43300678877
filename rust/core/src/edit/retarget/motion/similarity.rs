//! Laying one set of points over another.

use crate::math::{mean, most_by, unit};
use crate::model::{NodeId, Skeleton};
use glam::{Affine3A, Mat3, Quat, Vec3};

/// What lays the source's rest pose over the target's, and the furthest that two paired joints stay apart.
pub fn fit_rests(
    source: &Skeleton,
    target: &Skeleton,
    pairs: impl IntoIterator<Item = (NodeId, NodeId)>,
) -> (Affine3A, f32) {
    let heads: Vec<_> =
        pairs.into_iter().map(|(from, to)| (source.rest.at(from), target.rest.at(to))).collect();
    let fitted = fit_similarity(&heads);
    (fitted, heads.iter().map(|&(from, to)| fitted.transform_point3(from).distance(to)).fold(0.0, f32::max))
}

/// The turn, uniform scale and shift that take each first point nearest to its second.
fn fit_similarity(pairs: &[(Vec3, Vec3)]) -> Affine3A {
    let centres = (
        mean(pairs.iter().map(|pair| pair.0)).unwrap_or_default(),
        mean(pairs.iter().map(|pair| pair.1)).unwrap_or_default(),
    );
    let centred: Vec<_> = pairs.iter().map(|&(from, to)| (from - centres.0, to - centres.1)).collect();
    let covariance: Mat3 =
        centred.iter().map(|&(from, to)| Mat3::from_cols(to * from.x, to * from.y, to * from.z)).sum();
    // The best turn lines its axes up with the covariance's columns. Steps down the torque reach it, and
    // four starts cover the half turns at which the torque vanishes.
    let agreement =
        |turn: &Quat| (0..3).map(|axis| (*turn * Vec3::AXES[axis]).dot(covariance.col(axis))).sum::<f32>();
    let size: f32 = (0..3).map(|axis| covariance.col(axis).length()).sum();
    let settle = |start: Quat| {
        (0..2000).fold(start, |turn, _| {
            let torque: Vec3 = (0..3).map(|axis| (turn * Vec3::AXES[axis]).cross(covariance.col(axis))).sum();
            (Quat::from_scaled_axis(torque / size.max(f32::MIN_POSITIVE)) * turn).normalize()
        })
    };
    let starts = [Quat::IDENTITY]
        .into_iter()
        .chain(Vec3::AXES.map(|axis| Quat::from_axis_angle(unit(axis), std::f32::consts::PI)));
    let turn = most_by(starts.map(settle), agreement).unwrap_or_default();
    let scale = agreement(&turn)
        / centred.iter().map(|pair| pair.0.length_squared()).sum::<f32>().max(f32::MIN_POSITIVE);
    Affine3A::from_scale_rotation_translation(Vec3::splat(scale), turn, centres.1 - turn * centres.0 * scale)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_similarity_is_recovered() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut point = || Vec3::new(random.f32(), random.f32(), random.f32()) * 2.0 - 1.0;
        for _ in 0..50 {
            let truth = Affine3A::from_scale_rotation_translation(
                Vec3::splat(2.54),
                Quat::from_scaled_axis(point() * 3.0),
                point(),
            );
            let points = (0..12).map(|_| point() * Vec3::new(1.0, 0.3, 0.05));
            let pairs: Vec<_> = points.map(|from| (from, truth.transform_point3(from))).collect();
            assert!(fit_similarity(&pairs).abs_diff_eq(truth, 1e-3));
        }
    }
}
