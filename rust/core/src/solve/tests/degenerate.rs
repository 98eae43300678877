//! Problems with no answer, with many, and with nothing in them.

use super::rig::pressing;
use crate::model::{Digit, Limb, Pose, Segments, Side};
use crate::posing::{Correction, Dof, Group, Groups, Linearised, Linkage};
use crate::rules::clearance::CLIPPING;
use crate::rules::{self, Constraint, Goal, Key, Scope, Unit};
use crate::solve::terms::{Allowances, apart};
use crate::solve::{Aim, Curve, Problem, Sample, Unknowns, Urgency, Weights};
use glam::{Affine3A, Vec3};
use std::borrow::Cow;

const ARM: Group = Group::Arm(Side::Left);

/// A pose in which the left shoulder may slide along X by this much.
fn sliding<'a>(linkage: &'a Linkage, pose: &'a Pose, shoulder_cm: f32) -> Problem<'a> {
    let mut problem =
        Problem::new(linkage, Weights::MEND, Allowances { shoulder_cm, ..Allowances::default() });
    let knot = problem.unknowns.add_knot();
    problem.unknowns.free(problem.unknowns.knots[knot].own[ARM.index()], ARM.dof(0));
    problem.curves.push(Curve::new(vec![knot], 0.0));
    problem.samples.push(Sample::new(linkage.rig, 0, Cow::Borrowed(pose), problem.curves[0].mix(0.0)));
    problem.ignored =
        vec!["wrist_bend", "wrist_range", "clipping", "sleeve_end", "near_plane", "elbow_height"];
    problem
}

/// Asks for `slope` times the slide to be `most` or less.
fn ask(problem: &mut Problem, slope: f32, most: f32) {
    let variant = problem.aims.len() as u8;
    let goal = Goal::new(ARM.segments(), move |each| {
        (each.key.rule == "asked" && each.key.variant == variant).then_some(most)
    });
    let goal = goal.measuring(move |at, _| {
        let (key, value) =
            (Key::new("asked", Side::Left, Limb::Forearm, variant), slope * at.correction[ARM.dof(0)]);
        vec![Constraint { key, value, limit: 1e3, unit: Unit::Cm, gradient: [(ARM.dof(0), slope)].into() }]
    });
    problem.aims.push(Aim::new(goal, 0, [0.0; 2], Urgency::Need));
}

fn slide_for(shoulder_cm: f32, asked: &[(f32, f32)]) -> f32 {
    let (rig, pose) = pressing();
    let linkage = Linkage::new(&rig);
    let mut problem = sliding(&linkage, &pose, shoulder_cm);
    asked.iter().for_each(|&(slope, most)| ask(&mut problem, slope, most));
    problem.solve(20, |_| false);
    let mut others = problem.correction(0, 0.0);
    let slide = std::mem::take(&mut others[ARM.dof(0)]);
    assert_eq!(others, Correction::NONE);
    slide
}

#[test]
fn with_no_aim_or_one_that_is_met_nothing_moves() {
    assert!(slide_for(5.0, &[]).abs() < 0.05);
    assert!(slide_for(5.0, &[(1.0, 3.0)]).abs() < 0.05);
}

#[test]
fn an_aim_is_met_with_the_least_change_however_often_it_is_asked() {
    for times in [1, 5] {
        let slide = slide_for(5.0, &vec![(1.0, -2.0); times]);
        assert!((-2.3..=-2.0).contains(&slide), "{slide}");
    }
}

#[test]
fn an_aim_out_of_reach_leaves_the_best_that_is_allowed() {
    let slide = slide_for(3.0, &[(1.0, -40.0)]);
    assert!((-3.001..-2.8).contains(&slide), "{slide}");
}

#[test]
fn opposed_aims_and_those_with_no_slope_leave_the_pose() {
    assert!(slide_for(5.0, &[(1.0, -2.0), (-1.0, -2.0)]).abs() < 0.05);
    assert!(slide_for(5.0, &[(0.0, -2.0)]).abs() < 0.05);
}

#[test]
fn a_slope_that_is_not_a_number_does_not_reach_the_pose() {
    assert!(slide_for(5.0, &[(f32::NAN, -2.0)]).abs() < 0.05);
}

#[test]
fn a_problem_with_no_samples_is_solved() {
    let (rig, _) = pressing();
    let linkage = Linkage::new(&rig);
    let mut problem = Problem::new(&linkage, Weights::MEND, Allowances::default());
    problem.solve(3, |_| false);
    assert!(problem.strains(|_| true).is_empty());
}

