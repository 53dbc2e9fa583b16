//! The triangles at each edge.

use rayon::slice::ParallelSliceMut;

/// One triangle's run along one edge.
#[derive(Clone, Copy)]
pub(super) struct Use {
    /// The lower vertex first.
    pub ends: [u32; 2],
    pub face: u32,
    /// Whether it runs from the lower vertex to the higher.
    pub is_forward: bool,
}

pub(super) struct Edges(Vec<Use>);

/// Whether a triangle names one vertex twice, and so has no proper edges.
pub(super) fn is_collapsed(&[a, b, c]: &[u32; 3]) -> bool {
    a == b || b == c || c == a
}

impl Edges {
    pub fn of(faces: &[[u32; 3]]) -> Self {
        let mut uses = Vec::with_capacity(3 * faces.len());
        for (face, &[a, b, c]) in (0..).zip(faces).filter(|(_, corners)| !is_collapsed(corners)) {
            uses.extend([(a, b), (b, c), (c, a)].map(|(from, to)| Use {
                ends: [from.min(to), from.max(to)],
                face,
                is_forward: from < to,
            }));
        }
        uses.par_sort_unstable_by_key(|it| {
            (u64::from(it.ends[0]) << 32 | u64::from(it.ends[1]), it.face)
        });
        Self(uses)
    }

    /// The uses of each edge, in order of face.
    pub fn iter(&self) -> impl Iterator<Item = &[Use]> + Clone {
        self.0.chunk_by(|a, b| a.ends == b.ends)
    }

    pub fn retain(&mut self, keeps_face: impl Fn(usize) -> bool) {
        self.0.retain(|it| keeps_face(it.face as usize));
    }
}
