//! Angles against their limits.

use super::{Anatomy, LinkEnd, Twist};
use crate::math::as_printed;
use crate::model::{Digit, Limits, Rig, Side};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    ElbowHeight,
    ElbowBend,
    WristBend,
    /// Flexion or extension, whichever way it goes.
    WristFlexion,
    /// Radial or ulnar.
    WristDeviation,
    ForearmRotation,
    WristTwist,
    ForearmLink(LinkEnd),
    Curl(Digit, usize),
    Sideways(Digit, usize),
    ThumbSpread,
    ThumbBehindPalm,
}

/// A value, and the range that a rule allows it.
#[derive(Debug, Clone, Copy)]
pub struct Bounded {
    pub rule: Rule,
    pub value: f32,
    pub least: f32,
    pub most: f32,
}

#[derive(Debug, Clone, Copy)]
pub struct Breach {
    pub side: Side,
    pub rule: Rule,
    /// Rounded as replies print it.
    pub value: f32,
    pub limit: f32,
}

impl Anatomy {
    /// Every rule that applies, with its unrounded value.
    pub fn bounded(&self, limits: &Limits) -> Vec<Bounded> {
        const ANY: f32 = f32::INFINITY;
        let (arm, allowed) = (&self.arm, &limits.arm);
        let mut all = Vec::with_capacity(40);
        let (of_wrist, of_link) = (allowed.wrist_twist_max_deg, allowed.forearm_link_max_deg);
        let mut add = |rule, value, least, most| all.push(Bounded { rule, value, least, most });
        for (rule, value, least, most) in [
            (Rule::ElbowHeight, arm.elbow_under_shoulder, allowed.elbow_under_shoulder_cm, ANY),
            (Rule::ElbowBend, arm.elbow_bend, allowed.elbow_bend_min_deg, allowed.elbow_bend_max_deg),
            (Rule::WristBend, arm.wrist_bend, -ANY, allowed.wrist_max_deg),
            (Rule::WristFlexion, arm.wrist_flexion, -allowed.wrist_extension_deg, allowed.wrist_flexion_deg),
            (Rule::WristDeviation, arm.wrist_radial, -allowed.wrist_ulnar_deg, allowed.wrist_radial_deg),
            (Rule::ForearmRotation, arm.forearm_rotation, -allowed.pronation_deg, allowed.supination_deg),
        ] {
            value.into_iter().for_each(|value| add(rule, value, least, most));
        }
        match &arm.twist {
            None => {}
            Some(Twist::AtWrist(twist)) => add(Rule::WristTwist, twist.abs(), -ANY, of_wrist),
            Some(Twist::Shared(links)) => links
                .iter()
                .for_each(|link| add(Rule::ForearmLink(link.end), link.degrees, -of_link, of_link)),
        }
        for digit in &self.digits {
            if let Some(base) = digit.base {
                add(Rule::ThumbSpread, base.spread, -ANY, limits.thumb.cmc_spread_max_deg);
                add(Rule::ThumbBehindPalm, base.palmar, limits.thumb.cmc_palmar_min_deg, ANY);
            }
            for (joint, angles) in digit.joints() {
                let [least, most, sideways] =
                    if digit.base.is_some() { limits.thumb_joint(joint) } else { limits.finger_joint(joint) };
                add(Rule::Curl(digit.digit, joint), angles.curl, least, most);
                add(Rule::Sideways(digit.digit, joint), angles.sideways, -sideways, sideways);
            }
        }
        all
    }

    /// The rules that are broken. The wrist's four ranges count once, for the one most exceeded.
    pub fn breaches(&self, limits: &Limits) -> Vec<Breach> {
        let breach = |bounded: Bounded| {
            let value = as_printed(bounded.value, i32::from(bounded.rule == Rule::ElbowHeight));
            let limit = value.min(bounded.most).max(bounded.least);
            (limit != value).then_some(Breach { side: self.side, rule: bounded.rule, value, limit })
        };
        let mut breaches: Vec<_> = self.bounded(limits).into_iter().filter_map(breach).collect();
        let find = |rule: Rule| breaches.iter().position(|breach| breach.rule == rule);
        if let (Some(a), Some(b)) = (find(Rule::WristFlexion), find(Rule::WristDeviation)) {
            breaches.remove(if breaches[a].excess() < breaches[b].excess() { a } else { b });
        }
        breaches
    }
}

