//! Bringing a gun's sights onto the eye's axis, with the hands on it.

use crate::Result;
use crate::bake::Reworked;
use crate::error::{refuse, require_within};
use crate::math::{frame_along, least_by, rounded, unit};
use crate::measure::view::{near_plane_cut, sleeve_end_seen};
use crate::model::{Clip, Marker, Point, Pose, Posed, Rig, Side};
use crate::posing::{Draft, Poser};
use crate::rules::sights::off_axis;
use glam::{Affine3A, Vec3};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
pub struct AimArgs {
    /// From the eye to the rear sight.
    distance_cm: Option<f32>,
    /// The moment of a clip that is aligned.
    #[serde(default)]
    at_s: f64,
}

#[derive(Serialize)]
pub struct Aimed {
    distance_cm: f64,
    off_deg: f64,
    off_pixels: f64,
    hands_off_their_hold_cm: IndexMap<Side, f64>,
    through_near_plane_cm: f64,
    sleeve_ends_on_screen: Vec<Side>,
}

/// One way to hold the gun up.
struct Stance<'a> {
    /// In the eye's space.
    motion: Affine3A,
    poser: Poser<'a>,
    reply: Aimed,
}

pub fn align_pose<'a>(posed: &Posed<'a>, args: AimArgs) -> Result<(Poser<'a>, Aimed)> {
    best_stance(posed, args.distance_cm).map(|stance| (stance.poser, stance.reply))
}

/// Every frame gets the move that aligns one moment, so recoil and sway are kept.
pub fn align_clip(rig: &Rig, clip: &Clip, args: AimArgs) -> Result<Reworked<Aimed>> {
    require_within("at_s", args.at_s as f32, 0.0..=clip.seconds() as f32 + 1e-3)?;
    let pose = clip.pose_at(args.at_s, &rig.skeleton);
    let Stance { motion, mut reply, .. } = best_stance(&rig.posed(&pose), args.distance_cm)?;
    let mut draft = Draft::new(rig, clip.clone(), 0, 0.0);
    draft.change(0..clip.frames.len(), |_, poser| _ = raise(poser, motion));
    for frame in &clip.frames {
        for (side, cm) in raise(&mut Poser::new(rig, &frame.pose), motion) {
            let worst = reply.hands_off_their_hold_cm.entry(side).or_default();
            *worst = worst.max(cm);
        }
    }
    Reworked::changed(rig, clip, draft.clip, &[], reply)
}

/// The gun keeps its distance from the eye, as far as the arms, the sleeves and the near plane allow.
fn best_stance<'a>(posed: &Posed<'a>, distance_cm: Option<f32>) -> Result<Stance<'a>> {
    const TRIED_CM: i32 = 20;
    let sights @ [rear, front] = posed.rig.require_sights()?;
    let eye = posed.eye();
    let [from, to] = [rear, front].map(|sight| eye.to_view(Point::Marker(sight).at(posed)));
    if from.distance(to) < 0.1 {
        refuse!(
            "'rear_sight' and 'front_sight' are at one place, so they give no line. Correct them in 'points'."
        );
    }
    if eye_rides_weapon(posed.rig) {
        refuse!(
            "The eye moves with the weapon, so no pose changes what it sees of the sights. Set 'eye_follows'."
        );
    }
    let up = posed.carried(rear.rides).transform_vector3(rear.normal.unwrap_or(Vec3::Z));
    let turn =
        frame_along(Vec3::Y, Vec3::Z) * frame_along(unit(to - from), eye.turn.conjugate() * up).conjugate();
    let at = |cm: f32| {
        stance(posed, sights, Affine3A::from_rotation_translation(turn, Vec3::Y * cm - turn * from), cm)
    };
    if let Some(cm) = distance_cm {
        require_within("distance_cm", cm, 1.0..=200.0)?;
        return Ok(at(cm));
    }
    let (nearest, start) = (eye.near_cm + 2.0, from.y.max(eye.near_cm + 2.0));
    let distances = (-TRIED_CM..=TRIED_CM).map(|by| start + by as f32).filter(|&cm| cm >= nearest);
    let cost = |Stance { reply, .. }: &Stance| {
        let faults = reply.hands_off_their_hold_cm.values().sum::<f64>() + reply.through_near_plane_cm;
        (100.0 * faults + 30.0 * reply.sleeve_ends_on_screen.len() as f64) as f32
            + (reply.distance_cm as f32 - start).abs()
    };
    Ok(least_by(distances.map(at), cost).unwrap_or_else(|| at(start)))
}

fn eye_rides_weapon(rig: &Rig) -> bool {
    let carries = |node| rig.eye.follows.is_some_and(|eye| rig.skeleton.carried_by(node).contains(&eye));
    rig.weapon_nodes().into_iter().any(carries)
}

fn stance<'a>(posed: &Posed<'a>, sights: [Marker; 2], motion: Affine3A, cm: f32) -> Stance<'a> {
    let mut poser = Poser::new(posed.rig, posed.pose);
    let hands_off_their_hold_cm = raise(&mut poser, motion);
    let after = posed.rig.posed(&poser.pose);
    let (degrees, pixels) = off_axis(&after, sights);
    let reply = Aimed {
        distance_cm: rounded(cm, 2),
        off_deg: rounded(degrees, 2),
        off_pixels: rounded(pixels, 1),
        hands_off_their_hold_cm,
        through_near_plane_cm: near_plane_cut(&after).map_or(0.0, |cut| rounded(cut.depth, 2)),
        sleeve_ends_on_screen: after
            .sides()
            .filter(|&side| sleeve_end_seen(&after, side).is_some())
            .collect(),
    };
    drop(after);
    Stance { motion, poser, reply }
}

/// Moves the props and both hands as one, and says how far each hand falls short. Floating shoulders go along.
fn raise(poser: &mut Poser, in_view: Affine3A) -> IndexMap<Side, f64> {
    let (rig, before): (&Rig, Pose) = (poser.rig, poser.pose.clone());
    let posed = rig.posed(&before);
    let view = Affine3A::from_rotation_translation(posed.eye().turn, posed.eye().position);
    let (motion, weapon) = (view * in_view * view.inverse(), poser.weapon_matrices());
    poser.place_weapon(&weapon, motion);
    let mut place = |side: Side| {
        let (arm, wrist) = (&rig.arms[side], posed.joints[side].wrist);
        if poser.pose.nodes[arm.root()] != before.nodes[arm.root()] {
            poser.place(arm.root(), before.nodes[arm.root()]);
        }
        if let Some(bone) = rig.sliding_bone(side).filter(|_| rig.skin.floats) {
            poser.carry(bone, Affine3A::from_translation(motion.transform_point3(wrist) - wrist));
        }
        (side, rounded(poser.place_arm(side, motion * before.nodes[arm.hand], None), 2))
    };
    let misses = posed.sides().map(&mut place).collect();
    poser.place_weapon(&weapon, motion);
    misses
}
