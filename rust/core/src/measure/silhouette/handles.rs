//! What hangs under the barrel and can be taken in a fist, and where each hand usually goes.

use super::openings::Opening;
use super::{ROWS, Silhouette};
use crate::math::{atan2_deg, distance_to_segment, least_by, most_by};
use glam::{Vec2, Vec3, ivec2};

/// A pistol grip, a foregrip or a magazine.
#[derive(Debug, Clone, Copy)]
pub struct Handle {
    /// The ends of its centre line. A pistol grip's top is under the trigger guard.
    pub top: Vec3,
    pub bottom: Vec3,
    /// From front to back.
    pub depth: f32,
    pub width: f32,
    /// Where a finger lies in the guard in front of it.
    pub trigger: Option<Vec3>,
    /// How much it looks like the firing hand's grip, from 0 to 1.
    pub likeness: f32,
}

pub struct Handles {
    pub grip: Option<Handle>,
    pub others: Vec<Handle>,
}

/// Filled cells side by side.
#[derive(Debug, Clone, Copy)]
struct Run {
    row: i32,
    rear: i32,
    front: i32,
}

impl Run {
    fn length(self) -> i32 {
        self.front - self.rear
    }

    fn middle(self) -> Vec2 {
        Vec2::new((self.rear + self.front) as f32 / 2.0, self.row as f32 + 0.5)
    }
}

impl Handle {
    pub fn axis(&self) -> Vec3 {
        (self.top - self.bottom).normalize_or(Vec3::Z)
    }

    fn holds(&self, point: Vec3) -> bool {
        distance_to_segment(point, self.bottom, self.top) < 0.5 * self.depth.hypot(self.width) * 1.25
    }
}

impl Handles {
    pub fn of(outline: &Silhouette) -> Self {
        let (spine, mut openings) = (outline.spine(), outline.openings());
        openings.retain(|opening| opening.finger.y < spine as f32);
        let stacks = outline.stacks_of_runs(spine);
        let mut others: Vec<Handle> =
            stacks.iter().filter_map(|runs| outline.handle(runs, &openings)).collect();
        let best = most_by(0..others.len(), |&index| others[index].likeness);
        let guarded = best.filter(|&index| others[index].trigger.is_some());
        let grip = match (guarded, outline.wrist_of_stock(&openings)) {
            (None, Some(wrist)) if best.is_none_or(|index| others[index].likeness < wrist.likeness) => {
                Some(wrist)
            }
            _ => best.map(|index| others.remove(index)),
        };
        Self { grip, others }
    }

    pub fn grip_at(&self, point: Vec3) -> Option<Handle> {
        self.grip.filter(|grip| grip.holds(point))
    }

    pub fn other_at(&self, point: Vec3) -> Option<Handle> {
        self.others.iter().copied().find(|handle| handle.holds(point))
    }

    /// Where the second hand goes: round a foregrip, under the handguard, or on a pistol, to the grip too.
    pub fn support(&self, outline: &Silhouette) -> Option<Vec3> {
        let grip = self.grip?;
        let ahead = |point: Vec3| (point - grip.top).dot(outline.axes.y_axis) / grip.depth;
        let muzzle = outline.axes * Vec3::from(outline.bounds.max);
        if ahead(muzzle) < 4.5 {
            return Some(grip.top.midpoint(grip.bottom));
        }
        let foregrip = self.foregrip(outline).map(|handle| handle.top.midpoint(handle.bottom));
        foregrip.or_else(|| outline.handguard(&grip))
    }

    /// A handle of a fist's size, well ahead of the grip.
    pub fn foregrip(&self, outline: &Silhouette) -> Option<Handle> {
        let grip = self.grip?;
        self.others.iter().copied().find(|handle| {
            let is_fist_sized = handle.depth < 1.1 * grip.depth && handle.width > 0.6 * handle.depth;
            let is_ahead = (handle.top - grip.top).dot(outline.axes.y_axis) > 3.0 * grip.depth;
            is_fist_sized && is_ahead && handle.top.distance(handle.bottom) > grip.depth
        })
    }
}

impl Silhouette {
    /// Short runs that stand on each other with no ledge between them.
    fn stacks_of_runs(&self, below_row: i32) -> Vec<Vec<Run>> {
        const LEDGE: i32 = 3;
        let mut stacks: Vec<Vec<Run>> = Vec::new();
        for row in 0..below_row {
            let is_filled = |column: i32| self.is_filled(ivec2(column, row));
            for rear in (0..self.size.x).filter(|&column| is_filled(column) && !is_filled(column - 1)) {
                let run =
                    Run { row, rear, front: (rear..).find(|&column| !is_filled(column)).unwrap_or(rear) };
                if !(0.07 * ROWS..0.6 * ROWS).contains(&(run.length() as f32)) {
                    continue;
                }
                let carries = |under: &Run| {
                    under.row == row - 1
                        && (under.rear - rear).abs().max((under.front - run.front).abs()) <= LEDGE
                };
                match stacks.iter_mut().find(|stack| stack.last().is_some_and(carries)) {
                    Some(stack) => stack.push(run),
                    None => stacks.push(vec![run]),
                }
            }
        }
        stacks
    }

