//! Which of the held pieces make one prop.

use super::held::{Chooser, LIES_ON_CM};
use crate::geometry::{Triangle, TriangleTree};
use crate::model::{NodeId, Pieces};

/// A magazine stands out less far than this. What stands out further and can leave, as an arrow does, is no part.
const STANDS_OUT_CM: f32 = 30.0;
const LEAVES_CM: f32 = 15.0;

/// Each prop's pieces, with its body first. The first piece is the first prop's body.
pub fn group(chooser: &Chooser, pieces: Pieces) -> Vec<Pieces> {
    let skeleton = &chooser.rig.scene.skeleton;
    let carriers: Vec<NodeId> = pieces.keys().copied().collect();
    let holders = |node: NodeId| skeleton.attachment(node).skip(1).filter(|above| carriers.contains(above));
    // Bodies come before their parts.
    let mut order = carriers.clone();
    if let Some(others) = order.get_mut(1..) {
        others.sort_by_cached_key(|&node| (holders(node).count(), -chooser.area(&pieces[&node]) as i64));
    }
    let mut props: Vec<(Vec<NodeId>, TriangleTree)> = Vec::new();
    for node in order {
        let holder = holders(node).next();
        let takes = |(own, surface): &(Vec<NodeId>, TriangleTree)| {
            let is_attached = holder.is_some_and(|holder| own.contains(&holder));
            own.iter().any(|&other| chooser.rig.skin_weights.blends(node, other))
                || is_part(chooser, (node, &pieces[&node]), (own[0], surface), is_attached)
        };
        match props.iter().position(takes) {
            Some(prop) => props[prop].0.push(node),
            None => props.push((vec![node], TriangleTree::new(chooser.rig.points, &pieces[&node]))),
        }
    }
    let in_order = |(own, _): (Vec<NodeId>, _)| {
        let parts = carriers.iter().filter(|node| own[1..].contains(node));
        own[..1].iter().chain(parts).map(|&node| (node, pieces[&node].clone())).collect()
    };
    props.into_iter().map(in_order).collect()
}

fn is_part(
    chooser: &Chooser,
    (node, triangles): (NodeId, &[Triangle]),
    (body, surface): (NodeId, &TriangleTree),
    is_attached: bool,
) -> bool {
    let gaps: Vec<f32> = chooser.gaps(triangles, surface).collect();
    let (nearest, furthest) =
        (gaps.iter().copied().fold(f32::MAX, f32::min), gaps.iter().copied().fold(0.0, f32::max));
    let own = chooser.bounds(triangles);
    let leaves = chooser.travel(node, triangles, Some(body)) > LEAVES_CM;
    let is_inside = surface.bounds().contains(own.centre())
        && own.size().length() < 0.5 * surface.bounds().size().length();
    let is_long = own.size().length() > STANDS_OUT_CM && furthest - nearest > STANDS_OUT_CM;
    (is_attached || is_inside || nearest < LIES_ON_CM)
        && !(leaves && is_long && !chooser.rig.skin_weights.bends(node))
}
