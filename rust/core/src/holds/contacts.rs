//! The costs that depend on the skin: overlap with the weapon or the other hand, and pads off the surface.

use crate::body::{Digit, Limb, Segment, Side};
use crate::geometry::{Touch, Volume};
use crate::math::least_by;
use crate::measure::clearance::is_on_pad;
use crate::rig::{PlacedWeapon, Posed};
use crate::view::GIVE_CM;
use glam::Vec3;

/// A face with a longer edge than this is also tested at its centre and along its edges.
const COARSE_CM: f32 = 0.9;
/// A pad that the animator left this near the surface is meant to touch it.
const MEANT_CM: f32 = 1.2;

/// A cost that grows as a point of the skin moves along `gradient`.
pub struct Push {
    pub residual: f32,
    pub gradient: Vec3,
    pub point: Vec3,
    /// The mesh vertex whose bones move the point.
    pub vertex: u32,
}

/// A place on the skin, as the mean of three of its points.
struct Site {
    points: [u32; 3],
    limb: Limb,
    on_pad: bool,
}

pub struct Contacts {
    side: Side,
    sites: Vec<Site>,
    /// The limbs that are to rest on the surface.
    resting: Vec<Limb>,
    press_cm: f32,
    other_hand: Option<Volume>,
}

impl Contacts {
    pub fn new(posed: &Posed, side: Side, press_cm: f32) -> Self {
        let (skin, hand) = (posed.skin(side), &posed.joints[side]);
        let at = |point: u32| skin.points[point as usize];
        let is_fitted =
            |point: u32| skin.arm.segments[point as usize].is_hand() || at(point).distance(hand.wrist) < 8.0;
        let mut places: Vec<[u32; 3]> = (0..skin.points.len() as u32).map(|point| [point; 3]).collect();
        for &[a, b, c] in &skin.arm.shell.triangles[..skin.arm.shell.drawn] {
            let long = [[a, b], [b, c], [c, a]]
                .into_iter()
                .filter(|&[from, to]| at(from).distance(at(to)) > COARSE_CM);
            places.extend(long.clone().next().map(|_| [a, b, c]));
            places.extend(long.map(|[from, to]| [from, from, to]));
        }
        let site = |points: [u32; 3]| {
            let limb = skin.arm.segments[points[0] as usize].limb;
            Site { points, limb, on_pad: is_on_pad(hand, limb, points.map(at).iter().sum::<Vec3>() / 3.0) }
        };
        let sites = places.into_iter().filter(|points| is_fitted(points[0])).map(site).collect();
        let other_hand = lies_over_other_hand(posed, side).then(|| posed.skin(side.other()).volume().clone());
        let mut contacts = Self { side, sites, resting: Vec::new(), press_cm, other_hand };
        let touches = |limb: &Limb| contacts.nearest_pad(posed, *limb, MEANT_CM).is_some();
        let limbs = posed.rig.arms[side]
            .bones()
            .map(|(limb, _)| limb)
            .filter(|&limb| Segment { side, limb }.is_hand());
        contacts.resting = limbs.filter(|limb| *limb == Limb::Palm || touches(limb)).collect();
        contacts
    }

    fn position(&self, posed: &Posed, site: &Site) -> Vec3 {
        let (points, [a, b, c]) = (&posed.skin(self.side).points, site.points);
        (points[a as usize] + points[b as usize] + points[c as usize]) / 3.0
    }

    fn touch(&self, weapon: &PlacedWeapon, point: Vec3, reach: f32) -> Option<Touch> {
        let on_weapon = weapon.touch(point, reach);
        let reach = on_weapon.map_or(reach, |touch| touch.distance);
        let on_hand = self.other_hand.as_ref().and_then(|hand| hand.touch(point, reach));
        on_hand.filter(|touch| touch.distance < reach).or(on_weapon)
    }

    fn nearest_pad(&self, posed: &Posed, limb: Limb, reach: f32) -> Option<(&Site, Vec3, Touch)> {
        let mut nearest: Option<(&Site, Vec3, Touch)> = None;
        for site in self.sites.iter().filter(|site| site.limb == limb && site.on_pad) {
            let (point, reach) =
                (self.position(posed, site), nearest.map_or(reach, |(.., touch)| touch.distance));
            if reach <= 0.0 {
                break;
            }
            nearest = self.touch(posed.weapon(), point, reach).map(|touch| (site, point, touch)).or(nearest);
        }
        nearest
    }

