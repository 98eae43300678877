//! rig-pose-tracks/1: tracks of the user's own, which join the new animation at their own times.

use super::Retarget;
use crate::refusal;
use serde_json::{Value, json};

const SPEC: &str = "rig-pose-tracks/1";
const PROPERTIES: [&str; 4] = ["rotate", "translate", "scale", "shear"];

/// A bone's or a slot's name, and a property.
fn channel_of(track: &Value) -> Option<(&'static str, &str, &str)> {
    let (kind, name) = ["bone", "slot"].into_iter().find_map(|kind| Some((kind, track[kind].as_str()?)))?;
    Some((kind, name, track["property"].as_str()?))
}

/// `scale` holds `scalex`, which does not hold `scaley`.
pub fn are_same_channel(one: &Value, other: &Value) -> bool {
    channel_of(one).zip(channel_of(other)).is_some_and(
        |((kind, name, own), (other_kind, other_name, others))| {
            (kind, name) == (other_kind, other_name) && (own.starts_with(others) || others.starts_with(own))
        },
    )
}

impl Retarget {
    pub(super) fn take_merged(&mut self) {
        let Some(file) = self.options.merge.take() else { return };
        let Some(tracks) = file["tracks"].as_array().filter(|_| file["spec"] == SPEC) else {
            let refused = refusal!(
                "MERGE_SPEC",
                "The file to merge must be {{\"spec\": \"{SPEC}\", \"tracks\": [...]}}."
            );
            return self.log.refusals.push(refused);
        };
        let mut merged = Vec::new();
        for (index, track) in tracks.iter().enumerate() {
            let keys = track["keys"].as_array().filter(|keys| keys.iter().all(|key| key.get("v").is_some()));
            let times =
                keys.and_then(|keys| keys.iter().map(|key| key["t"].as_f64()).collect::<Option<Vec<_>>>());
            let (Some((kind, name, property)), Some(times @ [_, ..])) = (channel_of(track), times.as_deref())
            else {
                self.log.refusals.push(refusal!(
                    "MERGE_SPEC",
                    "Track {index} needs a 'bone' or 'slot', a 'property', and 'keys' that each have 't' and 'v'."
                ));
                continue;
            };
            let duration = self.duration();
            if times[0] < 0.0 || times[times.len() - 1] > duration + 1e-6 || !times.is_sorted_by(|a, b| a < b)
            {
                let refused = refusal!(
                    "MERGE_TIME",
                    "The keys of {name} {property} must rise, from 0 to {duration:.6} s."
                );
                self.log.refusals.push(refused);
            }
            if self.is_taken(kind, name, property)
                || tracks[..index].iter().any(|other| are_same_channel(track, other))
            {
                self.log.refusals.push(refusal!(
                    "MERGE_CONFLICT",
                    "{name} {property} is keyed already, or would move what the map drives. Take it out of the file."
                ));
            }
            self.log.lines.push(format!("MERGE {name} {property}: {} keys", times.len()));
            merged.push(json!({kind: name, "property": property, "keys": times.len()}));
        }
        self.log.readings["merged"] = merged.into();
        self.merged = tracks.clone();
    }

    fn is_taken(&self, kind: &str, name: &str, property: &str) -> bool {
        if kind == "slot" {
            let mut changes = self.map.alternates.iter().flat_map(|set| set.changes());
            return property == "attachment" && changes.any(|(slot, _)| slot == name);
        }
        let Ok(bone) = self.figure.bone(name) else { return false };
        let is_above = |other| self.figure.skeleton.is_under(other, bone);
        let moves_aim = |track: &super::Track| {
            let mut holders = track.link.aim.iter().flat_map(|point| point.0);
            self.figure.is_below(bone, track.link.bone) && holders.any(|(holder, _)| is_above(holder))
        };
        match PROPERTIES.into_iter().find(|own| property.starts_with(own)) {
            Some("translate") => {
                self.binding.root.is_some_and(|root| is_above(root.bone))
                    || self.plants.iter().any(|&(_, shin, _)| is_above(self.tracks[shin].link.bone))
                    || self.tracks.iter().any(moves_aim)
            }
            Some(_) => self.tracks.iter().any(|track| is_above(track.link.bone)),
            None => false,
        }
    }
}
