//! Overlays of the narrow phase: contacts, and one body's BVH.

use super::palette::{self, Rgb};
use super::{DrawStyle, Drawing, MAX_OVERLAY_ITEMS, Pen, limit_items};
use crate::base::Vec3;
use crate::base::simd::{LANES, Lanes};
use crate::base::text::counted;
use crate::collision::broad_phase::Pair;
use crate::collision::mesh::tree::LEAF;
use crate::collision::narrow_phase::{MeshPair, Scratch, TestCounts};
use crate::sim::rigid::Rigid;

/// Recolours the bodies, and outlines the intersecting triangles.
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
        for (side, color) in [palette::INK, palette::SKY].into_iter().enumerate() {
            let mut faces: Vec<u32> = crossing.iter().map(|both| both[side]).collect();
            faces.sort_unstable();
            faces.dedup();
            for &face in faces.iter().take(MAX_OVERLAY_ITEMS - outlined) {
                let corners = placed[side].mesh.triangle(face).map(|at| placed[side].to_world(&at));
                for k in 0..3 {
                    let pen = Pen { color, width: 1.5, on_top: true };
                    drawing.line(corners[k], corners[(k + 1) % 3], pen);
                }
                outlined += 1;
            }
        }
        if outlined == MAX_OVERLAY_ITEMS {
            break;
        }
    }
    drawing.legend.push(format!(
        "contacts: {} (orange), with {}{} outlined",
        counted(contacts.len() as u64, "pair", "pairs"),
        if outlined == MAX_OVERLAY_ITEMS { "the first " } else { "" },
        counted(outlined as u64, "intersecting triangle", "intersecting triangles")
    ));
}

/// The OBBs of one level. A leaf that ends higher up keeps its OBB, so each level holds the mesh.
pub(super) fn bvh(drawing: &mut Drawing, rigid: &Rigid, style: &DrawStyle) {
    let Some(body) = rigid.colliders().get(style.body) else {
        return drawing.legend.push(format!("bvh: there is no body {}", style.body));
    };
    let placed = body.placed();
    let (mesh, nodes) = (placed.mesh, &placed.mesh.tree.nodes);
    let child = |&(node, lane): &(usize, usize)| nodes[node].children[lane];
    let (mut obbs, mut level) = (vec![(0, 0)], 0);
    let is_last = |obbs: &[(usize, usize)]| obbs.iter().all(|slot| child(slot) & LEAF != 0);
    while level < style.level && !is_last(&obbs) {
        let below = |slot: &(usize, usize)| match child(slot) as usize {
            leaf if leaf as u32 & LEAF != 0 => vec![*slot],
            node => {
                (0..LANES).filter(|&k| nodes[node].half[0][k] >= 0.0).map(|k| (node, k)).collect()
            }
        };
        (obbs, level) = (obbs.iter().flat_map(below).collect(), level + 1);
    }
    drawing.legend.push(format!(
        "bvh: body {}, level {level}{}, {}",
        style.body,
        if is_last(&obbs) { " (the last)" } else { "" },
        counted(obbs.len() as u64, "OBB", "OBBs")
    ));
    for &(node, lane) in limit_items(drawing, "OBBs", &obbs) {
        let node = &nodes[node];
        let of = |lanes: &[Lanes; 3]| Vec3::from(lanes.map(|all| f64::from(all[lane])));
        let half = [0, 1, 2].map(|k| {
            placed.rotation * of(&node.axes[k]) * (of(&node.half)[k] * mesh.radius * placed.scale)
        });
        let center = placed.to_world(&(mesh.center + of(&node.center) * mesh.radius));
        drawing.frame(center, half, Pen { color: palette::INK, width: 1.2, on_top: false });
    }
}
