mod degenerate;
mod jacobians;
mod rig;
