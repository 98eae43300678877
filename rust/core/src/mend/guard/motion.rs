//! Pops, slips and a racing elbow that the source does not have.

use super::{Change, Harm, Source};
use crate::checks::{Remedy, Scheduled, schedule};
use crate::findings::{Fault, pops, slips};
use crate::mend::arms::speeds::{highest_peak, speeds};
use crate::model::{Clip, Limb, Pair, Segments, Side};
use rayon::prelude::*;
use std::sync::OnceLock;

pub struct Motion<'a> {
    source: Source<'a>,
    pops: OnceLock<Vec<Fault>>,
    slips: Pair<OnceLock<Vec<slips::Drift>>>,
}

impl<'a> Motion<'a> {
    pub fn new(source: Source<'a>) -> Self {
        Self { source, pops: OnceLock::new(), slips: Pair::default() }
    }

    pub fn harms(&self, clip: &Clip, changes: &[Change]) -> Vec<Harm> {
        let mut harms = self.new_pops(clip);
        let of_side = |side: Side| {
            let mut harms = self.faster_elbow(clip, side);
            let fingers = Segments::hand(side).filter(|segment| segment.limb > Limb::Palm);
            if changes.iter().any(|change| !(change.segments & fingers).is_empty())
                || self.has_moved(clip, side)
            {
                harms.extend(self.new_slips(clip, side));
            }
            harms
        };
        harms.par_extend(Vec::from_iter(self.source.rig.sides()).into_par_iter().flat_map_iter(of_side));
        harms
    }

    /// An arm that cannot reach leaves its hand behind, though nothing asked the hand to move.
    fn has_moved(&self, clip: &Clip, side: Side) -> bool {
        let (hand, mut frames) =
            (self.source.rig.arms[side].hand, self.source.clip.frames.iter().zip(&clip.frames));
        frames.any(|(a, b)| a.pose.at(hand).distance(b.pose.at(hand)) > 0.05)
    }

    fn new_pops(&self, clip: &Clip) -> Vec<Harm> {
        let Source { rig, between_frames, .. } = self.source;
        let is_old = |pop: &Fault| {
            // What was dragged along by a pop shows as one of its own once that is mended.
            let is_like = |other: &&Fault| {
                other.seconds == pop.seconds && (other.side.is_none() || other.side == pop.side)
            };
            let before = self.pops.get_or_init(|| pops::faults(rig, self.source.clip, between_frames));
            before
                .iter()
                .filter(is_like)
                .any(|other| pop.value / pop.limit <= 1.03 * other.value / other.limit)
        };
        let new = pops::faults(rig, clip, between_frames).into_iter().filter(|pop| !is_old(pop));
        new.map(|pop| Harm::of(&pop, clip.frame_before(pop.seconds))).collect()
    }

    fn faster_elbow(&self, clip: &Clip, side: Side) -> Vec<Harm> {
        let Some(elbow) = self.source.rig.arms[side].lower else { return Vec::new() };
        let most = highest_peak(speeds(self.source.clip, elbow).into_iter().fold(0.0, f32::max), 0.95);
        let segments = Segments::of_side(side).filter(|segment| !segment.is_hand());
        let too_fast = speeds(clip, elbow).into_iter().enumerate().filter(|&(_, speed)| speed > most);
        too_fast.map(|(frame, _)| Harm::new(frame, Some(side), "elbow_speed", segments)).collect()
    }

    fn new_slips(&self, clip: &Clip, side: Side) -> Vec<Harm> {
        let Source { rig, clip: source, checks, drift: leeway, .. } = self.source;
        // A contact asks for the hand to move. A hold check still stops that.
        let moves_it = |check: &Scheduled| matches!(check.check.remedy(), Remedy::Contact { side: own, .. } if own == side);
        if schedule(rig, clip, checks, false).is_ok_and(|checks| checks.iter().any(moves_it)) {
            return Vec::new();
        }
        let is_old = |drift: &slips::Drift| {
            let before = self.slips[side].get_or_init(|| slips::of_hand(rig, source, side).concat());
            before.iter().any(|other| {
                other.frame.abs_diff(drift.frame) <= leeway + 2
                    && drift.in_limits() <= other.in_limits() + 0.1
            })
        };
        let new = slips::of_hand(rig, clip, side).into_iter().flatten().filter(|drift| !is_old(drift));
        new.map(|drift| Harm::new(drift.frame, Some(side), "slip", Segments::hand(side))).collect()
    }
}
