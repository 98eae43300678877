//! What one hand touches in one pose.

use crate::math::least_by;
use crate::measure::Body;
use crate::measure::grip::{Against, Grip, GripRules};
use crate::model::{NodeId, Posed, Segment, Side};
use indexmap::{IndexMap, IndexSet};

/// A segment of a hand that touches something.
#[derive(Debug, Clone, Copy)]
pub struct Pad {
    pub segment: Segment,
    pub against: Against,
    /// Negative where it presses in.
    pub gap: f32,
}

#[derive(Debug, Clone, Default)]
pub struct Touching {
    pub pads: Vec<Pad>,
    /// The nodes of all that it touches, or else of the part that it hovers by. The other hand counts as the weapon.
    pub nodes: Vec<NodeId>,
    /// It lies in the palm, or between the digits.
    pub is_holding: bool,
}

impl Touching {
    /// From the hollow of a hand to a prop that it may be meant to hold.
    const HOVER_CM: f32 = 7.0;

    pub fn of(posed: &Posed, side: Side) -> Self {
        Self::by(posed, side, &Grip::judge(posed, side, &GripRules::for_rig(posed.rig)))
    }

    pub fn by(posed: &Posed, side: Side, grip: &Grip) -> Self {
        let Some(weapon) = posed.rig.weapon.as_ref().filter(|_| posed.shown.0[side]) else {
            return Self::default();
        };
        let mut pads: IndexMap<Segment, Pad> = IndexMap::new();
        let mut nodes = IndexSet::new();
        let reach = grip.rules.contact_cm.max(grip.gap).min(grip.rules.hold_within_cm);
        for probe in grip.probes.iter().filter(|probe| probe.gap <= reach) {
            let pad = Pad { segment: probe.segment, against: probe.against, gap: probe.gap };
            let kept = pads.entry(probe.segment).or_insert(pad);
            *kept = least_by([*kept, pad], |pad| pad.gap).unwrap_or(pad);
            nodes.insert(match probe.against {
                Against::Weapon(part) => weapon.node_of(part),
                Against::OtherHand => weapon.node,
            });
        }
        if nodes.is_empty() {
            let near = posed.weapon().contact(posed.joints[side].hollow(), Self::HOVER_CM);
            nodes.extend(near.map(|contact| weapon.node_of(contact.part)));
        }
        nodes.sort_by_key(|&node| (node != weapon.node, node));
        let wraps = grip.rules.body == Body::Skin && grip.digits_touching().len() > 2;
        Self {
            pads: pads.into_values().collect(),
            nodes: nodes.into_iter().collect(),
            is_holding: grip.is_holding() || wraps,
        }
    }
}
