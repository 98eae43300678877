//! Where a path breaks. Fast motion builds up and dies away, so speed alone is no break.

use crate::math::shortest;
use glam::{Quat, Vec3};
use std::ops::Range;

/// A jump is this many times the steps beside it, and a stray pose this many times the bends round it.
const SUDDEN_JUMP: f32 = 5.0;
const SUDDEN_STRAY: f32 = 2.25;
const WIDEST_STRAY: usize = 2;

#[derive(Debug, Clone, PartialEq)]
pub struct Break {
    /// The frames that are off the path. A jump has none, and arrives on the start of this range.
    pub frames: Range<usize>,
    /// From where the path was heading to where it goes.
    pub offset: Vec3,
}

impl Break {
    pub fn meets(&self, other: &Self) -> bool {
        self.frames.start <= other.frames.end && other.frames.start <= self.frames.end
    }
}

/// Poses that lie off the path of their neighbours by `least` or more, and jumps from rest to rest of half as much
/// again. Beyond its ends the path is taken to rest.
pub fn breaks(path: &[Vec3], least: f32) -> Vec<Break> {
    let mut strays: Vec<Break> = Vec::new();
    for width in 1..=WIDEST_STRAY {
        let stray = |first: usize| {
            let frames = first..first + width;
            Some(Break { offset: stray_offset(path, frames.clone(), least)?, frames })
        };
        let mut found = Vec::from_iter((1..path.len().saturating_sub(width)).filter_map(stray));
        // A stray pose makes a sharp key beside it look like one too.
        found.sort_by(|a, b| b.offset.length().total_cmp(&a.offset.length()));
        for own in found {
            if !strays.iter().any(|other| other.meets(&own)) {
                strays.push(own);
            }
        }
    }
    let step = |to: isize| at(path, to) - at(path, to - 1);
    let jump = |frame: usize| {
        let [before, offset, after] = [-1, 0, 1].map(|later| step(frame as isize + later));
        let is_of_stray = strays.iter().any(|stray| (stray.frames.start..=stray.frames.end).contains(&frame));
        let is_jump = offset.length() >= (1.5 * least).max(SUDDEN_JUMP * before.length().max(after.length()));
        (is_jump && !is_of_stray).then_some(Break { frames: frame..frame, offset })
    };
    let mut all = Vec::from_iter((1..path.len()).filter_map(jump));
    all.extend(strays);
    all.sort_by_key(|each| each.frames.start);
    all
}

/// Turns as a path: the sum of their steps, each as its axis times its radians.
pub fn turn_path(turns: &[Quat]) -> Vec<Vec3> {
    let mut turned = vec![Vec3::ZERO];
    turns
        .windows(2)
        .for_each(|pair| turned.push(turned[turned.len() - 1] + shortest(pair[1] * pair[0].conjugate())));
    turned
}

fn at(path: &[Vec3], frame: isize) -> Vec3 {
    path[frame.clamp(0, path.len() as isize - 1) as usize]
}

fn bend_at(point: impl Fn(isize) -> Vec3, frame: isize) -> Vec3 {
    point(frame - 1) - 2.0 * point(frame) + point(frame + 1)
}

fn across(path: &[Vec3], bridge: &[(isize, f32); 4]) -> Vec3 {
    bridge.iter().map(|&(knot, weight)| at(path, knot) * weight).sum()
}

/// The weight of each of the two frames before a gap, and the two after it, in the cubic that bridges it.
fn bridge(gap: &Range<usize>, frame: usize) -> [(isize, f32); 4] {
    let knots = [-2, -1].map(|step| gap.start as isize + step);
    let knots = [knots[0], knots[1], gap.end as isize, gap.end as isize + 1];
    knots.map(|own| {
        let others = knots.into_iter().filter(|&other| other != own);
        (own, others.map(|other| (frame as isize - other) as f32 / (own - other) as f32).product())
    })
}

