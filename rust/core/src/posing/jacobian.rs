//! A corrected pose, with the way its points and angles change with each degree of freedom.

use super::correction::{Correction, DOFS, Dof, Group, Groups, SHIFT, WIDTH};
use super::linkage::{Base, Linkage};
use crate::measure::clearance::Gap;
use crate::model::{NodeId, Pose, Posed};
use arrayvec::ArrayVec;
use glam::{Affine3A, Vec3};
use std::cell::OnceCell;

/// One row of a Jacobian, without its zeros.
pub type Gradient = Box<[(Dof, f32)]>;

const NUDGE_CM: f32 = 0.02;
const NUDGE_DEG: f32 = 0.2;
/// Six each for arms, wrists and digits, and three for the props.
const NUDGES: usize = 3 * WIDTH + SHIFT.end;

/// The two arms move no link in common, nor do two digits, so one nudge serves the same slot of them all.
fn nudge_of(dof: Dof) -> usize {
    let kind = match dof.group() {
        Group::Arm(_) => 0,
        Group::Wrist(_) => 1,
        Group::Digit(..) => 2,
        Group::Props => 3,
    };
    kind * WIDTH + dof.slot()
}

fn size_of_nudge(dof: Dof) -> f32 {
    if dof.is_shift() { NUDGE_CM } else { NUDGE_DEG }
}

pub struct Linearised<'a, 'rig> {
    pub posed: &'a Posed<'rig>,
    pub correction: &'a Correction,
    pub base: &'a Base<'a>,
    groups: Groups,
    undone: Vec<Affine3A>,
    nudged: [OnceCell<Vec<Affine3A>>; NUDGES],
    /// For each link, what each degree of freedom that moves it adds to its motion, for one unit.
    velocities: Vec<OnceCell<Vec<(Dof, Affine3A)>>>,
}

impl Base<'_> {
    /// Gradients have slopes only for these `groups`.
    pub fn linearised<T>(
        &self,
        correction: &Correction,
        groups: Groups,
        work: impl FnOnce(&Linearised) -> T,
    ) -> T {
        let motions = self.motions(correction);
        let pose = self.moved_by(&motions);
        work(&Linearised {
            posed: &self.linkage.rig.posed(&pose),
            correction,
            base: self,
            groups,
            undone: motions.iter().map(Affine3A::inverse).collect(),
            nudged: Default::default(),
            velocities: vec![OnceCell::new(); motions.len()],
        })
    }
}

impl<'a, 'rig> Linearised<'a, 'rig> {
    fn dofs(&self) -> impl Iterator<Item = Dof> {
        Group::among(self.groups).flat_map(Group::dofs)
    }

    fn nudged(&self, like: Dof) -> &[Affine3A] {
        self.nudged[nudge_of(like)].get_or_init(|| {
            let mut correction = *self.correction;
            Dof::all()
                .filter(|&dof| nudge_of(dof) == nudge_of(like))
                .for_each(|dof| correction[dof] += size_of_nudge(dof));
            self.base.motions(&correction)
        })
    }

    fn velocities(&self, link: usize) -> &[(Dof, Affine3A)] {
        let linkage = self.base.linkage;
        self.velocities[link].get_or_init(|| {
            let velocity = |dof: Dof| {
                let (step, size) = (self.nudged(dof)[link] * self.undone[link], size_of_nudge(dof));
                let matrix3 = (step.matrix3 - glam::Mat3A::IDENTITY) / size;
                (dof, Affine3A { matrix3, translation: step.translation / size })
            };
            self.dofs().filter(|&dof| linkage.links[link].is_moved_by(dof)).map(velocity).collect()
        })
    }

    pub fn row(&self) -> Row<'_, 'rig> {
        Row { at: self, values: [0.0; DOFS] }
    }

    /// The gradient of each of a list of measures, with respect to these groups. The list is always as long.
    pub fn differences(
        &self,
        groups: &[Group],
        measure: impl Fn(&Posed) -> Vec<f32>,
        owner: impl Fn(usize, Group) -> bool,
    ) -> Vec<Gradient> {
        let now = measure(self.posed);
        let mut rows = vec![Vec::new(); now.len()];
        let mut measured: [Option<Vec<f32>>; NUDGES] = Default::default();
        for dof in self.dofs().filter(|&dof| groups.contains(&dof.group()) && self.base.linkage.has(dof)) {
            let nudged = measured[nudge_of(dof)].get_or_insert_with(|| {
                let pose: Pose = self.base.moved_by(self.nudged(dof));
                measure(&self.posed.rig.posed(&pose))
            });
            for (index, (after, before)) in
                nudged.iter().zip(&now).enumerate().filter(|_| nudged.len() == now.len())
            {
                let slope = (after - before) / size_of_nudge(dof);
                // Some angles are measured one way on a bent joint and another on a straight one, and jump between.
                let is_smooth = slope.abs() < if dof.is_shift() { 100.0 } else { 20.0 };
                if is_smooth && slope.abs() > 1e-3 && owner(index, dof.group()) {
                    rows[index].push((dof, slope));
                }
            }
        }
        rows.into_iter().map(Vec::into_boxed_slice).collect()
    }
}

/// The gradient of a sum of points' travels, each along a direction.
pub struct Row<'a, 'rig> {
    at: &'a Linearised<'a, 'rig>,
    values: [f32; DOFS],
}

impl Row<'_, '_> {
    fn add(&mut self, velocities: &[(Dof, Affine3A)], point: Vec3, along: Vec3) {
        for (dof, velocity) in velocities {
            self.values[dof.index()] += velocity.transform_point3(point).dot(along);
        }
    }

    pub fn plus(mut self, gradient: &Gradient, times: f32) -> Self {
        gradient.iter().for_each(|&(dof, slope)| self.values[dof.index()] += times * slope);
        self
    }

    pub fn on_node(mut self, node: NodeId, point: Vec3, along: Vec3) -> Self {
        self.add(
            self.at.base.linkage.link_of(node).map_or(&[], |link| self.at.velocities(link)),
            point,
            along,
        );
        self
    }

    pub fn on_props(mut self, point: Vec3, along: Vec3) -> Self {
        self.add(self.at.velocities(Linkage::PROPS), point, along);
        self
    }

    /// For a point that is skinned like this mesh vertex.
    pub fn on_skin(self, vertex: u32, point: Vec3, along: Vec3) -> Self {
        let weights = self.at.posed.rig.meshes.weights(vertex).iter();
        weights.fold(self, |row, &(node, weight)| row.on_node(node as NodeId, point, along * weight))
    }

    /// How much deeper the skin goes at a gap.
    pub fn into_gap(self, gap: &Gap) -> Self {
        let row = self.on_skin(gap.vertex, gap.point, -gap.outward);
        match gap.other_vertex {
            Some(vertex) => row.on_skin(vertex, gap.point, gap.outward),
            None => row.on_props(gap.point, gap.outward),
        }
    }

    pub fn gradient(self) -> Gradient {
        let is_real = |&(dof, slope): &(Dof, f32)| slope.abs() > if dof.is_shift() { 3e-3 } else { 3e-4 };
        ArrayVec::<_, DOFS>::from_iter(Dof::all().zip(self.values).filter(is_real))[..].into()
    }
}
