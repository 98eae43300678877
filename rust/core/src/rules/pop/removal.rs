//! The first guess at a pop. A stray pose is bridged from its neighbours, and a jump is given more frames.

use super::{Speed, pops_and_cuts};
use crate::contacts::{Placement, kept_on};
use crate::math::{most_by, smoothstep};
use crate::measure::motion::{breaks, calmest_bridge, onto_bridge, turn_path};
use crate::model::{ClipSample, NodeId, Pose, Side};
use crate::posing::{Draft, Offset, Poser, about};
use crate::rules::{Finding, Guessed, Kind, Survey, moving_nodes};
use glam::{Affine3A, Quat, Vec3};
use std::ops::Range;

const UNSEEN: &str = "Nobody sees the jump, and spreading it would change frames that may be seen. \
                      To smooth it anyway, give fix_clip a 'pop' check.";

pub fn first_guess(survey: &Survey, finding: &Finding, draft: &mut Draft) -> Guessed {
    let pops = pops_and_cuts(survey).0.into_iter();
    for pop in pops.filter(|pop| {
        pop.mover.subject == finding.worst.subject && finding.meets(survey.clip, &pop.at.frames)
    }) {
        let nodes = pop.mover.nodes(survey.rig);
        let removal =
            PopRemoval { nodes: &nodes, leaves_props: matches!(pop.mover.kind, Kind::Hand | Kind::Arm) };
        match pop.at.frames {
            frames if pop.is_between => unflip(draft, frames.start - 1),
            frames if frames.is_empty() && !finding.worst.on_screen => return Err(UNSEEN),
            frames if frames.is_empty() => {
                removal.spread(draft, frames.start, 1.0, draft.spread_frames.max(2))
            }
            frames => removal.bridge(draft, pop.mover.node, frames),
        }
    }
    Ok(())
}

/// Brings a node under a speed on its way to these frames.
pub fn slow_down(draft: &mut Draft, node: NodeId, limit: Speed, frames: Range<usize>) {
    const CALM: f32 = 0.85;
    const MOST_TRIES: usize = 12;
    let rig = draft.rig;
    let place = |pose: &Pose| (pose.at(node), rig.skeleton.turn(pose, node));
    let over = |draft: &Draft, frame: usize, between_frames: bool| {
        let speed = Speed::arriving_at(&draft.clip, frame, between_frames, place);
        (speed.cm_per_s / limit.cm_per_s.max(1e-3)).max(speed.deg_per_s / limit.deg_per_s.max(1e-3))
    };
    let is_on_weapon = |draft: &Draft, frame: usize| {
        let poses = [frame - 1, frame].map(|at| draft.pose(at));
        let side = rig.arms.iter().find(|arm| rig.skeleton.hangs_from(node, arm.root())).map(|arm| arm.side);
        rig.weapon_nodes().contains(&node) || side.is_some_and(|side| kept_on(rig, side, poses).is_some())
    };
    let remove = |draft: &mut Draft, frame: usize, work: &dyn Fn(&PopRemoval, &mut Draft)| {
        let leaves_props = !is_on_weapon(draft, frame);
        let along = rig.arms.iter().map(|arm| arm.hand).chain(rig.gun).filter(|_| !leaves_props);
        work(&PopRemoval { nodes: &moving_nodes(rig, along.chain([node])), leaves_props }, draft);
    };
    let path = Vec::from_iter(draft.clip.frames.iter().map(|frame| frame.pose.at(node)));
    for stray in breaks(&path, 1.0).into_iter().map(|each| each.frames).filter(|stray| !stray.is_empty()) {
        if (stray.start..=stray.end).any(|frame| frames.contains(&frame) && over(draft, frame, false) > 1.0) {
            remove(draft, stray.start, &|removal, draft| removal.bridge(draft, node, stray.clone()));
        }
    }
    let mut tries = vec![0; path.len()];
    for frame in frames.clone() {
        if over(draft, frame, true) > 1.0 && over(draft, frame, true) > 1.2 * over(draft, frame, false) {
            unflip(draft, frame - 1);
        }
    }
    loop {
        let open = frames
            .clone()
            .filter(|&frame| tries[frame] < MOST_TRIES)
            .map(|frame| (frame, over(draft, frame, false)));
        let Some((frame, over)) = most_by(open, |(_, over)| *over).filter(|(_, over)| *over > 0.98) else {
            return;
        };
        let width = draft.spread_frames.max(1) + tries[frame];
        // All of a lone jump is spread. Of lasting speed, only the excess is.
        let is_jump =
            breaks(&path, 1.0).iter().any(|each| each.frames == (frame..frame)) && tries[frame] == 0;
        let share = if is_jump { 1.0 } else { 1.0 - CALM / over };
        remove(draft, frame, &|removal, draft| removal.spread(draft, frame, share, width));
        tries[frame] += 1;
    }
}

/// Straightens whatever swings away and back in the step after a frame.
fn unflip(draft: &mut Draft, frame: usize) {
    let (rig, from, to) = (draft.rig, draft.pose(frame), draft.pose(frame + 1));
    let swings = |&node: &NodeId| {
        let away = |sample: &ClipSample| Offset::between(rig, node, from, &sample.pose).cm(rig, node);
        let step = Offset::between(rig, node, from, to).cm(rig, node);
        rig.members().contains(&rig.skeleton.nodes[node].owner)
            && draft.clip.between[frame].iter().any(|sample| away(sample) > 1.2 * step + 1.0)
    };
    let nodes = Vec::from_iter(rig.skeleton.ids().filter(swings));
    draft.straighten(frame..frame + 1, &nodes);
    draft.rekeyed.extend(nodes);
}

