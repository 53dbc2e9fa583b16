//! Measurements that can be trusted: no mixed inputs, no shared outputs, no diverged results.

use std::process::{Child, Stdio};

use super::{Lab, texts, wait_until};

const FACES: &str = "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";
const ENDLESS: &str = "run demo --steps 1000000000";

fn tetrahedron(size: f64) -> String {
    format!("v 0 0 0\nv {size} 0 0\nv 0 {size} 0\nv 0 0 {size}\n{FACES}")
}

/// A run that is killed if its test ends first.
struct Running(Option<Child>);

impl Running {
    fn start(lab: &Lab, line: &str) -> Self {
        let mut command = lab.command(line);
        Self(Some(command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()))
    }

    fn wait_for_bytes(&mut self, lab: &Lab, name: &str, bytes: u64) {
        wait_until(name, || {
            assert_eq!(self.0.as_mut().unwrap().try_wait().unwrap(), None, "before {name} grew");
            lab.path(name).metadata().is_ok_and(|file| file.len() > bytes)
        });
    }

    /// Its standard error.
    fn ends_with(mut self, status: i32) -> String {
        let child = self.0.as_mut().unwrap();
        wait_until("the run to end", || child.try_wait().unwrap().is_some());
        texts(status, self.0.take().unwrap().wait_with_output().unwrap()).1
    }

    #[cfg(unix)]
    fn interrupt(self) -> String {
        let id = self.0.as_ref().unwrap().id().to_string();
        std::process::Command::new("kill").args(["-INT", &id]).status().unwrap();
        self.ends_with(130)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.take().map(|mut child| child.kill().and_then(|()| child.wait()));
    }
}

/// `mesh.toml` and `picture.toml`, with each one's input file and two versions of that.
fn scenes_with_files(lab: &Lab) -> [(&'static str, &'static str, [Vec<u8>; 2]); 2] {
    let picture = |level| {
        let mut bytes = std::io::Cursor::new(Vec::new());
        let image = image::RgbImage::from_pixel(4, 4, image::Rgb([level; 3]));
        image.write_to(&mut bytes, image::ImageFormat::Png).unwrap();
        bytes.into_inner()
    };
    let top = "version = 1\nsteps = 2";
    lab.write("mesh.toml", format!("{top}\n[[bodies]]\ncount = 2\n[[bodies]]\nmesh = 'part.obj'"));
    lab.write("picture.toml", format!("{top}\n[particles]\ncount = 9\npicture = 'photo.png'"));
    let scenes = [
        ("mesh.toml", "part.obj", [0.5, 0.6].map(|size| tetrahedron(size).into_bytes())),
        ("picture.toml", "photo.png", [10, 20].map(picture)),
    ];
    scenes.iter().for_each(|(_, file, versions)| lab.write(file, &versions[0]));
    scenes
}

#[test]
fn replacing_an_input_stops_a_sweep_which_resumes_once_it_is_restored() {
    let lab = Lab::new();
    for (scene, file, [first, second]) in scenes_with_files(&lab) {
        let line = format!("sweep {scene} --vary seed=1..100 --trials 1000 -o {file}.out");
        let results = format!("{file}.out/results.csv");
        for replacement in [&second[..], b"half written"] {
            lab.write(file, &first);
            let done = lab.path(&results).metadata().map_or(0, |file| file.len());
            let mut sweep = Running::start(&lab, &line);
            sweep.wait_for_bytes(&lab, &results, done + 2000);
            lab.write("next", replacement);
            std::fs::rename(lab.path("next"), lab.path(file)).unwrap();
            let error = sweep.ends_with(2);
            assert!(
                error.contains(&format!("{file} has changed since the sweep began")),
                "{error}"
            );
            assert!(lab.read(&results).lines().skip(1).all(|row| row.contains(",ok,")));
        }
    }
}

#[test]
fn an_input_replaced_between_runs_or_shards_is_named_and_never_mixed() {
    let lab = Lab::new();
    for (scene, file, [_, second]) in scenes_with_files(&lab) {
        let shard = |index| {
            format!("sweep {scene} --vary seed=1,2 --trials 1 --shard {index}/2 -o {file}.{index}")
        };
        lab.expect(0, &shard(1));
        lab.write(file, second);
        lab.refuses(&shard(1), &format!("{file} has changed"));
        lab.expect(0, &shard(2));
        let (_, warned) = lab.expect(0, &format!("report {file}.1 {file}.2 -o {file}.all"));
        assert!(warned.contains(&format!("{file}, so it is reported separately")), "{warned}");
    }
}

