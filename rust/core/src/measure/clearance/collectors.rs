//! What a search for penetrations keeps.

use super::{Overlap, Penetration, Penetrations};
use crate::model::{Parts, Segment, Side};

/// Takes the penetrations that a search finds, and tells it which are no longer worth finding.
pub trait Collector {
    /// A penetration must be deeper than this to matter.
    fn floor_for(&self, overlap: Overlap, segment: Segment, on_pad: bool) -> f32;
    /// The parts that an arm is searched against.
    fn parts_for(&self, _: Side) -> Parts {
        Parts::ALL
    }
    /// One on a segment that was not asked for. Raising that segment's floor shortens the search round it, but
    /// can hide a neighbour's shallow overlaps, which the solver needs.
    fn note(&mut self, _: &Penetration) {}
    fn take(&mut self, penetration: Penetration);
}

/// Keeps the one greatest depth.
pub struct Worst(pub f32);

impl Collector for Worst {
    fn floor_for(&self, _: Overlap, _: Segment, _: bool) -> f32 {
        self.0
    }

    fn take(&mut self, penetration: Penetration) {
        self.0 = self.0.max(penetration.depth);
    }
}

/// Keeps the deepest penetrations of each segment.
/// The pad has its own, as a press there may be allowed where less is not on the back.
pub struct BySegment {
    pub penetrations: Penetrations,
    deepest: [[[f32; 2]; Segment::COUNT]; 3],
}

impl BySegment {
    pub fn deeper_than(floor: f32) -> Self {
        Self { penetrations: Penetrations::default(), deepest: [[[floor; 2]; Segment::COUNT]; 3] }
    }
}

impl Collector for BySegment {
    fn floor_for(&self, overlap: Overlap, segment: Segment, on_pad: bool) -> f32 {
        self.deepest[overlap as usize][segment.index()][usize::from(on_pad)]
    }

    fn note(&mut self, penetration: &Penetration) {
        let deepest = &mut self.deepest[penetration.overlap as usize][penetration.segment.index()]
            [usize::from(penetration.on_pad)];
        *deepest = deepest.max(penetration.depth);
    }

    fn take(&mut self, penetration: Penetration) {
        self.note(&penetration);
        self.penetrations.add(penetration);
    }
}
