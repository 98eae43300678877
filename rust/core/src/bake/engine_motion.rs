//! Motion as an engine's file holds it: each node's location, rotation and scale under its parent.

use crate::Result;
use crate::error::refuse;
use crate::math::{inverse_of, rotation_of, turn_between};
use crate::model::{Channels, RotationMode};
use glam::{Affine3A, Mat3A, Vec3, Vec4};

/// Below this scale a node is hidden, and which way it is turned means nothing.
const HIDDEN_SCALE: f32 = 1e-4;
const MODE: RotationMode = RotationMode::Quaternion;
const UNMOVED: Channels = Channels { location: Vec3::ZERO, rotation: Vec4::X, scale: Vec3::ONE };

/// Nodes with their parents before them. Frames are laid end to end, a value for each node.
pub struct Tree {
    parents: Vec<Option<usize>>,
}

impl Tree {
    pub fn new(parents: Vec<Option<usize>>) -> Result<Self> {
        if parents.is_empty() || parents.iter().enumerate().any(|(node, parent)| *parent >= Some(node)) {
            refuse!("A hierarchy must list each parent before its children.");
        }
        Ok(Self { parents })
    }

    /// Each node is placed under its parent as the file will have it. So a shear, which channels cannot hold,
    /// moves no joint below it.
    pub fn channels(&self, worlds: &[Affine3A]) -> Vec<Channels> {
        let mut latest = vec![UNMOVED; self.parents.len()];
        let mut placed = vec![Affine3A::IDENTITY; self.parents.len()];
        let mut channels = Vec::with_capacity(worlds.len());
        for frame in worlds.chunks_exact(self.parents.len()) {
            for (node, world) in frame.iter().enumerate() {
                let above = self.parents[node].map_or(Affine3A::IDENTITY, |parent| placed[parent]);
                if let Some(local) = under(&above, world) {
                    let before = latest[node];
                    latest[node] = Channels::of(local, MODE, &Channels { scale: Vec3::ONE, ..before });
                    // A part that shrinks to nothing must not spin on its way there.
                    if local.matrix3 == Mat3A::ZERO {
                        latest[node].rotation = before.rotation;
                    }
                }
                placed[node] = above * transform(&latest[node]);
            }
            channels.extend(&latest);
        }
        channels
    }

    /// Changes as little of a file's channels as brings each node within a distance, degrees and a share of
    /// its scale of its place. A place that is NaN asks for nothing. Says which of each node's three changed.
    pub fn patch(
        &self,
        channels: &mut [Channels],
        worlds: &[Affine3A],
        tolerance: [f32; 3],
    ) -> Vec<[bool; 3]> {
        let [distance, degrees, share] = tolerance;
        let count = self.parents.len();
        let (mut changed, mut placed) = (vec![[false; 3]; count], vec![Affine3A::IDENTITY; count]);
        for (frame, places) in channels.chunks_exact_mut(count).zip(worlds.chunks_exact(count)) {
            for (node, (own, world)) in frame.iter_mut().zip(places).enumerate() {
                let above = self.parents[node].map_or(Affine3A::IDENTITY, |parent| placed[parent]);
                if let Some(local) = under(&above, world).filter(Affine3A::is_finite) {
                    let wanted = Channels::of(local, MODE, own);
                    let differs = [
                        above.transform_vector3(wanted.location - own.location).length() > distance,
                        !is_hidden(world)
                            && turn_between(MODE.read(wanted.rotation), MODE.read(own.rotation)) > degrees,
                        !wanted.scale.abs_diff_eq(own.scale, share * own.scale.abs().max_element().max(1.0)),
                    ];
                    own.location = if differs[0] { wanted.location } else { own.location };
                    own.rotation = if differs[1] { wanted.rotation } else { own.rotation };
                    own.scale = if differs[2] { wanted.scale } else { own.scale };
                    changed[node] = std::array::from_fn(|part| changed[node][part] || differs[part]);
                }
                placed[node] = above * transform(own);
            }
        }
        changed
    }

    pub fn worlds(&self, channels: &[Channels]) -> Vec<Affine3A> {
        let mut worlds: Vec<Affine3A> = Vec::with_capacity(channels.len());
        for frame in channels.chunks_exact(self.parents.len()) {
            let start = worlds.len();
            for (own, parent) in frame.iter().zip(&self.parents) {
                let above = parent.map_or(Affine3A::IDENTITY, |parent| worlds[start + parent]);
                worlds.push(above * transform(own));
            }
        }
        worlds
    }
}

fn transform(&Channels { location, rotation, scale }: &Channels) -> Affine3A {
    Affine3A::from_scale_rotation_translation(scale, MODE.read(rotation), location)
}

/// A place in its parent's space, unless that is flat.
fn under(parent: &Affine3A, world: &Affine3A) -> Option<Affine3A> {
    let undo = inverse_of(parent)?.matrix3;
    Some(Affine3A {
        matrix3: undo * world.matrix3,
        translation: undo * (world.translation - parent.translation),
    })
}

/// How far a transform is from the one that was wanted.
pub struct Drift {
    pub distance: f32,
    pub degrees: f32,
    pub scale: f32,
    pub shear: f32,
}

impl Drift {
    pub fn between(wanted: &Affine3A, found: &Affine3A) -> Self {
        let [(turn, scale, shear), (found_turn, found_scale, found_shear)] =
            [wanted, found].map(|transform| {
                let turn = rotation_of(transform.matrix3);
                let stretch = Mat3A::from_quat(turn.conjugate()) * transform.matrix3;
                let scale = Vec3::new(stretch.x_axis.x, stretch.y_axis.y, stretch.z_axis.z);
                (turn, scale, Vec3::new(stretch.x_axis.y, stretch.x_axis.z, stretch.z_axis.y))
            });
        let size = scale.abs().max_element().max(1.0);
        Self {
            distance: wanted.translation.distance(found.translation),
            degrees: if is_hidden(wanted) { 0.0 } else { turn_between(turn, found_turn) },
            scale: (scale - found_scale).abs().max_element() / size,
            shear: (shear - found_shear).abs().max_element() / size,
        }
    }

    /// The same for a hand, as seen from the weapon. Each pair is the wanted transform and the one found.
    pub fn on_weapon(hand: [&Affine3A; 2], weapon: [&Affine3A; 2]) -> Self {
        let seen = |side: usize| {
            if is_hidden(weapon[0]) {
                return *hand[side];
            }
            let turn = rotation_of(weapon[side].matrix3);
            Affine3A::from_rotation_translation(turn, weapon[side].translation.into()).inverse() * *hand[side]
        };
        Self::between(&seen(0), &seen(1))
    }

    pub fn values(&self) -> [f32; 4] {
        [self.distance, self.degrees, self.scale, self.shear]
    }
}

fn is_hidden(transform: &Affine3A) -> bool {
    transform.matrix3.y_axis.length().min(transform.matrix3.z_axis.length()) < HIDDEN_SCALE
}
