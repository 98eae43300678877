//! The poses that the gun frame, the eye and wrist twist are measured from: an idle for each stance.

use super::Setup;
use super::names::Words;
use crate::math::{inverse_of, least_by, most_by};
use crate::model::{Arm, Arms, Guesses, HIDDEN_SCALE, IdleSource, NodeId, Pose, Scene, Setting};
use crate::{Error, Result};
use indexmap::IndexMap;

/// Two poses whose joints are all within this share of an arm's length of each other are one pose.
const ALIKE: f32 = 0.05;

pub fn pose_of(source: IdleSource, scene: &Scene) -> &Pose {
    match source {
        IdleSource::Scene => &scene.pose,
        IdleSource::Clip { clip, end } => scene.clips[clip].ends()[end],
    }
}

/// The rig's own idle, then that of each further stance.
pub fn choose(scene: &Scene, arms: &Arms, setup: &Setup, guessed: &mut Guesses) -> Result<Vec<IdleSource>> {
    let clips = &scene.clips;
    let mut named: Vec<_> =
        (0..clips.len()).filter(|&clip| Words::of(&clips[clip].name).mention("idle")).collect();
    named.sort_by_key(|&clip| clips[clip].name.len());
    let start_of = |clip: usize| IdleSource::Clip { clip, end: 0 };
    let first = match (setup.idle_clip.as_deref(), named.first()) {
        (Some(""), _) => IdleSource::Scene,
        (Some(name), _) => {
            let unknown = || Error::unknown("clip in 'idle_clip'", name, clips.iter().map(|clip| &clip.name));
            start_of(clips.iter().position(|clip| clip.name == name).ok_or_else(unknown)?)
        }
        (None, Some(&clip)) => {
            guessed.note("idle_clip", format!("the first frame of '{}'", clips[clip].name));
            start_of(clip)
        }
        (None, None) => most_usual(scene, arms, guessed),
    };
    // A stated idle stands for the clip that would have been taken, unless it is a stance's own.
    let is_stated_apart = setup.idle_clip.is_some() && !named.iter().any(|&clip| start_of(clip) == first);
    let mut sources = vec![first];
    for source in named.into_iter().skip(usize::from(is_stated_apart)).map(start_of) {
        if sources.iter().all(|&other| apart(arms, pose_of(other, scene), pose_of(source, scene)) > ALIKE) {
            sources.push(source);
        }
    }
    Ok(sources)
}

/// For each clip, the idle whose own words its name has, or else the one nearest to its ends.
pub fn stances_of_clips(scene: &Scene, arms: &Arms, idles: &[IdleSource]) -> IndexMap<String, usize> {
    let words_of = |source: &IdleSource| match *source {
        IdleSource::Clip { clip, .. } => Words::of(&scene.clips[clip].name).plain().to_vec(),
        IdleSource::Scene => Vec::new(),
    };
    let words: Vec<Vec<String>> = idles.iter().map(words_of).collect();
    let is_telling =
        |word: &&String| !words.iter().all(|all| all.contains(word)) && !Words::of(word).mention("idle");
    let stance_of = |(index, clip): (usize, &crate::model::ClipPoses)| {
        let own = Words::of(&clip.name);
        let cost = |&stance: &usize| {
            let telling: Vec<_> = words[stance].iter().filter(is_telling).collect();
            let is_named = telling.iter().all(|word| own.plain().contains(word));
            let gaps = clip.ends().map(|end| apart(arms, end, pose_of(idles[stance], scene)));
            let is_itself = matches!(idles[stance], IdleSource::Clip { clip, .. } if clip == index);
            (gaps[0] + gaps[1]).min(9.0)
                - 10.0 * (f32::from(is_named) * telling.len() as f32 + f32::from(is_itself))
        };
        (clip.name.clone(), least_by(0..idles.len(), cost).unwrap_or(0))
    };
    scene.clips.iter().enumerate().map(stance_of).collect()
}

