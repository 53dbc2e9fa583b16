//! The two pictures of a finding, drawn with rays: a translucent view, and a section.

use std::sync::Arc;

use geometry::math::Vec3;
use geometry::math::pose::Pose;
use geometry::shape::mesh::Mesh;
use geometry::triangle::frame::normal;
use image::{Rgb, RgbImage};
use nalgebra::{Matrix3, Rotation3};

use super::rays::{Crossing, crossings};

pub(super) const SIZE: [u32; 2] = [440, 330];
/// Okabe and Ito's blue and orange, which stay distinct under colour blindness.
pub(super) const PART_COLORS: [[u8; 3]; 2] = [[86, 160, 225], [235, 170, 40]];
const OVERLAP_COLOR: [u8; 3] = [200, 20, 30];
const CONTEXT_COLOR: [u8; 3] = [175; 3];
const PAPER: [u8; 3] = [255; 3];
const INK: [u8; 3] = [30; 3];
/// The view sees through this many surfaces of each part.
const LAYERS: usize = 8;
/// A section is this many times as wide as the overlap or the gap that it shows.
const SECTION_WIDTH: f64 = 30.0;

/// Two parts in place, and what was found between them.
pub(crate) struct Subject {
    pub meshes: [Arc<Mesh>; 2],
    pub poses: [Pose; 2],
    /// What the view shows around them, in grey: the rest of a robot.
    pub context: Vec<(Arc<Mesh>, Pose)>,
    pub point: Vec3,
    /// The thickness of the overlap or the width of the gap. It is 0 if they only touch.
    pub extent: f64,
    pub is_interfering: bool,
}

/// A picture's centre, and the world's vectors for one pixel to the right and one pixel up.
struct Plane {
    center: Vec3,
    right: Vec3,
    up: Vec3,
}

impl Plane {
    fn at(&self, x: f64, y: f64) -> Vec3 {
        let [width, height] = SIZE.map(f64::from);
        self.center + self.right * (x + 0.5 - width / 2.0) + self.up * (height / 2.0 - y - 0.5)
    }
}

fn color(levels: [u8; 3]) -> Vec3 {
    levels.map(f64::from).into()
}

fn pixel(color: Vec3) -> Rgb<u8> {
    Rgb(color.map(|level| level.round() as u8).into())
}

impl Subject {
    fn center(&self, side: usize) -> Vec3 {
        self.poses[side].transform_point(self.meshes[side].center.into()).into()
    }

    fn smaller(&self) -> usize {
        usize::from(self.meshes[1].radius < self.meshes[0].radius)
    }

    /// Both parts from above and to one side, with a ring at the finding. If one is far larger, only what
    /// is around the other shows. `upright` is the rotation after which y is up.
    pub(super) fn view(&self, upright: &Matrix3<f64>) -> RgbImage {
        let camera =
            upright.transpose() * Rotation3::from_euler_angles(-0.45, 0.6, 0.0).into_inner();
        let [small, large] = [self.smaller(), 1 - self.smaller()];
        let radius = self.meshes[small].radius;
        // The box that the picture must hold, in the camera's axes and about the finding.
        let (mut low, mut high) = (Vec3::zeros(), Vec3::zeros());
        for side in [small, large] {
            let (mesh, pose) = (&self.meshes[side], &self.poses[side]);
            for &vertex in mesh.vertices().iter().step_by(mesh.vertices().len() / 20_000 + 1) {
                let seen = camera.tr_mul(&(Vec3::from(pose.transform_point(vertex)) - self.point));
                let seen = seen
                    .map(|it| it.clamp(-3.0 * radius - self.extent, 3.0 * radius + self.extent));
                (low, high) = (low.inf(&seen), high.sup(&seen));
            }
        }
        for (mesh, pose) in &self.context {
            let center =
                camera.tr_mul(&(Vec3::from(pose.transform_point(mesh.center.into())) - self.point));
            (low, high) = (
                low.inf(&center.add_scalar(-mesh.radius)),
                high.sup(&center.add_scalar(mesh.radius)),
            );
        }
        let step =
            1.08 * ((high - low).x / f64::from(SIZE[0])).max((high - low).y / f64::from(SIZE[1]));
        let middle = (low + high) / 2.0;
        let plane = Plane {
            center: self.point + camera * middle,
            right: camera.column(0) * step,
            up: camera.column(1) * step,
        };
        let origins = (0..SIZE[1]).flat_map(|y| (0..SIZE[0]).map(move |x| [x, y].map(f64::from)));
        let origins = Vec::from_iter(origins.map(|[x, y]| plane.at(x, y)));
        let ahead = -camera.column(2);
        let layers = [0, 1]
            .map(|side| crossings(&self.meshes[side], &self.poses[side], &origins, &ahead, LAYERS));
        let light = camera * Vec3::new(-0.35, 0.6, 0.72);
        let mut around = vec![None::<Crossing>; origins.len()];
        for (mesh, pose) in &self.context {
            for (nearest, found) in
                around.iter_mut().zip(crossings(mesh, pose, &origins, &ahead, 1))
            {
                *nearest = found
                    .into_iter()
                    .chain(*nearest)
                    .min_by(|a, b| a.distance.total_cmp(&b.distance));
            }
        }
        RgbImage::from_fn(SIZE[0], SIZE[1], |x, y| {
            let at = (y * SIZE[0] + x) as usize;
            let behind = around[at].map_or(color(PAPER), |it| {
                color(CONTEXT_COLOR) * (0.7 + 0.55 * it.normal.dot(&light).abs())
            });
            let shaded = self.blend([&layers[0][at], &layers[1][at]], &light, behind);
            let from_ring = ((origins[at] - self.point).cross(&ahead).norm() / step - 12.0).abs();
            pixel(shaded.lerp(&color(INK), (1.5 - from_ring).clamp(0.0, 1.0)))
        })
    }