#[test]
fn a_folder_without_digests_of_its_pictures_still_resumes() {
    let (lab, line) = (Lab::new(), "sweep picture.toml --trials 1 -o out");
    scenes_with_files(&lab);
    lab.expect(0, line);
    let mut manifest: serde_json::Value =
        serde_json::from_str(&lab.read("out/manifest.json")).unwrap();
    manifest["sweeps"][0].as_object_mut().unwrap().remove("pictures").unwrap();
    lab.write("out/manifest.json", manifest.to_string());
    assert!(lab.expect(0, line).1.contains("resuming"));
}

#[test]
#[cfg(unix)]
fn a_file_that_one_run_is_writing_is_refused_to_others_under_every_spelling() {
    use std::os::unix::fs::symlink;
    let lab = Lab::new();
    std::fs::create_dir(lab.path("d")).unwrap();
    symlink("../a.csv", lab.path("d/link.csv")).unwrap();
    symlink(".", lab.path("here")).unwrap();
    let spellings = ["a.csv", "./a.csv", "d/../a.csv", "d/link.csv", "here/a.csv"];
    for name in spellings {
        lab.refuses(&format!("run demo --trajectory a.csv --trace {name}"), "names the same file");
    }
    assert!(!lab.path("a.partial.csv").exists());

    let mut first = Running::start(&lab, &format!("{ENDLESS} --trajectory a.csv --every 1000"));
    first.wait_for_bytes(&lab, "a.partial.csv", 1000);
    for name in spellings {
        for option in ["--trajectory", "--trace"] {
            lab.refuses(&format!("run demo {option} {name}"), "another run is writing this file");
        }
    }
    lab.refuses("run demo --trace a.partial.csv", "marks a file that is unfinished");
    first.interrupt();
    let kept = lab.read("a.partial.csv");
    assert!(kept.lines().count() % 30 == 1 && kept.lines().all(|row| row.split(',').count() == 17));

    // The lock ended with its run, and a link stays a link.
    lab.expect(0, "run demo --steps 1 --trajectory d/link.csv");
    assert!(lab.read("a.csv").lines().count() == 61 && lab.path("d/link.csv").is_symlink());
}

#[test]
#[cfg(unix)]
fn no_output_replaces_an_input_or_writes_through_a_link_at_its_partial_name() {
    use std::fs::hard_link;
    let lab = Lab::new();
    scenes_with_files(&lab);
    std::os::unix::fs::symlink("part.obj", lab.path("soft.csv")).unwrap();
    hard_link(lab.path("mesh.toml"), lab.path("hard.csv")).unwrap();
    lab.write("scene.partial.csv", "version = 1\n[[bodies]]");
    for line in [
        "run mesh.toml --trace soft.csv",
        "run mesh.toml --trajectory hard.csv",
        "run scene.partial.csv --trace scene.csv",
        #[cfg(feature = "viewer")]
        "render picture.toml -o ./photo.png",
    ] {
        lab.refuses(line, "which this run reads");
    }
    lab.refuses("run demo --trajectory mesh.toml --trace hard.csv", "names the same file");

    hard_link(lab.path("part.obj"), lab.path("a.partial.csv")).unwrap();
    std::os::unix::fs::symlink("part.obj", lab.path("b.partial.csv")).unwrap();
    lab.expect(0, "run demo --steps 1 --trajectory a.csv --trace b.csv");
    assert_eq!(lab.read("part.obj"), tetrahedron(0.5));
}

#[test]
#[cfg(unix)]
fn an_interrupted_binary_trace_is_the_trace_of_the_steps_so_far() {
    let lab = Lab::new();
    let mut run = Running::start(&lab, &format!("{ENDLESS} --trace t.aabbs"));
    run.wait_for_bytes(&lab, "t.partial.aabbs", 20_000);
    let message = run.interrupt();
    assert!(message.contains("t.partial.aabbs"), "{message}");
    let steps: u64 = message.split_whitespace().find_map(|word| word.parse().ok()).unwrap();
    lab.expect(0, &format!("run demo --steps {steps} --trace whole.aabbs"));
    let [partial, whole] =
        ["t.partial.aabbs", "whole.aabbs"].map(|name| std::fs::read(lab.path(name)).unwrap());
    assert!(partial == whole);

    // As if a kill had come in the middle of the next frame.
    lab.write("t.partial.aabbs", [partial, vec![0; 100]].concat());
    let pairs = |name| {
        lab.json(&format!("compare {name} --broad-phase grid"))[0]["overlapping_pairs"].as_u64()
    };
    assert_eq!(pairs("t.partial.aabbs").unwrap(), pairs("whole.aabbs").unwrap());
}

