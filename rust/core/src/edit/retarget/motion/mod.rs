//! Laying the motion of a file's skeleton on the rig.

mod bvh;
mod likeness;
mod pairs;
mod similarity;
mod twin;
mod unity;

pub use bvh::read_bvh;
pub use twin::Transfer;
pub use unity::read_unity_clips;

use self::likeness::Likeness;
use self::pairs::Pairs;
use crate::Result;
use crate::bake::Reworked;
use crate::math::rounded;
use crate::model::{Clip, ClipSample, NodeId, Pose, Rig, Skeleton};
use crate::posing::Poser;
use indexmap::IndexMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// Joints this near each other, once one skeleton is fitted over the other, are those of one skeleton.
const SAME_CM: f32 = 1.0;

/// A file's skeleton and its frames, in the file's own space and unit.
#[derive(Clone)]
pub struct Motion {
    pub skeleton: Skeleton,
    pub clip: Clip,
}

#[derive(Deserialize)]
pub struct LoadArgs {
    /// From the file's bones to the rig's bones or roles.
    bone_map: IndexMap<String, String>,
    /// The rig's bones and objects that constraints work, or that are no part of it.
    driven: Vec<NodeId>,
}

#[derive(Serialize)]
pub struct Loaded {
    bones: usize,
    fit: &'static str,
    matched_by: &'static str,
    rest_mismatch_cm: f64,
    unmatched_roles: Vec<String>,
}

/// `rest` is the rig with every armature at rest, in Blender's world space.
pub fn load(rig: &Rig, mut rest: Pose, motion: &Motion, args: LoadArgs) -> Result<Reworked<Loaded>> {
    rest.transform(rig.from_world);
    let target = Skeleton::new(rig.skeleton.nodes.clone(), rest)?;
    let mut source = motion.skeleton.clone();
    source.transform(rig.from_world);
    let in_lab = |frame: &ClipSample| {
        let mut pose = frame.pose.clone();
        pose.transform(rig.from_world);
        pose
    };
    let frames: Vec<Pose> = motion.clip.frames.par_iter().map(in_lab).collect();
    frames.iter().try_for_each(|frame| frame.validate(&source.nodes))?;

    let figure = crate::detect::Figure::of(&source, &frames[0], rig.from_world);
    let pairs = Pairs::new(rig, &source, &figure, &args.bone_map)?;
    let twins = pairs.as_twins(&source, &target);
    let transfer = Transfer::new(&source, &target, &twins)?;
    let likeness = (!transfer.fits(SAME_CM, &source, &target, &pairs.limbs(rig)))
        .then(|| Likeness::new(rig, &target, &source, &frames, &figure, &pairs, &args.driven))
        .flatten();
    let mut used =
        likeness.as_ref().map_or_else(|| twins.iter().map(|pair| pair.1).collect(), Likeness::nodes);
    used.retain(|node| !args.driven.contains(node));
    let has_weapon = rig.gun.is_some_and(|gun| used.contains(&gun));
    let of_frame = |frame: &Pose| {
        let mut poser = match &likeness {
            Some(likeness) => likeness.apply(frame),
            None => Poser {
                placed: used.clone(),
                ..Poser::new(rig, &transfer.apply(frame, &target, &rig.idle_as_drawn))
            },
        };
        if !has_weapon && (likeness.is_some() || !pairs.by_name) {
            poser.keep_weapon_in_hand(&rig.idle);
        }
        poser
    };
    let unmatched = rig.roles().filter(|(role, node)| !used.contains(node) && !role.contains("twist"));
    let reply = Loaded {
        bones: used.len(),
        fit: if likeness.is_some() { "other build" } else { "same skeleton" },
        matched_by: if pairs.by_name { "name" } else { "role" },
        rest_mismatch_cm: rounded(
            if likeness.is_some() { pairs.fit(&source, &target).1 } else { transfer.mismatch },
            2,
        ),
        unmatched_roles: unmatched.map(|(role, _)| role).collect(),
    };
    Reworked::like(&motion.clip, frames.par_iter().map(of_frame).collect(), reply)
}
