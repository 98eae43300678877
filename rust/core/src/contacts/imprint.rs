//! How a hand lies on what it touches, in terms that another hand on another weapon can copy.

use crate::measure::Body;
use crate::measure::clearance::{Obstacle, Penetrations, least_gap};
use crate::model::{Arm, DigitBones, Limb, Posed, Segment, Segments, Side};

/// Skin this near a prop touches it.
pub const TOUCHING_CM: f32 = 0.4;
const DEEPER_CM: f32 = 0.15;

/// From a segment's skin to the nearest prop, up to `reach`.
pub fn gap_under(posed: &Posed, segment: Segment, reach: f32) -> f32 {
    least_gap(posed, segment, &[Obstacle::Props], reach, |_| true).map_or(reach, |gap| gap.cm)
}

/// Of each digit that touches a prop, the outermost bone that does, as the arm `onto` has it.
pub fn touching_bones(posed: &Posed, onto: &Arm) -> Segments {
    let side = onto.side;
    if !posed.shown.0[side] || !posed.rig.skin.is_measurable() {
        return Segments::NONE;
    }
    let of_digit = |own: &DigitBones| {
        let count = posed.rig.arms[side].digits.iter().find(|other| other.digit == own.digit)?.joints.len();
        let segment = |bone: usize| Segment { side, limb: Limb::Phalanx(own.digit, bone as u8) };
        let from_tip =
            (0..count).rev().position(|bone| gap_under(posed, segment(bone), TOUCHING_CM) < TOUCHING_CM)?;
        Some(segment((own.joints.len() - 1).saturating_sub(from_tip)))
    };
    onto.digits.iter().filter_map(of_digit).collect()
}

#[derive(Debug, Clone, Copy)]
pub struct Imprint {
    pub side: Side,
    pub touching: Segments,
    /// How deep each segment is in the props.
    depths: [f32; Segment::COUNT],
    pub in_other_hand_cm: f32,
}

impl Imprint {
    pub fn of(posed: &Posed, onto: &Arm) -> Self {
        let (side, mut depths) = (onto.side, [0f32; Segment::COUNT]);
        for penetration in Penetrations::with_weapon(posed, Body::Skin, Segments::hand(side), 0.0).0 {
            let depth = &mut depths[penetration.segment.index()];
            *depth = depth.max(penetration.depth);
        }
        let palm = Some(Segment { side, limb: Limb::Palm })
            .filter(|&palm| gap_under(posed, palm, TOUCHING_CM) < TOUCHING_CM);
        let between =
            Penetrations::between_arms(posed, Segments::hand(side) | Segments::hand(side.other())).0;
        Self {
            side,
            touching: touching_bones(posed, onto) | Segments::from_iter(palm),
            depths,
            in_other_hand_cm: between.iter().map(|penetration| penetration.depth).fold(0.0, f32::max),
        }
    }

    /// How deep a copy's segment may be. A little more than this one's does not show.
    pub fn allowed_cm(&self, segment: Segment) -> f32 {
        self.depths[segment.index()] + DEEPER_CM
    }

    /// The most by which this hand is sunk deeper than another allows.
    pub fn deeper_than(&self, other: &Self) -> f32 {
        let pairs = self.depths.iter().zip(&other.depths);
        pairs.map(|(own, other)| own - other - DEEPER_CM).fold(0.0, f32::max)
    }
}
