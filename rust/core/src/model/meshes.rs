//! Every mesh of a rig in one set of arrays, with the nodes that carry each vertex.

use super::{NodeId, Skeleton};
use crate::Result;
use crate::error::refuse;
use crate::geometry::Triangle;
use glam::{Affine3A, Vec3};
use serde::Deserialize;
use std::ops::Range;

pub const MAX_TRIANGLES: usize = 2_000_000;

#[derive(Debug, Clone, Deserialize)]
pub struct MeshInfo {
    pub name: String,
    /// The object that carries every vertex which no bone does.
    pub node: NodeId,
    #[serde(default)]
    pub preserve_volume: bool,
    /// More than bones deform it, so each pose brings its vertices.
    #[serde(default)]
    pub reshaped: bool,
    /// Used only when nothing that is shown will do.
    #[serde(default)]
    pub hidden: bool,
    /// Keys or drivers show and hide it, so each pose says which.
    #[serde(default)]
    pub switched: bool,
}

/// One mesh as it is read.
#[derive(Debug, Clone)]
pub struct MeshData {
    pub info: MeshInfo,
    /// In the object's own space.
    pub vertices: Vec<Vec3>,
    pub triangles: Vec<Triangle>,
    /// Vertex, bone and weight, in any order and of any sum.
    pub weights: Vec<(u32, u32, f32)>,
}

#[derive(Debug, Clone)]
pub struct Mesh {
    pub info: MeshInfo,
    pub vertices: Range<usize>,
    pub triangles: Range<usize>,
}

#[derive(Debug, Clone, Default)]
pub struct Meshes {
    pub list: Vec<Mesh>,
    /// Each vertex with every node at rest.
    pub rest: Vec<Vec3>,
    pub triangles: Vec<Triangle>,
    mesh_of_vertex: Vec<u32>,
    /// Vertex `v` owns `weights[weight_ends[v - 1]..weight_ends[v]]`: heaviest first, summing to 1.
    weight_ends: Vec<u32>,
    weights: Vec<(u32, f32)>,
}

impl Meshes {
    pub fn new(meshes: Vec<MeshData>, skeleton: &Skeleton) -> Result<Self> {
        let triangles: usize = meshes.iter().map(|mesh| mesh.triangles.len()).sum();
        if triangles > MAX_TRIANGLES {
            refuse!(
                "The rig has {triangles} triangles; the limit is 2 million. Use the game-resolution meshes."
            );
        }
        let mut all = Self::default();
        for mesh in meshes {
            mesh.validate(skeleton)?;
            all.add(mesh, skeleton);
        }
        Ok(all)
    }

    fn add(&mut self, mesh: MeshData, skeleton: &Skeleton) {
        let MeshData { info, vertices, triangles, mut weights } = mesh;
        let (first_vertex, first_triangle) = (self.rest.len(), self.triangles.len());
        self.rest
            .extend(vertices.iter().map(|&vertex| skeleton.rest.nodes[info.node].transform_point3(vertex)));
        self.triangles
            .extend(triangles.iter().map(|triangle| triangle.map(|corner| corner + first_vertex as u32)));
        self.mesh_of_vertex.resize(self.rest.len(), self.list.len() as u32);
        weights.retain(|weight| weight.2 > 0.0);
        weights.sort_by(|a, b| a.0.cmp(&b.0).then(b.2.total_cmp(&a.2)).then(a.1.cmp(&b.1)));
        let mut remaining = weights.as_slice();
        for vertex in 0..vertices.len() as u32 {
            let own;
            (own, remaining) =
                remaining.split_at(remaining.iter().take_while(|weight| weight.0 == vertex).count());
            let total: f32 = own.iter().map(|weight| weight.2).sum();
            // Blender leaves a vertex this lightly weighted where it is.
            if total > 1e-4 {
                self.weights.extend(own.iter().map(|&(_, node, weight)| (node, weight / total)));
            } else {
                self.weights.push((info.node as u32, 1.0));
            }
            self.weight_ends.push(self.weights.len() as u32);
        }
        let (vertices, triangles) = (first_vertex..self.rest.len(), first_triangle..self.triangles.len());
        self.list.push(Mesh { info, vertices, triangles });
    }

    pub fn transform(&mut self, by: Affine3A) {
        self.rest.iter_mut().for_each(|vertex| *vertex = by.transform_point3(*vertex));
    }

    #[inline]
    pub fn weights(&self, vertex: u32) -> &[(u32, f32)] {
        let vertex = vertex as usize;
        let start = vertex.checked_sub(1).map_or(0, |before| self.weight_ends[before]);
        &self.weights[start as usize..self.weight_ends[vertex] as usize]
    }

    /// The node with the most weight on a vertex.
    pub fn main_node(&self, vertex: u32) -> NodeId {
        self.weights(vertex)[0].0 as NodeId
    }

    /// The node that carries a vertex all but alone, if one does.
    pub fn sole_node(&self, vertex: u32) -> Option<NodeId> {
        let (node, weight) = self.weights(vertex)[0];
        (weight > 0.999 && !self.list[self.mesh_of(vertex)].info.reshaped).then_some(node as NodeId)
    }

    #[inline]
    pub fn mesh_of(&self, vertex: u32) -> usize {
        self.mesh_of_vertex[vertex as usize] as usize
    }

    pub fn vertex_ids(&self) -> Range<u32> {
        0..self.rest.len() as u32
    }

    /// The names of the meshes that these triangles come from.
    pub fn names(&self, triangles: &[Triangle]) -> Vec<String> {
        let mut used = vec![false; self.list.len()];
        triangles.iter().for_each(|triangle| used[self.mesh_of(triangle[0])] = true);
        self.list.iter().zip(used).filter(|(_, used)| *used).map(|(mesh, _)| mesh.info.name.clone()).collect()
    }
}

impl MeshData {
    fn validate(&self, skeleton: &Skeleton) -> Result<()> {
        let (name, vertices, nodes) = (&self.info.name, self.vertices.len() as u32, skeleton.nodes.len());
        if !self.vertices.iter().all(|vertex| vertex.is_finite())
            || !self.weights.iter().all(|w| w.2.is_finite())
        {
            refuse!(
                "The mesh '{name}' has a vertex or weight that is not a number (NaN). Delete or reset it."
            );
        }
        if self.info.node >= nodes
            || self.triangles.iter().flatten().any(|&corner| corner >= vertices)
            || self.weights.iter().any(|&(vertex, node, _)| vertex >= vertices || node as usize >= nodes)
        {
            refuse!("The mesh '{name}' refers to a vertex or bone that does not exist.");
        }
        Ok(())
    }
}
