//! Where a hand is in the weapon or the other hand, and how deep it may be there.

use crate::findings::{HIDDEN_PRESS_CM, NOTICED_PIXELS, body_of};
use crate::geometry::Bounds;
use crate::math::{distance_to_segment, unit};
use crate::measure::clearance::{Dent, Dents, Overlap as Kind};
use crate::measure::view::{GIVE_CM, seen_clipping};
use crate::measure::{Body, capsule_radius};
use crate::mend::wishes::Wish;
use crate::model::{Limb, Posed, Segment, Segments, Side};
use glam::Vec3;

/// A hand is eased this far inside what is allowed.
pub const MARGIN_CM: f32 = 0.07;

#[derive(Debug, Clone, Copy)]
pub struct Overlap {
    pub dent: Dent,
    pub body: Body,
    /// The way that the hand has to go there.
    pub outward: Vec3,
    pub limit: f32,
    pub is_asked: bool,
}

impl Overlap {
    pub fn excess(&self) -> f32 {
        self.dent.depth - self.limit
    }

    /// Whether two overlaps would be one finding.
    pub fn is_like(&self, other: &Self) -> bool {
        let kind = |overlap: &Self| {
            let is_of_hands = overlap.dent.overlap == Kind::HandInHand;
            (overlap.body, overlap.dent.on_pad, (!is_of_hands).then(|| part_of(overlap.dent.segment)))
        };
        kind(self) == kind(other)
    }
}

/// The segments whose cuts the eye has seen on one frame. They stay so, or they would come and go.
#[derive(Debug, Clone, Copy, Default)]
pub struct Seen(pub Segments);

/// A whole digit, or the palm.
fn part_of(segment: Segment) -> Segments {
    Segments::hand(segment.side).filter(|other| match (other.limb, segment.limb) {
        (Limb::Phalanx(a, _), Limb::Phalanx(b, _)) => a == b,
        (a, b) => a == b,
    })
}

/// The overlaps that the wish or the default checks care about. With no `seen`, nothing is drawn.
pub fn overlaps(
    posed: &Posed,
    side: Side,
    wish: &Wish,
    among: Segments,
    gives_way: bool,
    seen: Option<&mut Seen>,
) -> Vec<Overlap> {
    let (rig, hand) = (posed.rig, Segments::hand(side) & among);
    let (usual, mut all) = (body_of(rig), Vec::new());
    let strictest = |body: Body| {
        wish.clears(hand).filter(|clear| clear.body == body).map(|clear| clear.max_cm).reduce(f32::min)
    };
    let dents = |body: Body| {
        let floor = strictest(body).map_or(GIVE_CM, |most| most.min(GIVE_CM)) - 2.0 * MARGIN_CM;
        let is_wanted = rig.weapon.is_some() && (body == usual || strictest(body).is_some());
        if is_wanted { Dents::with_weapon(posed, body, hand, floor.max(0.0)).0 } else { Vec::new() }
    };
    let found = [Body::Skin, Body::Capsules].map(|body| (body, dents(body)));
    let shown = seen.map_or(Segments::NONE, |seen| {
        let is_in_doubt =
            |dent: &&Dent| dent.on_pad && dent.depth > GIVE_CM && !seen.0.contains(dent.segment);
        let in_doubt: Vec<Segments> =
            found[0].1.iter().filter(is_in_doubt).map(|dent| part_of(dent.segment)).collect();
        if !in_doubt.is_empty() {
            let cuts = seen_clipping(posed, in_doubt.iter().flat_map(|part| part.iter()).collect());
            let shows = |part: &Segments| 2 * cuts.count(*part) >= NOTICED_PIXELS;
            seen.0 = in_doubt.into_iter().filter(shows).fold(seen.0, |all, part| all | part);
        }
        seen.0
    });
    for (body, dent) in
        found.into_iter().flat_map(|(body, dents)| dents.into_iter().map(move |dent| (body, dent)))
    {
        let unnoticed = if dent.on_pad && !shown.contains(dent.segment) { HIDDEN_PRESS_CM } else { GIVE_CM };
        let asked =
            wish.clear.iter().filter(|clear| clear.body == body && clear.segments.contains(dent.segment));
        let asked =
            asked.map(|clear| if clear.hidden_press { unnoticed } else { clear.max_cm }).reduce(f32::min);
        let is_axis_outside = body == Body::Capsules && Some(dent.depth) < capsule_radius(dent.segment.limb);
        let outward = unit(dent.other_point - dent.body_point) * if is_axis_outside { -1.0 } else { 1.0 };
        all.push(Overlap {
            dent,
            body,
            outward,
            limit: asked.unwrap_or(unnoticed),
            is_asked: asked.is_some(),
        });
    }
    if gives_way
        && usual == Body::Skin
        && posed
            .other(side)
            .is_some_and(|other| posed.joints[side].wrist.distance(posed.joints[other].wrist) < 40.0)
    {
        let both = hand | Segments::hand(side.other());
        all.extend(Dents::between_arms(posed, both).0.into_iter().map(|dent| Overlap {
            dent: if dent.segment.side == side { dent } else { from_other_side(posed, dent) },
            body: usual,
            outward: unit(dent.other_point - dent.body_point)
                * if dent.segment.side == side { 1.0 } else { -1.0 },
            limit: if dent.on_pad { HIDDEN_PRESS_CM } else { 2.0 * GIVE_CM },
            is_asked: wish.apart,
        }));
    }
    all.retain(|overlap| overlap.dent.segment.is_hand());
    all
}

/// Whether a hand is near enough to the other hand or forearm to touch it, on a frame or soon after.
pub fn is_by_other_arm(posed: &Posed, side: Side) -> bool {
    const NEAR_CM: f32 = 10.0;
    let Some(other) = posed.other(side).map(|other| &posed.joints[other]) else { return false };
    let other_hand = Bounds::of(other.of_hand());
    posed.joints[side].of_hand().any(|joint| {
        other_hand.distance(joint).min(distance_to_segment(joint, other.elbow, other.wrist)) < NEAR_CM
    })
}

/// The same dent, as one on the hand that it is in.
fn from_other_side(posed: &Posed, dent: Dent) -> Dent {
    let skin = posed.skin(dent.segment.side.other());
    let segment = skin.volume().exit(dent.body_point).map_or(dent.segment, |exit| skin.segment_at(&exit));
    Dent { segment, body_point: dent.other_point, other_point: dent.body_point, ..dent }
}
