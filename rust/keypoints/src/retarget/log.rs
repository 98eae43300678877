//! What a retarget has to tell.

use crate::Refusal;
use serde_json::{Map, Value};

const LISTS: [&str; 9] =
    ["holds", "short", "endOn", "flips", "bends", "range", "switches", "idleDropped", "idleKeptOut"];

#[derive(Debug, Clone, Default)]
pub struct Log {
    pub refusals: Vec<Refusal>,
    pub lines: Vec<String>,
    entries: Vec<(&'static str, Value)>,
}

impl Log {
    /// An entry in one of the report's lists, and the line that says the same.
    pub fn note(&mut self, list: &'static str, entry: Value, line: String) {
        self.entries.push((list, entry));
        self.lines.push(line);
    }

    pub fn lists(&self) -> Map<String, Value> {
        let entries =
            |list: &str| self.entries.iter().filter(|entry| entry.0 == list).map(|e| e.1.clone()).collect();
        LISTS.into_iter().map(|list| (list.to_owned(), entries(list))).collect()
    }
}
