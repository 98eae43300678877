//! What one frame shows by itself. It needs no other, so it can be found while Blender is still reading the clip.

use super::{Fault, Inspection, faults_in};
use crate::contacts::Touching;
use crate::measure::grip::other_hand_near;
use crate::measure::timeline::Moment;
use crate::model::{ClipSample, Pair, Rig, Segments, Side};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock, OnceLock};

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

/// Glances at a clip's frames as they are read. Those that it has not begun are dropped with it.
pub struct Forerunner {
    rig: Arc<Rig>,
    thread: &'static ThreadPool,
    frames: Vec<Arc<(ClipSample, OnceLock<Glance>)>>,
}

impl Forerunner {
    /// `None` if there is no thread to spare.
    pub fn new(rig: Arc<Rig>) -> Option<Self> {
        /// In the common pool, the short steps of reading and writing would wait behind all the glances.
        static THREAD: LazyLock<Option<ThreadPool>> =
            LazyLock::new(|| ThreadPoolBuilder::new().num_threads(1).build().ok());
        let thread = (rayon::current_num_threads() > 1).then(|| THREAD.as_ref())??;
        Some(Self { rig, thread, frames: Vec::new() })
    }

    pub fn add(&mut self, frame: ClipSample) {
        let own = Arc::new((frame, OnceLock::new()));
        let (rig, wanted) = (self.rig.clone(), Arc::downgrade(&own));
        self.frames.push(own);
        let glance = move || {
            if let Some((frame, glance)) = wanted.upgrade().as_deref() {
                glance.get_or_init(|| Glance::at(&rig, frame, Segments::ALL, None));
            }
        };
        // If it fails, the check meets that failure itself.
        self.thread.spawn(|| _ = catch_unwind(AssertUnwindSafe(glance)));
    }

    /// For each of these frames, its glance if that is done.
    pub fn stop(self, frames: &[ClipSample]) -> Vec<Option<Glance>> {
        let mut done = self.frames.into_iter().map(Arc::into_inner);
        let of_frame = |frame| done.next()?.filter(|(seen, _)| seen == frame)?.1.into_inner();
        frames.iter().map(of_frame).collect()
    }
}