    fn handle(&self, runs: &[Run], openings: &[Opening]) -> Option<Handle> {
        let mut lengths: Vec<i32> = runs.iter().map(|run| run.length()).collect();
        lengths.sort_unstable();
        let usual = lengths[lengths.len() / 2] as f32;
        // A rounded butt or a flared top is no part of the line.
        let is_usual = |run: &Run| (run.length() as f32 / usual - 1.0).abs() < 0.2;
        let runs = &runs[runs.iter().position(is_usual)?..=runs.iter().rposition(is_usual)?];
        if (runs.len() as f32) < (0.1 * ROWS).max(0.5 * usual) {
            return None;
        }
        let centre = runs.iter().map(|run| run.middle()).sum::<Vec2>() / runs.len() as f32;
        let moments: Vec2 = runs.iter().map(|run| run.middle() - centre).map(|off| off * off.y).sum();
        let lean = moments.x / moments.y;
        let on_line = |run: &Run| centre + Vec2::new(lean, 1.0) * (run.middle().y - centre.y);
        let (bottom, top) = (on_line(&runs[0]), on_line(&runs[runs.len() - 1]));
        let middle = runs[runs.len() / 2];
        let span = self.span_of((middle.rear..middle.front).map(|column| ivec2(column, middle.row)))?;
        let (right, depth) = (span.element_sum() / 2.0, usual / lean.hypot(1.0));

        let is_guard = |opening: &&Opening| {
            let offset = (opening.finger - top) / depth;
            (0.4..2.0).contains(&offset.x) && (-0.6..1.1).contains(&offset.y) && opening.length < 1.8 * depth
        };
        let guard = openings.iter().filter(is_guard).max_by_key(|opening| opening.cells);
        let near = |value: f32, usual: f32, spread: f32| (-((value - usual) / spread).powi(2)).exp();
        let shape =
            near(atan2_deg(lean, 1.0), 18.0, 28.0) * near((span.y - span.x) / (depth * self.cell), 0.65, 0.6);
        // Seen from the wrong end, a magazine leans as a grip does, but it is longer than a fist needs.
        let length = runs.len() as f32 / depth;
        let shape = shape * length.min(1.0) * near(length.max(2.5), 2.5, 2.5);
        Some(Handle {
            top: self.point(top, right),
            bottom: self.point(bottom, right),
            depth: depth * self.cell,
            width: span.y - span.x,
            trigger: guard.map(|guard| self.point(guard.finger, right)),
            likeness: shape * if guard.is_some() { 1.0 } else { 0.5 },
        })
    }

    /// With no pistol grip, the hand goes round the stock just behind the trigger guard.
    fn wrist_of_stock(&self, openings: &[Opening]) -> Option<Handle> {
        let guard = openings.iter().filter(|hole| hole.length < 0.6 * ROWS).max_by_key(|hole| hole.cells)?;
        let section = |lengths_behind: f32| {
            let column = (guard.rear - lengths_behind * guard.length) as i32;
            let (lowest, span) = self.underside_of(column)?;
            let height = (lowest..).take_while(|&row| self.is_filled(ivec2(column, row))).count() as f32;
            let middle = Vec2::new(column as f32, lowest as f32 + height / 2.0);
            Some((self.point(middle, span.element_sum() / 2.0), height * self.cell, span))
        };
        let ((top, depth, span), (bottom, ..)) = (section(0.7)?, section(2.0)?);
        let trigger = Some(self.point(guard.finger, span.element_sum() / 2.0));
        Some(Handle { top, bottom, depth, width: span.y - span.x, trigger, likeness: 0.2 })
    }

    /// A hand's width of underside that is level and broad, about a forearm ahead of the grip.
    fn handguard(&self, grip: &Handle) -> Option<Vec3> {
        let (from, depth) = (self.in_cells(self.axes.transpose() * grip.top).y, grip.depth / self.cell);
        let undersides: Vec<_> = (0..self.size.x).map(|column| self.underside_of(column)).collect();
        let cost = |column: usize| {
            let window = undersides.get(column - (1.3 * depth) as usize..column + (1.5 * depth) as usize)?;
            let rows = || window.iter().flatten().map(|(row, _)| *row);
            let widths: f32 = window.iter().flatten().map(|(_, span)| span.y - span.x).sum();
            let step = (rows().max()? - rows().min()?) as f32 / depth;
            let off = ((column as f32 - from) / depth - 5.0).abs();
            Some(step + 0.2 * off - 1.5 * (widths / window.len() as f32 / grip.depth).min(1.0))
        };
        let columns = (from + 2.5 * depth) as usize..undersides.len();
        let (column, _) =
            least_by(columns.filter_map(|column| Some((column, cost(column)?))), |(_, cost)| *cost)?;
        Some(self.underside(self.point(Vec2::new(column as f32 + 0.5, 0.0), 0.0))?.0)
    }
}
