//! Tables of poses as people write them: what could change a pose is read, or refused by name.

use super::Lab;
use super::meshes::cube;

const QUERY: &str = "query wall.obj tip.obj --distance --poses p.csv";

/// `wall.obj` lies in the plane x = 10, and `tip.obj` is a sliver with a corner at (1, 2, 3).
fn lab() -> Lab {
    let lab = Lab::new();
    lab.write("wall.obj", "v 10 -99 -99\nv 10 99 -99\nv 10 0 99\nf 1 2 3\n");
    lab.write("tip.obj", "v 1 2 3\nv 0 0 0\nv 0.001 0 0\nf 1 2 3\n");
    lab.write("cube.obj", cube(1.0));
    lab
}

/// Where the table's only pose puts the corner, if that is the point nearest to the wall.
fn corner(lab: &Lab, table: &str) -> [f64; 3] {
    lab.write("p.csv", table);
    let rows = lab.json(QUERY);
    assert_eq!(rows.as_array().unwrap().len(), 1, "{table}");
    ["b_x", "b_y", "b_z"].map(|field| (rows[0][field].as_f64().unwrap() * 1e9).round() / 1e9)
}

fn refuses(lab: &Lab, table: &str, words: &str) {
    lab.write("p.csv", table);
    lab.refuses(QUERY, words);
}

#[test]
fn roll_pitch_and_yaw_turn_about_the_fixed_axes_in_that_order() {
    let lab = lab();
    // The roll gives (1, -3, 2), the pitch (2, -3, -1), and the yaw (3, 2, -1).
    let quarter = std::f64::consts::FRAC_PI_2;
    for table in [
        "x,y,z,roll_deg,pitch_deg,yaw_deg\n0,0,0,90,90,90\n",
        "Yaw Angle (°);Pitch [deg];RollDegrees;x;y;z\n450;90,0;-270;0;0;0\n",
        "x,y,z,roll,pitch,yaw\nmm,mm,mm,deg,°,[degrees]\n0,0,0,90,90,90\n",
        &format!("x,y,z,roll,pitch,yaw_rad\n,,,deg,rad,\n0,0,0,90,{quarter},{quarter}\n"),
    ] {
        assert_eq!(corner(&lab, table), [3.0, 2.0, -1.0], "{table}");
    }
    assert_eq!(corner(&lab, "x,y,z,yaw_deg\n1,0,0,-90\n"), [3.0, -1.0, 3.0]);
    assert_eq!(corner(&lab, "x,y,z,roll_deg,yaw_deg\n0,0,0,90,90\n"), [3.0, 1.0, 2.0]);
}

#[test]
fn an_angle_needs_one_column_and_one_unit() {
    let lab = lab();
    for (table, words) in [
        ("x,y,z,Yaw Angle\n0,0,0,90\n", "p.csv:1: the column `Yaw Angle` does not state its unit"),
        ("x,y,z,roll,yaw\nm,m,m,deg,-\n0,0,0,0,9\n", "name it `yaw_deg` or `yaw_rad`"),
        ("x,y,z,yaw_deg\nm,m,m,rad\n0,0,0,1\n", "p.csv:2: `yaw_deg` is in radians here"),
        ("x,y,z,yaw (deg)\n0,0,0,1\nx,y,z,yaw (rad)\n0,0,0,1\n", "p.csv:3: `yaw (deg)` is in rad"),
        ("x,y,z,yaw\nm,m,m,mrad\n0,0,0,1\n", "is given as `mrad`"),
        ("x,y,z,yaw (deg/s)\n0,0,0,1\n", "`yaw (deg/s)` looks like a rotation"),
        ("x,y,z,yaw_deg,yaw_rad\n0,0,0,0,0\n", "`yaw_deg` and `yaw_rad` both give the yaw"),
        ("x,y,z,yaw_deg\n0,0,0,\n", "p.csv:2: yaw_deg: expected a number"),
    ] {
        refuses(&lab, table, words);
    }
}

