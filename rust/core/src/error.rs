//! Why a call was refused.

use std::fmt::Display;
use std::ops::RangeInclusive;

/// A refusal in words for the user: the cause, then the way out.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

pub type Result<T> = std::result::Result<T, Error>;

/// Returns early with a formatted [`Error`].
#[macro_export]
macro_rules! refuse {
    ($($message:tt)*) => { return Err($crate::Error(format!($($message)*))) };
}
pub(crate) use crate::refuse;

impl Error {
    /// `name` is not one of `known`.
    pub fn unknown(kind: &str, name: &str, known: impl IntoIterator<Item = impl Display>) -> Self {
        const LISTED: usize = 24;
        let mut known: Vec<String> = known.into_iter().map(|name| name.to_string()).collect();
        if known.is_empty() {
            return Self(format!("Unknown {kind} '{name}': this rig has none."));
        }
        if known.len() > LISTED {
            known.sort_by(|a, b| strsim::jaro(name, b).total_cmp(&strsim::jaro(name, a)));
            return Self(format!("Unknown {kind} '{name}'. The closest are: {}.", known[..6].join(", ")));
        }
        Self(format!("Unknown {kind} '{name}'. Use one of: {}.", known.join(", ")))
    }
}

/// Refuses an argument that is given and out of its range.
pub fn require_within<T: PartialOrd + Display>(
    key: &str,
    value: impl Into<Option<T>>,
    range: RangeInclusive<T>,
) -> Result<()> {
    match value.into().filter(|value| !range.contains(value)) {
        Some(value) => refuse!("'{key}' is {value}; it must be from {} to {}.", range.start(), range.end()),
        None => Ok(()),
    }
}

/// Reads arguments or settings, naming the key at fault.
pub fn parse<'de, T: serde::Deserialize<'de>>(what: &str, input: impl serde::Deserializer<'de>) -> Result<T> {
    serde_path_to_error::deserialize(input).map_err(|error| {
        let path = error.path().to_string();
        let cause =
            error.into_inner().to_string().replace("f64", "f32").replace("f32", "a number").replace('`', "'");
        let cause = cause.replace("usize", "a whole number of 0 or more").replace("variant", "value");
        let cause = cause.trim_end_matches('.');
        Error(if path == "." { format!("{what}: {cause}.") } else { format!("{what}, '{path}': {cause}.") })
    })
}
