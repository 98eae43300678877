//! The default checks that a rig lacks the bones or meshes for.

use crate::model::{Arm, NO_BARREL, NO_SKIN, NO_WEAPON, Rig};
use indexmap::IndexMap;

/// Rules, what an arm needs for them, and the words for that.
type Need = (&'static [&'static str], fn(&Arm) -> bool, &'static str);

const NEEDS: [Need; 5] = [
    (&["elbow_height", "elbow_bend", "forearm_rotation"], |arm| arm.upper.is_some(), "upper arm"),
    (&["wrist_bend", "wrist_range", "wrist_twist"], |arm| arm.above_wrist().is_some(), "wrist joint"),
    (&["finger_curl", "finger_sideways"], |arm| !arm.fingers().is_empty(), "finger bones"),
    (&["thumb_base", "thumb_curl", "thumb_sideways"], |arm| arm.thumb().is_some(), "thumb bones"),
    (
        &["wrist_range", "forearm_rotation", "finger_curl", "finger_sideways"],
        |arm| arm.palm.is_none_or(|palm| palm.has_thumb_side),
        "digit bones that tell the palm's side",
    ),
];

/// Each with the reason. A rule that one arm lacks the bones for still runs on the other.
pub fn skipped(rig: &Rig) -> IndexMap<&'static str, String> {
    let mut skipped = IndexMap::new();
    let mut skip = |rules: &[&'static str], reason: &str| {
        rules.iter().for_each(|&rule| _ = skipped.entry(rule).or_insert_with(|| reason.to_string()));
    };
    match &rig.weapon {
        None => skip(&["clearance", "seen_clipping", "grip", "hold", "elbow_height"], NO_WEAPON),
        Some(weapon) if weapon.barrel.is_none() => skip(&["barrel"], NO_BARREL),
        Some(_) => {}
    }
    if !rig.skin.is_measurable() {
        skip(&["seen_clipping", "hand_in_hand", "sleeve_end"], NO_SKIN);
    }
    if rig.arms.both().is_none() {
        skip(&["hand_in_hand"], &format!("This rig has only a {} arm.", rig.main_arm().side.word()));
    }
    for (rules, is_met, needed) in NEEDS {
        match Vec::from_iter(rig.arms.iter().filter(|arm| !is_met(arm)))[..] {
            [] => {}
            [arm] => skip(rules, &format!("The {} arm has no {needed}.", arm.side.word())),
            _ => skip(rules, &format!("The arms have no {needed}.")),
        }
    }
    skipped
}
