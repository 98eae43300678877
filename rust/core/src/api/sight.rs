//! The tools that ask what the eye sees.

use crate::Result;
use crate::math::rounded;
use crate::measure::{Body, view};
use crate::model::{Clip, Frame, PointRef, Posed, Rig, Segments};
use crate::rules::faces_eye::Surface;
use crate::rules::not_negative;
use glam::Vec3;
use serde::Deserialize;
use serde_json::{Map, Value, json};

#[derive(Deserialize)]
pub struct SightArgs {
    point: PointRef,
    normal: Option<Vec3>,
    #[serde(default)]
    radius_cm: f32,
}

pub fn faces_eye(posed: &Posed, args: SightArgs) -> Result<Value> {
    let surface = Surface::new(posed.rig, &args.point, args.normal)?;
    let facing = surface.facing(posed);
    Ok(json!({
        "facing": rounded(facing, 3),
        "angle_from_square_deg": rounded(facing.clamp(-1.0, 1.0).acos().to_degrees(), 1),
        "distance_cm": rounded(surface.point.at(posed).distance(posed.eye().position), 2),
    }))
}

pub fn visible(posed: &Posed, args: SightArgs) -> Result<Value> {
    let radius = not_negative("visible", "radius_cm", args.radius_cm)?;
    let share = view::visible_share(posed, posed.rig.point(&args.point, Frame::Gun)?.at(posed), radius);
    Ok(json!({"visible": rounded(share, 3), "samples": view::DISC_SAMPLES}))
}

pub fn screen(posed: &Posed, args: SightArgs) -> Result<Value> {
    let (eye, point) = (posed.eye(), posed.rig.point(&args.point, Frame::Gun)?.at(posed));
    Ok(match eye.screen(point) {
        Some(place) => {
            json!({"on_screen": eye.frames(point), "x": rounded(place.x, 3), "y": rounded(place.y, 3)})
        }
        None => json!({"on_screen": false, "behind_eye": true}),
    })
}

pub fn view_cover(posed: &Posed) -> Result<Value> {
    posed.rig.require_skin()?;
    Ok(json!(view::view_cover(posed).printed()))
}

pub fn seen_clipping(posed: &Posed) -> Result<Value> {
    Body::Skin.require(posed.rig)?;
    let cuts = view::seen_clipping(posed, crate::model::Segments::ALL);
    let counts = Segments::ALL.iter().map(|segment| (segment, cuts.count(Segments::from_iter([segment]))));
    let mut counts: Vec<_> = counts.filter(|(_, count)| *count > 0).collect();
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let artefacts = posed.sides().filter(|&side| view::sleeve_end_seen(posed, side).is_some());
    Ok(json!({
        "pixels": cuts.pixels.len(),
        "by_segment": counts.into_iter().map(|(segment, count)| (segment.to_string(), json!(count))).collect::<Map<_, _>>(),
        "screen": cuts.screen.to_array(),
        "sleeve_ends_on_screen": artefacts.collect::<Vec<_>>(),
        "through_near_plane_cm": view::near_plane_cut(posed).map_or(0.0, |cut| rounded(cut.depth, 2)),
    }))
}

pub fn view_limits(rig: &Rig, clip: &Clip) -> Result<Value> {
    rig.require_skin()?;
    let mut reply = Map::new();
    for (key, widening) in [("fov_deg", view::Widening::Fov), ("aspect", view::Widening::Aspect)] {
        let view::Limit { value, set_by } = widening.limit(rig, clip);
        let cause = |(seconds, rule, subject)| json!({"at_s": rounded(seconds as f32, 3), "rule": rule, "subject": subject});
        reply.insert(key.into(), json!(value.map(|value| rounded(value, 2))));
        reply.insert(format!("{key}_set_by"), json!(set_by.map(cause)));
    }
    Ok(reply.into())
}
