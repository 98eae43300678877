//! The costs that depend on the skin: overlap with the weapon or the other hand, and pads off the surface.

use super::field::Obstacles;
use super::styles::Seat;
use crate::geometry::{Touch, Volume};
use crate::math::{distance_to_segment, least_by};
use crate::measure::clearance::is_on_pad;
use crate::measure::view::GIVE_CM;
use crate::model::{Digit, Limb, Posed, Segment, Side};
use glam::Vec3;

/// A face with a longer edge than this is also tested at its centre and along its edges.
const COARSE_CM: f32 = 0.9;
/// A pad that the animator left this near the surface is meant to touch it.
const MEANT_CM: f32 = 1.2;
/// A pad further off than this is no longer drawn in.
const DRAWN_IN_CM: f32 = 4.0;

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

/// What a fit minds, beside the hand against the weapon.
#[derive(Clone, Copy)]
pub struct Scope {
    pub other_hand: bool,
    pub whole_arm: bool,
}

pub struct Contacts {
    side: Side,
    sites: Vec<Site>,
    /// The limbs that are to rest on the surface.
    resting: Vec<Limb>,
    /// The digits that are drawn to the surface harder.
    pub drawn_in: Vec<Digit>,
    pub press_cm: f32,
    /// For each point of the skin, whether the eye would see it sink in.
    is_seen: Vec<bool>,
    whole_arm: bool,
    moves_palm: bool,
    other_hand: Option<Volume>,
    other_points: Vec<Vec3>,
}

impl Contacts {
    pub fn new(posed: &Posed, side: Side, press_cm: f32, scope: Scope) -> Self {
        let (skin, hand) = (posed.skin(side), &posed.joints[side]);
        let at = |point: u32| skin.points[point as usize];
        let is_of_hand =
            |point: u32| skin.arm.segments[point as usize].is_hand() || at(point).distance(hand.wrist) < 8.0;
        let mut places: Vec<[u32; 3]> = (0..skin.points.len() as u32).map(|point| [point; 3]).collect();
        for &[a, b, c] in &skin.arm.shell.triangles[..skin.arm.shell.drawn] {
            let long = [[a, b], [b, c], [c, a]]
                .into_iter()
                .filter(|&[from, to]| at(from).distance(at(to)) > COARSE_CM && is_of_hand(from));
            places.extend(long.clone().next().map(|_| [a, b, c]));
            places.extend(long.map(|[from, to]| [from, from, to]));
        }
        let site = |points: [u32; 3]| {
            let limb = skin.arm.segments[points[0] as usize].limb;
            Site { points, limb, on_pad: is_on_pad(hand, limb, points.map(at).iter().sum::<Vec3>() / 3.0) }
        };
        let sites =
            places.into_iter().filter(|points| scope.whole_arm || is_of_hand(points[0])).map(site).collect();
        let other_hand = scope.other_hand.then(|| posed.skin(side.other()).volume().clone());
        let others =
            posed.skin(side.other()).labelled().filter(|(segment, _)| scope.other_hand && segment.is_hand());
        let other_points = others.map(|(_, point)| point).collect();
        let is_seen = vec![false; skin.points.len()];
        let mut contacts = Self {
            side,
            sites,
            resting: Vec::new(),
            drawn_in: Vec::new(),
            press_cm,
            is_seen,
            whole_arm: scope.whole_arm,
            moves_palm: true,
            other_hand,
            other_points,
        };
        // A palm further off than this is pinching.
        contacts.rest_those_within(posed, |limb| if limb == Limb::Palm { 2.5 * MEANT_CM } else { MEANT_CM });
        contacts
    }

