//! Searching the weapon's moves for one that meets a list of goals.

use crate::error::refuse;
use crate::measure::timeline::Moment;
use crate::model::{MAX_SAMPLES, Pair, Point, PointRef, Pose, Posed, Rig, Sides};
use crate::posing::{GunMove, Poser};
use crate::rules::{Check, Listed, Reading, Target};
use crate::{Error, Result};
use indexmap::IndexMap;
use rayon::prelude::*;

/// A kept hand further than this from its hold has lost it.
const KEPT_CM: f32 = 0.05;
const REFINED_STARTS: usize = 6;
/// The refining step starts at an eighth of each range, and is halved this often.
const HALVINGS: i32 = 4;

pub struct Sought {
    pub dofs: IndexMap<String, [f32; 2]>,
    pub goals: Vec<Listed>,
    pub keep_hands: Sides,
    pub pivot: PointRef,
    pub samples: usize,
    /// A goal's index.
    pub maximize: Option<usize>,
}

/// Every move that was tried.
pub struct Searched {
    pub best: Trial,
    pub sampled: Vec<Trial>,
    pub refined: Vec<Trial>,
}

struct Search<'a> {
    rig: &'a Rig,
    start: &'a Pose,
    pivot: Point,
    keep: Sides,
    /// Least and most, in the order of [`GunMove::NAMES`].
    ranges: [[f32; 2]; 6],
    goals: Vec<Box<dyn Check + 'a>>,
    maximize: Option<usize>,
}

#[derive(Clone)]
pub struct Trial {
    pub values: [f32; 6],
    pub readings: Vec<Reading>,
    pub misses: Pair<f32>,
    pub shortfall: f32,
    /// Among moves that meet every goal, lower is better.
    preference: f32,
}

impl Trial {
    fn compare(&self, other: &Self) -> std::cmp::Ordering {
        self.shortfall.total_cmp(&other.shortfall).then(self.preference.total_cmp(&other.preference))
    }
}

impl<'a> Search<'a> {
    fn new(posed: &Posed<'a>, args: &Sought) -> Result<Self> {
        let rig = posed.rig;
        rig.require_weapon()?;
        if args.dofs.is_empty() || args.goals.is_empty() {
            refuse!("solve needs at least one range in 'dofs' and one goal in 'goals'.");
        }
        if !(1..=MAX_SAMPLES).contains(&args.samples) {
            refuse!("'samples' is {}; the limit is 1 to 1 million.", args.samples);
        }
        let mut ranges = [[0.0; 2]; 6];
        for (name, &[least, most]) in &args.dofs {
            let dof = GunMove::NAMES.iter().position(|known| known == name);
            ranges[dof.ok_or_else(|| Error::unknown("move in 'dofs'", name, GunMove::NAMES))?] =
                [least, most];
            if least > most || least.abs().max(most.abs()) > 1e4 {
                refuse!("The range of '{name}' is {least} to {most}. Write [least, most], in degrees or cm.");
            }
        }
        Ok(Self {
            rig,
            start: posed.pose,
            pivot: rig.pivot(&args.pivot)?,
            keep: args.keep_hands,
            ranges,
            goals: args
                .goals
                .iter()
                .map(|goal| goal.keys.build(Target { rig, clip: None, between_frames: false }))
                .collect::<Result<_>>()?,
            maximize: args.maximize,
        })
    }

    fn moved(&self, values: [f32; 6]) -> (Poser<'a>, Pair<f32>) {
        let mut poser = Poser::new(self.rig, self.start);
        let misses = poser.move_gun(
            GunMove::from_array(values).motion(&self.rig.posed(self.start), &self.pivot),
            self.keep,
        );
        (poser, misses)
    }

    fn trial(&self, values: [f32; 6]) -> Trial {
        let (poser, misses) = self.moved(values);
        let posed = self.rig.posed(&poser.pose);
        let readings: Vec<_> = self.goals.iter().map(|goal| goal.read(&posed, &Moment::STILL)).collect();
        let lost_holds: f32 = misses.0.iter().map(|miss| (miss - KEPT_CM).max(0.0) / 2.0).sum();
        let shortfall = lost_holds + readings.iter().map(|reading| reading.shortfall).sum::<f32>();
        // With nothing to maximise, the animator's pose is changed as little as will do.
        let size = values
            .iter()
            .zip(self.ranges)
            .map(|(value, [least, most])| (value / (most - least).max(1e-6)).powi(2));
        let preference = self.maximize.map_or(size.sum(), |goal| -readings[goal].value);
        Trial { values, readings, misses, shortfall, preference }
    }

    /// The first sample is no move at all, as far as the ranges allow.
    fn sample(&self, count: usize) -> Vec<Trial> {
        let mut random = fastrand::Rng::with_seed(1);
        let still = self.ranges.map(|[least, most]| 0f32.clamp(least, most));
        let drawn =
            (1..count).map(|_| self.ranges.map(|[least, most]| least + (most - least) * random.f32()));
        let moves: Vec<_> = std::iter::once(still).chain(drawn).collect();
        self.rig.progress.expect(count);
        moves.into_par_iter().map(|values| self.trial(values)).inspect(|_| self.rig.progress.step()).collect()
    }

    /// Steps along one move at a time while that helps. Returns every trial made.
    fn refine(&self, start: &Trial) -> Vec<Trial> {
        const STEPS_PER_SIZE: usize = 4;
        let (mut best, mut trials) = (start.clone(), Vec::new());
        for halving in 0..HALVINGS {
            for _ in 0..STEPS_PER_SIZE {
                let from = best.values;
                for (dof, &[least, most]) in self.ranges.iter().enumerate() {
                    for sign in [1.0, -1.0] {
                        let mut values = best.values;
                        values[dof] = (values[dof] + sign * (most - least) / 8.0 / 2f32.powi(halving))
                            .clamp(least, most);
                        if values == best.values {
                            continue;
                        }
                        let trial = self.trial(values);
                        trials.push(trial.clone());
                        if trial.compare(&best).is_lt() {
                            best = trial;
                            break;
                        }
                    }
                }
                if best.values == from {
                    break;
                }
            }
        }
        trials
    }
}

/// Leaves `poser` in the best pose found.
pub fn search<'a>(posed: &Posed<'a>, poser: &mut Poser<'a>, args: &Sought) -> Result<Searched> {
    let search = Search::new(posed, args)?;
    let mut sampled = search.sample(args.samples);
    sampled.sort_by(Trial::compare);
    let refined: Vec<Trial> =
        sampled.par_iter().take(REFINED_STARTS).flat_map_iter(|start| search.refine(start)).collect();
    let best = sampled.iter().chain(&refined).min_by(|a, b| a.compare(b)).unwrap_or(&sampled[0]).clone();
    *poser = search.moved(best.values).0;
    Ok(Searched { best, sampled, refined })
}
