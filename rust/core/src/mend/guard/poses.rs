//! The default checks' faults in single poses that the source does not have.

use super::{Change, FirstHands, Harm, Source};
use crate::findings::{Fault, Known, Topic, faults_at};
use crate::measure::timeline::{Grain, Moment, moments_of};
use crate::model::{Clip, Segments, Side};
use rayon::prelude::*;
use std::sync::OnceLock;

/// This many frames in a row are compared first with the same frame of the source.
const SHARED_FRAMES: usize = 4;

pub struct Poses<'a> {
    source: Source<'a>,
    watched: Segments,
    /// The source's, by frame and topic. Each is measured only once a fault of the mend has to be compared with it.
    faults: Vec<[OnceLock<Vec<Fault>>; Topic::ALL.len()]>,
}

/// A fault of the mended clip, with what tells where to look for it in the source.
struct Found {
    fault: Fault,
    topic: Topic,
    frame: usize,
    anchor: Option<usize>,
}

impl<'a> Poses<'a> {
    pub fn new(source: Source<'a>, watched: Segments) -> Self {
        let faults = source.clip.frames.iter().map(|_| Default::default()).collect();
        Self { source, watched, faults }
    }

    pub fn harms(&self, clip: &Clip, changes: &[Change]) -> Vec<Harm> {
        let is_fresh = |&frame: &usize| !changes[frame].is_known && !changes[frame].segments.is_empty();
        let fresh: Vec<usize> = (0..changes.len()).filter(is_fresh).collect();
        let (own, starts_alike) =
            (FirstHands::default(), clip.frames[0].pose.nodes == self.source.clip.frames[0].pose.nodes);
        let hands = if starts_alike { self.source.first_hands } else { &own };
        // Measured side by side now, so that no thread waits for them later.
        let is_changed = |&side: &Side| {
            fresh.iter().any(|&frame| !(changes[frame].segments & Segments::hand(side)).is_empty())
        };
        Vec::from_iter(self.source.rig.sides())
            .into_par_iter()
            .filter(is_changed)
            .for_each(|side| _ = hands.of(self.source.rig, clip, side));
        let of_frame = |frame: usize| {
            let new = self
                .found(clip, hands, frame, &changes[frame])
                .into_iter()
                .filter(|found| !self.is_old(found));
            new.map(|found| self.harm(&found))
        };
        fresh.into_par_iter().with_max_len(1).flat_map_iter(of_frame).collect()
    }

    fn found(&self, clip: &Clip, hands: &FirstHands, frame: usize, change: &Change) -> Vec<Found> {
        let (own, source) = (&clip.frames[frame].pose, &self.source.clip.frames[frame].pose);
        let mut moments = self.moments(clip, frame, change.segments);
        moments.retain(|moment| moment.grain > Grain::Frame || own.nodes != source.nodes);
        let found = |(topic, fault): (Topic, Fault)| {
            let anchor = match topic {
                Topic::HandInWeapon(side) => change.anchors[side],
                _ => None,
            };
            Found { fault, topic, frame, anchor }
        };
        // A cut that the source shows as deep nearby is old whether or not it shows now, so it is not drawn.
        let is_excused = |segments: Segments, depth: f32| {
            let nearby = ((frame + 1) / SHARED_FRAMES * SHARED_FRAMES).min(self.faults.len() - 1);
            let mut faults = self.before(nearby, Topic::of_segments(segments)).iter();
            faults.any(|old| old.on_screen && old.segments == segments && depth <= old.value + tolerance(old))
        };
        self.faults_of(clip, hands, &moments, &Topic::ALL, &is_excused).into_iter().map(found).collect()
    }

    fn moments(&self, clip: &Clip, frame: usize, segments: Segments) -> Vec<Moment> {
        let mut moments = moments_of(self.source.rig, clip, frame, Grain::finest(self.source.between_frames));
        moments.iter_mut().for_each(|moment| moment.moving = moment.moving & segments);
        moments
    }

