//! What the eye sees of an overlap, and whether a player would notice it.

use crate::measure::view::{Buried, GIVE_CM, Picture};
use crate::model::{Limb, Posed, Segments};
use crate::rules::BodyPart;
use indexmap::IndexMap;

/// This much skin gone into a prop, in plain view, is noticed.
const NOTICED_CM2: f32 = 1.5;
/// A fifth of that is, if the digit's bone is this deep under the surface too.
const BONE_DEPTH_CM: f32 = 0.3;

/// Skin that faces out of the prop has not pressed on it but passed into it: the body is in past its middle.
/// Nobody expects to see the hollow of a palm that is round a grip.
pub fn is_swallowed(skin: &Buried) -> bool {
    let is_under_near_side = skin.depth > GIVE_CM / 2.0 && skin.behind < 3.0 * skin.depth + GIVE_CM;
    skin.alignment > 0.3 && is_under_near_side && !(skin.on_pad && skin.segment.limb == Limb::Palm)
}

/// What the eye sees of one body part's overlap.
#[derive(Default)]
pub struct Look {
    pub buried: Vec<Buried>,
    /// 1 where a player would notice.
    pub plainness: f32,
}

/// From here on, a pad may press no deeper than any other skin.
pub const NEARLY_PLAIN: f32 = 0.8;

fn plainness(posed: &Posed, picture: &Picture, part: BodyPart, buried: &[Buried]) -> f32 {
    let swallowed_cm2: f32 = buried.iter().filter(|skin| is_swallowed(skin)).map(|skin| skin.area_cm2).sum();
    let by_area = swallowed_cm2 / NOTICED_CM2;
    let bones = part.segments().iter().filter(|segment| by_area > 0.0 && segment.limb > Limb::Palm);
    let axes = bones.filter_map(|segment| posed.axis(segment));
    let points = axes.flat_map(|[from, to]| (0..8).map(move |step| from.lerp(to, (step as f32 + 0.5) / 8.0)));
    let exits = points.filter_map(|point| posed.weapon().touch(point, 0.0));
    let seen = exits.filter(|exit| picture.shows(exit.point, 1.5));
    let bone_depth = seen.map(|exit| -exit.distance).fold(0.0, f32::max);
    (by_area * (5.0 * bone_depth / BONE_DEPTH_CM).max(1.0)).sqrt()
}

pub fn looks(posed: &Posed, segments: Segments) -> IndexMap<BodyPart, Look> {
    let mut looks: IndexMap<BodyPart, Look> = IndexMap::new();
    for side in posed.sides() {
        let own = segments & Segments::of_side(side);
        let Some(picture) = Picture::round(posed, posed.skin(side).points_round(own)) else { continue };
        for skin in picture.buried(own) {
            looks.entry(BodyPart::of(skin.segment)).or_default().buried.push(skin);
        }
        for (&part, look) in looks.iter_mut().filter(|(part, _)| !(part.segments() & own).is_empty()) {
            look.plainness = plainness(posed, &picture, part, &look.buried);
        }
    }
    looks
}

/// Whether a player would notice one of these segments clipping.
pub fn is_plain(posed: &Posed, segments: Segments) -> bool {
    posed.rig.skin.is_measurable() && looks(posed, segments).values().any(|look| look.plainness >= 1.0)
}
