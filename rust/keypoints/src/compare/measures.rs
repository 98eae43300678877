//! What is compared: directions, the hands' scores, the ankles' speeds and the body's range.

use super::{ANKLE_SPEEDS, Comparison, DIRECTION_DEG, HAND_SCORES, Measure, RANGE_SHARE, Reading, TILT_DEG};
use crate::numbers::{flip_y, heading, median, worst_frame, wrap};
use crate::points::{EYES, MID_HIP, NECK, Point};
use crate::retarget::Options;
use crate::retarget::log::Log;
use crate::retarget::switches::Switches;
use crate::retarget::targets::Targets;
use crate::sequence::{Joint, MIN_SCORE, Sequence};

impl Comparison<'_> {
    fn on_both(&self, read: impl Fn(&Sequence, Option<f64>) -> Option<f64>) -> Option<[f64; 2]> {
        Some([read(self.sides[0], self.widths[0])?, read(self.sides[1], self.widths[1])?])
    }

    pub(super) fn directions(&mut self) {
        let (map, reference, options, log) =
            (self.map, self.sides[0], Options::default(), &mut Log::default());
        let switches =
            Switches::new(map, &Targets::new(reference, map, &options, log), &reference.times, &options, log);
        let fix = ("none", "the head may be drawn or turned otherwise");
        let tilt =
            Measure { unit: "head", name: "tilt", points: &EYES, figure_unit: "degrees", bar: TILT_DEG, fix };
        self.add_runs(tilt, &self.angles(EYES, TILT_DEG), |_| tilt.fix);
        for (index, chain) in map.chains.iter().enumerate().filter(|(_, chain)| chain.is_limb()) {
            for points in chain.points.windows(2) {
                let unit = if points[1].is_of_leg() { "legs" } else { "arms" };
                let measure = Measure { unit, name: "direction", points, bar: DIRECTION_DEG, ..tilt };
                self.add_runs(measure, &self.angles([points[0], points[1]], DIRECTION_DEG), |frame| {
                    if switches.cover(map, index, frame) {
                        ("paint", "an alternate drawing shows here, and points another way")
                    } else {
                        ("rig", "the bone, or the art on it, points another way")
                    }
                });
            }
        }
    }

    fn angles(&self, ends: [Point; 2], bar: f64) -> Vec<Option<Reading>> {
        let reading = |frame: usize| {
            let sides =
                self.on_both(|side, _| Some(heading(flip_y(side.segment(frame, ends, MIN_SCORE)?))))?;
            let figure = wrap(sides[1] - sides[0]).abs();
            Some(Reading { figure, sides, excess: figure - bar })
        };
        (0..self.sides[0].frames()).map(reading).collect()
    }

    pub(super) fn hand_score(&mut self, wrist: Point) {
        let reading = |frame: usize| {
            let score = |joint: Joint| joint.at.map_or(Some(0.0), |_| joint.score);
            let sides = self.on_both(|side, _| score(side.joint(frame, wrist)))?;
            (sides[0] >= HAND_SCORES[0]).then_some(Reading {
                figure: sides[1],
                sides,
                excess: HAND_SCORES[1] - sides[1],
            })
        };
        let readings: Vec<_> = (0..self.sides[0].frames()).map(reading).collect();
        let fix = ("depth", "the hand is clear in the footage but not on the rig, so something covers it");
        let measure = Measure {
            unit: "hands",
            name: "score",
            points: &[wrist],
            figure_unit: "score",
            bar: HAND_SCORES[1],
            fix,
        };
        self.add_runs(measure, &readings, |_| fix);
    }

    pub(super) fn ankle_speed(&mut self, ankle: Point) {
        let reading = |frame: usize| {
            let at = |side: &Sequence, frame: usize| side.joint(frame, ankle).trusted(MIN_SCORE);
            let sides = self.on_both(|side, width| {
                Some(at(side, frame)?.distance(at(side, frame.checked_sub(1)?)?) / width?)
            })?;
            (sides[0] < ANKLE_SPEEDS[0]).then_some(Reading {
                figure: sides[1],
                sides,
                excess: sides[1] - ANKLE_SPEEDS[1],
            })
        };
        let readings: Vec<_> = (0..self.sides[0].frames()).map(reading).collect();
        let (fix, figure_unit) =
            (("motion", "the foot is planted in the footage but slides on the rig"), "hip widths a frame");
        let measure =
            Measure { unit: "feet", name: "speed", points: &[ankle], figure_unit, bar: ANKLE_SPEEDS[1], fix };
        self.add_runs(measure, &readings, |_| fix);
    }

    pub(super) fn ranges(&mut self) {
        let fix = ("motion", "the rig's body moves less than half as much as the footage's");
        let figure_unit = "of the reference's";
        let torso = Measure {
            unit: "body",
            name: "torso-length range",
            points: &[NECK, MID_HIP],
            figure_unit,
            bar: RANGE_SHARE,
            fix,
        };
        self.range(torso, |side, frame| Some(side.segment(frame, [NECK, MID_HIP], MIN_SCORE)?.length()));
        let hips = Measure { name: "hip-height range", points: &[MID_HIP], ..torso };
        self.range(hips, |side, frame| Some(side.joint(frame, MID_HIP).trusted(MIN_SCORE)?.y));
    }

    fn range(&mut self, measure: Measure, read: impl Fn(&Sequence, usize) -> Option<f64>) {
        /// In hip widths. Less than this is the estimator's noise, or rounding.
        const STILL: f64 = 0.02;
        let whole = [0, self.sides[0].frames() - 1];
        let range = |side: &Sequence, width: Option<f64>| {
            let values = (0..side.frames()).filter_map(|frame| read(side, frame));
            Some((values.clone().reduce(f64::max)? - values.reduce(f64::min)?) / width?)
        };
        let Some(sides) =
            self.on_both(range).filter(|sides| sides[0] > STILL && sides[1] < RANGE_SHARE * sides[0])
        else {
            return;
        };
        let usual = median((0..=whole[1]).filter_map(|frame| read(self.sides[0], frame))).unwrap_or_default();
        let frame = worst_frame(whole, |frame| {
            read(self.sides[0], frame).map_or(-1.0, |value| (value - usual).abs())
        });
        self.add(
            measure,
            whole,
            whole[1] + 1,
            frame,
            Reading { figure: sides[1] / sides[0], sides, excess: 0.0 },
        );
    }
}