    fn faults_of(
        &self,
        clip: &Clip,
        hands: &FirstHands,
        moments: &[Moment],
        topics: &[Topic],
        is_excused: &dyn Fn(Segments, f32) -> bool,
    ) -> Vec<(Topic, Fault)> {
        let (rig, mut faults) = (self.source.rig, Vec::new());
        for moment in moments {
            let arises = |topic: &Topic| topics.contains(topic) && topic.arises_at(moment);
            if !topics.iter().any(arises) {
                continue;
            }
            let asked = rig.sides().filter(|&side| arises(&Topic::HandInWeapon(side)));
            let hands: Vec<_> = asked.filter_map(|side| hands.of(rig, clip, side)).collect();
            let pose = clip.pose_at(moment.seconds, &rig.skeleton);
            faults.extend(faults_at(&rig.posed(&pose), moment, topics, Known { hands: &hands, is_excused }));
        }
        faults
    }

    /// The source's faults on a frame and the step after it.
    fn before(&self, frame: usize, topic: Topic) -> &[Fault] {
        self.faults[frame][topic.index()].get_or_init(|| {
            let moments = self.moments(self.source.clip, frame, self.watched);
            self.faults_of(self.source.clip, self.source.first_hands, &moments, &[topic], &|_, _| false)
                .into_iter()
                .map(|(_, fault)| fault)
                .collect()
        })
    }

    fn is_old(&self, &Found { ref fault, topic, frame, anchor }: &Found) -> bool {
        let (count, drift) =
            (self.faults.len(), self.source.drift + 2 * usize::from(fault.check == "clearance"));
        let alike =
            |frame: usize| self.before(frame, topic).iter().filter(|other| is_same_rule(fault, other));
        let near = || {
            let outward = (0..=drift).flat_map(|off| [frame.wrapping_sub(off), frame + off]).skip(1);
            let mut frames: Vec<usize> =
                anchor.into_iter().chain(outward.filter(|&other| other < count)).collect();
            // Any of them will do, so those that are already measured are asked first.
            frames.sort_by_cached_key(|&frame| self.faults[frame][topic.index()].get().is_none());
            frames.into_iter().flat_map(alike)
        };
        if fault.rule == "clipping" && fault.on_screen && !near().any(|other| other.on_screen) {
            return false;
        }
        // A fault that lasts varies from frame to frame. It is no worse while it stays within its worst.
        let lasting = || {
            let goes_on = |&frame: &usize| alike(frame).next().is_some();
            (0..frame).rev().take_while(goes_on).chain((frame..count).take_while(goes_on)).flat_map(alike)
        };
        near().any(|other| size(fault) <= size(other) + tolerance(fault))
            || near().any(|other| size(fault) <= 1.3 * size(other))
                && lasting().any(|other| size(fault) <= size(other))
    }

    fn harm(&self, &Found { ref fault, frame, .. }: &Found) -> Harm {
        let was_deeper = |side: Side| {
            self.before(frame, Topic::HandInWeapon(side)).iter().any(|other| other.value >= fault.value)
        };
        let is_slight = fault.rule == "clipping" && !fault.on_screen && fault.side.is_some_and(was_deeper);
        let frames = &self.source.clip.frames;
        let halfway =
            frames.get(frame + 1).map_or(f64::MAX, |next| frames[frame].seconds.midpoint(next.seconds));
        Harm { is_slight, ..Harm::of(fault, frame + usize::from(fault.seconds > halfway)) }
    }
}

/// A wrist's range is reported under its line while both are broken.
fn is_same_rule(fault: &Fault, other: &Fault) -> bool {
    fault.subject == other.subject
        && (fault.rule == other.rule || (fault.rule, other.rule) == ("wrist_range", "wrist_bend"))
}

fn size(fault: &Fault) -> f32 {
    match fault.rule {
        "wrist_bend" | "wrist_range" => 20.0 * fault.excess,
        _ if fault.check == "clearance" => fault.value,
        _ => (fault.value - fault.limit).abs(),
    }
}

/// How much a fault that is already there may grow by rounding.
fn tolerance(fault: &Fault) -> f32 {
    match fault.unit {
        "cm" => 0.11,
        _ => 1.01,
    }
}
