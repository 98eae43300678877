//! The default checks, as a short ranked list of what is wrong.

use super::{Blame, Fault, Inspection, Survey, causes};
use crate::math::most_by;
use crate::model::Clip;
use crate::rules::RULES;
use indexmap::IndexMap;
use rayon::prelude::*;
use std::ops::Range;

/// A fault that comes back within this time is the same finding.
const SAME_SPAN_S: f64 = 0.3;
const LONGEST_BREAK_S: f64 = 1.5;
/// A wrong pose that is gone sooner than this is lost in the motion.
const NOTICED_S: f64 = 0.1;

/// One rule broken by one body part over one span of time.
#[derive(Debug, Clone)]
pub struct Finding {
    pub worst: Fault,
    pub from_s: f64,
    pub to_s: f64,
    /// A player would notice it. Otherwise it is a warning.
    pub is_error: bool,
    /// Shared by the findings that one correction removes, in any clip of the set.
    pub cause: String,
}

impl Finding {
    pub fn id(&self) -> String {
        format!("{}:{}:{:.3}", self.worst.rule, self.worst.subject, self.from_s)
    }

    pub fn span(&self) -> [f64; 2] {
        [self.from_s, self.to_s]
    }

    /// Whether some of these frames are within one frame of it.
    pub fn meets(&self, clip: &Clip, frames: &Range<usize>) -> bool {
        let own = clip.frames_during(self.span());
        own.start <= frames.end && frames.start <= own.end
    }
}

/// Those of one pose.
pub fn faults_in(inspection: &Inspection) -> Vec<Fault> {
    RULES.iter().filter_map(|rule| rule.at_moment).flat_map(|find| find(inspection)).collect()
}

/// What finds each rule's faults of motion.
pub fn finders_over_clip() -> impl ParallelIterator<Item = fn(&Survey) -> Vec<Fault>> {
    RULES.par_iter().filter_map(|rule| rule.over_clip)
}

/// Errors come first, then what is on screen, then what is furthest past its limit.
pub(super) fn ranked(survey: &Survey, mut faults: Vec<Fault>) -> Vec<Finding> {
    faults.par_extend(finders_over_clip().flat_map_iter(|find| find(survey)));
    faults.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));

    let mut kinds: IndexMap<(&str, String), Vec<Fault>> = IndexMap::new();
    for fault in faults {
        kinds.entry((fault.rule, fault.subject.clone())).or_default().push(fault);
    }
    let gap_s = SAME_SPAN_S.max(1.01 / survey.clip.fps);
    let spans = Vec::from_iter(kinds.values().flat_map(|faults| spans_of(faults, gap_s)));
    let mut findings: Vec<Finding> = spans.into_par_iter().filter_map(|span| finding(survey, span)).collect();
    let rank = |finding: &Finding| (finding.is_error, finding.worst.on_screen);
    findings.sort_by(|a, b| rank(b).cmp(&rank(a)).then(b.worst.excess.total_cmp(&a.worst.excess)));
    causes::assign(survey, &mut findings);
    findings
}

fn finding(survey: &Survey, span: &[Fault]) -> Option<Finding> {
    let is_seen = span.iter().any(|fault| fault.on_screen);
    let counted = || span.iter().filter(|fault| fault.on_screen == is_seen);
    let most = most_by(counted(), |fault| fault.excess)?.excess;
    // Angles are rounded, so the moments round a peak tie with it.
    let tied: Vec<&Fault> = counted().filter(|fault| fault.excess == most).collect();
    let mut worst = (*tied.get(tied.len().saturating_sub(1) / 2)?).clone();
    if let Some(look_closer) = worst.look_closer {
        let pose = survey.clip.pose_at(worst.seconds, &survey.rig.skeleton);
        look_closer(&survey.rig.posed(&pose), &mut worst);
    }
    let plain = Vec::from_iter(
        span.iter().filter(|fault| fault.on_screen && fault.excess >= 0.5).map(|fault| fault.seconds),
    );
    let frame_s = 1.0 / survey.clip.fps;
    let plain_s = frame_s + plain.windows(2).map(|pair| (pair[1] - pair[0]).min(frame_s)).sum::<f64>();
    let lasts = worst.blame == Blame::Motion || plain_s + 1e-3 >= NOTICED_S.min(survey.clip.seconds());
    let is_error = worst.is_plain() && lasts;
    if worst.is_plain() && !lasts {
        worst.excess = (plain_s / NOTICED_S) as f32;
    }
    let (from_s, to_s) = (span[0].seconds, span[span.len() - 1].seconds);
    Some(Finding { worst, from_s, to_s, is_error, cause: String::new() })
}

/// Splits one kind of fault, in order of time, where it is away for more than `gap_s`. A fault that lasts
/// is also followed across a longer break, if that is shorter than the stretches on both sides.
fn spans_of(faults: &[Fault], gap_s: f64) -> Vec<&[Fault]> {
    let length = |span: &Range<usize>| faults[span.end - 1].seconds - faults[span.start].seconds;
    let mut spans: Vec<Range<usize>> = Vec::new();
    for run in faults.chunk_by(|a, b| b.seconds - a.seconds <= gap_s) {
        let start = spans.last().map_or(0, |last| last.end);
        let next = start..start + run.len();
        match spans.last_mut() {
            Some(last)
                if length(&(start - 1..start + 1))
                    <= length(last).min(length(&next)).min(LONGEST_BREAK_S) =>
            {
                last.end = next.end;
            }
            _ => spans.push(next),
        }
    }
    spans.into_iter().map(|span| &faults[span]).collect()
}
