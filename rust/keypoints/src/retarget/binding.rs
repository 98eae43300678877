//! A map laid on a rig: its names as bones, and the view.

use crate::figure::{Figure, RigPoint};
use crate::map::{Chain, Map, Translate};
use crate::numbers::{heading, median};
use crate::points::{HIPS, Point, SHOULDERS};
use crate::sequence::{MIN_SCORE, Sequence};
use crate::view::{View, ViewChoice};
use crate::{Refusal, refusal};
use glam::DVec3;
use poselab_core::model::NodeId;
use poselab_core::{Error, Result};

/// One mapped bone.
#[derive(Debug, Clone, Copy)]
pub struct Link {
    pub chain: usize,
    pub segment: usize,
    pub bone: NodeId,
    /// The line on the rig that is to run as the segment does.
    pub aim: [RigPoint; 2],
}

#[derive(Debug, Clone, Copy)]
pub struct Root {
    pub bone: NodeId,
    pub scale: [RigPoint; 2],
}

#[derive(Debug, Clone)]
pub struct Binding {
    /// In the map's order.
    pub links: Vec<Link>,
    pub root: Option<Root>,
    pub view: View,
    /// The mapped bones, those they aim at, and all above them. Parents come first.
    pub watched: Vec<NodeId>,
    pub refusals: Vec<Refusal>,
}

impl Binding {
    pub fn new(figure: &Figure, map: &Map, sequence: &Sequence, view: &ViewChoice) -> Result<Self> {
        let mut binder = Binder { figure, refusals: Vec::new() };
        let links: Vec<Link> = map
            .chains
            .iter()
            .enumerate()
            .flat_map(|(index, chain)| binder.links(index, chain))
            .flatten()
            .collect();
        for chain in &map.refused_chains {
            binder.bones(chain);
        }
        links.iter().for_each(|link| binder.judge_aim(link, &links, &map.chains[link.chain]));
        let root = map.translate.as_ref().and_then(|translate| binder.root(translate, &links));
        for set in &map.alternates {
            for fault in set.changes().filter_map(|(slot, drawing)| figure.drawing_fault(slot, drawing)) {
                binder.refusals.push(refusal!("MAP_SLOT", "Alternate '{}': {fault}", set.name));
            }
        }

        let points = links.iter().flat_map(|link| link.aim).flat_map(|point| point.0.map(|(bone, _)| bone));
        let ends = points.chain(links.iter().map(|link| link.bone)).chain(root.map(|root| root.bone));
        let mut watched: Vec<_> = ends.flat_map(|bone| figure.skeleton.lineage(bone)).collect();
        watched.sort_unstable();
        watched.dedup();
        binder.refusals.extend(figure.gate(&watched));

        let line = |link: &Link| figure.place(link.aim[1]) - figure.place(link.aim[0]);
        let lines: Vec<_> = links.iter().map(line).collect();
        let view = View::choose(view, &lines, leftward(figure, map, &links, sequence))?;
        for (link, line) in links.iter().zip(lines) {
            const END_ON_SHARE: f64 = 0.02;
            if view.flat(line).length() <= END_ON_SHARE * line.length() {
                binder.refusals.push(refusal!(
                    "MAP_AIM",
                    "The aim of '{}' has no length as seen from '{}'. Give it another aim, choose another view, \
                     or pose it across the picture and start from that pose.",
                    figure.name(link.bone),
                    view.name
                ));
            }
        }
        Ok(Self { links, root, view, watched, refusals: binder.refusals })
    }

    /// The direction of a link's aim in the setup pose.
    pub fn setup_angle(&self, figure: &Figure, link: &Link) -> f64 {
        heading(self.view.direction(link.aim.map(|point| figure.place(point))))
    }
}

