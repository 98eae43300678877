//! rigc-rig/1, a flat rig of bones and slots, and the armature that stands for it in Blender.

mod motion;

use super::numbers::heading;
use super::{Refusal, refusal};
use glam::{DAffine2, DMat2, DVec2};
use indexmap::IndexMap;
use poselab_core::model::MAX_BONES;
use poselab_core::{Result, parse, refuse};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

pub const SPEC: &str = "rigc-rig/1";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Inherit {
    #[default]
    Normal,
    OnlyTranslation,
    NoRotationOrReflection,
    NoScale,
    NoScaleOrReflection,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Bone {
    name: String,
    parent: Option<String>,
    x: f64,
    y: f64,
    rotation: f64,
    length: f64,
    shear_x: f64,
    shear_y: f64,
    scale_x: Option<f64>,
    scale_y: Option<f64>,
    inherit: Inherit,
    from: Option<IgnoredAny>,
}

#[derive(Debug, Clone, Deserialize)]
struct Slot {
    name: String,
    bone: String,
    attachment: Option<String>,
}

/// Art, constraints and whatever else a rig has are left to rig-c.
#[derive(Debug, Clone, Deserialize)]
pub struct Rig {
    name: String,
    bones: Vec<Bone>,
    #[serde(default)]
    slots: Vec<Slot>,
    #[serde(default)]
    skins: IndexMap<String, IndexMap<String, IndexMap<String, IgnoredAny>>>,
    #[serde(skip)]
    world: Vec<DAffine2>,
}

impl Bone {
    /// The bone in the world, with `key` added to its rotation.
    fn placed(&self, parent: DAffine2, key: f64) -> DAffine2 {
        let along = |degrees: f64| DVec2::from_angle((self.rotation + key + degrees).to_radians());
        let [x, y] = [self.scale_x, self.scale_y].map(|scale| scale.unwrap_or(1.0));
        let own = DMat2::from_cols(along(self.shear_x) * x, along(90.0 + self.shear_y) * y);
        let (above, determinant) = (parent.matrix2, parent.matrix2.determinant());
        let inherited = match self.inherit {
            Inherit::Normal => above,
            Inherit::OnlyTranslation => DMat2::IDENTITY,
            Inherit::NoRotationOrReflection => DMat2::from_diagonal(DVec2::new(
                above.x_axis.length(),
                determinant.abs() / above.x_axis.length(),
            )),
            Inherit::NoScale | Inherit::NoScaleOrReflection => {
                let x_axis = (above * along(0.0)).normalize();
                let sign = if self.inherit == Inherit::NoScale { determinant.signum() } else { 1.0 };
                DMat2::from_cols(x_axis, x_axis.perp() * sign) * DMat2::from_angle(-along(0.0).to_angle())
            }
        };
        DAffine2::from_mat2_translation(inherited * own, parent.transform_point2(DVec2::new(self.x, self.y)))
    }
}

impl Rig {
    pub fn read(source: &str, file: Value) -> Result<Self> {
        if file["spec"] != SPEC {
            refuse!("{source} is not a rig: its 'spec' is not \"{SPEC}\".");
        }
        let mut rig: Self = parse(source, file)?;
        if !(1..=MAX_BONES).contains(&rig.bones.len()) {
            refuse!("{source} has {} bones. A rig has from 1 to 2,000.", rig.bones.len());
        }
        for index in 0..rig.bones.len() {
            rig.world.push(rig.bones[index].placed(rig.parent_world(index), 0.0));
        }
        Ok(rig)
    }

    fn index(&self, name: &str) -> Option<usize> {
        self.bones.iter().position(|bone| bone.name == name)
    }

    fn parent(&self, index: usize) -> Option<usize> {
        self.index(self.bones[index].parent.as_ref()?).filter(|&parent| parent < index)
    }

    fn parent_world(&self, index: usize) -> DAffine2 {
        self.parent(index).map_or(DAffine2::IDENTITY, |parent| self.world[parent])
    }

    /// The attachments that any skin has for a slot.
    fn drawings(&self, slot: &Slot) -> Vec<&String> {
        let mut names: Vec<_> =
            self.skins.values().filter_map(|skin| skin.get(&slot.name)).flat_map(IndexMap::keys).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// What is wrong with the rig, and with the animations that it has.
    pub fn gate(&self, motion: Option<&Value>) -> Vec<Refusal> {
        /// The longest name that Blender keeps whole.
        const NAME_BYTES: usize = 63;
        let mut faults = Vec::new();
        for (index, Bone { name, parent, from, .. }) in self.bones.iter().enumerate() {
            if self.index(name) != Some(index) || !(1..=NAME_BYTES).contains(&name.len()) {
                faults.push(format!(
                    "Bone {index} needs a name of its own, of 1 to {NAME_BYTES} bytes, unlike '{name}'."
                ));
            }
            if let Some(parent) = parent.as_ref().filter(|_| self.parent(index).is_none()) {
                faults.push(format!("The parent of '{name}', '{parent}', is not among the bones before it."));
            }
            if from.is_some() {
                faults.push(format!(
                    "'{name}' is placed 'from' a manifest, which is not read. Give its x and y."
                ));
            }
            if !self.world[index].inverse().is_finite() && self.parent_world(index).inverse().is_finite() {
                faults.push(format!("'{name}' is scaled or sheared flat."));
            }
        }
        for (index, slot @ Slot { name, bone, attachment }) in self.slots.iter().enumerate() {
            if self.slots[..index].iter().any(|other| other.name == *name) {
                faults.push(format!("Two slots are named '{name}'."));
            }
            if self.index(bone).is_none() {
                faults.push(format!("The slot '{name}' is on '{bone}', which is no bone."));
            }
            if let Some(attachment) = attachment.as_ref().filter(|shown| !self.drawings(slot).contains(shown))
            {
                faults.push(format!("The slot '{name}' shows '{attachment}', which no skin has."));
            }
        }
        faults.extend(motion.into_iter().flat_map(|motion| self.motion_faults(motion)));
        faults.into_iter().map(|fault| refusal!("RIG_GATE_BASE", "{fault}")).collect()
    }

    /// 1 if a key turns the bone counter-clockwise, and -1 under a mirror. None if it also bends it out of shape.
    fn turn_sign(&self, index: usize) -> Option<f64> {
        let turned = self.bones[index].placed(self.parent_world(index), 45.0).matrix2
            * self.world[index].matrix2.inverse();
        [1.0, -1.0]
            .into_iter()
            .find(|sign: &f64| turned.abs_diff_eq(DMat2::from_angle((sign * 45.0).to_radians()), 1e-5))
    }

    /// The bones in their setup places, and the slots, for building an armature.
    pub fn plan(&self) -> Value {
        let bone = |(bone, world): (&Bone, &DAffine2)| {
            json!({
                "name": bone.name,
                "parent": bone.parent,
                "at": world.translation,
                "degrees": heading(world.matrix2.x_axis),
                "length": bone.length * world.matrix2.x_axis.length(),
                "inherits_turn": !matches!(bone.inherit, Inherit::OnlyTranslation | Inherit::NoRotationOrReflection),
            })
        };
        let slot = |slot: &Slot| json!({"name": slot.name, "bone": slot.bone, "shown": slot.attachment, "drawings": self.drawings(slot)});
        json!({
            "name": self.name,
            "bones": Value::from_iter(self.bones.iter().zip(&self.world).map(bone)),
            "slots": Value::from_iter(self.slots.iter().map(slot)),
        })
    }
}
