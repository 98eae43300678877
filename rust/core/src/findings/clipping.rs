//! Skin and weapon inside each other, and one arm inside the other.

use super::{BodyPart, Fault, Scrutiny, body_of};
use crate::math::{as_printed, most_by};
use crate::measure::Body;
use crate::measure::clearance::{Dent, Dents};
use crate::measure::timeline::{Grain, Moment};
use crate::measure::view::{GIVE_CM, seen_clipping};
use crate::model::{Clip, Limb, Rig, Segments};
use indexmap::IndexMap;

/// Artists sink the palm and pads into a grip where nobody sees it, as flesh would give.
pub const HIDDEN_PRESS_CM: f32 = 1.0;
/// Fewer pixels than this, of 1920 by 1080, go unnoticed.
pub const NOTICED_PIXELS: usize = 40;

/// Drawing is slow, so it is left out between frames. A finding whose worst is there is drawn afterwards.
pub fn look_again(rig: &Rig, clip: &Clip, fault: &Fault) -> Option<Fault> {
    if fault.rule != "clipping" || fault.seen_pixels.is_some() {
        return None;
    }
    let pose = clip.pose_at(fault.seconds, &rig.skeleton);
    let moment = Moment { seconds: fault.seconds, ..Moment::STILL };
    in_weapon(&Scrutiny::new(&rig.posed(&pose), &moment), fault.segments).pop()
}

pub fn in_weapon(scrutiny: &Scrutiny, segments: Segments) -> Vec<Fault> {
    let (posed, body) = (scrutiny.posed, body_of(scrutiny.posed.rig));
    if posed.rig.weapon.is_none() {
        return Vec::new();
    }
    let mut by_part: IndexMap<BodyPart, Vec<Dent>> = IndexMap::new();
    let (mut unknown, mut dents) = (segments, Vec::new());
    for hand in scrutiny.known.hands {
        let (known, own) = hand.recall(posed, unknown);
        unknown = unknown.without(known);
        dents.extend(own);
    }
    for dent in dents.into_iter().chain(Dents::with_weapon(posed, body, unknown, GIVE_CM).0) {
        by_part.entry(BodyPart::of(dent.segment)).or_default().push(dent);
    }
    let is_drawn = body == Body::Skin && scrutiny.moment.grain == Grain::Frame;
    let deepest = |dents: &[Dent]| dents.iter().map(|dent| dent.depth).fold(0.0, f32::max);
    by_part.retain(|part, dents| !(is_drawn && (scrutiny.known.is_excused)(part.segments(), deepest(dents))));
    let cuts = is_drawn
        .then(|| seen_clipping(posed, by_part.keys().flat_map(|part| part.segments().iter()).collect()));
    let fault = |(part, dents): (BodyPart, Vec<Dent>)| {
        let seen_pixels = cuts.as_ref().map(|cuts| cuts.count(part.segments()));
        let noticed = seen_pixels.filter(|&pixels| pixels >= NOTICED_PIXELS);
        let limit = |dent: &Dent| if dent.on_pad && noticed.is_none() { HIDDEN_PRESS_CM } else { GIVE_CM };
        let too_deep = dents.iter().filter(|dent| as_printed(dent.depth, 2) > limit(dent));
        let dent = most_by(too_deep, |dent| dent.depth)?;
        let on_screen = noticed.is_some() || body == Body::Capsules && posed.eye().frames(dent.other_point);
        // A long cut in plain view matters more than a deep one seen through a chink.
        let prominence = noticed.map_or(0.5, |pixels| (pixels as f32 / 500.0).sqrt().min(4.0));
        let plain = base(scrutiny, dent, limit(dent));
        Some(Fault {
            on_screen,
            seen_pixels,
            excess: plain.excess * prominence,
            message: message(scrutiny, part, dent, on_screen),
            place: noticed.and_then(|_| cuts.as_ref()?.centre(part.segments())).unwrap_or(plain.place),
            ..plain
        })
    };
    by_part.into_iter().filter_map(fault).collect()
}

fn message(scrutiny: &Scrutiny, part: BodyPart, dent: &Dent, on_screen: bool) -> String {
    let weapon = scrutiny.posed.rig.weapon.as_ref();
    let thing = weapon.map(|weapon| weapon.phrase(dent.part)).unwrap_or_default();
    let sight = if on_screen { "and the cut shows" } else { "out of sight" };
    let advice = match dent.segment.limb {
        Limb::UpperArm | Limb::Forearm => "Swing the elbow or slide the shoulder clear.",
        Limb::Palm => "Lift the hand off the surface.",
        Limb::Phalanx(..) if dent.on_pad => "Open it until it rests on the surface.",
        Limb::Phalanx(..) => "Move it clear.",
    };
    format!("The {} overlaps {thing} by {:.2} cm, {sight}. {advice}", part.phrase(), dent.depth)
}

pub fn in_other_arm(scrutiny: &Scrutiny) -> Option<Fault> {
    if !scrutiny.posed.rig.skin.is_measurable() {
        return None;
    }
    // Both sides give, so each has the allowance.
    let limit = |dent: &Dent| if dent.on_pad { HIDDEN_PRESS_CM } else { 2.0 * GIVE_CM };
    let dents = Dents::between_arms(scrutiny.posed, scrutiny.moment.moving);
    let dent =
        most_by(dents.0.iter().filter(|dent| as_printed(dent.depth, 2) > limit(dent)), |dent| dent.depth)?;
    let (part, other) = (BodyPart::of(dent.segment), dent.segment.side.other().word());
    Some(Fault {
        rule: "hand_in_hand",
        subject: "hands".to_string(),
        on_screen: scrutiny.is_ranked && scrutiny.picture().shows(dent.other_point, 0.5),
        excess: (dent.depth - limit(dent)) * 0.7,
        message: format!(
            "The {} is {:.2} cm inside the {other} hand or arm. Move them apart.",
            part.phrase(),
            dent.depth
        ),
        ..base(scrutiny, dent, limit(dent))
    })
}

fn base(scrutiny: &Scrutiny, dent: &Dent, limit: f32) -> Fault {
    let arm = &scrutiny.posed.rig.arms[dent.segment.side];
    Fault {
        check: "clearance",
        rule: "clipping",
        side: Some(dent.segment.side),
        subject: BodyPart::of(dent.segment).subject(),
        seconds: scrutiny.moment.seconds,
        value: dent.depth,
        limit,
        unit: "cm",
        excess: dent.depth - limit,
        on_screen: false,
        message: String::new(),
        node: arm.bone_of(dent.segment.limb).unwrap_or(arm.hand),
        place: dent.other_point.midpoint(dent.body_point),
        segments: BodyPart::of(dent.segment).segments(),
        seen_pixels: None,
    }
}
