//! `query` as a filter: its tables of poses, its streams and its threads.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::meshes::cube;
use super::{Lab, texts};

/// `big.obj` is a cube of side 4, and `small.obj` one of side 1.
fn lab() -> Lab {
    let lab = Lab::new();
    lab.write("big.obj", cube(4.0));
    lab.write("small.obj", cube(1.0));
    lab
}

const QUERY: &str = "query big.obj small.obj --distance --poses";

fn piped(lab: &Lab, line: &str) -> Child {
    let mut command = lab.command(line);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn column(rows: &Value, name: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[name].clone()).collect()
}

#[test]
fn rows_come_in_order_whatever_the_threads_and_the_source() {
    let lab = lab();
    let rows = (0..1000).map(|i| format!("{},1,1,{i}\n", f64::from(i) / 8.0 + 3.5));
    lab.write("p.csv", "x,y,z,id\n".to_owned() + &String::from_iter(rows));
    for (i, row) in (0..).zip(lab.json(&format!("{QUERY} p.csv")).as_array().unwrap()) {
        let gap = (f64::from(i) / 8.0 - 0.5).max(0.0);
        assert!(row["row"] == i + 1 && row["id"] == i.to_string().as_str(), "{row}");
        assert!((row["distance"].as_f64().unwrap() - gap).abs() < 1e-12, "{row}");
    }
    for (format, lines) in [("csv", Some(1001)), ("table", Some(1001)), ("json", None)] {
        let options = format!("--contacts --format {format} --threads");
        let (one, report) = lab.expect(0, &format!("{QUERY} p.csv {options} 1"));
        assert!(report.starts_with("1,000 poses in ") && report.contains("query time"), "{report}");
        assert!(lines.is_none_or(|lines| one.lines().count() == lines));
        assert_eq!(lab.expect(0, &format!("{QUERY} p.csv {options} 5")).0, one);
        let mut command = lab.command(&format!("{QUERY} - {options} 3"));
        command.stdin(std::fs::File::open(lab.path("p.csv")).unwrap());
        let streamed = texts(0, command.output().unwrap()).0;
        assert!(streamed.split_whitespace().eq(one.split_whitespace()));
    }
}

