//! The optional repairs, for errors that last too long for a median to catch.

use super::Options;
use super::filters::Windows;
use crate::numbers::{Span, frames_text, runs};
use crate::points::{ARMS, LEGS, LIMBS, Point};
use crate::sequence::{Body, Joint, MIN_SCORE, Sequence, State};

#[derive(Default)]
pub struct Repairs {
    /// The frames and joints whose position was wrong.
    pub replaced: Vec<(usize, Point)>,
    pub lines: Vec<String>,
}

pub fn repair(sequence: &mut Sequence, trunk: f64, options: &Options) -> Repairs {
    let mut repairs = Repairs::default();
    if options.fix_swaps {
        for (name, pair) in [("arms", ARMS), ("legs", LEGS)] {
            repairs.undo_swaps(&mut sequence.bodies, name, pair, trunk);
        }
    }
    if options.fix_limbs {
        for [root, middle, end] in LIMBS {
            for (joint, anchor) in [(middle, root), (end, middle), (root, middle)] {
                repairs.replace_strays(sequence, joint, anchor, trunk);
            }
        }
    }
    if options.fill_gaps > 0 {
        Point::joints().for_each(|joint| repairs.fill_gaps(sequence, joint, options.fill_gaps));
    }
    repairs
}

impl Repairs {
    /// Finds the labelling of left and right under which a pair of limbs travels least, by Viterbi's method.
    fn undo_swaps(&mut self, bodies: &mut [Body], name: &str, [right, left]: [[Point; 3]; 2], trunk: f64) {
        /// In trunks. Legs that pass each other must not look like a swap.
        const COST_OF_CHANGE: f64 = 0.25;
        const COST_OF_FRAME: f64 = 0.01;
        /// Which of a limb's joints are swapped: none, all, all but the root, or the end alone.
        const FIRST_SWAPPED: [usize; 4] = [3, 0, 1, 2];
        let swap = |body: &mut Body, state: usize| {
            (FIRST_SWAPPED[state]..3).for_each(|index| body.swap(right[index].0, left[index].0));
        };
        let pairs = |before: &Body, now: &Body, index: usize, is_crossed: bool| -> f64 {
            let at = |body: &Body| Some([body[right[index].0].at?, body[left[index].0].at?]);
            at(before).zip(at(now)).map_or(0.0, |([a, b], [c, d])| {
                if is_crossed { a.distance(d) + b.distance(c) } else { a.distance(c) + b.distance(d) }
            })
        };
        let (mut costs, mut choices) = ([0.0, COST_OF_CHANGE, COST_OF_CHANGE, COST_OF_CHANGE], Vec::new());
        for pair in bodies.windows(2) {
            let travel =
                [0, 1, 2].map(|index| [false, true].map(|crossed| pairs(&pair[0], &pair[1], index, crossed)));
            let best = [0, 1, 2, 3].map(|now| {
                let through = |before: usize| {
                    let crossed =
                        |index: usize| (index >= FIRST_SWAPPED[before]) != (index >= FIRST_SWAPPED[now]);
                    let moved: f64 = (0..3).map(|index| travel[index][usize::from(crossed(index))]).sum();
                    let penalty =
                        COST_OF_CHANGE * f64::from(before != now) + COST_OF_FRAME * f64::from(now != 0);
                    (costs[before] + moved / trunk + penalty, before)
                };
                (0..4).map(through).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
            });
            costs = best.map(|(cost, _)| cost);
            choices.push(best.map(|(_, before)| before));
        }
        let mut states =
            vec![(0..4).min_by(|&a, &b| costs[a].total_cmp(&costs[b])).unwrap_or(0); bodies.len()];
        (0..choices.len()).rev().for_each(|frame| states[frame] = choices[frame][states[frame + 1]]);
        bodies.iter_mut().zip(&states).for_each(|(body, &state)| swap(body, state));
        for span in runs(states.len(), 0, |frame| states[frame] != 0) {
            self.lines.push(format!("SWAP {name}, {}: left and right put back", frames_text(span)));
        }
    }

    /// A joint that jumps away for up to four frames and back, while its limb has the wrong length.
    fn replace_strays(&mut self, sequence: &mut Sequence, joint: Point, anchor: Point, trunk: f64) {
        const LONGEST: usize = 4;
        const WRONG_SHARE: f64 = 0.25;
        const JUMP_TRUNKS: f64 = 0.15;
        let frames = sequence.frames();
        let length = |frame: usize| Some(sequence.segment(frame, [anchor, joint], f64::MIN)?.length());
        let lengths: Vec<_> = (0..frames).map(length).collect();
        let usual = Windows { frames, looped: false }.medians_of(&lengths, 2 * LONGEST + 3);
        let is_wrong = |frame: usize| {
            let both = lengths[frame].zip(usual[frame]);
            both.is_some_and(|(length, usual)| (length - usual).abs() > WRONG_SHARE * usual)
        };
        for span @ [first, last] in runs(frames, 0, is_wrong) {
            let Some(bridge) = bridge(sequence, joint, span).filter(|_| last - first < LONGEST) else {
                continue;
            };
            // A limb that turns toward the camera also shortens, but gets there smoothly.
            let off =
                |frame: usize| Some(sequence.joint(frame, joint).at?.distance(bridge[frame - first].at?));
            let offs: Vec<f64> = (first..=last).filter_map(off).collect();
            let jump = (JUMP_TRUNKS * trunk).max(0.7 * offs.iter().copied().fold(0.0, f64::max));
            if offs.iter().all(|&off| off > jump) {
                for (frame, mended) in (first..).zip(bridge) {
                    sequence.bodies[frame][joint.0].at = mended.at;
                    self.replaced.push((frame, joint));
                }
                self.lines.push(format!("LIMB {joint}, {}: wrong length, interpolated", frames_text(span)));
            }
        }
    }

    /// A joint with too low a score is a gap too: retargeting would freeze it.
    fn fill_gaps(&mut self, sequence: &mut Sequence, joint: Point, longest: usize) {
        let gaps =
            runs(sequence.frames(), 0, |frame| sequence.joint(frame, joint).trusted(MIN_SCORE).is_none());
        for span @ [first, _] in gaps.into_iter().filter(|[first, last]| last - first < longest) {
            let Some(bridge) = bridge(sequence, joint, span) else { continue };
            for (frame, filled) in (first..).zip(bridge) {
                sequence.bodies[frame][joint.0] = Joint { state: State::Inferred, ..filled };
            }
            self.lines.push(format!("GAP {joint}, {}: filled", frames_text(span)));
        }
    }
}

/// A joint's straight way through a span, from the frame before it to the frame after.
fn bridge(sequence: &Sequence, joint: Point, [first, last]: Span) -> Option<Vec<Joint>> {
    let (before, after, times) = (first.checked_sub(1)?, last + 1, &sequence.times);
    let [from, to] = [sequence.bodies[before][joint.0], sequence.bodies.get(after)?[joint.0]];
    from.at.and(to.at)?;
    let share = |frame: usize| (times[frame] - times[before]) / (times[after] - times[before]);
    Some((first..=last).map(|frame| from.toward(to, share(frame))).collect())
}