    /// The colour seen along a ray. The smaller part is the more opaque, so that it shows inside the other.
    fn blend(&self, layers: [&[Crossing]; 2], light: &Vec3, behind: Vec3) -> Vec3 {
        let all = (0..2).flat_map(|side| layers[side].iter().map(move |it| (side, it)));
        let mut all = Vec::from_iter(all);
        all.sort_by(|a, b| a.1.distance.total_cmp(&b.1.distance));
        let (mut sum, mut left, mut is_inside) = (Vec3::zeros(), 1.0, [false; 2]);
        let mut overlap = 0.0;
        for (index, &(side, crossing)) in all.iter().enumerate() {
            let is_solid = self.meshes[side].is_closed();
            is_inside[side] = is_solid && crossing.slope < 0.0;
            let opacity = match (is_inside[side] || !is_solid, side == self.smaller()) {
                (true, true) => 0.6,
                (true, false) => 0.38,
                (false, _) => 0.14,
            };
            let brightness = 0.5 + 0.55 * crossing.normal.dot(light).abs();
            sum += color(PART_COLORS[side]) * (brightness * opacity * left);
            left *= 1.0 - opacity;
            if is_inside == [true; 2] {
                overlap +=
                    all.get(index + 1).map_or(0.0, |next| next.1.distance - crossing.distance);
            }
        }
        let redness = if self.is_interfering {
            (2.0 * overlap / self.extent.max(1e-300)).min(1.0)
        } else {
            0.0
        };
        (sum + behind * left).lerp(&color(OVERLAP_COLOR), 0.65 * redness)
    }

    /// A cut through the finding, square to the surfaces there, and its width.
    pub(super) fn section(&self) -> (RgbImage, f64) {
        let small = self.smaller();
        let (mesh, pose) = (&self.meshes[small], &self.poses[small]);
        let local = pose.inverse().transform_point(self.point.into());
        let nearest = mesh.closest_points(&[local]).ok().map(|it| mesh.triangle(it[0].triangle));
        let across = nearest.and_then(|it| normal(&it).try_normalize(0.0)).unwrap_or(Vec3::x());
        // The cut runs along the smaller part, and through its middle if it can.
        let sides = mesh.bounds().sides();
        let along = (0..3)
            .map(|k| Vec3::ith(k, sides[k] + 1e-9 * mesh.radius))
            .map(|it| it - across * across.dot(&it));
        let along =
            along.max_by(|a, b| a.norm().total_cmp(&b.norm())).unwrap_or(Vec3::y()).normalize();
        let [across, along] = [across, along].map(|it| pose.rotation * it);
        let whole = 3.0 * mesh.radius + 2.0 * self.extent;
        let width =
            if self.extent > 0.0 { (SECTION_WIDTH * self.extent).min(whole) } else { whole };
        let step = width / f64::from(SIZE[0]);
        // Into the parts a little, so that the cut does not lie in a face.
        let aside = across.cross(&along);
        let center = self.point
            + aside * (1e-2 * step).copysign(aside.dot(&(self.center(small) - self.point)));
        let plane = Plane { center, right: across * step, up: along * step };

        let starts = Vec::from_iter((0..SIZE[1]).map(|y| plane.at(-0.5, y.into())));
        let rows = [0, 1]
            .map(|side| crossings(&self.meshes[side], &self.poses[side], &starts, &across, 256));
        // A solid is where the last crossing entered it. A sheet is drawn as a line.
        let covers = |side: usize, x: u32, y: u32| {
            let (row, distance) = (&rows[side][y as usize], (f64::from(x) + 0.5) * step);
            match self.meshes[side].is_closed() {
                true => row[..row.partition_point(|it| it.distance < distance)]
                    .last()
                    .is_some_and(|it| it.slope < 0.0),
                false => row.iter().any(|it| (it.distance - distance).abs() < 1.5 * step),
            }
        };
        let region = |x, y| [0, 1].map(|side| covers(side, x, y));
        let picture = RgbImage::from_fn(SIZE[0], SIZE[1], |x, y| {
            let own = region(x, y);
            let fill = color(match own {
                [true, true] if self.is_interfering => OVERLAP_COLOR,
                [true, _] => PART_COLORS[0],
                [_, true] => PART_COLORS[1],
                _ => PAPER,
            });
            let is_edge =
                own != region(x.saturating_sub(1), y) || own != region(x, y.saturating_sub(1));
            pixel(if is_edge { fill.lerp(&color(INK), 0.6) } else { fill })
        });
        (picture, width)
    }
}
