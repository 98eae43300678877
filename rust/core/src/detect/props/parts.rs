//! The names of all that can move against the weapon's body.

use crate::detect::Setup;
use crate::model::{Guesses, NodeId, Part, Prop, Skeleton};

/// The stated parts, then every other bone or animated object that carries a piece of a prop in use.
pub fn name_parts(
    skeleton: &Skeleton,
    props: &[&Prop],
    gun: NodeId,
    setup: &Setup,
    guessed: &mut Guesses,
    warnings: &mut Vec<String>,
) -> Vec<Part> {
    let home = Some(skeleton.nodes[props[0].node()].owner);
    let part = |name: &str, nodes: Vec<NodeId>| {
        let of = match props[1..].iter().find(|prop| prop.pieces.contains_key(&nodes[0])) {
            Some(prop) => Some(prop.node()).filter(|&body| body != nodes[0]),
            None => Some(gun),
        };
        Part { name: name.to_string(), nodes, of }
    };
    let mut parts = Vec::new();
    for (name, bones) in &setup.parts {
        let mut find = |bone: &String| {
            let node = skeleton.find(bone, home);
            warnings.extend(
                node.is_none()
                    .then(|| format!("The part '{name}' lists '{bone}', which the rig does not have.")),
            );
            node
        };
        let nodes: Vec<_> = bones.0.iter().filter_map(&mut find).collect();
        parts.extend((!nodes.is_empty()).then(|| part(name, nodes)));
    }
    let stated = parts.len();
    for &node in props.iter().flat_map(|prop| prop.pieces.keys()).skip(1) {
        let is_body = props.iter().any(|prop| prop.node() == node);
        let can_move = node != gun && (is_body || skeleton.is_bone(node) || skeleton.nodes[node].animated);
        if can_move
            && parts.iter().all(|part| !part.nodes.contains(&node) && part.name != skeleton.name(node))
        {
            parts.push(part(skeleton.name(node), vec![node]));
        }
    }
    if parts.len() > stated {
        guessed.note(
            "parts",
            parts[stated..].iter().map(|part| part.name.as_str()).collect::<Vec<_>>().join(", "),
        );
    }
    parts
}
