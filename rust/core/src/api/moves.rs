//! `move_gun`, `move_part`, `reach` and `turn_bone`.

use crate::Result;
use crate::error::refuse;
use crate::math::{rounded, rounded_vec};
use crate::model::{Frame, PointRef, Posed, Side, Sides};
use crate::posing::{GunMove, Poser};
use glam::{Affine3A, Quat, Vec3};
use serde::Deserialize;
use serde_json::{Map, Value, json};

#[derive(Deserialize)]
pub struct MoveGunArgs {
    by: GunMove,
    pivot: PointRef,
    keep_hands: Sides,
}

pub fn move_gun(posed: &Posed, poser: &mut Poser, args: MoveGunArgs) -> Result<Value> {
    posed.rig.require_weapon()?;
    let misses = poser.move_gun(args.by.motion(posed, &posed.rig.pivot(&args.pivot)?), args.keep_hands);
    let misses = (args.keep_hands & posed.shown)
        .iter()
        .map(|side| (side.to_string(), json!(rounded(misses[side], 2))));
    Ok(json!({
        "hands_off_their_hold_cm": misses.collect::<Map<_, _>>(),
        "barrel_off_deg": rounded(posed.rig.posed(&poser.pose).barrel_off_view(), 2),
    }))
}

#[derive(Deserialize)]
pub struct MovePartArgs {
    part: String,
    cm: f32,
}

pub fn move_part(poser: &mut Poser, MovePartArgs { part, cm }: MovePartArgs) -> Result<Value> {
    poser.slide_part(&part, cm.max(0.0))?;
    Ok(json!({"part": part, "back_cm": rounded(cm.max(0.0), 2)}))
}

#[derive(Deserialize)]
pub struct ReachArgs {
    side: Side,
    target: PointRef,
    frame: Frame,
    pole: Option<PointRef>,
}

pub fn reach(posed: &Posed, poser: &mut Poser, args: ReachArgs) -> Result<Value> {
    let (rig, arm) = (posed.rig, posed.rig.require_arm(args.side)?);
    let at = |point: &PointRef, frame: Frame| Ok(rig.point(point, frame)?.at(posed));
    let pole = args.pole.as_ref().map(|pole| at(pole, Frame::Arms)).transpose()?;
    let pole = pole.or(arm.upper.map(|_| rig.poles[args.side]));
    let shift = at(&args.target, args.frame)? - arm.wrist_in(posed.pose);
    let hand = Affine3A::from_translation(shift) * posed.pose.nodes[arm.hand];
    Ok(json!({"wrist_off_target_cm": rounded(poser.place_arm_alone(args.side, hand, pole), 2)}))
}

#[derive(Deserialize)]
pub struct TurnBoneArgs {
    bone: String,
    axis: Vec3,
    degrees: f32,
    frame: Frame,
}

pub fn turn_bone(posed: &Posed, poser: &mut Poser, args: TurnBoneArgs) -> Result<Value> {
    let (rig, node) = (posed.rig, posed.rig.require_node(&args.bone)?);
    if rig.gun == Some(node) && rig.arms.iter().all(|arm| arm.hand != node) {
        refuse!(
            "'{}' is the gun bone. Turn the weapon with move_gun, which keeps the hands on it.",
            args.bone
        );
    }
    let Some(axis) = args.axis.try_normalize() else { refuse!("turn_bone, 'axis': it has no length.") };
    let in_lab = posed.space(args.frame).direction_to_lab(axis).normalize();
    poser.turn(node, Quat::from_axis_angle(in_lab, args.degrees.to_radians()));
    Ok(
        json!({"bone": args.bone, "degrees": rounded(args.degrees, 3), "axis": rounded_vec(axis, 4), "frame": args.frame}),
    )
}
