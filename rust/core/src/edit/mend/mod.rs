//! Mending clips: the least change that removes the faults asked about, and adds none.
//!
//! First guesses repair what a local solver cannot find. The solver then corrects the whole set at once. The rules
//! check its result, and whatever they find becomes a further constraint.

mod case;
mod changes;
mod cuts;
mod guessing;
mod harms;
mod holding_still;
mod layout;
mod lifting;
mod loosening;
mod options;
mod reasons;
mod rehearsal;
mod reply;
mod screening;
mod solving;

pub use case::is_same;
pub use options::Options;
pub use reply::Reply;

use self::case::Case;
use self::solving::Solving;
use crate::Result;
use crate::bake::Reworked;
use crate::contacts::ClipEnds;
use crate::model::{Clip, Rig, Segment};
use crate::posing::{Draft, Linkage};
use crate::rules::{Entry, Finding, Inspector};
use rayon::prelude::*;

/// What to mend in one clip.
pub struct Asked<'a> {
    pub clip: &'a Clip,
    /// The set's other clips.
    pub others: Vec<ClipEnds>,
    pub chooses: Box<dyn Fn(&Finding) -> bool + Sync + 'a>,
    pub checks: Vec<Entry>,
    /// A warning is worth as large a change as an error.
    pub is_strict: bool,
    pub touches: Vec<Touch>,
    /// Its first and last grips are those of clips that are not in the mend, and stay.
    pub keeps_end_grips: bool,
    /// One that has checked this very clip, between frames too.
    pub inspector: Option<&'a Inspector>,
}

impl<'a> Asked<'a> {
    /// The findings that `chooses` picks in a clip that has no siblings.
    pub fn new(clip: &'a Clip, chooses: impl Fn(&Finding) -> bool + Sync + 'a) -> Self {
        let chooses = Box::new(chooses);
        Self {
            clip,
            others: Vec::new(),
            chooses,
            checks: Vec::new(),
            is_strict: false,
            touches: Vec::new(),
            keeps_end_grips: false,
            inspector: None,
        }
    }
}

/// A bone that is to come to the props' surface for a while.
pub struct Touch {
    pub segment: Segment,
    pub during: [f64; 2],
    pub moves_hand: bool,
}

/// Mends clips together: a grip that recurs gets one correction, and ends that match go on matching.
pub fn mend(rig: &Rig, asked: &[Asked], options: &Options) -> Result<Vec<Reworked<Reply>>> {
    options.validate()?;
    // On one of the pool's own threads, none of the many short parallel steps has to wake another and wait.
    rayon::scope(|_| mend_set(rig, asked, options))
}

fn mend_set(rig: &Rig, asked: &[Asked], options: &Options) -> Result<Vec<Reworked<Reply>>> {
    // Solving a frame takes about as long as checking it this often.
    rig.progress.expect(10 * asked.iter().map(|asked| asked.clip.frames.len()).sum::<usize>());
    let kept = options.kept_nodes(rig)?;
    let mut cases =
        asked.par_iter().map(|own| Case::new(rig, own, asked, options)).collect::<Result<Vec<_>>>()?;
    if let [case] = &cases[..]
        && !case.asked.checks.is_empty()
    {
        let draft = guessing::of_checks(case, options)?;
        if screening::leaves_nothing_to_solve(case, &draft.clip)? {
            return Ok(vec![reply::finish(case, draft.clip.clone(), &draft, &[], options)?]);
        }
    }
    let guess = |case: &mut _| {
        Case::check_source(case);
        guessing::guessed(case, options, &kept)
    };
    let drafts = cases.par_iter_mut().map(guess).collect::<Result<Vec<Draft>>>()?;
    let linkage = Linkage::new(rig);
    let mut solving = Solving::new(&linkage, &cases, &drafts, options, &kept)?;
    solving.reach_aims();
    let mut clips = harms::remove(&mut solving, &mut cases)?;
    if options.strength < 1.0 {
        clips = solving.corrected(options.strength);
    }
    let reasons = solving.reasons(&cases);
    let finish = |(index, clip): (usize, _)| {
        reply::finish(&cases[index], clip, &drafts[index], &reasons[index], options)
    };
    clips.into_par_iter().enumerate().map(finish).collect()
}
