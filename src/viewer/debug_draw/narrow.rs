//! Overlays of the narrow phase: contacts, and one body's hierarchy.

use super::palette::{self, Rgb};
use super::{Drawing, Look, MOST_MARKS, Pen, some_of};
use crate::base::Vec3;
use crate::base::simd::{LANES, Lanes};
use crate::base::text::counted;
use crate::collision::broad_phase::Pair;
use crate::collision::mesh::tree::LEAF;
use crate::collision::narrow_phase::{MeshPair, Scratch, TestCounts};
use crate::sim::rigid::Rigid;

/// Recolours the bodies, and outlines the triangles that cross.
pub(super) fn contacts(
    drawing: &mut Drawing,
    rigid: &Rigid,
    contacts: &[Pair],
    colors: &mut [Rgb],
) {
    colors.fill(palette::GREY);
    contacts.as_flattened().iter().for_each(|&body| colors[body as usize] = palette::ORANGE);
    let (mut scratch, mut crossing, mut outlined) = (Scratch::default(), Vec::new(), 0);
    for contact in contacts {
        let placed = contact.map(|body| rigid.colliders()[body as usize].placed());
        let pair = MeshPair::new(&placed[0], &placed[1]);
        scratch.crossing_faces(&pair, &mut TestCounts::default(), &mut crossing);
        for (side, color) in [palette::WHITE, palette::SKY].into_iter().enumerate() {
            let mut faces: Vec<u32> = crossing.iter().map(|both| both[side]).collect();
            faces.sort_unstable();
            faces.dedup();
            for &face in faces.iter().take(MOST_MARKS - outlined) {
                let corners = placed[side].mesh.triangle(face).map(|at| placed[side].to_world(&at));
                for k in 0..3 {
                    let pen = Pen { color, width: 1.5, on_top: true };
                    drawing.line(corners[k], corners[(k + 1) % 3], pen);
                }
                outlined += 1;
            }
        }
        if outlined == MOST_MARKS {
            break;
        }
    }
    drawing.legend.push(format!(
        "contacts: {} (orange), with {}{} outlined",
        counted(contacts.len() as u64, "pair", "pairs"),
        if outlined == MOST_MARKS { "the first " } else { "" },
        counted(outlined as u64, "crossing triangle", "crossing triangles")
    ));
}

/// The boxes of one level. A leaf that ends higher up keeps its box, so each level holds the mesh.
pub(super) fn hierarchy(drawing: &mut Drawing, rigid: &Rigid, look: &Look) {
    let Some(body) = rigid.colliders().get(look.body) else {
        return drawing.legend.push(format!("bvh: there is no body {}", look.body));
    };
    let placed = body.placed();
    let (mesh, nodes) = (placed.mesh, &placed.mesh.tree.nodes);
    let child = |&(node, lane): &(usize, usize)| nodes[node].children[lane];
    let (mut boxes, mut level) = (vec![(0, 0)], 0);
    let is_last = |boxes: &[(usize, usize)]| boxes.iter().all(|slot| child(slot) & LEAF != 0);
    while level < look.level && !is_last(&boxes) {
        let below = |slot: &(usize, usize)| match child(slot) as usize {
            leaf if leaf as u32 & LEAF != 0 => vec![*slot],
            node => {
                (0..LANES).filter(|&k| nodes[node].half[0][k] >= 0.0).map(|k| (node, k)).collect()
            }
        };
        (boxes, level) = (boxes.iter().flat_map(below).collect(), level + 1);
    }
    drawing.legend.push(format!(
        "bvh: body {}, level {level}{}, {}",
        look.body,
        if is_last(&boxes) { " (the last)" } else { "" },
        counted(boxes.len() as u64, "box", "boxes")
    ));
    for &(node, lane) in some_of(drawing, "boxes", &boxes) {
        let node = &nodes[node];
        let of = |lanes: &[Lanes; 3]| Vec3::from(lanes.map(|all| f64::from(all[lane])));
        let half = [0, 1, 2].map(|k| {
            placed.rotation * of(&node.axes[k]) * (of(&node.half)[k] * mesh.radius * placed.scale)
        });
        let center = placed.to_world(&(mesh.center + of(&node.center) * mesh.radius));
        drawing.frame(center, half, Pen { color: palette::WHITE, width: 1.2, on_top: false });
    }
}
