//! Closest points and self-intersections against exact integer arithmetic.

use nalgebra::Vector3;

use super::voxels::mesh_of;
use super::*;

type Point = Vector3<i128>;

fn real(point: Point) -> [f64; 3] {
    point.map(|part| part as f64).into()
}

fn edges(t: &[Point; 3]) -> [[Point; 2]; 3] {
    [0, 1, 2].map(|k| [t[k], t[(k + 1) % 3]])
}

/// Each is an exact ratio of integers, rounded only at the end.
fn to_segment(p: Point, [a, b]: [Point; 2]) -> f64 {
    let (along, square) = ((p - a).dot(&(b - a)), (b - a).dot(&(b - a)));
    let length = |v: Point| (v.dot(&v) as f64).sqrt();
    match along {
        ..=0 => length(p - a),
        _ if along >= square => length(p - b),
        _ => length((p - a).cross(&(b - a))) / length(b - a),
    }
}

fn height(offset: Point, normal: Point) -> f64 {
    (offset.dot(&normal) as f64).abs() / (normal.dot(&normal) as f64).sqrt()
}

fn to_triangle(p: Point, t: &[Point; 3]) -> f64 {
    let normal = (t[1] - t[0]).cross(&(t[2] - t[0]));
    match edges(t).iter().all(|[a, b]| (b - a).cross(&(p - a)).dot(&normal) > 0) {
        true => height(p - t[0], normal),
        false => edges(t).map(|edge| to_segment(p, edge)).into_iter().fold(f64::MAX, f64::min),
    }
}

/// By every axis along which the closest features of two triangles can lie apart.
fn intersect(a: &[Point; 3], b: &[Point; 3]) -> bool {
    let all: Vec<Point> = [a, b].into_iter().flat_map(edges).map(|[from, to]| to - from).collect();
    let between: Vec<Point> = a.iter().flat_map(|p| b.map(|q| q - p)).collect();
    let across = all.iter().flat_map(|e| {
        all.iter().map(|f| e.cross(f)).chain(between.iter().map(|d| e.cross(d).cross(e)))
    });
    !across.chain(between.iter().copied()).any(|axis| {
        let [a, b] = [a, b].map(|t| t.map(|p| p.dot(&axis)));
        a.iter().max() < b.iter().min() || b.iter().max() < a.iter().min()
    })
}

fn between_triangles(a: &[Point; 3], b: &[Point; 3]) -> f64 {
    let skew = |[p, q]: [Point; 2], [r, s]: [Point; 2]| {
        let normal = (q - p).cross(&(s - r));
        let is_within =
            |edge: Point| (1..normal.dot(&normal)).contains(&(r - p).cross(&edge).dot(&normal));
        (is_within(s - r) && is_within(q - p)).then(|| height(r - p, normal))
    };
    let of_edges =
        edges(a).into_iter().flat_map(|e| edges(b).into_iter().filter_map(move |f| skew(e, f)));
    let of_corners = a.map(|p| to_triangle(p, b)).into_iter().chain(b.map(|p| to_triangle(p, a)));
    if intersect(a, b) { 0.0 } else { of_edges.chain(of_corners).fold(f64::MAX, f64::min) }
}

