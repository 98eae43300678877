//! The arms and legs of any armature: pairs of like lines of bones, told apart by name and by build.

use super::figure::{Figure, RigPoint};
use glam::DVec3;
use poselab_core::detect::Words;
use poselab_core::model::{NodeId, Side};

#[derive(Debug, Clone, Copy)]
pub struct Limb {
    pub upper: NodeId,
    pub lower: NodeId,
    /// The hand or foot. Without one the limb ends at the lower bone's tip.
    pub end: Option<NodeId>,
    lengths: [f64; 2],
    /// How like a limb it is.
    merit: f64,
}

/// Each pair is right, then left.
#[derive(Debug, Clone, Copy, Default)]
pub struct Limbs {
    pub arms: Option<[Limb; 2]>,
    pub legs: Option<[Limb; 2]>,
}

struct Finder<'a> {
    figure: &'a Figure,
    words: Vec<Words>,
    /// The most bones on a path down from each bone, itself included.
    depth: Vec<usize>,
}

pub fn find(figure: &Figure) -> Limbs {
    const WEIGHED: usize = 400;
    const LEAST_SHARE: f64 = 0.4;
    let finder = Finder::new(figure);
    let mut candidates = finder.candidates();
    candidates.sort_by(|a, b| b.merit.total_cmp(&a.merit));
    candidates.truncate(WEIGHED);
    let Some(first) = finder.best_pair(&candidates) else { return Limbs::default() };
    let reach = |limb: &Limb| limb.lengths[0] + limb.lengths[1];
    // A control rig has several lines of bones in the place of one limb.
    let is_elsewhere = |limb: &Limb, other: &Limb| {
        let is_named_alike = finder.is_leg(limb).is_some() && finder.is_leg(limb) == finder.is_leg(other);
        let gap = figure.origin(limb.upper).distance(figure.origin(other.upper));
        finder.are_apart(limb, other) && !is_named_alike && gap > 0.2 * reach(other)
    };
    candidates.retain(|limb| {
        reach(limb) > LEAST_SHARE * reach(&first[0]) && first.iter().all(|other| is_elsewhere(limb, other))
    });
    let (arms, legs) = match finder.best_pair(&candidates) {
        Some(second) if finder.are_legs_beside(first, second) => (Some(second), Some(first)),
        None if finder.is_leg(&first[0]) == Some(true) => (None, Some(first)),
        second => (Some(first), second),
    };
    let left = finder.leftward(arms, legs);
    let ordered = |pair: Option<[Limb; 2]>| pair.map(|pair| finder.right_then_left(pair, left));
    Limbs { arms: ordered(arms), legs: ordered(legs) }
}

impl<'a> Finder<'a> {
    fn new(figure: &'a Figure) -> Self {
        let (skeleton, mut depth) = (&figure.skeleton, vec![1; figure.world.len()]);
        for bone in skeleton.ids().rev() {
            depth[bone] += skeleton.children(bone).iter().map(|&child| depth[child]).max().unwrap_or(0);
        }
        Self { figure, words: skeleton.ids().map(|bone| Words::of(figure.name(bone))).collect(), depth }
    }

    fn candidates(&self) -> Vec<Limb> {
        const MOST_BONES: usize = 9;
        let (skeleton, mut limbs) = (&self.figure.skeleton, Vec::new());
        for last in skeleton.ids() {
            let line: Vec<_> = skeleton.lineage(last).take(MOST_BONES).collect();
            for upper in 1..line.len() {
                limbs.extend(self.limb(&line[..=upper], 0).filter(|_| self.depth[last] == 1));
                limbs.extend((1..upper).filter_map(|lower| self.limb(&line[..=upper], lower)));
            }
        }
        limbs
    }

    /// `line` runs up from the limb's end to its upper bone. With `lower` at 0 it ends in a tip.
    fn limb(&self, line: &[NodeId], lower_at: usize) -> Option<Limb> {
        let figure = self.figure;
        let (upper, lower, end) = (line[line.len() - 1], line[lower_at], (lower_at > 0).then_some(line[0]));
        let stop = figure.place(end.map_or(figure.tip(lower), |end| RigPoint::on(end, DVec3::ZERO)));
        let joints = [figure.origin(upper), figure.origin(lower), stop];
        let lengths = [joints[0].distance(joints[1]), joints[1].distance(joints[2])];
        let named = |bone: NodeId, topic: &str| f64::from(self.words[bone].mention(topic));
        // Only twist bones stand between two joints, and they lie on the line.
        let detour = |(at, &bone): (usize, &NodeId)| {
            let part = usize::from(at < lower_at);
            let way =
                figure.origin(bone).distance(joints[part]) + figure.origin(bone).distance(joints[part + 1]);
            0.25 - 0.2 * named(bone, "twist")
                + (1.0 - named(bone, "twist")) * named(bone, "hand").max(named(bone, "foot"))
                + 8.0 * (way / lengths[part] - 1.0)
                + 2.0 * f64::from(self.branches(bone) > 1)
        };
        let between = line.iter().enumerate().take(line.len() - 1).skip(1).filter(|&(at, _)| at != lower_at);
        let misfit = |bone: NodeId| {
            let is_held = !figure.is_free(bone);
            let is_idle = !figure.skeleton.nodes[bone].deforms;
            named(bone, "twist")
                + named(bone, "control")
                + 0.75 * f64::from(is_held)
                + 0.2 * f64::from(is_idle)
        };
        let names = named(lower, "forearm").max(named(lower, "shin"))
            + 0.5 * named(upper, "upper_arm").max(named(upper, "thigh"))
            + end.map_or(0.0, |end| 0.5 * named(end, "hand").max(named(end, "foot")))
            - 0.25 * named(upper, "clavicle")
            - named(upper, "forearm")
            - named(lower, "hand").max(named(lower, "foot"));
        let merit = (lengths[0] + lengths[1]).ln() - (lengths[0] / lengths[1]).ln().abs() + names
            - between.map(detour).sum::<f64>()
            - misfit(upper)
            - misfit(lower)
            - 0.5 * f64::from(self.branches(lower) > 2);
        merit.is_finite().then_some(Limb { upper, lower, end, lengths, merit })
    }

