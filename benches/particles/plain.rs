//! The baseline: a Verlet solver as one would first write it. It has a list for each cell, looks in
//! 9 cells for each particle, and is scalar. Each pair is solved once, as in the lab.

pub struct Plain {
    now: Vec<[f32; 2]>,
    before: Vec<[f32; 2]>,
    cells: Vec<Vec<u32>>,
    rows: usize,
    sides: [f32; 2],
}

const SUBSTEP: f32 = 1.0 / 480.0;
const GRAVITY_STEP: [f32; 2] = [0.0, -20.0 * SUBSTEP * SUBSTEP];
const DAMPING_FACTOR: f32 = 1.0 - SUBSTEP;

impl Plain {
    /// Particles of diameter 1, from their positions and velocities in an arena about the origin.
    pub fn new(sides: [f32; 2], particles: &[collision_lab::ParticleState]) -> Self {
        let at = |ago: f32| {
            let one = |it: &collision_lab::ParticleState| {
                [0, 1].map(|k| it.position[k] as f32 + sides[k] / 2.0 - ago * it.velocity[k] as f32)
            };
            particles.iter().map(one).collect()
        };
        let [columns, rows] = sides.map(|side| side as usize + 3);
        Self {
            now: at(0.0),
            before: at(SUBSTEP),
            cells: vec![Vec::new(); columns * rows],
            rows,
            sides,
        }
    }

    pub fn centres(&self) -> Vec<[f64; 3]> {
        self.now.iter().map(|&[x, y]| [x.into(), y.into(), 0.0]).collect()
    }

    pub fn substep(&mut self) {
        self.cells.iter_mut().for_each(Vec::clear);
        for (index, (now, before)) in self.now.iter_mut().zip(&mut self.before).enumerate() {
            let next = [0, 1].map(|k| {
                (now[k] + (now[k] - before[k]) * DAMPING_FACTOR + GRAVITY_STEP[k])
                    .clamp(0.5, self.sides[k] - 0.5)
            });
            (*before, *now) = (*now, next);
            self.cells[(next[0] as usize + 1) * self.rows + next[1] as usize + 1]
                .push(index as u32);
        }
        // From the top down: the other way, the pile is unstable.
        for (cell, members) in self.cells.iter().enumerate().rev() {
            for &a in members {
                for column in [cell - self.rows, cell, cell + self.rows] {
                    for list in &self.cells[column - 1..=column + 1] {
                        list.iter()
                            .filter(|&&b| b > a)
                            .for_each(|&b| push(&mut self.now, a as usize, b as usize));
                    }
                }
            }
        }
    }
}

fn push(now: &mut [[f32; 2]], a: usize, b: usize) {
    let [x, y] = [now[b][0] - now[a][0], now[b][1] - now[a][1]];
    let squared = x * x + y * y;
    if squared < 1.0 && squared > 1e-12 {
        let fraction = 0.5 / squared.sqrt() - 0.5;
        now[a] = [now[a][0] - x * fraction, now[a][1] - y * fraction];
        now[b] = [now[b][0] + x * fraction, now[b][1] + y * fraction];
    }
}
