//! Mending both arms over a whole clip, round hands that are already placed.
//!
//! Each freedom is let loose only near the frames that the ones before it could not mend.

mod demands;
mod probes;
mod rolls;
mod shape;
pub mod speeds;
mod swing_path;

use self::demands::{FrameArms, Linearised, PER_CM};
use self::shape::{CURVES, Freedom};
use self::speeds::Strides;
use super::edit::Edit;
use super::program::{Condition, Kind, Program, widened};
use super::task::Task;
use crate::findings::held_by;
use crate::math::{as_printed, runs};
use crate::measure::anatomy::Anatomy;
use crate::measure::clearance::Dents;
use crate::measure::view::near_plane_cut;
use crate::model::{BySide, Segments, Side};
use glam::Vec3;
use rayon::prelude::*;
use std::sync::OnceLock;

/// A change fades at about this speed, if `spread_frames` would make it faster.
const FADE_CM_PER_S: f32 = 45.0;

pub fn mend(task: &Task, edits: &mut [Edit]) {
    let probes = task.rig.arms.map(|arm| probes::probes(task.rig, arm.side));
    let mut arms = Arms::new(task, &probes, edits);
    arms.find_dents();
    for round in 0..4 {
        for freedom in Freedom::ALL {
            arms.try_freedom(freedom, round == 0);
        }
        if !arms.find_dents() {
            break;
        }
    }
    let mended: Vec<Edit> = (0..task.frames()).map(|frame| arms.edit(frame)).collect();
    edits.copy_from_slice(&mended);
    task.rig.sides().for_each(|side| rolls::mend(task, side, edits));
}

struct Arms<'a> {
    task: &'a Task<'a>,
    probes: &'a BySide<Vec<probes::Probe>>,
    edits: Vec<Edit>,
    frames: Vec<OnceLock<FrameArms<'a>>>,
    strides: BySide<Strides>,
    /// How far the weapon is through the near plane, where that is to be mended.
    too_near: Vec<f32>,
    program: Program,
}

impl<'a> Arms<'a> {
    fn new(task: &'a Task<'a>, probes: &'a BySide<Vec<probes::Probe>>, edits: &[Edit]) -> Self {
        let mut units = vec![0.0; CURVES];
        for (freedom, side) in
            Freedom::ALL.into_iter().flat_map(|freedom| Side::BOTH.map(|side| (freedom, side)))
        {
            units[freedom.curves(side)].fill(freedom.unit());
        }
        let mut program = Program::new(task.frames(), units, task.rise());
        for (frame, side) in
            [0, task.frames() - 1].into_iter().flat_map(|frame| Side::BOTH.map(|side| (frame, side)))
        {
            let (Some(given), row) = (task.given(frame), program.row_mut(frame)) else { continue };
            row[Freedom::Swing.curves(side).start] = given.arms[side].swing;
            given.arms[side].slide.write_to_slice(&mut row[Freedom::Slide.curves(side)]);
            given.gun.write_to_slice(&mut row[Freedom::Gun.curves(side)]);
        }
        let too_near = |frame: usize| {
            let is_asked =
                task.options.gun_cm > 0.0 && task.wishes[frame][task.rig.main_arm().side].off_near_plane;
            let cut = is_asked.then(|| near_plane_cut(&task.rig.posed(task.pose(frame)))).flatten();
            cut.filter(|cut| cut.is_weapon).map_or(0.0, |cut| cut.depth)
        };
        Self {
            task,
            probes,
            edits: edits.to_vec(),
            frames: (0..task.frames()).map(|_| OnceLock::new()).collect(),
            strides: task.rig.arms.map(|arm| Strides::new(task.rig, task.clip, arm.side)),
            too_near: (0..task.frames()).into_par_iter().map(too_near).collect(),
            program,
        }
    }

