//! Every term's gradient against the change in its measured value.

use super::rig::pressing;
use crate::math::most_by;
use crate::measure::Body;
use crate::measure::view::Spot;
use crate::model::{Pose, Segments, Side};
use crate::posing::{Correction, Dof, Gradient, Group, Groups, Linearised, Linkage, SHIFT, SWING};
use crate::rules::{self, Constraint, Key, Scope, anatomy, clearance};
use crate::solve::terms::{self, Allowances};
use crate::solve::{Curve, Pace, Problem, Sample, Weights, cm_per, longest_step};
use glam::Vec3;
use indexmap::IndexMap;
use std::borrow::Cow;

fn every_term(at: &Linearised, cuts: &[Spot]) -> Vec<Constraint> {
    let (mut all, allowances) = (Vec::new(), Allowances { swing_deg: 90.0, shoulder_cm: 15.0, gun_cm: 5.0 });
    let capsules = clearance::goal_of(Body::Capsules, 0.0, Segments::ALL).measure.unwrap();
    for side in Side::BOTH {
        let hand = Scope { side, segments: Segments::hand(side) };
        let arm = Scope { side, segments: Segments::of_side(side).without(hand.segments) };
        all.extend(
            [hand, arm]
                .into_iter()
                .flat_map(|scope| [rules::constraints(at, scope), capsules(at, scope)].concat()),
        );
        all.extend(terms::contacts(at, hand.segments, true).into_iter().chain(terms::crowding(at, hand)));
        all.extend(clearance::spot_depths(cuts, at, hand));
        all.extend(hand.segments.iter().filter_map(|segment| terms::unburied(at, segment)));
        all.extend(terms::apart(at, side).into_iter().chain(anatomy::rotation_however_bent(at, arm)));
        all.extend(allowances.reach(at, side).into_iter().chain(allowances.constraints(at, side, 1.0)));
    }
    all
}

#[test]
fn every_term_changes_as_its_gradient_says() {
    let (mut rig, pose) = pressing();
    let cuts = Spot::all(&rig.posed(&pose), Segments::ALL);
    // From behind and with a far near plane, the sleeves' ends are in view and the arms are cut.
    rig.eye.at_idle.position.y -= 45.0;
    rig.eye.at_idle.near_cm = 45.0;
    // A wrist's range is a term only where it is narrower than the limit of its bend.
    let arm = &mut rig.limits.arm;
    [arm.wrist_flexion_deg, arm.wrist_extension_deg, arm.wrist_ulnar_deg] = [arm.wrist_radial_deg; 3];
    let (linkage, mut random) = (Linkage::new(&rig), fastrand::Rng::with_seed(1));
    let mut any = |share: f32| {
        let mut correction = Correction::NONE;
        Dof::all()
            .filter(|&dof| linkage.has(dof))
            .for_each(|dof| correction[dof] = share * longest_step(dof) * (2.0 * random.f32() - 1.0));
        correction
    };
    let worst = |all: &[Constraint], key: Key| {
        most_by(all.iter().filter(|own| own.key == key), |own| own.value).cloned()
    };
    let mut errors: IndexMap<&str, Vec<f32>> = IndexMap::new();
    for round in 0..16 {
        let (mut start, step) = (any(0.3), any(0.01));
        // One term has values only where the arms are drawn together.
        let is_for_apart = round >= 12;
        for side in Side::BOTH.into_iter().filter(|_| is_for_apart) {
            let inward = pose.at(rig.arms[side.other()].root()) - pose.at(rig.arms[side].root());
            SHIFT.for_each(|axis| start[Group::Arm(side).dof(axis)] += 0.35 * inward[axis]);
        }
        let [behind, here, ahead] = [-1.0, 0.0, 1.0].map(|share| {
            let mut correction = start;
            Dof::all().for_each(|dof| correction[dof] += share * step[dof]);
            linkage.around(&pose).linearised(&correction, Groups::MAX, |at| every_term(at, &cuts))
        });
        let keys = here.iter().map(|each| each.key).filter(|key| !is_for_apart || key.rule == terms::APART);
        for key in indexmap::IndexSet::<Key>::from_iter(keys) {
            let [Some(behind), Some(here), Some(ahead)] = [&behind, &here, &ahead].map(|all| worst(all, key))
            else {
                continue;
            };
            let parts = || here.gradient.iter().map(|&(dof, slope)| slope * step[dof]);
            let (promised, size) =
                (parts().sum::<f32>(), parts().map(f32::abs).sum::<f32>() + 1e-3 / cm_per(here.unit));
            // A depth has a kink wherever another point becomes the deepest, and a slope on either side of it.
            let off = |change: f32| (change - promised).abs() / size;
            let error = off(ahead.value - here.value).min(off(here.value - behind.value));
            errors.entry(key.rule).or_default().push(error);
        }
    }
    let expected = "clipping cut capsule hand_in_hand contact buried crowding apart reach shoulder_cm gun_cm max_swing_deg sleeve_end near_plane \
                    elbow_height forearm_rotation wrist_bend wrist_range wrist_twist finger_curl finger_sideways thumb_curl";
    assert_eq!(
        Vec::from_iter(expected.split_whitespace().filter(|rule| !errors.contains_key(rule))),
        [""; 0]
    );
    // A few steps have a kink on both sides.
    let share_off =
        |errors: &[f32]| errors.iter().filter(|&&error| error > 0.1).count() as f32 / errors.len() as f32;
    let shares = errors.iter().map(|(rule, errors)| (rule, share_off(errors)));
    assert_eq!(Vec::from_iter(shares.filter(|(_, share)| *share > 0.1)), []);
}

