//! A rig in one pose. What several measures need is worked out once, on first use.

use super::{Frame, Joints, PlacedWeapon, PosedSkin, Rig, Space, Weapon};
use crate::math::rotation_of;
use crate::model::{BySide, Eye, NodeId, Pair, Pose, Segment, Segments, Side, Sides, Skinner};
use glam::{Affine3A, Vec2, Vec3};
use std::cell::OnceCell;

pub struct Posed<'a> {
    pub rig: &'a Rig,
    pub pose: &'a Pose,
    pub joints: BySide<Joints>,
    /// The arms that the rig has and this pose does not hide.
    pub shown: Sides,
    /// How many times wider and higher the picture is than the rig's.
    pub stretch: Vec2,
    skinner: OnceCell<Skinner<'a>>,
    weapon: OnceCell<PlacedWeapon>,
    skins: Pair<OnceCell<PosedSkin<'a>>>,
    drawn_skin: OnceCell<Vec<Vec3>>,
}

impl Rig {
    pub fn posed<'a>(&'a self, pose: &'a Pose) -> Posed<'a> {
        self.progress.heed_stop();
        Posed {
            rig: self,
            pose,
            joints: self.arms.map(|arm| arm.joints(pose)),
            shown: Sides(Pair::from_fn(|side| self.shows_arm(pose, side))),
            stretch: Vec2::ONE,
            skinner: OnceCell::new(),
            weapon: OnceCell::new(),
            skins: Pair::default(),
            drawn_skin: OnceCell::new(),
        }
    }
}

impl<'a> Posed<'a> {
    pub fn sides(&self) -> impl Iterator<Item = Side> + Clone + use<> {
        self.shown.iter()
    }

    /// The other arm's side, if it is shown.
    pub fn other(&self, side: Side) -> Option<Side> {
        Some(side.other()).filter(|&other| self.shown.0[other])
    }

    pub fn shown_segments(&self) -> Segments {
        self.sides().fold(Segments::NONE, |all, side| all | Segments::of_side(side))
    }

    pub fn skinner(&self) -> &Skinner<'a> {
        self.skinner.get_or_init(|| Skinner::new(&self.rig.skeleton, &self.rig.meshes, self.pose))
    }

    /// With no weapon, this has no pieces.
    pub fn weapon(&self) -> &PlacedWeapon {
        self.weapon.get_or_init(|| PlacedWeapon::new(self))
    }

    pub fn skin(&self, side: Side) -> &PosedSkin<'a> {
        self.skins[side].get_or_init(|| PosedSkin::new(&self.rig.skin.arms[side], self.skinner()))
    }

    /// The points that [`super::Skin::triangles`] refers to.
    pub fn drawn_skin(&self) -> &[Vec3] {
        self.drawn_skin.get_or_init(|| {
            let skin = &self.rig.skin;
            let mut points = vec![Vec3::ZERO; skin.vertices.len()];
            for arm in self.rig.sides().map(|side| self.skin(side)) {
                arm.arm
                    .skin_points
                    .iter()
                    .zip(&arm.points)
                    .for_each(|(&at, &point)| points[at as usize] = point);
            }
            for &at in &skin.off_arms {
                points[at as usize] = self.skinner().place(skin.vertices[at as usize]);
            }
            points
        })
    }

    /// Whether keys hide one of [`super::Skin::triangles`].
    #[inline]
    pub fn hides_skin(&self, triangle: usize) -> bool {
        let mesh = || self.rig.meshes.mesh_of(self.rig.skin.source_triangles[triangle][0]);
        !self.pose.hidden.is_empty() && self.pose.hidden.contains(&mesh())
    }

    pub fn axis(&self, segment: Segment) -> Option<[Vec3; 2]> {
        self.joints.get(segment.side).filter(|_| self.shown.0[segment.side])?.axis(segment.limb)
    }

    /// How what rides a node, or rides nothing, has moved since idle.
    pub fn carried(&self, by: Option<NodeId>) -> Affine3A {
        by.map_or(Affine3A::IDENTITY, |node| self.rig.moved_since_idle(self.pose, node))
    }

    /// A hand's fingertips, if it has any, as they would lie if the hand itself were at idle.
    pub fn tips_on_hand(&self, side: Side) -> Vec<Vec3> {
        let undo = self.carried(Some(self.rig.arms[side].hand)).inverse();
        self.joints[side].digits().map(|digit| undo.transform_point3(digit.tip())).collect()
    }

    pub fn eye(&self) -> Eye {
        let (at_idle, moved) = (self.rig.eye.at_idle, self.carried(self.rig.eye.follows));
        let is_own = |zoom: &&(NodeId, f32)| self.rig.eye.zooms && Some(zoom.0) == self.rig.eye.follows;
        Eye {
            fov_deg: self.pose.zooms.iter().find(is_own).map_or(at_idle.fov_deg, |zoom| zoom.1),
            position: moved.transform_point3(at_idle.position),
            turn: rotation_of(moved.matrix3) * at_idle.turn,
            ..at_idle
        }
        .stretched(self.stretch)
    }

    /// The way the barrel points. For a prop with none, the way that was forward at idle.
    pub fn barrel(&self) -> Vec3 {
        self.carried(self.rig.gun).transform_vector3(self.rig.weapon.as_ref().map_or(Vec3::Y, Weapon::ahead))
    }

    /// The angle between the barrel and the way the eye looks.
    pub fn barrel_off_view(&self) -> f32 {
        crate::math::angle(self.barrel(), self.eye().turn * Vec3::Y)
    }

    pub fn space(&self, frame: Frame) -> Space {
        let placement = match (frame, self.rig.gun) {
            (Frame::View, _) => Affine3A::from_rotation_translation(self.eye().turn, self.eye().position),
            (Frame::Gun, Some(gun)) => {
                self.carried(Some(gun)) * Affine3A::from_translation(self.rig.idle.at(gun))
            }
            _ => Affine3A::IDENTITY,
        };
        Space::new(frame, placement)
    }
}
