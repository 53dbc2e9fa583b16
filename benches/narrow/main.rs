//! `mesh` against parry's stock query and FCL, on one thread, replaying a running scene's pairs.

#[path = "../common/mod.rs"]
mod common;
mod replay;

use std::path::Path;

use collision_lab::Scene;
use common::{Outcome, fcl, flag, median, peer, ratio, simd_level, timed, wanted};
use replay::Replay;

const ROUNDS: usize = 5;
/// `mesh` is timed over this many passes per round, so that its sample is not far the shortest.
const PASSES: usize = 20;
/// Count, degree, radius and steps. Fewer bodies run longer, to give thousands of queries.
const CASES: [(u32, u32, &str, u32); 3] =
    [(150, 10, "[0.5, 1]", 500), (50, 15, "1", 1000), (20, 69, "[0.5, 1]", 15_000)];

fn main() -> Outcome {
    println!("narrow phase, SIMD level {}, median of {ROUNDS} rounds", simd_level()?);
    let fcl = peer("fcl")?;
    for (count, degree, radius, steps) in CASES {
        let name = format!("{count} bodies of degree {degree}");
        if wanted(&name) {
            let group = format!("count = {count}\ndegree = {degree}\nradius = {radius}");
            let scene =
                Scene::parse(&format!("version = 1\nsteps = {steps}\n[[bodies]]\n{group}"))?;
            measure(&name, &Replay::record(&scene)?, fcl.as_deref())?;
        }
    }
    Ok(())
}

fn measure(name: &str, replay: &Replay, fcl: Option<&Path>) -> Outcome {
    let queries = fcl::write(&replay.meshes(), replay.placements())?;
    let ours = replay.mesh();
    let mut times = Vec::new();
    let mut peers = [("parry", Vec::new(), Vec::new()), ("FCL", Vec::new(), Vec::new())];
    for _ in 0..ROUNDS {
        times.push((0..PASSES).map(|_| timed(|| replay.mesh()).0).sum::<f64>() / PASSES as f64);
        let parry = (!flag("--no-peers")).then(|| timed(|| replay.parry()));
        let fcl = fcl.map(|program| fcl::ask(program, &queries, "contact")).transpose()?;
        let fcl =
            fcl.map(|(seconds, answers)| (seconds, answers.iter().map(|&it| it == 1.0).collect()));
        for ((_, times, answers), result) in peers.iter_mut().zip([parry, fcl]) {
            if let Some((seconds, given)) = result {
                times.push(seconds);
                *answers = given;
            }
        }
    }

    let each = |times: &[f64]| 1e6 * median(times) / ours.len() as f64;
    let contacts = ours.iter().filter(|&&contact| contact).count();
    println!(
        "\n{name}: {} queries, {contacts} contacts\n  mesh  {:8.3} µs",
        ours.len(),
        each(&times)
    );
    for (peer, theirs, answers) in peers.iter().filter(|peer| !peer.1.is_empty()) {
        assert_eq!(answers.len(), ours.len());
        let disputed: Vec<_> =
            (0..ours.len()).filter(|&query| answers[query] != ours[query]).collect();
        if let Some(query) = disputed.iter().find(|&&query| replay.reference(query) != ours[query])
        {
            return Err(
                format!("mesh is wrong on query {query}: {peer} and the reference agree").into()
            );
        }
        let (time, speed, wrong) = (each(theirs), ratio(theirs, &times), disputed.len());
        println!(
            "  {peer:5} {time:8.3} µs, mesh is {speed}; {wrong} answers differ from mesh and the reference"
        );
    }
    Ok(())
}
