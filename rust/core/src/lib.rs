//! Pose Lab's core: every computation, with no knowledge of Python or Blender.
//!
//! A [`scene::Scene`] is read once, and [`find::find_rig`] turns it into a [`rig::Rig`]. Poses and clips are
//! then measured against that rig by [`tools`].

pub mod baking;
pub mod body;
pub mod checks;
pub mod drawing;
mod error;
pub mod find;
pub mod findings;
pub mod geometry;
pub mod holds;
pub mod ik;
pub mod keypoints;
pub mod landing;
pub mod limits;
pub mod math;
pub mod measure;
pub mod mend;
pub mod overlay;
pub mod posing;
pub mod progress;
pub mod recording;
pub mod retarget;
pub mod rework;
pub mod rig;
pub mod scene;
pub mod setup;
pub mod silhouette;
pub mod timeline;
pub mod tools;
pub mod transfer;
pub mod view;

pub use error::{Error, Result, parse};