    /// How many lines of two or more bones leave a bone.
    fn branches(&self, bone: NodeId) -> usize {
        self.figure.skeleton.children(bone).iter().filter(|&&child| self.depth[child] > 1).count()
    }

    fn are_apart(&self, a: &Limb, b: &Limb) -> bool {
        let skeleton = &self.figure.skeleton;
        !skeleton.is_under(a.upper, b.upper) && !skeleton.is_under(b.upper, a.upper)
    }

    fn side(&self, limb: &Limb) -> Option<Side> {
        [limb.upper, limb.lower].into_iter().chain(limb.end).find_map(|bone| self.words[bone].side())
    }

    fn best_pair(&self, limbs: &[Limb]) -> Option<[Limb; 2]> {
        let unlike = |[a, b]: [Limb; 2]| {
            (0..2).map(|part| (a.lengths[part] / b.lengths[part]).ln().abs()).sum::<f64>()
        };
        let fits = |pair @ [a, b]: [Limb; 2]| {
            let differ = |one: Option<Side>, other| one.is_none() || one != other;
            let is_one_kind = self.is_leg(&a).zip(self.is_leg(&b)).is_none_or(|(a, b)| a == b);
            unlike(pair) < 0.6
                && self.are_apart(&a, &b)
                && differ(self.side(&a), self.side(&b))
                && is_one_kind
        };
        let level = |limb: Limb| self.figure.skeleton.lineage(limb.upper).count();
        let merit = |pair @ [a, b]: [Limb; 2]| {
            a.merit + b.merit - 4.0 * unlike(pair) - f64::from(level(a) != level(b))
        };
        let pairs =
            limbs.iter().enumerate().flat_map(|(index, &a)| limbs[index + 1..].iter().map(move |&b| [a, b]));
        pairs.filter(|&pair| fits(pair)).max_by(|&a, &b| merit(a).total_cmp(&merit(b)))
    }

    /// By name, if the names say.
    fn is_leg(&self, limb: &Limb) -> Option<bool> {
        let mentions = |topics: &[&str]| {
            let mut bones = [limb.upper, limb.lower].into_iter().chain(limb.end);
            bones.any(|bone| topics.iter().any(|topic| self.words[bone].mention(topic)))
        };
        let (leg, arm) = (mentions(&["leg", "thigh", "shin"]), mentions(&["upper_arm", "forearm", "hand"]));
        (leg != arm).then_some(leg)
    }

    /// Legs hang nearer the skeleton's root than arms, or else lower down.
    fn are_legs_beside(&self, pair: [Limb; 2], other: [Limb; 2]) -> bool {
        let rank = |[a, b]: [Limb; 2]| {
            let fork = self.figure.skeleton.common_ancestor(a.upper, b.upper);
            (fork.map_or(0, |fork| self.figure.skeleton.lineage(fork).count()), self.figure.origin(a.upper).z)
        };
        self.is_leg(&pair[0]).or(self.is_leg(&other[0]).map(|leg| !leg)).unwrap_or(rank(pair) < rank(other))
    }

    /// For bones whose names have no side. Toes point forward; without any, the figure faces -Y.
    fn leftward(&self, arms: Option<[Limb; 2]>, legs: Option<[Limb; 2]>) -> DVec3 {
        let figure = self.figure;
        let by_toes = arms.zip(legs).and_then(|(arms, legs)| {
            let middle = |[a, b]: [Limb; 2]| figure.origin(a.upper).midpoint(figure.origin(b.upper));
            let foot = legs[0].end?;
            let toe = *figure.skeleton.children(foot).first()?;
            (middle(arms) - middle(legs)).cross(figure.origin(toe) - figure.origin(foot)).try_normalize()
        });
        by_toes.unwrap_or(DVec3::X)
    }

    fn right_then_left(&self, [a, b]: [Limb; 2], leftward: DVec3) -> [Limb; 2] {
        let by_place = (self.figure.origin(b.upper) - self.figure.origin(a.upper)).dot(leftward) > 0.0;
        let by_name = self.side(&a).or(self.side(&b).map(Side::other)).map(|side| side == Side::Right);
        if by_name.unwrap_or(by_place) { [a, b] } else { [b, a] }
    }
}
