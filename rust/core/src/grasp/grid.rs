//! `solve_grip`: the hand as it is, tried along the weapon, rolled about it, and with each elbow.

use super::marks::Marks;
use crate::Result;
use crate::error::refuse;
use crate::math::{as_printed, rounded, rounded_vec, unit};
use crate::measure::Body;
use crate::measure::anatomy::Anatomy;
use crate::measure::clearance::Penetrations;
use crate::measure::grip::{Grip, GripRules, palm_points};
use crate::measure::view::{Cover, PrintedCover, view_cover};
use crate::model::{Frame, MAX_SAMPLES, Names, PointRef, Posed, Segments, Side, Sides, flip_left};
use crate::posing::{Poser, about};
use crate::rules::select_segments;
use glam::{Affine3A, Quat, Vec3, vec3};
use indexmap::IndexMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

const ROWS: usize = 12;
const SETTLED_GAP_CM: f32 = 0.15;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GridArgs {
    side: Side,
    mark: PointRef,
    along: [f32; 2],
    steps: usize,
    poles: Option<Vec<PointRef>>,
    view_budget: Option<ViewBudget>,
    clearance_max_cm: f32,
    ignore: Names,
    frame: Frame,
    rolls: Vec<f32>,
    body: Body,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ViewBudget {
    lower_left: Option<f32>,
    bottom_middle: Option<f32>,
    hand_l_shown_min: Option<f32>,
}

impl ViewBudget {
    fn allows(&self, cover: &Cover) -> bool {
        let within = |share: f32, most: Option<f32>| most.is_none_or(|most| as_printed(share, 3) <= most);
        within(cover.lower_left, self.lower_left)
            && within(cover.bottom_middle, self.bottom_middle)
            && self.hand_l_shown_min.is_none_or(|least| cover.left_hand_shown.unwrap_or(0.0) >= least)
    }
}

#[derive(Serialize)]
pub struct Tries {
    found: bool,
    best: Option<Row>,
    tried: usize,
    passed: usize,
    rows: Vec<Row>,
    failed_at: IndexMap<String, IndexMap<&'static str, usize>>,
}

#[derive(Clone, Serialize)]
struct Row {
    along_cm: f64,
    pole: [f64; 3],
    roll_deg: f64,
    holding: bool,
    palm_gap_cm: f64,
    clearance_cm: f64,
    clips: Vec<String>,
    rules_broken: Vec<String>,
    grip_bad: Vec<String>,
    view: Option<PrintedCover>,
    failed: Vec<&'static str>,
    ok: bool,
}

#[derive(Clone, Copy)]
struct Candidate {
    along: f32,
    roll: f32,
    pole: Vec3,
    hand: Affine3A,
}

struct Tried {
    candidate: Candidate,
    failed: Vec<&'static str>,
    /// Drawing costs more than all the rest, so it waits until something depends on it.
    cover: Option<Cover>,
}

pub fn solve_grip(posed: &Posed, poser: &mut Poser, mut args: GridArgs) -> Result<Tries> {
    args.body.require(posed.rig)?;
    args.ignore.0.push("palm".into());
    let segments = select_segments(posed.rig, args.body, Sides::only(args.side), &args.ignore)?;
    let grid = Grid { start: poser.clone(), args: &args, segments };
    let mut tried: Vec<Tried> =
        grid.candidates(posed)?.into_par_iter().map(|candidate| grid.attempt(candidate)).collect();
    let mut failures: IndexMap<String, IndexMap<&str, usize>> = IndexMap::new();
    for each in &tried {
        let counts = failures.entry(rounded(each.candidate.along, 2).to_string()).or_default();
        each.failed.iter().for_each(|&reason| *counts.entry(reason).or_default() += 1);
    }

    let rank =
        |each: &Tried| [each.failed.len() as f32, each.candidate.along.abs(), each.candidate.roll.abs()];
    tried.sort_by(|a, b| rank(a).partial_cmp(&rank(b)).unwrap_or(std::cmp::Ordering::Equal));
    let (count, passed) = (tried.len(), tried.iter().filter(|each| each.failed.is_empty()).count());
    let last_shown = rank(&tried[ROWS.min(count) - 1]);
    tried.retain(|each| rank(each) <= last_shown);
    tried.par_iter_mut().filter(|each| each.cover.is_none()).for_each(|each| {
        each.cover = Some(view_cover(&grid.start.rig.posed(&grid.pose(&each.candidate).0.pose)));
    });
    let covered = |each: &Tried| (rank(each), each.cover.map(|cover| cover.lower_left + cover.bottom_middle));
    tried.sort_by(|a, b| covered(a).partial_cmp(&covered(b)).unwrap_or(std::cmp::Ordering::Equal));
    let rows: Vec<Row> = tried.par_iter().take(ROWS).map(|each| grid.row(each)).collect();
    if passed > 0 {
        let best = &tried[0].candidate;
        poser.place_arm_alone(args.side, best.hand, Some(best.pole));
    }
    Ok(Tries {
        found: passed > 0,
        best: rows.first().filter(|_| passed > 0).cloned(),
        tried: count,
        passed,
        rows,
        failed_at: failures,
    })
}

struct Grid<'a> {
    start: Poser<'a>,
    args: &'a GridArgs,
    segments: Segments,
}

