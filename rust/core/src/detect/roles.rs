//! Which bone plays which role: found, then overridden by the set-up.

use super::candidates::{self, Candidate, Evidence};
use super::skin_weights::SkinWeights;
use super::stated_bones::{self, Roles};
use super::{Setup, pairing, palms, sides};
use crate::error::refuse;
use crate::math::angle;
use crate::model::{
    Arm, Arms, Digit, DigitBones, Guesses, Joints, MAX_BONES, NodeId, Scene, Setting, Side, Skeleton,
};
use crate::{Error, Result};
use indexmap::IndexSet;

/// The arms, and the armatures that have arms of their own and so belong to other rigs.
pub fn find_arms(
    scene: &Scene,
    skin_weights: &SkinWeights,
    setup: &Setup,
    guessed: &mut Guesses,
) -> Result<(Arms, Vec<NodeId>)> {
    let skeleton = &scene.skeleton;
    let owner = |bone: NodeId| skeleton.nodes[bone].owner;
    let asked = setup.armature.as_deref().map(|name| armature_named(skeleton, name)).transpose()?;
    let all = candidates::candidates(scene, skin_weights);
    let chosen = pairing::best(scene, skin_weights, &all, asked);
    let home = asked.or(chosen.first().map(|one| owner(one.arm.hand)));

    let stated = stated_bones::read(skeleton, setup, home, chosen.is_empty())?;
    let mut roles = found_roles(scene, &chosen, &stated, guessed);
    for side in Side::BOTH {
        take_stated_arm(scene, skin_weights, side, &stated, &mut roles);
    }
    roles.extend(stated);
    // The usual names may have matched bones of an armature that was not asked for.
    if roles.values().all(|&bone| asked.is_some_and(|home| owner(bone) != home)) {
        return Err(no_arms(skeleton, home));
    }
    let mut arms = Arms::from_fn(|_| None);
    for side in Side::BOTH {
        arms.0[side] = arm_from_roles(&roles, side)?;
    }
    refuse_shared_bones(skeleton, &arms)?;
    let roots = arms.map(Arm::root);
    for arm in arms.iter_mut() {
        palms::complete(scene, skin_weights, arm);
        arm.clavicle = arm
            .clavicle
            .or_else(|| clavicle(skeleton, skin_weights, arm, roots.get(arm.side.other()).copied()));
    }

    let own: Vec<NodeId> = arms.iter().map(|arm| owner(arm.hand)).collect();
    let others = all.iter().filter(|one| one.evidence < Evidence::Shape).map(|one| owner(one.arm.hand));
    let others: IndexSet<NodeId> = others.filter(|armature| !own.contains(armature)).collect();
    if asked.is_none() && !others.is_empty() {
        let option = |&node: &NodeId| (skeleton.name(node).to_string(), Setting::name(skeleton.name(node)));
        let taken = owner(arms.main().hand);
        let message = format!(
            "The file holds {} rigs, and '{}' is the one taken.",
            others.len() + 1,
            skeleton.name(taken)
        );
        guessed.doubt("armature", message, option(&taken), others.iter().map(option));
    }
    Ok((arms, others.into_iter().collect()))
}

fn found_roles(scene: &Scene, chosen: &[&Candidate], stated: &Roles, guessed: &mut Guesses) -> Roles {
    let arms: Vec<&Arm> = chosen.iter().map(|one| &one.arm).collect();
    if arms.is_empty() {
        return Roles::new();
    }
    let mut sided = sides::tell_sides(scene, &arms);
    let roles_with = |first: Side| -> Roles {
        arms.iter()
            .zip([first, first.other()])
            .flat_map(|(&arm, side)| Arm { side, ..arm.clone() }.roles())
            .collect()
    };
    let agreeing =
        |first: Side| roles_with(first).iter().filter(|(role, bone)| stated.get(*role) == Some(bone)).count();
    let names_each_arm = Side::BOTH
        .iter()
        .filter(|side| stated.keys().any(|role| role.ends_with(&format!("_{side}"))))
        .count()
        >= arms.len();
    if agreeing(sided.side.other()) > agreeing(sided.side) && (names_each_arm || !sided.is_sure) {
        (sided.side, sided.reason) = (sided.side.other(), "the set-up");
    }
    guessed.note("bones", format!("by hierarchy, proportions and names; left and right by {}", sided.reason));
    let option = |first: Side| {
        let ends = arms
            .iter()
            .zip([first, first.other()])
            .flat_map(|(&arm, side)| Arm { side, digits: Vec::new(), ..arm.clone() }.roles());
        let table = ends.map(|(role, bone)| (role, scene.skeleton.name(bone).to_string())).collect();
        (format!("'{}' is {}", scene.skeleton.name(arms[0].hand), first.word()), Setting::Table(table))
    };
    let is_by_shape = chosen.iter().any(|one| one.evidence == Evidence::Shape);
    let limbs = |arm: &Arm| [arm.upper, arm.lower, arm.above_wrist()].map(|bone| bone.is_some());
    let are_unlike = limbs(arms[0]) != limbs(arms[arms.len() - 1]);
    let is_pieced = |arm: &&Arm| {
        let is_named = |bone: NodeId| super::Words::of(scene.skeleton.name(bone)).mention("forearm");
        let is_loose = |lower: NodeId| {
            arm.upper.is_none() || scene.skeleton.is_joined(lower) || scene.skeleton.is_joined(arm.hand)
        };
        // The halves of a forearm would pass for an arm that is never bent.
        let bend = |joints: Joints| angle(joints.elbow - joints.shoulder, joints.wrist - joints.elbow);
        let is_stiff = scene.poses().all(|pose| bend(arm.joints(pose)) < 1.0);
        arm.lower.is_some_and(|lower| !is_named(lower) && (is_loose(lower) || is_stiff))
    };
    let is_pieced = arms.iter().any(is_pieced);
    if (is_by_shape || are_unlike || is_pieced || !sided.is_sure) && agreeing(sided.side) == 0 {
        let ends: Vec<_> = arms.iter().map(|arm| format!("'{}'", scene.skeleton.name(arm.hand))).collect();
        let message = match is_by_shape {
            true => format!(
                "No digits or names show the arms, so by their shape they end in {}.",
                ends.join(" and ")
            ),
            false if are_unlike => {
                format!("The arms that end in {} do not have the same limbs.", ends.join(" and "))
            }
            false if is_pieced => {
                format!("Neither names, parents nor motion show the limbs above {}.", ends.join(" and "))
            }
            false => format!("Left and right are unclear, and are told by {}.", sided.reason),
        };
        guessed.doubt("bones", message, option(sided.side), [option(sided.side.other())]);
    }
    roles_with(sided.side)
}