impl Rule {
    /// The name that findings carry.
    pub fn name(self) -> &'static str {
        match self {
            Self::ElbowHeight => "elbow_height",
            Self::ElbowBend => "elbow_bend",
            Self::WristBend => "wrist_bend",
            Self::WristFlexion | Self::WristDeviation => "wrist_range",
            Self::ForearmRotation => "forearm_rotation",
            Self::WristTwist => "wrist_twist",
            Self::ForearmLink(_) => "forearm_twist",
            Self::Curl(Digit::Thumb, _) => "thumb_curl",
            Self::Curl(..) => "finger_curl",
            Self::Sideways(Digit::Thumb, _) => "thumb_sideways",
            Self::Sideways(..) => "finger_sideways",
            Self::ThumbSpread | Self::ThumbBehindPalm => "thumb_base",
        }
    }

    pub fn digit(self) -> Option<Digit> {
        match self {
            Self::Curl(digit, _) | Self::Sideways(digit, _) => Some(digit),
            Self::ThumbSpread | Self::ThumbBehindPalm => Some(Digit::Thumb),
            _ => None,
        }
    }
}

impl Breach {
    pub fn excess(&self) -> f32 {
        (self.value - self.limit).abs()
    }

    /// What is wrong, as a clause that starts with the body part.
    pub fn text(&self, rig: &Rig) -> String {
        let (value, limit, size, allowed) = (self.value, self.limit, self.value.abs(), self.limit.abs());
        let way =
            |positive: &'static str, negative: &'static str| if value > 0.0 { positive } else { negative };
        let joint_of = |digit: Digit, joint: usize| {
            let names = if digit == Digit::Thumb {
                ["base", "knuckle", "end joint"]
            } else {
                ["knuckle", "middle joint", "end joint"]
            };
            format!("{}'s {}", digit.phrase(), names[joint])
        };
        let what = match self.rule {
            Rule::ElbowHeight if value < 0.0 => {
                return format!("elbow is {size} cm above the shoulder (it should be {limit} cm under)");
            }
            Rule::ElbowHeight => {
                return format!("elbow is only {size} cm under the shoulder (it should be {limit} cm)");
            }
            Rule::ElbowBend if value < limit => {
                return format!("elbow is locked, bent only {size}° (at least {limit}°)");
            }
            Rule::Curl(digit, joint) if value < limit && value >= 0.0 => {
                return format!("{} curls only {size}° (at least {limit}°)", joint_of(digit, joint));
            }
            Rule::ElbowBend => format!("elbow is bent {size}°"),
            Rule::WristBend => format!("wrist is bent {size}° off the forearm's line"),
            Rule::WristFlexion => format!("wrist is {} {size}°", way("flexed", "extended")),
            Rule::WristDeviation => {
                format!("wrist is bent {size}° toward the {}", way("thumb", "little finger"))
            }
            Rule::ForearmRotation => format!("forearm is turned {size}° palm {}", way("up", "down")),
            Rule::WristTwist => format!("wrist is twisted {size}° against the forearm"),
            Rule::ForearmLink(end @ LinkEnd::TwistBone(_)) => {
                format!("forearm twists {size}° at '{}'", end.name(rig))
            }
            Rule::ForearmLink(end) => format!("forearm twists {size}° at the {}", end.name(rig)),
            Rule::Curl(digit, joint) => {
                format!("{} bends {size}° {}", joint_of(digit, joint), way("inward", "backward"))
            }
            Rule::Sideways(digit, joint) => format!("{} bends {size}° sideways", joint_of(digit, joint)),
            Rule::ThumbSpread => format!("thumb is spread {size}° from the hand"),
            Rule::ThumbBehindPalm => format!("thumb is {size}° {} the palm", way("in front of", "behind")),
        };
        format!("{what} (limit {allowed}°)")
    }
}
