//! A scene as plain data, before a rig is found in it.

use super::{Meshes, Pose, Skeleton};
use glam::Affine3A;

/// A few poses spread over a clip, from its first to its last.
#[derive(Debug, Clone)]
pub struct ClipPoses {
    pub name: String,
    pub poses: Vec<Pose>,
}

impl ClipPoses {
    pub fn ends(&self) -> [&Pose; 2] {
        [&self.poses[0], &self.poses[self.poses.len() - 1]]
    }
}

/// All that is read before a rig is found.
#[derive(Debug, Clone)]
pub struct Scene {
    pub skeleton: Skeleton,
    pub meshes: Meshes,
    /// The pose the scene is in.
    pub pose: Pose,
    pub clips: Vec<ClipPoses>,
    /// What the scene's settings say one unit is.
    pub cm_per_unit: f32,
}

impl Scene {
    pub fn poses(&self) -> impl Iterator<Item = &Pose> + Clone {
        std::iter::once(&self.pose).chain(self.clips.iter().flat_map(|clip| &clip.poses))
    }

    /// The clips' poses. The scene's own may be no pose of the animator's, so it counts only where there are none.
    pub fn played(&self) -> impl Iterator<Item = &Pose> + Clone {
        self.poses().skip(usize::from(!self.clips.is_empty()))
    }

    /// Takes everything into another space.
    pub fn transform(&mut self, by: Affine3A) {
        self.skeleton.transform(by);
        self.meshes.transform(by);
        self.pose.transform(by);
        self.clips.iter_mut().flat_map(|clip| &mut clip.poses).for_each(|pose| pose.transform(by));
    }
}
