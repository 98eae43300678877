//! A map for a humanoid or a pair of arms, fitted to what a sequence shows.

use super::figure::Figure;
use super::limbs::{self, Limb};
use super::map::SPEC;
use super::numbers::{flip_y, heading, median, wrap};
use super::points::{ARMS, EYES, LEGS, MID_HIP, MID_SHOULDER, NECK, NOSE, Point, SHOULDERS};
use super::sequence::Sequence;
use glam::DVec2;
use poselab_core::detect::Words;
use poselab_core::model::{NodeId, Side};
use poselab_core::{Result, refuse};
use serde_json::{Value, json};

struct Proposal<'a> {
    figure: &'a Figure,
    sequence: Option<&'a Sequence>,
    min_score: f64,
    chains: Vec<Value>,
    notes: Vec<String>,
}

/// The map's `note` says which hinges are free, and what is left out.
pub fn propose(figure: &Figure, sequence: Option<&Sequence>, min_score: f64) -> Result<Value> {
    let limbs = limbs::find(figure);
    if limbs.arms.is_none() && limbs.legs.is_none() {
        refuse!(
            "No map can be proposed: the armature has no pair of arms or legs of two bones each. Write one by hand."
        );
    }
    let mut proposal = Proposal { figure, sequence, min_score, chains: Vec::new(), notes: Vec::new() };
    let fork = |pair: Option<[Limb; 2]>| {
        pair.and_then(|[right, left]| figure.skeleton.common_ancestor(right.upper, left.upper))
    };
    let (chest, hips) = (fork(limbs.arms), fork(limbs.legs));
    let between =
        |[right, left]: [Limb; 2]| format!("{}+{}", figure.name(right.upper), figure.name(left.upper));
    let mut translate = None;
    if let Some(((arms, legs), (chest, hips))) = limbs.arms.zip(limbs.legs).zip(chest.zip(hips)) {
        let spine = figure.skeleton.lineage(chest).take_while(|&bone| !figure.skeleton.is_under(hips, bone));
        let is_free = |&bone: &NodeId| figure.is_free(bone);
        match spine.take_while(is_free).last() {
            Some(bone) => proposal.add("trunk", &[bone], &[MID_HIP, NECK], &[between(arms)]),
            None => proposal
                .notes
                .push("The trunk is left out: no free bone carries the arms but not the legs.".into()),
        }
        let can_move = |bone: &NodeId| !figure.details.bones[*bone].is_connected && is_free(bone);
        let pelvis = figure
            .skeleton
            .common_ancestor(chest, hips)
            .and_then(|bone| figure.skeleton.lineage(bone).find(can_move));
        if let Some(pelvis) = pelvis.filter(|_| proposal.is_seen("Root motion", &[MID_HIP, MID_SHOULDER])) {
            let scale = json!({"pose": [MID_HIP, MID_SHOULDER], "rig": [between(legs), between(arms)]});
            translate = Some(json!({"bone": figure.name(pelvis), "joint": MID_HIP, "scale": scale}));
        }
    }
    chest.into_iter().for_each(|chest| proposal.add_head(chest));
    for (kind, pair, joints) in [("arm", limbs.arms, ARMS), ("leg", limbs.legs, LEGS)] {
        for ((limb, joints), side) in pair.into_iter().flatten().zip(joints).zip(["r", "l"]) {
            proposal.add_limb(&format!("{kind}_{side}"), limb, joints);
        }
    }
    let mut map = json!({"spec": SPEC, "note": proposal.notes.join(" "), "chains": proposal.chains});
    translate.into_iter().for_each(|translate| map["translate"] = translate);
    Ok(map)
}

