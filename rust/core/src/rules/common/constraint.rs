//! A rule as the solver sees it: values that must stay under their limits, and how they change.

use crate::measure::clearance::Gap;
use crate::model::{Limb, Segment, Segments, Side};
use crate::posing::{Dof, Gradient, Linearised};
use crate::rules::RULES;

/// What is measured together: some of a hand, or the arm above it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Scope {
    pub side: Side,
    pub segments: Segments,
}

impl Scope {
    pub fn is_hand(self) -> bool {
        !(self.segments & Segments::hand(self.side)).is_empty()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Cm,
    /// Of an elbow's place, of which a few matter as little as one of an overlap.
    ElbowCm,
    Degrees,
}

/// What a constraint is about. Several may share one, such as the points of a patch of skin.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    pub rule: &'static str,
    pub segment: Segment,
    /// Tells apart those of one rule on one segment.
    pub variant: u8,
}

impl Key {
    pub fn new(rule: &'static str, side: Side, limb: Limb, variant: u8) -> Self {
        Self { rule, segment: Segment { side, limb }, variant }
    }
}

#[derive(Debug, Clone)]
pub struct Constraint {
    pub key: Key,
    pub value: f32,
    pub limit: f32,
    pub unit: Unit,
    pub gradient: Gradient,
}

impl Constraint {
    pub fn keep_slopes(&mut self, is_kept: impl Fn(Dof) -> bool) {
        self.gradient = self.gradient.iter().copied().filter(|&(dof, _)| is_kept(dof)).collect();
    }

    /// How deep the skin is at the deepest few gaps of each segment's pad and back.
    pub fn of_gaps(
        at: &Linearised,
        rule: &'static str,
        mut gaps: Vec<Gap>,
        limit: fn(bool) -> f32,
    ) -> Vec<Self> {
        const DEEPEST: usize = 4;
        gaps.sort_by(|a, b| (a.segment, a.on_pad).cmp(&(b.segment, b.on_pad)).then(a.cm.total_cmp(&b.cm)));
        let alike = gaps.chunk_by(|a, b| (a.segment, a.on_pad) == (b.segment, b.on_pad));
        let constraint = |gap: &Gap| Self {
            key: Key { rule, segment: gap.segment, variant: gap.on_pad.into() },
            value: -gap.cm,
            limit: limit(gap.on_pad),
            unit: Unit::Cm,
            gradient: at.row().into_gap(gap).gradient(),
        };
        alike
            .flat_map(|own| {
                own.iter().take(if own[0].segment.limb > Limb::Palm { DEEPEST } else { 2 * DEEPEST })
            })
            .map(constraint)
            .collect()
    }
}

/// Those of every rule.
pub fn constraints(at: &Linearised, scope: Scope) -> Vec<Constraint> {
    RULES.iter().filter_map(|rule| rule.constraints).flat_map(|measure| measure(at, scope)).collect()
}

type Wanted<'a> = Box<dyn Fn(&Constraint) -> Option<f32> + Send + Sync + 'a>;
type Measure<'a> = Box<dyn Fn(&Linearised, Scope) -> Vec<Constraint> + Send + Sync + 'a>;

/// What a finding or a check asks of the solver.
pub struct Goal<'a> {
    /// For a constraint that it is about, the value to get under.
    pub target: Wanted<'a>,
    /// Constraints of its own, beside those that the rules always have.
    pub measure: Option<Measure<'a>>,
    pub segments: Segments,
    /// The whole hand may move for it, and not only its digits.
    pub moves_hand: bool,
}

impl<'a> Goal<'a> {
    /// One rule's own limits, on these segments.
    pub fn within_limits(rule: &'static str, segments: Segments) -> Self {
        Self::new(segments, move |each| (each.key.rule == rule).then_some(each.limit))
    }

    pub fn moving_hand(self) -> Self {
        Self { moves_hand: true, ..self }
    }

    pub fn new(segments: Segments, target: impl Fn(&Constraint) -> Option<f32> + Send + Sync + 'a) -> Self {
        let target = move |each: &Constraint| segments.contains(each.key.segment).then(|| target(each))?;
        Self { target: Box::new(target), measure: None, segments, moves_hand: false }
    }

    pub fn measuring(
        self,
        measure: impl Fn(&Linearised, Scope) -> Vec<Constraint> + Send + Sync + 'a,
    ) -> Self {
        Self { measure: Some(Box::new(measure)), ..self }
    }
}
