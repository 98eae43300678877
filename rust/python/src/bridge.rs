//! Conversions between Python's values and the core's.

use glam::Vec3;
use numpy::{Element, IntoPyArray, PyArrayDyn, PyArrayMethods, PyReadonlyArrayDyn};
use poselab_core::model::Pose;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, PoisonError, RwLock};

pyo3::import_exception!(poselab.errors, PoseLabError);

pub type Floats<'py> = PyReadonlyArrayDyn<'py, f32>;
pub type Indices<'py> = PyReadonlyArrayDyn<'py, u32>;
pub type Array<'py, T> = PyResult<Bound<'py, PyArrayDyn<T>>>;

pub fn refusal(error: poselab_core::Error) -> PyErr {
    PoseLabError::new_err(error.0)
}

/// Where the number of threads was chosen. Otherwise work runs on all cores.
static POOL: RwLock<Option<Arc<ThreadPool>>> = RwLock::new(None);

#[pyfunction]
pub fn use_threads(count: usize) -> PyResult<()> {
    let pool = (count > 0).then(|| ThreadPoolBuilder::new().num_threads(count).build().map(Arc::new));
    let pool = pool.transpose().map_err(|error| PoseLabError::new_err(format!("No threads: {error}.")))?;
    *POOL.write().unwrap_or_else(PoisonError::into_inner) = pool;
    Ok(())
}

/// Runs core work without the GIL.
pub fn run<T: Send>(py: Python<'_>, work: impl FnOnce() -> poselab_core::Result<T> + Send) -> PyResult<T> {
    py.detach(|| guarded(work)).map_err(refusal)
}

/// A panic becomes an ordinary error, so it cannot take Blender down.
pub fn guarded<T: Send>(work: impl FnOnce() -> poselab_core::Result<T> + Send) -> poselab_core::Result<T> {
    let pool = POOL.read().unwrap_or_else(PoisonError::into_inner).clone();
    let in_pool = || if let Some(pool) = pool { pool.install(work) } else { work() };
    catch_unwind(AssertUnwindSafe(in_pool)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Err(poselab_core::Error(if panic.is::<poselab_core::progress::Stopped>() {
            "The work was stopped.".into()
        } else {
            format!("Pose Lab has a bug, please report it: {}", cause.unwrap_or("no detail"))
        }))
    })
}

pub fn from_json<T: DeserializeOwned>(what: &str, text: &str) -> PyResult<T> {
    let value: serde_json::Value =
        serde_json::from_str(text).map_err(|error| PoseLabError::new_err(format!("{what}: {error}.")))?;
    poselab_core::parse(what, value).map_err(refusal)
}

pub fn to_python<'py>(py: Python<'py>, value: &impl Serialize) -> PyResult<Bound<'py, PyAny>> {
    Ok(pythonize::pythonize(py, value)?)
}

pub fn into_python(py: Python<'_>, value: impl Serialize) -> PyResult<Bound<'_, PyAny>> {
    to_python(py, &value)
}

pub fn pose(matrices: &Floats) -> PyResult<Pose> {
    Ok(Pose::from_columns(matrices.as_slice()?))
}

/// Matrices, the meshes that keys hide, and the field of view of each camera that zooms.
pub type Shot<'py> = (Floats<'py>, Vec<usize>, Vec<(usize, f32)>);

pub fn shot((matrices, hidden, zooms): Shot) -> PyResult<Pose> {
    Ok(Pose { hidden, zooms, ..pose(&matrices)? })
}

pub fn points(values: &Floats) -> PyResult<Vec<Vec3>> {
    Ok(values.as_slice()?.chunks_exact(3).map(Vec3::from_slice).collect())
}

/// An array whose first axis is as long as the values make it.
pub fn array<'py, T: Element>(py: Python<'py>, values: Vec<T>, row: &[usize]) -> Array<'py, T> {
    let shape = [&[values.len() / row.iter().product::<usize>().max(1)], row].concat();
    values.into_pyarray(py).reshape(shape)
}

pub fn point_array<'py>(py: Python<'py>, points: &[Vec3]) -> Array<'py, f32> {
    array(py, points.iter().flat_map(Vec3::to_array).collect(), &[3])
}

pub fn matrix_array<'py>(py: Python<'py>, pose: &Pose) -> Array<'py, f32> {
    array(py, pose.to_columns(), &[4, 4])
}
