//! Times an edit and a local question among 1,000 to 100,000 static cubes, on one thread.
//!
//! An argument selects the rows whose names contain it.

use std::hint::black_box;
use std::time::Instant;

use collision_lab_geometry::{
    Against, CollisionWorld, Continuous, Error, Filter, Handle, Mesh, Object, Pose, Ray,
};
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

const COUNTS: [usize; 3] = [1_000, 10_000, 100_000];
const SECONDS: f64 = 0.4;

/// Unit cubes, 3 apart, and one that moves.
struct Lattice {
    world: CollisionWorld,
    cube: Object,
    obstacles: Vec<Handle>,
    mover: Handle,
    side: usize,
    rng: ChaCha8Rng,
}

impl Lattice {
    fn new(count: usize) -> Result<Self, Error> {
        let corners =
            Vec::from_iter((0..8).map(|i| [0, 1, 2].map(|k| f64::from(i >> k & 1) - 0.5)));
        let quads =
            [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
        let faces = quads.map(|[a, b, c, d]| [[a, b, c], [a, c, d]]);
        let cube = Object::new(Mesh::new(&corners, faces.as_flattened())?);
        let mut world = CollisionWorld::new();
        let mover = world.add(cube.clone())?;
        let obstacles = (0..count).map(|_| world.add(cube.clone().with_static(true)));
        let obstacles = obstacles.collect::<Result<_, _>>()?;
        let side = (count as f64).cbrt().ceil() as usize;
        let mut lattice =
            Self { world, cube, obstacles, mover, side, rng: ChaCha8Rng::seed_from_u64(1) };
        lattice.arrange()?;
        lattice.cast_ray()?;
        lattice.shuffle()?;
        Ok(lattice)
    }

    /// Puts each obstacle within 0.1 of its lattice point.
    fn arrange(&mut self) -> Result<(), Error> {
        for (at, &obstacle) in self.obstacles.iter().enumerate() {
            let cell = [at % self.side, at / self.side % self.side, at / self.side / self.side];
            let position = cell.map(|it| 3.0 * it as f64 + self.rng.random_range(-0.1..0.1));
            self.world.set_pose(obstacle, Pose::from_position(position)?)?;
        }
        Ok(())
    }

    fn shuffle(&mut self) -> Result<(), Error> {
        self.obstacles.shuffle(&mut self.rng);
        self.arrange()
    }

    fn random_pose(&mut self) -> Result<Pose, Error> {
        Pose::from_position(
            [(); 3].map(|()| self.rng.random_range(0.0..3.0 * (self.side - 2) as f64)),
        )
    }

    /// Teleports the mover, and returns a pose near its new one.
    fn teleport(&mut self) -> Result<Pose, Error> {
        let pose = self.random_pose()?;
        self.world.set_pose(self.mover, pose)?;
        Pose::from_position(pose.position().map(|it| it + 1.0))
    }

    fn cast_ray(&mut self) -> Result<(), Error> {
        let ray = Ray::new(self.random_pose()?.position(), [0.8, 0.5, 0.3])?;
        black_box(self.world.cast_rays(&[ray.with_max_distance(10.0)], Filter::default()));
        Ok(())
    }
}

type Work = fn(&mut Lattice) -> Result<(), Error>;

const ROWS: [(&str, Work); 7] = [
    ("`set_pose`, `nearest`", |it| {
        it.teleport()?;
        it.world.nearest(Against::Itself).map(drop)
    }),
    ("`set_pose`, `contacts`", |it| {
        it.teleport()?;
        it.world.contacts(Against::Itself).map(drop)
    }),
    ("`set_pose`, `impacts`", |it| {
        let end = it.teleport()?;
        it.world.impacts(&[it.mover], &[end], Against::Itself, Continuous::default()).map(drop)
    }),
    ("`set_pose`, `contacts` of a batch of 8", |it| {
        let poses = [it.teleport()?; 8];
        it.world.batch(&[it.mover], &poses)?.contacts(Against::Itself).map(drop)
    }),
    ("`add`, a ray, `remove`", |it| {
        let pose = it.random_pose()?;
        let added = it.world.add(it.cube.clone().with_pose(pose).with_static(true))?;
        it.cast_ray()?;
        it.world.remove(added).map(drop)
    }),
    ("Move all a little, a ray", |it| it.arrange().and_then(|()| it.cast_ray())),
    ("Move all anywhere, a ray", |it| it.shuffle().and_then(|()| it.cast_ray())),
];

fn main() -> Result<(), Error> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().expect("a thread starts");
    let wanted = std::env::args().nth(1).unwrap_or_default();
    println!("Microseconds among {COUNTS:?} objects");
    for (name, work) in ROWS.into_iter().filter(|row| row.0.contains(&wanted)) {
        print!("{name:40}");
        for count in COUNTS {
            print!("{:12.1}", pool.install(|| microseconds(&mut Lattice::new(count)?, work))?);
        }
        println!();
    }
    Ok(())
}

fn microseconds(lattice: &mut Lattice, work: Work) -> Result<f64, Error> {
    work(lattice)?;
    let (start, mut runs) = (Instant::now(), 0.0);
    while start.elapsed().as_secs_f64() < SECONDS {
        work(lattice)?;
        runs += 1.0;
    }
    Ok(1e6 * start.elapsed().as_secs_f64() / runs)
}
