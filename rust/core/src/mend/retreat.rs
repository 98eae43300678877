//! Taking back the part of a mend that does harm, and as little else as can be.

use super::edit::{ArmEdit, Edit, HandEdit};
use super::guard::Harm;
use crate::math::smoothstep;
use crate::model::{Digit, Limb, Side};
use glam::Vec3;

/// A retreat moves a joint at about this speed.
const CM_PER_S: f32 = 30.0;

/// A part of an edit that can be taken back on its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Digit(Side, Digit),
    Arm(Side),
    /// The wrist's move, and the digits with it.
    Hand(Side),
    Gun,
}

impl Part {
    fn of_side(side: Side) -> impl Iterator<Item = Self> {
        Digit::ALL
            .map(|digit| Self::Digit(side, digit))
            .into_iter()
            .chain([Self::Arm(side), Self::Hand(side)])
    }

    pub fn all() -> impl Iterator<Item = Self> {
        Side::BOTH.into_iter().flat_map(Self::of_side).chain([Self::Gun])
    }

    /// About how far it moves a joint.
    pub fn cm(self, edit: &Edit) -> f32 {
        match self {
            Self::Digit(side, digit) => {
                let HandEdit { digits, fallback, .. } = &edit.hands[side];
                digits[digit as usize]
                    .iter()
                    .zip(fallback[digit as usize])
                    .map(|(turn, safe)| 4.0 * turn.distance(safe))
                    .sum()
            }
            Self::Arm(side) => {
                let ArmEdit { swing, slide, rolls } = edit.arms[side];
                0.3 * swing.abs() + slide.length() + 0.1 * rolls.iter().map(|roll| roll.abs()).sum::<f32>()
            }
            Self::Hand(side) => edit.hands[side].shift.length() + 10.0 * edit.hands[side].turn.length(),
            Self::Gun => edit.gun.length(),
        }
    }

    pub fn scale(self, edit: &mut Edit, by: f32) {
        match self {
            Self::Digit(side, digit) => {
                let HandEdit { digits, fallback, .. } = &mut edit.hands[side];
                let turns = digits[digit as usize].iter_mut().zip(fallback[digit as usize]);
                turns.for_each(|(turn, safe)| *turn = safe + (*turn - safe) * by);
            }
            Self::Arm(side) => {
                let arm = &mut edit.arms[side];
                *arm = ArmEdit {
                    swing: arm.swing * by,
                    slide: arm.slide * by,
                    rolls: arm.rolls.map(|roll| roll * by),
                };
            }
            Self::Hand(side) => {
                edit.hands[side] = edit.hands[side].zip(&HandEdit::default(), |own: Vec3, _| own * by)
            }
            Self::Gun => edit.gun *= by,
        }
    }

    /// The parts that are likely to have done a harm, in order, and then the others that could have.
    fn suspects(harm: &Harm) -> (Vec<Self>, Vec<Self>) {
        let sides = || Side::BOTH.into_iter().filter(|&side| harm.side.is_none_or(|own| own == side));
        let limbs: Vec<Limb> = harm.segments.iter().map(|segment| segment.limb).collect();
        let of_side = |side: Side| match limbs[..] {
            [Limb::Phalanx(digit, _), ..] => vec![Self::Digit(side, digit), Self::Hand(side)],
            [Limb::Palm] => vec![Self::Hand(side), Self::Arm(side)],
            [Limb::Palm, ..] => vec![Self::Hand(side)],
            _ => vec![Self::Arm(side), Self::Gun, Self::Hand(side)],
        };
        let others = [Self::Gun].into_iter().chain(sides().map(Self::Arm)).chain(Self::all());
        (sides().flat_map(of_side).collect(), others.collect())
    }
}

/// Whether a hand has the same offset as on a frame beside, as it has all through a refitted hold.
fn is_carried(edits: &[Edit], part: Part, frame: usize) -> bool {
    [frame.wrapping_sub(1), frame + 1].into_iter().any(|other| is_same_offset(edits, part, frame, other))
}

fn is_same_offset(edits: &[Edit], part: Part, frame: usize, other: usize) -> bool {
    let (Part::Hand(side), Some(other)) = (part, edits.get(other)) else { return false };
    let (own, other) = (&edits[frame].hands[side], &other.hands[side]);
    own.moves_wrist() && own.shift.abs_diff_eq(other.shift, 1e-5) && own.turn.abs_diff_eq(other.turn, 1e-6)
}

/// Keeps `share` of a part on a frame, and eases back to all of it on both sides. A hand that holds would slide
/// if it lost its offset for a moment, so a hold is taken back whole or not at all.
pub fn notch(edits: &[Edit], part: Part, frame: usize, share: f32, fps: f64, kept: &mut [f32]) {
    let given_up = part.cm(&edits[frame]) * (1.0 - share);
    let length = (given_up / CM_PER_S).max(0.12) * fps as f32 + 1.0;
    kept[frame] = kept[frame].min(share);
    for way in [-1, 1] {
        let onward =
            (1..).map_while(|off| frame.checked_add_signed(way * off).filter(|&other| other < edits.len()));
        let mut onward = onward.peekable();
        while let Some(other) = onward.next_if(|&other| is_same_offset(edits, part, frame, other)) {
            kept[other] = kept[other].min(share);
        }
        let outside = onward.take_while(|&other| !is_carried(edits, part, other));
        for (off, other) in outside.take(length as usize + 1).enumerate() {
            kept[other] = kept[other].min(share + (1.0 - share) * smoothstep(off as f32 / length));
        }
    }
}

/// The part to cut back for a harm, and the frame to cut it on. A refit is the last to go.
pub fn blame(edits: &[Edit], harm: &Harm) -> Option<(Part, usize)> {
    let near = [harm.frame, harm.frame + 1, harm.frame.wrapping_sub(1)]
        .into_iter()
        .filter(|&frame| frame < edits.len());
    let at_work = |part: Part| {
        near.clone().filter(move |&frame| part.cm(&edits[frame]) > 0.0).map(move |frame| (part, frame))
    };
    let (likely, others) = Part::suspects(harm);
    let is_loose = |&(part, frame): &(Part, usize)| !is_carried(edits, part, frame);
    let loose = likely.iter().copied().flat_map(at_work).find(is_loose);
    let is_refitted = || likely.iter().copied().flat_map(at_work).next().is_some();
    if loose.is_some() || harm.is_slight && is_refitted() {
        return loose;
    }
    likely.into_iter().chain(others).flat_map(at_work).next()
}

/// For each part and frame, the share to keep. `strikes` counts how often each has been cut back.
pub fn shares(edits: &[Edit], harms: &[Harm], strikes: &[Vec<u8>], fps: f64) -> Vec<Vec<f32>> {
    let mut kept = vec![vec![1.0; edits.len()]; strikes.len()];
    for (part, frame) in harms.iter().filter_map(|harm| blame(edits, harm)) {
        let index = Part::all().position(|each| each == part).unwrap_or_default();
        let share = [0.75, 0.5].get(usize::from(strikes[index][frame])).copied().unwrap_or(0.0);
        notch(edits, part, frame, share, fps, &mut kept[index]);
    }
    kept
}
