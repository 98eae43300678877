//! One clip in a mend: what was wrong with it, and what is wrong with its latest version.

use super::changes::changed_segments;
use super::{Asked, Options};
use crate::Result;
use crate::contacts::{ClipEnds, Track};
use crate::measure::timeline::Moment;
use crate::model::{Clip, Rig, Segments};
use crate::rules::{self, Blame, Fault, Finding, Inspection, Inspector, Row, Scheduled, Survey};
use crate::solve::Urgency;

/// A fault may move by this much, and still be the same one.
const DRIFT_S: f64 = 0.15;
/// Its excess may grow by this much, and it is no worse.
pub const AS_BAD: f32 = 0.05;

pub struct Case<'a> {
    pub rig: &'a Rig,
    pub asked: &'a Asked<'a>,
    /// All the clips of this mend.
    together: &'a [Asked<'a>],
    pub between_frames: bool,
    pub before: Vec<Finding>,
    pub rows_before: Vec<Row>,
    pub chosen: Vec<Finding>,
    /// The findings after the first guesses.
    pub guessed: Vec<Finding>,
    /// Those whose first guess was not made, and why.
    pub declined: Vec<(Finding, &'static str)>,
    /// These three are of the version that was checked last.
    pub latest: Clip,
    pub findings: Vec<Finding>,
    pub track: Track,
    inspector: Inspector,
}

