//! The pixels in which skin and weapon are seen to cut through each other.
//!
//! What the eye notices is a seam: a line along which the two surfaces swap places at one depth. Where one
//! merely passes behind the other, the depth jumps. A stretch of seam counts if the surface that dives under
//! there goes on to be buried deeper than flesh would give, and its pixels are those within a narrow band.

use super::depth_image::{Area, DepthImage, Window};
use crate::math::{least_by, mean};
use crate::model::{Posed, Segment, Segments};
use glam::{IVec3, UVec2, Vec3};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

const SCREEN_WIDTH: u32 = 1920;
/// A first look at this fraction of the resolution finds the part of the screen worth drawing in full.
const COARSE: u32 = 6;
/// Skin may press in this far, as flesh gives.
pub const GIVE_CM: f32 = 0.2;
/// The band on each side of a seam that is counted.
const BAND_CM: f32 = 0.4;
/// How far from a seam the buried surface is followed.
const FOLLOW_CM: f32 = 1.5;
/// A seam is judged in stretches of about this length.
const STRETCH_CM: f32 = 1.0;

#[derive(Debug, Clone)]
pub struct Cuts {
    pub screen: UVec2,
    pub pixels: Vec<CutPixel>,
}

#[derive(Debug, Clone, Copy)]
pub struct CutPixel {
    /// Column and row, from the top left.
    pub place: UVec2,
    pub segment: Segment,
    /// The point of the seam that the pixel lies beside.
    pub seam: Vec3,
    /// The point of whichever surface is behind the other there.
    pub hidden: Vec3,
    pub is_skin_hidden: bool,
}

impl Cuts {
    pub fn on(&self, segments: Segments) -> impl Iterator<Item = &CutPixel> {
        self.pixels.iter().filter(move |pixel| segments.contains(pixel.segment))
    }

    pub fn count(&self, segments: Segments) -> usize {
        self.on(segments).count()
    }

    /// The point of a seam that is nearest to the middle of what is seen of these segments' cuts.
    pub fn centre(&self, segments: Segments) -> Option<Vec3> {
        let seams = || self.on(segments).map(|pixel| pixel.seam);
        let middle = mean(seams())?;
        least_by(seams(), |seam| seam.distance_squared(middle))
    }
}

/// The cuts on these segments. Only the screen round them is drawn.
pub fn seen_clipping(posed: &Posed, segments: Segments) -> Cuts {
    cuts_within(posed, segments, BAND_CM)
}

/// The same, as far from their seams as the buried surface is followed.
pub fn under_cuts(posed: &Posed, segments: Segments) -> Vec<CutPixel> {
    cuts_within(posed, segments, FOLLOW_CM).pixels
}

fn cuts_within(posed: &Posed, segments: Segments, band_cm: f32) -> Cuts {
    let [screen, small] = [1, COARSE].map(|fraction| Window::screen(&posed.eye(), SCREEN_WIDTH / fraction));
    let arms = posed.sides().filter_map(|side| {
        let own = Some(segments & Segments::of_side(side)).filter(|own| !own.is_empty())?;
        Some((own, small.area_round(posed.skin(side).points_round(own), BAND_CM)?))
    });
    let busy = joined(arms).filter_map(|(own, around)| Some((own, busy_area(posed, &small, around)?)));
    let mut pixels = Vec::new();
    for (own, area) in joined(busy) {
        let found = Layers::new(posed, screen.part(area)).cut_pixels(posed, band_cm).into_iter();
        let found = found.filter(|pixel| own.contains(pixel.segment));
        pixels.extend(found.map(|pixel| CutPixel { place: area.corner + pixel.place, ..pixel }));
    }
    Cuts { screen: screen.size, pixels }
}

/// Both arms' areas as one, where that is less to draw.
fn joined(mut areas: impl Iterator<Item = (Segments, Area)>) -> impl Iterator<Item = (Segments, Area)> {
    let pair = [areas.next(), areas.next()];
    let pixels = |area: Area| area.size.element_product();
    let pair = match pair {
        [Some((left, a)), Some((right, b))] if pixels(a.with(b)) <= pixels(a) + pixels(b) => {
            [Some((left | right, a.with(b))), None]
        }
        _ => pair,
    };
    pair.into_iter().flatten()
}

