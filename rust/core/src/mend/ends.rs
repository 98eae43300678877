//! The first and last frames that are in one pose, and must still be after a mend.

use crate::measure::timeline::differs;
use crate::model::{Clip, Rig};

/// Exporters round, and a loop's ends are seldom keyed quite alike.
const SAME_CM: f32 = 0.3;
const SAME_DEG: f32 = 2.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct End {
    pub clip: usize,
    pub frame: usize,
}

/// Each group of two or more ends that match.
pub fn matching(rig: &Rig, clips: &[&Clip]) -> Vec<Vec<End>> {
    let pose = |end: End| &clips[end.clip].frames[end.frame].pose;
    let mut ends: Vec<End> = (0..clips.len())
        .flat_map(|clip| [0, clips[clip].frames.len() - 1].map(|frame| End { clip, frame }))
        .collect();
    ends.dedup();
    let mut groups: Vec<Vec<End>> = Vec::new();
    for end in ends {
        match groups.iter_mut().find(|group| !differs(rig, pose(group[0]), pose(end), SAME_CM, SAME_DEG)) {
            Some(group) => group.push(end),
            None => groups.push(vec![end]),
        }
    }
    groups.retain(|group| group.len() > 1);
    groups
}
