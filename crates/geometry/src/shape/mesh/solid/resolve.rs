//! From a mesh's triangles to its shells, and to each triangle's part in them.

use super::cavities::turn_mirrored_shells;
use super::gaps;
use super::holes::drop_open_shells;
use super::orientation::{OrientedFace, expand, orient};
use super::shells::{Sample, Shells};
use crate::bvh::surface::{Fit, Surface};
use crate::math::disjoint_sets::DisjointSets;
use crate::math::{Triangle, Vec3};
use crate::shape::mesh::topology::{Role, Topology};
use crate::text::counted;
use crate::triangle::frame::normal;

/// A triangle whose height is less than this fraction of its length has no area to speak of.
const NEEDLE: f64 = 1e-6;
/// A shell's filling, buried or not, has less than this times the area of its own triangles.
const MAX_FILLING: f64 = 0.96;

#[derive(Clone)]
pub(in crate::shape::mesh) struct Solid {
    pub topology: Topology,
    /// The shells' triangles, on the mesh's own vertices, unless they are just the mesh's.
    pub shell_faces: Option<Vec<[u32; 3]>>,
    /// The shell of each of their triangles. It is empty if there is one.
    pub shell_of: Vec<u32>,
    /// What a user should be told.
    pub notes: Vec<String>,
}

impl Solid {
    pub fn none() -> Self {
        Self { topology: Topology::new(false, Vec::new(), Vec::new()), ..Self::plain(false) }
    }

    /// For a mesh that is one closed, consistently wound surface.
    pub fn plain(is_inside_out: bool) -> Self {
        let topology = Topology::closed(is_inside_out);
        Self { topology, shell_faces: None, shell_of: Vec::new(), notes: Vec::new() }
    }
}

pub(in crate::shape::mesh) fn resolve(mesh: &Surface) -> Solid {
    let oriented = orient(mesh);
    let (faces, sources) = expand(mesh, &oriented);
    let first_shell = |face: u32| oriented[sources[face as usize] as usize].shell;
    let open = gaps::open_edges(&faces, first_shell);

    let gaps::Filling { mut fillers, seams } = gaps::fill(&mesh.vertices, open);
    let mut joined =
        DisjointSets::new(oriented.iter().map(|it| it.shell as usize + 1).fold(0, usize::max));
    seams.iter().for_each(|it| joined.join(first_shell(it.faces[0]), first_shell(it.faces[1])));
    let (numbers, count) = joined.numbered();
    let shell_of_source = |face: u32| numbers[oriented[face as usize].shell as usize];
    // Sheets and loose triangles need as much filling as they have area, and are dropped at once.
    let area = |corners: &[u32; 3]| normal(&corners.map(|at| mesh.vertices[at as usize])).norm();
    let mut surplus = vec![0.0; count];
    for (corners, &source) in faces.iter().zip(&sources) {
        surplus[shell_of_source(source) as usize] += MAX_FILLING * area(corners);
    }
    fillers.iter_mut().for_each(|filler| filler.face = sources[filler.face as usize]);
    for filler in &fillers {
        surplus[shell_of_source(filler.face) as usize] -= area(&filler.corners);
    }
    let encloses = |source: u32| surplus[shell_of_source(source) as usize] > 0.0;
    fillers.retain(|filler| encloses(filler.face));
    let own = faces.into_iter().zip(sources).filter(|it| encloses(it.1));
    let all = own.chain(fillers.iter().map(|filler| (filler.corners, filler.face)));
    let (faces, shell_of): (Vec<_>, Vec<_>) =
        all.map(|(corners, source)| (corners, shell_of_source(source))).unzip();
    if faces.is_empty() {
        let role = |it: &OrientedFace| if it.is_repeat { Role::Repeat } else { Role::Loose };
        let topology = Topology::new(false, oriented.iter().map(role).collect(), Vec::new());
        return Solid { topology, ..Solid::plain(false) };
    }

    let rebuilt = (faces != mesh.faces)
        .then(|| Surface::on_one_thread(mesh.vertices.clone(), faces.clone(), Fit::Quick));
    let mut shells = Shells::new(rebuilt.as_ref().unwrap_or(mesh), &shell_of);
    shells.list.iter_mut().filter(|it| it.area == 0.0).for_each(|it| it.sign = 0);
    if !fillers.is_empty() {
        drop_open_shells(&mut shells, &fillers);
    }
    turn_mirrored_shells(&mut shells);

    let weight = |(face, it): (u32, &OrientedFace)| match it.weight {
        0 => 0,
        _ if !encloses(face) => 0,
        weight => weight * shells.list[shell_of_source(face) as usize].sign,
    };
    let weights: Vec<i32> = (0..).zip(&oriented).map(weight).collect();
    let topology = topology(mesh, &oriented, &weights, &mut shells);
    let kept = || (0..faces.len() as u32).filter(|&face| shells.of(face).sign != 0);
    let filled = kept().filter(|&face| face as usize >= faces.len() - fillers.len()).count();
    let is_unchanged = filled == 0 && weights.iter().all(|&it| it == weights[0] && it.abs() == 1);
    let outward = |face: u32| {
        let [a, b, c] = faces[face as usize];
        if shells.of(face).sign < 0 { [a, c, b] } else { [a, b, c] }
    };
    let mut shell_of: Vec<u32> = kept().map(|face| shell_of[face as usize]).collect();
    if shell_of.iter().all(|&shell| shell == shell_of[0]) {
        shell_of = Vec::new();
    }
    Solid {
        shell_faces: (topology.has_solid && !is_unchanged).then(|| kept().map(outward).collect()),
        shell_of,
        notes: notes(&oriented, &weights, &topology, filled > 0),
        topology,
    }
}

