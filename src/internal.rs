//! Ways in for this package's own program and benchmarks. Any release may change them.

use std::io::{self, Write};

use crate::boids::rules::{Boid, Rules};
use crate::broad_phase::{Algorithm, Pair, Settings, overlapping_pairs};
pub use crate::cli::main;
use crate::error::{Error, Result};
use crate::mesh::Mesh;
use crate::named::Named;
use crate::narrow_phase::{Brute, MeshPair, Placed, Relation, StockMesh, TestCounts, Tuned};
use crate::rigid::{Body, Rigid, Shape};
use crate::simd::dispatch;
use crate::{Aabb, BroadPhase, Pose, Scene, World};

/// The name of the instruction set in use.
pub fn simd_level() -> Result<&'static str> {
    Ok(crate::simd::chosen()?.0)
}

/// Each particle's or boid's position and velocity, by id.
pub fn motes(world: &World) -> Vec<[[f64; 3]; 2]> {
    let motes = crate::mote::by_id(world.motes());
    motes.iter().map(|mote| [mote.position.into(), mote.velocity.into()]).collect()
}

/// The mean and the worst overlap of particles, as shares of their diameter.
pub fn overlap(centres: &[[f64; 3]], diameter: f64) -> [f64; 2] {
    let found =
        crate::particles::overlap::measure(centres.len(), diameter, |index| centres[index].into());
    [found.mean, found.worst]
}

struct Query {
    bodies: [u32; 2],
    poses: [(nalgebra::UnitQuaternion<f64>, crate::mesh::Point); 2],
}

/// The narrow-phase queries of a running scene: each pair whose bounding spheres overlapped.
pub struct Replay {
    shapes: Vec<Shape>,
    bodies: Vec<Body>,
    stock: Vec<StockMesh>,
    queries: Vec<Query>,
}

impl Replay {
    pub fn record(scene: &Scene) -> Result<Self> {
        let (mut world, mut queries) = (World::new(scene)?, Vec::new());
        for _ in 0..scene.steps() {
            world.step_watched(|rigid| {
                for (i, a) in rigid.bodies.iter().enumerate() {
                    let later = rigid.bodies.iter().enumerate().skip(i + 1);
                    queries.extend(later.filter(|(_, b)| a.spheres_overlap(b)).map(|(j, b)| {
                        Query {
                            bodies: [i as u32, j as u32],
                            poses: [a, b].map(|body| (body.orientation, body.position)),
                        }
                    }));
                }
                Ok(())
            })?;
        }
        let Rigid { shapes, bodies, .. } = Rigid::new(scene)?;
        let stock = bodies
            .iter()
            .map(|b| StockMesh::new(&shapes[b.shape as usize].mesh, b.scale))
            .collect();
        Ok(Self { shapes, bodies, stock, queries })
    }

    #[inline]
    fn placed(&self, query: &Query) -> [Placed<'_>; 2] {
        [0, 1].map(|k| {
            let (rotation, position) = query.poses[k];
            Placed {
                rotation,
                position,
                ..self.bodies[query.bodies[k] as usize].placed(&self.shapes)
            }
        })
    }

    /// Whether each query is a contact, by the `mesh` narrow phase.
    pub fn mesh(&self) -> Vec<bool> {
        let counts = &mut TestCounts::default();
        Tuned::with(|tuned| {
            let placed = self.queries.iter().map(|query| self.placed(query));
            placed
                .map(|[a, b]| tuned.relation(&MeshPair::new(&a, &b), counts) != Relation::Apart)
                .collect()
        })
    }

    /// The same by parry's stock query.
    pub fn parry(&self) -> Vec<bool> {
        let answer = |query: &Query| {
            let ([a, b], [i, j]) = (self.placed(query), query.bodies);
            self.stock[i as usize].touches(&a, &self.stock[j as usize], &b)
        };
        self.queries.iter().map(answer).collect()
    }

    /// One query by brute force.
    pub fn brute(&self, query: usize) -> bool {
        let [a, b] = self.placed(&self.queries[query]);
        Brute::default().relation(&MeshPair::new(&a, &b), &mut TestCounts::default())
            != Relation::Apart
    }

    /// Writes the meshes and queries as text, in the form that `benches/peers/fcl.cpp` describes.
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let meshes: Vec<_> = self
            .bodies
            .iter()
            .map(|body| (&self.shapes[body.shape as usize].mesh, body.scale))
            .collect();
        write_for_peer(&meshes, &self.queries, out)
    }
}

fn write_for_peer(
    meshes: &[(&Mesh, f64)],
    queries: &[Query],
    out: &mut impl Write,
) -> io::Result<()> {
    writeln!(out, "{}", meshes.len())?;
    for &(mesh, scale) in meshes {
        writeln!(out, "{} {}", mesh.vertices.len(), mesh.faces.len())?;
        for vertex in mesh.vertices.iter().map(|vertex| vertex * scale) {
            writeln!(out, "{} {} {}", vertex.x, vertex.y, vertex.z)?;
        }
        mesh.faces.iter().try_for_each(|[a, b, c]| writeln!(out, "{a} {b} {c}"))?;
    }
    writeln!(out, "{}", queries.len())?;
    for query in queries {
        for (body, (q, p)) in query.bodies.iter().zip(&query.poses) {
            writeln!(out, "{body} {} {} {} {} {} {} {}", p.x, p.y, p.z, q.i, q.j, q.k, q.w)?;
        }
    }
    out.flush()
}

