//! rigc-motion/1: a rig's animations.

use super::{Inherit, Rig};
use crate::numbers::round;
use crate::retarget::Retarget;
use crate::retarget::merging::are_same_channel;
use crate::retarget::switches::Shown;
use crate::{Refusal, refusal};
use serde_json::{Value, json};

const SPEC: &str = "rigc-motion/1";

fn items(list: &Value) -> impl Iterator<Item = &Value> + Clone {
    list.as_array().into_iter().flatten()
}

impl Rig {
    pub(super) fn motion_faults(&self, motion: &Value) -> Vec<String> {
        let Some(animations) = motion["animations"].as_object().filter(|_| motion["spec"] == SPEC) else {
            return vec![format!("The rig's motion must be a {SPEC} file with 'animations'.")];
        };
        let mut faults = Vec::new();
        if motion["archetype"] != self.name {
            faults.push(format!(
                "The motion's 'archetype' is {}, not the rig's name '{}'.",
                motion["archetype"], self.name
            ));
        }
        for (name, animation) in animations {
            let duration = animation["duration"].as_f64().unwrap_or_default();
            for track in items(&animation["tracks"]) {
                if let Some(bone) = track["bone"].as_str().filter(|bone| self.index(bone).is_none()) {
                    faults.push(format!("The animation '{name}' keys '{bone}', which is no bone."));
                }
                if let Some(slot) =
                    track["slot"].as_str().filter(|slot| self.slots.iter().all(|s| s.name != *slot))
                {
                    faults.push(format!("The animation '{name}' keys '{slot}', which is no slot."));
                }
                let times: Option<Vec<f64>> = items(&track["keys"]).map(|key| key["t"].as_f64()).collect();
                let is_inside = |time: &f64| (0.0..=duration + 1e-6).contains(time);
                if !times.is_some_and(|times| times.is_sorted() && times.iter().all(is_inside)) {
                    faults.push(format!(
                        "The animation '{name}' has a key out of order, or outside its {duration} s."
                    ));
                }
            }
        }
        faults.dedup();
        faults
    }

    /// The rig's motion with one more animation. `carried` says which tracks of `idle` are looped into it.
    pub fn motion_with(
        &self,
        existing: Option<Value>,
        name: &str,
        retarget: &Retarget,
        (idle, carried): (&str, &[bool]),
    ) -> Result<Value, Vec<Refusal>> {
        let empty = || json!({"spec": SPEC, "archetype": self.name, "cut": self.name, "easings": {}, "animations": {}});
        let (mut motion, duration) = (existing.unwrap_or_else(empty), round(retarget.duration(), 6));
        let (mut tracks, mut faults) = self.bone_tracks(retarget);
        for (slot, keys) in retarget.switches.slot_keys(&retarget.map, &retarget.times) {
            let setup =
                self.slots.iter().find(|own| own.name == slot).and_then(|own| own.attachment.as_deref());
            let key = |&(time, shown): &(f64, Shown)| match shown {
                Shown::Setup => json!({"t": time, "v": setup}),
                Shown::Nothing => json!({"t": time, "v": null}),
                Shown::Drawing(drawing) => json!({"t": time, "v": drawing}),
            };
            tracks.push(json!({"slot": slot, "property": "attachment", "keys": Value::from_iter(keys.iter().map(key))}));
        }
        let idle = &motion["animations"][idle];
        let kept = items(&idle["tracks"]).zip(carried).filter(|(_, carried)| **carried);
        tracks.extend(
            kept.map(|(track, _)| looped(track, idle["duration"].as_f64().unwrap_or_default(), duration)),
        );
        let is_keyed = |own: &&Value| tracks.iter().any(|other| are_same_channel(own, other));
        if let Some(track) = retarget.merged.iter().find(is_keyed) {
            let (name, property) = (track.get("bone").unwrap_or(&track["slot"]), &track["property"]);
            return Err(vec![refusal!(
                "MERGE_CONFLICT",
                "{name} {property} is keyed already. Take it out of the file."
            )]);
        }
        tracks.extend(retarget.merged.iter().cloned());
        motion["animations"][name] = json!({"duration": duration, "tracks": tracks});
        faults.extend(self.motion_faults(&motion));
        if faults.is_empty() {
            Ok(motion)
        } else {
            Err(faults.iter().map(|fault| refusal!("RIG_GATE", "{fault}")).collect())
        }
    }

