//! A scene as plain data: nodes, meshes, poses and clips.

mod channels;
mod clip;
mod meshes;
mod pose;
mod skeleton;
mod skinning;

pub use channels::{Channels, RotationMode};
pub use clip::{Clip, ClipSample, MAX_FRAMES, Timeline};
pub use meshes::{MAX_TRIANGLES, MeshData, MeshInfo, Meshes};
pub use pose::Pose;
pub use skeleton::{Kind, Lens, MAX_BONES, Node, NodeId, Skeleton};
pub use skinning::Skinner;

use glam::Affine3A;

/// The pose a clip starts in, and the one it ends in.
#[derive(Debug, Clone)]
pub struct ClipEnds {
    pub name: String,
    pub ends: [Pose; 2],
}

/// All that is read before a rig is found.
#[derive(Debug, Clone)]
pub struct Scene {
    pub skeleton: Skeleton,
    pub meshes: Meshes,
    /// The pose the scene is in.
    pub pose: Pose,
    pub clips: Vec<ClipEnds>,
    /// What the scene's settings say one unit is.
    pub cm_per_unit: f32,
}

impl Scene {
    pub fn poses(&self) -> impl Iterator<Item = &Pose> {
        std::iter::once(&self.pose).chain(self.clips.iter().flat_map(|clip| &clip.ends))
    }

    /// Takes everything into another space.
    pub fn transform(&mut self, by: Affine3A) {
        self.skeleton.transform(by);
        self.meshes.transform(by);
        self.pose.transform(by);
        self.clips.iter_mut().flat_map(|clip| &mut clip.ends).for_each(|pose| pose.transform(by));
    }
}
