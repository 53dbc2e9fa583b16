use super::reading::{has_parts, refuses};

const QUAD: &str = "<polylist count='1'><input semantic='NORMAL' offset='0'/>\
    <input semantic='VERTEX' offset='1'/><vcount>4</vcount><p>9 0 9 1 9 2 9 3</p></polylist>";
const PLAIN: &str = "<node name='a'><instance_geometry url='#g'/></node>";

/// The geometry is a rectangle of 100 × 200 centimetres.
fn document(primitive: &str, nodes: &str) -> String {
    format!(
        "<COLLADA xmlns='http://www.collada.org/2005/11/COLLADASchema' version='1.4.0'>\
         <asset><unit meter='0.01'/><up_axis>Y_UP</up_axis></asset><library_geometries>\
         <geometry id='g'><mesh><source id='s'><float_array>0 0 0 100 0 0 100 200 0 0 200 0\
         </float_array><technique_common><accessor count='4' stride='3'/></technique_common></source>\
         <vertices><input semantic='POSITION' source='#s'/></vertices>\n{primitive}</mesh></geometry>\
         </library_geometries><library_nodes><node id='shared'><instance_geometry url='#g'/></node>\
         </library_nodes><library_visual_scenes><visual_scene id='v'>{nodes}</visual_scene>\
         </library_visual_scenes><scene><instance_visual_scene url='#v'/></scene></COLLADA>"
    )
}

#[test]
fn the_unit_and_the_hierarchy_are_applied_to_every_instance() {
    let nodes = format!(
        "{PLAIN}<node name='b'><translate>500 0 0</translate><rotate>0 0 1 90</rotate><node>\
         <matrix>1 0 0 100 0 1 0 0 0 0 1 300 0 0 0 1</matrix><instance_node url='#shared'/></node></node>"
    );
    let parts = [("a", [0.0; 3], [1.0, 2.0, 0.0]), ("b", [3.0, 1.0, 3.0], [5.0, 2.0, 3.0])];
    has_parts("dae", document(QUAD, &nodes), &parts);
}

#[test]
fn every_kind_of_primitive_gives_the_rectangle() {
    for (kind, indices) in [
        ("triangles", "0 1 2 0 2 3"),
        ("polygons", "0 1 2 3"),
        ("trifans", "0 1 2 3"),
        ("tristrips", "0 1 3 2"),
    ] {
        let primitive = format!("<{kind}><input semantic='VERTEX'/><p>{indices}</p></{kind}>");
        let soup = super::reading::read("dae", document(&primitive, PLAIN)).unwrap();
        let corners = soup.faces.iter().map(|face| face.map(|at| soup.vertices[at as usize]));
        let areas = Vec::from_iter(corners.map(|[a, b, c]| (b - a).cross(&(c - a)).z / 2.0));
        assert_eq!(areas, [1.0, 1.0], "{kind}");
    }
}

#[test]
fn what_cannot_be_read_is_refused_with_its_line() {
    for (from, to, words) in [
        ("9 3</p>", "9 4</p>", "index 4 is out of range"),
        ("<vcount>4", "<vcount>5", "whole faces"),
        ("count='1'", "count='2'", "declares 2 faces"),
        ("<vcount>", "<ph/><vcount>", "holes"),
        ("name='a'>", "name='a'><instance_controller/>", "controller"),
        ("name='a'>", "name='a'><skew/>", "skew"),
        ("name='a'>", "id='a'><instance_node url='#a'/>", "contains itself"),
        ("url='#g'", "url='other.dae#g'", "other.dae"),
    ] {
        assert_eq!(refuses("dae", document(QUAD, PLAIN).replace(from, to), words), 2);
    }
    refuses("dae", document(QUAD, PLAIN).replace("count='4'", "count='4000000000'"), "array ends");
    refuses("dae", &document(QUAD, PLAIN)[..300], "truncated");
}