    /// Rests on the surface what a style wants there.
    pub fn touching(mut self, posed: &Posed, seat: &Seat) -> Self {
        let is_last = |digit: Digit, bone: u8| {
            posed.axis(Segment { side: self.side, limb: Limb::Phalanx(digit, bone + 1) }).is_none()
        };
        let reach = |limb: Limb| match limb {
            Limb::Phalanx(digit, bone) if is_last(digit, bone) => {
                2.0 * MEANT_CM * seat.aims.of(digit).touch[2].min(1.0)
            }
            Limb::Phalanx(digit, bone) if seat.aims.of(digit).touch[usize::from(bone)] > 0.0 => MEANT_CM,
            Limb::Palm if seat.heel.is_some() => DRAWN_IN_CM,
            _ => 0.0,
        };
        let reaches: Vec<_> =
            posed.rig.arms[self.side].bones().map(|(limb, _)| (limb, reach(limb))).collect();
        self.rest_those_within(posed, |limb| {
            reaches.iter().find(|each| each.0 == limb).map_or(0.0, |each| each.1)
        });
        self
    }

    /// For a palm that stays where it is. Its overlap would only twist the thumb.
    pub fn of_digits_alone(mut self) -> Self {
        self.sites.retain(|site| is_free_of_palm(site.limb));
        self.resting.retain(|&limb| is_free_of_palm(limb));
        Self { moves_palm: false, ..self }
    }

    fn rest_those_within(&mut self, posed: &Posed, reach: impl Fn(Limb) -> f32) {
        let limbs = posed.rig.arms[self.side].bones().map(|(limb, _)| limb);
        let of_hand = limbs.filter(|&limb| Segment { side: self.side, limb }.is_hand());
        self.resting = of_hand.filter(|&limb| self.nearest_pad(posed, limb, reach(limb)).is_some()).collect();
    }

    /// Allows no press near these places. Says whether that is news.
    pub fn lift_near(&mut self, posed: &Posed, places: &[Vec3]) -> bool {
        const NEAR_CM: f32 = 1.5;
        let before = self.is_seen.clone();
        for (is_seen, point) in self.is_seen.iter_mut().zip(&posed.skin(self.side).points) {
            *is_seen |=
                places.iter().step_by(places.len() / 200 + 1).any(|place| place.distance(*point) < NEAR_CM);
        }
        self.is_seen != before
    }

    fn position(&self, posed: &Posed, site: &Site) -> Vec3 {
        let (points, [a, b, c]) = (&posed.skin(self.side).points, site.points);
        (points[a as usize] + points[b as usize] + points[c as usize]) / 3.0
    }

    fn obstacles<'a>(&'a self, posed: &'a Posed) -> Obstacles<'a> {
        Obstacles { weapon: posed.weapon(), other_hand: self.other_hand.as_ref() }
    }

    fn nearest_pad(&self, posed: &Posed, limb: Limb, reach: f32) -> Option<(&Site, Vec3, Touch)> {
        let mut nearest: Option<(&Site, Vec3, Touch)> = None;
        // A fingertip rests on a vertex, as that is where a grip is measured.
        let counts = |site: &Site| !matches!(limb, Limb::Phalanx(_, 2)) || site.points[0] == site.points[2];
        for site in self.sites.iter().filter(|site| site.limb == limb && site.on_pad && counts(site)) {
            let (point, reach) =
                (self.position(posed, site), nearest.map_or(reach, |(.., touch)| touch.distance));
            if reach <= 0.0 {
                break;
            }
            nearest =
                self.obstacles(posed).touch(point, reach).map(|(touch, _)| (site, point, touch)).or(nearest);
        }
        nearest
    }

    /// How far a part of the hand may sink at no cost. The palm takes the whole press, and fingers less.
    fn allowance(&self, limb: Limb, may_press: bool) -> f32 {
        let light = self.press_cm.min(GIVE_CM) * 0.4;
        let share = if matches!(limb, Limb::Palm | Limb::Phalanx(Digit::Thumb, 0)) { 0.9 } else { 0.4 };
        light + if may_press { (self.press_cm - GIVE_CM).max(0.0) * share } else { 0.0 }
    }

