//! `shift_hand`.

use crate::Result;
use crate::bake::Reworked;
use crate::error::refuse;
use crate::math::keys_around;
use crate::model::{Clip, ClipSample, Frame, Rig, Side};
use crate::posing::Poser;
use glam::{Affine3A, Vec3};
use rayon::prelude::*;
use serde::Deserialize;

#[derive(Deserialize)]
pub struct ShiftArgs {
    side: Side,
    /// Seconds, and an offset in the gun frame.
    deltas: Vec<(f64, Vec3)>,
    mend: bool,
}

pub fn shift_hand(
    rig: &Rig,
    clip: &Clip,
    ShiftArgs { side, mut deltas, mend }: ShiftArgs,
) -> Result<Reworked<super::Reply>> {
    rig.require_arm(side)?;
    if deltas.is_empty() {
        refuse!("shift_hand, 'deltas': it is empty. Give one or more of [seconds, [x, y, z]].");
    }
    deltas.sort_by(|a, b| a.0.total_cmp(&b.0));
    let shifted = |frame: &ClipSample| {
        let mut poser = Poser::new(rig, &frame.pose);
        let (from, to, share) = keys_around(&deltas, frame.seconds);
        let offset = rig.posed(&frame.pose).space(Frame::Gun).direction_to_lab(from.lerp(*to, share));
        if offset == Vec3::ZERO {
            return (poser, 0.0);
        }
        let hand = Affine3A::from_translation(offset) * frame.pose.nodes[rig.arms[side].hand];
        let short = poser.place_arm_alone(side, hand, None);
        (poser, short)
    };
    let (posers, short): (Vec<_>, Vec<f32>) = clip.frames.par_iter().map(shifted).unzip();
    let made = Reworked::like(
        clip,
        posers,
        super::Reply { out_of_reach: super::out_of_reach(clip, side, &short), ..Default::default() },
    )?;
    if mend { super::finish::finish(rig, made, (rig, clip), None, true) } else { Ok(made) }
}
