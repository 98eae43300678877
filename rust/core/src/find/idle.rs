//! The pose that the gun frame, the eye and wrist twist are measured from.

use super::Guesses;
use super::names::Words;
use crate::body::Pair;
use crate::math::most_by;
use crate::rig::Arm;
use crate::scene::{Pose, Scene};
use crate::setup::Setup;
use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IdleSource {
    Scene,
    /// The start (0) or end (1) of a clip.
    Clip {
        clip: usize,
        end: usize,
    },
}

impl IdleSource {
    pub fn pose(self, scene: &Scene) -> &Pose {
        match self {
            Self::Scene => &scene.pose,
            Self::Clip { clip, end } => &scene.clips[clip].ends[end],
        }
    }
}

pub fn choose(scene: &Scene, arms: &Pair<Arm>, setup: &Setup, guessed: &mut Guesses) -> Result<IdleSource> {
    let clips = &scene.clips;
    if let Some(name) = &setup.idle_clip {
        if name.is_empty() {
            return Ok(IdleSource::Scene);
        }
        let clip = clips.iter().position(|clip| clip.name == *name);
        let clip = clip.ok_or_else(|| {
            Error::unknown("clip in 'idle_clip'", name, clips.iter().map(|clip| &clip.name))
        })?;
        return Ok(IdleSource::Clip { clip, end: 0 });
    }
    let named = (0..clips.len()).filter(|&clip| Words::of(&clips[clip].name).mention("idle"));
    if let Some(clip) = named.min_by_key(|&clip| clips[clip].name.len()) {
        guessed.note("idle_clip", format!("the first frame of '{}'", clips[clip].name));
        return Ok(IdleSource::Clip { clip, end: 0 });
    }
    let ends: Vec<_> =
        (0..2).flat_map(|end| (0..clips.len()).map(move |clip| IdleSource::Clip { clip, end })).collect();
    let likeness = |a: &Pose, b: &Pose| {
        let apart = |arm: &Arm| {
            arm.bones().map(|(_, bone)| a.at(bone).distance(b.at(bone)) / arm.reach(a)).fold(0.0, f32::max)
        };
        (1.0 - arms.0.iter().map(apart).fold(0.0, f32::max) / 0.05).max(0.0)
    };
    // Rounded, so that of equal poses the first wins whatever the noise.
    let company = |one: &IdleSource| {
        (ends.iter().map(|other| likeness(one.pose(scene), other.pose(scene))).sum::<f32>() * 10.0).round()
    };
    let source = most_by(ends.iter().copied(), company).unwrap_or(IdleSource::Scene);
    guessed.note(
        "idle_clip",
        match source {
            IdleSource::Scene => "the scene's pose, as there are no clips".to_string(),
            IdleSource::Clip { clip, end } => {
                format!(
                    "the {} frame of '{}', the pose most clips start or end in",
                    ["first", "last"][end],
                    clips[clip].name
                )
            }
        },
    );
    Ok(source)
}