/// A stated arm that is not the one found takes its place, with whatever else can be found of it.
fn take_stated_arm(scene: &Scene, skin_weights: &SkinWeights, side: Side, stated: &Roles, roles: &mut Roles) {
    let is_own = |role: &String| role.ends_with(&format!("_{side}"));
    let limb = |name: &str| stated.get(&format!("{name}_{side}")).copied();
    let Some(end) = limb("hand").or(limb("lowerarm")) else { return };
    let is_same_arm = |(role, &bone): (&String, &NodeId)| {
        is_own(role)
            && !role.starts_with("clavicle")
            && [limb("hand"), limb("lowerarm"), limb("upperarm")].contains(&Some(bone))
    };
    let hangs_from_it =
        |(role, &bone): (&String, &NodeId)| is_own(role) && scene.skeleton.is_under(bone, end);
    let is_taken = |(role, &bone): (&String, &NodeId)| bone == end && !stated.contains_key(role);
    if roles.iter().any(|found| is_same_arm(found) || hangs_from_it(found) || is_taken(found)) {
        return;
    }
    roles.retain(|role, _| !is_own(role));
    let arm = candidates::arm_at(scene, skin_weights, end)
        .filter(|arm| (arm.lower == Some(end)) == limb("hand").is_none());
    let found = arm.into_iter().flat_map(|arm| Arm { side, ..arm }.roles());
    roles.extend(found.filter(|(_, bone)| !stated.values().any(|own| own == bone)));
}

/// The bone above the upper arm, if it is this arm's alone.
fn clavicle(
    skeleton: &Skeleton,
    skin_weights: &SkinWeights,
    arm: &Arm,
    other_root: Option<NodeId>,
) -> Option<NodeId> {
    let (upper, at) = (arm.upper?, |bone: NodeId| skeleton.neutral.at(bone));
    let stands_in = |&bone: &NodeId| {
        skin_weights.weighted[upper]
            && !skin_weights.weighted[bone]
            && at(bone).distance(at(upper)) < 1e-3 * arm.reach(&skeleton.neutral)
    };
    let above = skeleton.bones_above(upper).find(|bone| !stands_in(bone))?;
    let is_named = super::Words::of(skeleton.name(above)).mention("clavicle");
    let is_of_same_rig = |&root: &NodeId| skeleton.nodes[root].owner == skeleton.nodes[upper].owner;
    other_root
        .filter(is_of_same_rig)
        .map_or(is_named, |root| !skeleton.is_under(root, above))
        .then_some(above)
}

fn no_arms(skeleton: &Skeleton, home: Option<NodeId>) -> Error {
    Error(
        match skeleton
            .bones()
            .filter(|&bone| home.is_none_or(|home| skeleton.nodes[bone].owner == home))
            .count()
        {
            0 => "No arms found: there are no bones. Pose Lab needs a rigged arm or hand.".to_string(),
            bones => format!(
                "No arms found among {bones} bones: none has digits, the name of a hand or forearm, or an arm's skin. \
             If there is an arm, name its hand in the rig's 'bones'."
            ),
        },
    )
}

fn refuse_shared_bones(skeleton: &Skeleton, arms: &Arms) -> Result<()> {
    let mut played = vec![None; skeleton.nodes.len()];
    for (role, bone) in arms.iter().flat_map(Arm::roles) {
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

fn arm_from_roles(roles: &Roles, side: Side) -> Result<Option<Arm>> {
    let bone = |limb: &str| roles.get(&format!("{limb}_{side}")).copied();
    let (upper, lower) = (bone("upperarm"), bone("lowerarm"));
    let Some(hand) = bone("hand").or(lower) else {
        if roles.keys().any(|role| role.ends_with(&format!("_{side}"))) {
            refuse!("No bone found for 'hand_{side}' or 'lowerarm_{side}'. Name one in the rig's 'bones'.");
        }
        return Ok(None);
    };
    if upper.is_some() && lower.is_none() {
        refuse!("No bone found for 'lowerarm_{side}'. Name it in the rig's 'bones'.");
    }
    let joints =
        |digit: Digit| (0..3).map_while(|joint| roles.get(&digit.role(joint, side)).copied()).collect();
    let mut digits: Vec<_> =
        Digit::ALL.into_iter().map(|digit| DigitBones::new(digit, joints(digit))).collect();
    digits.retain(|digit| !digit.joints.is_empty());
    let twists = stated_bones::twist_roles(side).filter_map(|role| roles.get(&role).copied()).collect();
    Ok(Some(Arm { clavicle: bone("clavicle"), upper, lower, twists, ..Arm::of_hand(side, hand, digits) }))
}
