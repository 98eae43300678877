//! Every weight of the solver. A cost is the square of a weight times a quantity, summed over seconds.

use crate::posing::{Dof, Group, SWING};
use crate::rules::Unit;

/// How much a goal matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// A warning about an arm's angles that hardly shows. It gives way to all others.
    Minor,
    /// Worth a small change: a warning, or a pad that should touch.
    Optional,
    /// An error, or a check that the user listed.
    Need,
    /// A fault that the solver has added, which outweighs whatever it was added for. A cut that shows pulls as hard.
    Remedy,
}

#[derive(Debug, Clone, Copy)]
pub struct Weights {
    /// For each cm that a shoulder slides. Nobody sees a shoulder, but the forearm's line changes with it.
    pub slide: f32,
    /// For each degree that an elbow swings: about 0.3 cm of elbow.
    pub swing: f32,
    /// For each degree of roll along the forearm, which moves no joint.
    pub roll: f32,
    /// For each cm that a hand moves. It is the middle of the picture, and where the artist put the contact.
    pub wrist_shift: f32,
    /// For each degree that a hand turns: 0.15 cm at the fingers.
    pub wrist_turn: f32,
    /// For each degree of curl at a digit's three joints, by the length that each swings.
    pub curl: [f32; 3],
    /// How much more a sideways bend costs at each, as the outer two are hinges.
    pub sideways: [f32; 3],
    /// For each cm that the end of a digit's bone goes. So where one joint has to turn, the others make up for it.
    pub travel: f32,
    /// For each cm that the props move, which changes the whole picture.
    pub props: f32,
    /// How much more a change costs where the eye sees it.
    pub seen: f32,
    /// For each degree by which an end joint strays from following its middle joint, as one tendon pulls both.
    pub coupling: f32,
    /// For each degree by which neighbouring fingers change differently.
    pub neighbours: f32,
    /// In seconds, for an arm and for a hand: a change that comes and goes faster than this costs more than it
    /// would if it stayed.
    pub settling: [f32; 2],
    /// The same for an arm that the artist keeps still, where any drift is seen.
    pub settling_if_still: f32,
    /// How much more a change within a hold costs than one to its grip in all clips.
    pub unshared: f32,
    /// For each cm by which an aim of each pull is missed, and by which a constraint is broken.
    pub goals: [f32; 4],
    pub bound: f32,
    /// In cm: each that is missed by more than this pulls no harder.
    pub give_up: [f32; 4],
    /// The same for a constraint, which so outweighs any goal.
    pub bound_gives: f32,
    /// For an arm and for a hand: an aim that is missed by less than this many cm is worth finishing. Its worst moment
    /// then counts for `stress_s` longer, each time that it is tried again. An arm has more room than a hand on its grip.
    pub near_miss_cm: [f32; 2],
    pub stress_s: f32,
}

impl Weights {
    pub const MEND: Self = Self {
        slide: 0.08,
        swing: 0.015,
        roll: 0.01,
        wrist_shift: 1.5,
        wrist_turn: 0.22,
        curl: [0.038, 0.026, 0.019],
        sideways: [1.2, 1.5, 1.5],
        travel: 1.0,
        props: 0.4,
        seen: 1.3,
        coupling: 0.02,
        neighbours: 0.01,
        settling: [0.25, 0.12],
        settling_if_still: 2.0,
        unshared: 2.0,
        goals: [7.0, 15.0, 22.0, 45.0],
        bound: 30.0,
        give_up: [0.05, 0.07, 0.1, 0.2],
        bound_gives: 0.2,
        near_miss_cm: [0.75, 0.3],
        stress_s: 1.0,
    };

    /// On another weapon a digit has no place of its own to keep, only its shape.
    pub const RETARGET: Self = Self { curl: [0.05, 0.035, 0.025], travel: 0.0, ..Self::MEND };

    /// A hand that the user asks to have fitted is there to be moved.
    pub const GRIP: Self = Self {
        wrist_shift: 0.65,
        wrist_turn: 0.09,
        goals: [2.0, 4.0, 15.0, 45.0],
        give_up: [0.05, 0.1, 1.0, 1.0],
        bound: 20.0,
        bound_gives: 0.1,
        ..Self::RETARGET
    };

    /// On a variant of its own weapon a grip is the artist's, and presses a little deeper rather than change its look.
    pub const VARIANT: Self =
        Self { goals: [2.0, 4.0, 4.0, 45.0], give_up: [0.05, 0.1, 0.3, 1.0], ..Self::GRIP };

    pub fn of(&self, dof: Dof) -> f32 {
        match (dof.group(), dof.slot()) {
            (Group::Props, _) => self.props,
            (Group::Arm(_), _) if dof.is_shift() => self.slide,
            (Group::Arm(_), SWING) => self.swing,
            (Group::Arm(_), _) => self.roll,
            (Group::Wrist(_), _) if dof.is_shift() => self.wrist_shift,
            (Group::Wrist(_), _) => self.wrist_turn,
            (Group::Digit(..), slot) => self.curl[slot / 2] * [1.0, self.sideways[slot / 2]][slot % 2],
        }
    }
}

/// One unit past a limit counts as this many cm of overlap.
pub fn cm_per(unit: Unit) -> f32 {
    match unit {
        Unit::Cm => 1.0,
        Unit::ElbowCm => 0.12,
        Unit::Degrees => 0.05,
    }
}

/// Goals aim this far inside their limits, so that rounding and the keys do not take them out again.
pub fn margin(unit: Unit) -> f32 {
    match unit {
        Unit::Cm => 0.07,
        Unit::ElbowCm => 0.4,
        Unit::Degrees => 1.5,
    }
}

/// The furthest that one round may go, as its linear model holds no further.
pub fn longest_step(dof: Dof) -> f32 {
    match (dof.group(), dof.is_shift()) {
        (Group::Wrist(_), true) => 0.8,
        (Group::Wrist(_), false) => 6.0,
        (Group::Digit(..), _) => 16.0,
        (_, true) => 8.0,
        (_, false) => 35.0,
    }
}
