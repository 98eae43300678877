//! Checking one version of a clip after another, each only where it differs from the last.

use super::findings::ranked;
use super::glance::{Forerunner, Glance};
use super::{Fault, Finding, Inspection, Survey, faults_in};
use crate::contacts::{ClipEnds, Touching, Track};
use crate::measure::timeline::{Grain, sweep_frames};
use crate::model::{Clip, Pair, Rig, Segments};
use crate::rules::clearance::CLIPPING;
use rayon::prelude::*;

#[derive(Default, Clone)]
pub struct Inspector {
    /// Those of each frame and the step after it.
    faults: Vec<Vec<Fault>>,
    touching: Vec<Pair<Touching>>,
}

impl Inspector {
    /// `changed` gives the segments that may lie otherwise on the props, on a frame or in the step after it.
    pub fn check<'a>(
        &mut self,
        rig: &'a Rig,
        clip: &'a Clip,
        others: &'a [ClipEnds],
        between_frames: bool,
        changed: impl Fn(usize) -> Segments,
        forerunner: Option<Forerunner>,
    ) -> (Survey<'a>, Vec<Finding>) {
        let (frames, known) = (clip.frames.len(), 0..self.faults.len());
        let changed = Vec::from_iter(
            (0..frames).map(|frame| if known.contains(&frame) { changed(frame) } else { Segments::ALL }),
        );
        let stale = Vec::from_iter((0..frames).filter(|&frame| !changed[frame].is_empty()));
        self.faults.resize(frames, Vec::new());
        self.touching.resize(frames, Pair::default());

        // A forerunner looks at every segment, so it serves only a first check.
        let ahead = forerunner.filter(|_| known.is_empty()).map(|own| own.stop(&clip.frames));
        let glances = ahead.unwrap_or_else(|| stale.iter().map(|_| None).collect());
        rig.progress.expect(stale.len());
        let glance = |(&frame, done): (&usize, Option<Glance>)| {
            let earlier = Some(&self.touching[frame]);
            let glance =
                done.unwrap_or_else(|| Glance::at(rig, &clip.frames[frame], changed[frame], earlier));
            rig.progress.step();
            glance
        };
        let glances: Vec<Glance> = stale.par_iter().zip(glances).with_max_len(1).map(glance).collect();
        for (&frame, Glance { touching, faults }) in stale.iter().zip(glances) {
            let is_kept = |own: &Fault| own.rule == CLIPPING && (own.segments & changed[frame]).is_empty();
            self.faults[frame].retain(is_kept);
            self.faults[frame].extend(faults);
            self.touching[frame] = touching;
        }

        let survey =
            Survey { rig, clip, track: Track::of(rig, clip, &self.touching), others, between_frames };
        let between = sweep_frames(
            rig,
            clip,
            &stale,
            Grain::Coarse..=Grain::finest(between_frames),
            |posed, moment| {
                faults_in(&Inspection {
                    changed: changed[moment.frame],
                    ..Inspection::new(&survey, posed, moment)
                })
            },
        );
        between.into_iter().for_each(|(moment, faults)| self.faults[moment.frame].extend(faults));
        let findings = ranked(&survey, self.faults.concat());
        (survey, findings)
    }
}
