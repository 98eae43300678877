//! What hands hold: props, their parts, and the rigid pieces whose trees are built once.

use super::skin::compact;
use super::{HIDDEN_SCALE, NodeId, Pose, Rig, Scene, Skinner};
use crate::Result;
use crate::geometry::{
    Bounds, DistanceGrid, Shell, Solid, SurfaceSamples, Triangle, corners, shells_of, weld,
};
use glam::Vec3;
use indexmap::IndexMap;
use rayon::prelude::*;
use std::sync::{Arc, OnceLock};

/// Triangles by the node that carries them.
pub type Pieces = IndexMap<NodeId, Vec<Triangle>>;

/// A gun, a blade, a tool, an arrow, a shell or a spare magazine.
#[derive(Debug, Clone)]
pub struct Prop {
    pub name: String,
    /// Its body comes first.
    pub pieces: Pieces,
    /// The way it points at idle, if it is a gun.
    pub barrel: Option<Vec3>,
    /// One that is not is listed and exported, but not measured.
    pub is_in_use: bool,
}

impl Prop {
    /// The node that carries its body.
    pub fn node(&self) -> NodeId {
        self.pieces.keys()[0]
    }

    pub fn triangles(&self) -> impl Iterator<Item = Triangle> + Clone {
        self.pieces.values().flatten().copied()
    }
}

/// All props in use, as the hands meet them. The first prop's body is its body, and all else is a part.
#[derive(Debug)]
pub struct Weapon {
    /// The node that the gun frame rides.
    pub node: NodeId,
    /// The first prop's.
    pub barrel: Option<Vec3>,
    pub parts: Vec<Part>,
    /// The bones and objects that move its pieces.
    pub carriers: Vec<NodeId>,
    /// Mesh triangles, those of the body first.
    pub triangles: Vec<Triangle>,
    pub body_triangles: usize,
    pub(super) pieces: Vec<Piece>,
}

/// Something that can move against the weapon's body.
#[derive(Debug, Clone)]
pub struct Part {
    pub name: String,
    pub nodes: Vec<NodeId>,
    /// The node of the prop that it belongs to. The body of a further prop has none.
    pub of: Option<NodeId>,
}

/// Some of a weapon's parts. Its body is part `None`, and those past the 62nd count as one.
#[derive(Debug, Clone, Copy)]
pub struct Parts(u64);

impl Parts {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u64::MAX);

    pub fn only(part: Option<usize>) -> Self {
        Self(1 << part.map_or(0, |part| part + 1).min(63))
    }

    pub fn add(&mut self, more: Self) {
        self.0 |= more.0;
    }

    pub fn contains(self, part: Option<usize>) -> bool {
        self.0 & Self::only(part).0 != 0
    }
}

#[derive(Debug)]
pub(super) struct Piece {
    /// The one node that carries it. A sling or a belt has none, and is rebuilt for each pose that bends it.
    pub node: Option<NodeId>,
    pub part: Option<usize>,
    /// Its mesh, if keys show and hide that.
    switched_mesh: Option<usize>,
    pub vertices: Vec<u32>,
    pub shells: Vec<Shell>,
    pub at_idle: Arc<Shape>,
}

impl Piece {
    pub fn is_shown(&self, rig: &Rig, pose: &Pose) -> bool {
        self.switched_mesh.is_none_or(|mesh| !pose.hidden.contains(&mesh))
            && self.node.is_none_or(|node| pose.size(node) >= HIDDEN_SCALE * rig.idle.size(node))
    }
}

#[derive(Debug)]
pub struct Shape {
    pub solid: Solid,
    pub(super) points: Vec<Vec3>,
    triangles: Vec<Triangle>,
    samples: OnceLock<SurfaceSamples>,
    distances: OnceLock<DistanceGrid>,
}

impl Shape {
    pub(super) fn new(points: Vec<Vec3>, shells: &[Shell]) -> Arc<Self> {
        let triangles = shells.iter().flat_map(|shell| &shell.triangles).copied().collect();
        let solid = Solid::new(&points, shells);
        Arc::new(Self { solid, points, triangles, samples: OnceLock::new(), distances: OnceLock::new() })
    }

    pub(super) fn distances(&self) -> &DistanceGrid {
        self.distances.get_or_init(|| DistanceGrid::new(&self.solid))
    }

    pub fn samples(&self) -> &SurfaceSamples {
        self.samples.get_or_init(|| SurfaceSamples::new(&self.points, &self.triangles))
    }

