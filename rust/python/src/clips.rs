//! Recording, loading and retargeting clips.

use crate::bridge::{Array, Floats, array, from_json, pose, run};
use crate::rig::{Clip, Pose, Rig, all_reworked, reworked};
use crate::scene::Skeleton;
use crate::task::Task;
use poselab_core::edit::retarget::motion;
use poselab_core::model::{self, Channels, ClipSample, RotationMode, Timeline};
use poselab_core::{edit, recording};
use pyo3::prelude::*;
use std::sync::Arc;

#[pyclass(frozen, module = "poselab._core")]
pub struct Motion(motion::Motion);

#[pymethods]
impl Motion {
    #[new]
    fn new(py: Python<'_>, skeleton: &Skeleton, fps: f64, frames: Vec<(f64, Floats)>) -> PyResult<Self> {
        let frames = frames
            .iter()
            .map(|(seconds, matrices)| Ok(ClipSample { seconds: *seconds, pose: pose(matrices)? }));
        let frames = frames.collect::<PyResult<_>>()?;
        run(py, || {
            let clip = model::Clip::new("motion".into(), fps, Timeline { first_frame: 0.0, fps }, frames)?;
            Ok(Self(motion::Motion { skeleton: skeleton.0.clone(), clip }))
        })
    }

    #[staticmethod]
    fn from_bvh(py: Python<'_>, text: &str) -> PyResult<Self> {
        run(py, || motion::read_bvh(text).map(Self))
    }

    fn onto<'py>(&self, py: Python<'py>, rig: &Rig, rest: Floats, args: &str) -> PyResult<Bound<'py, PyAny>> {
        let (rest, args) = (pose(&rest)?, from_json("load_clip", args)?);
        reworked(py, run(py, || motion::load(&rig.0, rest, &self.0, args))?)
    }
}

#[pyfunction]
pub fn retarget(
    rig: &Rig,
    source: Option<&Rig>,
    clips: Vec<PyRef<Clip>>,
    hold: Option<&Pose>,
    args: &str,
) -> PyResult<Task> {
    let args = from_json("retarget_clip", args)?;
    let hold = hold.map_or(&rig.0.idle_as_drawn, |hold| &hold.0).clone();
    let source = source.map(|source| source.0.clone());
    let clips = Vec::from_iter(clips.iter().map(|clip| clip.0.clone()));
    let work = move |rig: &model::Rig| {
        let clips = Vec::from_iter(clips.iter().map(Arc::as_ref));
        edit::retarget::retarget(rig, source.as_deref(), &clips, &hold, args)
    };
    Ok(Task::new(&rig.0, work, all_reworked))
}

#[pyfunction]
pub fn refit(rig: &Rig, source: &Rig, clips: Vec<(PyRef<Clip>, PyRef<Clip>)>) -> Task {
    let source = source.0.clone();
    let clips = Vec::from_iter(clips.iter().map(|(old, new)| [old.0.clone(), new.0.clone()]));
    let work = move |rig: &model::Rig| {
        let clips = Vec::from_iter(clips.iter().map(|pair| pair.each_ref().map(Arc::as_ref)));
        edit::retarget::refit(rig, &source, &clips)
    };
    Task::new(&rig.0, work, all_reworked)
}

#[pyfunction]
pub fn between_keys<'py>(
    py: Python<'py>,
    keys: Vec<(f64, Floats)>,
    modes: &str,
    fps: f64,
    ease: bool,
) -> Array<'py, f32> {
    let modes: Vec<RotationMode> = from_json("rotation modes", modes)?;
    let keys = keys.iter().map(|(seconds, values)| Ok((*seconds, Channels::list(values.as_slice()?))));
    let keys = keys.collect::<PyResult<Vec<_>>>()?;
    let frames = run(py, || recording::between_keys(&keys, &modes, fps, ease))?;
    array(py, frames.iter().flat_map(Channels::values).collect(), &[modes.len(), Channels::WIDTH])
}
