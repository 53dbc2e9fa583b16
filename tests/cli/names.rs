//! Names and other text from the user's files: how they match, and how they are shown.

use super::Lab;
use super::meshes::cube;

#[test]
fn names_match_in_any_normal_form() {
    let [composed, decomposed] = ["Geh\u{e4}use", "Geha\u{308}use"];
    for (file, cell) in [(composed, decomposed), (decomposed, composed)] {
        let lab = Lab::new();
        lab.write(&format!("{file}.obj"), cube(1.0));
        lab.write("m².obj", cube(2.0));
        assert_eq!(lab.expect(1, "check . --format csv").0.matches(file).count(), 1);
        for cell in [cell, &cell.to_uppercase()] {
            lab.write("ignore.csv", format!("a,b\n{cell},m2\n"));
            lab.expect(0, "check . --ignore ignore.csv");
        }
        lab.write("queries.csv", format!("a,b,x,y,z\n{cell}.obj,m².obj,5,0,0\n"));
        lab.write("a.csv", "query,contact\n0,0\n");
        lab.expect(0, "compare . --answers a.csv");
    }
}

#[test]
fn a_file_that_is_not_valid_text_says_where() {
    let lab = Lab::new();
    lab.write("a.obj", cube(1.0));
    let query = "query a.obj a.obj --poses p.csv";
    for (table, line) in [
        (&b"id,x,y,z\na,0,0,0\nGeh\xe4use,0,0,0"[..], 3),
        (b"Title\nx,y,z,yaw (\xb0)\n0,0,0,90\n", 2),
        (b"x\0,\0y\0,\0z\0\n\0", 1),
        (b"PK\x03\x04\xff\xfe", 1),
    ] {
        lab.write("p.csv", table);
        lab.refuses(query, &format!("p.csv:{line}: the file is not valid UTF-8 text"));
    }
    lab.write("p.csv", b"Geh\xe4use\nx,y,z\n# caf\xe9\n0,0,0\n");
    lab.expect(0, query);
    lab.write("s.toml", b"version = 1 # caf\xe9\r\n[bodies]\r\nmesh = \"#\xe4.obj\"\r\n");
    lab.refuses("run s.toml", "s.toml:3:10: the file is not valid UTF-8 text");
}

#[test]
fn control_characters_are_escaped_for_people_and_kept_for_programs() {
    let (name, shown) = ("a\u{1b}[2J\n\u{9b}\u{202e}b", r"a\u001b[2J\n\u009b\u202eb");
    let lab = Lab::new();
    lab.write("a.obj", cube(1.0));
    let shows = |status, line: &str| {
        let (out, error) = lab.expect(status, line);
        let text = out + &error;
        assert!(text.contains(shown) && !text.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{text}");
        assert_eq!(text.matches("[2J").count(), text.matches(shown).count(), "{text}");
    };
    let query = "query a.obj a.obj --poses p.csv";
    lab.write("p.csv", format!("id,x,y,z\n\"{name}\",5,0,0\n"));
    shows(0, query);
    assert_eq!(lab.json(query)[0]["id"], name);
    assert!(lab.expect(0, &format!("{query} --format csv")).0.contains(name));

    lab.write("p.csv", format!("a,b\n\"{name}\",a\n"));
    lab.write("b.obj", cube(2.0));
    shows(2, "check a.obj b.obj --ignore p.csv");
    lab.write("p.csv", "x,y,z,\u{1b}[2J\n0,0,0,1\n");
    lab.refuses(query, r"`\u001b[2J`");
    assert!(lab.expect(2, "inspect a.obj \u{1b}[2J").1.contains(r"\u001b[2J"));

    // Windows allows no control character in a file's name.
    if cfg!(unix) {
        lab.write(&format!("{name}.obj"), "v -1 -1 0.5\nv 3 -1 0.5\nv 0 3 0.5\nf 1 2 3\n");
        shows(1, "check .");
        shows(1, "check . --format json");
    }
}
