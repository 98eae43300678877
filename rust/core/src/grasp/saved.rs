//! A grip in a form that any hand can take on any weapon: directions, and a place against the weapon's own grip.

use super::closing::{Aim, Aims};
use super::field::{Field, Obstacles};
use super::fit::{lies_over_other_hand, require_fittable, require_near};
use super::hand_model::{Bearing, HandModel, bearings_of, shape_digits, space_of};
use super::marks::{Marks, surface_under_palm};
use super::placing::take_best;
use super::report::{self, Report};
use super::require_grasping;
use super::styles::Seat;
use crate::Result;
use crate::error::refuse;
use crate::math::{least_by, square_to};
use crate::measure::view::GIVE_CM;
use crate::model::{Digit, Frame, PointRef, Posed, Side};
use crate::posing::Poser;
use glam::{Affine3A, Mat3, Vec3};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// A hand this near the grip or the support's place belongs to it.
const AT_MARK_CM: f32 = 12.0;

/// Vectors are in the weapon's right, barrel and up.
#[derive(Serialize, Deserialize)]
pub struct SavedGrip {
    side: Side,
    /// What `knuckle` is measured from. With none, it is the middle of the weapon.
    mark: Option<String>,
    knuckle: Vec3,
    /// From the last knuckle to the index finger's.
    across: Vec3,
    palm: Vec3,
    forearm: Vec3,
    /// Each bone of each digit, in hand space.
    digits: IndexMap<String, Vec<Bearing>>,
}

