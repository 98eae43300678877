//! Both hands on a clip's first frame. Most frames have the same holds, and need not be measured again.

use crate::measure::clearance::Remembered;
use crate::measure::view::GIVE_CM;
use crate::model::{Clip, Pair, Rig, Side};
use std::sync::OnceLock;

#[derive(Default)]
pub struct FirstHands(Pair<OnceLock<Remembered>>);

impl FirstHands {
    /// Measures the hand on first use, if it has skin.
    pub fn of(&self, rig: &Rig, clip: &Clip, side: Side) -> Option<&Remembered> {
        let measure = || Remembered::new(&rig.posed(&clip.frames[0].pose), side, GIVE_CM);
        (rig.skin.is_measurable() && rig.shows_arm(&clip.frames[0].pose, side))
            .then(|| self.0[side].get_or_init(measure))
    }
}
