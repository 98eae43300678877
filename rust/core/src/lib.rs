//! Pose Lab's core: every computation, with no knowledge of Python or Blender.
//!
//! A [`model::Scene`] is read once, and [`detect::find_rig`] turns it into a [`model::Rig`]. Poses and clips are
//! then measured against that rig by [`api`].

pub mod api;
pub mod baking;
pub mod checks;
pub mod contacts;
pub mod detect;
pub mod drawing;
mod error;
pub mod findings;
pub mod holds;
pub mod ik;
pub mod landing;
pub mod math;
pub mod measure;
pub mod mend;
pub mod model;
pub mod overlay;
pub mod posing;
pub mod progress;
pub mod recording;
pub mod retarget;
pub mod rework;
pub mod rules;
pub mod transfer;

pub use error::{Error, Result, parse, require_within};
use poselab_geometry as geometry;
