//! The props among what is not the body, and which of them are in use.

mod grouping;
mod held;
mod parts;
mod riding;
mod rivals;

pub use parts::name_parts;
pub use riding::sockets;

use self::held::Chooser;
use super::sorting::{Unsorted, listed};
use super::{Setup, guns};
use crate::math::most_by;
use crate::model::{Alternative, Guesses, NodeId, Pieces, Prop, Setting, Side};

pub struct Held {
    /// Those in use come first. A barrel is as it was found, in the world's axes.
    pub props: Vec<Prop>,
    /// The hand that holds the first as a gun.
    pub firing: Option<Side>,
}

pub fn find(
    rig: &Unsorted,
    loose: Pieces,
    stated_gun: Option<NodeId>,
    setup: &Setup,
    guessed: &mut Guesses,
) -> Held {
    let chooser = Chooser { rig, stated_gun };
    let (in_use, spare) = match setup.weapon_meshes {
        Some(_) => (grouping::group(&chooser, chooser.body_first(loose)), Vec::new()),
        None => choose(&chooser, loose, setup, guessed),
    };
    if let Some(weapon) =
        in_use.first().filter(|_| setup.weapon_rides.is_none() && setup.weapon_meshes.is_none())
        && riding::is_in_no_hand(&chooser, weapon)
    {
        doubt_ride(rig, weapon, "lies in no hand", true, guessed);
    }
    let mut held = Held { props: Vec::new(), firing: None };
    let used = in_use.len();
    for (index, pieces) in in_use.into_iter().chain(spare).enumerate() {
        let (name, verdict) = (name_of(rig, &pieces), guns::judge(rig, &pieces));
        let stated = setup.is_gun.or(setup.barrel.map(|_| true)).filter(|_| index == 0);
        let is_gun = stated.or(verdict.as_ref().map(|verdict| verdict.is_gun)).unwrap_or_default();
        if let Some(verdict) = verdict.as_ref().filter(|_| index == 0 && used > 0) {
            held.firing = verdict.firing.filter(|_| is_gun);
            if stated.is_none() && !verdict.is_sure {
                let option = |is_gun: bool| {
                    (if is_gun { "A gun" } else { "No gun" }.to_string(), Setting::Flag(is_gun))
                };
                let message = format!(
                    "'{name}' is taken for {} gun, which its name, shape and grip leave open.",
                    if is_gun { "a" } else { "no" }
                );
                guessed.doubt("is_gun", message, option(is_gun), [option(!is_gun)]);
            }
        }
        let barrel = verdict.filter(|_| is_gun).map(|verdict| verdict.axis);
        held.props.push(Prop { name, pieces, barrel, is_in_use: index < used });
    }
    held
}

/// The props in use, and the others.
fn choose(
    chooser: &Chooser,
    loose: Pieces,
    setup: &Setup,
    guessed: &mut Guesses,
) -> (Vec<Pieces>, Vec<Pieces>) {
    let rig = chooser.rig;
    let mut shown = loose.clone();
    shown.values_mut().for_each(|triangles| triangles.retain(|triangle| rig.is_shown(triangle)));
    shown.retain(|_, triangles| !triangles.is_empty());
    let mut spare = rivals::take_out(chooser, &mut shown);
    let picked = chooser.pick(shown.clone());
    let hidden = picked.is_none().then(|| chooser.pick(loose)).flatten();
    let is_hidden = hidden.is_some();
    let mut in_use = grouping::group(chooser, picked.or(hidden).unwrap_or_default());

    let taken = meshes_of(rig, &in_use);
    let option = |names: Vec<String>| {
        (if names.is_empty() { "No weapon".to_string() } else { names.join(", ") }, Setting::Names(names))
    };
    if !spare.is_empty() {
        let others = spare
            .iter()
            .map(|prop| (name_of(rig, prop), Setting::Names(meshes_of(rig, std::slice::from_ref(prop)))));
        let message = format!(
            "{} weapons lie in one hand at once, and {} is taken for the one in use.",
            spare.len() + 1,
            listed(&taken)
        );
        guessed.doubt("weapon_meshes", message, option(taken), others);
    } else if is_hidden {
        let message = format!("No weapon is shown, so the hidden {} is taken for one.", listed(&taken));
        guessed.doubt("weapon_meshes", message, option(taken), [option(Vec::new())]);
    }
    if in_use.is_empty() {
        spare.extend(lying_apart(chooser, &shown));
    } else if setup.weapon_rides.is_none() && riding::follows_nothing(chooser, &in_use[0]) {
        spare.splice(..0, in_use.drain(..));
    }
    if let Some(weapon) = spare.first().filter(|_| in_use.is_empty() && setup.weapon_rides.is_none()) {
        doubt_ride(
            rig,
            weapon,
            "follows nothing, as if the game attached it later, so it is not checked",
            false,
            guessed,
        );
    }
    guessed.note("weapon_meshes", listed(&meshes_of(rig, &in_use)));
    (in_use, spare)
}

