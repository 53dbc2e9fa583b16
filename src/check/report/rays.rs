//! Every place at which rays pass through a mesh.

use geometry::math::Vec3;
use geometry::math::pose::Pose;
use geometry::query::ray::Ray;
use geometry::shape::mesh::Mesh;
use geometry::triangle::frame::normal;

#[derive(Clone, Copy)]
pub(super) struct Crossing {
    /// Along the ray, from its origin. It is negative behind that.
    pub distance: f64,
    /// The cosine between the ray and the surface's outward normal, so it is negative on entering.
    pub slope: f64,
    /// In world axes.
    pub normal: Vec3,
}

/// For the whole line through each origin, up to `most` crossings in order. `direction` is a unit vector.
pub(super) fn crossings(
    mesh: &Mesh,
    pose: &Pose,
    origins: &[Vec3],
    direction: &Vec3,
    most: usize,
) -> Vec<Vec<Crossing>> {
    let mesh = mesh.is_closed().then(|| mesh.boundary()).flatten().unwrap_or(mesh);
    let (back, along) = (pose.rotation.inverse(), pose.rotation.inverse() * direction);
    let local = |line: usize| back * (origins[line] - pose.position);
    let start = |line: usize| {
        let to_center = mesh.center - local(line);
        let is_near = to_center.cross(&along).norm() <= mesh.radius;
        is_near.then(|| (line, to_center.dot(&along) - 1.01 * mesh.radius))
    };
    let mut open = Vec::from_iter((0..origins.len()).filter_map(start));
    let mut found = vec![Vec::new(); origins.len()];
    for _ in 0..most {
        let ray = |&(line, from): &(usize, f64)| {
            Ray::new((local(line) + along * from).into(), along.into())
        };
        let Ok(rays) = open.iter().map(ray).collect::<Result<Vec<_>, _>>() else { break };
        let advance = |((line, from), hit): ((usize, f64), Option<geometry::SurfacePoint>)| {
            let (face, distance) = hit.map(|hit| (hit.triangle, from + hit.distance))?;
            let outward = normal(&mesh.outward_corners(face).map(|at| mesh.vertices[at as usize]))
                .normalize();
            found[line].push(Crossing {
                distance,
                slope: outward.dot(&along),
                normal: pose.rotation * outward,
            });
            Some((line, distance + 1e-9 * mesh.radius_about_origin))
        };
        open = open.into_iter().zip(mesh.cast_rays(&rays)).filter_map(advance).collect();
    }
    found
}
