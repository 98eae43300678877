//! Giving a set's first guesses the contacts of its source, and no fault that the source has not.

use super::Reply;
use super::regrip::{Model, Regrip, Regrips};
use crate::Result;
use crate::bake::Reworked;
use crate::contacts::{TOUCHING_CM, Track, gap_under, touching_bones};
use crate::edit::mend::{self, Asked, Options, Touch, is_same, mend};
use crate::grasp::lies_over_other_hand;
use crate::math::{printed_seconds, runs};
use crate::measure::timeline::changed_frames;
use crate::model::{Clip, Pair, Pose, Rig, Segments};
use crate::posing::Draft;
use crate::rules::{Finding, Inspector};
use crate::solve::Weights;
use rayon::prelude::*;
use serde::Serialize;

/// A hand with this many digits on a prop has a grip, which may lose one of them.
const GRIP_DIGITS: usize = 3;
/// A digit that is further off would have to claw for the surface.
const REACH_CM: f32 = 3.0;

/// One of the source's clips, and the first guess at it.
pub struct Guess<'a> {
    pub source: &'a Clip,
    pub made: Reworked<Reply>,
    /// For each hand and frame, whether it is in the rig's own hold.
    pub on_hold: Pair<Vec<bool>>,
}

/// What needs an animator.
#[derive(Serialize)]
pub struct Unfitted {
    subject: String,
    from_s: f64,
    to_s: f64,
    message: String,
    reason: String,
}

/// What one of the source's clips has.
struct Original {
    track: Track,
    findings: Vec<Finding>,
    touching: Pair<Vec<Segments>>,
}

impl Original {
    /// A hand whose hold here `cups` the other hand is not meant to touch the weapon in it.
    fn new(rig: &Rig, source: &Rig, guess: &Guess, cups: Pair<bool>) -> Self {
        let clip = guess.source;
        let (survey, findings) = Inspector::default().check(source, clip, &[], true, |_| Segments::ALL, None);
        let touching = Pair::from_fn(|side| {
            let of_pose = |pose: &Pose| Some(touching_bones(&source.posed(pose), rig.arms.get(side)?));
            let of_frame = |frame: usize| {
                of_pose(&clip.frames[frame].pose).filter(|_| !(cups[side] && guess.on_hold[side][frame]))
            };
            (0..clip.frames.len()).into_par_iter().map(|frame| of_frame(frame).unwrap_or_default()).collect()
        });
        Self { findings, track: survey.track, touching }
    }

    fn has(&self, finding: &Finding) -> bool {
        self.findings.iter().any(|own| {
            is_same(own, finding)
                && own.is_error >= finding.is_error
                && own.worst.on_screen >= finding.worst.on_screen
        })
    }
}

/// On each frame, the bones that have to be on the surface for the hand to have its grip: all but the furthest.
/// In the rig's own hold, those that are there already need no looking after.
fn wanting(rig: &Rig, clip: &Clip, touching: &[Segments], on_hold: &[bool]) -> Vec<Segments> {
    let of_frame = |frame: usize| {
        let posed = rig.posed(&clip.frames[frame].pose);
        let wanted = touching[frame] & posed.shown_segments();
        if wanted.iter().count() < GRIP_DIGITS {
            return Segments::NONE;
        }
        let mut gaps = Vec::from_iter(wanted.iter().map(|bone| (bone, gap_under(&posed, bone, REACH_CM))));
        gaps.sort_by(|a, b| a.1.max(0.0).total_cmp(&b.1.max(0.0)));
        gaps.pop();
        gaps.retain(|&(_, gap)| gap < REACH_CM && !(on_hold[frame] && gap < TOUCHING_CM));
        gaps.into_iter().map(|(bone, _)| bone).collect()
    };
    (0..clip.frames.len()).into_par_iter().map(of_frame).collect()
}

fn touches(rig: &Rig, original: &Original, clip: &Clip, on_hold: &Pair<Vec<bool>>) -> Vec<Touch> {
    let mut all = Vec::new();
    for side in rig.sides() {
        let wanting = wanting(rig, clip, &original.touching[side], &on_hold[side]);
        for segment in Segments::hand(side).iter() {
            all.extend(runs(wanting.iter().map(|own| own.contains(segment))).into_iter().map(|frames| {
                Touch {
                    segment,
                    during: clip.seconds_of(&frames),
                    moves_hand: !on_hold[side][frames].contains(&true),
                }
            }));
        }
    }
    all
}

