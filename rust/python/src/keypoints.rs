//! Keypoint sequences, and the armatures that they drive.

use crate::bridge::{Array, Floats, PoseLabError, array, from_json, pose, refusal, run, to_python};
use glam::{Affine3A, DAffine3, DVec2};
use numpy::{PyReadonlyArrayDyn, PyUntypedArrayMethods};
use poselab_core::model::Skeleton;
use poselab_keypoints::map::Map;
use poselab_keypoints::retarget::binding::Binding;
use poselab_keypoints::retarget::switches::Shown;
use poselab_keypoints::retarget::{IdleTrack, Retarget};
use poselab_keypoints::sequence::Sequence;
use poselab_keypoints::{clean, compare, figure, points, projection, propose, read, rigc};
use pyo3::prelude::*;
use serde_json::{Value, json};

type Plain<'py> = PyResult<Bound<'py, PyAny>>;

fn value(text: &str) -> PyResult<Value> {
    serde_json::from_str(text)
        .map_err(|error| PoseLabError::new_err(format!("Cannot read the JSON: {error}.")))
}

fn matrices(columns: &Floats) -> PyResult<Vec<DAffine3>> {
    Ok(pose(columns)?.nodes.iter().map(Affine3A::as_daffine3).collect())
}

#[pyclass(frozen, module = "poselab._core")]
pub struct Keypoints(Sequence);

#[pymethods]
impl Keypoints {
    #[staticmethod]
    fn from_files(py: Python<'_>, files: Vec<(String, String)>, options: &str) -> PyResult<Self> {
        let options = from_json("An argument", options)?;
        let files =
            files.into_iter().map(|(name, text)| Ok((name, value(&text)?))).collect::<PyResult<_>>()?;
        run(py, || read::from_files(files, &options).map(Self))
    }

    #[staticmethod]
    fn from_array(py: Python<'_>, joints: PyReadonlyArrayDyn<f64>, options: &str) -> PyResult<Self> {
        let (values, shape, options) =
            (joints.as_slice()?, joints.shape(), from_json("An argument", options)?);
        run(py, || read::from_array(values, shape, &options).map(Self))
    }

    #[staticmethod]
    fn joint_names() -> Vec<&'static str> {
        points::NAMES[..points::JOINTS].to_vec()
    }

    fn header<'py>(&self, py: Python<'py>) -> Plain<'py> {
        let Sequence { size, source, person, cleaned, .. } = &self.0;
        to_python(py, &json!({"size": size, "source": source, "person": person, "cleaned": cleaned}))
    }

    fn times<'py>(&self, py: Python<'py>) -> Array<'py, f64> {
        array(py, self.0.times.clone(), &[])
    }

    fn joints<'py>(&self, py: Python<'py>) -> Array<'py, f64> {
        let rows = self.0.bodies.as_flattened().iter().flat_map(|joint| {
            joint.at.unwrap_or(DVec2::NAN).extend(joint.score.unwrap_or(f64::NAN)).to_array()
        });
        array(py, rows.collect(), &[points::JOINTS, 3])
    }

    fn to_json(&self, py: Python<'_>) -> PyResult<String> {
        run(py, || Ok(self.0.to_json().to_string()))
    }

    fn clean<'py>(&self, py: Python<'py>, options: &str) -> PyResult<(Option<Self>, Bound<'py, PyAny>)> {
        let options = from_json("An argument", options)?;
        match run(py, || Ok(clean::clean(&self.0, &options)))? {
            Ok((cleaned, lines)) => Ok((Some(Self(cleaned)), to_python(py, &json!(lines))?)),
            Err(refusals) => Ok((None, to_python(py, &json!(refusals))?)),
        }
    }

    fn compare<'py>(&self, py: Python<'py>, render: &Self, mapping: &str, is_detected: bool) -> Plain<'py> {
        let map = Map::read(value(mapping)?);
        let report = run(py, || compare::compare(&self.0, &render.0, &map, is_detected))?;
        let lines: Vec<_> = report["findings"].as_array().into_iter().flatten().map(compare::line).collect();
        to_python(
            py,
            &json!({"report": report, "lines": lines, "refusals": map.refusals, "warnings": map.warnings}),
        )
    }
}

#[pyclass(frozen, module = "poselab._core")]
pub struct Figure(figure::Figure);

impl Figure {
    fn bind(&self, reference: &Keypoints, mapping: &str, view: &str) -> PyResult<(Map, Binding)> {
        let map = Map::read(value(mapping)?);
        let binding =
            Binding::new(&self.0, &map, &reference.0, &from_json("view", view)?).map_err(refusal)?;
        Ok((map, binding))
    }
}

#[pymethods]
impl Figure {
    #[new]
    fn new(nodes: &str, world: Floats, basis: Floats, details: &str) -> PyResult<Self> {
        let skeleton = Skeleton::new(from_json("nodes", nodes)?, pose(&world)?).map_err(refusal)?;
        let details = from_json("The armature", details)?;
        figure::Figure::new(skeleton, matrices(&world)?, matrices(&basis)?, details)
            .map(Self)
            .map_err(refusal)
    }

