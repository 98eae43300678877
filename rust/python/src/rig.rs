//! A found rig, and the poses and clips that are measured against it.

use crate::bridge::{
    Array, Floats, Shot, array, from_json, into_python, matrix_array, point_array, points, refusal, run,
    shot, to_python,
};
use crate::forerunner::Forerunner;
use crate::task::Task;
use poselab_core::bake::Reworked;
use poselab_core::contacts::ClipEnds;
use poselab_core::measure::{timeline, view};
use poselab_core::model::{self, ClipSample, IdleSource};
use poselab_core::{api, drawing};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use std::sync::Arc;

#[pyclass(frozen, module = "poselab._core")]
pub struct Pose(pub model::Pose);

#[pyclass(module = "poselab._core")]
pub struct Clip(pub Arc<model::Clip>);

#[pyclass(frozen, module = "poselab._core")]
pub struct Rig(pub Arc<model::Rig>);

#[pyclass(frozen, module = "poselab._core")]
pub struct Inspected(Arc<model::Rig>, Arc<api::Inspected>);

impl Inspected {
    fn on(&self, rig: &Rig) -> Option<Arc<api::Inspected>> {
        Arc::ptr_eq(&self.0, &rig.0).then(|| self.1.clone())
    }
}

fn samples(timed: Vec<(f64, PyRef<Pose>)>) -> Vec<ClipSample> {
    timed.into_iter().map(|(seconds, pose)| ClipSample { seconds, pose: pose.0.clone() }).collect()
}

/// A clip's name, its first and last pose, and whether it shows how the set is posed.
type Ends<'py> = (String, PyRef<'py, Pose>, PyRef<'py, Pose>, bool);

fn clip_ends(ends: Vec<Ends>) -> Vec<ClipEnds> {
    let own = |(name, first, last, is_witness): Ends| ClipEnds {
        name,
        poses: [first.0.clone(), last.0.clone()],
        is_witness,
    };
    ends.into_iter().map(own).collect()
}

/// The new clip, the nodes that were moved in their own right, and the reply.
pub fn reworked(py: Python<'_>, made: Reworked<impl serde::Serialize>) -> PyResult<Bound<'_, PyAny>> {
    (Clip(Arc::new(made.clip)), made.placed, to_python(py, &made.reply)?).into_bound_py_any(py)
}

pub fn all_reworked(
    py: Python<'_>,
    made: Vec<Reworked<impl serde::Serialize>>,
) -> PyResult<Bound<'_, PyAny>> {
    made.into_iter().map(|made| reworked(py, made)).collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
}

/// A move in Blender's world, and the reply.
type Moved<'py> = PyResult<(Bound<'py, numpy::PyArrayDyn<f32>>, Bound<'py, PyAny>)>;

fn moved<'py>(py: Python<'py>, (matrix, reply): (glam::Affine3A, impl serde::Serialize)) -> Moved<'py> {
    Ok((array(py, glam::Mat4::from(matrix).to_cols_array().to_vec(), &[4])?, to_python(py, &reply)?))
}

#[pymethods]
impl Clip {
    #[new]
    fn new(
        name: String,
        fps: f64,
        first_frame: f64,
        scene_fps: f64,
        frames: Vec<(f64, PyRef<Pose>)>,
    ) -> PyResult<Self> {
        model::Clip::new(name, fps, model::Timeline { first_frame, fps: scene_fps }, samples(frames))
            .map(|clip| Self(Arc::new(clip)))
            .map_err(refusal)
    }

    #[getter]
    fn fps(&self) -> f64 {
        self.0.fps
    }

    #[getter]
    fn times(&self) -> Vec<f64> {
        self.0.frames.iter().map(|frame| frame.seconds).collect()
    }

    fn refine(&mut self, py: Python<'_>, rig: &Rig, between: Vec<(f64, PyRef<Pose>)>) -> PyResult<Vec<bool>> {
        let between = samples(between);
        run(py, || Ok(timeline::refine(&rig.0, Arc::make_mut(&mut self.0), between)))
    }

    fn pose_at(&self, py: Python<'_>, rig: &Rig, seconds: f64) -> PyResult<Pose> {
        run(py, || Ok(Pose(self.0.pose_at(seconds, &rig.0.skeleton).into_owned())))
    }
}

