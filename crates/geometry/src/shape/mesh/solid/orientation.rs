//! How often each triangle counts, and which way it faces.
//!
//! A *patch* is a set of distinct triangles that are joined by edges with exactly two. All of them count
//! equally often: the patch's *weight*. A *junction* is an edge with more. Wherever the file is
//! consistent, a weight is just the copies of a triangle in one winding less those in the other.

use std::collections::BTreeMap;

use super::as_given::{Copies, Cracks, HAIRLINE, count_copies};
use super::gaps;
use crate::bvh::surface::Surface;
use crate::math::disjoint_sets::{DisjointSets, SignedSets};
use crate::shape::mesh::edges::{EdgeTable, HalfEdge, is_collapsed};
use crate::triangle::frame::normal;

/// Patches are wound alike across gaps up to this fraction of the mesh's radius.
const MAX_SEAM_WIDTH: f64 = 0.02;
const MAX_PASSES: usize = 16;

#[derive(Clone, Copy, Default)]
pub(super) struct OrientedFace {
    /// It is negative if the triangle must be turned over, and 0 for a repeat.
    pub weight: i32,
    /// Numbered from 0.
    pub patch: u32,
    /// Patches that end at one junction are in one shell, which is named by its first patch.
    pub shell: u32,
    pub is_repeat: bool,
    /// Whether the file has it equally often in both windings.
    pub is_cancelled: bool,
}

#[derive(Clone, Default)]
struct Patch {
    weight: i32,
    one_sided_weight: i32,
    /// Twice its area.
    area: f64,
    free_length: f64,
    /// Each junction at which it ends, and which way it runs along that.
    junctions: Vec<(usize, i32)>,
}

struct Junction {
    length: f64,
    imbalance: i32,
}

pub(super) fn orient(mesh: &Surface) -> Vec<OrientedFace> {
    let mut edges = EdgeTable::of(&mesh.faces);
    let copies = count_copies(mesh, &edges);
    edges.retain(|face| copies[face].is_some());
    let cracks = Cracks::find(mesh, &edges, &copies);
    let (patch_of, signs) = find_patches(mesh, &edges, &cracks);
    let mut patches = weigh(mesh, &copies, &patch_of, &signs);

    let mut junctions = Vec::new();
    let mut members: Vec<Vec<u32>> = Vec::new();
    let mut ways = Vec::new();
    for uses in edges.iter() {
        let way = |it: &HalfEdge| signs[it.face as usize] * if it.is_forward { 1 } else { -1 };
        ways.clear();
        ways.extend(uses.iter().map(|it| (patch_of[it.face as usize], way(it))));
        ways.sort_unstable();
        let ending = ways.chunk_by(|a, b| a.0 == b.0);
        let ending = ending.map(|own| (own[0].0, own.iter().map(|it| it.1).sum::<i32>()));
        let ending = ending.filter(|it| it.1 != 0);
        let [from, to] = uses[0].ends.map(|at| &mesh.vertices[at as usize]);
        if cracks.edges.contains(&uses[0].ends) {
            members.push(ending.map(|it| it.0).collect());
            continue;
        } else if uses.len() <= 2 {
            ending.for_each(|it| patches[it.0 as usize].free_length += (to - from).norm());
            continue;
        }
        let mut imbalance = 0;
        for (patch, way) in ending.clone() {
            imbalance += way * patches[patch as usize].weight;
            patches[patch as usize].junctions.push((junctions.len(), way));
        }
        junctions.push(Junction { length: (to - from).norm(), imbalance });
        members.push(ending.map(|it| it.0).collect());
    }
    members.extend(cracks.seams.iter().map(|faces| faces.map(|it| patch_of[it as usize]).into()));
    adopt_double_sided(&mut patches, &mut junctions, &members);
    balance(&mut patches, &mut junctions);

    let mut shells = joined_at_junctions(&patches, &members, |patch| patch.weight != 0);
    // A whole shell that is there several times counts once.
    let mut divisors = vec![0; patches.len()];
    for (number, patch) in (0..).zip(&patches) {
        let divisor = &mut divisors[shells.root(number) as usize];
        *divisor = greatest_common_divisor(*divisor, patch.weight.abs());
    }
    let describe = |face: usize| {
        let patch = patch_of[face];
        let shell = shells.root(patch);
        let weight = patches[patch as usize].weight / divisors[shell as usize].max(1);
        let takes_part = copies[face].is_some() && !is_collapsed(&mesh.faces[face]);
        OrientedFace {
            weight: if takes_part { weight * signs[face] } else { 0 },
            patch,
            shell,
            is_repeat: copies[face].is_none(),
            is_cancelled: weight == 0 && copies[face].is_some_and(|it| it.net == 0),
        }
    };
    let mut faces: Vec<_> = (0..mesh.faces.len()).map(describe).collect();
    let is_open = |patch: &&Patch| patch.weight != 0 && patch.free_length > 0.0;
    if patches.iter().filter(is_open).count() > 1 {
        orient_across_gaps(mesh, &mut faces, patches.len());
    }
    faces
}

