//! Checks every complete broad phase against all pairs, on AABBs chosen to be awkward.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::*;
use crate::math::Vec3;
use crate::math::aabb::Aabb;
use crate::testing::{point, rng};

fn contenders() -> Vec<(String, Box<dyn BroadPhase + Send>)> {
    let plain = BroadPhaseOptions::default();
    let mut all: Vec<_> =
        BroadPhaseKind::complete().into_iter().map(|algorithm| (algorithm, plain)).collect();
    for (layout, neighbors) in
        [(GridLayout::Coherent, 8), (GridLayout::Scattered, 8), (GridLayout::Scattered, 27)]
    {
        all.push((
            BroadPhaseKind::Grid,
            BroadPhaseOptions { grid: GridOptions { layout, neighbors }, ..plain },
        ));
    }
    let walled = BroadPhaseOptions { arena: Some(Aabb::cube([0.0; 3], 4.0)), ..plain };
    all.extend(
        [2, 5, 20].map(|octree_depth| {
            (BroadPhaseKind::Octree, BroadPhaseOptions { octree_depth, ..plain })
        }),
    );
    all.extend([1, 3].map(|octree_depth| {
        (BroadPhaseKind::Octree, BroadPhaseOptions { octree_depth, ..walled })
    }));
    all.into_iter()
        .map(|(algorithm, settings)| {
            (format!("{algorithm:?} {settings:?}"), algorithm.build(&settings))
        })
        .collect()
}

fn found(phase: &mut dyn BroadPhase, aabbs: &[Aabb]) -> (u64, Vec<Pair>) {
    let mut pairs = Vec::new();
    let candidates = overlapping_pairs(phase, aabbs, &mut pairs).unwrap();
    pairs.iter_mut().for_each(|pair| pair.sort());
    pairs.sort();
    (candidates, pairs)
}

fn truth(aabbs: &[Aabb]) -> Vec<Pair> {
    let apart = |a: &Aabb, b: &Aabb| (0..3).any(|k| a.max[k] < b.min[k] || b.max[k] < a.min[k]);
    let all = (0..aabbs.len()).flat_map(|a| (a + 1..aabbs.len()).map(move |b| [a, b]));
    all.filter(|&[a, b]| !apart(&aabbs[a], &aabbs[b])).map(|pair| pair.map(|i| i as u32)).collect()
}

/// Moves the AABBs for some frames, with bounces, jumps, arrivals and departures.
fn check(count: usize, frames: usize, speed: f64, make: impl Fn(&mut ChaCha8Rng) -> Aabb) {
    let (rng, mut contenders) = (&mut rng(count as u64), contenders());
    let (mut bodies, mut seen) = (Vec::new(), 0);
    bodies.resize_with(count, || (make(rng), point(rng, speed)));
    for frame in 0..frames {
        let aabbs: Vec<Aabb> = bodies.iter().map(|body| body.0).collect();
        let truth = truth(&aabbs);
        seen += truth.len();
        for (name, phase) in &mut contenders {
            assert!(found(phase.as_mut(), &aabbs).1 == truth, "{name} at frame {frame}");
        }
        for (aabb, velocity) in &mut bodies {
            match rng.random_range(0..300) {
                0 => *aabb = make(rng),
                1 | 2 => *velocity = -*velocity,
                _ => {
                    *aabb = Aabb::new(
                        (Vec3::from(aabb.min) + *velocity).into(),
                        (Vec3::from(aabb.max) + *velocity).into(),
                    )
                }
            }
        }
        if frame % 3 == 2 {
            let count = if frame == 29 { count / 5 } else { count - rng.random_range(0..4) };
            bodies.resize_with(count, || (make(rng), point(rng, speed)));
        }
    }
    assert!(seen > frames, "the scene has too few overlaps to prove anything: {seen}");
}

fn sized(low: Vec3, sides: Vec3) -> Aabb {
    Aabb::new(low.into(), (low + sides).into())
}

