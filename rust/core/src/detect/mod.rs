//! Finding the rig in a scene: arms, props, scale, facing, idle poses and eye, with what was guessed and doubted.

mod arm_chain;
mod candidates;
mod digits;
mod eye;
mod facing;
mod figure;
mod fingertips;
mod guns;
mod hands;
mod helpers;
mod idle;
mod joins;
mod names;
mod neutral;
mod pairing;
mod palms;
mod points;
mod props;
mod roles;
mod scale;
mod setup;
mod sides;
mod skin_weights;
mod sorting;
mod stated_bones;
mod torn_skin;
mod trunk;

pub use figure::{Figure, uppers};
pub use names::Words;
pub use props::sockets;
pub use setup::{Direction, Seat, Setup};
pub use trunk::Trunk;

use self::facing::Facing;
use self::guns::Landmarks;
use self::skin_weights::SkinWeights;
use self::sorting::Unsorted;
use crate::Result;
use crate::error::refuse;
use crate::geometry::Triangle;
use crate::math::{least_by, rounded_vec, square_to, unit};
use crate::model::{
    Arm, Arms, Guesses, Pair, Pose, Prop, Rig, Scene, Skin, Skinner, Stance, Weapon, flip_left,
};
use glam::{Affine3A, Vec3};

/// Builds the rig. `scene` is in Blender's world space; the rig is in lab space.
pub fn find_rig(mut scene: Scene, setup: &Setup) -> Result<Rig> {
    scene.poses().try_for_each(|pose| pose.validate(&scene.skeleton.nodes))?;
    roles::refuse_too_many_bones(&scene.skeleton)?;
    let (limits, mut warnings) = setup.limits_and_warnings()?;
    let mut guessed = Guesses::default();

    let skin_weights = SkinWeights::new(&scene);
    scene.skeleton.set_neutral(neutral::pose(&scene, &skin_weights));
    joins::join_loose_bones(&mut scene, &skin_weights);
    scene.skeleton.set_neutral(neutral::pose(&scene, &skin_weights));
    let (mut arms, other_rigs) = roles::find_arms(&scene, &skin_weights, setup, &mut guessed)?;
    let idles = idle::choose(&scene, &arms, setup, &mut guessed)?;
    let mut idle = idle::at_full_size(&scene, &arms, idle::pose_of(idles[0], &scene));
    arms.iter().try_for_each(|arm| arm.validate(&scene.skeleton, &idle))?;
    let limbs = helpers::assign_limbs(&scene, &skin_weights, &mut arms);
    joins::keep_those_of(&mut scene.skeleton, &skin_weights, &arms, &limbs);

    let cm_per_unit = setup.cm_per_unit.unwrap_or_else(|| {
        let reach = arms.iter().map(|arm| arm.reach(&idle)).sum::<f32>() / arms.iter().count() as f32;
        scale::guess(reach, scene.cm_per_unit, &mut guessed)
    });
    let to_cm = Affine3A::from_scale(Vec3::splat(cm_per_unit));
    scene.transform(to_cm);
    idle.transform(to_cm);
    fingertips::place(&scene, &skin_weights, &mut arms, &mut guessed);

    let mut points = Skinner::new(&scene.skeleton, &scene.meshes, &idle).place_all();
    let unsorted = Unsorted {
        scene: &scene,
        idle: &idle,
        points: &points,
        skin_weights: &skin_weights,
        arms: &arms,
        limbs: &limbs,
        other_rigs: &other_rigs,
    };
    let home = Some(scene.skeleton.nodes[arms.main().hand].owner);
    let named = |name: Option<&String>| name.map(|name| scene.skeleton.require(name, home)).transpose();
    let (stated_gun, rides) = (named(setup.bones.get("gun"))?, named(setup.weapon_rides.as_ref())?);
    let (skin, loose) = sorting::sort_meshes(&unsorted, setup, &mut guessed)?;
    let props::Held { mut props, firing } =
        props::find(&unsorted, loose, stated_gun.or(rides), setup, &mut guessed);
    let segments: Vec<_> = scene.meshes.vertex_ids().map(|vertex| unsorted.segment_of(vertex)).collect();
    warnings.extend(left_out(&unsorted, &skin, &props, setup));

    let camera = eye::camera(&scene, &idle, &arms, setup);
    let barrel = firing.and(props.first()).and_then(|gun| gun.barrel);
    let facing =
        Facing { scene: &scene, idle: &idle, arms: &arms, camera, barrel }.find(setup, &mut guessed)?;
    scene.transform(facing);
    idle.transform(facing);
    points.iter_mut().for_each(|point| *point = facing.transform_point3(*point));
    turn_barrels(&mut props, facing, setup, &mut guessed);

    let skin = Skin::new(&scene, &idle, &skin, |vertex| segments[vertex as usize]);
    if skin.triangles.is_empty() && setup.arms_meshes.as_ref().is_some_and(|names| !names.0.is_empty()) {
        refuse!("The arms meshes have no faces. Name meshes that do in 'arms_meshes'.");
    }
    warnings.extend(torn_skin::warning(&skin, &arms, &idle, &points));
    let in_use: Vec<&Prop> = props.iter().filter(|prop| prop.is_in_use).collect();
    let gun = stated_gun.or(in_use.first().map(|prop| prop.node()));
    let weapon = gun.filter(|_| !in_use.is_empty()).map(|gun| {
        let parts = props::name_parts(&scene.skeleton, &in_use, gun, setup, &mut guessed, &mut warnings);
        Weapon::new(&scene, &idle, &in_use, gun, parts)
    });
    let landmarks = in_use.first().and_then(|gun| {
        let rearmost = |arm: &&Arm| arm.joints(&idle).palm_centre().dot(gun.barrel.unwrap_or(Vec3::Y));
        let hand = firing.map(|side| &arms[side]).or(least_by(arms.iter(), rearmost))?;
        Landmarks::new(gun, &points, &hand.joints(&idle))
    });
    let mut points = points::stated(setup, &idle, gun, weapon.as_ref())?;
    if let (Some(weapon), Some(landmarks)) = (&weapon, &landmarks) {
        landmarks.add_missing(&mut points, weapon, &mut guessed);
    }
    points::add_normals(&mut points, setup, &mut warnings);
    // A gun that points away from where the player faces says nothing of where the eye is.
    let is_aimed = weapon.as_ref().is_some_and(|weapon| weapon.ahead().y > 0.8)
        && (firing.is_some() || setup.barrel.is_some());
    let eye = eye::find(
        &scene,
        &idle,
        &arms,
        camera,
        landmarks.as_ref().filter(|_| is_aimed),
        setup,
        &mut guessed,
    )?;

    let stance =
        |&source| Stance { source, idle: idle::at_full_size(&scene, &arms, idle::pose_of(source, &scene)) };
    Ok(Rig {
        poles: poles(&arms, &idle, setup, &mut guessed),
        stances: idles.iter().map(stance).collect(),
        clip_stances: idle::stances_of_clips(&scene, &arms, &idles),
        idle_as_drawn: idle::pose_of(idles[0], &scene).clone(),
        idle,
        skeleton: scene.skeleton,
        meshes: scene.meshes,
        arms,
        skin,
        props,
        weapon,
        gun,
        points,
        eye,
        limits,
        from_world: facing * to_cm,
        cm_per_unit,
        guessed,
        warnings,
        progress: Default::default(),
        members: Default::default(),
    })
}

