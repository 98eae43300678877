//! Giving a clip to other hands, another hold or another weapon.
//!
//! `carry` makes a first guess, `regrip` fits each grip once, and `fitting` has the mend's solver do the rest.
//! `motion` is for a file that has only bones.

mod carry;
mod fingers;
mod finish;
mod fitting;
mod hand;
pub mod motion;
mod part_shape;
mod parts;
mod pin;
mod regrip;
mod shift;
mod spans;
mod stage;

pub use shift::shift_hand;

use self::fitting::{Guess, Unfitted};
use crate::Result;
use crate::bake::{OutOfReach, Reworked};
use crate::edit::mend::Options;
use crate::error::{refuse, require_within};
use crate::model::{Clip, Doubt, Frame, Guesses, Pair, Point, PointRef, Pose, Rig, Side, Sides};
use crate::posing::{GunMove, Poser};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize)]
pub struct Reply {
    /// For each hand, when it is away from its hold and so keeps its own motion.
    #[serde(skip_serializing_if = "Option::is_none")]
    kept_s: Option<IndexMap<Side, Vec<[f64; 2]>>>,
    out_of_reach: Vec<Unreached>,
    /// From the source's parts to the rig's.
    #[serde(skip_serializing_if = "Option::is_none")]
    parts: Option<IndexMap<String, Option<String>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    doubts: Option<Vec<Doubt>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unfitted: Option<Vec<Unfitted>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    changed_frames: Option<usize>,
}

#[derive(Serialize)]
struct Unreached {
    side: Side,
    #[serde(flatten)]
    span: OutOfReach,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct GivenMove {
    roll: f32,
    swing: f32,
    pitch: f32,
    right: f32,
    forward: f32,
    up: f32,
    pivot: Option<PointRef>,
}

#[derive(Deserialize)]
pub struct RetargetArgs {
    side: Sides,
    mark: Option<PointRef>,
    frame: Frame,
    keep_from_s: Option<f64>,
    keep_to_s: Option<f64>,
    gun_move: Option<GivenMove>,
    pole: Option<PointRef>,
    blend_s: f64,
    mend: bool,
    /// From the source's parts to the rig's.
    part_map: IndexMap<String, String>,
}

/// The arguments, checked against the rig and the clip.
struct Settings {
    sides: Sides,
    mark: Option<Point>,
    pole: Option<Point>,
    keep: Option<[f64; 2]>,
    gun_move: Option<([f32; 6], Point)>,
    blend_s: f64,
}

impl Settings {
    fn new(rig: &Rig, clip: &Clip, args: &RetargetArgs) -> Result<Self> {
        let point =
            |given: &Option<PointRef>| given.as_ref().map(|given| rig.point(given, args.frame)).transpose();
        let sides = rig.require_sides(args.side)?;
        if sides.iter().count() > 1 && (args.mark.is_some() || args.pole.is_some()) {
            refuse!("A 'mark' or a 'pole' is for one hand. Give 'l' or 'r' as the side.");
        }
        require_within("blend_s", args.blend_s, 0.0..=10.0)?;
        let keep = (args.keep_from_s.is_some() || args.keep_to_s.is_some())
            .then(|| [args.keep_from_s.unwrap_or(0.0), args.keep_to_s.unwrap_or(clip.seconds())]);
        if let Some([from, to]) = keep.filter(|&[from, to]| from > to || from > clip.seconds() || to < 0.0) {
            refuse!(
                "The span to keep, {from} to {to} s, is empty: '{}' runs from 0 to {:.3} s.",
                clip.name,
                clip.seconds()
            );
        }
        Ok(Self {
            sides,
            mark: point(&args.mark)?,
            pole: args.pole.as_ref().map(|pole| rig.point(pole, Frame::Arms)).transpose()?,
            keep,
            gun_move: args
                .gun_move
                .as_ref()
                .filter(|by| **by != GivenMove::default())
                .map(|by| gun_move(rig, by))
                .transpose()?,
            blend_s: args.blend_s,
        })
    }

    /// Makes a share of the weapon's move, with both hands on it.
    fn move_gun(&self, poser: &mut Poser, share: f32) {
        if let Some((by, pivot)) = self.gun_move.as_ref().filter(|_| share > 0.0) {
            let motion = GunMove::from_array(by.map(|value| value * share))
                .motion(&poser.rig.posed(&poser.pose), pivot);
            poser.move_gun(motion, Sides::BOTH);
        }
    }
}

fn gun_move(rig: &Rig, given: &GivenMove) -> Result<([f32; 6], Point)> {
    rig.require_weapon()?;
    let &GivenMove { roll, swing, pitch, right, forward, up, ref pivot } = given;
    Ok((
        [roll, swing, pitch, right, forward, up],
        rig.pivot(pivot.as_ref().unwrap_or(&PointRef::Name("stock".into())))?,
    ))
}

/// Gives the hands the holds that they have in `hold`. `source` is the clips' own rig, if it is another.
pub fn retarget(
    rig: &Rig,
    source: Option<&Rig>,
    clips: &[&Clip],
    hold: &Pose,
    args: RetargetArgs,
) -> Result<Vec<Reworked<Reply>>> {
    let eased = |made, clip| match args.mend {
        true => finish::finish(rig, made, (source.unwrap_or(rig), clip), Some(hold), args.pole.is_none()),
        false => Ok(made),
    };
    let Some(source) = source else {
        if !args.part_map.is_empty() {
            refuse!("'part_map' pairs the parts of two weapons, so it needs a 'source'.");
        }
        return clips
            .iter()
            .map(|clip| eased(pin::pin(rig, clip, hold, &Settings::new(rig, clip, &args)?)?, clip))
            .collect();
    };
    let mut guessed = Guesses::default();
    let parts = parts::pair_parts(source, rig, &args.part_map, &mut guessed)?;
    let mut guesses = Vec::new();
    for clip in clips {
        let mut guess = carry::carry(rig, source, clip, hold, &Settings::new(rig, clip, &args)?, &parts)?;
        guess.made.reply.doubts = Some(guessed.doubts.clone());
        guesses.push(guess);
    }
    if !(args.mend && has_contacts(rig) && has_contacts(source)) {
        return guesses.into_iter().map(|guess| eased(guess.made, guess.source)).collect();
    }
    let max_swing_deg = if args.pole.is_none() { Options::default().max_swing_deg } else { 0.0 };
    fitting::fit(rig, source, guesses, Some(hold), &Options { max_swing_deg, ..Options::default() })
}

/// Fits clips to other meshes on the same bones. Each pair is one clip as `source` has it, and as `rig` does.
pub fn refit(rig: &Rig, source: &Rig, clips: &[[&Clip; 2]]) -> Result<Vec<Reworked<Reply>>> {
    for each in [rig, source] {
        each.require_weapon()?;
        each.require_skin()?;
    }
    let guesses = clips.iter().map(|&[source, own]| Guess {
        source,
        made: Reworked { clip: own.clone(), placed: Vec::new(), reply: Reply::default() },
        on_hold: Pair::from_fn(|_| vec![false; own.frames.len()]),
    });
    fitting::fit(rig, source, guesses.collect(), None, &Options::default())
}

fn has_contacts(rig: &Rig) -> bool {
    rig.weapon.is_some() && rig.skin.is_measurable()
}

fn out_of_reach(clip: &Clip, side: Side, short: &[f32]) -> Vec<Unreached> {
    OutOfReach::spans(clip, short).into_iter().map(|span| Unreached { side, span }).collect()
}