    fn bone_tracks(&self, retarget: &Retarget) -> (Vec<Value>, Vec<String>) {
        let (figure, mut tracks, mut faults) = (&retarget.figure, Vec::new(), Vec::new());
        let mut add = |bone: &str, property: &str, kept: &[usize], value: &dyn Fn(usize) -> Value| {
            let keys = kept.iter().map(|&key| json!({"t": round(retarget.times[key], 6), "v": value(key)}));
            tracks.push(json!({"bone": bone, "property": property, "keys": Value::from_iter(keys)}));
        };
        if retarget.binding.view.name != "front" {
            faults.push("A rig-c rig is seen from the front. Leave 'view' out.".to_owned());
        }
        for track in &retarget.tracks {
            let name = figure.name(track.link.bone);
            match self.index(name).and_then(|index| self.turn_sign(index)) {
                Some(sign) => {
                    add(name, "rotate", &track.kept, &|key| json!([round(sign * track.keys[key], 3)]))
                }
                None => faults.push(format!(
                    "'{name}' would change shape as it turns: a bone above it is sheared or unevenly scaled."
                )),
            }
        }
        for track in retarget.tracks.iter().filter(|track| !track.scales.is_empty()) {
            let name = figure.name(track.link.bone);
            add(name, "scalex", &track.kept, &|key| json!([track.scales[key]]));
            if self.index(name).is_some_and(|index| self.bones[index].inherit != Inherit::Normal) {
                faults.push(format!("'{name}' can be scaled only if its 'inherit' is \"normal\"."));
            }
        }
        if let Some(index) = retarget.binding.root.and_then(|root| self.index(figure.name(root.bone))) {
            let to_parent = self.parent_world(index).matrix2.inverse() / figure.details.unit;
            let shift = |key: usize| json!((to_parent * retarget.shifts[key]).map(|value| round(value, 4)));
            add(&self.bones[index].name, "translate", &retarget.kept_shifts, &shift);
        }
        (tracks, faults)
    }
}

/// A track repeated until `duration`. The stretch that is cut there ends on its straight-line value.
fn looped(track: &Value, period: f64, duration: f64) -> Value {
    const MOST_ROUNDS: f64 = 100_000.0;
    let rounds = if period > 0.0 { (duration / period + 2.0).min(MOST_ROUNDS) as usize } else { 1 };
    let time = |key: &Value| key["t"].as_f64().unwrap_or_default();
    let mut keys: Vec<Value> = Vec::new();
    for (round_number, key) in
        (0..rounds).flat_map(|number| items(&track["keys"]).map(move |key| (number, key)))
    {
        let (mut key, at) = (key.clone(), round(time(key) + round_number as f64 * period, 6));
        key["t"] = at.min(duration).into();
        if at <= duration {
            keys.pop_if(|last| time(last) >= at);
            keys.push(key);
            continue;
        }
        let glides =
            |last: &&Value| time(last) < duration && last["v"].is_array() && last["ease"] != "stepped";
        if let Some(last) = keys.last().filter(glides) {
            let share = (duration - time(last)) / (at - time(last));
            let pairs = items(&last["v"])
                .zip(items(&key["v"]))
                .filter_map(|(from, to)| from.as_f64().zip(to.as_f64()));
            let value = Value::from_iter(pairs.map(|(from, to)| round(from + (to - from) * share, 4)));
            keys.push(json!({"t": duration, "v": value}));
        }
        break;
    }
    let mut track = track.clone();
    track["keys"] = keys.into();
    track
}
