//! What a retarget has to tell.

use crate::Refusal;
use serde_json::{Map, Value};

const LISTS: [&str; 9] =
    ["holds", "short", "endOn", "flips", "bends", "range", "switches", "idleDropped", "idleKeptOut"];

const READINGS: [&str; 4] = ["legScale", "feet", "stance", "merged"];

#[derive(Debug, Clone, Default)]
pub struct Log {
    pub refusals: Vec<Refusal>,
    pub lines: Vec<String>,
    /// By the keys of `READINGS`.
    pub readings: Value,
    entries: Vec<(&'static str, Value)>,
}

impl Log {
    /// An entry in one of the report's lists, and the line that says the same.
    pub fn note(&mut self, list: &'static str, entry: Value, line: String) {
        self.entries.push((list, entry));
        self.lines.push(line);
    }

    pub fn contents(&self) -> Map<String, Value> {
        let entries =
            |list: &str| self.entries.iter().filter(|entry| entry.0 == list).map(|e| e.1.clone()).collect();
        let readings = READINGS.into_iter().map(|key| (key.to_owned(), self.readings[key].clone()));
        LISTS.into_iter().map(|list| (list.to_owned(), entries(list))).chain(readings).collect()
    }
}
