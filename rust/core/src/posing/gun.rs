//! Moving the weapon and its parts.

use super::{Poser, about};
use crate::Result;
use crate::math::unit;
use crate::model::{Frame, NodeId, Pair, Point, PointRef, Posed, Rig, Side, Sides};
use glam::{Affine3A, Quat, Vec3};
use serde::Deserialize;

/// A move from the present pose: degrees, then cm along the view's axes.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
pub struct GunMove {
    /// About the barrel; positive lifts the right side.
    pub roll: f32,
    /// About the vertical; positive takes the muzzle left.
    pub swing: f32,
    /// Positive lifts the muzzle.
    pub pitch: f32,
    pub right: f32,
    pub forward: f32,
    pub up: f32,
}

impl GunMove {
    pub const NAMES: [&str; 6] = ["roll", "swing", "pitch", "right", "forward", "up"];

    pub fn from_array([roll, swing, pitch, right, forward, up]: [f32; 6]) -> Self {
        Self { roll, swing, pitch, right, forward, up }
    }

    /// Roll, pitch, swing, then the shift. Axes and pivot are taken before the move.
    pub fn motion(&self, posed: &Posed, pivot: &Point) -> Affine3A {
        let bore = posed
            .rig
            .point(&PointRef::Name("bore".into()), Frame::Gun)
            .unwrap_or(Point::Coordinates(Frame::Gun, Vec3::ZERO));
        let (barrel, pivot) = (unit(posed.barrel()), pivot.at(posed));
        let level = barrel.cross(Vec3::Z).normalize_or(Vec3::X);
        let turn = |axis: Vec3, degrees: f32| Quat::from_axis_angle(axis, degrees.to_radians());
        Affine3A::from_translation(posed.eye().turn * Vec3::new(self.right, self.forward, self.up))
            * about(pivot, turn(Vec3::Z, self.swing) * turn(level, self.pitch))
            * about(bore.at(posed), turn(barrel, -self.roll))
    }
}

impl Rig {
    /// The weapon's nodes, parents first. A bone of an arm that carries it is not among them.
    pub fn weapon_nodes(&self) -> Vec<NodeId> {
        let mut nodes: Vec<NodeId> =
            self.weapon.iter().flat_map(|weapon| weapon.carriers.iter().copied()).chain(self.gun).collect();
        nodes.retain(|&node| self.arms.iter().all(|arm| arm.bones().all(|(_, bone)| bone != node)));
        nodes.sort_by_key(|&node| (self.skeleton.attachment(node).count(), node));
        nodes.dedup();
        nodes
    }
}

impl Poser<'_> {
    pub(crate) fn weapon_matrices(&self) -> Vec<(NodeId, Affine3A)> {
        self.rig.weapon_nodes().into_iter().map(|node| (node, self.pose.nodes[node])).collect()
    }

    pub(crate) fn place_weapon(&mut self, matrices: &[(NodeId, Affine3A)], motion: Affine3A) {
        matrices.iter().for_each(|&(node, matrix)| self.place(node, motion * matrix));
    }

    /// Moves the weapon, with the kept hands on it. Says how far each of those stays from its hold.
    pub fn move_gun(&mut self, motion: Affine3A, keep: Sides) -> Pair<f32> {
        let weapon = self.weapon_matrices();
        let holds = self.rig.arms.map(|arm| motion * self.pose.nodes[arm.hand]);
        // The arms may hang from the weapon, or the weapon from a hand, so it is placed before them and after.
        let before = self.pose.clone();
        self.place_weapon(&weapon, motion);
        let mut misses = Pair::default();
        for side in self.rig.sides() {
            let upper = self.rig.arms[side].root();
            if self.pose.nodes[upper] != before.nodes[upper] {
                self.place(upper, before.nodes[upper]);
            }
            if keep.0[side] {
                misses[side] = self.place_arm(side, holds[side], None);
            }
        }
        self.place_weapon(&weapon, motion);
        misses
    }

    /// Makes a change, and puts the weapon back if it hangs from what was moved.
    pub fn leaving_weapon<T>(&mut self, change: impl FnOnce(&mut Self) -> T) -> T {
        let mut weapon = self.weapon_matrices();
        let answer = change(self);
        weapon.retain(|(node, matrix)| self.pose.nodes[*node] != *matrix);
        self.place_weapon(&weapon, Affine3A::IDENTITY);
        answer
    }

    /// Places one arm while the weapon stays where it is.
    pub fn place_arm_alone(&mut self, side: Side, hand: Affine3A, pole: Option<Vec3>) -> f32 {
        self.leaving_weapon(|poser| poser.place_arm(side, hand, pole))
    }

    /// Carries a bone of an arm while the weapon stays where it is.
    pub fn carry_alone(&mut self, bone: NodeId, motion: Affine3A) {
        self.leaving_weapon(|poser| poser.carry(bone, motion));
    }

    /// Puts a part `cm` back along the barrel from where it sits on the weapon at idle.
    pub fn slide_part(&mut self, name: &str, cm: f32) -> Result<()> {
        let (rig, weapon) = (self.rig, self.rig.require_weapon()?);
        let slid =
            rig.moved_since_idle(&self.pose, weapon.node) * Affine3A::from_translation(-weapon.ahead() * cm);
        for &node in &weapon.parts[weapon.part_named(name)?].nodes {
            self.place(node, slid * rig.idle.nodes[node]);
        }
        Ok(())
    }
}