    /// How far a part of the hand may sink at no cost. The palm takes the whole press, and fingers less.
    fn allowance(&self, limb: Limb, on_pad: bool) -> f32 {
        let light = self.press_cm.min(GIVE_CM) * 0.4;
        let share = if matches!(limb, Limb::Palm | Limb::Phalanx(Digit::Thumb, 0)) { 0.9 } else { 0.4 };
        light + if on_pad { (self.press_cm - GIVE_CM).max(0.0) * share } else { 0.0 }
    }

    pub fn pushes(&self, posed: &Posed, stiffness: f32) -> Vec<Push> {
        let vertices = &posed.skin(self.side).arm.vertices;
        let mut pushes = Vec::new();
        for site in &self.sites {
            let point = self.position(posed, site);
            let Some(touch) = self.touch(posed.weapon(), point, 0.0) else { continue };
            let excess = -touch.distance - self.allowance(site.limb, site.on_pad);
            if excess > 0.0 {
                let vertex = vertices[site.points[0] as usize];
                pushes.push(Push {
                    residual: stiffness * excess,
                    gradient: -stiffness * touch.outward(point),
                    point,
                    vertex,
                });
            }
        }
        self.add_weapon_in_skin(posed, stiffness, &mut pushes);
        for &limb in &self.resting {
            const FAR_CM: f32 = 4.0;
            let weight = if limb == Limb::Palm { 2.0 } else { 1.0 };
            pushes.push(match self.nearest_pad(posed, limb, FAR_CM) {
                Some((_, _, touch)) if touch.distance <= 0.0 => continue,
                Some((site, point, touch)) => Push {
                    residual: weight * touch.distance,
                    gradient: weight * touch.outward(point),
                    point,
                    vertex: vertices[site.points[0] as usize],
                },
                None => Push {
                    residual: weight * FAR_CM,
                    gradient: Vec3::ZERO,
                    point: Vec3::ZERO,
                    vertex: vertices[0],
                },
            });
        }
        pushes
    }

    /// Without this, a trigger could sit inside a finger, between its vertices, at no cost.
    fn add_weapon_in_skin(&self, posed: &Posed, stiffness: f32, pushes: &mut Vec<Push>) {
        const FINEST_CM: f32 = 0.25;
        let (skin, hand) = (posed.skin(self.side), &posed.joints[self.side]);
        let hand_radius = 1.8 * hand.wrist.distance(hand.middle_knuckle());
        for piece in &posed.weapon().pieces {
            piece.shape.samples().descend(|point, radius| {
                let (point, radius) = (piece.to_lab.transform_point3(point), radius * piece.scale);
                let is_near = point.distance(hand.middle_knuckle()) < hand_radius + radius;
                if !is_near || radius > 2.0 {
                    return is_near;
                }
                let Some(touch) = skin.volume().touch(point, radius - GIVE_CM) else { return false };
                let corners = skin.arm.shell.triangles[touch.triangle as usize].map(|corner| corner as usize);
                let corner = least_by(corners, |&corner| skin.points[corner].distance(touch.point))
                    .unwrap_or(corners[0]);
                let limb = skin.arm.segments[corner].limb;
                let excess =
                    -touch.distance - 0.05 - self.allowance(limb, is_on_pad(hand, limb, touch.point));
                if excess > 0.0 {
                    let (weight, vertex) = (0.6 * stiffness, skin.arm.vertices[corner]);
                    pushes.push(Push {
                        residual: weight * excess,
                        gradient: weight * touch.outward(point),
                        point: touch.point,
                        vertex,
                    });
                }
                radius > FINEST_CM && excess + radius > 0.1
            });
        }
    }
}

/// On a pistol one hand wraps the other. The inner one is fitted as if the outer were not there.
fn lies_over_other_hand(posed: &Posed, side: Side) -> bool {
    let remoteness = |side: Side| {
        let joints = posed.joints[side].fingers().flat_map(|finger| &finger.points[1..]);
        joints
            .filter_map(|&joint| posed.weapon().touch(joint, f32::INFINITY))
            .map(|touch| touch.distance)
            .sum::<f32>()
    };
    let apart = posed.joints[side].palm_centre().distance(posed.joints[side.other()].palm_centre());
    apart < 15.0 && remoteness(side) > remoteness(side.other())
}
