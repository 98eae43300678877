//! What rules are given to look at: a clip, and one moment of it.

use crate::contacts::{ClipEnds, Touching, Track};
use crate::measure::timeline::Moment;
use crate::measure::view::Picture;
use crate::model::{Clip, Pose, Posed, Rig, Segments, Side};
use glam::Vec3;

pub struct Survey<'a> {
    pub rig: &'a Rig,
    pub clip: &'a Clip,
    pub track: Track,
    /// The set's other clips.
    pub others: &'a [ClipEnds],
    pub between_frames: bool,
    /// It is asked only what faults there are, so a joint or a hand counts as unseen without being drawn.
    pub is_blind: bool,
}

impl<'a> Survey<'a> {
    pub fn new(rig: &'a Rig, clip: &'a Clip, others: &'a [ClipEnds], between_frames: bool) -> Self {
        Self { rig, clip, track: Track::new(rig, clip), others, between_frames, is_blind: false }
    }

    pub fn posed(&self, frame: usize) -> Posed<'a> {
        self.rig.posed(&self.clip.frames[frame].pose)
    }

    pub fn touching(&self, side: Side, frame: usize) -> Touching {
        Touching::of(&self.posed(frame), side)
    }

    /// The first and last poses of the clips that show how the set is posed.
    pub fn witnessed_ends(&self) -> impl Iterator<Item = &'a Pose> + use<'a> {
        self.others.iter().filter(|other| other.is_witness).flat_map(|other| &other.poses)
    }

    pub fn is_alone(&self) -> bool {
        self.witnessed_ends().next().is_none()
    }

    pub fn inspect<T>(&self, frame: usize, look: impl FnOnce(&Inspection) -> T) -> T {
        let moment = Moment { seconds: self.clip.frames[frame].seconds, frame, ..Moment::STILL };
        look(&Inspection::new(self, &self.posed(frame), &moment))
    }
}

pub struct Inspection<'a, 'rig> {
    /// A frame needs none.
    pub survey: Option<&'a Survey<'a>>,
    pub posed: &'a Posed<'rig>,
    pub moment: &'a Moment,
    /// The other segments' clipping is known from an earlier version of the clip.
    pub changed: Segments,
}

impl<'a, 'rig> Inspection<'a, 'rig> {
    pub fn new(survey: &'a Survey<'a>, posed: &'a Posed<'rig>, moment: &'a Moment) -> Self {
        Self { survey: Some(survey), posed, moment, changed: Segments::ALL }
    }

    /// Those of some points that are in view, and at most `behind_cm` behind what the eye sees there.
    pub fn shown(&self, points: impl IntoIterator<Item = Vec3>, behind_cm: f32) -> Vec<Vec3> {
        let Some((points, picture)) = self.framed(points) else { return Vec::new() };
        points.into_iter().filter(|&point| picture.shows(point, behind_cm)).collect()
    }

    pub fn shows(&self, point: Vec3, behind_cm: f32) -> bool {
        !self.shown([point], behind_cm).is_empty()
    }

    fn framed(&self, points: impl IntoIterator<Item = Vec3>) -> Option<(Vec<Vec3>, Picture<'a, 'rig>)> {
        let eye = self.posed.eye();
        let points = Vec::from_iter(points.into_iter().filter(|&point| eye.frames(point)));
        let picture = Picture::round(self.posed, points.iter().copied())?;
        Some((points, picture))
    }

    /// The first of these points over which the eye sees the skin of one of these segments.
    pub fn first_seen(&self, points: impl IntoIterator<Item = Vec3>, segments: Segments) -> Option<Vec3> {
        if self.survey.is_some_and(|survey| survey.is_blind) {
            return None;
        }
        let (points, picture) = self.framed(points)?;
        let has_skin = self.posed.rig.skin.is_measurable();
        let is_seen = |&point: &Vec3| {
            if has_skin { picture.shows_over(point, segments) } else { picture.shows(point, 0.0) }
        };
        points.into_iter().find(is_seen)
    }

    /// A place on a hand that the eye sees.
    pub fn seen_of_hand(&self, side: Side) -> Option<Vec3> {
        let hand = self.posed.joints.get(side).filter(|_| self.posed.shown.0[side])?;
        let points = [hand.palm_centre()].into_iter().chain(hand.knuckles).chain(hand.of_hand());
        self.first_seen(points, Segments::hand(side))
    }
}
