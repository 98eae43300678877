//! Pose Lab's core: every computation, with no knowledge of Python or Blender.
//!
//! A [`model::Scene`] is read once, and [`detect::find_rig`] turns it into a [`model::Rig`]. Poses and clips are
//! then measured against that rig by [`api`].

pub mod api;
pub mod bake;
pub mod contacts;
pub mod detect;
pub mod drawing;
pub mod edit;
mod error;
pub mod grasp;
pub mod ik;
pub mod math;
pub mod measure;
pub mod model;
pub mod overlay;
pub mod posing;
pub mod progress;
pub mod recording;
pub mod rules;
pub mod solve;

pub use error::{Error, Result, parse, require_within};
use poselab_geometry as geometry;
