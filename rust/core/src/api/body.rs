//! `anatomy`, `clearance` and `grip`.

use crate::math::{as_printed, rounded, rounded_vec};
use crate::measure::Body;
use crate::measure::anatomy::{Anatomy, Twist};
use crate::measure::clearance::{Overlap, Penetration, Penetrations};
use crate::measure::grip::Grip;
use crate::model::{Digit, Frame, Limits, Names, Posed, Rig, Side, Sides};
use crate::rules::{self, select_segments};
use crate::{Result, parse};
use serde::Deserialize;
use serde_json::{Map, Value, json};

/// A reply for each side, with `ok` when none has anything `bad`.
fn by_side(sides: Sides, reply_for: impl Fn(Side) -> Value) -> Value {
    let replies: Map<_, _> = sides.iter().map(|side| (side.to_string(), reply_for(side))).collect();
    let ok = replies.values().all(|reply| reply["bad"] == json!([]));
    [("ok".to_string(), json!(ok))].into_iter().chain(replies).collect()
}

#[derive(Deserialize)]
pub struct AnatomyArgs {
    side: Sides,
    fingers: bool,
}

pub fn anatomy(posed: &Posed, args: AnatomyArgs) -> Result<Value> {
    let mut reply = by_side(posed.rig.require_sides(args.side)?, |side| {
        if !posed.shown.0[side] {
            return json!({"hidden": true, "bad": []});
        }
        angles(&Anatomy::measure(posed, side, args.fingers), posed.rig)
    });
    reply["limits"] = limits(&posed.rig.limits);
    Ok(reply)
}

pub fn limits(limits: &Limits) -> Value {
    // By way of text, so that an f32 of 0.1 does not come out as 0.10000000149.
    serde_json::to_string(limits).and_then(|text| serde_json::from_str(&text)).unwrap_or_default()
}

#[derive(Deserialize)]
pub struct ClearanceArgs {
    parts: Sides,
    ignore: Names,
    frame: Frame,
    top: usize,
    body: Body,
}

pub fn clearance(posed: &Posed, args: ClearanceArgs) -> Result<Value> {
    let body = args.body.require(posed.rig)?;
    let segments = select_segments(posed.rig, body, args.parts, &args.ignore)?;
    let (space, weapon) = (posed.space(args.frame), posed.rig.require_weapon()?);
    let penetrations = match body {
        Body::Capsules => Penetrations::deepest_capsules(posed, segments, args.top),
        Body::Skin => Penetrations::with_weapon(posed, body, segments, 0.0),
    };
    let listed = |penetrations: &Penetrations, describe: &dyn Fn(&Penetration, &mut Value)| {
        let real =
            penetrations.ranked().into_iter().filter(|penetration| as_printed(penetration.depth, 2) > 0.0);
        let contact = |penetration: Penetration| {
            let mut contact = json!({"segment": penetration.segment.to_string(), "depth_cm": rounded(penetration.depth, 2)});
            describe(&penetration, &mut contact);
            contact
        };
        real.take(args.top).map(contact).collect::<Value>()
    };
    let on_skin = |penetration: &Penetration, contact: &mut Value| {
        contact["kind"] = json!(penetration.overlap.name());
        contact["skin_point"] = json!(rounded_vec(space.point(penetration.body_point), 1));
    };
    let on_weapon = |penetration: &Penetration, contact: &mut Value| {
        contact["rifle_point"] = json!(rounded_vec(space.point(penetration.other_point), 1));
        contact["part"] = json!(penetration.part.map(|part| &weapon.parts[part].name));
        if body == Body::Skin {
            on_skin(penetration, contact);
        }
    };
    let mut reply =
        json!({"worst_cm": rounded(penetrations.worst(), 2), "contacts": listed(&penetrations, &on_weapon)});
    if body == Body::Skin {
        let between = Penetrations::between_arms(posed, segments);
        reply["hand_contacts"] = listed(&between, &on_skin);
        let all = Penetrations([penetrations.0, between.0].concat());
        for overlap in Overlap::ALL {
            reply[format!("{}_cm", overlap.name())] = json!(rounded(all.worst_of(overlap), 2));
        }
        for penetration in all.ranked().iter().filter(|penetration| as_printed(penetration.depth, 2) > 0.0) {
            reply["by_segment"][penetration.segment.to_string()]
                [format!("{}_cm", penetration.overlap.name())] = json!(rounded(penetration.depth, 2));
        }
        if reply["by_segment"].is_null() {
            reply["by_segment"] = json!({});
        }
    }
    Ok(reply)
}