#[test]
fn a_digits_bones_travel_as_their_slopes_say() {
    const STEP_DEG: f32 = 0.5;
    let (rig, pose) = pressing();
    let linkage = Linkage::new(&rig);
    let base = linkage.around(&pose);
    let travel = base.digit_travel();
    assert!(!travel.is_empty());
    for bones in travel.chunk_by(|a, b| a.0 == b.0) {
        let group @ Group::Digit(side, digit) = bones[0].0 else { panic!("only digits travel") };
        let points = |pose: &Pose| rig.arms[side].joints(pose).digits[digit as usize].unwrap().points;
        for dof in group.dofs() {
            let mut correction = Correction::NONE;
            correction[dof] = STEP_DEG;
            let (before, after) = (points(&pose), points(&base.corrected(&correction)));
            for (bone, (_, axes)) in bones.iter().enumerate() {
                let along = |axis: &Gradient| axis.iter().map(|&(dof, slope)| slope * correction[dof]).sum();
                let (change, promised) =
                    (after[bone + 1] - before[bone + 1], Vec3::from(axes.each_ref().map(along)));
                assert!(
                    change.distance(promised) <= 1e-4 + 0.02 * change.length(),
                    "{change} for {promised}"
                );
            }
        }
    }
}

#[test]
fn an_elbows_stride_changes_as_its_slopes_say() {
    const ARM: Group = Group::Arm(Side::Left);
    let (rig, first) = pressing();
    let linkage = Linkage::new(&rig);
    let mut moved_on = Correction::NONE;
    (moved_on[ARM.dof(1)], moved_on[ARM.dof(SWING)]) = (4.0, 40.0);
    let second = linkage.around(&first).corrected(&moved_on);
    let mut problem = Problem::new(&linkage, Weights::MEND, Allowances::default());
    let curve = Curve::new(Vec::from_iter((0..5).map(|_| problem.unknowns.add_knot())), 0.3);
    let ends = [(&first, 0.08), (&second, 0.12)];
    let ends = ends.map(|(pose, seconds)| Sample::new(&rig, 0, Cow::Borrowed(pose), curve.mix(seconds)));
    let blocks = Vec::from_iter(problem.unknowns.knots.iter().map(|knot| knot.own[ARM.index()]));
    blocks.iter().for_each(|&block| _ = problem.unknowns.free(block, ARM.dof(SWING)));
    let pace =
        Pace { clip: 0, side: Side::Left, elbow: rig.arms[Side::Left].lower.unwrap(), most_cm_a_frame: 0.0 };
    let here = problem.stride(&pace, ends.each_ref()).unwrap();
    assert_eq!(here.slopes.len(), 4);
    for block in blocks {
        for slot in 0..=SWING {
            let step = 0.01 * longest_step(ARM.dof(slot));
            problem.unknowns.blocks[block].values[slot] = step;
            let change = problem.stride(&pace, ends.each_ref()).unwrap().travel - here.travel;
            problem.unknowns.blocks[block].values[slot] = 0.0;
            let promised = here.slopes.get(&block).map_or(Vec3::ZERO, |own| own[slot] * step);
            assert!(change.distance(promised) <= 1e-3 + 0.02 * change.length(), "{change} for {promised}");
        }
    }
}
