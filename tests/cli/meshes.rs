use super::Lab;

/// A cube from 0 to `side`, in quads.
pub(super) fn cube(side: f64) -> String {
    let corner = |i: u32| {
        format!(
            "v {} {} {}\n",
            f64::from(i & 1) * side,
            f64::from(i >> 1 & 1) * side,
            f64::from(i >> 2) * side
        )
    };
    (0..8).map(corner).collect::<String>()
        + "f 1 5 7 3\nf 2 4 8 6\nf 1 2 6 5\nf 3 7 8 4\nf 1 3 4 2\nf 5 6 8 7\n"
}

#[test]
fn query_gives_the_closed_forms_at_any_scale() {
    let lab = Lab::new();
    for scale in [1e-4, 1.0, 1e4] {
        lab.write("big.obj", cube(4.0 * scale));
        lab.write("small.OBJ", cube(scale));
        let rows = [[7.0, 8.0, 1.0], [1.0, 1.5, 2.25], [3.5, 1.0, 1.0]]
            .map(|p| format!("{},{},{},0,0,0,1\n", p[0] * scale, p[1] * scale, p[2] * scale));
        // Half a turn about z takes the small cube to the other side of its origin.
        lab.write(
            "poses.csv",
            format!("x,y,z,qx,qy,qz,qw\n{}{},{scale},0,0,0,2,0\n", rows.concat(), 7.0 * scale),
        );
        let answers = lab.json(&format!(
            "query big.obj small.OBJ --poses poses.csv --distance --contacts --within {}",
            0.8 * scale
        ));
        for (answer, (result, distance)) in answers.as_array().unwrap().iter().zip([
            ("apart", 5.0),
            ("inside", 0.75),
            ("crossing", 0.0),
            ("apart", 2.0),
        ]) {
            assert_eq!(answer["result"], result);
            assert!(
                (answer["distance"].as_f64().unwrap() / scale - distance).abs() < 1e-12,
                "{answer}"
            );
            assert_eq!(
                (answer["within"] == true, answer["contacts"] != 0),
                (distance < 0.8, result == "crossing")
            );
        }
        assert!(
            (answers[0]["b_y"].as_f64().unwrap() / scale - 8.0).abs() < 1e-12
                && answers[3]["row"] == 4
        );
    }
    lab.write("poses.csv", "x,y,z,qx,qy,qz,qw\n0,0,0,0,0,0,0\n");
    lab.refuses("query big.obj big.obj --poses poses.csv", "poses.csv:2: a quaternion of zero");
    lab.refuses("query big.obj big.obj --within -1", "--within");
    lab.refuses("query big.obj poses.csv", ".obj, .stl, .ply");
}

#[test]
fn inspect_gives_mass_properties_and_names_what_is_wrong() {
    let lab = Lab::new();
    lab.write("cube.obj", cube(2.0));
    let cube_found = lab.json("inspect cube.obj");
    assert!(
        cube_found["closed"] == true
            && cube_found["triangles"] == 12
            && cube_found["problems"] == ""
    );
    for (field, value) in [
        ("area", 24.0),
        ("volume", 8.0),
        ("center_of_mass_y", 1.0),
        ("inertia_zz", 16.0 / 3.0),
        ("max_x", 2.0),
    ] {
        assert!((cube_found[field].as_f64().unwrap() - value).abs() < 1e-12, "{field}");
    }
    lab.write("open.obj", cube(2.0).replace("f 5 6 8 7", "f 1 1 2"));
    let open = lab.json("inspect open.obj");
    assert!(
        open["closed"] == false && open["volume"].is_null() && open["degenerate_triangles"] == 1
    );
    assert!(lab.expect(0, "inspect open.obj").0.contains("open along 4 edges"));
}

#[test]
fn a_mesh_past_65_536_vertices_collides_with_its_last_triangle() {
    let lab = Lab::new();
    let strip = (0..70_000)
        .map(|i| format!("v {} 0.5 {}\n{}", i / 2, i % 2, if i > 1 { "f -1 -2 -3\n" } else { "" }));
    lab.write("strip.obj", strip.collect::<String>());
    lab.write("cube.obj", cube(1.0));
    lab.write("poses.csv", "x,y,z,qx,qy,qz,qw\n34998.9,0,0.8,0,0,0,1\n");
    let answer = &lab.json("query strip.obj cube.obj --poses poses.csv --contacts")[0];
    assert_eq!(answer["triangle_pairs"].as_array().unwrap().last().unwrap()[0], 69_997);
}

