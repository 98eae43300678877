//! The knots and samples of a set: which ends are one pose, which holds are one grip, and which hands lie alike.

use super::Options;
use super::case::Case;
use super::changes::frames_round;
use crate::contacts::{GripPose, Hold, Pad, Touching};
use crate::math::{least_by, runs};
use crate::measure::grip::Against;
use crate::measure::timeline::differs;
use crate::model::{Clip, Digit, Limb, Pair, Pose, Posed, Rig, Segment, Side};
use crate::posing::{Draft, GROUPS, Group};
use crate::solve::{BlockId, Curve, KnotId, Problem, Sample, Unknowns};
use glam::Vec3;
use rayon::prelude::*;
use std::borrow::Cow;

/// Exporters round, and a loop's ends are seldom keyed quite alike.
const SAME_END_CM: f32 = 0.3;
const SAME_END_DEG: f32 = 2.0;

/// For each knot of a clip, whether each hand keeps its place on something there.
pub type Held = Vec<Pair<bool>>;

pub fn hand_groups(side: Side) -> impl Iterator<Item = Group> {
    Digit::ALL.into_iter().map(move |digit| Group::Digit(side, digit)).chain([Group::Wrist(side)])
}

/// Ends that match have one knot. A clip with nothing to mend stays as it is, and so does whatever it shares.
pub fn add_curves(problem: &mut Problem, cases: &[Case], options: &Options) -> Vec<Held> {
    let (rig, unknowns) = (problem.linkage.rig, &mut problem.unknowns);
    let mut ends: Vec<(&Pose, KnotId)> = Vec::new();
    for clip in cases.iter().map(|case| &case.latest) {
        let count = Curve::knots_for(clip.seconds());
        let knot = |index: usize| {
            let Some(end) =
                (index == 0).then_some(0).or((index + 1 == count).then_some(clip.frames.len() - 1))
            else {
                return unknowns.add_knot();
            };
            let pose = &clip.frames[end].pose;
            let tied = ends.iter().find(|(other, _)| !differs(rig, other, pose, SAME_END_CM, SAME_END_DEG));
            tied.map(|&(_, knot)| knot).unwrap_or_else(|| {
                ends.push((pose, unknowns.add_knot()));
                ends[ends.len() - 1].1
            })
        };
        let curve = Curve::new((0..count).map(knot).collect(), clip.seconds());
        problem.curves.push(Curve { still: still_arms(rig, clip, &curve), ..curve });
    }
    for (curve, side) in problem.curves.iter().flat_map(|curve| rig.sides().map(move |side| (curve, side))) {
        share_still_arm(unknowns, curve, side);
    }
    let mut grips: Vec<(&GripPose, Vec<BlockId>)> = Vec::new();
    let mut all = Vec::new();
    for (case, curve) in cases.iter().zip(&problem.curves) {
        let mut held = vec![Pair::default(); curve.knots.len()];
        for (index, &knot) in curve.knots.iter().enumerate() {
            let reach = curve.reach_of(index);
            let is_frozen = !case.has_work() || options.within(reach) != Some(reach);
            let keeps_grip = case.asked.keeps_end_grips && (index == 0 || index + 1 == curve.knots.len());
            for side in rig.sides() {
                let meets = |hold: &&Hold| {
                    let [from, to] = case.latest.seconds_of(&hold.frames);
                    reach[0] <= to && from <= reach[1]
                };
                let away = |hold: &&Hold| {
                    let ([from, to], at) = (case.latest.seconds_of(&hold.frames), curve.time_of(index));
                    (from - at).max(at - to) as f32
                };
                let Some(hold) = least_by(case.track.0[side].holds.iter().filter(meets), away) else {
                    continue;
                };
                let grip =
                    grips.iter().position(|(other, _)| other.is_same(&hold.grip)).unwrap_or_else(|| {
                        grips.push((
                            &hold.grip,
                            hand_groups(side).map(|group| unknowns.add_block(group)).collect(),
                        ));
                        grips.len() - 1
                    });
                for (group, &block) in hand_groups(side).zip(&grips[grip].1) {
                    let knot = &mut unknowns.knots[knot];
                    knot.shared[group.index()].get_or_insert(block);
                    unknowns.blocks[knot.own[group.index()]].prior_s =
                        curve.spacing() as f32 * problem.weights.unshared;
                    unknowns.blocks[block].is_locked |= keeps_grip;
                    unknowns.blocks[knot.own[group.index()]].is_locked |= keeps_grip;
                }
                held[index][side] = true;
            }
            let (knot, groups) = (unknowns.knots[knot], (0..GROUPS).filter(|_| is_frozen));
            groups.flat_map(|group| knot.blocks(group)).for_each(|block| unknowns.lock(block));
        }
        all.push(held);
    }
    all
}