/// Each triangle as often as it counts and wound as it should be, and the face that it came from.
pub(super) fn expand(mesh: &Surface, faces: &[OrientedFace]) -> (Vec<[u32; 3]>, Vec<u32>) {
    let copies = (0..).zip(faces).flat_map(|(face, it)| {
        let [a, b, c] = mesh.faces[face as usize];
        let corners = if it.weight < 0 { [a, c, b] } else { [a, b, c] };
        std::iter::repeat_n((corners, face), it.weight.unsigned_abs() as usize)
    });
    copies.unzip()
}

/// Whether two triangles that are wound unlike across an edge lie on each other. They are then two
/// layers of one surface, and turning one over would cancel the other.
fn are_layers(mesh: &Surface, faces: [u32; 2]) -> bool {
    let [a, b] = faces.map(|face| normal(&mesh.triangle(face)));
    a.dot(&b) > 0.9999 * a.norm() * b.norm()
}

/// Each triangle's patch, and its sign there.
fn find_patches(mesh: &Surface, edges: &EdgeTable, cracks: &Cracks) -> (Vec<u32>, Vec<i32>) {
    let mut sets = SignedSets::new(mesh.faces.len());
    for uses in edges.iter() {
        if let [a, b] = uses
            && !cracks.edges.contains(&a.ends)
        {
            let are_alike = a.is_forward != b.is_forward;
            if are_alike || !are_layers(mesh, [a.face, b.face]) {
                sets.join([a.face, b.face], are_alike);
            }
        }
    }
    let mut patch_of = Vec::with_capacity(mesh.faces.len());
    let mut signs = Vec::with_capacity(mesh.faces.len());
    let mut count = 0;
    for face in 0..mesh.faces.len() {
        let (first, sign) = sets.find(face as u32);
        patch_of.push(if first == face { count } else { patch_of[first] });
        signs.push(sign);
        count += u32::from(first == face);
    }
    (patch_of, signs)
}

/// The majority of a patch's area decides its weight.
fn weigh(mesh: &Surface, copies: &[Option<Copies>], patch_of: &[u32], signs: &[i32]) -> Vec<Patch> {
    let count = patch_of.iter().max().map_or(0, |&last| last as usize + 1);
    let mut patches = vec![Patch::default(); count];
    // For both counts of copies: the sum of their signs, and of their magnitudes, by area.
    let mut sums = vec![[[0.0; 2]; 2]; count];
    for (face, &patch) in patch_of.iter().enumerate() {
        let Some(Copies { net, first_half }) = copies[face] else { continue };
        let area = normal(&mesh.triangle(face as u32)).norm().max(1e-300);
        patches[patch as usize].area += area;
        for (sum, copies) in sums[patch as usize].iter_mut().zip([net, first_half]) {
            sum[0] += f64::from(copies.signum() * signs[face]) * area;
            sum[1] += f64::from(copies.abs()) * area;
        }
    }
    for (patch, sums) in patches.iter_mut().zip(sums) {
        [patch.weight, patch.one_sided_weight] =
            sums.map(|[sign, size]| (size / patch.area).round().copysign(sign) as i32);
    }
    patches
}

fn joined_at_junctions(
    patches: &[Patch],
    members: &[Vec<u32>],
    takes_part: impl Fn(&Patch) -> bool,
) -> DisjointSets {
    let mut sets = DisjointSets::new(patches.len());
    for ending in members {
        let mut ending = ending.iter().filter(|&&patch| takes_part(&patches[patch as usize]));
        if let Some(&first) = ending.next() {
            ending.for_each(|&other| sets.join(first, other));
        }
    }
    sets
}

impl Patch {
    /// By how much a new weight would lower the junctions' imbalance, times their length.
    fn gain(&self, weight: i32, junctions: &[Junction]) -> f64 {
        let at = |&(junction, way): &(usize, i32)| {
            let Junction { length, imbalance } = junctions[junction];
            length * f64::from(imbalance.abs() - (imbalance + way * (weight - self.weight)).abs())
        };
        self.junctions.iter().map(at).sum()
    }