/// `hold` is the pose whose holds the hands were given, if they were.
pub fn fit(
    rig: &Rig,
    source: &Rig,
    guesses: Vec<Guess>,
    hold: Option<&Pose>,
    options: &Options,
) -> Result<Vec<Reworked<Reply>>> {
    let cups = Pair::from_fn(|side| hold.is_some_and(|hold| lies_over_other_hand(&rig.posed(hold), side)));
    let originals = Vec::from_iter(guesses.iter().map(|guess| Original::new(rig, source, guess, cups)));
    let of_hold = Pair::from_fn(|side| {
        let is_used = guesses.iter().any(|guess| guess.on_hold[side].contains(&true));
        hold.filter(|_| is_used && !cups[side])
            .map(|hold| Regrip::of_hold(rig, source, hold, side))
            .unwrap_or_default()
    });
    let mut regrips = Regrips::new(if hold.is_some() { Weights::GRIP } else { Weights::VARIANT });
    let regripped = |(guess, original): (&Guess, &Original)| {
        let mut draft = Draft::new(rig, guess.made.clip.clone(), 0, options.allowances(rig).shoulder_cm);
        for side in rig.sides() {
            let model = Model {
                rig: source,
                clip: guess.source,
                track: &original.track,
                side,
                touching: &original.touching[side],
            };
            regrips.apply(&mut draft, &model, &guess.on_hold[side], &of_hold[side]);
        }
        draft.clip
    };
    let clips = Vec::from_iter(guesses.iter().zip(&originals).map(regripped));

    let of_animator = hold
        .map(Clip::still)
        .transpose()?
        .map(|hold| Inspector::default().check(rig, &hold, &[], false, |_| Segments::ALL, None).1)
        .unwrap_or_default();
    let is_added = |original: &Original, finding: &Finding| {
        let is_in_hold = |own: &Finding| {
            (own.worst.rule, &own.worst.subject) == (finding.worst.rule, &finding.worst.subject)
        };
        // Where a grip lies is for the source to say, and it has been fitted to that.
        !original.has(finding)
            && finding.worst.check != "grip"
            && (finding.is_error || finding.worst.on_screen && !of_animator.iter().any(is_in_hold))
    };
    let asked = Vec::from_iter((0..clips.len()).map(|index| {
        let (clip, original, is_added) = (&clips[index], &originals[index], &is_added);
        Asked {
            touches: touches(rig, original, clip, &guesses[index].on_hold),
            keeps_end_grips: hold.is_some(),
            ..Asked::new(clip, move |finding| is_added(original, finding))
        }
    }));
    let mended = mend(rig, &asked, &Options { weights: Weights::RETARGET, ..options.clone() })?;
    let finish = |(index, (Guess { made, .. }, mended)): (usize, (Guess, Reworked<mend::Reply>))| {
        let (original, clip) = (&originals[index], &clips[index]);
        let regripped = Reworked::changed(rig, &made.clip, clip.clone(), &[], ())?;
        let unfitted = unfitted(rig, original, &mended);
        let changed_frames = changed_frames(rig, &made.clip, &mended.reply.on_frames);
        let placed = std::collections::BTreeSet::from_iter(
            [made.placed, regripped.placed, mended.placed.clone()].concat(),
        );
        Ok(Reworked {
            clip: if mended.placed.is_empty() { regripped.clip } else { mended.clip },
            placed: placed.into_iter().collect(),
            reply: Reply {
                unfitted: Some(unfitted),
                changed_frames: hold.is_none().then_some(changed_frames),
                ..made.reply
            },
        })
    };
    guesses.into_iter().zip(mended).enumerate().map(finish).collect()
}

fn unfitted(rig: &Rig, original: &Original, mended: &Reworked<mend::Reply>) -> Vec<Unfitted> {
    /// A grip that is lost for less is lost in the motion.
    const NOTICED_S: f64 = 0.1;
    let (clip, reply) = (&mended.reply.on_frames, &mended.reply);
    let errors =
        reply.reasons[..reply.left].iter().filter(|(finding, _)| finding.is_error && !original.has(finding));
    let mut all = Vec::from_iter(errors.map(|(finding, reason)| Unfitted {
        subject: finding.worst.subject.clone(),
        from_s: printed_seconds(finding.from_s),
        to_s: printed_seconds(finding.to_s),
        message: finding.worst.what.clone(),
        reason: reason.clone(),
    }));
    for arm in rig.arms.iter() {
        let is_lost = |(frame, wanted): (&crate::model::ClipSample, &Segments)| {
            let count = wanted.iter().count();
            count >= GRIP_DIGITS && touching_bones(&rig.posed(&frame.pose), arm).iter().count() + 1 < count
        };
        let lost: Vec<bool> = clip.frames.par_iter().zip(&original.touching[arm.side]).map(is_lost).collect();
        let spans = runs(lost).into_iter().map(|frames| clip.seconds_of(&frames));
        all.extend(spans.filter(|[from, to]| to - from >= NOTICED_S).map(|[from, to]| Unfitted {
            subject: format!("hand_{}", arm.side),
            from_s: printed_seconds(from),
            to_s: printed_seconds(to),
            message: format!("The {} hand has a grip in the source, of which two digits or more do not touch here.", arm.side.word()),
            reason: "This weapon has no like shape within the hand's reach there. Pose the grip with fit_hold, or pair \
                     the part that it is for in part_map.".into(),
        }));
    }
    all.sort_by(|a, b| a.from_s.total_cmp(&b.from_s));
    all
}
