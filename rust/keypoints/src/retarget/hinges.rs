//! Elbows and knees bend one way.

use super::log::Log;
use super::targets::Segment;
use super::{Excess, Options};
use crate::map::{Bend, Chain};
use crate::numbers::{frames_text, round, runs, worst_frame, wrap};
use crate::refusal;
use serde_json::json;

/// A setup pose that bends less than this does not say which way.
const LEAST_REST_DEG: f64 = 0.5;
/// Above the noise of arithmetic, and below what a key can hold.
const STRAIGHT_DEG: f64 = 1e-6;

/// Straightens or refuses what bends the wrong way. `setup` has each bone's angle, if the rig has the bones.
pub fn judge(
    chain: &Chain,
    segments: &mut [Segment],
    setup: &[f64],
    times: &[f64],
    options: &Options,
    log: &mut Log,
) {
    for lower in 1..chain.bones.len() {
        let (name, joint) = (&chain.name, chain.points[lower]);
        let rest = setup.get(lower).map(|angle| wrap(angle - setup[lower - 1]));
        let sign = match (chain.bend, rest) {
            (Bend::Free, _) | (Bend::Rest, None) => continue,
            (Bend::Ccw, _) => 1.0,
            (Bend::Cw, _) => -1.0,
            (Bend::Rest, Some(rest)) if rest.abs() >= LEAST_REST_DEG => rest.signum(),
            (Bend::Rest, Some(_)) => {
                log.refusals.push(refusal!(
                    "MAP_BEND_SIDE",
                    "Chain '{name}' is straight at {joint} in the setup pose, so 'rest' names no side. Set 'bend' to \
                     ccw, cw or free."
                ));
                continue;
            }
        };
        let Ok([upper, lower]) = segments.get_disjoint_mut([lower - 1, lower]) else { continue };
        let bends: Vec<_> =
            lower.angles.iter().zip(&upper.angles).map(|(lower, upper)| wrap(lower - upper)).collect();
        let wrong =
            runs(bends.len(), 0, |frame| -sign * bends[frame] > options.bend_tolerance + STRAIGHT_DEG);
        let side = if sign > 0.0 { "ccw" } else { "cw" };
        let worst = |span| worst_frame(span, |frame| -sign * bends[frame]);
        if options.bends == Some(Excess::Clamp) {
            for span @ [first, last] in wrong {
                (first..=last).for_each(|frame| lower.angles[frame] -= bends[frame]);
                let (frame, rest) = (worst(span), rest.map(|rest| round(rest, 3)));
                let (t, angle) = (round(times[frame] - times[0], 6), round(bends[frame], 3));
                log.note(
                    "bends",
                    json!({"chain": name, "joint": joint, "frame": frame, "t": t, "angle": angle, "side": side, "rest": rest, "frames": span}),
                    format!("BEND {joint}, {}: {:.1}° the wrong way, straightened", frames_text(span), angle.abs()),
                );
            }
        } else if !wrong.is_empty() {
            const LISTED: usize = 6;
            let frame = worst([0, bends.len() - 1]);
            let spans: Vec<_> = wrong.iter().take(LISTED).map(|&span| frames_text(span)).collect();
            let more = if wrong.len() > LISTED { " and more" } else { "" };
            log.refusals.push(refusal!(
                "POSE_BEND_ONE_WAY",
                "Chain '{name}': {joint} may bend {side}, but bends the other way on {}{more}, by {:.1}° on frame \
                 {frame}. Use --bends clamp, or set 'bend' to free if the limb is seen from the front.",
                spans.join(", "),
                bends[frame].abs()
            ));
        }
    }
}