/// The furthest that a joint is from its place in the other pose, as a share of its arm's length.
fn apart(arms: &Arms, a: &Pose, b: &Pose) -> f32 {
    let of_arm = |arm: &Arm| {
        let furthest = arm.bones().map(|(_, bone)| a.at(bone).distance(b.at(bone))).fold(0.0, f32::max);
        furthest / arm.reach(a).max(arm.reach(b)).max(f32::MIN_POSITIVE)
    };
    arms.iter().map(of_arm).fold(0.0, f32::max)
}

fn most_usual(scene: &Scene, arms: &Arms, guessed: &mut Guesses) -> IdleSource {
    let clips = &scene.clips;
    let ends: Vec<_> =
        (0..2).flat_map(|end| (0..clips.len()).map(move |clip| IdleSource::Clip { clip, end })).collect();
    let likeness = |a: IdleSource, b: IdleSource| {
        (1.0 - apart(arms, pose_of(a, scene), pose_of(b, scene)) / ALIKE).max(0.0)
    };
    // Rounded, so that of equal poses the first wins whatever the noise.
    let company =
        |&one: &IdleSource| (ends.iter().map(|&other| likeness(one, other)).sum::<f32>() * 10.0).round();
    let Some(source @ IdleSource::Clip { clip, end }) = most_by(ends.iter().copied(), company) else {
        guessed.note("idle_clip", "the scene's pose, as there are no clips");
        return IdleSource::Scene;
    };
    let taken = format!("the {} frame of '{}'", ["first", "last"][end], clips[clip].name);
    guessed.note("idle_clip", format!("{taken}, the pose most clips start or end in"));
    if company(&source) <= 10.0 {
        let option = |clip: usize| (clips[clip].name.clone(), Setting::name(&clips[clip].name));
        let others = (0..clips.len()).filter(|&other| other != clip).map(option);
        let message = format!("No clip is named idle, and no two start or end alike, so idle is {taken}.");
        guessed.doubt(
            "idle_clip",
            message,
            option(clip),
            others.chain([("The scene's pose".into(), Setting::name(""))]),
        );
    }
    source
}

/// How much larger the clips make the arms than they are at rest, unless they never show them.
fn growth(scene: &Scene, arms: &Arms) -> Option<f32> {
    let of_arm = |arm: &Arm| {
        scene.played().map(|pose| pose.size(arm.hand)).fold(0.0, f32::max)
            / scene.skeleton.neutral.size(arm.hand)
    };
    arms.iter().map(of_arm).reduce(f32::max).filter(|&growth| growth > 1e-5)
}

/// The pose with all that it hides shown. What it scales away sits on its parent as in a pose that shows it.
pub fn at_full_size(scene: &Scene, arms: &Arms, pose: &Pose) -> Pose {
    let skeleton = &scene.skeleton;
    let mut shown = Pose { hidden: Vec::new(), ..pose.clone() };
    let mut is_restored = vec![false; skeleton.nodes.len()];
    let all = || scene.played().chain([&scene.pose, &skeleton.neutral]);
    let growth = growth(scene, arms);
    let full_size = |node: NodeId| {
        let is_own = skeleton.is_bone(node) && !skeleton.is_under(arms.main().root(), node);
        let at_rest =
            (is_own || growth.is_none()).then(|| skeleton.neutral.size(node) * growth.unwrap_or(1.0));
        scene.played().map(|pose| pose.size(node)).chain(at_rest).fold(0.0, f32::max)
    };
    for node in skeleton.ids() {
        let (parent, least) = (skeleton.nodes[node].parent, HIDDEN_SCALE * full_size(node));
        let is_whole = |pose: &Pose| pose.size(node) >= least && inverse_of(&pose.nodes[node]).is_some();
        if is_whole(pose) {
            continue;
        }
        let local = |pose: &Pose| {
            Some(
                parent.map_or(Some(Default::default()), |parent| inverse_of(&pose.nodes[parent]))?
                    * pose.nodes[node],
            )
        };
        let Some(whole) = all().filter(|pose| is_whole(pose)).find_map(local) else { continue };
        shown.nodes[node] = parent.map(|parent| shown.nodes[parent]).unwrap_or_default() * whole;
        if parent.is_none_or(|parent| !is_restored[parent]) {
            shown.nodes[node].translation = pose.nodes[node].translation;
        }
        is_restored[node] = true;
    }
    shown
}
