//! Which bone plays which role: found, then overridden by the set-up.

use super::flesh::Flesh;
use super::names::Words;
use super::{Guesses, arm_chain, digits, hands};
use crate::body::{Digit, Pair, Side};
use crate::error::refuse;
use crate::math::{least_by, mean, unit};
use crate::rig::{Arm, DigitBones};
use crate::scene::{MAX_BONES, NodeId, Scene, Skeleton};
use crate::setup::Setup;
use crate::{Error, Result};
use glam::Vec3;
use indexmap::IndexMap;

type Roles = IndexMap<String, NodeId>;

struct Candidate {
    arm: Arm,
    oddness: f32,
}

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
    refuse_too_many_bones(skeleton)?;
    let candidates: Vec<_> =
        hands::find_hands(scene, flesh).iter().filter_map(|hand| candidate(skeleton, flesh, hand)).collect();

    let mut roles = Roles::new();
    if let Some(pair) = best_pair(skeleton, &candidates, home) {
        let (sides, reason) = tell_sides(scene, pair);
        for (arm, side) in pair.into_iter().zip(sides) {
            roles.extend(Arm { side, ..arm.clone() }.roles());
        }
        guessed.note("bones", format!("by hierarchy, proportions and names; left and right by {reason}"));
    }
    let home = home.or(roles.get("hand_r").map(|&hand| owner(hand)));
    let found = roles.clone();
    apply_overrides(skeleton, setup, home, &mut roles)?;
    if roles.is_empty() {
        let bones = skeleton.ids().filter(|&node| skeleton.is_bone(node)).count();
        match (bones, candidates.len()) {
            (0, _) => refuse!("No arms found: there is no armature. Pose Lab needs a rigged pair of arms."),
            (_, 1) => refuse!(
                "Only one arm found, ending in '{}'. Pose Lab needs two.",
                skeleton.name(candidates[0].arm.hand)
            ),
            _ => refuse!(
                "No arms found among {bones} bones: each needs an upper arm, a forearm and a hand with three or \
                 more digits. If they are there, name them in the rig's 'bones'."
            ),
        }
    }
    let mut arms = Pair::try_from_fn(|side| arm_from_roles(skeleton, &roles, side))?;
    if arms[Side::Left].hand == arms[Side::Right].hand {
        refuse!(
            "'{}' is given as both hands. Correct the rig's 'bones'.",
            skeleton.name(arms[Side::Left].hand)
        );
    }
    for side in Side::BOTH {
        let (arm, other_hand) = (&arms[side], arms[side.other()].hand);
        let above =
            skeleton.bones_above(arm.upper).next().filter(|&bone| !skeleton.is_under(other_hand, bone));
        arms[side].clavicle = arm.clavicle.or(above);
    }
    if found.is_empty() {
        guessed.0.shift_remove("bones");
    }
    let own = Side::BOTH.map(|side| owner(arms[side].hand));
    Ok((
        arms,
        candidates.iter().map(|c| owner(c.arm.hand)).filter(|armature| !own.contains(armature)).collect(),
    ))
}

fn armature_named(skeleton: &Skeleton, name: &str) -> Result<NodeId> {
    let armatures = || {
        skeleton.ids().filter(|&node| !skeleton.is_bone(node) && skeleton.child_bones(node).next().is_some())
    };
    let found = armatures().find(|&node| skeleton.name(node) == name);
    found.ok_or_else(|| Error::unknown("armature", name, armatures().map(|node| skeleton.name(node))))
}

fn refuse_too_many_bones(skeleton: &Skeleton) -> Result<()> {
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

fn candidate(skeleton: &Skeleton, flesh: &Flesh, hand: &hands::Hand) -> Option<Candidate> {
    let at = |bone: NodeId| skeleton.rest.at(bone);
    let digits = digits::name_digits(skeleton, hand)?;
    let palm_length = at(hand.bone).distance(mean(digits[1..].iter().map(|(_, joints)| at(joints[0])))?);
    let chain = arm_chain::above_hand(skeleton, hand.bone, palm_length)?;
    // Toes fan out as fingers do, but are short for their foot.
    let first_bone =
        digits[1..].iter().map(|(_, joints)| at(joints[0]).distance(at(joints[1]))).fold(0.0, f32::max);
    let stubbiness = (0.3 * palm_length / first_bone).ln().max(0.0);
    let words = Words::of(skeleton.name(hand.bone));
    let skinned = digits.iter().any(|(_, joints)| flesh.weighted[joints[0]]);
    let oddness =
        chain.oddness + 2.0 * stubbiness - f32::from(words.mention("hand")) - 2.0 * f32::from(skinned);
    let digits = digits.into_iter().map(|(digit, joints)| DigitBones::new(digit, joints)).collect();
    let arm = Arm::new(Side::Right, [chain.upper, chain.lower, hand.bone], digits);
    (!words.mention("leg")).then_some(Candidate { arm, oddness: oddness.min(1e3) })
}

fn best_pair<'a>(
    skeleton: &Skeleton,
    candidates: &'a [Candidate],
    home: Option<NodeId>,
) -> Option<[&'a Arm; 2]> {
    let owner = |candidate: &Candidate| skeleton.nodes[candidate.arm.hand].owner;
    let is_alone =
        |one: &Candidate| candidates.iter().filter(|other| owner(other) == owner(one)).count() == 1;
    let pairs =
        candidates.iter().enumerate().flat_map(|(i, a)| candidates[i + 1..].iter().map(move |b| (a, b)));
    let possible = pairs.filter(|(a, b)| {
        let at_home = home.is_none_or(|home| owner(a) == home || owner(b) == home);
        at_home && a.arm.upper != b.arm.upper && (owner(a) == owner(b) || is_alone(a) && is_alone(b))
    });
    let unlike = |a: &Arm, b: &Arm| (a.reach(&skeleton.rest) / b.reach(&skeleton.rest)).ln().abs().min(1e3);
    least_by(possible, |(a, b)| a.oddness + b.oddness + 3.0 * unlike(&a.arm, &b.arm))
        .map(|(a, b)| [&a.arm, &b.arm])
}

