//! Conversions between Python's values and the core's.

use glam::Vec3;
use numpy::{Element, IntoPyArray, PyArrayDyn, PyArrayMethods, PyReadonlyArrayDyn};
use poselab_core::model::Pose;
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::panic::{AssertUnwindSafe, catch_unwind};

pyo3::import_exception!(poselab.errors, PoseLabError);

pub type Floats<'py> = PyReadonlyArrayDyn<'py, f32>;
pub type Indices<'py> = PyReadonlyArrayDyn<'py, u32>;
pub type Array<'py, T> = PyResult<Bound<'py, PyArrayDyn<T>>>;

pub fn refusal(error: poselab_core::Error) -> PyErr {
    PoseLabError::new_err(error.0)
}

/// Runs core work without the GIL. A panic becomes an ordinary error, so it cannot take Blender down.
pub fn run<T: Send>(py: Python<'_>, work: impl FnOnce() -> poselab_core::Result<T> + Send) -> PyResult<T> {
    py.detach(|| catch_unwind(AssertUnwindSafe(work)))
        .map_err(|panic| {
            if panic.is::<poselab_core::progress::Stopped>() {
                return PoseLabError::new_err("The work was stopped.");
            }
            let cause =
                panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            PoseLabError::new_err(format!(
                "Pose Lab has a bug, please report it: {}",
                cause.unwrap_or("no detail")
            ))
        })?
        .map_err(refusal)
}

pub fn from_json<T: DeserializeOwned>(what: &str, text: &str) -> PyResult<T> {
    let value: serde_json::Value =
        serde_json::from_str(text).map_err(|error| PoseLabError::new_err(format!("{what}: {error}.")))?;
    poselab_core::parse(what, value).map_err(refusal)
}

pub fn to_python<'py>(py: Python<'py>, value: &impl Serialize) -> PyResult<Bound<'py, PyAny>> {
    Ok(pythonize::pythonize(py, value)?)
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
