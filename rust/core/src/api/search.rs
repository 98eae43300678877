//! `solve`.

use super::checks::{Table, listed};
use crate::edit::search::{Searched, Sought, search};
use crate::math::{least_by, rounded};
use crate::model::{PointRef, Posed, Sides};
use crate::posing::{GunMove, Poser};
use crate::{Error, Result};
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Map, Value, json};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SolveArgs {
    dofs: IndexMap<String, [f32; 2]>,
    goals: Vec<Table>,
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

pub fn solve<'a>(posed: &Posed<'a>, poser: &mut Poser<'a>, args: SolveArgs) -> Result<Value> {
    let chosen = |goal: &GoalRef| {
        let index = match goal {
            GoalRef::Index(index) => Some(*index).filter(|&index| index < args.goals.len()),
            GoalRef::Type(name) => args.goals.iter().position(|goal| goal.get("type") == Some(&json!(name))),
        };
        index.ok_or_else(|| {
            Error("'maximize' names no goal. Give its place in 'goals' from 0, or its type.".into())
        })
    };

    let sought = Sought {
        dofs: args.dofs.clone(),
        goals: args.goals.iter().cloned().map(listed).collect::<Result<_>>()?,
        keep_hands: args.keep_hands,
        pivot: args.pivot.clone(),
        samples: args.samples,
        maximize: args.maximize.as_ref().map(chosen).transpose()?,
    };
    let Searched { best, sampled, refined } = search(posed, poser, &sought)?;
    let all = || sampled.iter().chain(&refined);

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
    Ok(json!({
        "all_met": best.shortfall == 0.0,
        "best": searched.map(|(name, value)| (name.to_string(), json!(rounded(value, 3)))).collect::<Map<_, _>>(),
        "goals": args.goals.iter().enumerate().map(row).collect::<Vec<_>>(),
        "hands_off_their_hold_cm": misses.collect::<Map<_, _>>(),
        "evaluations": all().count(),
        "all_met_in_samples": share(sampled.iter().filter(|trial| trial.shortfall == 0.0).count()),
        "never_met": (0..args.goals.len()).filter(|&goal| is_never_met(goal)).map(|goal| &args.goals[goal]).collect::<Vec<_>>(),
    }))
}
