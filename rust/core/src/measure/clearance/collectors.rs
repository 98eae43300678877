//! What a search for dents keeps.

use super::{Dent, Dents, Overlap};
use crate::model::Segment;

/// Takes the dents that a search finds, and tells it which are no longer worth finding.
pub trait Collector {
    /// A dent on any segment must be deeper than this to matter.
    fn floor(&self) -> f32;
    fn floor_for(&self, overlap: Overlap, segment: Segment, on_pad: bool) -> f32;
    fn take(&mut self, dent: Dent);
}

/// Keeps the one greatest depth.
pub struct Worst(pub f32);

impl Collector for Worst {
    fn floor(&self) -> f32 {
        self.0
    }

    fn floor_for(&self, _: Overlap, _: Segment, _: bool) -> f32 {
        self.0
    }

    fn take(&mut self, dent: Dent) {
        self.0 = self.0.max(dent.depth);
    }
}

/// Keeps the deepest dents of each segment.
/// The pad has its own, as a press there may be allowed where less is not on the back.
pub struct BySegment {
    pub dents: Dents,
    floor: f32,
    deepest: [[[f32; 2]; Segment::COUNT]; 3],
}

impl BySegment {
    pub fn deeper_than(floor: f32) -> Self {
        Self { dents: Dents::default(), floor, deepest: [[[floor; 2]; Segment::COUNT]; 3] }
    }
}

impl Collector for BySegment {
    fn floor(&self) -> f32 {
        self.floor
    }

    fn floor_for(&self, overlap: Overlap, segment: Segment, on_pad: bool) -> f32 {
        self.deepest[overlap as usize][segment.index()][usize::from(on_pad)]
    }

    fn take(&mut self, dent: Dent) {
        let deepest =
            &mut self.deepest[dent.overlap as usize][dent.segment.index()][usize::from(dent.on_pad)];
        *deepest = deepest.max(dent.depth);
        self.dents.add(dent);
    }
}
