//! Checking a clip's frames while Blender reads the next.

use crate::bridge::run;
use crate::rig::{Pose, Rig};
use poselab_core::model::ClipSample;
use poselab_core::rules;
use pyo3::prelude::*;
use std::sync::{Mutex, MutexGuard, PoisonError};

#[pyclass(frozen, module = "poselab._core")]
pub struct Forerunner(Mutex<Option<rules::Forerunner>>);

impl Forerunner {
    fn running(&self) -> MutexGuard<'_, Option<rules::Forerunner>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn take(&self) -> Option<rules::Forerunner> {
        self.running().take()
    }
}

#[pymethods]
impl Forerunner {
    #[new]
    fn new(py: Python<'_>, rig: &Rig) -> PyResult<Self> {
        run(py, || Ok(Self(Mutex::new(rules::Forerunner::start(rig.0.clone())))))
    }

    fn add(&self, seconds: f64, pose: &Pose) {
        self.running().iter().for_each(|own| own.add(ClipSample { seconds, pose: pose.0.clone() }));
    }
}
