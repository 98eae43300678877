//! Motion on its way into a file, and back out of it.

use crate::bridge::{Array, Floats, array, matrix_array, pose, refusal, run};
use numpy::PyArrayDyn;
use poselab_core::bake::engine_motion::{self, Drift};
use poselab_core::model::{Channels, Pose};
use pyo3::prelude::*;

/// The channels, and whether each node's location, rotation and scale has changed.
type Patched<'py> = (Bound<'py, PyArrayDyn<f32>>, Vec<[bool; 3]>);

#[pyclass(frozen, module = "poselab._core")]
pub struct Tree(engine_motion::Tree);

#[pymethods]
impl Tree {
    #[new]
    fn new(parents: Vec<Option<usize>>) -> PyResult<Self> {
        engine_motion::Tree::new(parents).map(Self).map_err(refusal)
    }

    fn channels<'py>(&self, py: Python<'py>, worlds: Floats) -> Array<'py, f32> {
        let worlds = pose(&worlds)?.nodes;
        let values = run(py, || Ok(self.0.channels(&worlds).iter().flat_map(Channels::values).collect()))?;
        array(py, values, &[Channels::WIDTH])
    }

    fn patched<'py>(
        &self,
        py: Python<'py>,
        channels: Floats,
        worlds: Floats,
        tolerance: [f32; 3],
    ) -> PyResult<Patched<'py>> {
        let (mut rows, worlds) = (Channels::list(channels.as_slice()?), pose(&worlds)?.nodes);
        let changed = run(py, || Ok(self.0.patch(&mut rows, &worlds, tolerance)))?;
        Ok((array(py, rows.iter().flat_map(Channels::values).collect(), &[Channels::WIDTH])?, changed))
    }

    fn worlds<'py>(&self, py: Python<'py>, channels: Floats) -> Array<'py, f32> {
        let rows = Channels::list(channels.as_slice()?);
        let nodes = run(py, || Ok(self.0.worlds(&rows)))?;
        matrix_array(py, &Pose { nodes, ..Pose::default() })
    }
}

#[pyfunction]
#[pyo3(signature = (wanted, found, weapons=None))]
pub fn drift<'py>(
    py: Python<'py>,
    wanted: Floats,
    found: Floats,
    weapons: Option<(Floats, Floats)>,
) -> Array<'py, f32> {
    let (wanted, found) = (pose(&wanted)?.nodes, pose(&found)?.nodes);
    let weapons = weapons.map(|(a, b)| PyResult::Ok((pose(&a)?.nodes, pose(&b)?.nodes))).transpose()?;
    let of_row = |row: usize| match &weapons {
        Some((a, b)) => Drift::on_weapon([&wanted[row], &found[row]], [&a[row], &b[row]]),
        None => Drift::between(&wanted[row], &found[row]),
    };
    array(py, run(py, || Ok((0..wanted.len()).flat_map(|row| of_row(row).values()).collect()))?, &[4])
}
