//! Long work of the core, on a thread that never touches Python.

use crate::bridge::{guarded, run};
use poselab_core::model::Rig;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{Builder, JoinHandle};

/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// Turns what the work made into Python's values.
type Outcome = Box<dyn FnOnce(Python<'_>) -> PyResult<Py<PyAny>> + Send>;
type Work = Box<dyn FnOnce() -> poselab_core::Result<Outcome> + Send>;

enum State {
    Waiting(Work),
    Running(JoinHandle<poselab_core::Result<Outcome>>),
    Over,
}

#[pyclass(frozen, module = "poselab._core")]
pub struct Task {
    rig: Arc<Rig>,
    state: Mutex<State>,
}

impl Task {
    pub fn new<T: Send + 'static>(
        rig: &Arc<Rig>,
        work: impl FnOnce(&Rig) -> poselab_core::Result<T> + Send + 'static,
        convert: impl for<'py> FnOnce(Python<'py>, T) -> PyResult<Bound<'py, PyAny>> + Send + 'static,
    ) -> Self {
        let own = Arc::clone(rig);
        let work: Work = Box::new(move || {
            let made = work(&own)?;
            Ok(Box::new(move |py| convert(py, made).map(Bound::unbind)))
        });
        Self { rig: Arc::clone(rig), state: Mutex::new(State::Waiting(work)) }
    }

    fn replace(&self, state: State) -> State {
        std::mem::replace(&mut self.state.lock().unwrap_or_else(PoisonError::into_inner), state)
    }
}

#[pymethods]
impl Task {
    fn start(&self) -> PyResult<()> {
        let state = match self.replace(State::Over) {
            State::Waiting(work) => {
                self.rig.progress.reset();
                State::Running(Builder::new().stack_size(STACK_BYTES).spawn(|| guarded(work))?)
            }
            other => other,
        };
        self.replace(state);
        Ok(())
    }

    #[getter]
    fn is_running(&self) -> bool {
        let state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        matches!(&*state, State::Running(thread) if !thread.is_finished())
    }

    #[getter]
    fn share(&self) -> Option<f32> {
        self.rig.progress.share()
    }

    fn result(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        let outcome = match self.replace(State::Over) {
            State::Waiting(work) => run(py, work)?,
            State::Running(thread) => {
                let joined = py.detach(|| thread.join());
                run(py, || joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))?
            }
            State::Over => return Err(PyRuntimeError::new_err("The task has no result left to give.")),
        };
        outcome(py)
    }

    fn stop(&self, py: Python<'_>) {
        if let State::Running(thread) = self.replace(State::Over) {
            self.rig.progress.stop();
            py.detach(|| drop(thread.join()));
            self.rig.progress.reset();
        }
    }
}
