//! Which bone of a file stands for which of the rig.

use super::similarity::fit_rests;
use crate::detect::Figure;
use crate::error::refuse;
use crate::model::{Arm, NodeId, Rig, Skeleton};
use crate::{Error, Result};
use glam::Affine3A;
use indexmap::IndexMap;
use std::collections::BTreeMap;

/// Two unnamed joints are taken for one within this, once the skeletons are fitted.
const NEAR_CM: f32 = 0.2;

/// From nodes of the rig to those of the file.
type Map = BTreeMap<NodeId, NodeId>;

pub struct Pairs {
    /// What `bone_map` says, then what names or roles do.
    pub sure: Map,
    /// Whether names were enough for the arms.
    pub by_name: bool,
    pub stated: Vec<NodeId>,
    named: Map,
}

impl Pairs {
    pub fn new(
        rig: &Rig,
        source: &Skeleton,
        figure: &Figure,
        bone_map: &IndexMap<String, String>,
    ) -> Result<Self> {
        let mut sure = Map::new();
        for (from, to) in bone_map {
            let names = || source.ids().filter(|&node| source.is_bone(node)).map(|node| source.name(node));
            let from =
                source.find(from, None).ok_or_else(|| Error::unknown("bone of the file", from, names()))?;
            if sure.insert(rig.require_node(to)?, from).is_some() {
                refuse!("'bone_map' gives '{to}' two bones. Remove one");
            }
        }
        let (stated, named) = (sure.keys().copied().collect(), by_name(rig, source));
        let is_known = |bone: NodeId| sure.contains_key(&bone) || named.contains_key(&bone);
        let is_named = rig
            .arms
            .iter()
            .all(|arm| [arm.upper, arm.lower, Some(arm.hand)].into_iter().flatten().all(is_known));
        let by_name = is_named || figure.arms.is_none();
        if by_name {
            extend(&mut sure, named.clone());
        }
        let roles = figure.arms.iter().flat_map(|arms| arms.iter()).flat_map(Arm::roles);
        let own: BTreeMap<String, NodeId> = rig.roles().collect();
        extend(&mut sure, roles.filter_map(|(role, from)| Some((*own.get(&role)?, from))));
        if sure.len() < rig.roles().count().min(3) {
            refuse!(
                "no arms are found in it, and only {} of its bones have the name of a bone in the rig, where 3 are \
                 needed. Pair its bones with the rig's in 'bone_map'",
                sure.len()
            );
        }
        Ok(Self { sure, by_name, stated, named })
    }

    /// Upper arms and forearms: their two ends in the file, then in the rig.
    pub fn limbs(&self, rig: &Rig) -> Vec<[[NodeId; 2]; 2]> {
        let limbs = rig
            .arms
            .iter()
            .filter_map(Arm::chain)
            .flat_map(|[upper, lower, hand]| [[upper, lower], [lower, hand]]);
        limbs
            .filter_map(|ends| Some([[*self.sure.get(&ends[0])?, *self.sure.get(&ends[1])?], ends]))
            .collect()
    }

    /// As [`fit_rests`], by the sure pairs.
    pub fn fit(&self, source: &Skeleton, target: &Skeleton) -> (Affine3A, f32) {
        fit_rests(source, target, self.sure.iter().map(|(&to, &from)| (from, to)))
    }

    /// Source and target, for a file that has the rig's own skeleton. If that was renamed, bones with no
    /// role are known by what hangs from them and by their place.
    pub fn as_twins(&self, source: &Skeleton, target: &Skeleton) -> Vec<(NodeId, NodeId)> {
        let mut map = self.sure.clone();
        if !self.by_name {
            let (fitted, _) = self.fit(source, target);
            for (&to, &from) in &self.sure {
                let is_apart =
                    |(to, from): &(NodeId, NodeId)| self.sure.get(to).is_some_and(|own| own != from);
                let above = target.bones_above(to).zip(source.bones_above(from));
                extend(&mut map, above.take_while(|pair| !is_apart(pair)));
            }
            extend(&mut map, self.named.clone());
            for to in target.ids().filter(|&node| target.is_bone(node)) {
                let Some(&parent) = target.nodes[to].parent.and_then(|parent| map.get(&parent)) else {
                    continue;
                };
                let is_there = |&from: &NodeId| {
                    fitted.transform_point3(source.rest.at(from)).distance(target.rest.at(to)) < NEAR_CM
                };
                extend(&mut map, source.child_bones(parent).filter(is_there).map(|from| (to, from)));
            }
        }
        map.into_iter().map(|(to, from)| (from, to)).collect()
    }
}

/// Adds the pairs of which neither bone is taken.
fn extend(map: &mut Map, pairs: impl IntoIterator<Item = (NodeId, NodeId)>) {
    for (to, from) in pairs {
        if !map.contains_key(&to) && !map.values().any(|&taken| taken == from) {
            map.insert(to, from);
        }
    }
}

/// Bones that share a name, like `root`, pair in order. Of objects, only the weapon's moving ones are paired.
fn by_name(rig: &Rig, source: &Skeleton) -> Map {
    let target = &rig.skeleton;
    let plain = |name: &str| name.rsplit(':').next().unwrap_or(name).to_lowercase().replace(' ', "_");
    let mut waiting: BTreeMap<String, Vec<NodeId>> = BTreeMap::new();
    for bones in [false, true] {
        for from in source.ids().rev().filter(|&node| source.is_bone(node) == bones) {
            waiting.entry(plain(source.name(from))).or_default().push(from);
        }
    }
    let carriers =
        rig.weapon.iter().flat_map(|weapon| &weapon.carriers).flat_map(|&node| target.lineage(node));
    let moving: Vec<_> =
        carriers.filter(|&node| target.nodes[node].animated && node != rig.armature()).collect();
    let mut nodes: Vec<_> =
        target.ids().filter(|node| target.is_bone(*node) || moving.contains(node)).collect();
    nodes.sort_by_key(|&node| (target.nodes[node].owner != rig.armature(), !target.is_bone(node)));
    nodes.into_iter().filter_map(|to| Some((to, waiting.get_mut(&plain(target.name(to)))?.pop()?))).collect()
}
