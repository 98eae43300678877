//! How far the picture can widen before it shows a sleeve's end, or something that the near plane cuts.

use super::{near_plane_cut, sleeve_end_seen};
use crate::math::least_by;
use crate::model::{Clip, ClipSample, Eye, Posed, Rig};
use glam::Vec2;
use rayon::prelude::*;

/// What grows while the rest stays.
#[derive(Clone, Copy)]
pub enum Widening {
    /// In degrees across, at the rig's aspect.
    Fov,
    /// At the rig's height of view, as on a wider monitor.
    Aspect,
}

pub struct Limit {
    /// `None` if even the narrowest picture is spoilt.
    pub value: Option<f32>,
    /// The time that sets it, the rule and its subject. `None` if even the widest picture is clean.
    pub set_by: Option<(f64, &'static str, String)>,
}

impl Widening {
    /// The values that are tried are whole steps.
    fn steps(self) -> ([u32; 2], f32) {
        match self {
            Self::Fov => ([100, 1700], 0.1),
            Self::Aspect => ([25, 800], 0.01),
        }
    }

    fn stretch(self, eye: &Eye, value: f32) -> Vec2 {
        match self {
            Self::Fov => Vec2::splat((value.to_radians() / 2.0).tan() / eye.half_screen().x),
            Self::Aspect => Vec2::new(value / eye.aspect, 1.0),
        }
    }

    pub fn limit(self, rig: &Rig, clip: &Clip) -> Limit {
        /// These frames go first, so that most others need only one look.
        const EVERY: usize = 8;
        let ([least, most], step) = self.steps();
        let first_spoilt = |frame: &ClipSample, ceiling: u32| {
            let mut posed = rig.posed(&frame.pose);
            let mut artefact_at = |steps: u32| {
                posed.stretch = self.stretch(&rig.eye.at_idle, steps as f32 * step);
                artefact(&posed)
            };
            let (mut clean, mut spoilt, mut found) = (least - 1, ceiling, artefact_at(ceiling)?);
            while clean + 1 < spoilt {
                let middle = clean.midpoint(spoilt);
                match artefact_at(middle) {
                    Some(nearer) => (spoilt, found) = (middle, nearer),
                    None => clean = middle,
                }
            }
            Some((spoilt, frame.seconds, found))
        };
        let narrowest = |every: usize, ceiling: u32| {
            let found: Vec<_> = clip
                .frames
                .par_iter()
                .step_by(every)
                .filter_map(|frame| first_spoilt(frame, ceiling))
                .collect();
            least_by(found, |(steps, ..)| *steps as f32)
        };
        match narrowest(1, narrowest(EVERY, most).map_or(most, |(steps, ..)| steps)) {
            Some((steps, seconds, (rule, subject))) => Limit {
                value: (steps > least).then(|| (steps - 1) as f32 * step),
                set_by: Some((seconds, rule, subject)),
            },
            None => Limit { value: Some(most as f32 * step), set_by: None },
        }
    }
}

fn artefact(posed: &Posed) -> Option<(&'static str, String)> {
    let has_sleeve = |&side: &_| posed.rig.arms[side].lower.is_some();
    let sleeve = posed.sides().filter(has_sleeve).find(|&side| sleeve_end_seen(posed, side).is_some());
    sleeve.map(|side| ("sleeve_end", format!("upperarm_{side}"))).or_else(|| {
        let cut = near_plane_cut(posed).filter(|cut| cut.depth >= 0.005)?;
        let other = if cut.is_weapon { "weapon" } else { "body" };
        Some(("near_plane", cut.side.map_or(other.to_string(), |side| format!("arm_{side}"))))
    })
}
