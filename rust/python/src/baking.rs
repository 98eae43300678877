//! Writing a clip back: the controls' channels, and few keys for them.

use crate::bridge::{Array, Floats, array, from_json, run};
use crate::rig::{Clip, Rig};
use numpy::PyArrayDyn;
use poselab_core::bake::{self, Samples};
use poselab_core::model::Channels;
use pyo3::prelude::*;

/// A node, cm, degrees, the frame, and the miss over its tolerance.
type Miss = (usize, f32, f32, usize, f32);

#[pyclass(module = "poselab._core")]
pub struct Baker(bake::Baker);

#[pymethods]
impl Baker {
    #[new]
    fn new(
        py: Python<'_>,
        rig: &Rig,
        plan: &str,
        wanted: &Clip,
        start: &Clip,
        channels: Floats,
    ) -> PyResult<Self> {
        let (plan, channels) = (from_json("The rig's controls", plan)?, channels.as_slice()?);
        run(py, || bake::Baker::new(&rig.0, plan, &wanted.0, &start.0, channels).map(Self))
    }

    fn correct(&mut self, py: Python<'_>, rig: &Rig, shown: &Clip, channels: Floats) -> PyResult<()> {
        let channels = channels.as_slice()?;
        run(py, || {
            self.0.correct(&rig.0, &shown.0, channels);
            Ok(())
        })
    }

    fn misses(&self, py: Python<'_>, shown: &Clip) -> PyResult<Vec<Miss>> {
        let misses = run(py, || Ok(self.0.misses(&shown.0)))?;
        Ok(misses.iter().map(|miss| (miss.node, miss.cm, miss.degrees, miss.frame, miss.excess)).collect())
    }

    fn channels<'py>(&self, py: Python<'py>) -> Array<'py, f32> {
        let values = self.0.channels.iter().flatten().flat_map(Channels::values).collect();
        array(py, values, &[self.0.channels[0].len(), Channels::WIDTH])
    }

    fn tolerances(&self, rig: &Rig) -> Vec<[f32; 3]> {
        self.0.tolerances(&rig.0)
    }
}

#[pyfunction]
pub fn reduce_keys<'py>(
    py: Python<'py>,
    times: Floats,
    values: Floats,
    tolerance: f64,
    kept: Vec<usize>,
) -> PyResult<(Bound<'py, PyArrayDyn<f32>>, Vec<bool>)> {
    let times: Vec<f64> = times.as_slice()?.iter().copied().map(f64::from).collect();
    let samples = Samples { times: &times, values: values.as_slice()?, tolerance };
    let keys = run(py, || Ok(samples.reduce(&kept)))?;
    let curved = keys.iter().map(|key| key.bulge.is_some()).collect();
    Ok((array(py, samples.bezier_points(&keys), &[keys.len(), 3, 2])?, curved))
}
