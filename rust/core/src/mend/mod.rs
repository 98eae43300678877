//! Mending clips: the least change that removes the faults asked about, and adds none.
//!
//! Pops go first, as they change timing. Hands and then arms are solved over the whole clip as smooth curves of
//! edits. The checks' own measures then compare the result with its source, and whatever does harm is taken back.

mod arms;
mod calming;
mod edit;
mod ends;
mod guard;
mod hands;
mod holding;
mod options;
mod pins;
mod pops;
mod program;
mod reply;
mod retreat;
mod settling;
mod skyline;
mod steps;
mod task;
mod wishes;

pub use options::Options;

use self::calming::{Calmed, calm};
use self::edit::Edit;
use self::ends::End;
use self::settling::{Draft, settle};
use self::task::Task;
use self::wishes::Chosen;
use crate::Result;
use crate::checks::schedule;
use crate::error::refuse;
use crate::model::{Clip, ClipSample, Rig};
use crate::rework::Reworked;
use serde::Deserialize;
use serde_json::{Map, Value};

/// What to mend in one clip.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Asked {
    #[serde(default)]
    checks: Vec<Map<String, Value>>,
    #[serde(default)]
    findings: Vec<Chosen>,
}

/// Mends clips together: they share their refits, and ends that match go on matching.
pub fn mend(rig: &Rig, clips: &[&Clip], asked: &[Asked], options: &Options) -> Result<Vec<Reworked>> {
    options.validate()?;
    if clips.len() != asked.len() {
        refuse!("There are {} clips to mend, but {} lists of what to mend.", clips.len(), asked.len());
    }
    // Solving and settling cannot say how far they are, so each counts as several sweeps over the frames.
    let stage = 8 * clips.iter().map(|clip| clip.frames.len()).sum::<usize>();
    rig.progress.expect(2 * stage);
    let calm = |(clip, asked): (&&Clip, &Asked)| {
        let mut pops = wishes::pops_of_findings(rig, clip, &asked.findings);
        pops.extend(wishes::pops_of_checks(
            clip,
            &schedule(rig, clip, &asked.checks, options.between_frames)?,
        ));
        Ok(calm(rig, clip, &asked.checks, &pops, options))
    };
    let calmed: Vec<Calmed> = clips.iter().zip(asked).map(calm).collect::<Result<_>>()?;
    let mut tasks = Vec::new();
    for (Calmed { clip, .. }, asked) in calmed.iter().zip(asked) {
        let mut wishes = wishes::of_findings(rig, clip, &asked.findings);
        wishes::add_checks(
            rig,
            clip,
            &schedule(rig, clip, &asked.checks, options.between_frames)?,
            &mut wishes,
        );
        tasks.push(Task { rig, clip, wishes, options, ends: [None; 2] });
    }

    let (matching, mut refits) = (ends::matching(rig, clips), hands::Refits::default());
    // A hold that looks well at the ends of a clip may still need a refit for its middle.
    for task in tasks.iter().filter(|_| clips.len() > 1 || !matching.is_empty()) {
        hands::place(task, &mut refits, &mut vec![Edit::default(); task.frames()]);
    }
    for group in &matching {
        let edit = mend_pose(&tasks, group, &mut refits)?;
        group.iter().for_each(|end| tasks[end.clip].ends[usize::from(end.frame > 0)] = Some(edit));
    }
    let draft = |index: usize| {
        let edits = tasks[index].solve(&mut refits);
        Draft::new(&tasks[index], &calmed[index].first_hands, &asked[index].checks, edits)
    };
    let mut drafts: Vec<Draft> = (0..tasks.len()).map(draft).collect();
    rig.progress.advance(stage);
    settle(&mut drafts, &matching);

    rig.progress.advance(stage);
    let finish = |(index, draft): (usize, Draft)| {
        reply::finish(&tasks[index], clips[index], &calmed[index], draft, &asked[index].checks)
    };
    drafts.into_iter().enumerate().map(finish).collect()
}

/// The one edit for a pose that several ends are in.
fn mend_pose(tasks: &[Task], group: &[End], refits: &mut hands::Refits) -> Result<Edit> {
    let (first, mut wishes) = (&tasks[group[0].clip], tasks[group[0].clip].wishes[group[0].frame].clone());
    for end in &group[1..] {
        wishes.0.iter_mut().zip(&tasks[end.clip].wishes[end.frame].0).for_each(|(all, wish)| all.join(wish));
    }
    let frames = vec![ClipSample { seconds: 0.0, pose: first.pose(group[0].frame).clone() }];
    let clip = Clip::new(first.clip.name.clone(), first.clip.fps, first.clip.timeline, frames)?;
    let still = Task { clip: &clip, wishes: vec![wishes], ends: [None; 2], ..*first };
    Ok(still.solve(refits)[0])
}
