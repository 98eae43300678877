//! What a rig is: skeleton, meshes, clips, arms, props and camera.
//!
//! A found [`Rig`] is in lab space: centimetres, right-handed, with X to the player's right, Y forward, Z up.

mod arm;
mod camera;
mod channels;
mod clip;
mod frames;
mod guesses;
mod joints;
mod limits;
mod meshes;
mod names;
mod placed_props;
mod points;
mod pose;
mod posed;
mod posed_skin;
mod props;
mod rig;
mod scene;
mod segments;
mod sides;
mod skeleton;
mod skin;
mod skinning;

pub use arm::{Arm, Arms, DigitBones, RigidPalm};
pub use camera::{Eye, EyeMount};
pub use channels::{Channels, RotationMode};
pub use clip::{Clip, ClipSample, MAX_FRAMES, MAX_SAMPLES, Timeline};
pub use frames::{Frame, Space, flip_left};
pub use guesses::{Alternative, Doubt, Guesses, Setting};
pub use joints::{DigitJoints, Joints};
pub use limits::Limits;
pub use meshes::{MAX_TRIANGLES, Mesh, MeshData, MeshInfo, Meshes};
pub use names::Names;
pub use placed_props::{Contact, PlacedPiece, PlacedWeapon};
pub use points::{Marker, Point, PointRef, Points};
pub use pose::{HIDDEN_SCALE, Pose};
pub use posed::Posed;
pub use posed_skin::{Patch, PosedSkin};
pub use props::{Part, Parts, Pieces, Prop, Shape, Weapon};
pub use rig::{IdleSource, NO_BARREL, NO_SKIN, NO_WEAPON, Rig, Stance};
pub use scene::{ClipPoses, Scene};
pub use segments::{Digit, Limb, Segment, Segments};
pub use sides::{BySide, Pair, Side, Sides};
pub use skeleton::{Kind, Lens, MAX_BONES, Node, NodeId, Skeleton};
pub use skin::{LIMBS, Skin};
pub use skinning::Skinner;