pub fn grip(posed: &Posed, mut args: Map<String, Value>) -> Result<Value> {
    let frame: Frame = parse("grip, 'frame'", args.shift_remove("frame").unwrap_or(json!("gun")))?;
    let rules = rules::grip::validated(posed.rig, "grip", &parse("grip", args)?)?;
    Ok(by_side(rules.side, |side| {
        let grip = Grip::measure(posed, side, &rules);
        let mut reply = json!({
            "holding": grip.is_holding(),
            "touching": grip.is_touching(),
            "gap_cm": rounded(grip.gap, 2),
            "palm_gap_cm": rounded(grip.palm_gap, 2),
            "palm_faces_rifle": rounded(grip.facing, 3),
            "palm_contact_cm": rounded(grip.depth(true), 2),
            "back_contact_cm": rounded(grip.depth(false), 2),
            "grasping": grip.is_grasping(),
            "grasp_opposition_deg": grip.opposition().map(|degrees| rounded(degrees, 1)),
            "digits_touching": grip.digits_touching(),
            "bad": grip.faults(),
        });
        if let Some(probe) = grip.deepest(false).filter(|_| grip.depth(false) > 0.0) {
            let point = rounded_vec(posed.space(frame).point(probe.surface_point), 1);
            reply["back_contact"] = json!({"segment": probe.segment.to_string(), "rifle_point": point});
        }
        reply
    }))
}

fn angles(anatomy: &Anatomy, rig: &Rig) -> Value {
    let whole = |degrees: f32| rounded(degrees, 0) as i64;
    let arm = &anatomy.arm;
    let mut reply = json!({});
    if let Some(cm) = arm.elbow_under_shoulder {
        reply["elbow_under_shoulder_cm"] = json!(rounded(cm, 1));
    }
    for (key, degrees) in [
        ("upper_arm_raised_deg", arm.upper_arm_raised),
        ("elbow_bend_deg", arm.elbow_bend),
        ("wrist_bend_deg", arm.wrist_bend),
        ("wrist_flexion_deg", arm.wrist_flexion),
        ("wrist_radial_deg", arm.wrist_radial),
        ("forearm_rotation_deg", arm.forearm_rotation),
    ] {
        degrees.into_iter().for_each(|degrees| reply[key] = json!(whole(degrees)));
    }
    match &arm.twist {
        None => {}
        Some(Twist::AtWrist(twist)) => reply["wrist_twist_deg"] = json!(whole(twist.abs())),
        Some(Twist::Shared(links)) => {
            let named = links.iter().map(|link| (link.end.name(rig).to_string(), json!(whole(link.degrees))));
            reply["forearm_links_deg"] = named.collect::<Map<_, _>>().into();
            reply["forearm_roll_deg"] = json!(whole(links.iter().map(|link| link.degrees).sum()));
        }
    }
    for digit in &anatomy.digits {
        let group = &mut reply[if digit.digit == Digit::Thumb { "thumb" } else { "fingers" }];
        if let Some(base) = digit.base {
            group["cmc_spread_deg"] = json!(whole(base.spread));
            group["cmc_palmar_deg"] = json!(whole(base.palmar));
        }
        for (joint, angles) in digit.joints() {
            group[format!("{}_0{}", digit.digit.name(), joint + 1)] =
                json!([whole(angles.curl), whole(angles.sideways)]);
        }
    }
    reply["bad"] = anatomy.breaches(&rig.limits).iter().map(|breach| breach.text(rig)).collect();
    reply
}
