//! What a bone's name hints at. The words are in rigs/vocabulary.json.

use crate::model::{Digit, Side};
use std::collections::BTreeMap;
use std::sync::LazyLock;

static VOCABULARY: LazyLock<BTreeMap<String, Vec<String>>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../../rigs/vocabulary.json"))
        .expect("the vocabulary is valid JSON")
});

/// A name's words in lower case, and each two neighbours joined, so that `ForeArm` holds `forearm`.
pub struct Words(Vec<String>, usize);

impl Words {
    pub fn of(name: &str) -> Self {
        // What precedes a colon or a bar is a namespace.
        let letters: Vec<char> = name.rsplit([':', '|']).next().unwrap_or(name).chars().collect();
        let mut words = vec![String::new()];
        for (index, &letter) in letters.iter().enumerate() {
            let after_lower = index > 0 && letters[index - 1].is_lowercase();
            let before_lower = letters.get(index + 1).is_some_and(|next| next.is_lowercase());
            if !letter.is_alphabetic() || letter.is_uppercase() && (after_lower || before_lower) {
                words.push(String::new());
            }
            if let Some(word) = words.last_mut().filter(|_| letter.is_alphabetic()) {
                word.extend(letter.to_lowercase());
            }
        }
        words.retain(|word| !word.is_empty());
        let joined: Vec<_> = words.windows(2).map(<[String]>::concat).collect();
        let count = words.len();
        Self([words, joined].concat(), count)
    }

    /// The words as they stand in the name.
    pub fn plain(&self) -> &[String] {
        &self.0[..self.1]
    }

    /// Whether it names a hand itself, and no digit, helper or part of a gun.
    pub fn is_hand(&self) -> bool {
        let others = ["control", "twist", "leg", "furniture", "weapon", "socket", "finger", "tip"];
        self.mention("hand") && self.digit().is_none() && !others.iter().any(|topic| self.mention(topic))
    }

    /// Whether the name has a word of the vocabulary's `topic`, alone or run together with a side: `lhand`.
    pub fn mention(&self, topic: &str) -> bool {
        let is = |word: &str| VOCABULARY[topic].iter().any(|known| known == word);
        self.0.iter().any(|word| {
            is(word) || Self::after_side(word).is_some_and(|(_, rest)| rest.len() > 2 && is(rest))
        })
    }

    fn after_side(word: &str) -> Option<(Side, &str)> {
        let rest = |side: Side| word.strip_prefix(side.word()).or_else(|| word.strip_prefix(side.letter()));
        Side::BOTH.into_iter().find_map(|side| Some((side, rest(side)?)))
    }

    pub fn side(&self) -> Option<Side> {
        let run_together = |word: &String| {
            let (side, rest) = Self::after_side(word)?;
            ["hand", "forearm", "upper_arm"]
                .iter()
                .any(|&topic| VOCABULARY[topic].iter().any(|w| w == rest))
                .then_some(side)
        };
        let alone = Side::BOTH
            .into_iter()
            .find(|side| self.0.iter().any(|word| VOCABULARY[side.word()].contains(word)));
        alone.or_else(|| self.0.iter().find_map(run_together))
    }

    pub fn digit(&self) -> Option<Digit> {
        // "Middle" comes last, as it also names the middle bone of any finger.
        [Digit::Thumb, Digit::Index, Digit::Ring, Digit::Pinky, Digit::Middle]
            .into_iter()
            .find(|d| self.mention(d.name()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sides_in_common_styles() {
        for name in
            ["hand_l", "Hand.L.001", "mixamorig:LeftHand", "Bip01 L Hand", "lHand", "LHand", "lefthand"]
        {
            assert_eq!(Words::of(name).side(), Some(Side::Left), "{name}");
            assert!(Words::of(name).mention("hand"), "{name}");
        }
        for name in ["lowerarm", "ring_01", "root", "Bone.012"] {
            assert_eq!(Words::of(name).side(), None, "{name}");
        }
    }

    #[test]
    fn words_split_by_case_are_also_joined() {
        assert!(Words::of("RightForeArm1_031").mention("forearm"));
        assert_eq!(Words::of("IndexMiddle_R").digit(), Some(Digit::Index));
        assert!(!Words::of("handle").mention("hand"));
    }
}