/// An arm that rests gets one correction for all that time, as a grip does. Knots of its own would let it drift.
fn share_still_arm(unknowns: &mut Unknowns, curve: &Curve, side: Side) {
    const LEAST_KNOTS: usize = 4;
    let group = Group::Arm(side);
    for run in runs(curve.still.iter().map(|own| own[side])) {
        let knots = &curve.knots[run.start..=run.end];
        if knots.len() >= LEAST_KNOTS.min(curve.knots.len()) {
            let of_tied_end = knots.iter().find_map(|&knot| unknowns.knots[knot].shared[group.index()]);
            let block = of_tied_end.unwrap_or_else(|| unknowns.add_block(group));
            knots
                .iter()
                .for_each(|&knot| _ = unknowns.knots[knot].shared[group.index()].get_or_insert(block));
        }
    }
}

/// A shoulder that first guesses have slid has that much less for the solver, at each knot that has a say there.
pub fn charge_slides(problem: &mut Problem, drafts: &[Draft]) {
    let Problem { unknowns: Unknowns { blocks, knots }, curves, allowances, .. } = problem;
    for (curve, draft) in curves.iter().zip(drafts) {
        for (index, &knot) in curve.knots.iter().enumerate() {
            let [from, to] = curve.reach_of(index).map(|seconds| draft.clip.frame_before(seconds));
            for side in draft.rig.sides() {
                let slacks = draft.slack_cm[from..=(to + 1).min(draft.last())].iter();
                let slid_cm = slacks.map(|own| allowances.shoulder_cm - own[side]).fold(0.0, f32::max);
                for block in knots[knot].blocks(Group::Arm(side).index()) {
                    blocks[block].spent_cm = blocks[block].spent_cm.max(slid_cm);
                }
            }
        }
    }
}

fn still_arms(rig: &Rig, clip: &Clip, curve: &Curve) -> Vec<Pair<bool>> {
    /// Breathing sways an arm by less.
    const STILL_CM_A_SECOND: f32 = 6.0;
    let at_knot = |index: usize| clip.pose_at(curve.time_of(index), &rig.skeleton);
    let poses = Vec::from_iter((0..curve.knots.len()).map(at_knot));
    let is_still = |index: usize| {
        let (from, to) = (&poses[index], &poses[index + 1]);
        let most_cm = STILL_CM_A_SECOND * (curve.time_of(index + 1) - curve.time_of(index)) as f32;
        Pair::from_fn(|side| {
            let mut joints =
                rig.arms.get(side).into_iter().flat_map(|arm| arm.lower.into_iter().chain([arm.hand]));
            joints.all(|joint| from.at(joint).distance(to.at(joint)) < most_cm)
        })
    };
    (0..curve.knots.len() - 1).map(is_still).collect()
}

/// `clip` is the case's after its first guesses.
pub fn add_samples<'a>(problem: &mut Problem<'a>, index: usize, case: &Case<'a>, clip: &'a Clip) {
    let first = problem.samples.len();
    let sample =
        |frame: usize| sample_at(problem, index, case, clip, clip.frames[frame].seconds, first + frame);
    let mut samples: Vec<Sample> = (0..clip.frames.len()).into_par_iter().map(sample).collect();
    let round = frames_round(&Vec::from_iter(samples.iter().map(|sample| !sample.sources.is_empty())));
    for (sample, frames) in samples.iter_mut().zip(round) {
        sample.sources.extend(frames.into_iter().map(|frame| Cow::Borrowed(&clip.frames[frame].pose)));
    }
    problem.samples.extend(samples);
}

/// Adds one between two frames, unless there is one at that time.
pub fn add_sample<'a>(
    problem: &mut Problem<'a>,
    index: usize,
    case: &Case<'a>,
    clip: &'a Clip,
    seconds: f64,
) -> bool {
    let is_new =
        !problem.samples.iter().any(|other| other.clip == index && (other.seconds - seconds).abs() < 1e-4);
    if is_new {
        problem.samples.push(sample_at(problem, index, case, clip, seconds, problem.samples.len()));
    }
    is_new
}