#[pymethods]
impl Rig {
    fn describe<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &run(py, || Ok(self.0.describe()))?)
    }

    #[getter]
    fn idle_sources(&self) -> Vec<Option<(usize, usize)>> {
        let source = |stance: &model::Stance| match stance.source {
            IdleSource::Scene => None,
            IdleSource::Clip { clip, end } => Some((clip, end)),
        };
        self.0.stances.iter().map(source).collect()
    }

    fn stance_of(&self, clip: &str) -> usize {
        self.0.stance_of(clip)
    }

    #[getter]
    fn hands(&self) -> Vec<usize> {
        self.0.arms.iter().rev().map(|arm| arm.hand).collect()
    }

    #[getter]
    fn chains(&self) -> Vec<[usize; 3]> {
        self.0.arms.iter().filter_map(model::Arm::chain).collect()
    }

    #[getter]
    fn prop_nodes(&self) -> Vec<Vec<usize>> {
        self.0.props.iter().map(|prop| prop.pieces.keys().copied().collect()).collect()
    }

    fn prop_corners<'py>(&self, py: Python<'py>, pose: &Pose, prop: usize) -> Array<'py, f32> {
        let corners = run(py, || {
            let (posed, to_world) = (self.0.posed(&pose.0), self.0.from_world.inverse());
            let vertices = self.0.props[prop].triangles().flatten();
            Ok(Vec::from_iter(
                vertices.map(|vertex| to_world.transform_point3(posed.skinner().place(vertex))),
            ))
        })?;
        point_array(py, &corners)
    }

    fn seat<'py>(&self, py: Python<'py>, corners: Floats, args: &str) -> Moved<'py> {
        let (corners, args) = (points(&corners)?, from_json("The weapon's seat", args)?);
        moved(py, run(py, || poselab_core::grasp::seat(&self.0, corners.as_chunks().0, args))?)
    }

    #[getter]
    fn members(&self) -> Vec<usize> {
        self.0.members().to_vec()
    }

    #[getter]
    fn part_nodes(&self) -> std::collections::BTreeMap<&str, &[usize]> {
        self.0
            .weapon
            .iter()
            .flat_map(|weapon| &weapon.parts)
            .map(|part| (&*part.name, &*part.nodes))
            .collect()
    }

    fn node(&self, name: &str) -> PyResult<usize> {
        self.0.require_node(name).map_err(refusal)
    }

    fn pose(&self, read: Shot, drawn: Vec<(usize, Floats)>, stance: usize) -> PyResult<Pose> {
        let drawn = drawn
            .iter()
            .map(|(mesh, vertices)| Ok((*mesh, points(vertices)?)))
            .collect::<PyResult<Vec<_>>>()?;
        self.0.pose_from_world(model::Pose { stance, ..shot(read)? }, &drawn).map(Pose).map_err(refusal)
    }

    fn world_matrices<'py>(&self, py: Python<'py>, pose: &Pose) -> Array<'py, f32> {
        let mut pose = pose.0.clone();
        pose.transform(self.0.from_world.inverse());
        matrix_array(py, &pose)
    }

    fn measure<'py>(
        &self,
        py: Python<'py>,
        pose: &Pose,
        tool: &str,
        args: &str,
    ) -> PyResult<Bound<'py, PyAny>> {
        let args = from_json(tool, args)?;
        to_python(py, &run(py, || api::on_pose(&self.0.posed(&pose.0), tool, args))?)
    }

    fn repose(&self, pose: &Pose, tool: String, args: &str) -> PyResult<Task> {
        let (pose, args) = (pose.0.clone(), from_json(&tool, args)?);
        let work = move |rig: &model::Rig| {
            let (poser, reply) = api::repose(&rig.posed(&pose), &tool, args)?;
            Ok((poser.pose, poser.placed, reply))
        };
        Ok(Task::new(&self.0, work, |py, (pose, placed, reply)| {
            (Pose(pose), placed, to_python(py, &reply)?).into_bound_py_any(py)
        }))
    }

    fn mount<'py>(&self, py: Python<'py>, pose: &Pose, corners: Floats, args: &str) -> Moved<'py> {
        let (corners, args) = (points(&corners)?, from_json("give_weapon", args)?);
        moved(
            py,
            run(py, || poselab_core::grasp::mount(&self.0.posed(&pose.0), corners.as_chunks().0, args))?,
        )
    }

    fn scan(&self, clip: &Clip, tool: String, args: &str) -> PyResult<Task> {
        let (clip, args) = (clip.0.clone(), from_json(&tool, args)?);
        Ok(Task::new(&self.0, move |rig| api::on_clip(rig, &clip, &tool, args), into_python))
    }

    fn findings(
        &self,
        clip: &Clip,
        others: Vec<Ends>,
        between_frames: bool,
        earlier: Option<&Inspected>,
        forerunner: Option<&Forerunner>,
    ) -> Task {
        let forerunner = forerunner.and_then(|own| own.take_for(self));
        let (rig, clip, others) = (self.0.clone(), clip.0.clone(), clip_ends(others));
        let earlier = earlier.and_then(|earlier| earlier.on(self));
        let work = move |rig: &model::Rig| {
            Ok(api::findings(rig, clip, &others, between_frames, earlier.as_deref(), forerunner))
        };
        Task::new(&self.0, work, move |py, (reply, inspected)| {
            (to_python(py, &reply)?, Inspected(rig, Arc::new(inspected))).into_bound_py_any(py)
        })
    }

    fn rework(&self, clip: &Clip, tool: String, args: &str) -> PyResult<Task> {
        let (clip, args) = (clip.0.clone(), from_json(&tool, args)?);
        Ok(Task::new(&self.0, move |rig| api::rework(rig, &clip, &tool, args), reworked))
    }

    fn mend(
        &self,
        clips: Vec<PyRef<Clip>>,
        others: Vec<Vec<Ends>>,
        checked: Vec<Option<PyRef<Inspected>>>,
        asked: &str,
        options: &str,
    ) -> PyResult<Task> {
        let (asked, options) = (from_json("The mend", asked)?, from_json("The mend", options)?);
        let clips = Vec::from_iter(clips.iter().map(|clip| clip.0.clone()));
        let others = Vec::from_iter(others.into_iter().map(clip_ends));
        let checked = Vec::from_iter(checked.into_iter().map(|checked| checked?.on(self)));
        let work = move |rig: &model::Rig| {
            let each = clips.iter().zip(others).zip(&checked);
            let each = each.map(|((clip, others), checked)| (clip.as_ref(), others, checked.as_deref()));
            api::mend(rig, each.collect(), asked, options)
        };
        Ok(Task::new(&self.0, work, all_reworked))
    }

    #[getter]
    fn idle(&self) -> Pose {
        Pose(self.0.idle_as_drawn.clone())
    }

    #[getter]
    fn weapon_nodes(&self) -> Vec<usize> {
        self.0.weapon.iter().flat_map(|weapon| weapon.carriers.iter().copied()).chain(self.0.gun).collect()
    }

    fn vertices<'py>(&self, py: Python<'py>, pose: &Pose) -> Array<'py, f32> {
        point_array(py, &run(py, || Ok(self.0.posed(&pose.0).skinner().place_all()))?)
    }

    fn triangles<'py>(&self, py: Python<'py>, pose: &Pose, of_weapon: bool) -> Array<'py, u32> {
        array(py, drawing::triangles(&self.0, &pose.0, of_weapon).as_flattened().to_vec(), &[3])
    }

    fn depths<'py>(&self, py: Python<'py>, pose: &Pose) -> Array<'py, f32> {
        array(py, run(py, || Ok(drawing::depths(&self.0.posed(&pose.0))))?, &[])
    }

    fn lower_arms<'py>(&self, py: Python<'py>, hands_only: bool) -> Array<'py, bool> {
        array(py, drawing::lower_arms(&self.0, hands_only), &[])
    }

    fn seen_cuts<'py>(&self, py: Python<'py>, pose: &Pose, segments: Vec<String>) -> Array<'py, bool> {
        let (mask, width) = run(py, || Ok(drawing::seen_cuts(&self.0.posed(&pose.0), &segments)))?;
        array(py, mask, &[width])
    }

    fn picture<'py>(
        &self,
        py: Python<'py>,
        pose: &Pose,
        before: Option<&Pose>,
        width: u32,
        look: &str,
    ) -> Array<'py, f32> {
        let look = from_json("The look", look)?;
        let colours = run(py, || {
            let (before, weapon) =
                (before.map(|pose| self.0.posed(&pose.0)), drawing::triangles(&self.0, &pose.0, true));
            Ok(view::clay_picture(&self.0.posed(&pose.0), before.as_ref(), &weapon, width, &look))
        })?;
        array(py, colours.iter().flat_map(glam::Vec3::to_array).collect(), &[width as usize, 3])
    }

    fn sketch<'py>(&self, py: Python<'py>, pose: &Pose) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &run(py, || Ok(api::sketch(&self.0.posed(&pose.0))))?)
    }
}
