use std::process::{Command, Stdio};

use super::{Lab, texts, wait_until};

const SCENE: &str = "version = 1\nsteps = 150\nsubsteps = 2\nbox = [8, 6, 7]\n\
                     [[bodies]]\ncount = 40\ndegree = 6\nradius = [0.2, 0.8]\n[[bodies]]\ncount = 2\nradius = 1.3";

#[test]
fn one_hash_for_every_complete_broad_phase_and_for_mesh_and_brute() {
    let lab = Lab::new();
    lab.write("mine.toml", SCENE);
    let first = lab.json("run mine.toml");
    assert!(first["contacts"].as_u64() > Some(100) && first["wall_contacts"].as_u64() > Some(10));
    let compared = lab.json("compare mine.toml --steps 0");
    let phases = compared
        .as_array()
        .unwrap()
        .iter()
        .map(|row| format!("broad_phase={}", row["broad_phase"]));
    for change in phases
        .chain(["narrow_phase=brute".into(), "broad_phase=octree --set octree.depth=3".into()])
    {
        let other = lab.json(&format!("run mine.toml --set {change}"));
        for field in ["state_hash", "overlapping_pairs", "contacts", "wall_contacts"] {
            assert_eq!(other[field], first[field], "{change}: {field}");
        }
    }
    for change in
        ["seed=2", "narrow_phase=sphere", "broad_phase=adjacent-sap", "reverse_spin=false"]
    {
        assert_ne!(
            lab.json(&format!("run mine.toml --set {change}"))["state_hash"],
            first["state_hash"],
            "{change}"
        );
    }
}

#[test]
fn one_hash_for_every_thread_count_and_simd_level() {
    Lab::new().one_hash("run crowd --steps 20 --set bodies.shapes=40");
}

#[test]
fn parry_finds_nearly_the_contacts_that_mesh_does() {
    let lab = Lab::new();
    let [mesh, parry, sphere] = ["mesh", "parry", "sphere"].map(|phase| {
        let line = format!("run dense --steps 1 --set placement=random --set bodies.radius=0.8 --set narrow_phase={phase}");
        lab.json(&line)["contacts"].as_f64().unwrap()
    });
    assert!(
        mesh > 100.0 && (parry / mesh - 1.0).abs() < 0.03 && sphere > 1.1 * mesh,
        "{mesh} {parry} {sphere}"
    );
}

#[test]
fn json_and_csv_have_the_same_fields() {
    let lab = Lab::new();
    let json = lab.json("run demo --steps 10");
    assert_eq!(
        [&json["bodies"], &json["triangles"], &json["steps"], &json["possible_pairs"]],
        [30, 5400, 10, 4350]
    );
    let names: Vec<_> = json.as_object().unwrap().keys().cloned().collect();
    let (csv, _) = lab.expect(0, "run demo --steps 10 --format csv");
    assert_eq!(csv.lines().next().unwrap(), names.join(","));
    assert!(csv.lines().nth(1).unwrap().contains(json["state_hash"].as_str().unwrap()));
}

#[test]
fn every_listed_scene_can_be_printed_saved_and_run() {
    let lab = Lab::new();
    for scene in lab.json("scenes").as_array().unwrap() {
        let name = scene["name"].as_str().unwrap();
        lab.write("copy.toml", lab.expect(0, &format!("scenes {name}")).0);
        let has = |kind: &&str| lab.read("copy.toml").contains(&format!("[{kind}]"));
        let kind = ["particles", "boids"].into_iter().find(has).unwrap_or("bodies");
        let cpu = if kind == "boids" { "--set boids.device=cpu" } else { "" };
        let [built_in, copy] = [name, "copy.toml"]
            .map(|scene| lab.json(&format!("run {scene} --steps 2 --set {kind}.count=1 {cpu}")));
        assert_eq!(built_in["state_hash"], copy["state_hash"], "{name}");
    }
}