fn sample_at<'a>(
    problem: &Problem<'a>,
    index: usize,
    case: &Case<'a>,
    clip: &'a Clip,
    seconds: f64,
    place: usize,
) -> Sample<'a> {
    let rig = case.rig;
    let (pose, source) =
        (clip.pose_at(seconds, &rig.skeleton), case.asked.clip.pose_at(seconds, &rig.skeleton));
    Sample {
        clip: index,
        seconds,
        duration: (1.0 / clip.fps) as f32,
        sources: Vec::from_iter(Some(source).filter(|source| source.nodes != pose.nodes)),
        ..Sample::new(rig, place, Cow::clone(&pose), problem.curves[index].mix(seconds))
    }
}

/// Finds the samples in which a hand lies as it does in an earlier one, such as all through a still hold.
pub fn find_likenesses(problem: &mut Problem) {
    const SAME_CM: f32 = 0.04;
    let rig = problem.linkage.rig;
    for side in rig.sides() {
        let of_sample = |sample: &Sample| landmarks(rig, &rig.posed(&sample.pose), side, sample.hands_meet);
        let marks: Vec<Vec<Vec3>> = problem.samples.par_iter().map(of_sample).collect();
        let (mut recurring, mut last): (Vec<usize>, usize) = (Vec::new(), 0);
        for index in 0..marks.len() {
            let is_like = |&other: &usize| {
                marks[other].len() == marks[index].len()
                    && marks[other]
                        .iter()
                        .zip(&marks[index])
                        .all(|(a, b)| a.distance_squared(*b) < SAME_CM * SAME_CM)
            };
            let like = [last].into_iter().chain(recurring.iter().rev().copied().take(64)).find(is_like);
            recurring.extend(like.filter(|like| !recurring.contains(like)));
            last = like.unwrap_or(index);
            problem.samples[index].like[side] = last;
        }
    }
}

/// Notes the fingertips and palms that touch something. Hands that lie alike are measured once.
pub fn find_contacts(problem: &mut Problem) {
    const TOUCHES_CM: f32 = 0.22;
    let rig = problem.linkage.rig;
    let is_tip = |Segment { side, limb }| limb <= Limb::Palm || rig.arms[side].is_last_phalanx(limb);
    let of_sample = |(index, sample): (usize, &Sample)| {
        let posed = rig.posed(&sample.pose);
        let sides = posed.sides().filter(|&side| sample.like[side] == index && rig.skin.is_measurable());
        let pads = sides.flat_map(|side| Touching::of(&posed, side).pads);
        pads.filter(|pad| pad.gap <= TOUCHES_CM && is_tip(pad.segment)).collect()
    };
    let found: Vec<Vec<Pad>> = problem.samples.par_iter().enumerate().map(of_sample).collect();
    for sample in &mut problem.samples {
        let of_hand =
            |side: Side| found[sample.like[side]].iter().filter(move |pad| pad.segment.side == side);
        let pads = Vec::from_iter(rig.sides().flat_map(of_hand));
        sample.contacts = pads.iter().map(|pad| pad.segment).collect();
        let on_other_hand = pads.iter().filter(|pad| pad.against == Against::OtherHand);
        sample.on_other_hand = on_other_hand.map(|pad| pad.segment).collect();
    }
}

/// In a hand's own space: its joints, those of the other hand, and points of each piece that is near.
fn landmarks(rig: &Rig, posed: &Posed, side: Side, hands_meet: bool) -> Vec<Vec3> {
    const NEAR_CM: f32 = 14.0;
    let (hand, undo) = (&posed.joints[side], posed.carried(Some(rig.arms[side].hand)).inverse());
    let mut marks = Vec::from_iter(hand.of_hand().filter(|_| posed.shown.0[side]));
    marks.extend(
        posed.other(side).filter(|_| hands_meet).into_iter().flat_map(|other| posed.joints[other].of_hand()),
    );
    for (weapon, (node, part, bounds)) in
        rig.weapon.iter().flat_map(|own| own.outlines().map(move |each| (own, each)))
    {
        let (carried, centre) = (posed.carried(Some(node)), hand.middle_knuckle());
        let at_idle = carried.inverse().transform_point3(centre);
        if bounds.distance(at_idle) < NEAR_CM && weapon.shows(rig, posed.pose, part) {
            marks.extend(Vec3::AXES.map(|axis| carried.transform_point3(bounds.centre() + axis * 5.0)));
        }
    }
    marks.into_iter().map(|mark| undo.transform_point3(mark)).collect()
}
