//! The live check's buffers.

use crate::bridge::{array, point_array, run, to_python};
use crate::rig::{Pose, Rig};
use poselab_core::overlay::Overlay;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::json;

#[pyfunction]
pub fn overlay<'py>(py: Python<'py>, rig: &Rig, pose: &Pose, capsules: bool) -> PyResult<Bound<'py, PyDict>> {
    let found = run(py, || Ok(Overlay::new(&rig.0.posed(&pose.0), capsules)))?;
    let plain = json!({"angles": found.angles, "points": found.points, "readouts": found.readouts});
    let layers = to_python(py, &plain)?.cast_into::<PyDict>()?;
    layers.set_item("heat_depths", array(py, found.heat_depths, &[])?)?;
    for (name, points) in [
        ("heat", found.heat),
        ("arcs", found.arcs),
        ("wedges", found.wedges),
        ("contacts", found.contacts),
        ("capsules", found.capsules),
    ] {
        layers.set_item(name, point_array(py, &points)?)?;
    }
    Ok(layers)
}
