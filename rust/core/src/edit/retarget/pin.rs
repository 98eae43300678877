//! Giving a hand another hold in a clip of its own rig.

use super::fingers::{digit_turns, set_digit_turns};
use super::spans::{Holding, fades};
use super::{Settings, out_of_reach};
use crate::Result;
use crate::bake::Reworked;
use crate::math::{rotation_of, shortest};
use crate::model::{Clip, Pose, Rig, Side};
use crate::posing::{Poser, about};
use glam::{Affine3A, Quat, Vec3};
use indexmap::IndexMap;
use rayon::prelude::*;

/// What takes a hand from a frame's pose to the hold, in the weapon's axes. Turns are scaled axes.
struct Change {
    shift: Vec3,
    turn: Vec3,
    elbow: Vec3,
    digits: Vec<Vec3>,
}

pub fn pin(rig: &Rig, clip: &Clip, hold: &Pose, settings: &Settings) -> Result<Reworked<super::Reply>> {
    let holding = |side| (side, Holding::find(rig, clip, side, rig.gun, settings.keep, settings.blend_s));
    let hands: Vec<_> = settings.sides.iter().map(holding).collect();
    let mut posers: Vec<Poser> = clip.frames.iter().map(|frame| Poser::new(rig, &frame.pose)).collect();
    let all_on: Vec<bool> =
        (0..posers.len()).map(|frame| hands.iter().all(|(_, hand)| hand.is_on[frame])).collect();
    posers.par_iter_mut().zip(fades(clip, &all_on, settings.blend_s)).for_each(|(poser, shares)| {
        settings.move_gun(poser, shares.iter().map(|share| share.1).sum());
    });
    let (mut kept, mut unreached) = (IndexMap::new(), Vec::new());
    for (side, holding) in hands {
        let changes: Vec<Change> =
            posers.par_iter().map(|poser| change(poser, side, hold, settings)).collect();
        let shares = fades(clip, &holding.is_on, settings.blend_s);
        let apply = |(poser, shares): (&mut Poser, Vec<_>)| apply(poser, side, &changes, &shares);
        let short: Vec<f32> = posers.par_iter_mut().zip(shares).map(apply).collect();
        unreached.extend(out_of_reach(clip, side, &short));
        kept.insert(side, settings.keep.map_or_else(|| holding.kept_seconds(clip), |span| vec![span]));
    }
    Reworked::like(
        clip,
        posers,
        super::Reply { kept_s: Some(kept), out_of_reach: unreached, ..Default::default() },
    )
}

fn change(poser: &Poser, side: Side, hold: &Pose, settings: &Settings) -> Change {
    let (rig, posed) = (poser.rig, poser.rig.posed(&poser.pose));
    let (arm, now) = (&rig.arms[side], &poser.pose);
    let (undo, undo_hold) = (posed.carried(rig.gun).inverse(), rig.posed(hold).carried(rig.gun).inverse());
    let (from, to) = (undo * now.nodes[arm.hand], undo_hold * hold.nodes[arm.hand]);
    let wrist =
        settings.mark.as_ref().map_or(to.translation.into(), |mark| undo.transform_point3(mark.at(&posed)));
    let lower = arm.lower.unwrap_or(arm.hand);
    let elbow = match &settings.pole {
        Some(pole) => undo.transform_vector3(pole.at(&posed) - now.at(lower)),
        None => undo_hold.transform_point3(hold.at(lower)) - rig.idle.at(lower),
    };
    let digits = digit_turns(arm, now).into_iter().zip(digit_turns(arm, hold));
    Change {
        shift: wrist - Vec3::from(from.translation),
        turn: shortest(rotation_of(to.matrix3) * rotation_of(from.matrix3).conjugate()),
        elbow,
        digits: digits.map(|(from, to)| shortest(to * from.conjugate())).collect(),
    }
}

/// Says how far the wrist stays from its place.
fn apply(poser: &mut Poser, side: Side, changes: &[Change], shares: &[(usize, f32)]) -> f32 {
    if shares.is_empty() {
        return 0.0;
    }
    let (rig, mixed) = (poser.rig, |part: &dyn Fn(&Change) -> Vec3| -> Vec3 {
        shares.iter().map(|&(frame, share)| part(&changes[frame]) * share).sum()
    });
    let (arm, axes) = (&rig.arms[side], rig.posed(&poser.pose).carried(rig.gun).matrix3);
    let hand = Affine3A::from_translation(axes * mixed(&|change| change.shift))
        * about(poser.pose.at(arm.hand), Quat::from_scaled_axis(axes * mixed(&|change| change.turn)))
        * poser.pose.nodes[arm.hand];
    let elbow = axes * mixed(&|change| change.elbow);
    let pole = arm.lower.filter(|_| elbow.length() > 0.01).map(|lower| poser.pose.at(lower) + elbow);
    let mut turns = digit_turns(arm, &poser.pose);
    for (joint, turn) in turns.iter_mut().enumerate() {
        *turn = Quat::from_scaled_axis(mixed(&|change| change.digits[joint])) * *turn;
    }
    let short = poser.place_arm_alone(side, hand, pole);
    set_digit_turns(poser, arm, &turns);
    short
}
