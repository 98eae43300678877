//! The first and last poses of a set's clips: what one clip is compared with.

use super::{GripPose, Seating};
use crate::math::most_by;
use crate::model::Pose;

#[derive(Debug, Clone)]
pub struct ClipEnds {
    pub name: String,
    pub poses: [Pose; 2],
    /// It shows how the set is posed. Of a clip and its copies, only one does.
    pub is_witness: bool,
}

/// Where the rest of a set has the same fingers on the same prop.
#[derive(Debug, Clone)]
pub struct UsualGrip {
    pub grip: GripPose,
    /// One of the clips that have it.
    pub clip: String,
}

impl UsualGrip {
    const SAME_FINGERS_CM: f32 = 0.6;
    /// Further off, it is another grip.
    const NEAR_CM: f32 = 8.0;
    const NEAR_DEG: f32 = 30.0;
    /// However many clips agree on a place, it may fit only this much worse.
    const LOOSER: f32 = 0.25;

    /// The place that most clips agree on, or of two with as many, the snugger. `None` if that is the grip's own.
    pub fn other_than(grip: &GripPose, seating: &Seating, others: &[ClipEnds]) -> Option<Self> {
        let posed = seating.posed;
        let alike = |ends: &ClipEnds| {
            let poses = ends.poses.iter().filter(|pose| posed.rig.shows_arm(pose, grip.side));
            let grips = poses.map(|pose| GripPose::of(&posed.rig.posed(pose), grip.side, grip.node));
            Vec::from_iter(grips.filter(|other| {
                let drift = other.placement.drift_from(&grip.placement);
                other.reshaped_cm(grip) < Self::SAME_FINGERS_CM
                    && drift.cm < Self::NEAR_CM
                    && drift.degrees < Self::NEAR_DEG
            }))
        };
        let witnesses: Vec<_> =
            others.iter().filter(|ends| ends.is_witness).map(|ends| (&ends.name, alike(ends))).collect();
        let votes = |place: &GripPose| {
            let has_it = witnesses.iter().filter(|(_, grips)| grips.iter().any(|own| own.is_same(place)));
            has_it.count() + usize::from(place.is_same(grip))
        };
        let places = witnesses.iter().flat_map(|(name, grips)| grips.iter().map(move |place| (*name, place)));
        let most = places.clone().map(|(_, place)| votes(place)).max().filter(|&most| most >= votes(grip))?;
        let rivals = places.filter(|(_, place)| votes(place) == most && !place.is_same(grip));
        let gain = |at: &GripPose| seating.gain_by(at.placement.motion_from(posed, grip.side, grip.node));
        let (name, usual, gain) =
            most_by(rivals.map(|(name, place)| (name, place, gain(place))), |own| own.2)?;
        let allowance = if most > votes(grip) { Self::LOOSER } else { 0.0 };
        (gain > -allowance).then(|| Self { grip: usual.clone(), clip: name.clone() })
    }
}