    /// A patch with free edges may be needed to close other gaps, and a large one is not to blame for a
    /// fault at a short junction. So its weight changes only for more than this gain.
    fn least_gain(&self) -> f64 {
        (self.free_length / 4.0).max(self.area.sqrt())
    }

    /// Returns the gain.
    fn set_weight(&mut self, weight: i32, junctions: &mut [Junction]) -> f64 {
        let gain = self.gain(weight, junctions);
        for &(junction, way) in &self.junctions {
            junctions[junction].imbalance += way * (weight - self.weight);
        }
        self.weight = weight;
        gain
    }

    fn junction_length(&self, junctions: &[Junction]) -> f64 {
        self.junctions.iter().map(|it| junctions[it.0].length).sum()
    }
}

/// Triangles in both windings cancel, as they should in a wall between two flush parts. But where one
/// side of them fits the rest, they are a surface that was made double-sided.
fn adopt_double_sided(patches: &mut [Patch], junctions: &mut [Junction], members: &[Vec<u32>]) {
    let mut groups = joined_at_junctions(patches, members, |patch| patch.weight == 0);
    let cancelled = (0..patches.len()).filter(|&patch| patches[patch].weight == 0);
    let mut cancelled: Vec<_> = cancelled.map(|it| (groups.root(it as u32), it)).collect();
    cancelled.sort_unstable();
    for group in cancelled.chunk_by(|a, b| a.0 == b.0) {
        let mut gain = 0.0;
        for &(_, patch) in group {
            let patch = &mut patches[patch];
            gain += patch.set_weight(patch.one_sided_weight, junctions);
            gain += 1e-9 * patch.junction_length(junctions);
        }
        if gain < 0.0 {
            group.iter().for_each(|it| _ = patches[it.1].set_weight(0, junctions));
        }
    }
}

/// Turns over or drops patches for as long as that balances the junctions better. A flange or a wall
/// with one side is dropped in this way.
fn balance(patches: &mut [Patch], junctions: &mut [Junction]) {
    let mut order: Vec<_> = patches.iter_mut().filter(|it| !it.junctions.is_empty()).collect();
    order.sort_by(|a, b| b.free_length.total_cmp(&a.free_length).then(a.area.total_cmp(&b.area)));
    // A change that balances all of a patch's junctions is surely right, so those come first.
    for share in [0.999, 1e-9] {
        for _ in 0..MAX_PASSES {
            let mut is_changed = false;
            for patch in &mut order {
                let least = patch.least_gain().max(share * patch.junction_length(junctions));
                let choices = [-patch.weight, 1, -1, 0].map(|it| (patch.gain(it, junctions), it));
                let best = choices.into_iter().max_by(|a, b| a.0.total_cmp(&b.0));
                if let Some((_, weight)) = best.filter(|best| best.0 > least) {
                    patch.set_weight(weight, junctions);
                    is_changed = true;
                }
            }
            if !is_changed {
                break;
            }
        }
    }
}

/// Winds shells alike across the narrow gaps between them, the longest seams first.
fn orient_across_gaps(mesh: &Surface, faces: &mut [OrientedFace], count: usize) {
    let (triangles, sources) = expand(mesh, faces);
    let shell = |triangle: u32| faces[sources[triangle as usize] as usize].shell;
    let open = gaps::open_edges(&triangles, shell);
    let mut votes = BTreeMap::<[u32; 2], f64>::new();
    let (consistent, open) = gaps::close_up_to(&mesh.vertices, open, HAIRLINE * mesh.radius);
    let others = gaps::unoriented_seams(&mesh.vertices, open, MAX_SEAM_WIDTH * mesh.radius);
    for seam in consistent.into_iter().chain(others) {
        let [a, b] = seam.faces.map(shell);
        if seam.is_consistent || !are_layers(mesh, seam.faces.map(|it| sources[it as usize])) {
            let vote = if seam.is_consistent { seam.length } else { -seam.length };
            *votes.entry([a.min(b), a.max(b)]).or_default() += vote;
        }
    }
    let mut votes = Vec::from_iter(votes);
    votes.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    let mut sets = SignedSets::new(count);
    votes.into_iter().for_each(|(shells, vote)| sets.join(shells, vote >= 0.0));
    let mut majorities = vec![0.0; count];
    for (face, it) in (0..).zip(&*faces).filter(|(_, it)| it.weight != 0) {
        let (first, sign) = sets.find(it.shell);
        majorities[first] += f64::from(sign) * normal(&mesh.triangle(face)).norm();
    }
    for face in faces {
        let (first, sign) = sets.find(face.shell);
        face.weight *= if majorities[first] < 0.0 { -sign } else { sign };
    }
}

fn greatest_common_divisor(a: i32, b: i32) -> i32 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
