//! Recording, loading and retargeting clips.

use crate::bridge::{Array, Floats, array, from_json, pose, run};
use crate::rig::{Clip, Made, Pose, Reworked, Rig, reworked};
use crate::scene::Skeleton;
use poselab_core::edit::retarget::motion;
use poselab_core::model::{self, Channels, ClipSample, RotationMode, Timeline};
use poselab_core::{edit, recording};
use pyo3::prelude::*;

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

    fn onto<'py>(&self, py: Python<'py>, rig: &Rig, rest: Floats, args: &str) -> Reworked<'py> {
        let (rest, args) = (pose(&rest)?, from_json("load_clip", args)?);
        reworked(py, run(py, || motion::load(&rig.0, rest, &self.0, args))?)
    }
}

#[pyfunction]
pub fn retarget<'py>(
    py: Python<'py>,
    rig: &Rig,
    source: Option<&Rig>,
    clips: Vec<PyRef<Clip>>,
    hold: Option<&Pose>,
    args: &str,
) -> PyResult<Vec<Made<'py>>> {
    let (args, hold) = (from_json("retarget_clip", args)?, hold.map_or(&rig.0.idle_as_drawn, |hold| &hold.0));
    let (source, clips) = (source.map(|source| &source.0), Vec::from_iter(clips.iter().map(|clip| &clip.0)));
    let made = run(py, || edit::retarget::retarget(&rig.0, source, &clips, hold, args))?;
    made.into_iter().map(|made| reworked(py, made)).collect()
}

#[pyfunction]
pub fn refit<'py>(
    py: Python<'py>,
    rig: &Rig,
    source: &Rig,
    clips: Vec<(PyRef<Clip>, PyRef<Clip>)>,
) -> PyResult<Vec<Made<'py>>> {
    let clips = Vec::from_iter(clips.iter().map(|(old, new)| [&old.0, &new.0]));
    let made = run(py, || edit::retarget::refit(&rig.0, &source.0, &clips))?;
    made.into_iter().map(|made| reworked(py, made)).collect()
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
