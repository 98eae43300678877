//! One refit for each hold, shared by every clip in which the hand comes back to it.

use super::contacts::{Seen, overlaps};
use crate::checks::hold::Placement;
use crate::math::{least_by, mean};
use crate::measure::Body;
use crate::measure::grip::remoteness;
use crate::measure::view::GIVE_CM;
use crate::mend::edit::{Edit, HandEdit};
use crate::mend::holding::Hold;
use crate::mend::task::Task;
use crate::mend::wishes::Wish;
use crate::model::{NodeId, Pose, Rig, Segments, Side};
use crate::posing::Poser;
use glam::Vec3;

/// Holds nearer to each other than this are one hold.
const SAME_CM: f32 = 1.0;
const SAME_DEG: f32 = 10.0;

struct Refit {
    side: Side,
    against: NodeId,
    placement: Placement,
    carried: Carried,
}

/// What to add to a hand for as long as it keeps a hold.
#[derive(Clone, Default)]
pub struct Carried {
    pub edit: HandEdit,
    /// The pose that the refit made, if there was one.
    pub fitted: Option<Pose>,
}

#[derive(Default)]
pub struct Refits(Vec<Refit>);

impl Refits {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn carried(
        &mut self,
        task: &Task,
        side: Side,
        gives_way: bool,
        hold: &Hold,
        edits: &[Edit],
    ) -> Carried {
        let ends = [hold.frames.start, hold.frames.end - 1];
        let given = ends.into_iter().find_map(|frame| {
            Some(
                task.given(frame)?.hands[side].zip(&edits[frame].hands[side], |given, pinned| given - pinned),
            )
        });
        let rig = task.rig;
        let wish = |frame: usize| {
            let mut wish = task.wishes[frame][side].clone();
            wish.clear.retain(|clear| {
                clear.body == Body::Skin && !(clear.segments & Segments::hand(side)).is_empty()
            });
            wish.apart = gives_way
                && (wish.apart || !self.is_empty() && edits[frame].hands[side.other()].moves_wrist());
            wish
        };
        let is_asked = |&frame: &usize| wish(frame).apart || !wish(frame).clear.is_empty();
        let asked: Vec<usize> = hold.frames.clone().filter(is_asked).collect();
        let frame = most_usual(task, side, &asked).unwrap_or(hold.frames.start);
        let pose = edits[frame].applied(rig, task.pose(frame)).pose;
        let placement = Placement::of(&rig.posed(&pose), side, hold.against);
        let is_same = |refit: &&Refit| {
            let (cm, degrees) = refit.placement.drift_from(&placement);
            (refit.side, refit.against) == (side, hold.against) && cm < SAME_CM && degrees < SAME_DEG
        };
        if let Some(refit) = self.0.iter().find(is_same) {
            return Carried { edit: given.unwrap_or(refit.carried.edit), ..refit.carried.clone() };
        }
        // A passing fault is the digits' affair, and no reason to change the whole hold.
        let is_due =
            given.is_none() && 3 * asked.len() >= hold.frames.len() && !super::carries_weapon(rig, side);
        let Some(fitted) = is_due.then(|| refit(rig, side, &wish(frame), &pose)).flatten() else {
            return Carried { edit: given.unwrap_or_default(), fitted: None };
        };
        let edit = HandEdit::between(rig, &rig.arms[side], &pose, &fitted);
        let carried = Carried { edit, fitted: Some(fitted) };
        self.0.push(Refit { side, against: hold.against, placement, carried: carried.clone() });
        carried
    }
}

/// A refit, if the hand needs one and is the better for it. A hold is seen from many sides in a clip, so none of
/// its press counts as hidden.
fn refit(rig: &Rig, side: Side, wish: &Wish, pose: &Pose) -> Option<Pose> {
    let fault = |pose: &Pose| {
        let found =
            overlaps(&rig.posed(pose), side, wish, Segments::ALL, wish.apart, Some(&mut Seen(Segments::ALL)));
        found.iter().filter(|overlap| overlap.is_asked).map(|overlap| overlap.excess().max(0.0)).sum::<f32>()
    };
    let before = fault(pose);
    let press_cm = wish.clear.iter().map(|clear| clear.max_cm.max(0.0)).fold(GIVE_CM, f32::min);
    let mut poser = Poser::new(rig, pose);
    (before > 0.0).then(|| crate::holds::refit(&mut poser, side, press_cm).ok())??;
    (fault(&poser.pose) < before).then_some(poser.pose)
}

/// The frame on which the fingertips are nearest to where they mostly are.
fn most_usual(task: &Task, side: Side, frames: &[usize]) -> Option<usize> {
    let tips = |frame: usize| task.rig.posed(task.pose(frame)).tips_on_hand(side);
    let all: Vec<Vec<Vec3>> = frames.iter().map(|&frame| tips(frame)).collect();
    let usual: Vec<Vec3> =
        (0..all.first()?.len()).filter_map(|tip| mean(all.iter().map(|tips| tips[tip]))).collect();
    let off = |tips: &[Vec3]| tips.iter().zip(&usual).map(|(tip, usual)| tip.distance(*usual)).sum::<f32>();
    least_by(frames.iter().zip(&all), |(_, tips)| off(tips)).map(|(&frame, _)| frame)
}

/// The hand that is closer round the weapon. Where one hand wraps the other, it is the outer that gives way.
pub fn inner_hand(rig: &Rig, pose: &Pose) -> Side {
    let posed = rig.posed(pose);
    least_by(rig.arms.iter().rev(), |arm| remoteness(&posed, arm.side)).unwrap_or(rig.main_arm()).side
}
