//! Joints outside their limits.

use super::{BodyPart, Fault, Scrutiny};
use crate::measure::anatomy::{Anatomy, Breach, Rule};
use crate::measure::grip::Grip;
use crate::model::{Digit, Limb, Segment, Segments, Side};

pub fn faults(scrutiny: &Scrutiny) -> Vec<Fault> {
    scrutiny.posed.sides().flat_map(|side| of_arm(scrutiny, side)).collect()
}

fn of_arm(scrutiny: &Scrutiny, side: Side) -> Vec<Fault> {
    let rig = scrutiny.posed.rig;
    let is_holding = || scrutiny.grip(side).is_some_and(Grip::is_holding);
    let mut breaches = Anatomy::measure(scrutiny.posed, side, true).breaches_at_work(&rig.limits, is_holding);
    // A wrist that is off the forearm's line and out of its range too has one fault, with one cure.
    let is_off_line = breaches.iter().any(|breach| breach.rule == Rule::WristBend);
    let is_range = |breach: &mut Breach| is_off_line && breach.rule.name() == "wrist_range";
    let range = breaches.extract_if(.., is_range).next();
    let with_range =
        |breach: &Breach| fault(scrutiny, breach, range.filter(|_| breach.rule == Rule::WristBend));
    breaches.iter().map(with_range).collect()
}

fn fault(scrutiny: &Scrutiny, breach: &Breach, also: Option<Breach>) -> Fault {
    let (rig, side) = (scrutiny.posed.rig, breach.side);
    let of = |limbs: [Limb; 2]| limbs.into_iter().map(|limb| Segment { side, limb }).collect::<Segments>();
    let digit = |digit: Digit, joint: usize| {
        let part = BodyPart::digit(side, digit);
        (part.subject(), Limb::Phalanx(digit, joint as u8), part.segments())
    };
    let (subject, limb, segments) = match breach.rule {
        Rule::ElbowHeight | Rule::ElbowBend => {
            (format!("elbow_{side}"), Limb::Forearm, of([Limb::UpperArm, Limb::Forearm]))
        }
        Rule::ForearmRotation | Rule::ForearmLink(_) => {
            (format!("forearm_{side}"), Limb::Palm, of([Limb::Forearm, Limb::Palm]))
        }
        Rule::Curl(which, joint) | Rule::Sideways(which, joint) => digit(which, joint),
        Rule::ThumbSpread | Rule::ThumbBehindPalm => digit(Digit::Thumb, 0),
        _ => (format!("wrist_{side}"), Limb::Palm, of([Limb::Forearm, Limb::Palm])),
    };
    let node = rig.arms[side].bone_of(limb).unwrap_or(rig.arms[side].hand);
    let place = scrutiny.posed.joints[side].axis(limb).map_or(scrutiny.posed.pose.at(node), |axis| axis[0]);
    // The same angle is far plainer on a wrist than on a fingertip.
    let (unit, plain) = match breach.rule {
        Rule::ElbowHeight => ("cm", 8.0),
        Rule::Sideways(..) => ("deg", 60.0),
        Rule::ForearmRotation | Rule::ForearmLink(_) | Rule::WristTwist => ("deg", 40.0),
        rule if rule.digit().is_some() => ("deg", 30.0),
        _ => ("deg", 20.0),
    };
    let also_text = also.map(|also| also.text(rig).replacen("wrist is", " and", 1)).unwrap_or_default();
    let is_framed = breach.rule.digit().is_some() || scrutiny.posed.eye().frames(place);
    Fault {
        check: "anatomy",
        rule: breach.rule.name(),
        side: Some(side),
        subject,
        seconds: scrutiny.moment.seconds,
        value: breach.value,
        limit: breach.limit,
        unit,
        excess: breach.excess().max(also.map_or(0.0, |also| also.excess())) / plain,
        on_screen: is_framed && scrutiny.shows(segments, place),
        message: format!("The {} {}{also_text}. {}", side.word(), breach.text(rig), advice(breach)),
        node,
        place,
        segments,
        seen_pixels: None,
    }
}

fn advice(breach: &Breach) -> &'static str {
    let is_under = breach.value < breach.limit;
    match breach.rule {
        Rule::ElbowHeight => "Swing the elbow down, or raise the shoulder.",
        Rule::ElbowBend if is_under => "Bring the shoulder closer to the hand.",
        Rule::ElbowBend => "Move the shoulder away from the hand.",
        Rule::WristBend | Rule::WristFlexion | Rule::WristDeviation => {
            "Swing the elbow or slide the shoulder until the forearm lines up with the hand."
        }
        Rule::ForearmRotation => "Swing the elbow round, or roll the hand back.",
        Rule::WristTwist => "Roll the forearm with the hand.",
        Rule::ForearmLink(_) => "Share the roll along the twist bones.",
        Rule::Curl(..) if is_under => "Curl the joint toward the palm.",
        Rule::Curl(..) => "Open the joint, and curl its neighbours instead.",
        Rule::Sideways(..) => "Turn the joint back into the plane that it curls in.",
        Rule::ThumbSpread => "Bring the thumb toward the index finger.",
        Rule::ThumbBehindPalm => "Bring the thumb round to the palm's side.",
    }
}