impl<'a> Case<'a> {
    /// It has no findings until `check_source`.
    pub fn new(
        rig: &'a Rig,
        asked: &'a Asked<'a>,
        together: &'a [Asked<'a>],
        options: &Options,
    ) -> Result<Self> {
        let mut case = Self {
            rig,
            asked,
            together,
            between_frames: options.between_frames,
            before: Vec::new(),
            rows_before: Vec::new(),
            chosen: Vec::new(),
            guessed: Vec::new(),
            declined: Vec::new(),
            latest: asked.clip.clone(),
            findings: Vec::new(),
            track: Track::default(),
            inspector: Inspector::default(),
        };
        case.rows_before = case.rows(asked.clip)?;
        Ok(case)
    }

    pub fn check_source(&mut self) {
        let Self { rig, asked, between_frames, .. } = *self;
        self.inspector = asked.inspector.filter(|_| between_frames).cloned().unwrap_or_default();
        let (survey, before) =
            self.inspector.check(rig, asked.clip, &asked.others, between_frames, |_| Segments::NONE, None);
        self.chosen = before.iter().filter(|finding| (asked.chooses)(finding)).cloned().collect();
        (self.track, self.guessed, self.findings, self.before) =
            (survey.track, before.clone(), before.clone(), before);
    }

    /// `clip` is a version whose holds are those of the one that was checked last.
    pub fn survey<'b>(&self, clip: &'b Clip) -> Survey<'b>
    where
        'a: 'b,
    {
        let Self { rig, asked, between_frames, .. } = *self;
        Survey {
            rig,
            clip,
            track: self.track.clone(),
            others: &asked.others,
            between_frames,
            is_blind: false,
        }
    }

    pub fn scheduled<'b>(&self, clip: &'b Clip) -> Result<Vec<Scheduled<'b>>>
    where
        'a: 'b,
    {
        if self.asked.checks.is_empty() {
            return Ok(Vec::new());
        }
        rules::schedule(self.rig, clip, &self.asked.checks, self.between_frames)
    }

    /// How a version fares in the listed checks.
    pub fn rows(&self, clip: &Clip) -> Result<Vec<Row>> {
        let checks = self.scheduled(clip)?;
        Ok(if checks.is_empty() { Vec::new() } else { rules::scan_clip(self.rig, clip, &checks) })
    }

    pub fn has_work(&self) -> bool {
        !self.chosen.is_empty()
            || !self.asked.touches.is_empty()
            || self.rows_before.iter().any(|row| row.failing_frames > 0)
    }

    /// Checks a new version where it differs from the last.
    pub fn check(&mut self, clip: &Clip, others: &[ClipEnds]) {
        let changed = changed_segments(self.rig, &self.latest, clip);
        if changed.iter().any(|own| !own.is_empty()) {
            let (survey, findings) = self.inspector.check(
                self.rig,
                clip,
                others,
                self.between_frames,
                |frame| changed[frame],
                None,
            );
            (self.track, self.findings, self.latest) = (survey.track, findings, clip.clone());
        }
    }

    /// Whether the source has a fault at the very moment of this one. It may not have been tested there.
    pub fn had(&self, fault: &Fault) -> bool {
        let (rig, clip) = (self.rig, self.asked.clip);
        let survey = self.survey(clip);
        let moment =
            Moment { seconds: fault.seconds, frame: clip.frame_before(fault.seconds), ..Moment::STILL };
        let faults = rules::faults_in(&Inspection::new(
            &survey,
            &rig.posed(&clip.pose_at(fault.seconds, &rig.skeleton)),
            &moment,
        ));
        faults.iter().any(|own| {
            (own.rule, &own.subject) == (fault.rule, &fault.subject) && own.excess > fault.excess - AS_BAD
        })
    }

    /// An overlap of a hand that nobody sees. Taking it out would only make the grip look loose.
    pub fn is_hidden_press(&self, finding: &Finding) -> bool {
        let has_error = self
            .guessed
            .iter()
            .any(|other| other.is_error && other.worst.check == "clearance" && other.cause == finding.cause);
        let fault = &finding.worst;
        fault.check == "clearance" && fault.blame == Blame::Hand && !fault.on_screen && !has_error
    }

    /// A warning in a grip that is mostly other clips', which are not mended now. A hand that shifted for it would jump
    /// between them and this one.
    pub fn is_in_borrowed_grip(&self, finding: &Finding) -> bool {
        let fault = &finding.worst;
        let is_warning = fault.blame == Blame::Hand && self.urgency_of(finding) == Some(Urgency::Optional);
        let hold =
            fault.side.and_then(|side| self.track.0[side].hold_at(self.latest.frame_before(fault.seconds)));
        let Some(grip) = hold.map(|hold| &hold.grip).filter(|_| is_warning) else { return false };
        let has_it = |pose| grip.is_in(self.rig, pose);
        let sharing =
            self.asked.others.iter().filter(|other| other.is_witness && other.poses.iter().any(has_it));
        let (mended, left): (Vec<_>, Vec<_>) =
            sharing.partition(|other| self.together.iter().any(|own| own.clip.name == other.name));
        left.len() > mended.len()
    }

    /// `None` if it is better left.
    pub fn urgency_of(&self, finding: &Finding) -> Option<Urgency> {
        let fault = &finding.worst;
        // A hand that is put back on its grip presses as the artist had it, which nobody asked about.
        let is_asked = fault.blame != Blame::Hand || self.chosen.iter().any(|own| is_same(own, finding));
        if finding.is_error || self.asked.is_strict && is_asked {
            Some(Urgency::Need)
        } else if fault.is_minor {
            Some(Urgency::Minor)
        } else {
            (!self.is_hidden_press(finding)).then_some(Urgency::Optional)
        }
    }

    /// It was chosen, or the mend has brought it on. A hand that is put back may have the faults that it has elsewhere.
    pub fn wants(&self, finding: &Finding) -> bool {
        let is_of_kind = |among: &[Finding]| among.iter().any(|other| is_same_kind(other, finding));
        let is_own =
            finding.worst.blame == Blame::Hand && is_of_kind(&self.before) && !is_of_kind(&self.chosen);
        let is_among = |among: &[Finding]| among.iter().any(|other| is_same(other, finding));
        is_among(&self.chosen) || !(is_among(&self.before) || is_own)
    }
}

/// A fault of the wrist's line also stands for one of its range.
pub fn is_same_rule(old: &Fault, new: &Fault) -> bool {
    old.subject == new.subject
        && (old.rule == new.rule || (old.rule, new.rule) == ("wrist_bend", "wrist_range"))
}

pub fn is_same_kind(old: &Finding, new: &Finding) -> bool {
    is_same_rule(&old.worst, &new.worst)
}

pub fn is_same(old: &Finding, new: &Finding) -> bool {
    is_same_kind(old, new) && is_same_time(old.span(), new.span())
}

pub fn is_same_time([from, to]: [f64; 2], [start, end]: [f64; 2]) -> bool {
    from <= end + DRIFT_S && start <= to + DRIFT_S
}
