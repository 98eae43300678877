//! The chains of bones under a hand, and the bones that three or more of them fan out from.

use super::names::Words;
use super::skin_weights::SkinWeights;
use crate::math::{angle, most_by, path_length};
use crate::model::{NodeId, Scene, Skeleton};

/// A hand bone and the chains under it. Each chain runs from the hand's child to a leaf.
#[derive(Debug, Clone)]
pub struct Hand {
    pub bone: NodeId,
    pub chains: Vec<Chain>,
}

#[derive(Debug, Clone)]
pub struct Chain {
    /// The bones that carry skin.
    pub bones: Vec<NodeId>,
    /// The bones past those.
    pub beyond: Vec<NodeId>,
}

/// Every hand with three digits or more. Each armature is read by the strictest test of "carries skin" that finds two.
pub fn find_hands(scene: &Scene, skin_weights: &SkinWeights) -> Vec<Hand> {
    let skeleton = &scene.skeleton;
    let is_plain = |bone: NodeId| is_plain(skeleton, bone);
    let tests: [&dyn Fn(NodeId) -> bool; 4] = [
        &|bone| skin_weights.bends(bone),
        &|bone| skin_weights.weighted[bone] && is_plain(bone),
        &|bone| skeleton.nodes[bone].deforms && is_plain(bone),
        &is_plain,
    ];
    let found = tests.map(|test| {
        let counts: Vec<bool> = skeleton.ids().map(|node| skeleton.is_bone(node) && test(node)).collect();
        Search::new(skeleton, &counts, 2).hands()
    });
    let of_armature = |armature: NodeId| {
        let own =
            found.each_ref().map(|hands| hands.iter().filter(|h| skeleton.nodes[h.bone].owner == armature));
        let readings = own.map(|hands| hands.cloned().collect::<Vec<_>>());
        let two = readings.iter().find(|hands| hands.len() >= 2);
        two.or_else(|| readings.iter().find(|hands| !hands.is_empty())).cloned().unwrap_or_default()
    };
    skeleton.ids().filter(|&node| !skeleton.is_bone(node)).flat_map(of_armature).collect()
}

/// A bone that is taken for a hand, with whatever chains of one bone or more it has.
pub fn hand_at(scene: &Scene, skin_weights: &SkinWeights, bone: NodeId) -> Hand {
    let skeleton = &scene.skeleton;
    let (bends, is_skinned) = (skin_weights.bends(bone), skin_weights.weighted[bone]);
    let counts = |node: NodeId| {
        let words = Words::of(skeleton.name(node));
        let is_named = words.digit().is_some() || words.mention("finger");
        let has_skin = if is_skinned { skin_weights.weighted[node] } else { !words.mention("tip") };
        skeleton.is_bone(node)
            && is_plain(skeleton, node)
            && has_skin
            && (is_named || bends && skin_weights.bends(node))
    };
    let counts: Vec<bool> =
        skeleton.ids().map(|node| skeleton.is_under(node, bone) && counts(node)).collect();
    let mut chains = Search::new(skeleton, &counts, 1).chains(bone);
    chains.retain(|chain| !chain.bones.iter().all(|&bone| Words::of(skeleton.name(bone)).mention("palm")));
    Hand { bone, chains }
}

/// Arms, a neck and a gun fan out from a chest too, but are not all of one skin, and do not lie side by side.
pub fn has_digits(scene: &Scene, skin_weights: &SkinWeights, hand: &Hand) -> bool {
    const SIDE_BY_SIDE_DEG: f32 = 50.0;
    let (skeleton, neutral) = (&scene.skeleton, &scene.skeleton.neutral);
    let words = |bone: NodeId| Words::of(skeleton.name(bone));
    let is_named = |chain: &Chain| {
        chain.bones.iter().any(|&bone| words(bone).digit().is_some() || words(bone).mention("finger"))
    };
    let bending =
        hand.chains.iter().filter(|chain| chain.bones.iter().any(|&bone| skin_weights.bends(bone))).count();
    let is_bare = |bone: NodeId| !skin_weights.weighted[bone];
    let floats = skeleton.lineage(hand.bone).take_while(|&bone| skeleton.is_bone(bone)).all(is_bare)
        && hand.chains.iter().any(|chain| !is_bare(chain.bones[0]));
    let ways: Vec<_> = hand
        .chains
        .iter()
        .map(|chain| neutral.at(chain.bones[chain.bones.len() - 1]) - neutral.at(hand.bone))
        .collect();
    let lie_together = (1..ways.len())
        .any(|one| ways[..one].iter().any(|&other| angle(ways[one], other) < SIDE_BY_SIDE_DEG));
    words(hand.bone).is_hand()
        || hand.chains.iter().any(is_named)
        || !(1..3).contains(&bending) && lie_together && (!floats || hand.chains.len() > 3)
}

fn is_plain(skeleton: &Skeleton, bone: NodeId) -> bool {
    let words = Words::of(skeleton.name(bone));
    words.digit().is_some()
        || !(words.mention("weapon") || words.mention("control") || words.mention("twist"))
}

struct Search<'a> {
    skeleton: &'a Skeleton,
    counts: &'a [bool],
    /// The most counted bones on a path down from each bone, itself included.
    depth: Vec<usize>,
    /// How many paths of at least `shortest` counted bones start at or under each bone.
    fan: Vec<usize>,
    shortest: usize,
}

