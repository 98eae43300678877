//! Thin bindings: buffers and JSON in, the core with the GIL released, buffers and JSON out.

mod baking;
mod bridge;
mod clips;
mod engine_motion;
mod forerunner;
mod keypoints;
mod overlay;
mod rig;
mod scene;
mod task;

#[pyo3::pymodule]
mod _core {
    use crate::bridge::{Array, Floats, Indices, array, from_json, matrix_array, pose, run, to_python};
    use glam::Affine3A;
    use poselab_core::ik::TwoBone;
    use poselab_core::model::{Channels, Limits, RotationMode};
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::baking::{Baker, reduce_keys};
    #[pymodule_export]
    use crate::bridge::use_threads;
    #[pymodule_export]
    use crate::clips::{Motion, between_keys, refit, retarget};
    #[pymodule_export]
    use crate::engine_motion::{Tree, drift};
    #[pymodule_export]
    use crate::forerunner::Forerunner;
    #[pymodule_export]
    use crate::keypoints::{Drive, Figure, FlatRig, Keypoints};
    #[pymodule_export]
    use crate::overlay::overlay;
    #[pymodule_export]
    use crate::rig::{Clip, Inspected, Pose, Rig};
    #[pymodule_export]
    use crate::scene::{Scene, Skeleton};
    #[pymodule_export]
    use crate::task::Task;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const MAX_FRAMES: usize = poselab_core::model::MAX_FRAMES;
    #[pymodule_export]
    const MAX_TRIANGLES: usize = poselab_core::model::MAX_TRIANGLES;

    #[pyfunction]
    fn default_limits(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        to_python(py, &poselab_core::api::limits(&Limits::DEFAULT))
    }

    #[pyfunction]
    fn unity_clips<'py>(py: Python<'py>, text: &str) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &run(py, || poselab_core::edit::retarget::motion::read_unity_clips(text))?)
    }

    #[pyfunction]
    fn to_channels<'py>(py: Python<'py>, transforms: Floats, modes: &str, before: Floats) -> Array<'py, f32> {
        let modes: Vec<RotationMode> = from_json("rotation modes", modes)?;
        let mut latest = Channels::list(before.as_slice()?);
        let mut values = Vec::new();
        for frame in pose(&transforms)?.nodes.chunks(modes.len().max(1)) {
            for ((&transform, &mode), channels) in frame.iter().zip(&modes).zip(&mut latest) {
                *channels = Channels::of(transform, mode, channels);
                values.extend(channels.values());
            }
        }
        array(py, values, &[modes.len(), Channels::WIDTH])
    }

    #[pyfunction]
    fn to_transforms<'py>(py: Python<'py>, channels: Floats, modes: &str) -> Array<'py, f32> {
        let modes: Vec<RotationMode> = from_json("rotation modes", modes)?;
        let transform = |(own, mode): (Channels, &RotationMode)| {
            Affine3A::from_scale_rotation_translation(own.scale, mode.read(own.rotation), own.location)
        };
        let nodes = Channels::list(channels.as_slice()?).into_iter().zip(modes.iter().cycle()).map(transform);
        matrix_array(py, &poselab_core::model::Pose { nodes: nodes.collect(), ..Default::default() })
    }

    #[pyfunction]
    fn in_world<'py>(py: Python<'py>, matrices: Floats, pairs: Indices) -> Array<'py, f32> {
        let rows = pose(&matrices)?.nodes;
        let at = |row: u32| rows.get(row as usize).copied().unwrap_or(Affine3A::NAN);
        let in_world = |&[row, owner]: &[u32; 2]| if row == owner { at(row) } else { at(owner) * at(row) };
        let nodes = pairs.as_slice()?.as_chunks().0.iter().map(in_world).collect();
        matrix_array(py, &poselab_core::model::Pose { nodes, ..Default::default() })
    }

    #[pyfunction]
    fn two_bone_ik(
        shoulder: [f32; 3],
        target: [f32; 3],
        pole: [f32; 3],
        upper_length: f32,
        lower_length: f32,
    ) -> ([f32; 3], [f32; 3]) {
        let [shoulder, target, pole] = [shoulder, target, pole].map(Into::into);
        let reached = TwoBone { shoulder, target, pole, upper_length, lower_length }.solve();
        (reached.elbow.into(), reached.wrist.into())
    }
}