/// Like [`Replay::write`], for two meshes at some poses.
pub fn write_queries(a: &Mesh, b: &Mesh, poses: &[Pose], out: &mut impl Write) -> io::Result<()> {
    let query = |pose: &Pose| Query {
        bodies: [0, 1],
        poses: [Default::default(), (pose.rotation, pose.position)],
    };
    write_for_peer(&[(a, 1.0), (b, 1.0)], &poses.iter().map(query).collect::<Vec<_>>(), out)
}

pub fn read_poses(path: &std::path::Path) -> Result<Vec<Pose>> {
    crate::lab::poses::read(path)
}

/// A torus of 4·degree² triangles, as an OBJ file.
pub fn torus_obj(degree: u32) -> String {
    let mesh = crate::mesh::torus::torus(2 * degree, degree);
    let vertices = mesh.vertices.iter().map(|v| format!("v {:.7} {:.7} {:.7}\n", v.x, v.y, v.z));
    vertices
        .chain(mesh.faces.iter().map(|[a, b, c]| format!("f {} {} {}\n", a + 1, b + 1, c + 1)))
        .collect()
}

/// A scene with more or fewer bodies at the same density, as frames of boxes.
pub struct Scaled(World);

impl Scaled {
    pub fn new(scene: &Scene, bodies: usize) -> Result<Self> {
        let mut scene = scene.clone();
        let spec = &mut scene.spec;
        let factor = bodies as f64 / spec.body_count() as f64;
        let flat =
            spec.bodies[0].region.map(|region| region.map(|side| side == 0.0)).unwrap_or_default();
        let longer = factor.powf(1.0 / flat.iter().filter(|&&flat| !flat).count() as f64);
        let stretch =
            |sides: &mut [f64; 3]| (0..3).filter(|&k| !flat[k]).for_each(|k| sides[k] *= longer);
        let regions = spec.bodies.iter_mut().filter_map(|group| group.region.as_mut());
        regions.chain([&mut spec.sides]).for_each(stretch);
        for group in &mut spec.bodies {
            group.count = (group.count as f64 * factor).round() as usize;
        }
        Ok(Self(World::new(&scene)?))
    }

    pub fn next_frame(&mut self) -> Result<&[Aabb]> {
        self.0.step()?;
        Ok(self.0.solver.rigid().map_or(&[], |rigid| &rigid.boxes))
    }
}

/// One of the lab's broad phases by name. The octree may go as deep as it likes.
pub struct Contender {
    phase: Box<dyn BroadPhase + Send>,
    pairs: Vec<Pair>,
}

impl Contender {
    pub fn new(name: &str) -> Result<Self> {
        let settings = Settings { octree_depth: 20, ..Settings::default() };
        Ok(Self {
            phase: Algorithm::from_name(name, Error::new)?.build(&settings),
            pairs: Vec::new(),
        })
    }

    pub fn frame(&mut self, boxes: &[Aabb]) -> Result<()> {
        overlapping_pairs(self.phase.as_mut(), boxes, &mut self.pairs).map(drop)
    }

    /// The number of the last frame's pairs, and the sum of (a + 1)(b + 1) over them.
    pub fn checksum(&self) -> [u64; 2] {
        let products = self.pairs.iter().map(|&[a, b]| u64::from(a + 1) * u64::from(b + 1));
        [self.pairs.len() as u64, products.fold(0, u64::wrapping_add)]
    }
}

/// A flock under the lab's rules, for a neighbour search from outside.
pub struct Flock {
    rules: Rules,
    boids: Vec<Boid>,
}

impl Flock {
    pub fn of(world: &World) -> Option<Self> {
        world
            .solver
            .boids()
            .map(|boids| Self { rules: boids.rules, boids: boids.unordered().into() })
    }

    /// From the centre of the box, in the longest of the rules' distances.
    pub fn positions(&self) -> Vec<[f32; 3]> {
        let along =
            |boid: &Boid, k: usize| (boid.at[k] ^ 1 << 31) as i32 as f32 * self.rules.unit[k];
        self.boids.iter().map(|boid| [0, 1, 2].map(|k| along(boid, k))).collect()
    }

    /// `search` lists a boid's neighbours, itself among them, and their squared distances.
    pub fn step(&mut self, mut search: impl FnMut(usize, &mut Vec<u32>, &mut Vec<f32>)) {
        let (mut places, mut squares, mut next) = (Vec::new(), Vec::new(), self.boids.clone());
        dispatch!(crate::simd::level(), simd => for (index, boid) in next.iter_mut().enumerate() {
            places.clear();
            squares.clear();
            search(index, &mut places, &mut squares);
            *boid = self.rules.steer(simd, boid, &self.boids, &places, &squares);
        });
        self.boids = next;
    }
}
