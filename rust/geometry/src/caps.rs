//! Closing the holes in a shell, so that a missing face changes no depth.

use crate::math::{most_by, unit};
use crate::shells::WELD_CM;
use crate::{Shell, Triangle, Volume, area_vector, corners};
use glam::Vec3;
use rustc_hash::FxHashMap;

/// Larger holes are first cut into pieces of this many edges, as the exact method is cubic.
const EXACT_EDGES: usize = 48;
/// On a hole in a solid the winding number is near 0.5. Across a ring or a bent strip, such as a
/// single-sided trigger guard, it is near 0, and a cap there would fill the space the finger is in.
const WINDING_ON_A_HOLE: f32 = 0.3;
/// Judging one hole costs the whole rim, so a shell torn in more places than this is simply closed.
const JUDGED_HOLES: usize = 200;

pub fn cap_holes(points: &[Vec3], shell: &mut Shell) {
    if shell.rim.is_empty() {
        return;
    }
    let holes = loops(&shell.rim);
    let open = (2..=JUDGED_HOLES).contains(&holes.len()).then(|| Volume::new(points, shell));
    let drawn_area = area(points, &shell.triangles);
    shell.rim.clear();
    for hole in holes {
        let mut cap = Vec::new();
        fill(points, &hole, &mut cap);
        let is_hole = match &open {
            _ if is_slit(points, &hole, &cap) => true,
            Some(open) => winding_on(open, points, &cap) >= WINDING_ON_A_HOLE,
            // A lone cap as large as its shell is the back of a sheet.
            None => area(points, &cap) < 0.95 * drawn_area,
        };
        if is_hole {
            shell.triangles.append(&mut cap);
        } else {
            shell.rim.extend((0..hole.len()).map(|corner| [hole[corner], hole[(corner + 1) % hole.len()]]));
        }
    }
}

/// Fine meshes have slivers, which welding turns into holes and sheets of no width. Left open, each would slow
/// every query.
fn is_slit(points: &[Vec3], hole: &[u32], cap: &[Triangle]) -> bool {
    let corners = || hole.iter().map(|&corner| points[corner as usize]);
    let length: f32 = corners().zip(corners().cycle().skip(1)).map(|(a, b)| a.distance(b)).sum();
    area(points, cap) < WELD_CM * length
}

fn area(points: &[Vec3], triangles: &[Triangle]) -> f32 {
    triangles.iter().map(|&triangle| area_vector(corners(points, triangle)).length()).sum()
}

/// The open shell's winding number just behind the cap's largest triangle.
fn winding_on(open: &Volume, points: &[Vec3], cap: &[Triangle]) -> f32 {
    let largest =
        most_by(cap.iter().map(|&triangle| corners(points, triangle)), |&c| area_vector(c).length());
    largest.map_or(1.0, |[a, b, c]| open.winding((a + b + c) / 3.0 - unit(area_vector([a, b, c])) * 0.005))
}

/// Chains rim edges into loops that pass no vertex twice.
fn loops(rim: &[[u32; 2]]) -> Vec<Vec<u32>> {
    let mut leaving: FxHashMap<u32, Vec<u32>> = FxHashMap::default();
    for &[from, to] in rim {
        leaving.entry(from).or_default().push(to);
    }
    let mut loops = Vec::new();
    for &[start, _] in rim {
        let (mut path, mut place_in_path) = (vec![start], FxHashMap::from_iter([(start, 0)]));
        while let Some(next) = path.last().and_then(|last| leaving.get_mut(last)?.pop()) {
            if let Some(&place) = place_in_path.get(&next) {
                loops.push(path[place..].to_vec());
                for left in path.drain(place + 1..) {
                    place_in_path.remove(&left);
                }
            } else {
                place_in_path.insert(next, path.len());
                path.push(next);
            }
        }
    }
    loops
}

/// Adds the triangles of least area that span a loop, wound against it.
fn fill(points: &[Vec3], hole: &[u32], cap: &mut Vec<Triangle>) {
    let count = hole.len();
    if count > EXACT_EDGES {
        let gap =
            |first: usize| points[hole[first] as usize].distance(points[hole[first + count / 2] as usize]);
        let waist = most_by(0..count / 2, |&first| -gap(first)).unwrap_or(0);
        fill(points, &hole[waist..=waist + count / 2], cap);
        fill(points, &[&hole[waist + count / 2..], &hole[..=waist]].concat(), cap);
        return;
    }
    // For the stretch from corner `first` to corner `last`: its least area, and the apex that gives it.
    let mut best = vec![(0f32, 0usize); count * count];
    for length in 2..count {
        for first in 0..count - length {
            let last = first + length;
            let through = |apex: usize| {
                let own = area(points, &[[hole[first], hole[apex], hole[last]]]);
                (best[first * count + apex].0 + best[apex * count + last].0 + own, apex)
            };
            let least = (first + 1..last).map(through).min_by(|a, b| a.0.total_cmp(&b.0));
            best[first * count + last] = least.unwrap_or_default();
        }
    }
    let mut stretches = vec![(0, count - 1)];
    while let Some((first, last)) = stretches.pop() {
        if last - first >= 2 {
            let apex = best[first * count + last].1;
            cap.push([hole[last], hole[apex], hole[first]]);
            stretches.extend([(first, apex), (apex, last)]);
        }
    }
}
