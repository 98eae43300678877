//! Which segments a clearance is measured on.

use crate::Result;
use crate::error::refuse;
use crate::measure::{Body, capsule_radius};
use crate::model::{Names, Rig, Segment, Segments, Sides};

/// The segments of `sides`, less those that an `ignore` entry matches as a prefix or a wildcard.
pub fn select_segments(rig: &Rig, body: Body, sides: Sides, ignore: &Names) -> Result<Segments> {
    let mut chosen = Segments::of(rig.require_sides(sides)?);
    for pattern in &ignore.0 {
        let wildcard = glob::Pattern::new(pattern).ok();
        let is_ignored = |segment: Segment| {
            let name = segment.to_string();
            name.starts_with(pattern) || wildcard.as_ref().is_some_and(|wildcard| wildcard.matches(&name))
        };
        if !Segments::ALL.iter().any(is_ignored) {
            refuse!(
                "'{pattern}' in ignore matches no segment. Segments are named like upperarm_l, forearm_l, \
                 palm_r, thumb1_r and index3_l."
            );
        }
        chosen = chosen.filter(|segment| !is_ignored(segment));
    }
    let is_measured = |Segment { side, limb }| {
        rig.arms[side].bone_of(limb).is_some() && (body == Body::Skin || capsule_radius(limb).is_some())
    };
    if !chosen.iter().any(is_measured) {
        refuse!("'ignore' leaves no segment to measure, so any pose would pass. Take an entry out of it.");
    }
    Ok(chosen)
}