/// The rig's line from right to left, and which way the subject's runs in the picture.
fn leftward(figure: &Figure, map: &Map, links: &[Link], sequence: &Sequence) -> Option<(DVec3, f64)> {
    let origin = |point: Point| {
        let link = links.iter().find(|link| map.chains[link.chain].points[link.segment] == point)?;
        Some(figure.place(link.aim[0]))
    };
    [SHOULDERS, HIPS].into_iter().find_map(|pair| {
        let seen = (0..sequence.frames()).filter_map(|frame| sequence.segment(frame, pair, MIN_SCORE));
        Some((origin(pair[1])? - origin(pair[0])?, median(seen.map(|line| line.x))?))
    })
}

struct Binder<'a> {
    figure: &'a Figure,
    refusals: Vec<Refusal>,
}

impl Binder<'_> {
    fn found<T>(&mut self, place: &str, result: Result<T>) -> Option<T> {
        result.map_err(|Error(cause)| self.refusals.push(refusal!("MAP_BONE", "{place}: {cause}"))).ok()
    }

    fn bones(&mut self, chain: &Chain) -> Vec<Option<NodeId>> {
        let (figure, place) = (self.figure, format!("Chain '{}'", chain.name));
        let bones: Vec<_> = chain.bones.iter().map(|name| self.found(&place, figure.bone(name))).collect();
        for (above, below) in bones.windows(2).filter_map(|pair| pair[0].zip(pair[1])) {
            if !figure.is_below(below, above) {
                let [above, below] = [above, below].map(|bone| figure.name(bone));
                self.refusals
                    .push(refusal!("MAP_ANCESTRY", "{place}: '{below}' does not descend from '{above}'."));
            }
        }
        bones
    }

    /// None unless all of the chain is found.
    fn links(&mut self, index: usize, chain: &Chain) -> Option<Vec<Link>> {
        let place = format!("Chain '{}'", chain.name);
        let bones = self.bones(chain);
        let link = |(segment, bone): (usize, Option<NodeId>)| {
            let text = chain.aim.as_ref().map_or("x", |aims| &aims[segment]);
            let aim = self.found(&place, self.figure.aim(bone?, text))?;
            Some(Link { chain: index, segment, bone: bone?, aim })
        };
        bones.into_iter().enumerate().map(link).collect::<Vec<_>>().into_iter().collect()
    }

    /// An aim must turn with its bone, and with no other mapped bone below it.
    fn judge_aim(&mut self, link: &Link, links: &[Link], chain: &Chain) {
        let figure = self.figure;
        let fault = |&(holder, at): &(NodeId, DVec3)| {
            let moves_it = |other: &&Link| {
                let is_carried =
                    figure.is_below(holder, other.bone) || holder == other.bone && at != DVec3::ZERO;
                is_carried && figure.is_below(other.bone, link.bone)
            };
            if !figure.skeleton.is_under(holder, link.bone) {
                return Some(format!("'{}' is not that bone or below it", figure.name(holder)));
            }
            let other = links.iter().find(moves_it)?;
            Some(format!("the mapped bone '{}' moves it", figure.name(other.bone)))
        };
        if let Some(cause) = link.aim.iter().flat_map(|point| &point.0).find_map(fault) {
            let (chain, bone) = (&chain.name, figure.name(link.bone));
            self.refusals
                .push(refusal!("MAP_AIM", "Chain '{chain}': '{bone}' cannot have its aim, as {cause}."));
        }
    }

    fn root(&mut self, translate: &Translate, links: &[Link]) -> Option<Root> {
        let (figure, name) = (self.figure, &translate.bone);
        let [from, to] = translate.rig.each_ref().map(|text| self.found("translate", figure.point(text)));
        let bone = self.found("translate", figure.bone(name))?;
        if let Some(above) = links.iter().find(|link| figure.is_below(bone, link.bone)) {
            let above = figure.name(above.bone);
            self.refusals.push(refusal!(
                "MAP_TRANSLATE",
                "translate: the mapped bone '{above}' sits above '{name}'. Move a bone that is above all mapped ones."
            ));
        }
        if figure.details.bones[bone].is_connected {
            self.refusals.push(refusal!(
                "MAP_TRANSLATE",
                "translate: '{name}' is connected to its parent, so it cannot move. Disconnect it, or name another."
            ));
        }
        Some(Root { bone, scale: [from?, to?] })
    }
}
