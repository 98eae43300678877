//! Where the rig is seen from.

use glam::{DAffine3, DMat3, DMat4, DVec2, DVec3, DVec4};
use poselab_core::{Error, Result};
use serde::Deserialize;

/// Blender's six views: a name, the way to the viewer, and up.
const AXES: [(&str, DVec3, DVec3); 6] = [
    ("front", DVec3::NEG_Y, DVec3::Z),
    ("back", DVec3::Y, DVec3::Z),
    ("right", DVec3::X, DVec3::Z),
    ("left", DVec3::NEG_X, DVec3::Z),
    ("top", DVec3::Z, DVec3::Y),
    ("bottom", DVec3::NEG_Z, DVec3::Y),
];

#[derive(Debug, Clone, Deserialize)]
#[serde(untagged)]
pub enum ViewChoice {
    /// One of the six, or `auto`.
    Named(String),
    Camera {
        name: String,
        columns: [[f64; 3]; 4],
        perspective: bool,
    },
}

#[derive(Debug, Clone)]
pub struct View {
    pub name: String,
    /// Columns: right, up, and toward the viewer.
    pub axes: DMat3,
    /// Where a perspective camera stands.
    pub eye: Option<DVec3>,
}

impl View {
    /// `lines` are the rig's limbs. `leftward` runs from its right side to its left, with that line's sense in
    /// the picture: above 0 if the subject faces the camera.
    pub fn choose(choice: &ViewChoice, lines: &[DVec3], leftward: Option<(DVec3, f64)>) -> Result<Self> {
        match choice {
            ViewChoice::Named(name) if name == "auto" => Ok(Self::showing_most(lines, leftward)),
            ViewChoice::Named(name) => {
                let known = ["auto"].into_iter().chain(AXES.map(|axis| axis.0));
                let index = AXES.iter().position(|axis| axis.0 == name);
                index.map(Self::along).ok_or_else(|| Error::unknown("view or camera", name, known))
            }
            ViewChoice::Camera { name, columns, perspective } => {
                let camera = DAffine3::from_cols_array_2d(columns);
                let back = camera.matrix3.z_axis.normalize();
                let right = camera.matrix3.y_axis.cross(back).normalize();
                let axes = DMat3::from_cols(right, back.cross(right), back);
                let view = Self { name: name.clone(), axes, eye: perspective.then_some(camera.translation) };
                axes.is_finite()
                    .then_some(view)
                    .ok_or_else(|| Error(format!("The camera '{name}' is scaled to 0.")))
            }
        }
    }

    fn along(index: usize) -> Self {
        let (name, back, up) = AXES[index];
        Self { name: name.to_owned(), axes: DMat3::from_cols(up.cross(back), up, back), eye: None }
    }

    /// The front, unless another axis shows clearly more of the limbs. A flat rig is seen from its usual side.
    fn showing_most(lines: &[DVec3], leftward: Option<(DVec3, f64)>) -> Self {
        const PREFERENCE: [(usize, f64); 3] = [(0, 1.0), (2, 0.85), (4, 0.7)];
        let is_flat =
            |index: usize| lines.iter().all(|line| line.normalize_or_zero().dot(AXES[index].1).abs() < 1e-3);
        if let Some(&(index, _)) = PREFERENCE.iter().find(|&&(index, _)| is_flat(index)) {
            return Self::along(index);
        }
        let shown = |&(index, weight): &(usize, f64)| {
            let all = lines.iter().copied().chain(leftward.map(|(line, _)| line));
            weight * all.map(|line| line.normalize_or_zero().reject_from(AXES[index].1).length()).sum::<f64>()
        };
        let (index, _) =
            PREFERENCE.into_iter().max_by(|a, b| shown(a).total_cmp(&shown(b))).unwrap_or_default();
        let right = Self::along(index).axes.x_axis;
        Self::along(index + usize::from(leftward.is_some_and(|(line, sense)| line.dot(right) * sense < 0.0)))
    }

    pub fn toward_viewer(&self) -> DVec3 {
        self.axes.z_axis
    }

    /// A world vector's parts to the right and up.
    pub fn flat(&self, vector: DVec3) -> DVec2 {
        DVec2::new(vector.dot(self.axes.x_axis), vector.dot(self.axes.y_axis))
    }

    pub fn in_world(&self, vector: DVec2) -> DVec3 {
        self.axes * vector.extend(0.0)
    }

    /// Where a point appears, at any scale, with y up. None behind a camera.
    pub fn project(&self, point: DVec3) -> Option<DVec2> {
        let (across, depth) = self.across_and_depth(point);
        (depth > 0.0).then(|| across / depth)
    }

    /// The way a line runs in the picture, even if it starts behind the camera as first-person arms do.
    pub fn direction(&self, [from, to]: [DVec3; 2]) -> DVec2 {
        let [(from, from_depth), (to, to_depth)] = [from, to].map(|point| self.across_and_depth(point));
        to * from_depth - from * to_depth
    }

    /// The point that appears at `at`, as far from the viewer as `beside`.
    pub fn unproject(&self, at: DVec2, beside: DVec3) -> DVec3 {
        let (across, depth) = self.across_and_depth(beside);
        beside + self.in_world(at * depth - across)
    }

    /// [`Self::project`] as a matrix. Its z grows toward the viewer, about as fast as x and y do at `beside`.
    pub fn matrix(&self, beside: DVec3) -> DMat4 {
        let to_view =
            DMat4::from_mat3(self.axes.transpose()) * DMat4::from_translation(-self.eye.unwrap_or_default());
        let lens =
            DMat4::from_cols(DVec4::X, DVec4::Y, DVec4::NEG_W, DVec4::Z * self.across_and_depth(beside).1);
        if self.eye.is_some() { lens * to_view } else { to_view }
    }

    fn across_and_depth(&self, point: DVec3) -> (DVec2, f64) {
        match self.eye {
            Some(eye) => (self.flat(point - eye), (eye - point).dot(self.toward_viewer())),
            None => (self.flat(point), 1.0),
        }
    }
}
