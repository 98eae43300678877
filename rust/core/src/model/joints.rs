//! One arm's joints in a pose.

use super::{Digit, Limb, Side};
use crate::math::unit;
use glam::{Affine3A, Vec3};

#[derive(Debug, Clone, Copy)]
pub struct DigitJoints {
    pub digit: Digit,
    /// The joints, then the tip. With fewer than three bones the tip is repeated.
    pub points: [Vec3; 4],
    pub bones: usize,
}

impl DigitJoints {
    pub fn direction(&self, bone: usize) -> Vec3 {
        unit(self.points[bone + 1] - self.points[bone])
    }

    pub fn tip(&self) -> Vec3 {
        self.points[3]
    }
}

/// A joint that the arm lacks lies on the next one down.
#[derive(Debug, Clone, Copy)]
pub struct Joints {
    pub side: Side,
    pub shoulder: Vec3,
    pub elbow: Vec3,
    pub wrist: Vec3,
    /// The knuckle nearest the thumb, the middle one, and the one furthest from it.
    pub knuckles: [Vec3; 3],
    pub digits: [Option<DigitJoints>; 5],
    /// The topmost limb that the arm has.
    pub top: Limb,
    /// The hand has a bone of its own under a forearm's, so the wrist can bend.
    pub has_wrist: bool,
    /// It is known which side of the hand is the palm.
    pub has_palm_side: bool,
}

impl Joints {
    /// The same arm with its hand moved rigidly. Shoulder and elbow stay.
    pub fn with_hand_moved(mut self, motion: Affine3A) -> Self {
        let digits = self.digits.iter_mut().flatten().flat_map(|digit| &mut digit.points);
        for point in digits.chain(&mut self.knuckles).chain([&mut self.wrist]) {
            *point = motion.transform_point3(*point);
        }
        self
    }

    pub fn digits(&self) -> impl DoubleEndedIterator<Item = &DigitJoints> {
        self.digits.iter().flatten()
    }

    /// The wrist, the middle knuckle, and each digit's joints and tip.
    pub fn of_hand(&self) -> impl Iterator<Item = Vec3> {
        self.digits().flat_map(|digit| digit.points).chain([self.wrist, self.middle_knuckle()])
    }

    pub fn fingers(&self) -> impl DoubleEndedIterator<Item = &DigitJoints> {
        self.digits[1..].iter().flatten()
    }

    /// The knuckles of the fingers nearest to and furthest from the thumb.
    pub fn outer_knuckles(&self) -> [Vec3; 2] {
        [self.knuckles[0], self.knuckles[2]]
    }

    pub fn middle_knuckle(&self) -> Vec3 {
        self.knuckles[1]
    }

    pub fn palm_centre(&self) -> Vec3 {
        self.wrist.midpoint(self.middle_knuckle())
    }

    pub fn forearm_direction(&self) -> Vec3 {
        unit(self.wrist - self.elbow)
    }

    pub fn hand_direction(&self) -> Vec3 {
        unit(self.middle_knuckle() - self.wrist)
    }

    /// Along the knuckles, toward the thumb's side.
    pub fn across(&self) -> Vec3 {
        let [index, pinky] = self.outer_knuckles();
        unit(index - pinky)
    }

    /// Out of the palm.
    pub fn palm_normal(&self) -> Vec3 {
        unit(self.across().cross(self.hand_direction())) * self.side.sign()
    }

    /// The middle of what a closed hand encloses.
    pub fn hollow(&self) -> Vec3 {
        let closed = self.fingers().filter(|finger| finger.bones > 1).map(|f| f.points[0].midpoint(f.tip()));
        let before_palm = if self.has_palm_side { 0.3 } else { 0.0 };
        let usual = self.wrist.lerp(self.middle_knuckle(), 0.85)
            + self.palm_normal() * before_palm * self.wrist.distance(self.middle_knuckle());
        crate::math::mean(closed).map_or(usual, |closed| closed.midpoint(usual))
    }

    /// Out of the side of a hand segment that grips.
    pub fn pad_normal(&self, [from, to]: [Vec3; 2]) -> Vec3 {
        unit(self.across().cross(to - from)) * self.side.sign()
    }

    /// The ends of a segment, if this arm has it.
    pub fn axis(&self, limb: Limb) -> Option<[Vec3; 2]> {
        match limb {
            _ if limb < self.top => None,
            Limb::UpperArm => Some([self.shoulder, self.elbow]),
            Limb::Forearm => Some([self.elbow, self.wrist]),
            Limb::Palm => Some([self.wrist, self.middle_knuckle()]),
            Limb::Phalanx(digit, bone) => {
                let (digit, bone) = (self.digits[digit as usize].as_ref()?, usize::from(bone));
                (bone < digit.bones).then(|| [digit.points[bone], digit.points[bone + 1]])
            }
        }
    }
}
