//! Overlays of the narrow phase: contacts, and one body's BVH.

use std::collections::BTreeMap;

use geometry::broad_phase::Pair;
use geometry::bvh::recording::Outline;
use geometry::bvh::tree::LEAF;
use geometry::math::pose::Pose;
use geometry::math::simd::LANES;
use geometry::query::context::Context;
use geometry::query::intersect::crossing_faces;
use geometry::query::pair::MeshPair;
use geometry::shape::placed::PlacedMesh;

use super::drawing::{Drawing, MAX_OVERLAY_ITEMS, Pen, limit_items};
use super::palette::{self, Rgb};
use super::recent::RecentSteps;
use super::style::DrawStyle;
use crate::base::text::counted;
use crate::sim::rigid::Rigid;

/// The pairs in contact, with their poses: as they stand, or as they were a moment ago.
pub(super) struct Contacts<'a> {
    pub rigid: &'a Rigid,
    pub recent: &'a RecentSteps,
    pub poses: BTreeMap<Pair, [Pose; 2]>,
}

impl<'a> Contacts<'a> {
    pub fn new(rigid: &'a Rigid, recent: &'a RecentSteps, current_contacts: &[Pair]) -> Self {
        let past = recent.contacts.iter().map(|(&pair, &(_, poses))| (pair, poses));
        let pairs = current_contacts.iter().map(|&[a, b]| [a.min(b), a.max(b)]);
        let now = pairs.map(|pair| (pair, pair.map(|body| rigid.colliders()[body as usize].pose)));
        Self { rigid, recent, poses: past.chain(now).collect() }
    }

    /// Each pair's meshes as they were in contact, and as they are now.
    pub fn placed(&self) -> impl Iterator<Item = (MeshPair<'a>, [PlacedMesh<'a>; 2])> {
        self.poses.iter().map(|(pair, poses)| {
            let [a, b] = pair.map(|body| &self.rigid.colliders()[body as usize]);
            (
                MeshPair::new(&a.placed_mesh_at(&poses[0]), &b.placed_mesh_at(&poses[1])),
                [a.placed_mesh(), b.placed_mesh()],
            )
        })
    }

    pub fn pairs_text(&self) -> String {
        let pairs = counted(self.poses.len() as u64, "pair", "pairs");
        match self.recent.linger {
            0 => pairs,
            steps => format!("{pairs} in the last {} steps", steps + 1),
        }
    }

    /// Recolours the bodies, and outlines the intersecting triangles.
    pub fn draw_triangles(&self, drawing: &mut Drawing, looks: &mut [(Rgb, f32)]) {
        looks.iter_mut().for_each(|look| look.0 = palette::GREY);
        self.poses.keys().flatten().for_each(|&body| looks[body as usize].0 = palette::ORANGE);
        let mut context = Context::default();
        let mut crossing = Vec::new();
        let mut outlined = 0;
        for (pair, placed) in self.placed() {
            crossing_faces(&pair, &mut context, &mut crossing);
            for (side, color) in [palette::INK, palette::SKY].into_iter().enumerate() {
                let mut faces: Vec<u32> = crossing.iter().map(|both| both[side]).collect();
                faces.sort_unstable();
                faces.dedup();
                for &face in faces.iter().take(MAX_OVERLAY_ITEMS - outlined) {
                    drawing.triangle(&placed[side], face, Pen { color, width: 1.5, on_top: true });
                    outlined += 1;
                }
            }
            if outlined == MAX_OVERLAY_ITEMS {
                break;
            }
        }
        drawing.legend.push(format!(
            "contacts: {} (orange), with {}{} outlined",
            self.pairs_text(),
            if outlined == MAX_OVERLAY_ITEMS { "the first " } else { "" },
            counted(outlined as u64, "intersecting triangle", "intersecting triangles")
        ));
    }
}

/// The OBBs of one level. A leaf that ends higher up keeps its OBB, so each level holds the mesh.
pub(super) fn bvh(drawing: &mut Drawing, rigid: &Rigid, style: &DrawStyle) {
    let Some(body) = rigid.colliders().get(style.body) else {
        return drawing.legend.push(format!("bvh: there is no body {}", style.body));
    };
    let placed = body.placed_mesh();
    let mesh = placed.mesh;
    let nodes = &placed.mesh.tree().nodes;
    let child = |&(node, lane): &(usize, usize)| nodes[node].children[lane];
    let mut obbs = vec![(0, 0)];
    let mut level = 0;
    let is_last = |obbs: &[(usize, usize)]| obbs.iter().all(|slot| child(slot) & LEAF != 0);
    while level < style.level && !is_last(&obbs) {
        let below = |slot: &(usize, usize)| match child(slot) as usize {
            leaf if leaf as u32 & LEAF != 0 => vec![*slot],
            node => {
                (0..LANES).filter(|&k| nodes[node].half[0][k] >= 0.0).map(|k| (node, k)).collect()
            }
        };
        obbs = obbs.iter().flat_map(below).collect();
        level += 1;
    }
    drawing.legend.push(format!(
        "bvh: body {}, level {level}{}, {}",
        style.body,
        if is_last(&obbs) { " (the last)" } else { "" },
        counted(obbs.len() as u64, "OBB", "OBBs")
    ));
    for &(node, lane) in limit_items(drawing, "OBBs", &obbs) {
        let pen = Pen { color: palette::INK, width: 1.2, on_top: false };
        drawing.outline(&placed, &Outline::of_lane(mesh, &nodes[node], lane), pen);
    }
}
