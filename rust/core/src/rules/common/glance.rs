//! What one frame shows by itself. It needs no other, so it can be found while Blender is still reading the clip.

use super::{Fault, Inspection, faults_in};
use crate::contacts::Touching;
use crate::measure::grip::other_hand_near;
use crate::measure::timeline::Moment;
use crate::model::{ClipSample, Pair, Rig, Segments, Side};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Weak};
use std::thread::{Builder, JoinHandle};

pub struct Glance {
    pub touching: Pair<Touching>,
    pub faults: Vec<Fault>,
}

impl Glance {
    /// Only the segments that have `changed` are tested for clipping. `earlier` is what the hands touched before that.
    pub fn at(rig: &Rig, frame: &ClipSample, changed: Segments, earlier: Option<&Pair<Touching>>) -> Self {
        let posed = &rig.posed(&frame.pose);
        // Only the skin by the wrist moves with the arm, so it takes a whole hand to touch something else.
        let has_moved = |side: Side| Segments::hand(side).without(changed).is_empty();
        let touching = Pair::from_fn(|side| match earlier {
            Some(earlier) if !has_moved(side) && !other_hand_near(posed, side).is_some_and(has_moved) => {
                earlier[side].clone()
            }
            _ => Touching::of(posed, side),
        });
        let moment = &Moment { seconds: frame.seconds, ..Moment::STILL };
        let is_holding = Pair::from_fn(|side| touching[side].is_holding);
        Self { faults: faults_in(&Inspection { posed, moment, changed, is_holding, survey: None }), touching }
    }
}

/// A thread that glances at a clip's frames, in order, as they are read.
pub struct Forerunner {
    frames: Sender<ClipSample>,
    /// The thread stops once this is dropped.
    leash: Arc<()>,
    thread: JoinHandle<Vec<(ClipSample, Glance)>>,
}

impl Forerunner {
    /// `None` if there is no thread to spare.
    pub fn start(rig: Arc<Rig>) -> Option<Self> {
        let ((frames, read), leash) = (channel::<ClipSample>(), Arc::new(()));
        let held: Weak<()> = Arc::downgrade(&leash);
        let run = move || {
            let glanced = |frame: ClipSample| {
                let glance = Glance::at(&rig, &frame, Segments::ALL, None);
                (frame, glance)
            };
            read.into_iter().take_while(|_| held.strong_count() > 0).map(glanced).collect()
        };
        let thread = (rayon::current_num_threads() > 1).then(|| Builder::new().spawn(run).ok())??;
        Some(Self { frames, leash, thread })
    }

    pub fn add(&self, frame: ClipSample) {
        _ = self.frames.send(frame);
    }

    /// As many as it has got through. If it failed there are none, and the check meets that failure itself.
    pub fn stop(self) -> Vec<(ClipSample, Glance)> {
        drop((self.frames, self.leash));
        self.thread.join().unwrap_or_default()
    }
}