#[test]
fn numbers_that_may_be_a_rotation_are_refused_by_name() {
    let lab = lab();
    for (table, words) in [
        ("x,y,z,ee_qx,ee_qy,ee_qz,ee_qw\n0,0,0,0,0,1,0\n", "`ee_qx`, `ee_qy`, `ee_qz`, `ee_qw`"),
        ("x,y,z,A,B,C\n0,0,0,90,0,0\n", "columns `A`, `B` and `C` are not understood"),
        ("x,y,z,Drehung\n0,0,0,n/a\n0,0,0,90°\n", "p.csv:3: the numeric column `Drehung`"),
        ("x,y,z,yaw_deg,tilt\n0,0,0,0,5\n", "`tilt`"),
        ("x,y,z,q\n0,0,0,[0 0 1 0]\n", "`q`"),
        ("x,y,z,\n0,0,0,90\n", "column number 4"),
        ("x,y,z,theta\n0,0,0,pi/2\n", "`theta` looks like a rotation"),
        ("x,y,z\n0,0,0\nx,y,z,qx,qy,qz,qw\n0,0,0,0,0,0,1\n", "p.csv:3: this header has other"),
    ] {
        refuses(&lab, table, words);
    }
    for table in [
        ",id,time_s,frame,x,y,z,note_speed\n0,7,0.5,3,0,0,0,12\n",
        "x,y,z,who,when,quality\n0,0,0,2 people,2024-01-31,average\n",
        "x,y,z,qx,qy,qz,qw,speed,yaw\n0,0,0,0,0,0,1,12,0\n",
    ] {
        assert_eq!(corner(&lab, table), [1.0, 2.0, 3.0], "{table}");
    }
}

#[test]
fn a_row_of_totals_is_not_a_pose() {
    let lab = lab();
    let poses = "id,x,y,z,qx,qy,qz,qw\nhome,1,0,0,0,0,0,1\nfar,2,0,0,0,0,0,1\n";
    for (last, words) in [
        ("Total,3,0,0,0,0,0,2", "p.csv:4: the row `Total` holds totals"),
        ("Grand total:,3,,,,,,", "`Grand total:`"),
        ("Average,1.5,0,0,0,0,0,1", "`Average`"),
        (",3,0,0,0,0,0,1", "p.csv:4: the row is the total"),
        ("all,3,0,0,0,0,0,2", "p.csv:4: the row is the total"),
    ] {
        refuses(&lab, &format!("{poses}{last}\n"), words);
    }
    lab.write("p.csv", format!("{poses}summit,3,0,0,0,0,0,1\n"));
    assert_eq!(lab.json(QUERY)[2]["distance"], 6.0);
}

#[test]
fn check_and_folders_of_queries_read_poses_as_query_does() {
    let lab = lab();
    lab.write("total.obj", cube(1.0));
    let check = "check cube.obj total.obj --poses p.csv";
    // A quarter turn takes the second cube from x = 1.25..2.25 to x = 0.25..1.25.
    lab.write("p.csv", "frame,part,x,y,z,yaw_deg\n0,total,1.25,0,0,0\n");
    lab.expect(0, check);
    lab.write("p.csv", "frame,part,x,y,z,yaw_deg\n0,total,1.25,0,0,90\n");
    lab.expect(1, check);
    lab.write("p.csv", "frame,part,x,y,z,turn\n0,total,1.25,0,0,90\n");
    lab.refuses(check, "`turn`");

    let rows = "cube.obj,cube.obj,1.25,0.5,0.5,0\ncube.obj,cube.obj,1.25,0.5,0.5,90\n";
    lab.write("queries.csv", format!("a,b,x,y,z,yaw_deg\n{rows}"));
    lab.write("a.csv", "query,contact\n0,0\n1,1\n");
    lab.expect(0, "compare . --answers a.csv");
    lab.write("queries.csv", format!("a,b,x,y,z,turn\n{rows}"));
    lab.refuses("compare . --answers a.csv", "`turn`");
}