/// For each frame of a gap, the turn that takes a hand back. There are none if its turn does not stray.
fn turns_back(draft: &Draft, hand: NodeId, gap: &Range<usize>) -> Vec<Vec3> {
    /// From a wrist to its fingertips, so that a turn can be judged as a path.
    const LEVER_CM: f32 = 15.0;
    const SLIGHT_CM: f32 = 0.3;
    let turns =
        Vec::from_iter(draft.clip.frames.iter().map(|frame| draft.rig.skeleton.turn(&frame.pose, hand)));
    let tips = Vec::from_iter(turn_path(&turns).into_iter().map(|turned| turned * LEVER_CM));
    // Its turn may stray for fewer frames than its place does.
    if !breaks(&tips, SLIGHT_CM).iter().any(|each| gap.clone().any(|frame| each.frames.contains(&frame))) {
        return Vec::new();
    }
    onto_bridge(&tips, gap).into_iter().map(|cm| cm * LEVER_CM.recip()).collect()
}

struct PopRemoval<'a> {
    nodes: &'a [NodeId],
    leaves_props: bool,
}

impl PopRemoval<'_> {
    fn bridge(&self, draft: &mut Draft, stray: NodeId, gap: Range<usize>) {
        let (rig, last) = (draft.rig, draft.last() as isize);
        let path = Vec::from_iter(draft.clip.frames.iter().map(|frame| frame.pose.at(stray)));
        let of_frame = |frame: usize| {
            let way = calmest_bridge(&path, &gap, frame);
            let toward = |node: NodeId, (knot, weight): (isize, f32)| {
                Offset::between(rig, node, draft.pose(frame), draft.pose(knot.clamp(0, last) as usize))
                    * weight
            };
            let offset = |node| way.into_iter().fold(Offset::default(), |sum, knot| sum + toward(node, knot));
            Vec::from_iter(self.nodes.iter().map(|&node| (node, offset(node))))
        };
        let offsets = Vec::from_iter(gap.clone().map(of_frame));
        // Joints that turn steadily would take a fast hand on a curve, so it is bridged along its own path.
        let arm = rig.arms.iter().find(|arm| self.leaves_props && arm.hand == stray);
        let of_hand = arm.map(|arm| (arm.side, [onto_bridge(&path, &gap), turns_back(draft, stray, &gap)]));
        self.change(draft, gap.clone(), gap.clone(), |at, poser| {
            let shares = || gap.clone().map(|frame| (1.0 - (at - frame as f32).abs()).max(0.0));
            let hand = poser.pose.nodes[stray];
            offsets.iter().zip(shares()).for_each(|(own, share)| poser.offset(own, share));
            if let Some((side, moves)) = &of_hand {
                let [shift, turn] =
                    moves.each_ref().map(|own| own.iter().zip(shares()).map(|(by, share)| by * share).sum());
                let turned = about(hand.translation.into(), Quat::from_scaled_axis(turn));
                let wanted = Affine3A::from_translation(shift) * turned * hand;
                poser.move_hand(*side, |posed| wanted * posed.pose.nodes[stray].inverse());
            }
        });
    }

    /// Takes a share of the step that arrives on a frame, and spreads it over `width` steps on each side.
    fn spread(&self, draft: &mut Draft, frame: usize, share: f32, width: usize) {
        let offsets = Offset::of_each(draft.rig, self.nodes, draft.pose(frame - 1), draft.pose(frame));
        let (from, to) = (frame.saturating_sub(width), (frame - 1 + width).min(draft.last()));
        self.change(draft, from + 1..to, frame..frame, |at, poser| {
            let (eased, stepped) = (
                smoothstep((at - from as f32) / (to - from) as f32),
                (at + 1.0 - frame as f32).clamp(0.0, 1.0),
            );
            poser.offset(&offsets, share * (eased - stepped));
        });
    }

    /// Changing bone by bone lets a hand stray from what it holds on both sides of the break, so it is put back.
    fn change(
        &self,
        draft: &mut Draft,
        frames: Range<usize>,
        broken: Range<usize>,
        change: impl Fn(f32, &mut Poser) + Sync,
    ) {
        let (rig, steps) = (draft.rig, broken.start - 1..broken.end);
        let ends = [steps.start, steps.end].map(|frame| draft.pose(frame));
        let kept = |side: Side| {
            let node = kept_on(rig, side, ends)?;
            Some((side, node, ends.map(|pose| Placement::of(&rig.posed(pose), side, node))))
        };
        let holds = Vec::from_iter(rig.sides().filter_map(kept));
        draft.straighten(steps.clone(), self.nodes);
        draft.change(frames, |at, poser| {
            let (before, share) = (poser.pose.clone(), (at - steps.start as f32) / steps.len() as f32);
            if self.leaves_props {
                poser.leaving_weapon(|poser| change(at, poser))
            } else {
                change(at, poser)
            }
            for &(side, node, [start, end]) in &holds {
                let (own, blended) =
                    (Placement::of(&rig.posed(&before), side, node), start.toward(&end, share));
                let wanted = if (0.0..1.0).contains(&share) && own.drift_from(&blended).size() > 0.02 {
                    blended
                } else {
                    own
                };
                poser.move_hand(side, |posed| wanted.motion_from(posed, side, node));
            }
        });
    }
}
