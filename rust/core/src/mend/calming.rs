//! Mending a clip's pops one by one, each in the best way that does no harm.

use super::edit::set_frame;
use super::guard::{Change, Guard, Harm};
use super::pops::{Pop, Reblend};
use super::steps::straightened;
use crate::body::Segments;
use crate::rig::Rig;
use crate::scene::{Clip, NodeId};
use serde_json::{Map, Value};

pub struct Calmed {
    pub clip: Clip,
    pub placed: Vec<NodeId>,
    pub avoided: Vec<Harm>,
}

pub fn calm(rig: &Rig, source: &Clip, checks: &[Map<String, Value>], pops: &[Pop], spread: usize) -> Calmed {
    let mut calmed = Calmed { clip: source.clone(), placed: Vec::new(), avoided: Vec::new() };
    let guard = std::cell::LazyCell::new(|| Guard::new(rig, source, checks, Segments::ALL, spread.max(2)));
    for pop in pops {
        let mut start = 0;
        while let Some(run) = pop.next_run(rig, &calmed.clip, start) {
            start = run.end;
            for reblend in pop.reblends(rig, &calmed.clip, run.clone(), spread) {
                let steps = reblend.steps.clone();
                let (clip, placed) = blended(rig, &calmed.clip, reblend);
                let change = |frame| Change {
                    segments: if steps.contains(&frame) { Segments::ALL } else { Segments::NONE },
                    is_known: false,
                };
                let mut harms = guard.harms(&clip, &(0..clip.frames.len()).map(change).collect::<Vec<_>>());
                harms.retain(|harm| (steps.start.saturating_sub(3)..=steps.end + 3).contains(&harm.frame));
                if harms.is_empty() {
                    calmed.clip = clip;
                    calmed.placed.extend(placed);
                    break;
                }
                calmed.avoided.extend(harms.into_iter().map(|harm| Harm {
                    frame: run.start,
                    side: None,
                    ..harm
                }));
            }
        }
    }
    calmed
}

fn blended(
    rig: &Rig,
    source: &Clip,
    Reblend { steps, posers, nodes: mut placed }: Reblend,
) -> (Clip, Vec<NodeId>) {
    let mut clip = source.clone();
    (steps.start + 1..)
        .zip(posers)
        .for_each(|(frame, poser)| set_frame(&mut clip, frame, poser, &mut placed));
    for frame in steps {
        clip.between[frame] = straightened(rig, source, &clip, frame, &placed);
    }
    (clip, placed)
}
