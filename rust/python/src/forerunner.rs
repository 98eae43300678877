//! Checking a clip's frames while Blender reads the next.

use crate::bridge::run;
use crate::rig::{Pose, Rig};
use poselab_core::model::{self, ClipSample};
use poselab_core::rules;
use pyo3::prelude::*;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[pyclass(frozen, module = "poselab._core")]
pub struct Forerunner {
    rig: Arc<model::Rig>,
    running: Mutex<Option<rules::Forerunner>>,
}

impl Forerunner {
    fn running(&self) -> MutexGuard<'_, Option<rules::Forerunner>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The rig may have been read anew meanwhile.
    pub fn take_for(&self, rig: &Rig) -> Option<rules::Forerunner> {
        self.running().take().filter(|_| Arc::ptr_eq(&self.rig, &rig.0))
    }
}

#[pymethods]
impl Forerunner {
    #[new]
    fn new(py: Python<'_>, rig: &Rig) -> PyResult<Self> {
        run(py, || {
            Ok(Self { rig: rig.0.clone(), running: Mutex::new(rules::Forerunner::new(rig.0.clone())) })
        })
    }

    fn add(&self, seconds: f64, pose: &Pose) {
        self.running().iter_mut().for_each(|own| own.add(ClipSample { seconds, pose: pose.0.clone() }));
    }
}