/// Where, of an area of the small screen, skin and weapon are drawn at nearly one depth. It is in full-size pixels.
fn busy_area(posed: &Posed, small: &Window, around: Area) -> Option<Area> {
    const MARGIN: u32 = 6 * COARSE;
    let layers = Layers::new(posed, small.part(around));
    let window = layers.skin.window;
    let close = (0..window.pixels()).filter(|&pixel| layers.has_both(pixel) && layers.gap(pixel).abs() < 0.8);
    let places = close.map(|pixel| (around.corner + window.place_of(pixel)) * COARSE);
    let (low, high) = places.map(|place| (place, place)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
    let (corner, screen) =
        (low.saturating_sub(UVec2::splat(MARGIN)), Window::screen(&posed.eye(), SCREEN_WIDTH));
    Some(Area { corner, size: (high + MARGIN).min(screen.size) - corner, far_cm: around.far_cm + FOLLOW_CM })
}

struct Layers {
    skin: DepthImage,
    weapon: DepthImage,
}

/// A pixel reached from a seam.
struct Reached {
    pixel: usize,
    seam: Vec3,
    stretch: usize,
}

impl Layers {
    fn new(posed: &Posed, window: Window) -> Self {
        Self {
            skin: DepthImage::new(window).with_skin(posed),
            weapon: DepthImage::new(window).with_weapon(posed),
        }
    }

    #[inline]
    fn has_both(&self, pixel: usize) -> bool {
        self.skin.is_drawn(pixel) && self.weapon.is_drawn(pixel)
    }

    /// How far the skin is behind the weapon.
    #[inline]
    fn gap(&self, pixel: usize) -> f32 {
        self.skin.depth(pixel) - self.weapon.depth(pixel)
    }

    /// The point of whichever surface is behind.
    fn hidden_point(&self, pixel: usize) -> Vec3 {
        if self.gap(pixel) > 0.0 { self.skin.point(pixel) } else { self.weapon.point(pixel) }
    }

    fn neighbours(&self, pixel: usize) -> impl Iterator<Item = usize> {
        let (width, pixels) = (self.skin.window.size.x as usize, self.skin.window.pixels());
        let column = pixel % width;
        let around = [
            (column > 0).then(|| pixel - 1),
            (column + 1 < width).then_some(pixel + 1),
            pixel.checked_sub(width),
            Some(pixel + width),
        ];
        around.into_iter().flatten().filter(move |&other| other < pixels && self.has_both(other))
    }

    fn is_on_seam(&self, pixel: usize) -> bool {
        // Neither surface may jump between the two pixels. A few pixels' worth of depth allows for slope.
        let (gap, smooth) = (self.gap(pixel), self.skin.depth(pixel) * 0.006);
        gap.abs() < 2.0 * smooth
            && self.neighbours(pixel).any(|other| {
                let steps =
                    [&self.skin, &self.weapon].map(|layer| (layer.depth(other) - layer.depth(pixel)).abs());
                (self.gap(other) > 0.0) != (gap > 0.0) && steps[0].max(steps[1]) < smooth
            })
    }

    fn is_buried(&self, posed: &Posed, pixel: usize, segment: Segment) -> bool {
        let point = self.hidden_point(pixel);
        let exit = if self.gap(pixel) > 0.0 {
            posed.weapon().touch(point, 0.0)
        } else {
            posed.skin(segment.side).volume().exit(point)
        };
        exit.is_some_and(|exit| -exit.distance > GIVE_CM)
    }

    fn cut_pixels(&self, posed: &Posed, band_cm: f32) -> Vec<CutPixel> {
        let (window, skin) = (self.skin.window, &posed.rig.skin);
        let segment_at =
            |pixel: usize| skin.segments[skin.triangles[self.skin.tag(pixel)? as usize][0] as usize];
        let mut stretches: FxHashMap<IVec3, usize> = FxHashMap::default();
        let (mut queue, mut visited) = (VecDeque::new(), vec![false; window.pixels()]);
        for pixel in (0..window.pixels()).filter(|&pixel| self.has_both(pixel) && self.is_on_seam(pixel)) {
            let (seam, next) = (self.skin.point(pixel), stretches.len());
            let stretch = *stretches.entry((seam / STRETCH_CM).floor().as_ivec3()).or_insert(next);
            visited[pixel] = true;
            queue.push_back(Reached { pixel, seam, stretch });
        }
        let (mut is_deep, mut band) = (vec![false; stretches.len()], Vec::new());
        while let Some(Reached { pixel, seam, stretch }) = queue.pop_front() {
            let Some(segment) = segment_at(pixel) else { continue };
            let (place, hidden) = (window.place_of(pixel), self.hidden_point(pixel));
            let from_seam = hidden.distance(seam);
            if from_seam > if is_deep[stretch] { band_cm } else { FOLLOW_CM } {
                continue;
            }
            if from_seam <= band_cm {
                let is_skin_hidden = self.gap(pixel) > 0.0;
                band.push((CutPixel { place, segment, seam, hidden, is_skin_hidden }, stretch));
            }
            let worth_asking =
                !is_deep[stretch] && (place.x + 2 * place.y) % 5 == 0 && self.gap(pixel).abs() > GIVE_CM;
            is_deep[stretch] |= worth_asking && self.is_buried(posed, pixel, segment);
            for other in self.neighbours(pixel) {
                if !std::mem::replace(&mut visited[other], true) {
                    queue.push_back(Reached { pixel: other, seam, stretch });
                }
            }
        }
        band.into_iter().filter(|&(_, stretch)| is_deep[stretch]).map(|(pixel, _)| pixel).collect()
    }
}