/// The same for the way across that leaves the fewest corners. Linear keys make a path of straight runs, and a cubic
/// would round the corner beside the gap.
pub fn calmest_bridge(path: &[Vec3], gap: &Range<usize>, frame: usize) -> [(isize, f32); 4] {
    const STRAIGHT: [[f32; 4]; 3] = [[0.0, 0.5, 0.5, 0.0], [-1.0, 2.0, 0.0, 0.0], [0.0, 0.0, 2.0, -1.0]];
    /// A bend smaller than this is no corner.
    const SLIGHT_CM: f32 = 0.02;
    /// A run that bends by less than this share of the sharpest bend nearby is straight.
    const FLAT: f32 = 0.25;
    /// A straight way has to be clearly the calmer.
    const CLEARLY: f32 = 0.85;
    let (cubic, frame) = (bridge(gap, frame), frame as isize);
    let bends = |way: &[(isize, f32); 4]| {
        let point = |other: isize| if other == frame { across(path, way) } else { at(path, other) };
        [-2, -1, 0, 1, 2].map(|later| bend_at(point, frame + later).length())
    };
    let round = bends(&cubic);
    let is_on_curve = round[0].min(round[4]) > FLAT * round.into_iter().fold(0.0, f32::max);
    if gap.len() > 1 || is_on_curve {
        return cubic;
    }
    let corners = |way: &[(isize, f32); 4]| bends(way).map(|cm| (cm + SLIGHT_CM).sqrt()).iter().sum::<f32>();
    let straight = STRAIGHT.map(|weights| std::array::from_fn(|knot| (cubic[knot].0, weights[knot])));
    let calmest = crate::math::least_by(straight, corners);
    calmest.filter(|way| corners(way) < CLEARLY * corners(&cubic)).unwrap_or(cubic)
}

/// For each frame of a gap, the way from where it is to the calmest bridge.
pub fn onto_bridge(path: &[Vec3], gap: &Range<usize>) -> Vec<Vec3> {
    gap.clone().map(|frame| across(path, &calmest_bridge(path, gap, frame)) - path[frame]).collect()
}

/// The least offset of these frames from the path that bridges them, if that path is much the calmer.
fn stray_offset(path: &[Vec3], gap: Range<usize>, least: f32) -> Option<Vec3> {
    let bridged = |frame: isize| match usize::try_from(frame).ok().filter(|frame| gap.contains(frame)) {
        Some(frame) => across(path, &bridge(&gap, frame)),
        None => at(path, frame),
    };
    let offsets = gap.clone().map(|frame| path[frame] - bridged(frame as isize));
    let offset =
        crate::math::least_by(offsets, |offset| offset.length()).filter(|offset| offset.length() >= least)?;
    // A bend across the offset explains less of it than one along it.
    let bend = |frame: isize| {
        let bend = bend_at(bridged, frame);
        bend.midpoint(bend.project_onto_normalized(offset.normalize_or(Vec3::X))).length()
    };
    let mut bends = Vec::from_iter((gap.start as isize - 2..gap.end as isize + 2).map(bend));
    bends.sort_by(|a, b| b.total_cmp(a));
    // One sharp key nearby does not make the motion rough.
    let is_sudden = offset.length() > (SUDDEN_STRAY * bends[1]).max(bends[0]);
    (is_sudden || gap.len() == 1 && is_spike(path, gap.start as isize, bridged, least)).then_some(offset)
}

