//! Holes through the weapon, of which the trigger guard is one.

use super::Silhouette;
use glam::{IVec2, Vec2, ivec2};

pub struct Opening {
    /// Where a finger fits, as far back as it can. In cells.
    pub finger: Vec2,
    pub rear: f32,
    pub length: f32,
    pub cells: usize,
}

impl Silhouette {
    pub(super) fn openings(&self) -> Vec<Opening> {
        let mut is_taken = vec![false; self.spans.len()];
        let mut openings = Vec::new();
        for start in (0..self.size.y).flat_map(|row| (0..self.size.x).map(move |column| ivec2(column, row))) {
            let (mut waiting, mut cells, mut rim, mut is_enclosed) =
                (vec![start], Vec::new(), Vec::new(), true);
            while let Some(cell) = waiting.pop() {
                match self.index(cell) {
                    None => is_enclosed = false,
                    Some(_) if self.is_filled(cell) => rim.push(cell),
                    Some(index) if !std::mem::replace(&mut is_taken[index], true) => {
                        cells.push(cell);
                        waiting
                            .extend([IVec2::X, IVec2::NEG_X, IVec2::Y, IVec2::NEG_Y].map(|step| cell + step));
                    }
                    Some(_) => {}
                }
            }
            openings.extend(is_enclosed.then(|| Opening::new(&cells, &rim)).flatten());
        }
        openings
    }
}

impl Opening {
    fn new(cells: &[IVec2], rim: &[IVec2]) -> Option<Self> {
        let room = |cell: &IVec2| rim.iter().map(|edge| edge.distance_squared(*cell)).min().unwrap_or(0);
        let rooms: Vec<i32> = cells.iter().map(room).collect();
        let widest = *rooms.iter().max().filter(|&&squared| squared >= 4)?;
        let roomy = cells.iter().zip(rooms).filter(|(_, room)| 4 * room >= 3 * widest);
        let (finger, _) = roomy.min_by_key(|(cell, room)| (cell.x, -room))?;
        let columns = || cells.iter().map(|cell| cell.x as f32);
        let rear = columns().fold(f32::MAX, f32::min);
        let length = columns().fold(0.0, f32::max) - rear + 1.0;
        Some(Self { finger: finger.as_vec2() + 0.5, rear, length, cells: cells.len() })
    }
}