impl<'a> Grid<'a> {
    fn candidates(&self, posed: &Posed) -> Result<Vec<Candidate>> {
        let (args, rig) = (self.args, posed.rig);
        super::require_grasping(posed, args.side)?;
        let (mark, barrel, hand) = (
            Marks::new(posed).locate(&args.mark, args.frame)?,
            unit(posed.barrel()),
            &posed.joints[args.side],
        );
        let poles: Vec<Vec3> = match &args.poles {
            Some(poles) => {
                poles.iter().map(|pole| Ok(rig.point(pole, Frame::Arms)?.at(posed))).collect::<Result<_>>()?
            }
            None => {
                let offsets = [
                    vec3(0.0, 0.0, -15.0),
                    vec3(15.0, 0.0, -10.0),
                    vec3(-15.0, 0.0, -10.0),
                    vec3(0.0, 15.0, -15.0),
                ];
                [rig.poles[args.side]]
                    .into_iter()
                    .chain(offsets.map(|offset| hand.elbow + flip_left(offset)))
                    .collect()
            }
        };
        let count = args.steps.saturating_mul(args.rolls.len() * poles.len());
        if !(1..=MAX_SAMPLES).contains(&count) {
            refuse!(
                "solve_grip: 'steps', 'poles' and 'rolls' make {count} holds to try; it must be from 1 to {MAX_SAMPLES}."
            );
        }
        let ([from, to], start) = (args.along, posed.pose.nodes[rig.arms[args.side].hand]);
        let along = |step: usize| {
            if args.steps == 1 {
                from.midpoint(to)
            } else {
                from + (to - from) * step as f32 / (args.steps - 1) as f32
            }
        };
        let places: Vec<_> = (0..args.steps)
            .flat_map(|step| args.rolls.iter().map(move |&roll| (along(step), roll)))
            .collect();
        let settled = places.into_iter().map(|(along, roll)| {
            let (spot, turn) = (mark + barrel * along, Quat::from_axis_angle(barrel, -roll.to_radians()));
            let motion =
                Affine3A::from_translation(spot - hand.palm_centre()) * about(hand.palm_centre(), turn);
            let shift = turn * hand.palm_normal() * self.settle(posed, motion);
            (along, roll, Affine3A::from_translation(shift) * motion * start)
        });
        Ok(settled
            .flat_map(|(along, roll, hand)| {
                poles.iter().map(move |&pole| Candidate { along, roll, pole, hand })
            })
            .collect())
    }

