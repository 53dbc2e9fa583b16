//! Seeded poses of one mesh against another.

use collision_lab::{Mesh, Pose, Query, Relation};
use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::Outcome;

/// The centre of a mesh's AABB, and half its diagonal.
pub fn sphere(mesh: &Mesh) -> ([f64; 3], f64) {
    let bounds = mesh.bounds();
    let diagonal = (0..3).map(|k| (bounds.max[k] - bounds.min[k]).powi(2)).sum::<f64>().sqrt();
    ([0, 1, 2].map(|k| (bounds.min[k] + bounds.max[k]) / 2.0), diagonal / 2.0)
}

/// Uniformly distributed, on a sphere of any dimension.
fn direction<const N: usize>(rng: &mut ChaCha8Rng) -> [f64; N] {
    loop {
        let point = [(); N].map(|()| rng.random_range(-1.0..1.0f64));
        let length = point.iter().map(|part| part * part).sum::<f64>().sqrt();
        if (0.1..1.0).contains(&length) {
            return point.map(|part| part / length);
        }
    }
}

/// Rotates `b` about its centre, and puts that at `place`.
fn centred(b: &Mesh, place: [f64; 3], rotation: [f64; 4]) -> Outcome<Pose> {
    Ok(Pose::new(place, rotation)? * Pose::from_position(sphere(b).0)?.inverse())
}

/// Every other pose is anywhere within the sum of the radii. The rest are within 1% of the smaller
/// radius of first contact, along a line from afar to one of `a`'s vertices.
pub fn mixed(a: &Mesh, b: &Mesh, count: usize, rng: &mut ChaCha8Rng) -> Outcome<Vec<Pose>> {
    let ((center, radius_a), (_, radius_b)) = (sphere(a), sphere(b));
    let (mut query, mut poses) = (Query::new(a, b, &Pose::default()), Vec::new());
    let (span, near) = (radius_a + radius_b, 0.01 * radius_a.min(radius_b));
    while poses.len() < count {
        let (way, rotation) = (direction::<3>(rng), direction(rng));
        let along = |from: [f64; 3], length: f64| [0, 1, 2].map(|k| from[k] + way[k] * length);
        if poses.len() % 2 == 0 {
            poses.push(centred(b, along(center, rng.random_range(0.0..span)), rotation)?);
            continue;
        }
        // One vertex of each meets at length 0, so the approach is sure to end in contact.
        let [on_a, on_b] = [a, b].map(|it| it.vertices()[rng.random_range(0..it.vertices().len())]);
        let to_origin = Pose::from_position(on_b)?.inverse();
        let at =
            |length| -> Outcome<Pose> { Ok(Pose::new(along(on_a, length), rotation)? * to_origin) };
        let mut length = 2.0 * span;
        loop {
            query.set_pose(&at(length)?);
            let gap = query.closest().distance;
            length -= gap;
            if gap < 0.1 * near {
                break;
            }
        }
        poses.push(at(length + rng.random_range(-near..near))?);
    }
    Ok(poses)
}

/// `b` circles `a` without touching it, and turns as it goes. From one pose to the next, its centre
/// moves by `pace` percent of the smaller radius, and the turn moves its rim by as much again.
pub fn path(
    a: &Mesh,
    b: &Mesh,
    count: usize,
    pace: f64,
    rng: &mut ChaCha8Rng,
) -> Outcome<Vec<Pose>> {
    let ((center, radius_a), (_, radius_b)) = (sphere(a), sphere(b));
    let mut query = Query::new(a, b, &Pose::default());
    let (start, axis) = (Pose::new([0.0; 3], direction(rng))?, direction::<3>(rng));
    let (mut orbit, mut clear) = (1.1 * (radius_a + radius_b), Vec::new());
    // The orbit shrinks until the next would touch.
    loop {
        let at = |step: usize| -> Outcome<Pose> {
            let (sine, cosine) =
                (step as f64 * pace / 100.0 * radius_a.min(radius_b) / orbit).sin_cos();
            let offset = start.transform_point([orbit * cosine, orbit * sine, 0.0]);
            let (sine, cosine) =
                (step as f64 * pace / 200.0 * (radius_a / radius_b).min(1.0)).sin_cos();
            let rotation = [axis[0] * sine, axis[1] * sine, axis[2] * sine, cosine];
            centred(b, [0, 1, 2].map(|k| center[k] + offset[k]), rotation)
        };
        let poses = (0..count).map(at).collect::<Outcome<Vec<_>>>()?;
        let touches = poses.iter().any(|pose| {
            query.set_pose(pose);
            query.relation() != Relation::Apart
        });
        if touches || orbit < 0.2 * (radius_a + radius_b) {
            return Ok(clear);
        }
        (clear, orbit) = (poses, 0.95 * orbit);
    }
}