impl Proposal<'_> {
    fn is_seen(&mut self, what: &str, points: &[Point]) -> bool {
        let Some(sequence) = self.sequence else { return true };
        let is_unseen = |point: &&Point| {
            (0..sequence.frames())
                .all(|frame| sequence.joint(frame, **point).trusted(self.min_score).is_none())
        };
        let unseen = points.iter().find(is_unseen);
        self.notes.extend(unseen.map(|point| format!("{what} is left out: {point} is never seen.")));
        unseen.is_none()
    }

    fn add(&mut self, name: &str, bones: &[NodeId], joints: &[Point], aims: &[String]) {
        if self.is_seen(&format!("The chain {name}"), joints) {
            let bones: Vec<_> = bones.iter().map(|&bone| self.figure.name(bone)).collect();
            self.chains.push(json!({"name": name, "bones": bones, "joints": joints, "aim": aims}));
        }
    }

    /// A segment on each frame as retargeting sees it: gaps held, and y up.
    fn vectors(&self, ends: [Point; 2]) -> Vec<DVec2> {
        let Some(sequence) = self.sequence else { return Vec::new() };
        let [from, to] = ends.map(|point| {
            let seen =
                (0..sequence.frames()).map(|frame| sequence.joint(frame, point).trusted(self.min_score));
            let held = |last: &mut Option<DVec2>, at: Option<DVec2>| {
                *last = at.or(*last);
                *last
            };
            seen.clone().scan(seen.flatten().next(), held).collect::<Vec<_>>()
        });
        from.iter().zip(to).map(|(from, to)| flip_y(to - from)).collect()
    }

    fn add_limb(&mut self, name: &str, limb: Limb, joints @ [root, hinge, end]: [Point; 3]) {
        let (figure, count) = (self.figure, self.chains.len());
        let last_aim = limb.end.map_or("x", |end| figure.name(end));
        self.add(
            name,
            &[limb.upper, limb.lower],
            &joints,
            &[figure.name(limb.lower).into(), last_aim.into()],
        );
        let (upper, lower) = (self.vectors([root, hinge]), self.vectors([hinge, end]));
        let bends = upper.into_iter().zip(lower).map(|(upper, lower)| wrap(heading(lower) - heading(upper)));
        let (cw, ccw) = bends.fold((0.0_f64, 0.0_f64), |(cw, ccw), bend| (cw.max(-bend), ccw.max(bend)));
        let Some(chain) = self.chains.get_mut(count) else { return };
        chain["bend"] = match (cw > 0.0, ccw > 0.0) {
            (true, false) => "cw",
            (false, true) => "ccw",
            (true, true) => {
                self.notes.push(format!(
                    "{hinge} is free: in the picture it bends both ways, {cw:.0}° and {ccw:.0}°."
                ));
                "free"
            }
            (false, false) => {
                self.notes.push(format!("{hinge} is free: nothing shows which way it bends."));
                "free"
            }
        }
        .into();
    }

    /// The line of the eyes if the rig has eyes, or else that from neck to nose. Either must be steady.
    fn add_head(&mut self, chest: NodeId) {
        let figure = self.figure;
        let named = |above: NodeId, topic: &'static str| {
            figure.skeleton.ids().filter(move |&bone| {
                let words = Words::of(figure.name(bone));
                figure.is_below(bone, above)
                    && words.mention(topic)
                    && !words.mention("control")
                    && figure.is_free(bone)
            })
        };
        let Some(head) = named(chest, "head").next() else { return };
        let eye =
            |side: Side| named(head, "eye").find(|&bone| Words::of(figure.name(bone)).side() == Some(side));
        let eyes = eye(Side::Right).zip(eye(Side::Left));
        let neck = named(chest, "neck").find(|&neck| figure.is_below(head, neck));
        if let Some((right, left)) = eyes.filter(|_| self.is_steady(EYES, SHOULDERS)) {
            self.add("head", &[head], &EYES, &[format!("{}>{}", figure.name(right), figure.name(left))]);
        } else if let Some(neck) = neck.filter(|&neck| {
            figure.origin(neck) != figure.origin(head) && self.is_steady([NECK, NOSE], [MID_HIP, NECK])
        }) {
            self.add("head", &[neck], &[NECK, NOSE], &[figure.name(head).into()]);
        } else {
            self.notes
                .push("The head follows the trunk: the face gives no steady direction for its bones.".into());
        }
    }

    /// Whether a segment keeps its length, and stays near the direction of another.
    fn is_steady(&self, ends: [Point; 2], beside: [Point; 2]) -> bool {
        const LEAST_SHARE: f64 = 0.35;
        const MOST_DEG: f64 = 50.0;
        let (own, other) = (self.vectors(ends), self.vectors(beside));
        let usual = median(own.iter().map(|vector| vector.length())).unwrap_or_default();
        own.iter().all(|vector| vector.length() > LEAST_SHARE * usual)
            && own.iter().zip(other).all(|(&own, other)| wrap(heading(own) - heading(other)).abs() < MOST_DEG)
    }
}
