//! Which bone plays which role: found, then overridden by the set-up.

use super::flesh::Flesh;
use super::pairing::{self, Candidate};
use super::stated_bones::{self, Roles};
use super::{Guesses, sides};
use crate::body::{Digit, Pair, Side};
use crate::error::refuse;
use crate::rig::{Arm, DigitBones};
use crate::scene::{MAX_BONES, NodeId, Scene, Skeleton};
use crate::setup::Setup;
use crate::{Error, Result};

/// Both arms, and the armatures that have arms of their own and so belong to other rigs.
pub fn find_arms(
    scene: &Scene,
    flesh: &Flesh,
    setup: &Setup,
    guessed: &mut Guesses,
) -> Result<(Pair<Arm>, Vec<NodeId>)> {
    let skeleton = &scene.skeleton;
    let owner = |bone: NodeId| skeleton.nodes[bone].owner;
    let home = setup.armature.as_deref().map(|name| armature_named(skeleton, name)).transpose()?;
    let candidates = pairing::candidates(scene, flesh);

    let mut roles = Roles::new();
    if let Some(pair) = pairing::best_pair(skeleton, &candidates, home) {
        let (sides, reason) = sides::tell_sides(scene, pair);
        for (arm, side) in pair.into_iter().zip(sides) {
            roles.extend(Arm { side, ..arm.clone() }.roles());
        }
        guessed.note("bones", format!("by hierarchy, proportions and names; left and right by {reason}"));
    }
    let home = home.or(roles.get("hand_r").map(|&hand| owner(hand)));
    stated_bones::apply(skeleton, setup, home, &mut roles)?;
    // The usual names may have matched bones of an armature that was not asked for.
    let is_elsewhere = setup.armature.is_some() && roles.values().all(|&bone| Some(owner(bone)) != home);
    if roles.is_empty() || is_elsewhere {
        return Err(no_arms(skeleton, &candidates, home));
    }
    let mut arms = Pair::try_from_fn(|side| arm_from_roles(skeleton, &roles, side))?;
    refuse_shared_bones(skeleton, &arms)?;
    for side in Side::BOTH {
        let (arm, other) = (&arms[side], arms[side.other()].upper);
        let above = skeleton.bones_above(arm.upper).next().filter(|&bone| !skeleton.is_under(other, bone));
        arms[side].clavicle = arm.clavicle.or(above);
    }
    let own = Side::BOTH.map(|side| owner(arms[side].hand));
    let armatures = candidates.iter().map(|candidate| owner(candidate.arm.hand));
    Ok((arms, armatures.filter(|armature| !own.contains(armature)).collect()))
}

fn no_arms(skeleton: &Skeleton, candidates: &[Candidate], home: Option<NodeId>) -> Error {
    let is_at_home = |&bone: &NodeId| home.is_none_or(|home| skeleton.nodes[bone].owner == home);
    let bones = skeleton.ids().filter(|&node| skeleton.is_bone(node)).filter(is_at_home).count();
    let hands: Vec<_> = candidates.iter().map(|candidate| candidate.arm.hand).filter(is_at_home).collect();
    Error(match (bones, hands.as_slice()) {
        (0, _) => "No arms found: there are no bones. Pose Lab needs a rigged pair of arms.".to_string(),
        (_, &[hand]) => {
            format!("Only one arm found, ending in '{}'. Pose Lab needs two.", skeleton.name(hand))
        }
        _ => format!(
            "No arms found among {bones} bones: each needs an upper arm, a forearm and a hand with three or \
             more digits. If they are there, name them in the rig's 'bones'."
        ),
    })
}

fn refuse_shared_bones(skeleton: &Skeleton, arms: &Pair<Arm>) -> Result<()> {
    let mut played = vec![None; skeleton.nodes.len()];
    for (role, bone) in arms.0.iter().flat_map(Arm::roles) {
        if let Some(first) = played[bone].replace(role.clone()) {
            refuse!("'{}' is both '{first}' and '{role}'. Correct the rig's 'bones'.", skeleton.name(bone));
        }
    }
    Ok(())
}

fn armature_named(skeleton: &Skeleton, name: &str) -> Result<NodeId> {
    let armatures = || {
        skeleton.ids().filter(|&node| !skeleton.is_bone(node) && skeleton.child_bones(node).next().is_some())
    };
    let found = armatures().find(|&node| skeleton.name(node) == name);
    found.ok_or_else(|| Error::unknown("armature", name, armatures().map(|node| skeleton.name(node))))
}

pub fn refuse_too_many_bones(skeleton: &Skeleton) -> Result<()> {
    let mut counts = vec![0; skeleton.nodes.len()];
    skeleton
        .ids()
        .filter(|&node| skeleton.is_bone(node))
        .for_each(|bone| counts[skeleton.nodes[bone].owner] += 1);
    match counts.iter().position(|&count| count > MAX_BONES) {
        Some(node) => refuse!("'{}' has {} bones; the limit is 2,000.", skeleton.name(node), counts[node]),
        None => Ok(()),
    }
}

fn arm_from_roles(skeleton: &Skeleton, roles: &Roles, side: Side) -> Result<Arm> {
    let bone = |limb: &str| {
        let role = format!("{limb}_{side}");
        roles
            .get(&role)
            .copied()
            .ok_or_else(|| Error(format!("No bone found for '{role}'. Name it in the rig's 'bones'.")))
    };
    let chain = [bone("upperarm")?, bone("lowerarm")?, bone("hand")?];
    let joints =
        |digit: Digit| (0..3).map_while(|joint| roles.get(&digit.role(joint, side)).copied()).collect();
    let mut digits: Vec<_> =
        Digit::ALL.into_iter().map(|digit| DigitBones::new(digit, joints(digit))).collect();
    digits.retain(|digit| digit.joints.len() >= 2);
    if digits.len() < 3 || digits[0].digit != Digit::Thumb {
        refuse!(
            "The hand '{}' needs a thumb and at least two fingers, each of two or three bones. Name them in the \
             rig's 'bones'.",
            skeleton.name(chain[2])
        );
    }
    let twists = stated_bones::twist_roles(side).filter_map(|role| roles.get(&role).copied()).collect();
    Ok(Arm { clavicle: bone("clavicle").ok(), twists, ..Arm::new(side, chain, digits) })
}
