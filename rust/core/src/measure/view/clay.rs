//! The eye's picture as lit clay, for movies. It needs no GPU.

use super::depth_image::{DepthImage, Window};
use crate::geometry::Triangle;
use crate::model::Posed;
use glam::Vec3;
use rayon::prelude::*;
use serde::Deserialize;

const OVERSAMPLING: usize = 2;

/// Colours are linear.
#[derive(Debug, Deserialize)]
pub struct Look {
    /// Towards each (right, up and ahead of the eye), and its colour.
    lamps: Vec<[Vec3; 2]>,
    ambient: f32,
    headlamp: f32,
    sheen: f32,
    arms: Vec3,
    weapon: Vec3,
    /// At the top and at the bottom.
    backdrop: [Vec3; 2],
    /// The colour of skin that has moved, and the distances over which it comes in.
    moved: Vec3,
    moved_cm: [f32; 2],
}

struct Face {
    corners: [Vec3; 3],
    normals: [Vec3; 3],
    colours: [Vec3; 3],
}

/// Linear colours, row by row. `before` is the pose from which skin counts as moved.
pub fn clay_picture(
    posed: &Posed,
    before: Option<&Posed>,
    weapon: &[Triangle],
    width: u32,
    look: &Look,
) -> Vec<Vec3> {
    let (eye, faces) = (posed.eye(), faces(posed, before, weapon, look));
    let window = Window::screen(&eye, width * OVERSAMPLING as u32);
    let image = DepthImage::new(window).with_triangles(faces.iter().map(|face| face.corners));
    let lamps = look.lamps.iter().map(|&[to, colour]| [eye.turn * Vec3::new(to.x, to.z, to.y), colour]);
    let (lamps, width, height) =
        (Vec::from_iter(lamps), width as usize, window.size.y as usize / OVERSAMPLING);
    let sample = |column: usize, row: usize| {
        let pixel = row * window.size.x as usize + column;
        let Some(face) = image.tag(pixel) else {
            return look.backdrop[0].lerp(look.backdrop[1], row as f32 / window.size.y as f32);
        };
        let point = image.point(pixel);
        faces[face as usize].lit(point, (eye.position - point).normalize_or_zero(), &lamps, look)
    };
    let mean = |pixel: usize| {
        let (column, row) = (pixel % width * OVERSAMPLING, pixel / width * OVERSAMPLING);
        let samples =
            (0..OVERSAMPLING.pow(2)).map(|at| sample(column + at % OVERSAMPLING, row + at / OVERSAMPLING));
        samples.sum::<Vec3>() / OVERSAMPLING.pow(2) as f32
    };
    (0..width * height).into_par_iter().map(mean).collect()
}

/// Skin is smooth, and the weapon faceted.
fn faces(posed: &Posed, before: Option<&Posed>, weapon: &[Triangle], look: &Look) -> Vec<Face> {
    let area = |[a, b, c]: [Vec3; 3]| (b - a).cross(c - a);
    let (skin, triangles) = (posed.drawn_skin(), &posed.rig.skin.triangles);
    let mut normals = vec![Vec3::ZERO; skin.len()];
    for triangle in triangles {
        let own = area(triangle.map(|point| skin[point as usize]));
        triangle.iter().for_each(|&point| normals[point as usize] += own);
    }
    let colour = |point: usize| {
        let cm = before.map_or(0.0, |before| before.drawn_skin()[point].distance(skin[point]));
        let [least, full] = look.moved_cm;
        look.arms.lerp(look.moved, ((cm - least) / (full - least)).clamp(0.0, 1.0))
    };
    let of_skin =
        triangles.iter().enumerate().filter(|(index, _)| !posed.hides_skin(*index)).map(|(_, triangle)| {
            let points = triangle.map(|point| point as usize);
            let normals = points.map(|point| normals[point].normalize_or_zero());
            Face { corners: points.map(|point| skin[point]), normals, colours: points.map(colour) }
        });
    let vertices = posed.skinner().place_all();
    let of_weapon = weapon.iter().map(|triangle| {
        let corners = triangle.map(|vertex| vertices[vertex as usize]);
        Face { corners, normals: [area(corners); 3], colours: [look.weapon; 3] }
    });
    of_skin.chain(of_weapon).collect()
}

impl Face {
    fn lit(&self, point: Vec3, to_eye: Vec3, lamps: &[[Vec3; 2]], look: &Look) -> Vec3 {
        let [a, b, c] = self.corners.map(|corner| corner - point);
        let areas = Vec3::new(b.cross(c).length(), c.cross(a).length(), a.cross(b).length()) + 1e-12;
        let blend = |[a, b, c]: [Vec3; 3]| (a * areas.x + b * areas.y + c * areas.z) / areas.element_sum();
        // Winding cannot be trusted, so the side that the eye sees is lit.
        let normal = blend(self.normals).normalize_or(to_eye) * (b - a).cross(c - a).dot(to_eye).signum();
        let facing = normal.dot(to_eye).max(0.0);
        let (mut light, mut sheen) = (Vec3::splat(look.ambient + look.headlamp * facing), 0.0);
        for &[towards, colour] in lamps {
            let share = normal.dot(towards).clamp(0.0, 1.0);
            (light, sheen) = (light + colour * share, sheen + share.powi(4));
        }
        // A darker rim parts one finger from the next.
        blend(self.colours) * light * (0.55 + 0.45 * facing.sqrt()) + look.sheen * sheen
    }
}
