//! Taking back the part of a mend that does harm, and as little else as can be.

use super::edit::{ArmEdit, Edit, HandEdit};
use super::guard::Harm;
use super::program::eased;
use crate::body::{Digit, Limb, Side};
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
                edit.hands[side].digits[digit as usize].iter().map(|turn| 4.0 * turn.length()).sum()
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
                edit.hands[side].digits[digit as usize].iter_mut().for_each(|turn| *turn *= by)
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

    /// The parts that could have done a harm, the likeliest first.
    fn suspects(harm: &Harm) -> Vec<Self> {
        let sides = harm.side.map_or(vec![Side::Left, Side::Right], |side| vec![side]);
        let mut suspects = Vec::new();
        let limbs: Vec<Limb> = harm.segments.iter().map(|segment| segment.limb).collect();
        for &side in &sides {
            match limbs[..] {
                [Limb::Phalanx(digit, _), ..] if harm.segments.iter().all(|segment| segment.side == side) => {
                    suspects.extend([Self::Digit(side, digit), Self::Hand(side)])
                }
                [Limb::Palm, _, ..] => suspects.push(Self::Hand(side)),
                _ => suspects.push(Self::Arm(side)),
            }
        }
        suspects.push(Self::Gun);
        suspects.extend(sides.into_iter().flat_map(|side| [Self::Arm(side), Self::Hand(side)]));
        suspects.into_iter().chain(Self::all()).collect()
    }
}

/// Keeps `share` of a part on a frame, and eases back to all of it on both sides.
pub fn notch(edits: &[Edit], part: Part, frame: usize, share: f32, fps: f64, kept: &mut [f32]) {
    let given_up = part.cm(&edits[frame]) * (1.0 - share);
    let length = (given_up / CM_PER_S).max(0.12) * fps as f32 + 1.0;
    // A hand that holds has one offset throughout, and would slide if it lost that for a moment.
    let same = |other: &usize| match part {
        Part::Hand(side) => {
            let [own, other] = [frame, *other].map(|frame| &edits[frame].hands[side]);
            own.moves_wrist() && (own.shift, own.turn) == (other.shift, other.turn)
        }
        _ => false,
    };
    let first = (0..frame).rev().take_while(same).last().unwrap_or(frame).saturating_sub(1);
    let last = (frame + 1..edits.len()).take_while(same).last().unwrap_or(frame) + 1;
    let reach = first.saturating_sub(length as usize)..(last + length as usize + 1).min(edits.len());
    for other in reach {
        let off = first.saturating_sub(other).max(other.saturating_sub(last));
        kept[other] = kept[other].min(share + (1.0 - share) * eased(off as f32 / length));
    }
}

/// For each part and frame, the share to keep. `strikes` counts how often each frame has done harm.
pub fn shares(edits: &[Edit], harms: &[Harm], strikes: &[Vec<u8>], fps: f64) -> Vec<Vec<f32>> {
    let parts: Vec<Part> = Part::all().collect();
    let mut kept = vec![vec![1.0; edits.len()]; parts.len()];
    for harm in harms {
        let near = harm.frame.saturating_sub(1)..(harm.frame + 2).min(edits.len());
        let is_at_work = |part: &Part| near.clone().any(|frame| part.cm(&edits[frame]) > 0.0);
        let Some(part) = Part::suspects(harm).into_iter().find(is_at_work) else { continue };
        let index = parts.iter().position(|each| *each == part).unwrap_or_default();
        let share = [0.75, 0.5].get(usize::from(strikes[index][harm.frame])).copied().unwrap_or(0.0);
        notch(edits, part, harm.frame, share, fps, &mut kept[index]);
    }
    kept
}