    pub fn samples_within(&self, meets: impl Fn(Vec3, f32) -> bool) -> SurfaceSamples {
        SurfaceSamples::within(&self.points, &self.triangles, meets)
    }
}

impl Weapon {
    /// `props` are those in use, and there is at least one.
    pub fn new(scene: &Scene, idle: &Pose, props: &[&Prop], node: NodeId, parts: Vec<Part>) -> Self {
        let Scene { skeleton, meshes, .. } = scene;
        let mut groups: IndexMap<(Option<NodeId>, NodeId, Option<usize>), Vec<Triangle>> = IndexMap::new();
        for prop in props {
            for (&carrier, triangles) in &prop.pieces {
                for &triangle in triangles {
                    let [a, b, c] = triangle.map(|corner| meshes.sole_node(corner));
                    let sole = a.filter(|_| a == b && b == c);
                    let mesh =
                        Some(meshes.mesh_of(triangle[0])).filter(|&mesh| meshes.list[mesh].info.switched);
                    let carrier = if sole.is_some() { carrier } else { prop.node() };
                    groups.entry((sole, carrier, mesh)).or_default().push(triangle);
                }
            }
        }
        let skinner = Skinner::new(skeleton, meshes, idle);
        let piece = |(&(node, carrier, switched_mesh), triangles): (&(_, NodeId, _), &Vec<Triangle>)| {
            let (vertices, triangles) = compact(triangles);
            let points: Vec<Vec3> = vertices.iter().map(|&vertex| skinner.place(vertex)).collect();
            let welded = weld(&points, |_, _| true);
            let triangles: Vec<_> =
                triangles.iter().map(|t| t.map(|corner| welded[corner as usize])).collect();
            let shells = shells_of(&points, &triangles);
            let part = skeleton
                .attachment(carrier)
                .find_map(|above| parts.iter().position(|part| part.nodes.contains(&above)));
            Piece { node, part, switched_mesh, at_idle: Shape::new(points, &shells), vertices, shells }
        };
        Self {
            node,
            barrel: props[0].barrel,
            carriers: props.iter().flat_map(|prop| prop.pieces.keys().copied()).collect(),
            triangles: props.iter().flat_map(|prop| prop.triangles()).collect(),
            body_triangles: props[0].pieces[0].len(),
            pieces: Vec::from_iter(&groups).into_par_iter().map(piece).collect(),
            parts,
        }
    }

    /// Its barrel, or with none, the way that the player faces.
    pub fn ahead(&self) -> Vec3 {
        self.barrel.unwrap_or(Vec3::Y)
    }

    /// Whether any of a part, or of the body, is drawn.
    pub fn shows(&self, rig: &Rig, pose: &Pose, part: Option<usize>) -> bool {
        self.pieces.iter().any(|piece| piece.part == part && piece.is_shown(rig, pose))
    }

    pub fn part_named(&self, name: &str) -> Result<usize> {
        let found = self.parts.iter().position(|part| part.name == name);
        found.ok_or_else(|| crate::Error::unknown("part", name, self.parts.iter().map(|part| &part.name)))
    }

    /// The node that carries a part, or the body.
    pub fn node_of(&self, part: Option<usize>) -> NodeId {
        part.map_or(self.node, |part| self.parts[part].nodes[0])
    }

    /// The part that a node carries. `None` is the body.
    pub fn part_on(&self, node: NodeId) -> Option<usize> {
        self.parts.iter().position(|part| part.nodes[0] == node)
    }

    /// As a sentence names a part, or the body.
    pub fn phrase(&self, part: Option<usize>) -> String {
        let Some(Part { name, of, .. }) = part.map(|part| &self.parts[part]) else {
            return "the weapon".into();
        };
        format!("the {} '{name}'", if of.is_some() { "part" } else { "prop" })
    }

    /// The triangles of a part, or of the body.
    pub fn faces_at_idle(&self, part: Option<usize>) -> Vec<[Vec3; 3]> {
        let shapes = self.pieces.iter().filter(|piece| piece.part == part).map(|piece| &piece.at_idle);
        shapes
            .flat_map(|shape| shape.triangles.iter().map(|&triangle| corners(&shape.points, triangle)))
            .collect()
    }

    /// The node, part and idle bounds of each piece. A piece that bends is listed under the weapon's node.
    pub fn outlines(&self) -> impl Iterator<Item = (NodeId, Option<usize>, Bounds)> {
        self.pieces
            .iter()
            .map(|piece| (piece.node.unwrap_or(self.node), piece.part, piece.at_idle.solid.bounds()))
    }
}
