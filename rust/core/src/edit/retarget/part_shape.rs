//! What a moving part does, and how it lies in its weapon.

use crate::detect::Words;
use crate::geometry::Bounds;
use crate::math::{rotation_of, square_or_any};
use crate::measure::silhouette::Face;
use crate::model::{Posed, Weapon};
use glam::{Affine3A, Mat3, Quat, Vec3};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Magazine,
    /// A slide, a bolt, a pump or a charging handle.
    Action,
    Trigger,
    /// The button or lever that frees the magazine.
    Release,
}

/// Sizes in cm that tell a magazine or a slide from a button.
const LARGE_CM: f32 = 6.0;

pub struct PartShape {
    pub kind: Option<Kind>,
    pub is_named_so: bool,
    /// From its own space to lab space at idle. Y is along the barrel; a magazine's Z is up its well, from its top.
    pub frame: Affine3A,
    /// These two are in its own space.
    faces: Vec<Face>,
    pub bounds: Bounds,
    /// How far a magazine has to slide to be out of its well.
    pub seated_cm: f32,
}

/// The bounds of the cut at a height.
fn section(faces: &[Face], height: f32) -> Bounds {
    let edges = faces.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]);
    let crossing = edges.filter(|(from, to)| (from.z < height) != (to.z < height));
    Bounds::of(crossing.map(|(from, to)| from.lerp(to, (height - from.z) / (to.z - from.z))))
}

fn within(frame: Affine3A, faces: &[Face]) -> (Vec<Face>, Bounds) {
    let undo = frame.inverse();
    let faces = Vec::from_iter(faces.iter().map(|face| face.map(|corner| undo.transform_point3(corner))));
    let bounds = Bounds::of(faces.iter().flatten().copied());
    (faces, bounds)
}

fn kind_by_name(name: &str, size: Vec3) -> Option<Kind> {
    let (words, is_large) = (Words::of(name), size.max_element() > LARGE_CM);
    let kinds = [
        (Kind::Release, words.mention("release") || words.mention("magazine") && !is_large),
        (Kind::Magazine, words.mention("magazine")),
        (Kind::Action, words.mention("action")),
        (Kind::Trigger, words.mention("trigger")),
    ];
    kinds.into_iter().find_map(|(kind, is)| is.then_some(kind))
}

impl PartShape {
    /// `axes` are the weapon's right, barrel and up, and `body` is the bounds of its body in those.
    pub fn new(idle: &Posed, weapon: &Weapon, part: usize, axes: Mat3, body: Bounds) -> Option<Self> {
        let in_lab = weapon.faces_at_idle(Some(part));
        let (faces, bounds) = within(Affine3A::from_mat3(axes), &in_lab);
        let size = Some(bounds.size()).filter(|size| size.max_element() > 0.0)?;
        let is_high = bounds.centre().z > body.centre().z;
        let by_shape = match size.max_position() {
            _ if size.max_element() < LARGE_CM || body.distance(bounds.centre()) > size.max_element() => None,
            1 if is_high => Some(Kind::Action),
            _ if size.z > LARGE_CM && !is_high => Some(Kind::Magazine),
            _ => None,
        };
        let named = kind_by_name(&weapon.parts[part].name, size);
        let kind = named.or(by_shape);
        let middle = |below_top: f32| section(&faces, bounds.max.z - below_top * size.z).centre();
        let up = (middle(0.15) - middle(0.45)).with_x(0.0).normalize_or(Vec3::Z);
        let (origin, up) = match kind {
            Some(Kind::Magazine) if middle(0.15).is_finite() => {
                (middle(0.15) + up * 0.15 * size.z / up.z, up)
            }
            Some(Kind::Trigger) => (bounds.centre().with_z(bounds.max.z), Vec3::Z),
            _ => (bounds.centre(), Vec3::Z),
        };
        let own = Mat3::from_cols(Vec3::X, square_or_any(Vec3::Y, up), up);
        let frame = Affine3A::from_mat3(axes) * Affine3A::from_mat3_translation(own, origin);
        let (faces, bounds) = within(frame, &in_lab);
        let mut shape = Self { kind, is_named_so: named.is_some(), frame, faces, bounds, seated_cm: 0.0 };
        shape.seated_cm = if kind == Some(Kind::Magazine) { shape.depth_in_well(idle) } else { 0.0 };
        Some(shape)
    }

    /// As far down as the body lies against both its flanks.
    fn depth_in_well(&self, idle: &Posed) -> f32 {
        const STEP_CM: f32 = 0.5;
        const WALL_CM: f32 = 0.8;
        let body = Vec::from_iter(idle.weapon().pieces.iter().filter(|piece| piece.part.is_none()));
        let is_in_well = |depth: &f32| {
            let cut = section(&self.faces, -depth);
            let is_walled = |right: f32| {
                let flank = self.frame.transform_point3(cut.centre().with_x(right));
                body.iter().any(|piece| {
                    piece.shape.solid.touch(piece.from_lab.transform_point3(flank), WALL_CM).is_some()
                })
            };
            cut.centre().is_finite() && is_walled(cut.min.x) && is_walled(cut.max.x)
        };
        let depths = (1..=(self.bounds.size().z / STEP_CM) as u32).map(|step| step as f32 * STEP_CM);
        depths.filter(is_in_well).fold(STEP_CM, f32::max)
    }

    pub fn distance(&self, at_idle: Vec3) -> f32 {
        self.bounds.distance(self.frame.inverse().transform_point3(at_idle))
    }

    pub fn turn_to(&self, other: &Self) -> Quat {
        rotation_of(other.frame.matrix3) * rotation_of(self.frame.matrix3).conjugate()
    }

    /// The point by another part that is like this one by this, both in lab space at idle. A hand keeps its distance
    /// from the surface, and on a longer magazine from the base.
    pub fn like_point(&self, other: &Self, point: Vec3) -> Vec3 {
        let own = self.frame.inverse().transform_point3(point);
        let (mut from, mut to) = (self.bounds, other.bounds);
        if self.kind == Some(Kind::Magazine) {
            to.max.z = to.max.z.min(to.min.z + from.size().z);
            let share = ((own.z - from.min.z) / from.size().z).clamp(0.1, 0.9);
            for (shape, bounds) in [(self, &mut from), (other, &mut to)] {
                let cut = section(&shape.faces, bounds.min.z + share * bounds.size().z);
                if cut.centre().is_finite() {
                    *bounds = Bounds { min: cut.min.with_z(bounds.min.z), max: cut.max.with_z(bounds.max.z) };
                }
            }
        }
        let share = ((own - from.centre()) / from.size().max(Vec3::splat(1e-3)))
            .clamp(Vec3::splat(-0.5), Vec3::splat(0.5));
        let [from, to] = [from, to].map(|bounds| bounds.centre() + share * bounds.size());
        other.frame.transform_point3(own + to - from)
    }
}