/// From the weapon's axes at a mark to lab space.
fn space_at(posed: &Posed, mark: Option<&str>) -> Result<Affine3A> {
    let idle = posed.rig.posed(&posed.rig.idle);
    let marks = Marks::new(&idle);
    let (outline, handles) = marks.outline()?;
    let origin = match mark {
        Some(name) => marks.locate(&PointRef::Name(name.into()), Frame::Gun)?,
        None => outline.axes * outline.bounds.centre(),
    };
    // A hand sits up against the trigger guard, however long the grip is.
    let origin = handles.grip_at(origin).filter(|_| mark.is_some()).map_or(origin, |grip| grip.top);
    Ok(posed.carried(posed.rig.gun) * Affine3A::from_mat3_translation(outline.axes, origin))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SaveArgs {
    side: Side,
}

pub fn save_grip(posed: &Posed, SaveArgs { side }: SaveArgs) -> Result<SavedGrip> {
    require_grasping(posed, side)?;
    let hand = &posed.joints[side];
    let away =
        |mark| Some((mark, space_at(posed, Some(mark)).ok()?.translation.distance(hand.hollow().into())));
    // On a pistol the two are one place, and each hand keeps its own.
    let names = if posed.rig.firing_side(posed.pose) == Some(side) {
        ["grip", "support"]
    } else {
        ["support", "grip"]
    };
    let nearest = least_by(names.into_iter().filter_map(away), |(_, cm)| cm.round());
    let mark = nearest.filter(|(_, cm)| *cm < AT_MARK_CM).map(|(mark, _)| mark);
    let undo = space_at(posed, mark)?.inverse();
    Ok(SavedGrip {
        side,
        mark: mark.map(String::from),
        knuckle: undo.transform_point3(hand.middle_knuckle()),
        across: undo.transform_vector3(hand.across()),
        palm: undo.transform_vector3(hand.palm_normal()),
        forearm: undo.transform_vector3(hand.forearm_direction()),
        digits: bearings_of(posed, side).map(|(digit, bones)| (digit.name().into(), bones)).collect(),
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UseArgs {
    grip: SavedGrip,
    /// The other side mirrors it.
    side: Option<Side>,
    refit: bool,
}

impl SavedGrip {
    /// A finger that was not saved follows its nearest neighbour, and a bone the one before it.
    fn bearings(&self, digit: Digit) -> Option<[Bearing; 3]> {
        let alike =
            Digit::ALL.into_iter().filter(|&other| (other == Digit::Thumb) == (digit == Digit::Thumb));
        let saved = alike.filter_map(|other| Some((other, self.digits.get(other.name())?)));
        let (_, bones) = saved.min_by_key(|(other, _)| (*other as usize).abs_diff(digit as usize))?;
        let is_sound = |bone: &Bearing| bone.along.cross(bone.pad).try_normalize().is_some();
        let last = bones.last().filter(|_| bones.iter().all(is_sound))?;
        Some(std::array::from_fn(|bone| *bones.get(bone).unwrap_or(last)))
    }
}

pub fn use_grip(posed: &Posed, poser: &mut Poser, args: UseArgs) -> Result<Report> {
    let (grip, side) = (&args.grip, args.side.unwrap_or(args.grip.side));
    require_grasping(posed, side)?;
    let (arm, hand) = (&posed.rig.arms[side], &posed.joints[side]);
    let digits: Option<Vec<_>> = arm.digits.iter().map(|own| grip.bearings(own.digit)).collect();
    let (Some(digits), Some(_)) = (digits, grip.across.cross(grip.palm).try_normalize()) else {
        refuse!("The saved grip is damaged: it lacks a digit, or a direction has no length. Save it again.");
    };
    let mirror = Vec3::ONE.with_x(side.sign() * grip.side.sign());
    let weapon = space_at(posed, grip.mark.as_deref())? * Affine3A::from_scale(mirror);
    let palm = weapon.transform_vector3(grip.palm).normalize();
    let across = square_to(weapon.transform_vector3(grip.across), palm);
    let axes = Mat3::from_cols(palm.cross(across) * side.sign(), across, palm);
    let motion = Affine3A::from_mat3_translation(axes, weapon.transform_point3(grip.knuckle))
        * space_of(hand).inverse();
    let elbow = motion.transform_point3(hand.wrist)
        - weapon.transform_vector3(grip.forearm) * hand.elbow.distance(hand.wrist);
    poser.slack_cm[side] = if posed.rig.skin.floats { f32::INFINITY } else { 0.0 };
    poser.move_hand(side, |_| motion);
    let short_cm = poser.place_arm_alone(side, motion * posed.pose.nodes[arm.hand], Some(elbow));
    shape_digits(poser, side, digits.into_iter());
    let short_cm = if args.refit { settle(poser, side)? } else { short_cm };
    Ok(report::of_hold(posed, poser, side, GIVE_CM).falling_short(short_cm))
}

/// Searches round the present grip, as a finger that is through a guard cannot be eased out of it.
fn settle(poser: &mut Poser, side: Side) -> Result<f32> {
    let pose = poser.pose.clone();
    let posed = &poser.rig.posed(&pose);
    require_fittable(posed, side, GIVE_CM)?;
    require_near(posed, side)?;
    let (hand, bearings) =
        (HandModel::new(posed, side), IndexMap::<_, _>::from_iter(bearings_of(posed, side)));
    let aim = |digit: Digit| {
        let bones = bearings.get(&digit).unwrap_or(&bearings[bearings.len() - 1]);
        let angles = Bearing::angles(digit, std::array::from_fn(|bone| bones[bone.min(bones.len() - 1)]));
        Aim { angles, firmness: 0.6, touch: [0.2, 0.5, 1.0], target: None, follows: digit > Digit::Middle }
    };
    let heel = surface_under_palm(posed, side);
    let seat = Seat {
        space: space_of(&hand.joints),
        pivot: hand.joints.hollow(),
        leeway: [Vec3::splat(10.0), Vec3::splat(2.0 * hand.size)],
        aims: Aims {
            thumb: aim(Digit::Thumb),
            index: aim(Digit::Index),
            middle: aim(Digit::Middle),
            outer: aim(Digit::Ring),
        },
        heel: Some(heel).filter(|heel| heel.distance(hand.joints.hollow()) < 2.0 * hand.size),
    };
    let other_hand = lies_over_other_hand(posed, side).then(|| posed.skin(side.other()).volume());
    take_best(
        posed,
        poser,
        &hand,
        &[seat],
        &Field::new(Obstacles { weapon: posed.weapon(), other_hand }, heel),
        GIVE_CM,
    )
}
