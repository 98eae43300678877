//! The search for the penetrations that decide each body part's fault, and for no others.

use super::{PRESS_CM, limit_of_back};
use crate::math::as_printed;
use crate::measure::clearance::{Collector, Overlap, Penetration, search_skin};
use crate::measure::timeline::Moment;
use crate::measure::view::GIVE_CM;
use crate::model::{Limb, Pair, Parts, Posed, Segment, Segments, Side};
use crate::rules::BodyPart;

pub fn is_past_any_limit(penetration: &Penetration) -> bool {
    as_printed(penetration.depth, 2) > PRESS_CM
}

/// Of each segment, the deepest on the back and the deepest past `press_cm` on the pad. A lesser press is found too
/// where it may excuse the back.
pub fn deepest(posed: &Posed, moment: &Moment, segments: Segments, press_cm: f32) -> Vec<Penetration> {
    let segments = segments & moment.moving;
    let mut found = Deepest {
        parts: moment.passing,
        found: [[None; 2]; Segment::COUNT],
        floors: [[GIVE_CM, press_cm]; Segment::COUNT],
        to_excuse: Segments::NONE,
    };
    search_skin(posed, segments, &mut found);
    if press_cm > GIVE_CM {
        found.to_excuse = segments.filter(|segment| found.is_in_doubt(segment));
        // A patch is judged by the floor under its middle, which may be a neighbour's.
        for own in found.to_excuse.iter().flat_map(|segment| BodyPart::of(segment).segments().iter()) {
            if found.found[own.index()][1].is_none() {
                found.floors[own.index()][1] = GIVE_CM;
            }
        }
        search_skin(posed, found.to_excuse, &mut found);
    }
    found.found.into_iter().flatten().flatten().collect()
}

struct Deepest {
    parts: Pair<Parts>,
    /// These two are for each segment's back and pad.
    found: [[Option<Penetration>; 2]; Segment::COUNT],
    floors: [[f32; 2]; Segment::COUNT],
    to_excuse: Segments,
}

impl Deepest {
    /// Its back is past its limit, unless its pad presses deeper than is known.
    fn is_in_doubt(&self, segment: Segment) -> bool {
        let [back, pad] = self.found[segment.index()].map(|own| own.map_or(0.0, |own| own.depth));
        segment.limb > Limb::Palm
            && self.floors[segment.index()][0] <= PRESS_CM
            && as_printed(back, 2) > limit_of_back(segment.limb, pad)
    }
}

impl Collector for Deepest {
    fn floor_for(&self, _: Overlap, segment: Segment, on_pad: bool) -> f32 {
        self.floors[segment.index()][usize::from(on_pad)]
    }

    fn parts_for(&self, side: Side) -> Parts {
        self.parts[side]
    }

    fn note(&mut self, penetration @ &Penetration { segment, depth, on_pad, .. }: &Penetration) {
        let mut raise = |segment: Segment, on_pad: bool| {
            let floor = &mut self.floors[segment.index()][usize::from(on_pad)];
            *floor = floor.max(depth);
        };
        raise(segment, on_pad);
        if is_past_any_limit(penetration) {
            for own in BodyPart::of(segment).segments().iter() {
                [false, true].into_iter().for_each(|on_pad| raise(own, on_pad));
            }
        }
    }

    fn take(&mut self, penetration @ Penetration { segment, on_pad, .. }: Penetration) {
        self.note(&penetration);
        self.found[segment.index()][usize::from(on_pad)] = Some(penetration);
        if self.to_excuse.contains(segment) && !self.is_in_doubt(segment) {
            let floor = &mut self.floors[segment.index()][1];
            *floor = floor.max(PRESS_CM);
        }
    }
}