#[test]
fn equal_cubes_slow_and_fast() {
    for (count, speed) in [(40, 0.02), (500, 0.02), (400, 0.7)] {
        check(count, 45, speed, |rng| Aabb::cube(point(rng, (count as f64).cbrt()).into(), 0.5));
    }
}

#[test]
fn enough_aabbs_for_several_threads() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    pool.install(|| {
        check(5000, 5, 0.02, |rng| {
            Aabb::cube(point(rng, 12.0).into(), 0.5 + rng.random::<f64>().powi(40) * 3.0)
        })
    });
}

#[test]
fn sizes_over_six_decades_with_rods_and_planes() {
    check(600, 20, 0.01, |rng| {
        Aabb::cube(point(rng, 10.0).into(), 10f64.powf(rng.random_range(-5.0..1.0)))
    });
    check(600, 20, 0.01, |rng| {
        sized(
            point(rng, 10.0),
            point(rng, 1.0).map(|c| if c < -0.5 { 0.0 } else { 20.0 * c.powi(12) }),
        )
    });
}

#[test]
fn coincident_and_touching_aabbs_and_points_on_cell_borders() {
    for (offset, sides) in [(0.0, 1.0), (1e7, 1.0), (0.0, 0.0), (-1e15, 2.0)] {
        check(300, 12, 0.0, |rng| {
            sized(point(rng, 4.0).map(|c| c.round() + offset), Vec3::repeat(sides))
        });
    }
    check(100, 4, 0.0, |_| Aabb::default());
}

#[test]
fn gaps_that_f32_cannot_see() {
    check(400, 12, 1e-9, |rng| {
        sized(point(rng, 4.0).map(|c| c.round() + 1e7) + point(rng, 1e-8), Vec3::repeat(1.0))
    });
}

#[test]
fn clusters_in_a_huge_empty_world() {
    for far in [1e7, 1e12, 1e100] {
        check(500, 12, 0.02, |rng| {
            Aabb::cube((point(rng, 1.0).map(f64::signum) * far + point(rng, 3.0)).into(), 0.5)
        });
    }
}

#[test]
fn zero_one_and_two_aabbs() {
    for (name, mut phase) in contenders() {
        for count in [0, 1, 2, 0] {
            assert_eq!(
                found(phase.as_mut(), &vec![Aabb::default(); count]).1.len(),
                count / 2,
                "{name}"
            );
        }
    }
}

#[test]
fn the_octree_reports_each_pair_that_shares_an_octant_once() {
    let rng = &mut rng(1);
    let aabbs: Vec<_> = (0..80).map(|_| Aabb::cube(point(rng, 4.0).into(), 1.0)).collect();
    let shares = |a: &Aabb, b: &Aabb| {
        (0..3).all(|k| a.min[k].max(b.min[k]) < 0.0 || a.max[k].min(b.max[k]) >= 0.0)
    };
    let sharing = (0..80)
        .flat_map(|a| (0..a).map(move |b| (a, b)))
        .filter(|&(a, b)| shares(&aabbs[a], &aabbs[b]));
    let settings = BroadPhaseOptions {
        arena: Some(Aabb::cube([0.0; 3], 5.0)),
        ..BroadPhaseOptions::default()
    };
    assert_eq!(
        found(BroadPhaseKind::Octree.build(&settings).as_mut(), &aabbs).0,
        sharing.count() as u64
    );
}

#[test]
fn adjacent_sap_misses_a_pair_with_a_body_between_them_on_one_axis() {
    let aabbs = [[0.0; 3], [0.5; 3], [0.25, 9.0, 9.0]].map(|center| Aabb::cube(center, 0.5));
    let mut phase = BroadPhaseKind::AdjacentSap.build(&BroadPhaseOptions::default());
    assert_eq!(found(phase.as_mut(), &aabbs[..2]).1, [[0, 1]]);
    assert_eq!(found(phase.as_mut(), &aabbs).1, [[0; 2]; 0]);
}

