//! One refit for each hold, shared by every clip in which the hand comes back to it.

use super::contacts::{Seen, overlaps};
use crate::body::{Segments, Side};
use crate::checks::hold::Placement;
use crate::math::{least_by, mean};
use crate::measure::Body;
use crate::mend::edit::{Edit, HandEdit};
use crate::mend::holding::Hold;
use crate::mend::task::Task;
use crate::posing::Poser;
use crate::rig::Rig;
use crate::scene::{NodeId, Pose};
use glam::Vec3;

/// Holds nearer to each other than this are one hold.
const SAME_CM: f32 = 1.0;
const SAME_DEG: f32 = 10.0;
/// The press that a refit leaves where flesh may give unseen.
const PRESS_CM: f32 = 0.7;

struct Refit {
    side: Side,
    against: NodeId,
    placement: Placement,
    edit: HandEdit,
}

#[derive(Default)]
pub struct Refits(Vec<Refit>);

impl Refits {
    /// What to add to a hand for as long as it keeps this hold.
    pub fn carried(&mut self, task: &Task, side: Side, hold: &Hold, edits: &[Edit]) -> HandEdit {
        let ends = [hold.frames.start, hold.frames.end - 1];
        if let Some((frame, given)) = ends.into_iter().find_map(|frame| Some((frame, task.given(frame)?))) {
            return given.hands[side].zip(&edits[frame].hands[side], |given, pinned| given - pinned);
        }
        let (rig, hand) = (task.rig, Segments::hand(side));
        let is_asked = |&frame: &usize| {
            let wish = &task.wishes[frame][side];
            wish.apart || wish.clears(hand).any(|clear| clear.body == Body::Skin)
        };
        let asked: Vec<usize> = hold.frames.clone().filter(is_asked).collect();
        let Some(frame) = most_usual(task, side, &asked).filter(|_| !super::carries_weapon(rig, side)) else {
            return HandEdit::default();
        };
        let pose = edits[frame].applied(rig, task.pose(frame)).pose;
        let placement = Placement::of(&rig.posed(&pose), side, hold.against);
        let is_same = |refit: &&Refit| {
            let (cm, degrees) = refit.placement.drift_from(&placement);
            (refit.side, refit.against) == (side, hold.against) && cm < SAME_CM && degrees < SAME_DEG
        };
        if let Some(refit) = self.0.iter().find(is_same) {
            return refit.edit;
        }
        // A passing fault is the digits' affair, and no reason to change the whole hold.
        let lasts = 3 * asked.len() >= hold.frames.len();
        let Some(edit) = lasts.then(|| refit(task, side, frame, &pose)).flatten() else {
            return HandEdit::default();
        };
        self.0.push(Refit { side, against: hold.against, placement, edit });
        edit
    }
}

/// A refit, if the hand needs one and is the better for it.
fn refit(task: &Task, side: Side, frame: usize, pose: &Pose) -> Option<HandEdit> {
    let (rig, wish) = (task.rig, &task.wishes[frame][side]);
    let is_outer = inner_hand(rig, pose) != side;
    let fault = |pose: &Pose| {
        let found =
            overlaps(&rig.posed(pose), side, wish, Segments::ALL, is_outer, Some(&mut Seen::default()));
        found.iter().filter(|overlap| overlap.is_asked).map(|overlap| overlap.excess().max(0.0)).sum::<f32>()
    };
    let before = fault(pose);
    let presses =
        wish.clears(Segments::hand(side)).filter(|clear| clear.body == Body::Skin && !clear.hidden_press);
    let press_cm = presses.map(|clear| clear.max_cm.clamp(0.0, 2.0)).reduce(f32::min).unwrap_or(PRESS_CM);
    let mut poser = Poser::new(rig, pose);
    (before > 0.0).then(|| crate::holds::refit(&mut poser, side, press_cm).ok())??;
    (fault(&poser.pose) < before).then(|| HandEdit::between(rig, &rig.arms[side], pose, &poser.pose))
}

/// The frame on which the fingertips are nearest to where they mostly are.
fn most_usual(task: &Task, side: Side, frames: &[usize]) -> Option<usize> {
    let tips = |frame: usize| -> Vec<Vec3> {
        let posed = task.rig.posed(task.pose(frame));
        let undo = posed.carried(Some(task.rig.arms[side].hand)).inverse();
        posed.joints[side].digits().map(|digit| undo.transform_point3(digit.tip())).collect()
    };
    let all: Vec<Vec<Vec3>> = frames.iter().map(|&frame| tips(frame)).collect();
    let usual: Vec<Vec3> =
        (0..all.first()?.len()).filter_map(|tip| mean(all.iter().map(|tips| tips[tip]))).collect();
    let off = |tips: &[Vec3]| tips.iter().zip(&usual).map(|(tip, usual)| tip.distance(*usual)).sum::<f32>();
    least_by(frames.iter().zip(&all), |(_, tips)| off(tips)).map(|(&frame, _)| frame)
}

/// The hand that is closer round the weapon. Where one hand wraps the other, it is the outer that gives way.
pub fn inner_hand(rig: &Rig, pose: &Pose) -> Side {
    let posed = rig.posed(pose);
    let remoteness = |side: &Side| {
        let joints = posed.joints[*side].fingers().flat_map(|finger| &finger.points[1..]);
        joints
            .filter_map(|&joint| posed.weapon().touch(joint, f32::INFINITY))
            .map(|touch| touch.distance)
            .sum::<f32>()
    };
    least_by([Side::Right, Side::Left], remoteness).unwrap_or(Side::Right)
}
