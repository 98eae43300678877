//! Names as users give them.

use serde::{Deserialize, Deserializer};

/// A list of names, or one name alone.
#[derive(Debug, Clone, Default)]
pub struct Names(pub Vec<String>);

impl<'de> Deserialize<'de> for Names {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected a name or a list of names")]
        enum Given {
            One(String),
            Many(Vec<String>),
            Nothing(()),
        }
        Ok(Self(match Given::deserialize(input)? {
            Given::One(name) => vec![name],
            Given::Many(names) => names,
            Given::Nothing(()) => Vec::new(),
        }))
    }
}
