//! The Lab's tools. Requests and replies become JSON here, and nowhere else.

mod body;
mod checks;
mod describe;
mod mend;
mod moves;
mod picking;
mod places;
mod search;
mod sight;
mod sketch;

pub use body::limits;
pub use checks::{Inspected, findings};
pub use mend::mend;
pub use sketch::sketch;

use crate::bake::Reworked;
use crate::edit::{aiming, retarget};
use crate::model::{Clip, Posed, Rig};
use crate::posing::Poser;
use crate::{Error, Result, grasp, parse, rules};
use serde_json::{Value, json};

/// Runs a tool on one pose.
pub fn on_pose(posed: &Posed, tool: &str, args: Value) -> Result<Value> {
    match tool {
        "where" => places::where_(posed, parse(tool, args)?),
        "distance" => places::distance(posed, parse(tool, args)?),
        "pick" => picking::pick(posed, parse(tool, args)?),
        "to_world" => picking::to_world(posed, parse(tool, args)?),
        "from_world" => picking::from_world(posed, parse(tool, args)?),
        "anatomy" => body::anatomy(posed, parse(tool, args)?),
        "clearance" => body::clearance(posed, parse(tool, args)?),
        "grip" => body::grip(posed, parse(tool, args)?),
        "save_grip" => Ok(json!(grasp::save_grip(posed, parse(tool, args)?)?)),
        "faces_eye" => sight::faces_eye(posed, parse(tool, args)?),
        "visible" => sight::visible(posed, parse(tool, args)?),
        "screen" => sight::screen(posed, parse(tool, args)?),
        "view_cover" => sight::view_cover(posed),
        "seen_clipping" => sight::seen_clipping(posed),
        _ => Err(Error(format!("There is no tool '{tool}' for a pose."))),
    }
}

/// Runs a tool that changes the pose.
pub fn repose<'a>(posed: &Posed<'a>, tool: &str, args: Value) -> Result<(Poser<'a>, Value)> {
    let mut poser = Poser::new(posed.rig, posed.pose);
    let reply = match tool {
        "move_gun" => moves::move_gun(posed, &mut poser, parse(tool, args)?),
        "move_part" => moves::move_part(&mut poser, parse(tool, args)?),
        "reach" => moves::reach(posed, &mut poser, parse(tool, args)?),
        "turn_bone" => moves::turn_bone(posed, &mut poser, parse(tool, args)?),
        "fit_hold" => Ok(json!(grasp::fit_hold(posed, &mut poser, parse(tool, args)?)?)),
        "wrap_fingers" => Ok(json!(grasp::wrap_fingers(posed, &mut poser, parse(tool, args)?)?)),
        "use_grip" => Ok(json!(grasp::use_grip(posed, &mut poser, parse(tool, args)?)?)),
        "solve_grip" => Ok(json!(grasp::solve_grip(posed, &mut poser, parse(tool, args)?)?)),
        "align_sights" => aiming::align_pose(posed, parse(tool, args)?).map(|(aimed, reply)| {
            poser = aimed;
            json!(reply)
        }),
        "solve" => search::solve(posed, &mut poser, parse(tool, args)?),
        _ => Err(Error(format!("There is no tool '{tool}' that poses."))),
    }?;
    poser.pose.validate(&posed.rig.skeleton.nodes)?;
    Ok((poser, reply))
}

/// Runs a tool on a whole clip.
pub fn on_clip(rig: &Rig, clip: &Clip, tool: &str, args: Value) -> Result<Value> {
    match tool {
        "scan_clip" => checks::scan_clip(rig, clip, parse(tool, args)?),
        "view_limits" => sight::view_limits(rig, clip),
        "check_set" => Ok(json!(rules::check_set(rig, clip, parse(tool, args)?)?)),
        _ => Err(Error(format!("There is no tool '{tool}' for a clip."))),
    }
}

/// Runs a tool that makes a new clip of an old one.
pub fn rework(rig: &Rig, clip: &Clip, tool: &str, args: Value) -> Result<Reworked<Value>> {
    fn printed(Reworked { clip, placed, reply }: Reworked<impl serde::Serialize>) -> Reworked<Value> {
        Reworked { clip, placed, reply: json!(reply) }
    }
    match tool {
        "shift_hand" => retarget::shift_hand(rig, clip, parse(tool, args)?).map(printed),
        "align_sights" => aiming::align_clip(rig, clip, parse(tool, args)?).map(printed),
        _ => Err(Error(format!("There is no tool '{tool}' that makes a clip."))),
    }
}
