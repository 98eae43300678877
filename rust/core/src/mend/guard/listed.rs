//! The caller's own checks, where they fare worse than in the source.

use super::{Change, Harm, Source};
use crate::checks::{Remedy, Scheduled, schedule};
use crate::measure::timeline::moments_of;
use crate::model::{Clip, Segments};
use rayon::prelude::*;
use std::sync::OnceLock;

pub struct Listed<'a> {
    source: Source<'a>,
    /// The source's, by frame and check: the greatest shortfall on the frame and the step after it.
    shortfalls: OnceLock<Vec<Vec<f32>>>,
}

impl<'a> Listed<'a> {
    pub fn new(source: Source<'a>) -> Self {
        Self { source, shortfalls: OnceLock::new() }
    }

    fn shortfalls_of(
        &self,
        clip: &Clip,
        checks: &[Scheduled],
        frame: usize,
        is_wanted: impl Fn(&Scheduled) -> bool,
    ) -> Vec<f32> {
        let mut worst = vec![0f32; checks.len()];
        let Some(finest) = checks.iter().filter(|check| is_wanted(check)).map(|check| check.grain).max()
        else {
            return worst;
        };
        for moment in moments_of(self.source.rig, clip, frame, finest) {
            let pose = clip.pose_at(moment.seconds, &self.source.rig.skeleton);
            let posed = self.source.rig.posed(&pose);
            for (check, worst) in checks
                .iter()
                .zip(&mut worst)
                .filter(|(check, _)| is_wanted(check) && check.applies_at(&moment))
            {
                *worst = worst.max(check.check.read(&posed, &moment).shortfall);
            }
        }
        worst
    }

    /// A check is worse if its worst is, or if it fails on more frames.
    pub fn harms(&self, clip: &Clip, changes: &[Change]) -> Vec<Harm> {
        let scheduled = [self.source.clip, clip]
            .map(|clip| schedule(self.source.rig, clip, self.source.checks, self.source.between_frames));
        let [Ok(on_source), Ok(on_clip)] = scheduled else { return Vec::new() };
        let frames = || (0..changes.len()).into_par_iter().with_max_len(1);
        let is_wanted = |frame: usize, check: &Scheduled| {
            !changes[frame].segments.is_empty()
                || matches!(check.check.remedy(), Remedy::Hold { .. } | Remedy::Pop { .. })
        };
        let of_frame =
            |frame: usize| self.shortfalls_of(clip, &on_clip, frame, |check| is_wanted(frame, check));
        let mut after: Vec<Vec<f32>> = frames().map(of_frame).collect();
        if after.iter().flatten().all(|&shortfall| shortfall == 0.0) {
            return Vec::new();
        }
        let before = self.shortfalls.get_or_init(|| {
            frames().map(|frame| self.shortfalls_of(self.source.clip, &on_source, frame, |_| true)).collect()
        });
        for (frame, row) in after.iter_mut().enumerate() {
            let untouched = on_clip.iter().enumerate().filter(|(_, check)| !is_wanted(frame, check));
            untouched.for_each(|(index, _)| row[index] = before[frame][index]);
        }
        let mut harms = Vec::new();
        for (index, check) in on_clip.iter().enumerate() {
            let failing = |all: &[Vec<f32>]| all.iter().filter(|row| row[index] > 0.0).count();
            let (worst, has_spread) =
                (before.iter().map(|row| row[index]).fold(0.0, f32::max), failing(&after) > failing(before));
            let (side, segments) = match check.check.remedy() {
                Remedy::Hold { side, .. } | Remedy::Contact { side, .. } => {
                    (Some(side), Segments::hand(side))
                }
                _ => (None, Segments::ALL),
            };
            let is_worse = |&frame: &usize| {
                after[frame][index] > if has_spread && before[frame][index] == 0.0 { 0.0 } else { worst }
            };
            let rule = self.source.checks[index]["type"].as_str().unwrap_or_default();
            harms.extend(
                (0..changes.len()).filter(is_worse).map(|frame| Harm::new(frame, side, rule, segments)),
            );
        }
        harms
    }
}
