//! What the player sees. Every answer comes from one depth rasteriser.

mod artefacts;
mod clay;
mod cover;
mod cuts;
mod depth_image;
mod limits;
mod picture;
mod spots;
mod visible;

pub use artefacts::{near_plane_cut, nearer_than, sleeve_end_seen};
pub use clay::{Look, clay_picture};
pub use cover::{Cover, PrintedCover, view_cover};
pub use cuts::{GIVE_CM, seen_clipping};
pub use limits::{Limit, Widening};
pub use picture::{Buried, Picture};
pub use spots::Spot;
pub use visible::{DISC_SAMPLES, facing, visible_share};