#[test]
fn a_trajectory_follows_the_closed_form() {
    let lab = Lab::new();
    lab.expect(0, "run head-on --steps 10 --trajectory t.csv --every 5");
    let text = lab.read("t.csv");
    let rows: Vec<Vec<f64>> = text
        .lines()
        .skip(1)
        .map(|line| line.split(',').map(|cell| cell.parse().unwrap()).collect())
        .collect();
    assert!(text.starts_with("step,time,id,x,y,z,qx,") && rows.len() == 6);
    for row in rows {
        let (start, speed, radius) = [(-3.0, 2.0, 1.5), (3.0, -1.0, 1.0)][row[2] as usize];
        assert!(
            (row[3] - start - speed * row[1]).abs() < 1e-12
                && row[10] == speed
                && row[16] == radius
        );
    }
}

#[test]
#[ignore = "needs Python with ASE"]
fn ase_reads_an_xyz_trajectory_back() {
    let lab = Lab::new();
    lab.expect(0, "run head-on --steps 50 --trajectory t.xyz");
    lab.expect(0, "run head-on --steps 50 --trajectory corner.xyz --origin corner");
    let script = "import ase.io, sys; f = ase.io.read(sys.argv[1], ':'); a = f[-1]; \
                  print(len(f), len(a), round(a.positions[0][0], 9), a.arrays['radius'][0], a.cell[1][1], \
                  a.info['step'], a.get_velocities()[:, 0].round(9), a.info['Origin'][0])";
    for (file, expected) in [
        ("t.xyz", "51 2 -2.0 1.5 10.0 50 [ 2. -1.] -5.0"),
        ("corner.xyz", "51 2 3.0 1.5 10.0 50 [ 2. -1.] 0.0"),
    ] {
        let output =
            Command::new("python3").args(["-c", script]).arg(lab.path(file)).output().unwrap();
        assert_eq!(texts(0, output).0.trim(), expected);
    }
}

#[test]
fn bad_input_is_refused_and_no_file_is_touched() {
    let lab = Lab::new();
    lab.write("bad.toml", "version = 1\n[[bodies]]\n  cuont = 3");
    lab.write("t.csv", "precious");
    lab.refuses(
        "run bad.toml --trajectory t.csv",
        "bad.toml:3:3: bodies.cuont: unknown key\nhelp: did you mean `count`?",
    );
    lab.refuses(
        "run demo --set bodies.count=900 --trajectory t.csv",
        "--set bodies.count=900: bodies.count: 900 bodies",
    );
    lab.refuses("run demmo", "did you mean `demo`?");
    lab.refuses("run bad", "did you mean `bad.toml`?");
    lab.refuses("run .", ".: cannot read");
    lab.refuses("run demo --set dt", "KEY=VALUE");
    lab.refuses("run demo --threads 0", "--threads");
    lab.refuses("run demo --trajectory t.txt", ".csv or .xyz");
    lab.refuses("run demo --trajectory nowhere/t.csv", "nowhere/t.csv: cannot write");
    lab.refuses("scenes gravty", "did you mean `gravity`?");
    assert_eq!(
        (lab.read("t.csv").as_str(), lab.path(".").read_dir().unwrap().count()),
        ("precious", 2)
    );
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let lab = Lab::new();
    for (line, status) in
        [("scenes", 0), ("run demo", 0), ("compare demo --broad-phase adjacent-sap", 1)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let (_, error) = texts(status, lab.command(line).stdout(writer).output().unwrap());
        assert!(!error.contains("error") && !error.contains("panic"), "{error}");
    }
}

#[test]
#[cfg(unix)]
fn ctrl_c_keeps_the_old_file_and_leaves_whole_frames_beside_it() {
    let lab = Lab::new();
    lab.write("t.csv", "precious");
    let child = lab
        .command("run demo --steps 1000000000 --trajectory t.csv --every 100")
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    wait_until("some frames", || {
        lab.path("t.partial.csv").metadata().is_ok_and(|file| file.len() > 20_000)
    });
    Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap();
    assert!(texts(130, child.wait_with_output().unwrap()).1.contains("t.partial.csv"));
    assert_eq!(lab.read("t.csv"), "precious");
    let partial = lab.read("t.partial.csv");
    assert!(partial.ends_with('\n') && partial.lines().count() % 30 == 1);
}
