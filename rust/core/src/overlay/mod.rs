//! The live check of one pose, as the 3D view draws it. Positions are in Blender's world.

mod arcs;
mod capsules;

use crate::contacts::Touching;
use crate::math::{least_by, rounded};
use crate::measure::anatomy::Anatomy;
use crate::measure::clearance::skin_depths;
use crate::measure::grip::{Grip, GripRules};
use crate::measure::view::GIVE_CM;
use crate::model::{Digit, Limb, Pair, Posed, Side};
use glam::Vec3;
use indexmap::IndexMap;
use serde::Serialize;

#[derive(Debug, Default)]
pub struct Overlay {
    /// The triangles that have a buried corner, the deepest last.
    pub heat: Vec<Vec3>,
    /// In cm, for each corner.
    pub heat_depths: Vec<f32>,
    /// Lines: the angles of joints that are near or past a limit, as far as they are allowed.
    pub arcs: Vec<Vec3>,
    /// Triangles: what lies past the limit.
    pub wedges: Vec<Vec3>,
    pub contacts: Vec<Vec3>,
    /// Lines.
    pub capsules: Vec<Vec3>,
    /// The angles that are past a limit, each at its wedge.
    pub angles: Vec<(Vec3, f32)>,
    pub points: Vec<(String, Vec3)>,
    /// The main figures of each arm.
    pub readouts: IndexMap<Side, Readout>,
}

#[derive(Debug, Serialize)]
pub struct Readout {
    elbow_bend_deg: Option<f64>,
    forearm_rotation_deg: Option<f64>,
    wrist_bend_deg: Option<f64>,
    /// Each rule's name, and what is wrong.
    broken: Vec<(&'static str, String)>,
    depth_cm: Option<f64>,
    holding: Option<bool>,
    touching: Option<bool>,
}

impl Overlay {
    pub fn new(posed: &Posed, with_capsules: bool) -> Self {
        let rig = posed.rig;
        let (mut overlay, mut depths, pose) = (Self::default(), None, posed.pose);
        // Depths and grips take about as long as each other.
        let grips = rayon::in_place_scope(|scope| {
            scope
                .spawn(|_| depths = rig.skin.is_measurable().then(|| skin_depths(&rig.posed(pose), GIVE_CM)));
            let rules = GripRules::for_rig(rig);
            // Probes that make no contact are not drawn, and the nearest one is found at any distance.
            let contacts_only = GripRules { hold_within_cm: 0.0, ..rules };
            let grip = |side| Grip { rules, ..Grip::measure(posed, side, &contacts_only) };
            Pair::from_fn(|side| rig.weapon.as_ref().map(|_| grip(side)))
        });
        if let Some(depths) = &depths {
            overlay.add_heat(posed, depths);
        }
        for side in posed.sides() {
            let readout = overlay.add_arm(posed, side, grips[side].as_ref(), depths.as_deref());
            overlay.readouts.insert(side, readout);
        }
        if with_capsules {
            overlay.capsules = capsules::lines(posed);
        }
        let points = rig.points.0.iter();
        overlay.points = points
            .map(|(name, point)| (name.clone(), posed.carried(point.rides).transform_point3(point.position)))
            .collect();
        overlay.into_world(posed)
    }

    fn add_heat(&mut self, posed: &Posed, depths: &[f32]) {
        let skin = &posed.rig.skin;
        let deepest =
            |triangle: &[u32; 3]| triangle.iter().map(|&at| depths[at as usize]).fold(0.0, f32::max);
        let mut buried: Vec<_> = skin.triangles.iter().filter(|triangle| deepest(triangle) > 0.0).collect();
        buried.sort_by(|a, b| deepest(a).total_cmp(&deepest(b)));
        for &point in buried.into_iter().flatten() {
            self.heat.push(posed.skinner().place(skin.vertices[point as usize]));
            self.heat_depths.push(depths[point as usize]);
        }
    }

    fn add_arm(&mut self, posed: &Posed, side: Side, grip: Option<&Grip>, depths: Option<&[f32]>) -> Readout {
        let rig = posed.rig;
        if let Some(grip) = grip {
            let palm = grip.probes.iter().filter(|probe| probe.segment.limb == Limb::Palm && probe.on_pad);
            let palm = least_by(palm, |probe| probe.gap).filter(|probe| probe.gap <= grip.rules.contact_cm);
            let digits = Digit::ALL.into_iter().filter_map(|digit| grip.digit_contact(digit));
            self.contacts.extend(digits.chain(palm).map(|probe| probe.surface_point));
        }

        let anatomy = Anatomy::judge(posed, side);
        let is_holding = grip.is_some_and(|grip| Touching::by(posed, side, grip).is_holding);
        let breaches = crate::rules::anatomy::breaches(&anatomy, rig, || is_holding);
        arcs::add(self, &posed.joints[side], anatomy.thumb_plane, &anatomy.bounded(&rig.limits), &breaches);

        let own = &rig.skin.arms[side].skin_points;
        let depth = depths.map(|all| own.iter().map(|&point| all[point as usize]).fold(0.0, f32::max));
        Readout {
            elbow_bend_deg: anatomy.arm.elbow_bend.map(|degrees| rounded(degrees, 0)),
            forearm_rotation_deg: anatomy.arm.forearm_rotation.map(|degrees| rounded(degrees, 0)),
            wrist_bend_deg: anatomy.arm.wrist_bend.map(|degrees| rounded(degrees, 0)),
            broken: breaches.iter().map(|b| (b.rule.name(), b.text(rig))).collect::<Vec<_>>(),
            depth_cm: depth.map(|depth| rounded(depth, 2)),
            holding: grip.map(|_| is_holding),
            touching: grip.map(Grip::is_touching),
        }
    }

    fn into_world(mut self, posed: &Posed) -> Self {
        let to_world = posed.rig.from_world.inverse();
        let layers =
            [&mut self.heat, &mut self.arcs, &mut self.wedges, &mut self.contacts, &mut self.capsules];
        let labelled = self.angles.iter_mut().map(|angle| &mut angle.0);
        let named = self.points.iter_mut().map(|point| &mut point.1);
        for point in layers.into_iter().flatten().chain(labelled).chain(named) {
            *point = to_world.transform_point3(*point);
        }
        self
    }
}
