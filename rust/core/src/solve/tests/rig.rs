//! Two arms of tubes, with their hands pressed on a slab and their thumbs crossed.

use crate::detect::{Setup, find_rig};
use crate::model::{Kind, MeshData, MeshInfo, Meshes, Node, NodeId, Pose, Rig, Scene, Skeleton};
use glam::{Affine3A, Quat, Vec3, vec3};
use serde::Deserialize;

#[derive(Default)]
struct Bones(Vec<Node>, Pose);

impl Bones {
    fn add(&mut self, name: String, parent: Option<NodeId>, at: Vec3) -> NodeId {
        let kind = if parent.is_some() { Kind::Bone } else { Kind::Object };
        self.0.push(Node { name, kind, parent, deforms: parent.is_some(), ..Node::default() });
        self.1.nodes.push(Affine3A::from_translation(at));
        self.0.len() - 1
    }
}

fn mesh(name: &str) -> MeshData {
    let info = MeshInfo {
        name: name.into(),
        node: 0,
        preserve_volume: false,
        reshaped: false,
        hidden: false,
        switched: false,
    };
    MeshData { info, vertices: Vec::new(), triangles: Vec::new(), weights: Vec::new() }
}

/// An open tube through these places, each with its bone. `radii` are across and up.
fn add_tube(mesh: &mut MeshData, path: &[(NodeId, Vec3)], radii: [f32; 2], is_shut: bool) {
    const ROUND: u32 = 8;
    let between = |pair: &[(NodeId, Vec3)]| {
        let [(bone, from), (_, to)] = [pair[0], pair[1]];
        [0.0, 0.5, 0.98].map(|share| (bone, from.lerp(to, share), (to - from).normalize()))
    };
    let first = mesh.vertices.len() as u32;
    for (ring, (bone, centre, along)) in (0..).zip(path.windows(2).flat_map(between)) {
        for corner in 0..ROUND {
            let (sin, cos) = (corner as f32 * std::f32::consts::TAU / ROUND as f32).sin_cos();
            let [here, next] = [corner, (corner + 1) % ROUND].map(|own| first + ring * ROUND + own);
            mesh.vertices.push(
                centre + Quat::from_rotation_arc(Vec3::Y, along) * vec3(cos * radii[0], 0.0, sin * radii[1]),
            );
            mesh.weights.push((here, bone as u32, 1.0));
            if ring > 0 {
                mesh.triangles.extend([[here - ROUND, here, next], [here - ROUND, next, next - ROUND]]);
            }
        }
    }
    let last = mesh.vertices.len() as u32 - ROUND;
    for corner in 1..ROUND - 1 {
        mesh.triangles.push([last, last + corner + 1, last + corner]);
        mesh.triangles.extend(is_shut.then_some([first, first + corner, first + corner + 1]));
    }
}

pub fn pressing() -> (Rig, Pose) {
    let (mut bones, mut arms, mut slab) = (Bones::default(), mesh("arms"), mesh("slab"));
    let armature = bones.add("armature".into(), None, Vec3::ZERO);
    let root = bones.add("root".into(), Some(armature), Vec3::ZERO);
    for (side, out) in [("l", -1.0), ("r", 1.0)] {
        let mut chain = |parent: NodeId, joints: &[(String, Vec3)]| {
            let mut parent = parent;
            Vec::from_iter(joints.iter().map(|(name, at)| {
                let at = *at * vec3(out, 1.0, 1.0) + Vec3::Z * 0.2 * out;
                parent = bones.add(format!("{name}_{side}"), Some(parent), at);
                (parent, at)
            }))
        };
        let limbs = [
            ("clavicle", 5.0, -5.0, 140.0),
            ("upperarm", 18.0, -5.0, 140.0),
            ("lowerarm", 22.0, 14.0, 122.0),
            ("hand", 7.0, 35.0, 128.0),
        ];
        let arm = chain(root, &limbs.map(|(name, x, y, z)| (name.into(), vec3(x, y, z))));
        let (hand, wrist) = arm[3];
        add_tube(&mut arms, &arm[1..], [3.0, 3.0], false);
        add_tube(&mut arms, &[arm[3], (hand, wrist + Vec3::Y * 8.5)], [3.6, 1.4], true);
        for (place, digit) in ["thumb", "index", "middle", "ring", "pinky"].into_iter().enumerate() {
            let (base, way) = match place {
                0 => (vec3(4.5, 37.0, 127.5), vec3(-0.6, 0.8, 0.0)),
                _ => (vec3(2.5 + 1.9 * place as f32, 44.0, 128.0), Vec3::Y),
            };
            let at = |joint: usize| base + way * 2.8 * joint as f32 - Vec3::Z * 0.18 * (joint * joint) as f32;
            let mut path =
                chain(hand, &[0, 1, 2].map(|joint| (format!("{digit}_0{}", joint + 1), at(joint))));
            path.push((path[2].0, path[2].1 + (at(3) - at(2)) * vec3(out, 1.0, 1.0)));
            add_tube(&mut arms, &path, [0.8, 0.8], true);
        }
    }
    let gun = bones.add("gun".into(), Some(root), vec3(0.0, 32.0, 124.0));
    add_tube(&mut slab, &[(gun, vec3(0.0, 32.0, 124.0)), (gun, vec3(0.0, 90.0, 124.0))], [40.0, 3.4], true);

    let Bones(nodes, pose) = bones;
    let skeleton = Skeleton::new(nodes, pose.clone()).unwrap();
    let meshes = Meshes::new(vec![arms, slab], &skeleton).unwrap();
    let settings =
        "{arms_meshes: arms, weapon_meshes: slab, cm_per_unit: 1, forward: +Y, up: +Z, barrel: [0, 1, 0]}";
    let setup = Setup::deserialize(serde_norway::Deserializer::from_str(settings)).unwrap();
    let rig =
        find_rig(Scene { skeleton, meshes, pose, clips: Vec::new(), cm_per_unit: 1.0 }, &setup).unwrap();
    let pose = rig.stances[0].idle.clone();
    (rig, pose)
}
