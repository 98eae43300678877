//! How long one of the scene's units is.

use crate::model::Guesses;

/// Centimetres to the unit, given the length from shoulder to wrist.
pub fn guess(reach_units: f32, scene_cm_per_unit: f32, guessed: &mut Guesses) -> f32 {
    const TYPICAL_REACH_CM: f32 = 56.0;
    let units =
        [(scene_cm_per_unit, "the scene's unit"), (100.0, "metres"), (1.0, "centimetres"), (2.54, "inches")];
    let usual = units.into_iter().find(|(cm, _)| (40.0..=80.0).contains(&(reach_units * cm)));
    let (cm, unit) = usual.unwrap_or((TYPICAL_REACH_CM / reach_units, "no usual unit"));
    guessed.note(
        "cm_per_unit",
        format!("{cm:.4} ({unit}), which makes shoulder to wrist {:.1} cm", reach_units * cm),
    );
    cm
}
