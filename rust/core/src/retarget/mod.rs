//! Changing where a hand is throughout a clip, and carrying a clip to another rig.

mod carry;
mod finish;
mod hand;
mod parts;
mod pin;
mod shift;
mod spans;
mod stage;

pub use shift::shift_hand;

use crate::Result;
use crate::error::{refuse, require_within};
use crate::math::{printed_seconds, rounded, runs};
use crate::model::{Clip, Frame, Point, PointRef, Pose, Rig, Side, Sides};
use crate::posing::{GunMove, Poser};
use crate::rework::Reworked;
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Value, json};

/// A wrist this far from its place is out of reach.
const SHORT_CM: f32 = 0.05;

#[derive(Deserialize)]
pub struct RetargetArgs {
    side: Sides,
    mark: Option<PointRef>,
    frame: Frame,
    keep_from_s: Option<f64>,
    keep_to_s: Option<f64>,
    gun_move: Option<IndexMap<String, Value>>,
    pole: Option<PointRef>,
    blend_s: f64,
    mend: bool,
    /// From the source's parts to the rig's.
    part_map: IndexMap<String, String>,
}

/// The arguments, checked against the rig and the clip.
struct Wishes {
    sides: Sides,
    mark: Option<Point>,
    pole: Option<Point>,
    keep: Option<[f64; 2]>,
    gun_move: Option<([f32; 6], Point)>,
    blend_s: f64,
}

impl Wishes {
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
                .filter(|by| !by.is_empty())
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

fn gun_move(rig: &Rig, given: &IndexMap<String, Value>) -> Result<([f32; 6], Point)> {
    rig.require_weapon()?;
    let (mut by, mut pivot) = ([0.0; 6], PointRef::Name("stock".into()));
    for (key, value) in given {
        let what = format!("gun_move, '{key}'");
        match GunMove::NAMES.iter().position(|name| name == key) {
            Some(index) => by[index] = crate::parse(&what, value.clone())?,
            None if key == "pivot" => pivot = crate::parse(&what, value.clone())?,
            None => {
                return Err(crate::Error::unknown(
                    "key of 'gun_move'",
                    key,
                    GunMove::NAMES.iter().chain(&["pivot"]),
                ));
            }
        }
    }
    Ok((by, rig.pivot(&pivot)?))
}

/// Gives the hands the holds that they have in `hold`. `source` is the clip's own rig, if it is another.
pub fn retarget(
    rig: &Rig,
    source: Option<&Rig>,
    clip: &Clip,
    hold: &Pose,
    args: RetargetArgs,
) -> Result<Reworked> {
    let wishes = Wishes::new(rig, clip, &args)?;
    let made = match source {
        Some(source) => carry::carry(rig, source, clip, hold, &wishes, &args.part_map),
        None if args.part_map.is_empty() => pin::pin(rig, clip, hold, &wishes),
        None => refuse!("'part_map' pairs the parts of two weapons, so it needs a 'source'."),
    }?;
    if !args.mend {
        return Ok(made);
    }
    finish::finish(rig, made, (source.unwrap_or(rig), clip), Some(hold), args.pole.is_none())
}

/// The spans in which a hand stays short of its place, given how short it is on each frame.
fn out_of_reach(clip: &Clip, side: Side, short: &[f32]) -> Vec<Value> {
    let span = |frames: std::ops::Range<usize>| {
        json!({
            "side": side,
            "frames": frames.len(),
            "from_s": printed_seconds(clip.frames[frames.start].seconds),
            "to_s": printed_seconds(clip.frames[frames.end - 1].seconds),
            "worst_short_cm": rounded(short[frames].iter().copied().fold(0.0, f32::max), 2),
        })
    };
    runs(short.iter().map(|&cm| cm > SHORT_CM)).into_iter().map(span).collect()
}
