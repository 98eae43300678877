//! Playing another rig's clip, with each hand on this weapon's own hold.

use super::fitting::Guess;
use super::hand::Hand;
use super::parts::PartPair;
use super::stage::Stage;
use super::{Settings, out_of_reach};
use crate::Result;
use crate::bake::Reworked;
use crate::model::{Clip, Pair, Pose, Rig, Side};
use crate::posing::Poser;
use rayon::prelude::*;

pub fn carry<'a>(
    rig: &Rig,
    source: &Rig,
    clip: &'a Clip,
    hold: &Pose,
    settings: &Settings,
    parts: &[PartPair],
) -> Result<Guess<'a>> {
    let is_whole =
        |rig: &Rig| rig.arms.both().is_some_and(|arms| arms.iter().all(|arm| arm.chain().is_some()));
    if !is_whole(rig) || !is_whole(source) {
        crate::error::refuse!(
            "Carrying a clip between rigs needs two whole arms on each: upper arm, forearm and hand. \
             To copy the motion of the bones that both have, use load_clip."
        );
    }
    let stage = Stage::new(rig, source, hold)?;
    let hands = Pair::from_fn(|side| Hand::new(&stage, clip, side, parts, settings));
    let palms = hands.0.each_ref().map(|hand| hand.palms(clip, parts, settings));
    let undo_hold = stage.undo_hold();
    let of_frame = |frame: usize| {
        let (shown, mut poser) = (&clip.frames[frame].pose, Poser::new(rig, hold));
        let motion = stage.motion(shown);
        if let Some(weapon) = &rig.weapon {
            poser.move_weapon_alone(motion);
            for part in parts {
                let moved = motion * stage.part_motion(part, shown) * undo_hold;
                weapon.parts[part.to]
                    .nodes
                    .iter()
                    .for_each(|&node| poser.place(node, moved * hold.nodes[node]));
            }
        }
        let mut on_holds = 1f32;
        let short = [0, 1].map(|index| {
            let hand = &hands.0[index];
            let palm = palms[index][frame];
            on_holds = on_holds.min(if settings.sides.0[hand.arm.side] { palm.1 } else { 1.0 });
            hand.pose(&mut poser, shown, palm, settings)
        });
        settings.move_gun(&mut poser, on_holds);
        (poser, short)
    };
    let (posers, short): (Vec<_>, Vec<_>) = (0..clip.frames.len()).into_par_iter().map(of_frame).unzip();

    let name = |rig: &Rig, part: usize| rig.weapon.as_ref().map(|weapon| weapon.parts[part].name.clone());
    let paired =
        source.weapon.iter().flat_map(|weapon| weapon.parts.iter().enumerate()).map(|(index, part)| {
            (
                part.name.clone(),
                parts.iter().find(|pair| pair.from == index).and_then(|pair| name(rig, pair.to)),
            )
        });
    let kept = hands.0.iter().map(|hand| (hand.arm.side, hand.holding.kept_seconds(clip)));
    let unreached = Side::BOTH.into_iter().enumerate().flat_map(|(index, side)| {
        out_of_reach(clip, side, &short.iter().map(|both: &[f32; 2]| both[index]).collect::<Vec<_>>())
    });
    let reply = super::Reply {
        kept_s: Some(kept.collect()),
        out_of_reach: unreached.collect(),
        parts: Some(paired.collect()),
        ..Default::default()
    };
    let on_hold = Pair::from_fn(|side| hands[side].holding.is_on.clone());
    Ok(Guess { source: clip, made: Reworked::like(clip, posers, reply)?, on_hold })
}
