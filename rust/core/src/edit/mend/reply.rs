//! The mended clip, and what a mend has to tell about it.

use super::Options;
use super::case::{Case, is_same};
use super::reasons::Reason;
use super::solving::Origin;
use crate::Result;
use crate::bake::{OutOfReach, Reworked};
use crate::math::{most_by, printed_seconds, rounded, turn_between};
use crate::measure::timeline::changed_frames;
use crate::model::{Clip, ClipSample, Limb, Pose};
use crate::posing::Draft;
use crate::rules::{Finding, Mover, Scheduled};
use indexmap::IndexMap;
use serde::Serialize;

const BORROWED: &str = "Other clips have this grip too, and the hand would jump between them and this one. \
                        Mend them together, or pick it by its id.";
const OUTSIDE: &str = "Some of it lies outside 'during'. Widen that.";

pub struct Reply {
    pub changed_frames: usize,
    /// By the subjects that findings have.
    pub moved: IndexMap<String, Moved>,
    /// Why each finding that may have stayed did.
    pub reasons: Vec<(Finding, String)>,
    /// How many of those, from the first, the last version that was checked has.
    pub left: usize,
    /// The result, with no frames added for keys.
    pub on_frames: Clip,
    /// For each listed check: why it would still fail, and where a hand's place lies beyond its arm.
    pub checks: Vec<(String, Vec<OutOfReach>)>,
}

/// The furthest that something has gone. A digit's is against its hand.
#[derive(Serialize)]
pub struct Moved {
    cm: f64,
    deg: f64,
    at_s: f64,
}

pub fn finish(
    case: &Case,
    clip: Clip,
    draft: &Draft,
    missed: &[(Origin, Reason)],
    options: &Options,
) -> Result<Reworked<Reply>> {
    let (rig, source) = (case.rig, case.asked.clip);
    let olds = Vec::from_iter(clip.samples().map(|new| source.pose_at(new.seconds, &rig.skeleton)));
    let pairs = || olds.iter().map(AsRef::as_ref).zip(clip.samples());
    let moved = |mover: Mover| {
        let apart = |(old, new): (&Pose, &ClipSample)| {
            let [(from, before), (to, after)] = [old, &new.pose].map(|pose| mover.place(rig, pose));
            mover
                .is_shown(rig, &new.pose)
                .then(|| (from.distance(to), turn_between(before, after), new.seconds))
        };
        let degrees = pairs().filter_map(apart).map(|each| each.1).fold(0.0, f32::max);
        let (cm, _, seconds) = most_by(pairs().filter_map(apart), |each| each.0 + 1e-3 * each.1)?;
        let moved = Moved { cm: rounded(cm, 2), deg: rounded(degrees, 1), at_s: printed_seconds(seconds) };
        (cm >= 0.01 || degrees >= 0.1).then(|| (mover.subject.clone(), moved))
    };
    let of_finding = |finding: &Finding| {
        let of_aim = missed.iter().find(|(origin, reason)| origin.is_of(finding) && reason.explains(finding));
        let declined = case.declined.iter().find(|(own, _)| is_same(own, finding)).map(|(_, reason)| *reason);
        let is_borrowed = |own: &Finding| is_same(own, finding) && case.is_in_borrowed_grip(own);
        let is_of_palm = finding.worst.segments.iter().any(|segment| segment.limb == Limb::Palm);
        (
            finding.clone(),
            declined
                .or((options.within(finding.span()) != Some(finding.span())).then_some(OUTSIDE))
                .or((is_of_palm && case.guessed.iter().any(is_borrowed)).then_some(BORROWED))
                .or(of_aim.map(|(_, reason)| &*reason.text))
                .unwrap_or(usual_reason(case, finding, options))
                .to_string(),
        )
    };
    let of_check = |(place, check): (usize, &Scheduled)| {
        let of_aim = missed.iter().find(|(origin, _)| matches!(origin, Origin::Check(own) if *own == place));
        let name = case.asked.checks[place].check.name;
        (
            of_aim.map_or_else(|| reason_of_check(check, name), |(_, reason)| reason.text.clone()),
            out_of_reach(case, &clip, check),
        )
    };
    let reply = Reply {
        changed_frames: changed_frames(rig, source, &clip),
        moved: Mover::all(rig).into_iter().filter_map(moved).collect(),
        reasons: case.findings.iter().chain(&case.guessed).chain(&case.before).map(of_finding).collect(),
        left: case.findings.len(),
        on_frames: clip.clone(),
        checks: case.scheduled(&clip)?.iter().enumerate().map(of_check).collect(),
    };
    Reworked::changed(rig, source, clip, &draft.rekeyed, reply)
}

fn usual_reason(case: &Case, finding: &Finding, options: &Options) -> &'static str {
    match finding.worst.rule {
        _ if options.strength < 1.0 => "Only a share of the mend was made. Raise strength.",
        _ if case.guessed.iter().any(|own| is_same(own, finding) && case.is_hidden_press(own)) => {
            "It is a press that hardly shows, and the grip would look looser without it. To mend it anyway, pick it by its id."
        }
        "pop" => {
            "There are too few frames round it, or it comes from the camera. Retime it, or raise spread_frames."
        }
        "slip" | "floating" | "sunken" | "loop" | "ends" => {
            "The arm cannot bring the hand to its place. Allow more with shoulder_cm."
        }
        _ if (finding.to_s - finding.from_s) * case.latest.fps > 1.0 => {
            "The rest of it would take a change that is too sudden, or adds a fault. Pose it by hand, or accept it."
        }
        _ => "It is a graze between two frames, too brief to key smoothly. Move a key there, or accept it.",
    }
}

fn reason_of_check(check: &Scheduled, name: &str) -> String {
    match name {
        "pop" => "There are too few frames round it to slow it down. Retime it, or raise the limit.".into(),
        "hold" => "The arm cannot keep the hand there. Allow more with shoulder_cm.".into(),
        "contact" | "distance" => {
            "The hand cannot get there. Allow more with shoulder_cm, or name a point on the hand as 'a'."
                .into()
        }
        _ if check.check.goal().is_some() => {
            "What is left lies between frames, or would take a change that adds a fault.".into()
        }
        _ => format!("A '{name}' check is only reported, and kept from getting worse."),
    }
}

fn out_of_reach(case: &Case, clip: &Clip, check: &Scheduled) -> Vec<OutOfReach> {
    let short = |frame: &ClipSample| {
        let posed = case.rig.posed(&frame.pose);
        let (side, motion) = check.covers(frame.seconds).then(|| check.check.hand_motion(&posed))??;
        let (arm, hand) = (&case.rig.arms[side], &posed.joints[side]);
        arm.upper
            .map(|_| motion.transform_point3(hand.wrist).distance(hand.shoulder) - arm.reach(&frame.pose))
    };
    OutOfReach::spans(clip, &Vec::from_iter(clip.frames.iter().map(|frame| short(frame).unwrap_or_default())))
}
