//! Small vector helpers. Angles are in degrees unless a name says otherwise.

use glam::{Affine3A, Mat3A, Quat, Vec3};

pub fn unit(vector: Vec3) -> Vec3 {
    vector.normalize_or_zero()
}

/// The unit part of `vector` that is square to the unit vector `axis`.
pub fn square_to(vector: Vec3, axis: Vec3) -> Vec3 {
    unit(vector - axis * vector.dot(axis))
}

/// As [`square_to`], but a vector along the axis gives some direction that is square to it.
pub fn square_or_any(vector: Vec3, axis: Vec3) -> Vec3 {
    square_to(vector, axis).normalize_or(axis.any_orthonormal_vector())
}

/// The angle between two vectors, accurate near 0 and 180.
pub fn angle(a: Vec3, b: Vec3) -> f32 {
    atan2_deg(a.cross(b).length(), a.dot(b))
}

/// The turn from `a` to `b` about the unit vector `axis`, by the right-hand rule.
pub fn signed_angle(a: Vec3, b: Vec3, axis: Vec3) -> f32 {
    atan2_deg(a.cross(b).dot(axis), a.dot(b))
}

pub fn atan2_deg(y: f32, x: f32) -> f32 {
    y.atan2(x).to_degrees()
}

pub fn asin_deg(sine: f32) -> f32 {
    sine.clamp(-1.0, 1.0).asin().to_degrees()
}

/// An angle brought into -180 to 180.
pub fn wrap_deg(degrees: f32) -> f32 {
    (degrees + 180.0).rem_euclid(360.0) - 180.0
}

/// The part of a rotation that is about the unit vector `axis`.
pub fn twist_deg(rotation: Quat, axis: Vec3) -> f32 {
    wrap_deg(2.0 * atan2_deg(rotation.xyz().dot(axis), rotation.w))
}

/// How far apart two rotations are.
pub fn turn_between(a: Quat, b: Quat) -> f32 {
    let turn = a * b.conjugate();
    2.0 * atan2_deg(turn.xyz().length(), turn.w.abs())
}

/// The rotation in a matrix that may also scale, shear or mirror. Y is kept, as Blender's bones point along it.
pub fn rotation_of(matrix: Mat3A) -> Quat {
    let y = unit(matrix.y_axis.into());
    let z = square_to(matrix.z_axis.into(), y);
    if y == Vec3::ZERO || z == Vec3::ZERO {
        return Quat::IDENTITY;
    }
    Quat::from_rotation_axes(y.cross(z), y, z).normalize()
}

/// The inverse, unless the transform flattens space, as a part hidden by a scale of 0 does.
pub fn inverse_of(transform: &Affine3A) -> Option<Affine3A> {
    Some(transform.inverse()).filter(|inverse| transform.matrix3.determinant() != 0.0 && inverse.is_finite())
}

/// The factor by which a transform scales, if that is the same in every direction.
pub fn uniform_scale(matrix: Mat3A) -> Option<f32> {
    let gram = matrix.transpose() * matrix;
    let squared = gram.x_axis.x;
    gram.abs_diff_eq(Mat3A::from_diagonal(Vec3::splat(squared)), squared * 1e-3).then(|| squared.sqrt())
}

/// How far along `from` to `to` the nearest point to `point` lies, from 0 to 1.
#[inline]
pub fn share_along(point: Vec3, from: Vec3, to: Vec3) -> f32 {
    let span = to - from;
    ((point - from).dot(span) / span.length_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0)
}

#[inline]
pub fn distance_to_segment(point: Vec3, from: Vec3, to: Vec3) -> f32 {
    point.distance(from.lerp(to, share_along(point, from, to)))
}

/// The length of the way from each point to the next.
pub fn path_length(points: impl IntoIterator<Item = Vec3>) -> f32 {
    Vec::from_iter(points).windows(2).map(|ends| ends[0].distance(ends[1])).sum()
}

pub fn mean(points: impl IntoIterator<Item = Vec3>) -> Option<Vec3> {
    let (sum, count) = points
        .into_iter()
        .fold((glam::DVec3::ZERO, 0.0), |(sum, count), p| (sum + p.as_dvec3(), count + 1.0));
    (count > 0.0).then(|| (sum / count).as_vec3())
}

/// The first item with the lowest cost.
pub fn least_by<T>(items: impl IntoIterator<Item = T>, mut cost: impl FnMut(&T) -> f32) -> Option<T> {
    let costed = items.into_iter().map(|item| (cost(&item), item));
    costed.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, item)| item)
}

/// The first item with the highest score.
pub fn most_by<T>(items: impl IntoIterator<Item = T>, mut score: impl FnMut(&T) -> f32) -> Option<T> {
    least_by(items, |item| -score(item))
}

/// From 0 to 1 with no speed at either end.
pub fn smoothstep(share: f32) -> f32 {
    let share = share.clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

/// A turn as an axis as long as its angle in radians, the short way round.
pub fn shortest(turn: Quat) -> Vec3 {
    let angle = 2.0 * turn.xyz().length().atan2(turn.w.abs());
    unit(turn.xyz()) * angle * turn.w.signum()
}

/// The rotation whose X is along one vector, and whose Y is as near as can be to another.
pub fn frame_along(along: Vec3, toward: Vec3) -> Quat {
    let along = along.normalize_or(Vec3::X);
    let toward = square_or_any(toward, along);
    Quat::from_rotation_axes(along, toward, along.cross(toward)).normalize()
}