/// A hand is left or right by its shape. Names decide only where that is unclear, as a mirrored rig keeps them.
fn tell_sides(scene: &Scene, arms: [&Arm; 2]) -> ([Side; 2], &'static str) {
    const CLEAR: f32 = 0.25;
    let skeleton = &scene.skeleton;
    let [first, second] = arms.map(|arm| right_handedness(scene, arm));
    let named = arms
        .map(|arm| [arm.hand, arm.lower, arm.upper].iter().find_map(|&b| Words::of(skeleton.name(b)).side()));
    let mirrored = arms.iter().all(|arm| skeleton.rest.nodes[arm.hand].matrix3.determinant() < 0.0);
    let by_name = named[0].or(named[1].map(Side::other)).filter(|_| named[0] != named[1]);
    let by_name = by_name.map(|side| if mirrored { side.other() } else { side });
    let by_shape = if first > second { Side::Right } else { Side::Left };
    let shape_is_clear = first * second < 0.0 && first.abs().min(second.abs()) > CLEAR;
    let (side, reason) = match by_name {
        Some(side) if side == by_shape || !shape_is_clear => {
            (side, if mirrored { "name, swapped as the rig is mirrored" } else { "name" })
        }
        Some(_) => (by_shape, "the shape of the hands, which the names contradict"),
        None => (by_shape, "the shape of the hands"),
    };
    ([side, side.other()], reason)
}

/// Above 0 for a right hand: its fingers curl toward, and its thumb lies on, the side where a right palm is.
fn right_handedness(scene: &Scene, arm: &Arm) -> f32 {
    let in_pose = |pose: &crate::scene::Pose| {
        let joints = arm.joints(pose);
        let (along, across) = (joints.hand_direction(), joints.across());
        let curl = |digit: &DigitBones| -> f32 {
            let bones = digit.joints.windows(2).map(|pair| unit(pose.at(pair[1]) - pose.at(pair[0])));
            let directions: Vec<Vec3> = std::iter::once(along).chain(bones).collect();
            directions.windows(2).map(|pair| pair[0].cross(pair[1]).dot(across)).sum()
        };
        let (thumb, fingers) = (&arm.digits[0].joints, &arm.digits[1..]);
        let thumb_lift = unit(pose.at(thumb[thumb.len() - 1]) - joints.wrist).dot(unit(across.cross(along)));
        fingers.iter().map(curl).sum::<f32>() / fingers.len() as f32 + thumb_lift
    };
    let posed = scene.poses().map(in_pose).sum::<f32>() / scene.poses().count() as f32;
    posed + in_pose(&scene.skeleton.rest)
}

/// `bones` holds roles such as `hand_l`, or patterns such as `"hand": "Hand.{s}"`.
fn apply_overrides(
    skeleton: &Skeleton,
    setup: &Setup,
    home: Option<NodeId>,
    roles: &mut Roles,
) -> Result<()> {
    const PATTERNS: [(&str, &str); 4] = [
        ("upperarm", "upperarm_{s}"),
        ("lowerarm", "lowerarm_{s}"),
        ("hand", "hand_{s}"),
        ("finger", "{f}_{j}_{s}"),
    ];
    let nothing_found = roles.is_empty();
    for (key, default) in PATTERNS {
        let stated = setup.bones.get(key);
        let Some(pattern) = stated.map(String::as_str).or(nothing_found.then_some(default)) else { continue };
        for side in Side::BOTH {
            let sided = pattern.replace("{s}", side.letter());
            let mut names = vec![(format!("{key}_{side}"), sided.clone())];
            if key == "finger" {
                let name = |digit: Digit, joint| {
                    sided.replace("{f}", digit.name()).replace("{j}", &format!("0{}", joint + 1))
                };
                names = Digit::ALL
                    .iter()
                    .flat_map(|&d| (0..3).map(move |j| (d, j)))
                    .map(|(d, j)| (d.role(j, side), name(d, j)))
                    .collect();
            }
            let present: Vec<_> = names
                .iter()
                .filter_map(|(role, name)| Some((role.clone(), skeleton.find(name, home)?)))
                .collect();
            if present.is_empty() && stated.is_some() {
                skeleton.require(&names[0].1, home)?;
            }
            roles.extend(present);
        }
    }
    let known = all_roles();
    for (role, name) in &setup.bones {
        if known.contains(role) {
            roles.insert(role.clone(), skeleton.require(name, home)?);
        } else if role != "gun" && !role.contains("twist") && PATTERNS.iter().all(|(key, _)| key != role) {
            return Err(Error::unknown("role in 'bones'", role, known));
        }
    }
    Ok(())
}

fn all_roles() -> Vec<String> {
    let of_side = |side: Side| {
        let limbs = ["clavicle", "upperarm", "lowerarm", "hand"].map(|limb| format!("{limb}_{side}"));
        limbs
            .into_iter()
            .chain(Digit::ALL.into_iter().flat_map(move |d| (0..3).map(move |joint| d.role(joint, side))))
    };
    Side::BOTH.into_iter().flat_map(of_side).collect()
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
    Ok(Arm { clavicle: bone("clavicle").ok(), ..Arm::new(side, chain, digits) })
}