/// With no hand on anything: the largest thing of a size and slimness to be carried, and what lies on it.
fn lying_apart(chooser: &Chooser, loose: &Pieces) -> Option<Pieces> {
    let is_portable = |triangles: &Vec<_>| {
        let mut size = chooser.bounds(triangles).size().to_array();
        size.sort_by(f32::total_cmp);
        size[0] < 20.0 && size[1] < 45.0 && (15.0..160.0).contains(&size[2])
    };
    let is_free = |node: NodeId| {
        !chooser.rig.skin_weights.bends(crate::detect::sorting::bone_behind(chooser.rig.scene, node))
    };
    let portable: Pieces = loose
        .clone()
        .into_iter()
        .filter(|(node, triangles)| is_portable(triangles) && is_free(*node))
        .collect();
    let body = most_by(portable.keys().copied(), |node| chooser.area(&portable[node]))?;
    let stated = Chooser { stated_gun: Some(body), ..*chooser };
    grouping::group(chooser, stated.pick(loose.clone())?).into_iter().next()
}

fn doubt_ride(rig: &Unsorted, weapon: &Pieces, what: &str, is_in_use: bool, guessed: &mut Guesses) {
    let skeleton = &rig.scene.skeleton;
    let rides =
        |bone: NodeId| (format!("It rides '{}'", skeleton.name(bone)), Setting::name(skeleton.name(bone)));
    let bones = sockets(skeleton, rig.arms, rig.idle, weapon);
    let message = format!("'{}' {what}.", name_of(rig, weapon));
    guessed.doubt("weapon_rides", message, rides(bones[0]), bones.into_iter().map(rides));
    let with_meshes = |label: &str, names| Alternative {
        label: label.into(),
        settings: [("weapon_meshes", Setting::Names(names))].into(),
    };
    let stays = with_meshes("It is checked where it is", meshes_of(rig, std::slice::from_ref(weapon)));
    let unchecked = with_meshes("It is no weapon", Vec::new());
    if let Some(doubt) = guessed.doubts.last_mut() {
        let (chosen, other) = if is_in_use { (stays, unchecked) } else { (unchecked, stays) };
        doubt.chosen = chosen;
        doubt.alternatives.push(other);
    }
}

fn meshes_of(rig: &Unsorted, props: &[Pieces]) -> Vec<String> {
    rig.scene.meshes.names(&Vec::from_iter(props.iter().flat_map(Pieces::values).flatten().copied()))
}

/// That of the node which carries its body, or of the body's mesh if that is skinned to a bone of the arms' rig.
fn name_of(rig: &Unsorted, prop: &Pieces) -> String {
    let (scene, node) = (rig.scene, prop.keys()[0]);
    let mesh = &scene.meshes.list[scene.meshes.mesh_of(prop[0][0][0])].info;
    let is_numbered = crate::detect::Words::of(&mesh.name).plain() == ["object"];
    if scene.skeleton.is_bone(node) && !is_numbered {
        mesh.name.clone()
    } else {
        scene.skeleton.name(node).to_string()
    }
}
