//! What a finding is about: a limb, or a digit as one thing.

use crate::model::{Digit, Limb, Segment, Segments, Side};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct BodyPart(Segment);

impl BodyPart {
    pub fn of(segment: Segment) -> Self {
        match segment.limb {
            Limb::Phalanx(digit, _) => Self::digit(segment.side, digit),
            _ => Self(segment),
        }
    }

    pub fn digit(side: Side, digit: Digit) -> Self {
        Self(Segment { side, limb: Limb::Phalanx(digit, 0) })
    }

    pub fn segments(self) -> Segments {
        Segments::ALL.filter(|segment| Self::of(segment) == self)
    }

    pub fn subject(self) -> String {
        match self.0.limb {
            Limb::Phalanx(digit, _) => format!("{}_{}", digit.name(), self.0.side),
            _ => self.0.to_string(),
        }
    }

    pub fn phrase(self) -> String {
        let name = match self.0.limb {
            Limb::UpperArm => "upper arm",
            Limb::Forearm => "forearm",
            Limb::Palm => "palm",
            Limb::Phalanx(digit, _) => digit.phrase(),
        };
        format!("{} {name}", self.0.side.word())
    }
}