#[test]
fn unbounded_walls_and_floors() {
    check(300, 12, 0.02, |rng| {
        let mut aabb = Aabb::cube(point(rng, 6.0).into(), 0.5);
        for k in (0..3).filter(|_| rng.random_range(0..20) == 0) {
            (aabb.min[k], aabb.max[k]) = (-1e300, 1e300);
        }
        aabb
    });
}

/// Long enough for `auto` to rebuild its list and for `bvh` to move single leaves and rebuild.
#[test]
fn a_few_moving_among_many_at_rest() {
    let (rng, mut contenders) = (
        &mut rng(2),
        [BroadPhaseKind::Auto, BroadPhaseKind::Bvh].map(|a| a.build(&BroadPhaseOptions::default())),
    );
    let mut centers: Vec<_> = (0..700).map(|_| point(rng, 6.0)).collect();
    for frame in 0..260 {
        let moving = if frame / 40 % 3 == 2 { 700 } else { 8 };
        centers[..moving].iter_mut().for_each(|center| *center += point(rng, 0.2));
        let aabbs: Vec<_> = centers[..700 - frame / 50]
            .iter()
            .map(|&center| Aabb::cube(center.into(), 0.5))
            .collect();
        let truth = truth(&aabbs);
        assert!(
            contenders.iter_mut().all(|phase| found(phase.as_mut(), &aabbs).1 == truth),
            "frame {frame}"
        );
    }
}

/// Of n(n - 1)/2 pairs, each is adjacent in a random list with chance 2/n, and in three with
/// (2/n)³.
#[test]
fn adjacent_sap_reports_about_4_over_n_pairs_of_random_aabbs() {
    let (rng, mut phase) =
        (&mut rng(3), BroadPhaseKind::AdjacentSap.build(&BroadPhaseOptions::default()));
    let mut frame =
        |_| found(phase.as_mut(), &[(); 50].map(|()| Aabb::cube(point(rng, 3.9).into(), 1.1))).0;
    let mean = (0..20_000).map(&mut frame).sum::<u64>() as f64 / 20_000.0;
    assert!((mean / (4.0 * 49.0 / 2500.0) - 1.0).abs() < 0.08, "{mean}");
}

/// From an AABB's index, its frame and a point of its own in [-1, 1]³.
type Arrangement = fn(usize, usize, Vec3) -> Aabb;

/// A cube of a loosely packed set that is enlarged by `scale`.
fn packed(at: Vec3, scale: f64) -> Aabb {
    sized(at * 16.0 * scale, Vec3::repeat(scale))
}

fn fibre(at: Vec3, axis: usize) -> Aabb {
    let mut sides = Vec3::repeat(1.0);
    sides[axis] = 1000.0;
    sized(at * 500.0 - sides / 2.0, sides)
}

fn teleported(at: Vec3, frame: usize) -> Vec3 {
    (at * (1 + 997 * frame) as f64).map(f64::fract)
}

const ARRANGEMENTS: [(&str, Arrangement); 13] = [
    ("uniform", |_, _, at| packed(at, 1.0)),
    ("nested", |i, _, at| packed(at, [1.0, 1e-4, 1e-8][i % 3])),
    ("graded", |i, _, at| packed(at.add_scalar(2.0) / 3.0, 1e-6f64.powf(i as f64 * 0.618 % 1.0))),
    ("outliers", |i, _, at| packed(if i % 50 == 0 { at * 1e7 } else { at }, 1.0)),
    ("giants", |i, _, at| sized(at * 16.0, Vec3::repeat(if i % 900 == 0 { 20.0 } else { 1.0 }))),
    ("shrinking", |_, frame, at| packed(at, 1e-3f64.powi(frame as i32 / 7))),
    ("growing", |_, frame, at| packed(at, 1.5f64.powi(frame as i32))),
    ("parallel fibres", |_, _, at| fibre(at / 4.0, 2)),
    ("mixed fibres", |i, _, at| fibre(at, i % 3)),
    ("sheets", |_, _, at| sized(at * 4000.0, Vec3::new(1e5, 1.0, 1e5))),
    ("teleporting", |_, frame, at| packed(teleported(at, frame), 1.0)),
    ("some teleporting", |i, frame, at| {
        packed(teleported(at, frame * usize::from(i % 12 == 0)), 1.0)
    }),
    ("falling through itself", |i, frame, at| {
        let shift = Vec3::x() * (frame * (i % 2)) as f64 * 10.0;
        packed(at + shift, if i % 2 == 0 { 1.0 } else { 1e-4 })
    }),
];

