//! Skin and weapon inside each other, and one arm inside the other.

use super::{BodyPart, Fault, Scrutiny, body_of};
use crate::body::{Limb, Segments};
use crate::math::{as_printed, most_by};
use crate::measure::Body;
use crate::measure::clearance::{Dent, Dents, Overlap};
use crate::timeline::Grain;
use crate::view::{GIVE_CM, seen_clipping};
use indexmap::IndexMap;

/// Artists sink the palm and pads into a grip where nobody sees it, as flesh would give.
const HIDDEN_PRESS_CM: f32 = 1.0;
/// Fewer pixels than this, of 1920 by 1080, go unnoticed.
const NOTICED_PIXELS: usize = 40;

pub fn faults(scrutiny: &Scrutiny) -> Vec<Fault> {
    let rig = scrutiny.posed.rig;
    let mut faults = if rig.weapon.is_some() { in_weapon(scrutiny) } else { Vec::new() };
    faults.extend(rig.skin.is_measurable().then(|| in_other_arm(scrutiny)).flatten());
    faults
}

fn in_weapon(scrutiny: &Scrutiny) -> Vec<Fault> {
    let (posed, body) = (scrutiny.posed, body_of(scrutiny.posed.rig));
    let mut by_part: IndexMap<BodyPart, Vec<Dent>> = IndexMap::new();
    for dent in Dents::with_weapon(posed, body, scrutiny.moment.moving).0 {
        if as_printed(dent.depth, 2) > GIVE_CM {
            by_part.entry(BodyPart::of(dent.segment)).or_default().push(dent);
        }
    }
    // Only frames and the moments halfway are drawn in full; a small picture does for the rest.
    let is_drawn = body == Body::Skin && scrutiny.moment.grain <= Grain::Coarse && !by_part.is_empty();
    let cuts = is_drawn.then(|| seen_clipping(posed));
    let fault = |(part, dents): (BodyPart, Vec<Dent>)| {
        let seen_pixels = cuts.as_ref().map(|cuts| cuts.count(part.segments()));
        let is_cut = seen_pixels.is_some_and(|pixels| pixels >= NOTICED_PIXELS);
        let limit = |dent: &Dent| if dent.on_pad && !is_cut { HIDDEN_PRESS_CM } else { GIVE_CM };
        let dent =
            most_by(dents.iter().filter(|dent| as_printed(dent.depth, 2) > limit(dent)), |dent| dent.depth)?;
        let on_screen = seen_pixels
            .map_or_else(|| body == Body::Capsules && posed.eye().frames(dent.other_point), |_| is_cut);
        // A long cut in plain view matters more than a deep one seen through a chink.
        let prominence =
            seen_pixels.filter(|_| is_cut).map_or(0.5, |pixels| (pixels as f32 / 1000.0).sqrt().min(3.0));
        Some(Fault {
            rule: "clipping",
            on_screen,
            seen_pixels: seen_pixels.or((body == Body::Skin).then_some(0)),
            excess: (dent.depth - limit(dent)) * prominence,
            message: message(scrutiny, part, dent, on_screen),
            segments: part.segments(),
            ..base(scrutiny, dent, limit(dent))
        })
    };
    by_part.into_iter().filter_map(fault).collect()
}

fn message(scrutiny: &Scrutiny, part: BodyPart, dent: &Dent, on_screen: bool) -> String {
    let thing = scrutiny.posed.rig.weapon.as_ref().map(|weapon| weapon.phrase(dent.part)).unwrap_or_default();
    let (depth, sight) = (dent.depth, if on_screen { "in view" } else { "out of sight" });
    let advice = match dent.segment.limb {
        Limb::UpperArm | Limb::Forearm => "Swing the elbow or slide the shoulder clear.",
        Limb::Palm => "Move the hand out along the surface's normal.",
        Limb::Phalanx(..) if dent.on_pad => "Open it until it rests on the surface.",
        Limb::Phalanx(..) => "Move it clear.",
    };
    match dent.overlap {
        Overlap::WeaponInSkin => {
            format!("The {} has {thing} {depth:.2} cm inside it, {sight}. {advice}", part.phrase())
        }
        _ => format!("The {} is {depth:.2} cm inside {thing}, {sight}. {advice}", part.phrase()),
    }
}

fn in_other_arm(scrutiny: &Scrutiny) -> Option<Fault> {
    // Both sides give, so each has the allowance.
    let limit = |dent: &Dent| if dent.on_pad { HIDDEN_PRESS_CM } else { 2.0 * GIVE_CM };
    let dents = Dents::between_arms(scrutiny.posed, scrutiny.moment.moving);
    let dent =
        most_by(dents.0.iter().filter(|dent| as_printed(dent.depth, 2) > limit(dent)), |dent| dent.depth)?;
    let (part, other) = (BodyPart::of(dent.segment), dent.segment.side.other().word());
    Some(Fault {
        rule: "hand_in_hand",
        subject: "hands".to_string(),
        on_screen: scrutiny.picture().shows(dent.other_point, 0.5),
        excess: (dent.depth - limit(dent)) * 0.7,
        message: format!(
            "The {} is {:.2} cm inside the {other} hand or arm. Move them apart.",
            part.phrase(),
            dent.depth
        ),
        segments: part.segments(),
        ..base(scrutiny, dent, limit(dent))
    })
}

fn base(scrutiny: &Scrutiny, dent: &Dent, limit: f32) -> Fault {
    let arm = &scrutiny.posed.rig.arms[dent.segment.side];
    Fault {
        check: "clearance",
        rule: "",
        side: Some(dent.segment.side),
        subject: BodyPart::of(dent.segment).subject(),
        seconds: scrutiny.moment.seconds,
        value: dent.depth,
        limit,
        unit: "cm",
        excess: 0.0,
        on_screen: false,
        message: String::new(),
        node: arm.bone_of(dent.segment.limb).unwrap_or(arm.hand),
        place: dent.other_point.midpoint(dent.body_point),
        segments: Segments::NONE,
        seen_pixels: None,
    }
}