#[test]
fn a_scene_of_meshes_has_one_hash_under_either_response() {
    let lab = Lab::new();
    std::fs::create_dir(lab.path("work")).unwrap();
    lab.write("work/cube.obj", cube(1.0));
    lab.write(
        "work/s.toml",
        "version = 1\nsteps = 120\nbox = 7\ngravity = [0, -9.81, 0]\n[[bodies]]\nmesh = 'cube.obj'\ncount = 15\nscale = [0.5, 1]\n\
         [[bodies]]\nshape = 'torus'\ndegree = 4\ncount = 12\n[[bodies]]\ncount = 12\ndegree = 5\n[[bodies]]\nmesh = 'cube.obj'\nfixed = true\nscale = 2",
    );
    for response in ["reflect", "impulse"] {
        let run =
            |change: &str| lab.json(&format!("run work/s.toml --set response={response} {change}"));
        let first = run("--threads 1");
        assert!(first["contacts"].as_u64() > Some(100));
        let phases = ["none", "octree", "cube-sap", "sap", "grid", "bvh"]
            .map(|phase| format!("--set broad_phase={phase}"));
        for change in
            phases.iter().map(String::as_str).chain(["--threads 3", "--set narrow_phase=brute"])
        {
            assert_eq!(run(change)["state_hash"], first["state_hash"], "{response} {change}");
        }
        let mut baseline = lab.command(&format!("run work/s.toml --set response={response}"));
        let output = baseline.env("COLLISION_LAB_SIMD", "baseline").output().unwrap();
        assert!(super::texts(0, output).0.contains(first["state_hash"].as_str().unwrap()));
    }
    lab.refuses(
        "run work/s.toml --set bodies.3.scale=8 --set bodies.3.position=[-4,-4,-4]",
        "a closed mesh is solid",
    );
    lab.refuses(
        "run work/s.toml --set bodies.0.scale=9",
        "bodies.0.scale: a body may be 15.6 wide",
    );
    lab.refuses(
        "run work/s.toml --set bodies.0.mesh=gone.stl",
        "bodies.0.mesh: cannot read work/gone.stl",
    );
}

/// The table in that folder's README gives each file's values.
#[test]
#[ignore = "needs the public meshes in ../shared/meshes"]
fn public_meshes_have_their_published_values() {
    let (lab, folder) =
        (Lab::new(), std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/meshes"));
    let table = std::fs::read_to_string(folder.join("README.md")).unwrap();
    let rows: Vec<Vec<&str>> =
        table.lines().map(|line| line.split('|').map(str::trim).collect()).collect();
    let rows: Vec<_> =
        rows.iter().filter(|cells| cells.len() > 6 && cells[1].contains('.')).collect();
    assert!(rows.len() >= 15);
    for cells in rows {
        std::fs::copy(folder.join(cells[1]), lab.path(cells[1])).unwrap();
        let found = lab.json(&format!("inspect {}", cells[1]));
        // The table says whether the edges match. The spider's do not, but its shells enclose a solid.
        let is_closed = cells[3] == "yes" || cells[1].starts_with("Spider");
        assert_eq!(found["closed"], is_closed, "{}", cells[1]);
        // The table's volume for this file sums triangles that face both ways. Its two solids are
        // convex, and this is the volume of their hulls.
        let volume = if cells[1] == "multibody.stl" { "0.007424" } else { cells[5] };
        for (field, cell) in [("triangles", cells[2]), ("area", cells[4]), ("volume", volume)] {
            let close =
                |value: f64| (found[field].as_f64().unwrap() - value).abs() < 1e-6 * value.max(1.0);
            assert!(
                cell.is_empty() || close(cell.parse().unwrap()),
                "{}: {field} is {}",
                cells[1],
                found[field]
            );
        }
    }
}

#[test]
fn a_sweep_reads_its_meshes_first_and_notices_when_one_has_changed() {
    let (lab, line) = (
        Lab::new(),
        "sweep demo --steps 2 --trials 1 --set bodies.count=3 --set bodies.mesh=cube.obj -o out",
    );
    lab.write("cube.obj", "v 0 0 0\nf 1 2 3");
    lab.refuses(line, "cube.obj:2: vertex index 2");
    lab.write("cube.obj", cube(1.0));
    lab.expect(0, line);
    lab.write("cube.obj", cube(1.5));
    lab.refuses(line, "cube.obj has changed");
}