/// A key that is meant makes one corner. A stray one also bends the frames beside it toward itself, so it shows among
/// sharp keys too. So does a pose of a clip on twos, but that is held.
fn is_spike(path: &[Vec3], frame: isize, bridged: impl Fn(isize) -> Vec3, least: f32) -> bool {
    let own = |frame| at(path, frame);
    let outward = (own(frame) - bridged(frame)).normalize();
    let is_drawn_out =
        |beside| bend_at(own, beside).dot(outward) > least && own(beside).distance(own(frame)) > least / 2.0;
    let bending = |way: &dyn Fn(isize) -> Vec3| -> f32 {
        (frame - 1..=frame + 1).map(|near| bend_at(way, near).length()).sum()
    };
    is_drawn_out(frame - 1) && is_drawn_out(frame + 1) && bending(&own) > 2.0 * bending(&bridged)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The broken frames of a path that rests, takes these steps and rests again.
    fn broken(steps: &[f32]) -> Vec<Range<usize>> {
        let steps = [&[0.0; 4], steps, &[0.0; 4]].concat();
        let path = steps.iter().scan(Vec3::ZERO, |at, step| {
            at.x += step;
            Some(*at)
        });
        breaks(&Vec::from_iter(path), 2.0).into_iter().map(|each| each.frames).collect()
    }

    #[test]
    fn a_holster_a_bash_and_a_slash_are_not_broken() {
        let meant: [&[f32]; 4] =
            [&[10.0; 5], &[6.7, 17.0, 17.0], &[13.0, 60.0, 50.0, 10.0], &[9.0, 27.0, 37.0, 29.0, 11.0]];
        meant.iter().for_each(|steps| assert_eq!(broken(steps), [], "{steps:?}"));
    }

    #[test]
    fn a_stray_pose_is_found_at_rest_and_at_speed() {
        assert_eq!(broken(&[5.0, -5.0]), vec![4..5]);
        assert_eq!(broken(&[5.0, 0.0, -5.0]), vec![4..6]);
        assert_eq!(broken(&[2.0, 4.0, 6.0, 8.0, 15.0, 1.0, 8.0, 6.0, 4.0, 2.0]), vec![8..9]);
    }

    #[test]
    fn a_stray_pose_is_found_across_a_jerky_path() {
        let mut path = [0.0, 0.0, 0.0, 3.0, 3.0, 6.0, 6.0, 9.0, 9.0, 9.0].map(|x| Vec3::X * x);
        assert_eq!(breaks(&path, 2.0).iter().filter(|each| !each.frames.is_empty()).count(), 0);
        path[4].y += 5.0;
        assert!(breaks(&path, 2.0).iter().any(|each| each.frames == (4..5)));
    }

    #[test]
    fn a_stray_pose_is_found_just_after_a_sudden_stop() {
        assert_eq!(broken(&[8.0, 8.0, 8.0, 0.0, 5.0, -5.0]), vec![8..9]);
        assert_eq!(broken(&[8.0, 8.0, 8.0, -4.0, -2.0]), []);
    }

    #[test]
    fn a_stray_pose_is_not_put_down_to_the_sharp_key_before_it() {
        let mut path = [0.0, 2.0, 4.0, 6.0, 11.5, 12.0, 12.5, 13.0, 13.5].map(|x| Vec3::X * x);
        path[5] += Vec3::new(-4.0, 3.0, 0.0);
        assert_eq!(Vec::from_iter(breaks(&path, 2.0).into_iter().map(|each| each.frames)), vec![5..6]);
    }

    #[test]
    fn a_clip_on_twos_has_no_stray_poses() {
        let on_twos = broken(&[3.0, 0.0, 6.0, 0.0, 9.0, 0.0, 7.0, 0.0, 3.0]);
        assert!(on_twos.iter().all(Range::is_empty), "{on_twos:?}");
    }

    #[test]
    fn a_gap_is_bridged_along_a_curve_and_into_a_corner() {
        let across = |path: [f32; 7]| {
            let way = calmest_bridge(&path.map(|x| Vec3::X * x), &(3..4), 3);
            way.iter().map(|&(knot, weight)| path[knot as usize] * weight).sum::<f32>()
        };
        assert!((across([0.0, 1.0, 4.0, 50.0, 16.0, 25.0, 36.0]) - 9.0).abs() < 1e-4);
        assert_eq!(across([0.0, 6.0, 12.0, 50.0, 18.0, 18.0, 18.0]), 18.0);
    }

    #[test]
    fn a_jump_from_rest_to_rest_is_found() {
        assert_eq!(broken(&[12.0, -0.5, -1.0, -0.5]), vec![4..4]);
        assert_eq!(broken(&[2.0]), []);
    }

    #[test]
    fn a_path_of_one_frame_or_none_has_no_break() {
        assert_eq!([breaks(&[], 1.0), breaks(&[Vec3::X], 1.0)], [[], []]);
    }
}
