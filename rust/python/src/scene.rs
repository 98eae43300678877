//! What is read from Blender before a rig is found.

use crate::bridge::{
    Array, Floats, Indices, Shot, array, from_json, point_array, points, pose, refusal, run, shot,
};
use crate::rig::Rig;
use poselab_core::detect::Setup;
use poselab_core::edit::retarget::motion::Transfer;
use poselab_core::model::{self, ClipPoses, MeshData, Meshes, Skinner};
use pyo3::prelude::*;

#[pyclass(frozen, module = "poselab._core")]
pub struct Skeleton(pub model::Skeleton);

#[pymethods]
impl Skeleton {
    #[new]
    fn new(nodes: &str, rest: Floats) -> PyResult<Self> {
        Ok(Self(model::Skeleton::new(from_json("nodes", nodes)?, pose(&rest)?).map_err(refusal)?))
    }

    fn carry<'py>(
        &self,
        py: Python<'py>,
        source: &Self,
        pairs: Vec<(usize, usize)>,
        frames: Vec<Floats>,
        present: Floats,
    ) -> PyResult<(Bound<'py, numpy::PyArrayDyn<f32>>, f32)> {
        let (frames, present) = (frames.iter().map(pose).collect::<PyResult<Vec<_>>>()?, pose(&present)?);
        let (columns, mismatch) = run(py, || {
            present.validate(&self.0.nodes)?;
            frames.iter().try_for_each(|frame| frame.validate(&source.0.nodes))?;
            let transfer = Transfer::new(&source.0, &self.0, &pairs)?;
            let carried =
                frames.iter().flat_map(|frame| transfer.apply(frame, &self.0, &present).to_columns());
            Ok((carried.collect(), transfer.mismatch))
        })?;
        Ok((array(py, columns, &[self.0.nodes.len(), 4, 4])?, mismatch))
    }
}

/// A mesh's description as JSON, its vertices and triangles, then (vertex, node) pairs and their weights.
type MeshBuffers<'py> = (String, Floats<'py>, Indices<'py>, Indices<'py>, Floats<'py>);

fn mesh_data((info, vertices, triangles, pairs, weights): &MeshBuffers) -> PyResult<MeshData> {
    Ok(MeshData {
        info: from_json("mesh", info)?,
        vertices: points(vertices)?,
        triangles: triangles
            .as_slice()?
            .chunks_exact(3)
            .map(|corners| [corners[0], corners[1], corners[2]])
            .collect(),
        weights: pairs
            .as_slice()?
            .chunks_exact(2)
            .zip(weights.as_slice()?)
            .map(|(pair, &w)| (pair[0], pair[1], w))
            .collect(),
    })
}

#[pyclass(frozen, module = "poselab._core")]
pub struct Scene(model::Scene);

#[pymethods]
impl Scene {
    #[new]
    fn new(
        py: Python<'_>,
        skeleton: &Skeleton,
        meshes: Vec<MeshBuffers>,
        present: Shot,
        clips: Vec<(String, Vec<Shot>)>,
        cm_per_unit: f32,
    ) -> PyResult<Self> {
        let (meshes, present) = (meshes.iter().map(mesh_data).collect::<PyResult<_>>()?, shot(present)?);
        let poses = |(name, shots): (String, Vec<Shot>)| {
            Ok(ClipPoses { name, poses: shots.into_iter().map(shot).collect::<PyResult<_>>()? })
        };
        let clips = clips.into_iter().map(poses).collect::<PyResult<_>>()?;
        let skeleton = skeleton.0.clone();
        run(py, || {
            present.validate(&skeleton.nodes)?;
            Ok(Self(model::Scene {
                meshes: Meshes::new(meshes, &skeleton)?,
                skeleton,
                pose: present,
                clips,
                cm_per_unit,
            }))
        })
    }

    fn skinned<'py>(&self, py: Python<'py>, matrices: Floats) -> Array<'py, f32> {
        let (pose, scene) = (pose(&matrices)?, &self.0);
        let vertices = run(py, || {
            pose.validate(&scene.skeleton.nodes)?;
            Ok(Skinner::new(&scene.skeleton, &scene.meshes, &pose).place_all())
        })?;
        point_array(py, &vertices)
    }

    fn find_rig(&self, py: Python<'_>, setup: &str) -> PyResult<Rig> {
        let setup = from_json("The rig's set-up", setup)?;
        run(py, || Ok(Rig(poselab_core::detect::find_rig(self.0.clone(), &Setup::from_json(setup)?)?.into())))
    }
}
