//! Drives LAMMPS on a copy of a pile. Its particles are springs with dashpots, so it is a point of
//! comparison rather than the same model. It runs without friction or rotation, and checks its
//! neighbour list only every tenth step.

use std::fs;
use std::process::Command;

use crate::common::{Outcome, flag, output, scratch};

/// As stiff as stays stable at the lab's sub-step, so that the overlaps are alike.
const CONTACT: &str = "80000 0 40 0 0 0";

pub struct Lammps {
    count: usize,
    sides: [f64; 3],
}

impl Lammps {
    /// Lets the pile settle on its springs. It gives nothing if LAMMPS is not installed.
    pub fn new(sides: [f64; 3], centres: &[[f64; 3]]) -> Outcome<Option<Self>> {
        if flag("--no-peers") || Command::new("lmp").arg("-h").output().is_err() {
            println!("LAMMPS is skipped: it needs `lmp`, from Debian's lammps");
            return Ok(None);
        }
        let mut data = format!("pile\n\n{} atoms\n1 atom types\n", centres.len());
        for (side, k) in sides.iter().zip(["x", "y", "z"]) {
            data += &format!("{} {} {k}lo {k}hi\n", -side / 2.0, side / 2.0);
        }
        data += "\nAtoms\n\n";
        let density = 6.0 / std::f64::consts::PI;
        data.extend(
            centres
                .iter()
                .zip(1..)
                .map(|([x, y, z], id)| format!("{id} 1 1 {density} {x} {y} {z}\n")),
        );
        fs::write(scratch("pile.data"), data)?;
        let lammps = Self { count: centres.len(), sides };
        let settle = "fix drag all viscous 4\nrun 1500\nwrite_data pile.data nocoeff";
        lammps.run(settle)?;
        Ok(Some(lammps))
    }

    fn run(&self, commands: &str) -> Outcome<String> {
        let mut script = format!(
            "atom_style sphere\nboundary f f f\nnewton on\ncomm_modify vel yes\nread_data pile.data\n\
             pair_style gran/hooke {CONTACT}\npair_coeff * *\nneighbor 0.1 bin\n\
             neigh_modify every 10 delay 0 check yes\ntimestep {}\nfix move all nve\n\
             fix fall all gravity 20 vector 0 -1 0\n",
            1.0 / 480.0
        );
        for (side, k) in self.sides.iter().zip(["x", "y", "z"]) {
            script += &format!(
                "fix {k} all wall/gran hooke {CONTACT} {k}plane {} {}\n",
                -side / 2.0,
                side / 2.0
            );
        }
        fs::write(scratch("pile.in"), script + commands + "\n")?;
        let mut command = Command::new("lmp");
        output(
            command
                .args(["-in", "pile.in", "-log", "none"])
                .env("OMP_NUM_THREADS", "1")
                .current_dir(scratch("")),
        )
    }

    /// Time per particle per step in ns, by its own clock, which leaves out its set-up.
    pub fn time(&self, steps: usize) -> Outcome<f64> {
        let said = self.run(&format!("run {steps}"))?;
        let rest = said.split("Loop time of ").nth(1).ok_or("LAMMPS gave no time")?;
        Ok(1e9 * rest.split(' ').next().unwrap_or("").parse::<f64>()? / (steps * self.count) as f64)
    }

    pub fn centres(&self) -> Outcome<Vec<[f64; 3]>> {
        let data = fs::read_to_string(scratch("pile.data"))?;
        let rows =
            data.lines().skip_while(|line| !line.starts_with("Atoms")).skip(2).take(self.count);
        rows.map(|row| {
            let numbers =
                row.split(' ').skip(4).take(3).map(str::parse).collect::<Result<Vec<f64>, _>>()?;
            numbers.try_into().map_err(|_| "a short row of atoms".into())
        })
        .collect()
    }
}