#[test]
fn a_pipe_gets_each_answer_before_it_sends_the_next_pose() {
    let lab = lab();
    for format in ["csv", "table", "json"] {
        let mut child = piped(&lab, &format!("{QUERY} - --format {format}"));
        let (mut input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        let mut lines = BufReader::new(output).lines().map(Result::unwrap);
        writeln!(input, "x,y,z,id").unwrap();
        for i in 0..70 {
            writeln!(input, "9,0,0,pose{i}").unwrap();
            assert!(lines.any(|line| line.contains(&format!("pose{i}"))));
        }
        // Ctrl-C is noticed while the input is idle.
        Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap();
        assert_eq!(lines.last().as_deref(), (format == "json").then_some("]"));
        assert_eq!(texts(130, child.wait_with_output().unwrap()).1, "interrupted at row 71\n");
    }
}

#[test]
fn an_endless_input_ends_quietly_when_the_output_is_closed() {
    let lab = lab();
    let mut child = piped(&lab, &format!("{QUERY} -"));
    let mut input = child.stdin.take().unwrap();
    drop(child.stdout.take());
    writeln!(input, "x,y,z").unwrap();
    while writeln!(input, "9,0,0").is_ok() {}
    assert_eq!(texts(0, child.wait_with_output().unwrap()).1, "");
}

#[test]
fn a_late_bad_row_stops_a_file_before_any_output_and_a_pipe_after_the_good_rows() {
    let (lab, table) = (lab(), format!("x,y,z\n{}9,oops,0\n9,0,0\n", "9,0,0\n".repeat(64)));
    lab.write("p.csv", &table);
    lab.refuses(&format!("{QUERY} p.csv"), "p.csv:66: y: expected a number");
    let mut child = piped(&lab, &format!("{QUERY} - --format json"));
    child.stdin.take().unwrap().write_all(table.as_bytes()).unwrap();
    let (out, error) = texts(2, child.wait_with_output().unwrap());
    assert_eq!(serde_json::from_str::<Vec<Value>>(&out).unwrap().len(), 64);
    assert!(error.starts_with("error: standard input:66: y:"), "{error}");
}

#[test]
fn positions_may_come_alone_and_with_one_unit() {
    let lab = lab();
    for table in [
        "x,y,z\n6.5,0,0\n",
        "x,y,z\n-,-,[-]\n6.5,0,0\n",
        "\u{feff}Path\r\nZ (mm);Y (mm);X (mm)\r\n\r\n0;0;6,5\r\n",
        "time,x,y,z,qx,qy,qz,qw\ns,m,[m],Metres,-,-,-,-\n0,6.5,0,0,0,0,0,1\n",
        "Poses as x y z and a quaternion\nx,y,z,qx,qy,qz,qw\n6.5,0,0,0,0,0,1\n",
    ] {
        lab.write("p.csv", table);
        assert_eq!(column(&lab.json(&format!("{QUERY} p.csv")), "distance"), json!([2.5]));
    }
    for (table, words) in [
        ("x (m),y (mm),z (m)\n1,2,3\n", "p.csv:1: y is in mm, but x was in m"),
        ("x,y,z\nm,m,in\n1,2,3\n", "p.csv:2: z is in in, but x was in m"),
        ("x (m),y,z\ncm,cm,cm\n1,2,3\n", "p.csv:2: x is in cm"),
        ("x (m),y,z\n1,2,3\nx (ft),y,z\n1,2,3\n", "p.csv:3: x is in ft"),
        ("x,y,z\na,b,c\n1,2,3\n", "p.csv:2: x: expected a number"),
        ("x,y,z\n1,2,3\n-,-,-\n", "p.csv:3: x: expected a number"),
        ("time,x,y,z\n0,-,-,-\n1,1,2,3\n", "p.csv:2: x: expected a number"),
        ("x,y,z\nm,m,m\n", "the table has no poses"),
        ("x,y,z,qx,qy,qz\n1,2,3,0,0,0\n", "no column named qw"),
        ("x,y,z,qx,qy,qz,qw,QW\n1,2,3,0,0,0,1,1\n", "two columns are named qw"),
        ("x,y,z,roll,pitch,yaw\n1,2,3,0,0,0\n", "`roll` does not state its unit"),
    ] {
        lab.write("p.csv", table);
        lab.refuses(&format!("{QUERY} p.csv"), words);
    }
}

#[test]
fn ids_stay_text_and_times_keep_their_digits() {
    let lab = lab();
    let rows = "007;-0,25\n=1+1;1700000000123456789\na,b;1700000000,123456789\n;12:00:01\n";
    lab.write("p.csv", "ID;Time (s);x;y;z\n".to_owned() + &rows.replace('\n', ";9;0;0\n"));
    let rows = lab.json(&format!("{QUERY} p.csv"));
    assert_eq!(column(&rows, "id"), json!(["007", "=1+1", "a,b", ""]));
    let times = json!([-0.25, 1_700_000_000_123_456_789_i64, "1700000000,123456789", "12:00:01"]);
    assert_eq!(column(&rows, "time"), times);
    let csv = lab.expect(0, &format!("{QUERY} p.csv --format csv")).0;
    for cells in [",triangle_tests,id,time\n", ",007,-0.25\n", ",'=1+1,", ",\"a,b\","] {
        assert!(csv.contains(cells), "{csv}");
    }
}

#[test]
fn a_mesh_is_scaled_about_its_origin_and_the_positions_are_not() {
    let lab = lab();
    // Half a turn about z puts B's far side towards A.
    lab.write("p.csv", "x,y,z,qx,qy,qz,qw\n10,1,0,0,0,1,0\n");
    let rows = lab.json(&format!("{QUERY} p.csv --scale-a 0.5 --scale-b 3"));
    assert_eq!([&rows[0]["a_x"], &rows[0]["b_x"]], [2.0, 7.0]);
    lab.refuses(&format!("{QUERY} p.csv --scale-b -1"), "--scale-b: expected a scale");
    lab.write("big.obj", cube(1e29));
    lab.refuses(&format!("{QUERY} p.csv --scale-a 100"), "big.obj: at a scale of 100");
}

#[test]
fn an_open_mesh_draws_one_warning_and_only_if_it_surrounds_the_other() {
    let lab = lab();
    lab.write("cup.obj", cube(4.0).replace("f 5 6 8 7\n", ""));
    let warnings = |meshes: &str, rows: &str| {
        lab.write("p.csv", format!("x,y,z\n{rows}"));
        let error = lab.expect(0, &format!("query {meshes} --poses p.csv --threads 4")).1;
        Vec::from_iter(error.lines().filter(|it| it.starts_with("warning")).map(String::from))
    };
    let outside = "9,0,0\n1,1,3.5\n-0.5,1,1\n".repeat(20);
    assert_eq!(warnings("cup.obj small.obj", &outside), [""; 0]);
    assert_eq!(warnings("big.obj small.obj", "1,1,1\n"), [""; 0]);
    for (meshes, within) in [("cup.obj small.obj", "1,1,1\n"), ("small.obj cup.obj", "-1,-1,-1\n")]
    {
        let found = warnings(meshes, &("9,0,0\n".repeat(60) + &within.repeat(200)));
        let is_right = |it: &str| it.contains("cup.obj is open") && it.contains("row 61)");
        assert!(found.len() == 1 && is_right(&found[0]), "{found:?}");
    }
}
