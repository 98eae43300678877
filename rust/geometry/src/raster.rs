//! Filling triangles into a depth buffer: four rows, and then four pixels, in each SIMD step.

use crate::{Wide, lanes};
use glam::{UVec2, Vec3A, Vec4, vec4};

const STEPS: Vec4 = vec4(0.0, 1.0, 2.0, 3.0);

/// Corners are a column, a row and a closeness, with the centres of pixels at whole numbers.
pub struct Raster {
    size: UVec2,
    /// 1 / depth, which runs evenly across a triangle. It is 0 where nothing is drawn.
    closeness: Vec<f32>,
    /// The bits of a `u32`, so that one mask selects both.
    tags: Vec<f32>,
}

impl Raster {
    pub fn new(size: UVec2) -> Self {
        // A step that starts on the last pixel reaches three past it.
        let padded = size.element_product() as usize + 3;
        Self { size, closeness: vec![0.0; padded], tags: vec![0.0; padded] }
    }

    #[inline]
    pub fn closeness(&self, pixel: usize) -> f32 {
        self.closeness[pixel]
    }

    #[inline]
    pub fn tag(&self, pixel: usize) -> u32 {
        self.tags[pixel].to_bits()
    }

    /// The lanes whose rectangle holds the centre of a pixel.
    #[inline]
    pub fn may_cover(&self, min: Wide, max: Wide) -> u32 {
        let size = self.size.as_vec2();
        let spans = |min: Vec4, max: Vec4, most: f32| round_up(min, most).cmplt(max.min(Vec4::splat(most)));
        (spans(min.x, max.x, size.x) & spans(min.y, max.y, size.y)).bitmask()
    }

    /// Draws the pixels whose centres a triangle covers.
    #[inline]
    pub fn fill(&mut self, [a, b, c]: [Vec3A; 3], tag: u32) {
        let size = self.size.as_vec2();
        let (low, high) = (a.min(b).min(c), a.max(b).max(c));
        let first = low.max(Vec3A::ZERO).min((size, 0.0).into()).ceil();
        let end = high.min((size, 0.0).into());
        if first.cmplt(end).bitmask() & 0b11 != 0b11 {
            return;
        }
        let ordered = |a: Vec3A, b: Vec3A| {
            let is_swapped = Vec3A::splat(a.y).cmpgt(Vec3A::splat(b.y));
            (Vec3A::select(is_swapped, b, a), Vec3A::select(is_swapped, a, b))
        };
        let (a, b) = ordered(a, b);
        let (b, bottom) = ordered(b, c);
        let (top, middle) = ordered(a, b);
        let (top, middle, bottom) =
            (Wide::splat(top.into()), Wide::splat(middle.into()), Wide::splat(bottom.into()));

        let mut row = first.y as usize;
        let mut rows = Vec4::splat(first.y) + STEPS;
        while rows.x < end.y {
            // Always from an edge's upper end, so that two triangles agree on the edge they share.
            let on_edge = |from: Wide, to: Wide| from + (to - from) * ((rows - from.y) / (to.y - from.y));
            let is_upper = rows.cmplt(middle.y);
            let long = on_edge(top, bottom);
            let short = on_edge(Wide::select(is_upper, top, middle), Wide::select(is_upper, middle, bottom));
            let is_left = long.x.cmplt(short.x);
            let (left, right) = (Wide::select(is_left, long, short), Wide::select(is_left, short, long));
            let columns = round_up(left.x, size.x);
            let lengths = right.x.min(Vec4::splat(size.x)) - columns;
            let slopes = (right.z - left.z) / (right.x - left.x);
            let starts = left.z + slopes * (columns - left.x);
            for lane in lanes((lengths.cmpgt(Vec4::ZERO) & rows.cmplt(Vec4::splat(end.y))).bitmask()) {
                let pixel = (row + lane) * self.size.x as usize + columns[lane] as i32 as usize;
                self.fill_span(pixel, lengths[lane], starts[lane], slopes[lane], tag);
            }
            (row, rows) = (row + 4, rows + 4.0);
        }
    }

    #[inline]
    fn fill_span(&mut self, mut pixel: usize, length: f32, start: f32, slope: f32, tag: u32) {
        let (mut steps, tag) = (STEPS, Vec4::splat(f32::from_bits(tag)));
        while steps.x < length {
            let (closest, tags) = (&mut self.closeness[pixel..pixel + 4], &mut self.tags[pixel..pixel + 4]);
            let (before, now) = (Vec4::from_slice(closest), start + slope * steps);
            let is_nearer = now.cmpgt(before) & steps.cmplt(Vec4::splat(length));
            Vec4::select(is_nearer, now, before).write_to_slice(closest);
            Vec4::select(is_nearer, tag, Vec4::from_slice(tags)).write_to_slice(tags);
            (pixel, steps) = (pixel + 4, steps + 4.0);
        }
    }
}

/// The first whole numbers at or above `values`, kept within 0 to `most`.
#[inline]
fn round_up(values: Vec4, most: f32) -> Vec4 {
    values.max(Vec4::ZERO).min(Vec4::splat(most)).ceil()
}
