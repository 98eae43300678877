//! The last answer to a fault that a mend adds: what caused it stays as the animator keyed it.

use super::solving::Solving;
use crate::contacts::STILL_CM;
use crate::model::Segments;
use crate::posing::Group;
use crate::solve::Unknowns;
use glam::Vec3;

const BRIEF_S: f64 = 0.3;

/// Takes away the unknowns that are most to blame, of those that had moved in the version `checked`. Says
/// whether there were any.
pub fn hold_still(
    solving: &mut Solving,
    checked: &Unknowns,
    clip: usize,
    [from, to]: [f64; 2],
    segments: Segments,
    reason: &str,
) -> bool {
    let (curve, unknowns) = (&solving.problem.curves[clip], &mut solving.problem.unknowns);
    let near = (0..curve.knots.len())
        .filter(|&index| curve.reach_of(index)[0] <= to && from <= curve.reach_of(index)[1]);
    let near = near.clone().min().unwrap_or(0)..near.max().map_or(0, |last| last + 1);
    let knots = Vec::from_iter(curve.knots[near.clone()].iter().map(|&knot| checked.knots[knot]));
    let own = Vec::from_iter(segments.iter().map(Group::of));
    let is_of_side = |group: Group| {
        own.iter().any(|own| own.side() == group.side() && own.is_of_hand() == group.is_of_hand())
    };
    let is_props = |group: Group| group == Group::Props;
    let is_arm = |group: Group| own.contains(&group) && !group.is_of_hand();
    let is_behind = |group: Group| own.is_empty() || own.iter().any(|own| own.side() == group.side());
    let is_own = |group: Group| own.contains(&group);
    let carries = |group: Group| is_own(group) || matches!(group, Group::Wrist(_)) && is_of_side(group);
    let widening: [&dyn Fn(Group) -> bool; 7] =
        [&is_arm, &is_own, &is_props, &carries, &is_of_side, &is_behind, &|_| true];
    let moved_among = |is_blamed: &dyn Fn(Group) -> bool| {
        let groups = Vec::from_iter(Group::all().filter(|&group| is_blamed(group)));
        let mut blocks =
            groups.iter().flat_map(|group| knots.iter().flat_map(|knot| knot.blocks(group.index())));
        let has_moved =
            blocks.any(|block| checked.blocks[block].values.iter().any(|value| value.abs() > 0.05));
        has_moved.then(|| groups.clone())
    };
    let Some(groups) = widening.into_iter().find_map(moved_among) else { return false };
    // A brief harm does not cost every clip its grip, unless the hand would slip in leaving that.
    let wrists = groups.iter().filter(|group| matches!(group, Group::Wrist(_)));
    let mut grips = wrists.flat_map(|wrist| knots.iter().filter_map(|knot| knot.shared[wrist.index()]));
    let is_local = to - from < BRIEF_S
        && grips.all(|grip| Vec3::from_slice(&unknowns.blocks[grip].values).length() < STILL_CM);
    for &group in &groups {
        let is_left_out = is_local && unknowns.leave_out_grip(curve, near.clone(), group);
        let blocks =
            knots.iter().flat_map(|knot| knot.blocks(group.index()).take(if is_left_out { 1 } else { 2 }));
        blocks.for_each(|block| unknowns.lock(block));
    }
    solving.give_up(
        clip,
        [from, to],
        groups.into_iter().fold(segments, |all, group| all | group.segments()),
        reason,
    );
    true
}