#[test]
fn distances_keep_their_digits_and_closest_points_lie_on_their_triangles() {
    let (rng, mut crossing) = (&mut rng(1), 0);
    for trial in 0..6000 {
        // Stretching a small lattice along one skew direction makes slivers, up to 30 million to 1.
        let stretch = Point::from_fn(|_, _| {
            rng.random_range(-1..=1) * rng.random_range(0..1 << [1, 12, 24][trial % 3])
        });
        let span = [[5, 5, 5], [5, 4, 1], [5, 2, 2], [3, 1, 1]][trial % 4];
        let mut corner = || {
            let [x, y, z] = span.map(|span| rng.random_range(0..span));
            stretch * x + Point::new(x + z, y + x, z - y)
        };
        let [a, b] = [(); 2].map(|()| [(); 3].map(|()| corner()));
        let (truth, slack) =
            (between_triangles(&a, &b), 2e-14 * (5.0 + stretch.abs().max() as f64));
        let meshes = [a, b].map(|it| mesh_of(&[it.map(real)]));
        for (found, corner) in meshes[0].closest_points(&b.map(real)).unwrap().iter().zip(b) {
            assert!((found.distance - to_triangle(corner, &a)).abs() < slack, "{a:?} {corner:?}");
        }
        // A rotation rounds the second triangle, so flush pairs become only nearly flush.
        let turn = if trial % 5 < 2 { Pose::default() } else { random_pose(rng, 0.0) };
        let turned = mesh_of(&[b.map(|it| turn.inverse().transform_point(real(it)))]);
        let found = Query::new(&meshes[0], &turned, &turn).closest();
        assert!((found.distance - truth).abs() < slack, "{a:?} {b:?}: {found:?} for {truth}");
        for (mesh, point) in meshes.iter().zip([found.on_a, found.on_b]) {
            assert!(
                mesh.closest_points(&[point]).unwrap()[0].distance < slack,
                "{a:?} {b:?}: {found:?}"
            );
        }
        crossing += usize::from(truth == 0.0);
    }
    assert!((1500..4500).contains(&crossing), "{crossing}");
}

/// Whether they still meet once a thin strip is cut off the first, along what the two share.
fn meet_elsewhere(a: &[Point; 3], b: &[Point; 3]) -> bool {
    let mut a = *a;
    a.sort_by_key(|corner| !b.contains(corner));
    let (shared, b) = (a.iter().filter(|corner| b.contains(corner)).count(), b.map(|it| it * 5000));
    let near = |from: usize, to: usize| a[from] * 4999 + a[to];
    match shared {
        0 => intersect(&a.map(|it| it * 5000), &b),
        1 => [[near(0, 1), near(1, 1), near(2, 2)], [near(0, 1), near(2, 2), near(0, 2)]]
            .iter()
            .any(|it| intersect(it, &b)),
        _ => intersect(&[near(0, 2), near(1, 2), near(2, 2)], &b),
    }
}

#[test]
fn self_intersections_are_those_of_integer_geometry() {
    let (rng, mut counts) = (&mut rng(2), [0; 2]);
    for trial in 0..40 {
        let mut corner = || {
            Point::from_fn(|k, _| rng.random_range(0..if k == 2 && trial % 2 == 0 { 1 } else { 4 }))
        };
        let mut triangles: Vec<_> = (0..30).map(|_| [corner(), corner(), corner()]).collect();
        if trial % 4 > 1 {
            // A large fan, which in half of these overlaps itself.
            let square = |k: i128| {
                [(k % 10 - 5, -5), (5, k % 10 - 5), (5 - k % 10, 5), (-5, 5 - k % 10)]
                    [k as usize / 10 % 4]
            };
            let rim = |k: i128| Point::new(square(k).0, square(k).1, 0);
            triangles.truncate(3);
            triangles.extend((0..40).map(|k| {
                [
                    Point::new(0, -1, trial % 2),
                    rim(k),
                    rim(k + 1 + i128::from(k == 39 && trial % 8 > 3)),
                ]
            }));
        }
        let counts_as_one = |at: usize| {
            let [a, b, c] = triangles[at];
            (b - a).cross(&(c - a)) != Point::zeros()
                && !triangles[..at].iter().any(|it| [a, b, c].iter().all(|p| it.contains(p)))
        };
        let all: Vec<_> = (0..triangles.len()).filter(|&at| counts_as_one(at)).collect();
        let mut truth = Vec::new();
        for (&i, &j) in
            all.iter().flat_map(|i| all.iter().map(move |j| (i, j))).filter(|(i, j)| i < j)
        {
            let meet = meet_elsewhere(&triangles[i], &triangles[j]);
            truth.extend(meet.then_some([i as u32, j as u32]));
            counts[usize::from(meet)] += 1;
        }
        let mesh = mesh_of(&triangles.iter().map(|it| it.map(real)).collect::<Vec<_>>());
        assert_eq!(mesh.self_intersections(), truth, "trial {trial}");
    }
    assert!(counts[0] > 2000 && counts[1] > 2000, "{counts:?}");
    assert!(torus(10).self_intersections().is_empty());
}
