//! The set-up's `bones`: roles such as `hand_l`, or patterns such as `"hand": "Hand.{s}"`.

use crate::detect::Setup;
use crate::model::{Digit, NodeId, Side, Skeleton};
use crate::{Error, Result};
use indexmap::IndexMap;

pub type Roles = IndexMap<String, NodeId>;

/// Each pattern's key, and what is tried when no arms were found.
const PATTERNS: [(&str, &str); 4] = [
    ("upperarm", "upperarm_{s}"),
    ("lowerarm", "lowerarm_{s}"),
    ("hand", "hand_{s}"),
    ("finger", "{f}_{j}_{s}"),
];
const MOST_TWIST_BONES: usize = 9;

pub fn read(skeleton: &Skeleton, setup: &Setup, home: Option<NodeId>, nothing_found: bool) -> Result<Roles> {
    let mut roles = Roles::new();
    for (key, default) in PATTERNS {
        let stated = setup.bones.get(key);
        let Some(pattern) = stated.map(String::as_str).or(nothing_found.then_some(default)) else { continue };
        let count = roles.len();
        for side in Side::BOTH {
            let names = spell_out(key, pattern, side);
            // Another rig in the scene may well have the default names.
            let is_meant = |&node: &NodeId| {
                stated.is_some()
                    || skeleton.is_bone(node) && home.is_none_or(|home| skeleton.nodes[node].owner == home)
            };
            let bone = |(role, name): &(String, String)| {
                Some((role.clone(), skeleton.find(name, home).filter(is_meant)?))
            };
            roles.extend(names.iter().filter_map(bone));
        }
        if roles.len() == count && stated.is_some() {
            skeleton.require(&spell_out(key, pattern, Side::Left)[0].1, home)?;
        }
    }
    let known: Vec<String> = Side::BOTH.into_iter().flat_map(roles_of).collect();
    for (role, name) in &setup.bones {
        if known.contains(role) {
            roles.insert(role.clone(), skeleton.require(name, home)?);
        } else if role != "gun" && PATTERNS.iter().all(|(key, _)| key != role) {
            return Err(Error::unknown("role in 'bones'", role, known));
        }
    }
    Ok(roles)
}

pub fn twist_roles(side: Side) -> impl Iterator<Item = String> {
    (1..=MOST_TWIST_BONES).map(move |number| format!("lowerarm_twist_{number:02}_{side}"))
}

/// Each role that a pattern stands for on one side, with the bone's name.
fn spell_out(key: &str, pattern: &str, side: Side) -> Vec<(String, String)> {
    let sided = pattern.replace("{s}", side.letter());
    if key != "finger" {
        return vec![(format!("{key}_{side}"), sided)];
    }
    let name = |digit: Digit, joint: usize| {
        sided.replace("{f}", digit.name()).replace("{j}", &format!("{:02}", joint + 1))
    };
    digit_joints().map(|(digit, joint)| (digit.role(joint, side), name(digit, joint))).collect()
}

fn roles_of(side: Side) -> impl Iterator<Item = String> {
    let limbs = ["clavicle", "upperarm", "lowerarm", "hand"].map(|limb| format!("{limb}_{side}"));
    let digits = digit_joints().map(move |(digit, joint)| digit.role(joint, side));
    limbs.into_iter().chain(digits).chain(twist_roles(side))
}

fn digit_joints() -> impl Iterator<Item = (Digit, usize)> {
    Digit::ALL.into_iter().flat_map(|digit| (0..3).map(move |joint| (digit, joint)))
}