#[test]
#[cfg(unix)]
fn the_slurm_script_keeps_to_the_cpus_of_its_task() {
    let lab = Lab::new();
    for (folder, options) in [("plain", ""), ("varied", "--vary threads=1,2")] {
        let mut script = std::process::Command::new("bash");
        script.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/sweep.sbatch"));
        script.args(format!("{folder} demo --steps 1 --trials 1 {options}").split_whitespace());
        script.current_dir(lab.path("")).envs([
            ("COLLISION_LAB", env!("CARGO_BIN_EXE_collision-lab")),
            ("SLURM_ARRAY_TASK_ID", "1"),
            ("SLURM_ARRAY_TASK_COUNT", "1"),
            ("SLURM_CPUS_PER_TASK", "7"),
        ]);
        texts(0, script.output().unwrap());
        assert!(lab.read(&format!("{folder}/shard-1/manifest.json")).contains("\"threads\": 7"));
    }
}

#[test]
fn a_sliver_that_turns_ten_radians_per_step_gains_no_energy() {
    let lab = Lab::new();
    lab.write("sliver.obj", "v 0 0 0\nv 1 0 0\nv 0 0.001 0\nf 1 2 3\n");
    lab.write(
        "wild.toml",
        "version = 1\nresponse = 'impulse'\nsteps = 3000\n[[bodies]]\n\
         mesh = 'sliver.obj'\ncount = 3\nspin = 1000\nspeed = 100\nrestitution = 1",
    );
    let run = lab.json("run wild.toml");
    assert!(run["energy_end"].as_f64() <= run["energy_start"].as_f64(), "{run}");
}

#[test]
fn particles_and_boids_stay_finite_at_the_limits_of_their_keys() {
    let lab = Lab::new();
    let pile = "dt = 1e9\nsubsteps = 1\nbox = 1e-7\ngravity = [1e9, -1e9, 1e9]\n\
        [particles]\ncount = 200\nradius = 1e-9\ndamping = 0";
    let flock = "dt = 1e9\nbox = 1e9\n[boids]\ncount = 200\nmax_speed = 1e-9\n\
        cohesion_distance = 1e9\nseparation_distance = 1e9\nalignment_distance = 1e-9\n\
        cohesion_weight = 1e9\nseparation_weight = 1e9\nalignment_weight = 1e9";
    for keys in [pile, &format!("{pile}\nemit_rate = 1e9"), flock] {
        lab.write("edge.toml", format!("version = 1\nsteps = 50\n{keys}"));
        assert!(lab.json("run edge.toml --trajectory t.csv")["energy_end"].is_f64(), "{keys}");
        let rows = lab.read("t.csv");
        assert!(!rows.contains("NaN") && !rows.contains("inf"), "{keys}");
    }
}

#[test]
#[cfg(feature = "gpu")]
#[ignore = "needs an adapter"]
fn either_gpu_clock_times_the_same_motion_and_is_named() {
    let (lab, line) = (Lab::new(), "flock --steps 5 --set boids.device=gpu");
    let with = |clock: &str, status: i32| {
        let mut command = lab.command(&format!("run {line} --format json"));
        texts(status, command.env("COLLISION_LAB_GPU_CLOCK", clock).output().unwrap())
    };
    let [own, host] = ["", "host"]
        .map(|clock| serde_json::from_str::<serde_json::Value>(&with(clock, 0).0).unwrap());
    assert!(host["gpu_clock"] == "host" && own["state_hash"] == host["state_hash"]);
    assert!(own["gpu_clock"] == "device" || !own["adapter"].as_str().unwrap().contains("llvmpipe"));
    for run in [&own, &host] {
        let [step, broad, narrow] = ["step", "broad", "narrow"]
            .map(|stage| run[format!("{stage}_seconds")].as_f64().unwrap());
        assert!(broad > 0.0 && narrow > 0.0 && (step - broad - narrow).abs() < 1e-9, "{run}");
    }
    assert!(with("sundial", 2).1.contains("expected host"));
    lab.expect(0, &format!("sweep {line} --trials 1 -o out"));
    lab.expect(0, "report out -o again");
    assert!(lab.read("again/report.html").contains("The steps are timed by"));
}