fn turn_barrels(props: &mut [Prop], facing: Affine3A, setup: &Setup, guessed: &mut Guesses) {
    props
        .iter_mut()
        .flat_map(|prop| &mut prop.barrel)
        .for_each(|barrel| *barrel = facing.transform_vector3(*barrel));
    let Some(weapon) = props.first_mut().filter(|prop| prop.is_in_use) else { return };
    match (setup.barrel.filter(|_| setup.is_gun != Some(false)), weapon.barrel) {
        (Some(stated), _) => weapon.barrel = Some(unit(flip_left(stated))),
        (None, Some(found)) => guessed
            .note("barrel", format!("{:?} in the arms frame at idle", rounded_vec(flip_left(found), 3))),
        (None, None) => {}
    }
}

/// A warning that names what is drawn within the hands' reach and measured as nothing, unless the set-up says so.
fn left_out(rig: &Unsorted, skin: &[Triangle], props: &[Prop], setup: &Setup) -> Option<String> {
    const REACH_CM: f32 = 25.0;
    let Scene { skeleton, meshes, .. } = rig.scene;
    let used: Vec<Triangle> = skin.iter().copied().chain(props.iter().flat_map(Prop::triangles)).collect();
    let used = meshes.names(&used);
    let is_missed = |mesh: &&crate::model::Mesh| {
        let bounds = crate::geometry::Bounds::of(rig.points[mesh.vertices.clone()].iter().copied());
        !mesh.info.hidden
            && !mesh.triangles.is_empty()
            && !used.contains(&mesh.info.name)
            && !rig
                .other_rigs
                .iter()
                .any(|&other| skeleton.hangs_from(meshes.main_node(mesh.vertices.start as u32), other))
            && rig.arms.iter().any(|arm| bounds.distance(arm.wrist_in(rig.idle)) < REACH_CM)
    };
    let names: Vec<_> =
        meshes.list.iter().filter(is_missed).map(|mesh| format!("'{}'", mesh.info.name)).collect();
    (!names.is_empty() && setup.weapon_meshes.is_none() && setup.arms_meshes.is_none()).then(|| {
        format!("Near the hands, but left out as neither arms nor a prop: {}. Name what is either in 'arms_meshes' or 'weapon_meshes'.", names.join(", "))
    })
}

fn poles(arms: &Arms, idle: &Pose, setup: &Setup, guessed: &mut Guesses) -> Pair<Vec3> {
    Pair::from_fn(|side| {
        let Some(joints) = arms.get(side).map(|arm| arm.joints(idle)) else { return Vec3::ZERO };
        if let Some(&stated) = setup.poles.get(&side) {
            return flip_left(stated);
        }
        guessed.note("poles", "each elbow keeps bending the way it does at idle");
        let (upper, line) = (joints.elbow - joints.shoulder, unit(joints.wrist - joints.shoulder));
        let out =
            if upper.cross(line).length() > 2.0 { upper } else { Vec3::new(0.4 * side.sign(), -0.4, -1.0) };
        joints.elbow + square_to(out, line) * 40.0
    })
}
