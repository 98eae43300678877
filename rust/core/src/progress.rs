//! How far long work has come, and stopping it from another thread.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

/// What stopped work unwinds with. Work changes nothing outside itself, so it can be dropped anywhere.
pub struct Stopped;

#[derive(Debug, Default)]
pub struct Progress {
    done: AtomicUsize,
    expected: AtomicUsize,
    is_stopping: AtomicBool,
}

impl Progress {
    /// Announces that many more calls of [`Self::step`].
    pub fn expect(&self, steps: usize) {
        self.expected.fetch_add(steps, Relaxed);
    }

    pub fn step(&self) {
        self.advance(1);
    }

    pub fn advance(&self, steps: usize) {
        self.done.fetch_add(steps, Relaxed);
    }

    /// For a step of work whose length is not known. It takes a little of what is left.
    pub fn creep(&self) {
        self.advance(self.expected.load(Relaxed).saturating_sub(self.done.load(Relaxed)) / 50);
    }

    /// The share of the announced steps that are done, if any were announced.
    pub fn share(&self) -> Option<f32> {
        let expected = self.expected.load(Relaxed);
        (expected > 0).then(|| (self.done.load(Relaxed) as f32 / expected as f32).min(1.0))
    }

    /// Makes all work on the rig unwind at its next pose, until [`Self::reset`].
    pub fn stop(&self) {
        self.is_stopping.store(true, Relaxed);
    }

    pub fn reset(&self) {
        self.done.store(0, Relaxed);
        self.expected.store(0, Relaxed);
        self.is_stopping.store(false, Relaxed);
    }

    pub(crate) fn heed_stop(&self) {
        if self.is_stopping.load(Relaxed) {
            std::panic::resume_unwind(Box::new(Stopped));
        }
    }
}
