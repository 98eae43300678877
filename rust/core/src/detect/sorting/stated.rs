//! The meshes that the set-up names.

use crate::detect::Setup;
use crate::error::refuse;
use crate::model::{Meshes, Names};
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub enum Kind {
    Skin,
    Weapon,
    Neither,
}

/// What becomes of one mesh's triangles: those that move as the body does, and the others.
pub struct Kinds {
    pub of_worn: Kind,
    pub of_loose: Kind,
}

/// Mesh indices. `None` leaves the choice to the finder.
pub struct StatedMeshes {
    arms: Option<Vec<usize>>,
    weapon: Option<Vec<usize>>,
}

impl StatedMeshes {
    pub fn new(meshes: &Meshes, setup: &Setup) -> Result<Self> {
        Ok(Self {
            arms: indices(meshes, "arms_meshes", setup.arms_meshes.as_ref())?,
            weapon: indices(meshes, "weapon_meshes", setup.weapon_meshes.as_ref())?,
        })
    }

    pub fn lists(&self, mesh: usize) -> bool {
        self.arms.iter().chain(&self.weapon).any(|listed| listed.contains(&mesh))
    }

    /// A named mesh goes whole to its list, unless arms and weapon are joined in it.
    pub fn kinds(&self, mesh: usize, is_partly_worn: bool, has_fingers: bool) -> Kinds {
        use Kind::{Neither, Skin, Weapon};
        let says = |stated: &Option<Vec<usize>>| stated.as_ref().map(|listed| listed.contains(&mesh));
        let (of_worn, of_loose) = match (says(&self.arms), says(&self.weapon)) {
            (None, None) | (Some(true), Some(true)) => (Skin, Weapon),
            (Some(true), None) if is_partly_worn => (Skin, Weapon),
            (None, Some(true)) if has_fingers => (Skin, Weapon),
            (Some(true), _) => (Skin, Skin),
            (_, Some(true)) => (Weapon, Weapon),
            (None, Some(false)) => (Skin, Neither),
            (Some(false), None) => (Neither, Weapon),
            (Some(false), Some(false)) => (Neither, Neither),
        };
        Kinds { of_worn, of_loose }
    }
}

fn indices(meshes: &Meshes, key: &str, names: Option<&Names>) -> Result<Option<Vec<usize>>> {
    let list = &meshes.list;
    let index = |name: &String| match list.iter().position(|mesh| mesh.info.name == *name) {
        None => {
            Err(Error::unknown(&format!("mesh in '{key}'"), name, list.iter().map(|mesh| &mesh.info.name)))
        }
        Some(index) if list[index].triangles.is_empty() => {
            refuse!("The mesh '{name}' in '{key}' has no faces.")
        }
        Some(index) => Ok(index),
    };
    names.map(|names| names.0.iter().map(index).collect()).transpose()
}