fn topology(
    mesh: &Surface,
    faces: &[OrientedFace],
    weights: &[i32],
    shells: &mut Shells,
) -> Topology {
    let has_solid = weights.iter().any(|&weight| weight != 0);
    let mut is_closed = has_solid;
    let role = |((face, it), &weight): ((u32, &OrientedFace), &i32)| match weight {
        _ if it.is_repeat => Role::Repeat,
        0 => {
            let triangle = mesh.triangle(face);
            if is_needle(&triangle) {
                Role::Loose
            } else if has_solid && is_within(&triangle, shells) {
                Role::Inner
            } else {
                // Both sides of a fin together are a closed surface that encloses nothing.
                is_closed &= it.is_cancelled;
                Role::Loose
            }
        }
        _ => Role::Solid,
    };
    let roles: Vec<Role> = (0..).zip(faces).zip(weights).map(role).collect();
    let mut turned: Vec<bool> = weights.iter().map(|&weight| weight < 0).collect();
    // A part that is joined to its mirror image is in one shell with it, and still faces inwards.
    if weights.iter().any(|weight| weight.abs() > 1) {
        let mut patches = std::collections::HashMap::new();
        for face in (0..faces.len()).filter(|&face| roles[face] == Role::Solid) {
            turned[face] ^= *patches.entry(faces[face].patch).or_insert_with(|| {
                let triangle = mesh.triangle(face as u32);
                let sides = shells.sides(&sample(&triangle, [0.3, 0.33, 0.37]));
                sides.is_boundary() && (sides.front != 0) != turned[face]
            });
        }
    }
    Topology::new(is_closed, roles, turned)
}

fn sample(triangle: &Triangle, [u, v, w]: [f64; 3]) -> Sample {
    let point = triangle[0] * u + triangle[1] * v + triangle[2] * w;
    let flush_distance = 1e-6 * normal(triangle).norm().sqrt() + 1e-14 * point.amax();
    Sample { point, normal: normal(triangle), flush_distance }
}

/// Whether a triangle of no shell is in the solid or on it, in its middle and near each corner.
fn is_within(triangle: &Triangle, shells: &mut Shells) -> bool {
    let places = [[0.3, 0.33, 0.37], [0.97, 0.01, 0.02], [0.02, 0.97, 0.01], [0.01, 0.02, 0.97]];
    places.into_iter().all(|weights| {
        let sides = shells.sides(&sample(triangle, weights));
        sides.front != 0 || sides.back != 0
    })
}

fn is_needle(triangle @ [a, b, c]: &Triangle) -> bool {
    let longest = [b - a, c - b, a - c].iter().map(Vec3::norm_squared).fold(0.0, f64::max);
    normal(triangle).norm() <= NEEDLE * longest
}

fn notes(
    faces: &[OrientedFace],
    weights: &[i32],
    topology: &Topology,
    is_filled: bool,
) -> Vec<String> {
    let mut notes = Vec::new();
    let repeats = faces.iter().filter(|face| face.is_repeat).count() as u64;
    if repeats > 0 && topology.is_closed {
        let repeats = counted(repeats, "triangle repeats another", "triangles repeat others");
        notes.push(format!("{repeats}, and the solid counts no space twice"));
    }
    let turned = weights.iter().filter(|&&weight| weight < 0).count() as u64;
    if turned > 0 && !topology.is_inside_out {
        let turned = counted(turned, "triangle faces", "triangles face");
        notes.push(format!("its winding is inconsistent or mirrored: {turned} inwards, and the solid has them flipped"));
    }
    if is_filled {
        notes.push("it has cracks or small holes, which were closed to give it an inside".into());
    }
    notes
}
