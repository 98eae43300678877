//! The place on the weapon that a hand is to go to.

use crate::measure::silhouette::{Handles, Silhouette};
use crate::model::{Frame, NO_WEAPON, PointRef, Posed, Side};
use crate::{Error, Result};
use glam::Vec3;
use std::cell::OnceCell;

pub struct Marks<'a, 'rig> {
    pub posed: &'a Posed<'rig>,
    outline: OnceCell<Option<(Silhouette, Handles)>>,
}

impl<'a, 'rig> Marks<'a, 'rig> {
    pub fn new(posed: &'a Posed<'rig>) -> Self {
        Self { posed, outline: OnceCell::new() }
    }

    /// The weapon's outline and its handles, drawn on first use.
    pub fn outline(&self) -> Result<&(Silhouette, Handles)> {
        let draw = || {
            let outline = Silhouette::of(self.posed)?;
            let handles = Handles::of(&outline);
            Some((outline, handles))
        };
        self.outline.get_or_init(draw).as_ref().ok_or_else(|| Error(NO_WEAPON.into()))
    }

    /// Unless the rig has points of these names, `grip` and `support` are found from the outline.
    pub fn locate(&self, mark: &PointRef, frame: Frame) -> Result<Vec3> {
        let rig = self.posed.rig;
        let is_found = |name: &str| ["grip", "support"].contains(&name) && !rig.points.0.contains_key(name);
        let name = match mark {
            PointRef::Name(name) if is_found(name) => name,
            _ => return Ok(rig.point(mark, frame)?.at(self.posed)),
        };
        let (outline, handles) = self.outline()?;
        let found = if name == "grip" {
            handles.grip.map(|grip| grip.top.midpoint(grip.bottom))
        } else {
            handles.support(outline)
        };
        found.ok_or_else(|| {
            Error(format!("The weapon's outline shows no place for '{name}'. Give the mark as [x, y, z], or add it to the rig's 'points'."))
        })
    }
}

pub fn surface_under_palm(posed: &Posed, side: Side) -> Vec3 {
    let hand = &posed.joints[side];
    let hollow = hand.palm_centre().midpoint(hand.middle_knuckle()) + hand.palm_normal() * 3.0;
    posed.weapon().touch(hollow, f32::INFINITY).map_or(hollow, |touch| touch.point)
}
