//! What one frame shows by itself. It needs no other, so it can be found while Blender is still reading the clip.

use super::{Fault, Inspection, faults_in};
use crate::measure::timeline::Moment;
use crate::model::{ClipSample, Rig, Segments};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock, OnceLock};

/// Only the segments that have `changed` are tested for clipping.
pub fn glance(rig: &Rig, frame: &ClipSample, changed: Segments) -> Vec<Fault> {
    let moment = &Moment { seconds: frame.seconds, ..Moment::STILL };
    faults_in(&Inspection { posed: &rig.posed(&frame.pose), moment, changed, survey: None })
}

/// Glances at a clip's frames as they are read. Those that it has not begun are dropped with it.
pub struct Forerunner {
    rig: Arc<Rig>,
    thread: &'static ThreadPool,
    frames: Vec<Arc<(ClipSample, OnceLock<Vec<Fault>>)>>,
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
            if let Some((frame, faults)) = wanted.upgrade().as_deref() {
                faults.get_or_init(|| glance(&rig, frame, Segments::ALL));
            }
        };
        // If it fails, the check meets that failure itself.
        self.thread.spawn(|| _ = catch_unwind(AssertUnwindSafe(glance)));
    }

    /// For each of these frames, its faults if they have been found.
    pub fn stop(self, frames: &[ClipSample]) -> Vec<Option<Vec<Fault>>> {
        let mut done = self.frames.into_iter().map(Arc::into_inner);
        let of_frame = |frame| done.next()?.filter(|(seen, _)| seen == frame)?.1.into_inner();
        frames.iter().map(of_frame).collect()
    }
}
