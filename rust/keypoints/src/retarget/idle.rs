//! The rig's idle animation, whose tracks stop while the new one plays unless they are carried into it.

use super::Retarget;
use serde::Deserialize;
use serde_json::json;

#[derive(Debug, Clone, Deserialize)]
pub struct IdleTrack {
    pub bone: Option<String>,
    pub slot: Option<String>,
    pub property: String,
}

impl Retarget {
    /// Tells what becomes of each track, and says which to carry.
    pub fn sort_idle(&mut self, idle: &str, tracks: &[IdleTrack], carry: bool) -> Vec<bool> {
        let mut carried = Vec::new();
        for IdleTrack { bone, slot, property } in tracks {
            let found = bone.as_deref().and_then(|name| self.figure.bone(name).ok());
            let is_switched = self
                .map
                .alternates
                .iter()
                .flat_map(|set| set.changes())
                .any(|(s, _)| Some(s) == slot.as_ref());
            let is_replaced = is_switched
                || found.is_some_and(|bone| match property.as_str() {
                    "translate" | "location" => self.is_root(bone),
                    other => other.starts_with("rotat") && self.track_of(bone).is_some(),
                });
            let clashes = is_switched || found.is_some_and(|bone| self.binding.watched.contains(&bone));
            let (kind, name) = bone.as_ref().map_or(("slot", slot.as_ref()), |bone| ("bone", Some(bone)));
            let entry = json!({kind: name, "property": property});
            let track = format!("{} {property} of '{idle}'", name.map_or("", String::as_str));
            if carry && clashes {
                self.log.note(
                    "idleKeptOut",
                    entry,
                    format!("IDLE-KEPT-OUT {track}: it would disturb what the map drives"),
                );
            } else if !carry && !is_replaced {
                self.log.note(
                    "idleDropped",
                    entry,
                    format!("IDLE-DROPPED {track}: not keyed in the new animation"),
                );
            }
            carried.push(carry && !clashes);
        }
        carried
    }
}