impl<'a> Search<'a> {
    fn new(skeleton: &'a Skeleton, counts: &'a [bool], shortest: usize) -> Self {
        let (mut depth, mut fan) = (vec![0; counts.len()], vec![0; counts.len()]);
        for bone in skeleton.top_down().into_iter().rev().filter(|&node| skeleton.is_bone(node)) {
            // A helper that sits on its parent's joint makes no chain longer.
            let is_joint = counts[bone] && !sits_on_parent(skeleton, counts, bone);
            depth[bone] =
                usize::from(is_joint) + skeleton.child_bones(bone).map(|c| depth[c]).max().unwrap_or(0);
            fan[bone] = skeleton
                .child_bones(bone)
                .map(|c| fan[c])
                .sum::<usize>()
                .max(usize::from(depth[bone] >= shortest));
        }
        Self { skeleton, counts, depth, fan, shortest }
    }

    fn hands(&self) -> Vec<Hand> {
        let is_lowest_fan =
            |&bone: &NodeId| self.fan[bone] >= 3 && self.skeleton.child_bones(bone).all(|c| self.fan[c] < 3);
        let mut bones: Vec<_> =
            self.skeleton.ids().filter(is_lowest_fan).map(|bone| self.wrist_above(bone)).collect();
        bones.sort_unstable();
        bones.dedup();
        bones.into_iter().map(|bone| Hand { bone, chains: self.chains(bone) }).collect()
    }

    /// Climbs from a palm bone that only some digits hang on, or that sits among the knuckles, to the wrist.
    fn wrist_above(&self, mut bone: NodeId) -> NodeId {
        let (skeleton, rest) = (self.skeleton, &self.skeleton.neutral);
        let apart = |a: NodeId, b: NodeId| rest.at(a).distance(rest.at(b));
        while let Some(parent) = self.joint_above(bone) {
            let chains = self.chains(bone);
            let length = |chain: &Chain| {
                path_length([&bone].into_iter().chain(&chain.bones).map(|&stop| rest.at(stop)))
            };
            let longest = chains.iter().map(length).fold(0.0, f32::max);
            let (own, above) = (Words::of(skeleton.name(bone)), Words::of(skeleton.name(parent)));
            let named_wrist = own.mention("hand") && !own.mention("palm") && own.digit().is_none();
            let named_above = above.mention("hand") && !above.mention("twist") && !above.mention("control");
            let has_more_digits =
                self.fan[parent] > self.fan[bone] && self.fan[bone] < 5 && !above.mention("forearm");
            let among_knuckles = chains.iter().filter(|c| apart(bone, c.bones[0]) < 0.35 * longest).count()
                >= 3
                && chains.iter().all(|chain| chain.bones.len() <= 3);
            let climbs = has_more_digits || !named_wrist && (named_above || among_knuckles);
            if !climbs || apart(bone, parent) > 0.9 * longest {
                break;
            }
            bone = parent;
        }
        bone
    }

    /// The bone above, past any that only stands in for this one.
    fn joint_above(&self, bone: NodeId) -> Option<NodeId> {
        let at = |bone: NodeId| self.skeleton.neutral.at(bone);
        let is_stand_in = |&above: &NodeId| {
            self.counts[bone]
                && !self.counts[above]
                && at(above).abs_diff_eq(at(bone), 1e-5 * at(bone).length())
        };
        self.skeleton.bones_above(bone).find(|above| !is_stand_in(above))
    }

    fn chains(&self, hand: NodeId) -> Vec<Chain> {
        let skeleton = self.skeleton;
        let (mut chains, mut open) = (Vec::new(), vec![(hand, Vec::new())]);
        while let Some((bone, mut path)) = open.pop() {
            let branches: Vec<_> = skeleton.child_bones(bone).filter(|&child| self.fan[child] > 0).collect();
            if branches.is_empty() {
                path.extend(std::iter::successors(self.continuation(bone), |&bone| self.continuation(bone)));
                let end = path.iter().rposition(|&bone| self.counts[bone]).map_or(0, |last| last + 1);
                let beyond = path.split_off(end);
                path.retain(|&bone| self.counts[bone]);
                chains.push(Chain { bones: path, beyond });
                continue;
            }
            open.extend(
                branches.into_iter().rev().map(|child| (child, [path.as_slice(), &[child]].concat())),
            );
        }
        chains.retain(|chain| chain.bones.len() >= self.shortest);
        chains
    }

    /// The child that carries a digit on: the deepest, and of equals the furthest, as helpers sit on the joint.
    fn continuation(&self, bone: NodeId) -> Option<NodeId> {
        let (skeleton, rest) = (self.skeleton, &self.skeleton.neutral);
        let deepest = skeleton.child_bones(bone).map(|child| self.depth[child]).max()?;
        let equals = skeleton.child_bones(bone).filter(|&child| self.depth[child] == deepest);
        most_by(equals, |&child| rest.at(child).distance(rest.at(bone)))
    }
}

/// A node that carries no skin may stand at each joint as its parent, and the joint is still one.
fn sits_on_parent(skeleton: &Skeleton, counts: &[bool], bone: NodeId) -> bool {
    let counted = skeleton.bones_above(bone).skip_while(|&above| !counts[above]);
    let mut above = counted.map(|above| skeleton.neutral.at(above));
    let Some(parent) = above.next() else { return false };
    let Some(grandparent) = above.find(|at| !at.abs_diff_eq(parent, 1e-5 * parent.length())) else {
        return false;
    };
    skeleton.neutral.at(bone).distance(parent) < 0.01 * parent.distance(grandparent)
}