    fn at(&self, frame: usize) -> &FrameArms<'a> {
        self.frames[frame]
            .get_or_init(|| FrameArms::new(self.task, frame, self.probes, self.edits[frame].hands))
    }

    fn edit(&self, frame: usize) -> Edit {
        let (mut edit, row) = (self.edits[frame], self.program.row(frame));
        for side in Side::BOTH {
            edit.arms[side].swing = row[Freedom::Swing.curves(side).start];
            edit.arms[side].slide = Freedom::Slide.vector(side, row);
            edit.hands[side].turn += Freedom::Turn.vector(side, row);
            edit.gun = Freedom::Gun.vector(side, row);
        }
        edit
    }

    fn most(&self, freedom: Freedom, side: Side) -> f32 {
        let (options, arm) = (self.task.options, self.task.rig.arms.get(side));
        match freedom {
            Freedom::Swing if arm.is_none_or(|arm| arm.upper.is_none()) => 0.0,
            Freedom::Turn if arm.is_none_or(|arm| arm.above_wrist().is_none()) => 0.0,
            Freedom::Swing => options.max_swing_deg,
            Freedom::Slide => options.slide_cm(self.task.rig, side),
            Freedom::Gun => self.task.rig.weapon.as_ref().map_or(0.0, |_| options.gun_cm),
            Freedom::Turn => {
                if super::hands::carries_weapon(self.task.rig, side) {
                    0.0
                } else {
                    1.2
                }
            }
        }
    }

    /// Measures the arms that are to clear the weapon, and tells their probes. Says if any is too deep.
    fn find_dents(&mut self) -> bool {
        let (task, limbs) = (self.task, Segments::ALL.filter(|segment| !segment.is_hand()));
        let of_frame = |frame: usize| {
            let clears: Vec<_> = task.wishes[frame].0.iter().flat_map(|wish| wish.clears(limbs)).collect();
            if clears.is_empty() || task.given(frame).is_some() {
                return Vec::new();
            }
            let pose = self.edit(frame).applied(task.rig, task.pose(frame)).pose;
            let posed = task.rig.posed(&pose);
            let dents = clears.into_iter().flat_map(|clear| {
                let dents = Dents::with_weapon(&posed, clear.body, clear.segments & limbs, clear.max_cm).0;
                dents.into_iter().map(|dent| (frame, dent, as_printed(dent.depth, 2) - clear.max_cm))
            });
            dents.filter(|dent| dent.2 > 0.0).inspect(|_| _ = self.at(frame)).collect()
        };
        let dents: Vec<_> = (0..task.frames()).into_par_iter().flat_map_iter(of_frame).collect();
        for (frame, dent, excess) in &dents {
            let Some(arms) = self.frames[*frame].get_mut() else { continue };
            arms.tighten(
                dent.segment.side,
                self.program.row(*frame),
                dent.segment.limb,
                dent.body_point,
                *excess,
            );
        }
        !dents.is_empty()
    }

    fn is_broken(&self, frame: usize, side: Side, freedom: Freedom) -> bool {
        let (task, row) = (self.task, self.program.row(frame));
        if task.given(frame).is_some() {
            return freedom.curves(side).any(|curve| row[curve] != 0.0)
                || self.edits[frame].hands[side].moves_wrist();
        }
        let wish = &task.wishes[frame][side];
        let breaks_rule = || {
            let breaches =
                Anatomy::measure(&task.rig.posed(task.pose(frame)), side, false).breaches(&task.rig.limits);
            breaches.iter().any(|breach| wish.covers(breach.rule))
        };
        let is_of_concern = self.frames[frame].get().is_some()
            || self.edits[frame].hands[side].moves_wrist()
            || wish.apart
            || wish.hides_sleeve
            || wish.off_near_plane
            || wish.has_arm_rules() && breaks_rule();
        is_of_concern && {
            let arms = self.at(frame);
            let demands = arms.demands(side, &arms.shape(side, row), arms.shapes(row).get(side.other()));
            demands.iter().any(|demand| demand.is_broken)
                || freedom == Freedom::Gun && self.too_near[frame] > 0.0
        }
    }

    /// A wrist may turn only while its hand holds nothing, and nothing keeps it.
    fn may_turn(&self, frame: usize, side: Side) -> bool {
        let (task, wish) = (self.task, &self.task.wishes[frame][side]);
        !wish.is_kept && wish.pin.is_none() && held_by(&task.rig.posed(task.pose(frame)), side).is_empty()
    }

    /// Says if that freed anything new.
    fn free(&mut self, freedom: Freedom, side: Side, frames: &[bool]) -> bool {
        if self.most(freedom, side) <= 0.0 {
            return false;
        }
        let is_new = |&frame: &usize| {
            frames[frame]
                && self.task.given(frame).is_none()
                && !self.program.free[frame * CURVES + freedom.curves(side).start]
                && (freedom != Freedom::Turn || self.may_turn(frame, side))
        };
        let new: Vec<usize> = (0..frames.len()).into_par_iter().filter(is_new).collect();
        new.iter().for_each(|frame| self.program.free[frame * CURVES..][freedom.curves(side)].fill(true));
        !new.is_empty()
    }

    fn try_freedom(&mut self, freedom: Freedom, is_first: bool) {
        let mut has_work = false;
        for side in self.task.rig.sides() {
            if self.most(freedom, side) <= 0.0 {
                continue;
            }
            let is_broken = |frame| {
                self.is_broken(frame, side, freedom)
                    && (freedom != Freedom::Turn || self.may_turn(frame, side))
            };
            let broken: Vec<bool> = (0..self.task.frames()).into_par_iter().map(is_broken).collect();
            let near = widened(&broken, self.task.spread());
            has_work |= self.free(freedom, side, &near) || !is_first && freedom == Freedom::Swing;
            if is_first && freedom == Freedom::Swing {
                self.choose_way_round(side, &near);
            }
            if freedom == Freedom::Gun {
                // The other arm has to follow the weapon.
                self.free(Freedom::Swing, side.other(), &near);
                self.free(Freedom::Slide, side.other(), &near);
            }
        }
        for _ in (0..4).take_while(|_| has_work) {
            self.descend();
            if !self.make_time_to_fade() {
                break;
            }
        }
    }

    /// Descent would push each frame out of the weapon by its nearest side, which differs from frame to frame.
    fn choose_way_round(&mut self, side: Side, near: &[bool]) {
        let (curve, unit) = (Freedom::Swing.curves(side).start, Freedom::Swing.unit());
        let free: Vec<bool> =
            (0..near.len()).map(|frame| self.program.free[frame * CURVES + curve]).collect();
        for run in runs(free.iter().copied()) {
            if !run.clone().any(|frame| self.at(frame).has_to_clear(side)) {
                continue;
            }
            let cost = |offset: usize, swing: f32| {
                let (arms, mut row) =
                    (self.at(run.start + offset), self.program.row(run.start + offset).to_vec());
                row[curve] = swing;
                let demands = arms.demands(side, &arms.shape(side, &row), arms.before.get(side.other()));
                (swing / unit).powi(2)
                    + demands.iter().map(|demand| demand.kind.cost(demand.excess)).sum::<f32>()
            };
            let ends = [run.start.wrapping_sub(1), run.end]
                .map(|frame| (frame < free.len()).then(|| self.program.row(frame)[curve]));
            let (most, turning) = (self.most(Freedom::Swing, side), (2.0 * self.task.rise() / unit).powi(2));
            let path = swing_path::cheapest(run.len(), most, turning, ends, cost);
            run.zip(path).for_each(|(frame, swing)| self.program.row_mut(frame)[curve] = swing);
        }
    }

    /// Frees more frames round a large change. Says if it did.
    fn make_time_to_fade(&mut self) -> bool {
        let (count, mut has_grown) = (self.task.frames(), false);
        for (freedom, side) in
            Freedom::ALL.into_iter().flat_map(|freedom| Side::BOTH.map(|side| (freedom, side)))
        {
            let mut needed = vec![false; count];
            for frame in 0..count {
                let values = &self.program.row(frame)[freedom.curves(side)];
                let cm_per_unit = [0.3, 1.0, 1.5, 10.0][freedom as usize];
                let cm = cm_per_unit * values.iter().map(|value| value * value).sum::<f32>().sqrt();
                let margin = (cm / FADE_CM_PER_S * self.task.clip.fps as f32) as usize;
                if margin > 0 {
                    needed[frame.saturating_sub(margin - 1)..(frame + margin).min(count)].fill(true);
                }
            }
            has_grown |= self.free(freedom, side, &needed);
        }
        has_grown
    }

    /// Levenberg-Marquardt: a step that makes things worse is taken again, shorter.
    fn descend(&mut self) {
        const MOST_STEPS: usize = 24;
        let (mut conditions, mut damping) = (self.conditions(), 3.0);
        let mut cost = self.program.cost(&conditions);
        for _ in 0..MOST_STEPS {
            let before = self.program.values.clone();
            let moved = self.program.solve(&conditions, damping);
            self.clamp();
            let next = self.conditions();
            let gain = cost - self.program.cost(&next);
            if gain > 0.0 {
                (conditions, cost, damping) = (next, cost - gain, (damping / 2.0).max(0.5));
            } else {
                (self.program.values, damping) = (before, 5.0 * damping);
            }
            if moved < 0.02 || gain > 0.0 && gain < 2e-3 * cost {
                break;
            }
        }
    }

    fn clamp(&mut self) {
        for (freedom, side) in
            Freedom::ALL.into_iter().flat_map(|freedom| Side::BOTH.map(|side| (freedom, side)))
        {
            let most = self.most(freedom, side);
            for frame in 0..self.task.frames() {
                let values = &mut self.program.row_mut(frame)[freedom.curves(side)];
                let size = values.iter().map(|value| value * value).sum::<f32>().sqrt();
                values.iter_mut().filter(|_| size > most).for_each(|value| *value *= most / size);
            }
        }
    }

    fn conditions(&self) -> Vec<Condition> {
        let (program, count) = (&self.program, self.task.frames());
        let is_free: Vec<bool> = program.free.chunks(CURVES).map(|row| row.contains(&true)).collect();
        let is_needed = widened(&is_free, 1);
        let of_frame = |frame: usize| {
            let arms = is_needed[frame].then(|| self.at(frame))?;
            let shapes = arms.shapes(program.row(frame));
            Some(self.task.rig.arms.map(|arm| arms.linearised(arm.side, program, &shapes)))
        };
        let frames: Vec<Option<BySide<Linearised>>> = (0..count).into_par_iter().map(of_frame).collect();
        let mut conditions = Vec::new();
        for (step, ends) in frames.windows(2).enumerate() {
            let [Some(from), Some(to)] = ends else { continue };
            for side in self.task.rig.sides() {
                conditions.extend(self.strides[side].conditions(
                    step,
                    [&from[side].joints, &to[side].joints],
                    &program.values,
                ));
            }
        }
        conditions.extend((0..count).filter(|&frame| is_free[frame]).flat_map(|frame| self.bounds(frame)));
        conditions.extend(
            frames.into_iter().flatten().flat_map(|pair| pair.0.0).flatten().flat_map(|arm| arm.conditions),
        );
        conditions
    }

    /// How far each freedom may go on a frame, and how far the weapon must go to leave the near plane.
    fn bounds(&self, frame: usize) -> Vec<Condition> {
        let (row, mut bounds) = (self.program.row(frame), Vec::new());
        let mut add = |kind, curves: std::ops::Range<usize>, way: &[f32], most: f32, scale: f32| {
            let along: f32 = row[curves.clone()].iter().zip(way).map(|(value, way)| value * way).sum();
            let slopes = curves.zip(way).map(|(curve, way)| (frame * CURVES + curve, scale * way)).collect();
            bounds.push(Condition::new(kind, scale * (along - most), slopes, &self.program.values));
        };
        for (freedom, side) in
            Freedom::ALL.into_iter().flat_map(|freedom| Side::BOTH.map(|side| (freedom, side)))
        {
            let values = &row[freedom.curves(side)];
            let size = values.iter().map(|value| value * value).sum::<f32>().sqrt();
            if size > 0.0 {
                let way: Vec<f32> = values.iter().map(|value| value / size).collect();
                add(
                    Kind::FIRM,
                    freedom.curves(side),
                    &way,
                    0.99 * self.most(freedom, side),
                    20.0 / freedom.unit(),
                );
            }
        }
        if self.too_near[frame] > 0.0 {
            let back = (self.at(frame).eye.turn * Vec3::NEG_Y).to_array();
            add(Kind::Wish, Freedom::Gun.curves(Side::Right), &back, -self.too_near[frame] - 0.3, PER_CM);
        }
        bounds
    }
}
