//! Where a hand belongs: on the hold that it drifts from, or at the contact that it misses.

use super::edit::{Edit, HandEdit};
use super::wishes::Wishes;
use crate::checks::hold::Placement;
use crate::checks::{Remedy, Scheduled};
use crate::findings::slips;
use crate::math::{rotation_of, runs};
use crate::measure::timeline::Moment;
use crate::model::{Clip, NodeId, Point, Posed, Rig, Side};
use glam::{Quat, Vec3};
use std::ops::{Range, RangeInclusive};

pub fn of_check(
    rig: &Rig,
    clip: &Clip,
    check: &Scheduled,
    during: RangeInclusive<usize>,
    wishes: &mut Wishes,
) {
    let failing = || {
        let fails = |frame: usize| {
            let moment = Moment { seconds: clip.frames[frame].seconds, frame, ..Moment::STILL };
            during.contains(&frame)
                && !check.check.read(&rig.posed(&clip.frames[frame].pose), &moment).passes()
        };
        runs((0..clip.frames.len()).map(fails))
    };
    match check.check.remedy() {
        Remedy::Hold { side, against, reference, anchor } => {
            let hold = Pinned { rig, clip, side, against, reference, anchor };
            failing().into_iter().for_each(|run| hold.pin(run, during.clone(), wishes));
        }
        Remedy::Contact { side, ends, max_cm } => {
            for frame in failing().into_iter().flatten() {
                wishes[frame][side].pin = closing(&rig.posed(&clip.frames[frame].pose), side, ends, max_cm);
            }
        }
        _ => {}
    }
}

/// Pins the slips of a hand that lie in any of these spans.
pub fn of_slips(rig: &Rig, clip: &Clip, side: Side, spans: &[RangeInclusive<usize>], wishes: &mut Wishes) {
    if spans.is_empty() {
        return;
    }
    for slip in slips::of_hand(rig, clip, side) {
        let (first, last) = (slip[0], slip[slip.len() - 1]);
        if slip.iter().any(|drift| spans.iter().any(|span| span.contains(&drift.frame))) {
            let reference = Placement::of(&rig.posed(&clip.frames[first.anchor].pose), side, first.against);
            let hold = Pinned { rig, clip, side, against: first.against, reference, anchor: first.anchor };
            hold.pin(first.frame..last.frame + 1, first.anchor..=clip.frames.len() - 1, wishes);
        }
    }
}

struct Pinned<'a> {
    rig: &'a Rig,
    clip: &'a Clip,
    side: Side,
    against: NodeId,
    reference: Placement,
    anchor: usize,
}

impl Pinned<'_> {
    /// Pins the failing frames, and the frames on which the drift builds up and dies away.
    fn pin(&self, mut run: Range<usize>, within: RangeInclusive<usize>, wishes: &mut Wishes) {
        let drift = |frame: usize| {
            let edit = self.edit(frame);
            edit.shift.length() + 3.0 * edit.turn.length()
        };
        let is_nearer =
            |other: usize, edge: usize| within.contains(&other) && drift(other) < drift(edge) - 0.002;
        while run.start > 0 && is_nearer(run.start - 1, run.start) {
            run.start -= 1;
        }
        while is_nearer(run.end, run.end - 1) {
            run.end += 1;
        }
        for frame in run {
            let edit = if drift(frame) < 0.002 { HandEdit::default() } else { self.edit(frame) };
            let wish = &mut wishes[frame][self.side];
            (wish.pin, wish.anchor) = (Some(edit), Some(self.anchor));
        }
    }

    fn edit(&self, frame: usize) -> HandEdit {
        let (rig, pose) = (self.rig, &self.clip.frames[frame].pose);
        let (arm, carried) = (&rig.arms[self.side], rig.moved_since_idle(pose, self.against));
        let turn = rotation_of(carried.matrix3)
            * self.reference.turn
            * rig.skeleton.turn(pose, arm.hand).conjugate();
        HandEdit::onto(pose, arm, carried.transform_point3(self.reference.wrist), turn)
    }
}

/// The shift of a wrist that brings two points just within `max_cm`, if one of them rides that hand.
fn closing(posed: &Posed, side: Side, ends: [Point; 2], max_cm: f32) -> Option<HandEdit> {
    let (rig, arm) = (posed.rig, &posed.rig.arms[side]);
    let gap = |posed: &Posed| ends[1].at(posed) - ends[0].at(posed);
    let shifted =
        |shift: Vec3| HandEdit::onto(posed.pose, arm, posed.joints[side].wrist + shift, Quat::IDENTITY);
    // Toward the shoulder, an arm always has room.
    let nudge = (posed.joints[side].shoulder - posed.joints[side].wrist).normalize_or(Vec3::Z);
    let nudged = Edit::of_hand(side, shifted(nudge)).applied(rig, posed.pose).pose;
    let closes = (gap(posed) - gap(&rig.posed(&nudged))).dot(nudge);
    let missed = gap(posed) - gap(posed).clamp_length_max((0.8 * max_cm).max(0.0));
    (closes.abs() > 0.9).then(|| shifted(missed * closes.signum()))
}
