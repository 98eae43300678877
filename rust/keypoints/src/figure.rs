//! An armature in its setup pose, and the points on it that a map names.

use super::{Refusal, refusal};
use glam::{DAffine3, DMat3, DVec3};
use indexmap::IndexMap;
use poselab_core::model::{NodeId, Skeleton};
use poselab_core::{Error, Result, refuse};
use serde::Deserialize;

/// What Blender says of a bone beyond its place in the skeleton.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct Bone {
    /// How far along its own Y axis its tip lies.
    pub length: f64,
    /// Its own scale, which acts before a key turns it.
    pub scale: DVec3,
    pub inherits_turn: bool,
    /// Whether its location counts in its own axes, not its parent's.
    pub local_location: bool,
    pub is_connected: bool,
    /// The names of its constraints.
    pub held_by: Vec<String>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Details {
    /// One for each node of the skeleton.
    pub bones: Vec<Bone>,
    /// The world length of what the rig calls 1: a centimetre, or a rig-c unit.
    pub unit: f64,
    /// The drawings of each slot. None for a Blender rig, in which any object is a slot, and a drawing for any.
    pub slots: Option<IndexMap<String, Vec<String>>>,
    pub objects: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Figure {
    /// Its nodes are the armature's bones, and its rest pose is the setup pose.
    pub skeleton: Skeleton,
    pub world: Vec<DAffine3>,
    /// Each bone's own transform, as Blender keys it.
    pub basis: Vec<DAffine3>,
    pub details: Details,
}

/// Midway between two places, each fixed in a bone's space. Usually they are the same place.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RigPoint(pub [(NodeId, DVec3); 2]);

impl RigPoint {
    pub fn on(bone: NodeId, at: DVec3) -> Self {
        Self([(bone, at); 2])
    }

    pub fn at(self, world: impl Fn(NodeId) -> DAffine3) -> DVec3 {
        let [a, b] = self.0.map(|(bone, at)| world(bone).transform_point3(at));
        a.midpoint(b)
    }
}

impl Figure {
    pub fn new(
        skeleton: Skeleton,
        world: Vec<DAffine3>,
        basis: Vec<DAffine3>,
        details: Details,
    ) -> Result<Self> {
        let count = skeleton.nodes.len();
        if [world.len(), basis.len(), details.bones.len()] != [count; 3] {
            refuse!("The armature's {count} bones each need their matrices and details.");
        }
        Ok(Self { skeleton, world, basis, details })
    }

    pub fn name(&self, bone: NodeId) -> &str {
        self.skeleton.name(bone)
    }

    pub fn parent(&self, bone: NodeId) -> Option<NodeId> {
        self.skeleton.nodes[bone].parent
    }

    pub fn is_below(&self, bone: NodeId, ancestor: NodeId) -> bool {
        bone != ancestor && self.skeleton.is_under(bone, ancestor)
    }

    /// No constraint holds it.
    pub fn is_free(&self, bone: NodeId) -> bool {
        self.details.bones[bone].held_by.is_empty()
    }

    pub fn origin(&self, bone: NodeId) -> DVec3 {
        self.world[bone].translation
    }

    pub fn tip(&self, bone: NodeId) -> RigPoint {
        RigPoint::on(bone, DVec3::Y * self.details.bones[bone].length)
    }

    pub fn place(&self, point: RigPoint) -> DVec3 {
        point.at(|bone| self.world[bone])
    }

    pub fn stretch(&self, bone: NodeId) -> DAffine3 {
        DAffine3::from_scale(self.details.bones[bone].scale)
    }

    /// The axes in which a bone's location counts.
    pub fn location_axes(&self, bone: NodeId) -> DMat3 {
        match self.parent(bone) {
            Some(parent) if !self.details.bones[bone].local_location => self.world[parent].matrix3,
            _ => self.world[bone].matrix3 * self.basis[bone].matrix3.inverse(),
        }
    }

    /// The largest distance of a bone from the world's origin.
    pub fn extent(&self) -> f64 {
        self.world.iter().map(|world| world.translation.length()).fold(0.0, f64::max)
    }

    pub fn bone(&self, name: &str) -> Result<NodeId> {
        let names = || self.skeleton.ids().map(|bone| self.name(bone));
        names().position(|known| known == name).ok_or_else(|| Error::unknown("bone", name, names()))
    }

    /// `bone`, `bone:tip` or `a+b`. A bone's name may itself hold those signs.
    pub fn point(&self, text: &str) -> Result<RigPoint> {
        let single = |text: &str| match (self.bone(text), text.strip_suffix(":tip")) {
            (Err(_), Some(name)) => Ok(self.tip(self.bone(name)?)),
            (bone, _) => Ok(RigPoint::on(bone?, DVec3::ZERO)),
        };
        single(text).or_else(|error| {
            let (a, b) = text.split_once('+').ok_or(error)?;
            Ok(RigPoint([single(a)?.0[0], single(b)?.0[0]]))
        })
    }

    /// The line that `x`, a point or `a>b` gives a bone.
    pub fn aim(&self, bone: NodeId, text: &str) -> Result<[RigPoint; 2]> {
        let origin = RigPoint::on(bone, DVec3::ZERO);
        if text == "x" {
            let has_length = self.details.bones[bone].length > 0.0;
            let along = RigPoint::on(bone, DVec3::Y * 10.0 * self.details.unit);
            return Ok([origin, if has_length { self.tip(bone) } else { along }]);
        }
        self.point(text).map(|point| [origin, point]).or_else(|error| {
            let (from, to) = text.split_once('>').ok_or(error)?;
            Ok([self.point(from)?, self.point(to)?])
        })
    }

    /// Why a slot cannot show a drawing, or be hidden.
    pub fn drawing_fault(&self, slot: &str, drawing: Option<&String>) -> Option<Error> {
        let Details { slots, objects, .. } = &self.details;
        let lacks = |kind: &str, name: &str, known: &[String]| {
            known.iter().all(|each| each != name).then(|| Error::unknown(kind, name, known))
        };
        match slots.as_ref().map(|slots| (slots, slots.get(slot))) {
            None => lacks("object", slot, objects).or_else(|| lacks("object", drawing?, objects)),
            Some((slots, None)) => Some(Error::unknown("slot", slot, slots.keys())),
            Some((_, Some(drawings))) => lacks("attachment", drawing?, drawings),
        }
    }

    /// What makes these bones unfit to be turned at all.
    pub fn gate(&self, bones: &[NodeId]) -> Vec<Refusal> {
        let is_flat = |&&bone: &&NodeId| !self.world[bone].inverse().is_finite();
        let is_first = |&&bone: &&NodeId| self.parent(bone).is_none_or(|parent| !is_flat(&&parent));
        let refused = |&bone: &NodeId| {
            refusal!(
                "RIG_GATE_BASE",
                "'{}' is scaled to 0, so it has no direction. Give it a size.",
                self.name(bone)
            )
        };
        bones.iter().filter(is_flat).filter(is_first).map(refused).collect()
    }
}
