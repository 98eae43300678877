//! The cut end of an arm on screen, and meshes through the near plane.

use super::{Fault, Scrutiny};
use crate::measure::view::{near_plane_cut, sleeve_end_seen};
use crate::model::{Segment, Segments, Side};

pub fn faults(scrutiny: &Scrutiny) -> Vec<Fault> {
    scrutiny.posed.sides().filter_map(|side| sleeve_end(scrutiny, side)).chain(near_plane(scrutiny)).collect()
}

/// These faults depend wholly on where the eye is.
fn doubt(scrutiny: &Scrutiny) -> &'static str {
    if scrutiny.posed.rig.eye.is_estimate { " The eye is an estimate: set 'eye' to be sure." } else { "" }
}

fn sleeve_end(scrutiny: &Scrutiny, side: Side) -> Option<Fault> {
    let (share, place) = sleeve_end_seen(scrutiny.posed, side)?;
    Some(Fault {
        check: "sleeve_end",
        rule: "sleeve_end",
        side: Some(side),
        subject: format!("upperarm_{side}"),
        seconds: scrutiny.moment.seconds,
        value: (share * 100.0).ceil(),
        limit: 0.0,
        unit: "%",
        excess: 0.5 + 2.0 * share,
        on_screen: true,
        message: format!(
            "The cut end of the {} arm is on screen. Slide the shoulder back or down.{}",
            side.word(),
            doubt(scrutiny)
        ),
        node: scrutiny.posed.rig.arms[side].root(),
        place,
        segments: Segments::from_iter([Segment { side, limb: scrutiny.posed.joints[side].top }]),
        seen_pixels: None,
    })
}

fn near_plane(scrutiny: &Scrutiny) -> Option<Fault> {
    let rig = scrutiny.posed.rig;
    let cut = near_plane_cut(scrutiny.posed).filter(|cut| cut.depth >= 0.005)?;
    let (subject, phrase, node) = match (cut.side, rig.gun) {
        (Some(side), _) => (format!("arm_{side}"), format!("{} arm", side.word()), rig.arms[side].root()),
        (None, Some(gun)) if cut.is_weapon => ("weapon".to_string(), "weapon".to_string(), gun),
        _ => ("body".to_string(), "body".to_string(), rig.armature()),
    };
    Some(Fault {
        check: "near_plane",
        rule: "near_plane",
        side: cut.side,
        subject,
        seconds: scrutiny.moment.seconds,
        value: cut.depth,
        limit: 0.0,
        unit: "cm",
        excess: 0.5 + cut.depth / 3.0,
        on_screen: true,
        message: format!(
            "The {phrase} comes {:.2} cm through the near plane, which cuts it open. Move it away from the eye.{}",
            cut.depth,
            doubt(scrutiny)
        ),
        node,
        place: cut.point,
        segments: Segments::NONE,
        seen_pixels: None,
    })
}
