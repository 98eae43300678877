//! Searching the weapon's moves for one that meets a list of goals.

use super::{GunMove, Poser};
use crate::checks::{self, Check, Reading};
use crate::error::refuse;
use crate::math::{least_by, rounded};
use crate::measure::timeline::Moment;
use crate::model::{Pair, Point, PointRef, Pose, Posed, Rig, Sides};
use crate::{Error, Result};
use indexmap::IndexMap;
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::{Map, Value, json};

pub const MAX_SAMPLES: usize = 1_000_000;
/// A kept hand further than this from its hold has lost it.
const KEPT_CM: f32 = 0.05;
const REFINED_STARTS: usize = 6;
/// The refining step starts at an eighth of each range, and is halved this often.
const HALVINGS: i32 = 4;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SolveArgs {
    dofs: IndexMap<String, [f32; 2]>,
    goals: Vec<Map<String, Value>>,
    keep_hands: Sides,
    pivot: PointRef,
    samples: usize,
    maximize: Option<GoalRef>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a goal's index or type")]
enum GoalRef {
    Index(usize),
    Type(String),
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
struct Trial {
    values: [f32; 6],
    readings: Vec<Reading>,
    misses: Pair<f32>,
    shortfall: f32,
    /// Among moves that meet every goal, lower is better.
    preference: f32,
}

impl Trial {
    fn compare(&self, other: &Self) -> std::cmp::Ordering {
        self.shortfall.total_cmp(&other.shortfall).then(self.preference.total_cmp(&other.preference))
    }
}

impl<'a> Search<'a> {
    fn new(posed: &Posed<'a>, args: &SolveArgs) -> Result<Self> {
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
        let chosen = |goal: &GoalRef| {
            let index = match goal {
                GoalRef::Index(index) => Some(*index).filter(|&index| index < args.goals.len()),
                GoalRef::Type(name) => {
                    args.goals.iter().position(|goal| goal.get("type") == Some(&json!(name)))
                }
            };
            index.ok_or_else(|| {
                Error("'maximize' names no goal. Give its place in 'goals' from 0, or its type.".into())
            })
        };
        Ok(Self {
            rig,
            start: posed.pose,
            pivot: rig.pivot(&args.pivot)?,
            keep: args.keep_hands,
            ranges,
            goals: args
                .goals
                .iter()
                .map(|goal| checks::build(rig, None, false, goal.clone()))
                .collect::<Result<_>>()?,
            maximize: args.maximize.as_ref().map(chosen).transpose()?,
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
pub fn solve<'a>(posed: &Posed<'a>, poser: &mut Poser<'a>, args: SolveArgs) -> Result<Value> {
    let search = Search::new(posed, &args)?;
    let mut sampled = search.sample(args.samples);
    sampled.sort_by(Trial::compare);
    let refined: Vec<Trial> =
        sampled.par_iter().take(REFINED_STARTS).flat_map_iter(|start| search.refine(start)).collect();
    let all = || sampled.iter().chain(&refined);
    let best = all().min_by(|a, b| a.compare(b)).unwrap_or(&sampled[0]);

    let share = |count: usize| format!("{count} of {}", sampled.len());
    let is_never_met = |goal: usize| all().all(|trial| !trial.readings[goal].passes());
    let row = |(goal, keys): (usize, &Map<String, Value>)| {
        let mut row = json!({
            "goal": keys,
            "met": best.readings[goal].passes(),
            "value": rounded(best.readings[goal].value, 3),
            "met_in_samples": share(sampled.iter().filter(|trial| trial.readings[goal].passes()).count()),
        });
        if is_never_met(goal) {
            let nearest = least_by(all().map(|trial| trial.readings[goal]), |reading| reading.shortfall);
            row["best_value"] = json!(nearest.map(|reading| rounded(reading.value, 3)));
        }
        row
    };
    let searched =
        GunMove::NAMES.into_iter().zip(best.values).filter(|(name, _)| args.dofs.contains_key(*name));
    let misses = (args.keep_hands & posed.shown)
        .iter()
        .map(|side| (side.to_string(), json!(rounded(best.misses[side], 2))));
    let reply = json!({
        "all_met": best.shortfall == 0.0,
        "best": searched.map(|(name, value)| (name.to_string(), json!(rounded(value, 3)))).collect::<Map<_, _>>(),
        "goals": args.goals.iter().enumerate().map(row).collect::<Vec<_>>(),
        "hands_off_their_hold_cm": misses.collect::<Map<_, _>>(),
        "evaluations": all().count(),
        "all_met_in_samples": share(sampled.iter().filter(|trial| trial.shortfall == 0.0).count()),
        "never_met": (0..args.goals.len()).filter(|&goal| is_never_met(goal)).map(|goal| &args.goals[goal]).collect::<Vec<_>>(),
    });
    *poser = search.moved(best.values).0;
    Ok(reply)
}