    fn propose<'py>(&self, py: Python<'py>, sequence: Option<&Keypoints>, min_score: f64) -> Plain<'py> {
        to_python(py, &run(py, || propose::propose(&self.0, sequence.map(|own| &own.0), min_score))?)
    }

    fn retarget(
        &self,
        py: Python<'_>,
        sequence: &Keypoints,
        mapping: &str,
        options: &str,
    ) -> PyResult<Drive> {
        let (map, options) = (value(mapping)?, from_json("An argument", options)?);
        run(py, || Retarget::new(self.0.clone(), &sequence.0, Map::read(map), options).map(Drive))
    }

    fn watched<'py>(&self, py: Python<'py>, reference: &Keypoints, mapping: &str, view: &str) -> Plain<'py> {
        let (map, Binding { watched, refusals, .. }) = self.bind(reference, mapping, view)?;
        let refusals = [map.refusals, refusals].concat();
        to_python(py, &json!([watched, refusals]))
    }

    fn lay_over<'py>(
        &self,
        py: Python<'py>,
        reference: &Keypoints,
        mapping: &str,
        view: &str,
    ) -> Array<'py, f32> {
        let (map, binding) = self.bind(reference, mapping, view)?;
        let places = run(py, || Ok(projection::lay_over(&self.0, &map, &binding, &reference.0)))?;
        array(py, places.iter().flat_map(|place| place.as_vec3().to_array()).collect(), &[points::JOINTS, 3])
    }

    fn project(
        &self,
        py: Python<'_>,
        reference: &Keypoints,
        mapping: &str,
        view: &str,
        posed: Floats,
    ) -> PyResult<(Keypoints, [[f64; 4]; 4])> {
        let ((map, binding), posed) = (self.bind(reference, mapping, view)?, matrices(&posed)?);
        let (seen, to_picture) =
            run(py, || projection::project(&self.0, &map, &binding, &reference.0, &posed))?;
        Ok((Keypoints(seen), to_picture.to_cols_array_2d()))
    }
}

#[pyclass(module = "poselab._core")]
pub struct Drive(Retarget);

#[pymethods]
impl Drive {
    fn outline<'py>(&self, py: Python<'py>) -> Plain<'py> {
        let drive = &self.0;
        let shown = |&(time, shown): &(f64, Shown)| match shown {
            Shown::Setup => json!([time, true]),
            Shown::Nothing => json!([time, false]),
            Shown::Drawing(drawing) => json!([time, drawing]),
        };
        let slots = drive.switches.slot_keys(&drive.map, &drive.times);
        let slots = slots.iter().map(|(&slot, keys)| (slot, Value::from_iter(keys.iter().map(shown))));
        let outline = json!({
            "refusals": drive.log.refusals,
            "warnings": drive.map.warnings,
            "times": drive.times,
            "watched": drive.binding.watched,
            "moved": drive.moved(),
            "slots": Value::from_iter(slots),
        });
        to_python(py, &outline)
    }

    fn bases<'py>(&self, py: Python<'py>) -> Array<'py, f32> {
        let columns = |basis: DAffine3| glam::DMat4::from(basis).as_mat4().to_cols_array();
        let values = run(py, || {
            Ok(self.0.moved().into_iter().flat_map(|bone| self.0.bases(bone)).flat_map(columns).collect())
        })?;
        array(py, values, &[self.0.times.len(), 4, 4])
    }

    fn location_tolerance(&self, degrees: f64) -> f64 {
        let axes = self.0.binding.root.map(|root| self.0.figure.location_axes(root.bone));
        self.0.origin_tolerance(degrees) / axes.map_or(1.0, |axes| axes.determinant().abs().cbrt())
    }

    fn verify<'py>(&self, py: Python<'py>, posed: Floats, degrees: f64) -> Plain<'py> {
        let posed = matrices(&posed)?;
        to_python(py, &json!(run(py, || self.0.verify(&posed, degrees))?))
    }

    fn correct(&mut self, py: Python<'_>, posed: Floats) -> PyResult<()> {
        let posed = matrices(&posed)?;
        run(py, || self.0.correct(&posed))
    }

    fn thin(&mut self, py: Python<'_>, degrees: f64) -> PyResult<()> {
        run(py, || {
            self.0.thin(degrees);
            Ok(())
        })
    }

    fn sort_idle(&mut self, idle: &str, tracks: &str, carry: bool) -> PyResult<Vec<bool>> {
        let tracks: Vec<IdleTrack> = from_json("The idle animation", tracks)?;
        Ok(self.0.sort_idle(idle, &tracks, carry))
    }

    fn report<'py>(&self, py: Python<'py>) -> Plain<'py> {
        to_python(py, &self.0.report())
    }
}

#[pyclass(frozen, module = "poselab._core")]
pub struct FlatRig(rigc::Rig, Option<Value>);

#[pymethods]
impl FlatRig {
    #[new]
    fn new(source: &str, rig: &str, motion: Option<&str>) -> PyResult<Self> {
        Ok(Self(rigc::Rig::read(source, value(rig)?).map_err(refusal)?, motion.map(value).transpose()?))
    }

    fn gate<'py>(&self, py: Python<'py>) -> Plain<'py> {
        to_python(py, &json!(self.0.gate(self.1.as_ref())))
    }

    fn plan<'py>(&self, py: Python<'py>) -> Plain<'py> {
        to_python(py, &self.0.plan())
    }

    fn motion<'py>(
        &self,
        py: Python<'py>,
        name: &str,
        drive: &Drive,
        idle: &str,
        carried: Vec<bool>,
    ) -> Plain<'py> {
        let written = run(py, || Ok(self.0.motion_with(self.1.clone(), name, &drive.0, (idle, &carried))))?;
        to_python(
            py,
            &written
                .map_or_else(|refusals| json!([null, refusals]), |motion| json!([motion.to_string(), []])),
        )
    }
}
