//! Sharing a hand's roll along the forearm, which moves no joint.

use crate::measure::anatomy::{ArmAngles, Bounded, Rule, Twist};
use crate::mend::edit::{Edit, ROLLS};
use crate::mend::program::{Condition, Kind, Program, widened};
use crate::mend::task::Task;
use crate::mend::wishes::Ranges;
use crate::model::{Pose, Side};
use rayon::prelude::*;

/// The twist of each link. Rolling bone `i` adds to link `i` and takes from the next.
fn links(task: &Task, pose: &Pose, side: Side) -> Vec<Option<Bounded>> {
    let limits = &task.rig.limits.arm;
    let link = |rule, value, most: f32| Some(Bounded { rule, value, least: -most, most });
    match ArmAngles::measure(&task.rig.posed(pose), side).twist.filter(|_| task.rig.shows_arm(pose, side)) {
        None => Vec::new(),
        Some(Twist::AtWrist(twist)) => vec![None, link(Rule::WristTwist, twist, limits.wrist_twist_max_deg)],
        Some(Twist::Shared(links)) => links
            .iter()
            .map(|each| link(Rule::ForearmLink(each.end), each.degrees, limits.forearm_link_max_deg))
            .collect(),
    }
}

pub fn mend(task: &Task, side: Side, edits: &mut [Edit]) {
    let bones = (1 + task.rig.arms[side].twists.len()).min(ROLLS);
    let mut program = Program::new(task.frames(), vec![15.0; bones], task.rise());
    let of_frame = |frame: usize| {
        let (mut conditions, mut is_broken) = (Vec::new(), false);
        let before = links(task, task.pose(frame), side);
        let now = links(task, &edits[frame].applied(task.rig, task.pose(frame)).pose, side);
        for (link, now) in now.iter().enumerate().filter_map(|(link, now)| Some((link, (*now)?))) {
            let ranges =
                Ranges::new(&now, before[link].map(|before| before.value), &task.wishes[frame][side]);
            for (kind, range) in [(Kind::FIRM, Some(ranges.kept)), (Kind::Wish, ranges.aim)] {
                for (bound, sign) in range.into_iter().flat_map(|range| range.into_iter().zip([-1.0, 1.0])) {
                    let rolled = [(link.wrapping_sub(1), -sign), (link, sign)]
                        .into_iter()
                        .filter(|(bone, _)| *bone < bones);
                    let slopes = rolled.map(|(bone, slope)| (frame * bones + bone, slope)).collect();
                    let excess = sign * (now.value - bound);
                    is_broken |= excess > 0.2 && now.value.abs() > now.most + 0.4;
                    conditions.push(Condition::new(kind, excess, slopes, &program.values));
                }
            }
        }
        (conditions, is_broken)
    };
    let (conditions, mut broken): (Vec<_>, Vec<_>) = (0..task.frames()).into_par_iter().map(of_frame).unzip();
    for (frame, given) in
        (0..task.frames()).filter_map(|frame| Some((frame, task.given(frame)?.arms[side].rolls)))
    {
        program.row_mut(frame).copy_from_slice(&given[..bones]);
        broken[frame] = given != [0.0; ROLLS];
    }
    for (frame, is_near) in widened(&broken, task.spread()).into_iter().enumerate() {
        program.free[frame * bones..][..bones].fill(is_near && task.given(frame).is_none());
    }
    let conditions = conditions.concat();
    (0..3).for_each(|_| _ = program.solve(&conditions, 0.0));
    for (frame, edit) in edits.iter_mut().enumerate() {
        edit.arms[side].rolls[..bones].copy_from_slice(program.row(frame));
    }
}