/// Enough AABBs for `auto` to spread its rebuilds over frames.
const MANY: usize = 4500;

/// Frames in which every `one_in`th AABB drifts. Their number changes now and then.
fn arranged(arrangement: Arrangement, frames: usize, one_in: usize) -> Vec<Vec<Aabb>> {
    let rng = &mut rng(4);
    let bodies: Vec<_> = (0..MANY).map(|_| (point(rng, 1.0), point(rng, 1e-3))).collect();
    let frame = |frame: usize| {
        let bodies = bodies[..MANY - [0, 40, 10][frame / 9 % 3]].iter().enumerate();
        // Late in the run, some of those at rest start to move.
        let time = |i: usize| match i % one_in {
            0 => frame,
            _ if i.is_multiple_of(101) => frame.saturating_sub(45),
            _ => 0,
        };
        bodies.map(|(i, (at, step))| arrangement(i, frame, at + step * time(i) as f64)).collect()
    };
    (0..frames).map(frame).collect()
}

#[test]
fn awkward_arrangements_are_exact_and_take_linear_memory() {
    for (name, arrangement) in ARRANGEMENTS {
        let mut phases = [BroadPhaseKind::Auto, BroadPhaseKind::Bvh]
            .map(|it| it.build(&BroadPhaseOptions::default()));
        let mut most = 0;
        for (frame, aabbs) in arranged(arrangement, 18, 1).iter().enumerate() {
            let truth = truth(aabbs);
            most = most.max(truth.len());
            for phase in &mut phases {
                let (candidates, pairs) = found(phase.as_mut(), aabbs);
                assert!(pairs == truth, "{name} at frame {frame}");
                assert!(candidates as usize <= 4 * MANY + 8 * most, "{name}: {candidates}");
                let bytes = phase.memory_bytes().unwrap();
                assert!(bytes <= 700 * MANY + 200 * most, "{name}: {bytes} bytes");
            }
            assert!(frame < 17 || most > 100, "{name} has too few overlaps to prove anything");
        }
    }
}

#[test]
fn auto_is_exact_through_spread_rebuilds_sleep_and_waking_on_any_number_of_threads() {
    for one_in in [1, 3, 40, MANY] {
        let frames = arranged(ARRANGEMENTS[4].1, 70, one_in);
        let truths: Vec<_> = frames.iter().map(|aabbs| truth(aabbs)).collect();
        for threads in [1, 3] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let mut auto = BroadPhaseKind::Auto.build(&BroadPhaseOptions::default());
            for (frame, (aabbs, truth)) in frames.iter().zip(&truths).enumerate() {
                let pairs = pool.install(|| found(auto.as_mut(), aabbs).1);
                assert!(pairs == *truth, "one in {one_in} moving, frame {frame}");
            }
        }
    }
}

#[test]
fn every_broad_phase_gives_up_a_frame_when_told_to_stop() {
    let (aabbs, stop) = (vec![Aabb::default(); 1000], std::sync::atomic::AtomicBool::new(true));
    for (name, mut phase) in contenders() {
        let mut pairs = Vec::new();
        overlapping_pairs_until(phase.as_mut(), &aabbs, Stop(&stop), &mut pairs).unwrap();
        assert!(pairs.len() < 1000, "{name} found {} of 499,500 pairs", pairs.len());
    }
}
