//! The point of a line segment that is nearest to a solid, or deepest in it.

use glam::Vec3;

/// The answer is within this many cm of the true minimum.
const TOLERANCE_CM: f32 = 0.01;

/// The point of `from` to `to` with the least signed distance, if that is under `ceiling`.
///
/// `touch(point, reach, is_outside)` gives the nearest surface, or nothing when it is over `reach` away. It is told
/// when the point is known to be outside. The segment is halved wherever the distances at a stretch's ends leave room for a lower one between them.
pub fn lowest_along<T: Copy>(
    from: Vec3,
    to: Vec3,
    ceiling: f32,
    touch: impl Fn(Vec3, f32, bool) -> Option<T>,
    distance: impl Fn(&T) -> f32,
) -> Option<(Vec3, T)> {
    let length = from.distance(to);
    let (mut lowest, mut found) = (ceiling, None);
    let mut probe = |share: f32, margin: f32, is_outside: bool, lowest: &mut f32| {
        let (point, reach) = (from.lerp(to, share), (*lowest + margin).max(0.0));
        let Some(touch) = touch(point, reach, is_outside) else { return (share, reach) };
        if distance(&touch) < *lowest {
            (*lowest, found) = (distance(&touch), Some((point, touch)));
        }
        (share, distance(&touch))
    };
    let middle = probe(0.5, length / 2.0, false, &mut lowest);
    if middle.1 >= lowest + length / 2.0 {
        return found;
    }
    let (start, end) =
        [0.0, 1.0].map(|end| probe(end, length / 2.0, middle.1 > length / 2.0, &mut lowest)).into();
    let mut stretches = std::collections::VecDeque::from([(start, middle), (middle, end)]);
    while let Some((start, end)) = stretches.pop_front() {
        let span = (end.0 - start.0) * length;
        if span > TOLERANCE_CM && floor_between(start.1, end.1, span) < lowest - TOLERANCE_CM {
            let middle =
                probe((start.0 + end.0) / 2.0, span / 2.0, start.1.max(end.1) > span / 2.0, &mut lowest);
            stretches.extend([(start, middle), (middle, end)]);
        }
    }
    found
}

/// The least signed distance there can be between two points `span` apart.
fn floor_between(start: f32, end: f32, span: f32) -> f32 {
    if start <= 0.0 || end <= 0.0 || start + end <= span {
        return (start + end - span) / 2.0;
    }
    // Each end has an empty ball round it. The surface comes no closer than the circle where the two meet.
    let along = (start * start - end * end + span * span) / (2.0 * span);
    if (0.0..=span).contains(&along) {
        (start * start - along * along).max(0.0).sqrt()
    } else {
        start.min(end)
    }
}