    /// How far along its normal a moved palm has to go to lie just off the surface.
    fn settle(&self, posed: &Posed, motion: Affine3A) -> f32 {
        const MOST_CM: f32 = 8.0;
        let points: Vec<Vec3> = palm_points(posed, self.args.side, self.args.body)
            .into_iter()
            .map(|point| motion.transform_point3(point))
            .collect();
        let normal = motion.transform_vector3(posed.joints[self.args.side].palm_normal());
        let mut depth = 0.0f32;
        for _ in 0..16 {
            let nearer = |gap: f32, point: &Vec3| {
                posed
                    .weapon()
                    .touch(*point + normal * depth, gap)
                    .map_or(gap, |touch| touch.distance.min(gap))
            };
            let excess = points.iter().fold(MOST_CM, nearer) - SETTLED_GAP_CM;
            if excess.abs() < 0.005 {
                break;
            }
            depth = (depth + excess).clamp(-MOST_CM, MOST_CM);
        }
        depth
    }

    /// The pose, and how far the wrist stays from its place.
    fn pose(&self, candidate: &Candidate) -> (Poser<'a>, f32) {
        let mut poser = self.start.clone();
        let short = poser.place_arm_alone(self.args.side, candidate.hand, Some(candidate.pole));
        (poser, short)
    }

    fn measure(&self, posed: &Posed) -> (Grip, Penetrations, Vec<String>) {
        let (side, body) = (self.args.side, self.args.body);
        let breaches = Anatomy::measure(posed, side, true).breaches(&posed.rig.limits);
        (
            Grip::measure(posed, side, &GripRules { body, ..GripRules::default() }),
            Penetrations::with_weapon(posed, body, self.segments, 0.0),
            breaches.iter().map(|breach| breach.text(posed.rig)).collect(),
        )
    }

    fn attempt(&self, candidate: Candidate) -> Tried {
        let (poser, short) = self.pose(&candidate);
        let posed = poser.rig.posed(&poser.pose);
        let (grip, penetrations, rules) = self.measure(&posed);
        let cover = self.args.view_budget.as_ref().map(|_| view_cover(&posed));
        let reasons = [
            ("reach", short > 0.5),
            ("holding", !grip.is_holding()),
            ("grip", !grip.faults().is_empty()),
            ("anatomy", !rules.is_empty()),
            ("clearance", as_printed(penetrations.worst(), 2) > self.args.clearance_max_cm),
            (
                "view",
                self.args
                    .view_budget
                    .as_ref()
                    .zip(cover)
                    .is_some_and(|(budget, cover)| !budget.allows(&cover)),
            ),
        ];
        Tried {
            candidate,
            failed: reasons.iter().filter(|(_, fails)| *fails).map(|(reason, _)| *reason).collect(),
            cover,
        }
    }

    fn row(&self, Tried { candidate, failed, cover }: &Tried) -> Row {
        let poser = self.pose(candidate).0;
        let posed = poser.rig.posed(&poser.pose);
        let (grip, penetrations, rules) = self.measure(&posed);
        let deep =
            penetrations.ranked().into_iter().filter(|penetration| as_printed(penetration.depth, 2) > 0.0);
        Row {
            along_cm: rounded(candidate.along, 2),
            pole: rounded_vec(posed.space(Frame::Arms).point(candidate.pole), 2),
            roll_deg: rounded(candidate.roll, 2),
            holding: grip.is_holding(),
            palm_gap_cm: rounded(grip.palm_gap, 2),
            clearance_cm: rounded(penetrations.worst(), 2),
            clips: deep.take(2).map(|penetration| penetration.segment.to_string()).collect::<Vec<_>>(),
            rules_broken: rules.into_iter().take(3).collect::<Vec<_>>(),
            grip_bad: grip.faults().into_iter().take(3).collect::<Vec<_>>(),
            view: cover.map(|cover| cover.printed()),
            failed: failed.clone(),
            ok: failed.is_empty(),
        }
    }
}
