//! Mending a clip's pops one by one, each in the best way that does no harm.

use super::Options;
use super::edit::set_frame;
use super::guard::{Change, FirstHands, Guard, Harm, Source};
use super::pops::{Pop, Reblend};
use super::steps::straightened;
use crate::model::{Clip, NodeId, Rig, Segments};
use serde_json::{Map, Value};

pub struct Calmed {
    pub clip: Clip,
    pub placed: Vec<NodeId>,
    pub avoided: Vec<Harm>,
    /// No pop changes the first frame, so these hold for the source too.
    pub first_hands: FirstHands,
}

pub fn calm(
    rig: &Rig,
    source: &Clip,
    checks: &[Map<String, Value>],
    pops: &[Pop],
    options: &Options,
) -> Calmed {
    let Options { spread_frames: spread, between_frames, .. } = *options;
    let mut calmed = Calmed {
        clip: source.clone(),
        placed: Vec::new(),
        avoided: Vec::new(),
        first_hands: FirstHands::default(),
    };
    let guard = Guard::new(
        Source {
            rig,
            clip: source,
            first_hands: &calmed.first_hands,
            checks,
            drift: spread.max(2),
            between_frames,
        },
        Segments::ALL,
    );
    for pop in pops {
        let mut start = 0;
        while let Some(run) = pop.next_run(rig, &calmed.clip, start) {
            start = run.end;
            for reblend in pop.reblends(rig, &calmed.clip, run.clone(), spread) {
                let steps = reblend.steps.clone();
                let (clip, placed) = blended(rig, &calmed.clip, reblend);
                let change = |frame| Change {
                    segments: if steps.contains(&frame) { Segments::ALL } else { Segments::NONE },
                    ..Change::default()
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