    pub fn pushes(&self, posed: &Posed, stiffness: f32) -> Vec<Push> {
        let vertices = &posed.skin(self.side).arm.vertices;
        let mut pushes = Vec::new();
        for site in &self.sites {
            let point = self.position(posed, site);
            let Some((touch, is_hand)) = self.obstacles(posed).touch(point, 0.0) else { continue };
            let may_press = site.on_pad && !is_hand && !self.is_seen[site.points[0] as usize];
            let excess = -touch.distance - self.allowance(site.limb, may_press);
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
        self.add_intruders(posed, stiffness, &mut pushes);
        for &limb in &self.resting {
            let weight = match limb {
                Limb::Palm => 2.0,
                Limb::Phalanx(digit, 1..) if self.drawn_in.contains(&digit) => 3.0,
                _ => 1.0,
            };
            pushes.push(match self.nearest_pad(posed, limb, DRAWN_IN_CM) {
                Some((_, _, touch)) if touch.distance <= 0.0 => continue,
                Some((site, point, touch)) => Push {
                    residual: weight * touch.distance,
                    gradient: weight * touch.outward(point),
                    point,
                    vertex: vertices[site.points[0] as usize],
                },
                None => Push {
                    residual: weight * DRAWN_IN_CM,
                    gradient: Vec3::ZERO,
                    point: Vec3::ZERO,
                    vertex: vertices[0],
                },
            });
        }
        pushes
    }

    /// Without this, a trigger or a fingertip could sit inside the hand, between its vertices, at no cost.
    fn add_intruders(&self, posed: &Posed, stiffness: f32, pushes: &mut Vec<Push>) {
        const FINEST_CM: f32 = 0.25;
        let (skin, hand) = (posed.skin(self.side), &posed.joints[self.side]);
        let hand_radius = 1.8 * hand.wrist.distance(hand.middle_knuckle());
        // Answers with how far past its allowance the point is, if it is within `radius` of that.
        let mut intrude = |point: Vec3, radius: f32, is_weapon: bool| {
            let touch = skin.volume().touch(point, radius - GIVE_CM)?;
            let corners = skin.arm.shell.triangles[touch.triangle as usize].map(|corner| corner as usize);
            let corner = least_by(corners, |&corner| skin.points[corner].distance(touch.point))?;
            let limb = skin.arm.segments[corner].limb;
            let may_press = is_weapon && is_on_pad(hand, limb, touch.point) && !self.is_seen[corner];
            let excess = -touch.distance - 0.05 - self.allowance(limb, may_press);
            if excess > 0.0 && (self.moves_palm || is_free_of_palm(limb)) {
                let (weight, vertex) = (0.6 * stiffness, skin.arm.vertices[corner]);
                let gradient = weight * touch.outward(point);
                pushes.push(Push { residual: weight * excess, gradient, point: touch.point, vertex });
            }
            Some(excess)
        };
        let is_by_arm = |point: Vec3, radius: f32| {
            let ends = [hand.shoulder, hand.wrist];
            ends.iter().any(|&end| distance_to_segment(point, hand.elbow, end) < 0.5 * hand_radius + radius)
        };
        for piece in &posed.weapon().pieces {
            piece.shape.samples().descend(|point, radius| {
                let (point, radius) = (piece.to_lab.transform_point3(point), radius * piece.scale);
                let is_near = point.distance(hand.middle_knuckle()) < hand_radius + radius
                    || self.whole_arm && is_by_arm(point, radius);
                if !is_near || radius > 2.0 {
                    return is_near;
                }
                intrude(point, radius, true).is_some_and(|excess| radius > FINEST_CM && excess + radius > 0.1)
            });
        }
        for &point in &self.other_points {
            intrude(point, 0.0, false);
        }
    }
}

fn is_free_of_palm(limb: Limb) -> bool {
    matches!(limb, Limb::Phalanx(..)) && limb != Limb::Phalanx(Digit::Thumb, 0)
}
