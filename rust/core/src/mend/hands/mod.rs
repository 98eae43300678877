//! Mending hands: pinning them, refitting their holds, and easing what is left out of the weapon.

mod contacts;
mod curves;
mod easing;
mod refits;

pub use refits::Refits;

use super::edit::{Edit, HandEdit};
use super::holding::{Hold, holds};
use super::task::Task;
use super::wishes::Wish;
use crate::math::{runs, smoothstep};
use crate::model::{Pair, Pose, Rig, Segments, Side};
use rayon::prelude::*;

/// A hand eases onto a pin or a refit at about this speed, if `spread_frames` would make it faster.
const BLEND_CM_PER_S: f32 = 15.0;
/// A long way is gone faster, up to this.
const FASTEST_CM_PER_S: f32 = 20.0;

/// Whether the weapon is skinned to the hand's own bone, and so goes wherever the hand goes.
pub fn carries_weapon(rig: &Rig, side: Side) -> bool {
    rig.weapon
        .as_ref()
        .zip(rig.arms.get(side))
        .is_some_and(|(weapon, arm)| weapon.carriers.contains(&arm.hand))
}

pub fn mend(task: &Task, refits: &mut Refits, edits: &mut [Edit]) {
    let (first, fixed) = place(task, refits, edits);
    for side in inner_first(task.rig, first) {
        easing::ease(task, side, side != first, &fixed[side], edits);
    }
}

/// Pins and refits both hands. Says which is the inner one, and on which frames each wrist is now fixed.
pub fn place(task: &Task, refits: &mut Refits, edits: &mut [Edit]) -> (Side, Pair<Vec<Option<HandEdit>>>) {
    let mut fixed =
        Pair::from_fn(|side| task.wishes.iter().map(|wishes| wishes[side].pin).collect::<Vec<_>>());
    task.rig.sides().for_each(|side| set(task, side, &fixed[side], edits));
    let first = refits::inner_hand(task.rig, task.pose(0));
    for side in inner_first(task.rig, first) {
        let (fixed, mut last) = (&mut fixed[side], None::<(usize, HandEdit)>);
        for hold in holds_to_keep(task, side, refits, edits) {
            let refits::Carried { edit: carried, fitted } =
                refits.carried(task, side, side != first, &hold, edits);
            // Going from one refit to another takes time, which the later hold gives up.
            let ready = last
                .filter(|(_, other)| other.shift != carried.shift)
                .map_or(0, |(end, _)| end + task.spread());
            for frame in ready.clamp(hold.frames.start, hold.frames.end - 1)..hold.frames.end {
                let onto = |fitted| {
                    HandEdit::between(task.rig, &task.rig.arms[side], task.pose(frame), fitted).digits
                };
                let fallback = fitted.as_ref().map(onto).unwrap_or_default();
                fixed[frame] =
                    Some(HandEdit { fallback, ..edits[frame].hands[side].zip(&carried, |a, b| a + b) });
            }
            last = Some((hold.frames.end, carried));
        }
        for frame in [0, task.frames() - 1] {
            fixed[frame] = task.given(frame).map(|given| given.hands[side]).or(fixed[frame]);
        }
        set(task, side, fixed, edits);
    }
    (first, fixed)
}

fn inner_first(rig: &Rig, inner: Side) -> impl Iterator<Item = Side> {
    [inner, inner.other()].into_iter().filter(|&side| rig.arms.get(side).is_some())
}

/// A hand's holds once it is pinned, if anything may move it.
fn holds_to_keep(task: &Task, side: Side, refits: &Refits, edits: &[Edit]) -> Vec<Hold> {
    let is_asked =
        |wishes: &Pair<Wish>| wishes[side].apart || wishes[side].clears(Segments::hand(side)).count() > 0;
    let is_moved = task.ends.iter().flatten().chain(edits).any(|edit| edit.hands != Pair::default());
    if !is_moved && refits.is_empty() && !task.wishes.iter().any(is_asked) {
        return Vec::new();
    }
    let pinned = |frame: usize| edits[frame].applied(task.rig, task.pose(frame)).pose;
    let poses: Vec<Pose> = (0..task.frames()).into_par_iter().map(pinned).collect();
    holds(task.rig, &poses, task.clip.fps, side)
}

/// Gives a hand the fixed edits, and blends from each to the next, or to nothing if that is far off.
fn set(task: &Task, side: Side, fixed: &[Option<HandEdit>], edits: &mut [Edit]) {
    edits.iter_mut().zip(fixed).for_each(|(edit, fixed)| edit.hands[side] = fixed.unwrap_or_default());
    for gap in runs(fixed.iter().map(Option::is_none)) {
        let [from, to] =
            [gap.start.wrapping_sub(1), gap.end].map(|frame| fixed.get(frame).copied().flatten());
        let weight = |end: Option<HandEdit>, other: Option<HandEdit>, frames_off: usize| {
            let cm = end.map_or(0.0, |end| end.shift.length() + 10.0 * end.turn.length());
            let seconds = (cm / BLEND_CM_PER_S).min(0.4).max(cm / FASTEST_CM_PER_S);
            let length = ((seconds * task.clip.fps as f32) as usize).max(task.spread()) + 1;
            let length = if other.is_some() { length.min(gap.len() + 1) } else { length };
            1.0 - smoothstep(frames_off as f32 / length as f32)
        };
        for frame in gap.clone() {
            let (early, late) = (weight(from, to, frame + 1 - gap.start), weight(to, from, gap.end - frame));
            edits[frame].hands[side] =
                from.unwrap_or_default().zip(&to.unwrap_or_default(), |a, b| a * early + b * late);
        }
    }
}