#[test]
fn a_curve_of_any_length_blends_to_one_and_ends_on_its_end_knots() {
    for seconds in [0.0, 0.01, 0.1, 0.26, 3.0] {
        let curve = Curve::new((0..Curve::knots_for(seconds)).collect(), seconds);
        for step in -1..=11 {
            let sum: f32 = curve.mix(seconds * f64::from(step) / 10.0).iter().map(|(_, weight)| weight).sum();
            assert!((sum - 1.0).abs() < 1e-5);
        }
        assert_eq!([curve.mix(0.0)[0], curve.mix(seconds)[0]], [(0, 1.0), (curve.knots.len() - 1, 1.0)]);
    }
}

#[test]
fn terms_stay_finite_on_an_arm_that_is_straight_folded_shrunk_to_a_point_or_in_the_other() {
    let (rig, idle) = pressing();
    let (linkage, arm) = (Linkage::new(&rig), &rig.arms[Side::Left]);
    let [shoulder, wrist] = [arm.upper.unwrap(), arm.hand].map(|node| idle.at(node));
    let elbow = arm.lower.unwrap();
    for moves in [
        vec![(elbow, shoulder.midpoint(wrist))],
        vec![(arm.hand, shoulder)],
        vec![(elbow, shoulder), (arm.hand, shoulder)],
        vec![(elbow, idle.at(rig.arms[Side::Right].lower.unwrap()))],
    ] {
        let mut pose = idle.clone();
        moves.iter().for_each(|&(node, to)| pose.nodes[node].translation = to.into());
        let all = linkage.around(&pose).linearised(&Correction::NONE, Groups::MAX, |at| {
            let scope = crate::rules::Scope {
                side: Side::Left,
                segments: Segments::of_side(Side::Left).without(Segments::hand(Side::Left)),
            };
            [
                crate::rules::constraints(at, scope),
                Vec::from_iter(Allowances::default().reach(at, Side::Left)),
                apart(at, Side::Left),
            ]
            .concat()
        });
        assert!(!all.is_empty());
        let is_finite = |&(_, slope): &(Dof, f32)| slope.is_finite();
        assert!(
            all.iter().all(|each| each.value.is_finite() && each.gradient.iter().all(is_finite)),
            "{moves:?}"
        );
    }
}

#[test]
fn a_grip_that_is_left_out_of_a_moment_fades_out_there_and_stays_elsewhere() {
    let (mut unknowns, group) = (Unknowns::default(), Group::Wrist(Side::Left));
    let curve = Curve::new((0..Curve::knots_for(2.0)).map(|_| unknowns.add_knot()).collect(), 2.0);
    let grip = unknowns.add_block(group);
    unknowns.free(grip, group.dof(0));
    unknowns.blocks[grip].values[0] = 0.3;
    unknowns.knots.iter_mut().for_each(|knot| knot.shared[group.index()] = Some(grip));
    assert!(!unknowns.leave_out_grip(&curve, 0..3, group));
    assert!(unknowns.leave_out_grip(&curve, 9..14, group));
    let cm = |seconds: f64| unknowns.at(&curve.mix(seconds))[group.dof(0)];
    assert_eq!(cm(curve.time_of(11)), 0.0);
    assert!([0.0, 0.3, 1.8, 2.0].into_iter().all(|seconds| (cm(seconds) - 0.3).abs() < 1e-5));
    assert!((0..20).all(|step| (cm(0.1 * f64::from(step)) - cm(0.1 * f64::from(step + 1))).abs() < 0.101));
}

#[test]
fn all_the_skin_of_a_finger_that_is_sunk_past_its_bone_takes_one_way_out() {
    let (rig, mut pose) = pressing();
    let (linkage, side) = (Linkage::new(&rig), Side::Right);
    let middle_bones =
        Segments::hand(side).filter(|own| matches!(own.limb, Limb::Phalanx(Digit::Middle, 0 | 1)));
    let up = Vec3::Z;
    for &node in &rig.weapon_nodes() {
        pose.nodes[node] = Affine3A::from_translation(0.9 * up) * pose.nodes[node];
    }
    let of_finger = |at: &Linearised| rules::constraints(at, Scope { side, segments: middle_bones });
    let mut sunk = linkage.around(&pose).linearised(&Correction::NONE, Groups::MAX, of_finger);
    sunk.retain(|each| each.key.rule == CLIPPING && each.value > 0.25);
    assert!(sunk.len() > 1);
    for each in sunk {
        let of_wrist =
            each.gradient.iter().filter(|(dof, _)| dof.group() == Group::Wrist(side) && dof.is_shift());
        let as_hand_rises: f32 = of_wrist.map(|&(dof, slope)| slope * up[dof.slot()]).sum();
        assert!(as_hand_rises < -0.3, "{as_hand_rises} at a depth of {}", each.value);
    }
}
