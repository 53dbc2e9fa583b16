//! The triangles at each edge of a mesh.

/// One triangle's side, along one edge.
#[derive(Clone, Copy, Default)]
pub(crate) struct HalfEdge {
    /// The lower vertex first.
    pub ends: [u32; 2],
    pub face: u32,
    /// It runs from this corner of the face to the next.
    pub corner: u8,
    /// Whether it runs from the lower vertex to the higher.
    pub is_forward: bool,
}

/// Half-edges, sorted by their ends and then by face.
pub(crate) struct EdgeTable(Vec<HalfEdge>);

/// Whether a triangle names one vertex twice, and so has no proper edges.
pub(crate) fn is_collapsed(&[a, b, c]: &[u32; 3]) -> bool {
    a == b || b == c || c == a
}

impl EdgeTable {
    /// It leaves out the collapsed triangles.
    pub fn of(faces: &[[u32; 3]]) -> Self {
        let all = || {
            let proper = (0..).zip(faces).filter(|(_, corners)| !is_collapsed(corners));
            proper.flat_map(|(face, &[a, b, c])| {
                [(a, b, 0), (b, c, 1), (c, a, 2)].map(|(from, to, corner)| HalfEdge {
                    ends: [from.min(to), from.max(to)],
                    face,
                    corner,
                    is_forward: from < to,
                })
            })
        };
        // A counting sort by the lower end leaves only a handful at each vertex to sort.
        let vertices = faces.as_flattened().iter().max().map_or(0, |&last| last as usize + 1);
        let mut next = vec![0u32; vertices];
        all().for_each(|it| next[it.ends[0] as usize] += 1);
        let total = next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        let mut sorted = vec![HalfEdge::default(); total as usize];
        all().for_each(|it| {
            let place = &mut next[it.ends[0] as usize];
            sorted[*place as usize] = it;
            *place += 1;
        });
        for at_vertex in sorted.chunk_by_mut(|a, b| a.ends[0] == b.ends[0]) {
            at_vertex.sort_unstable_by_key(|it| u64::from(it.ends[1]) << 32 | u64::from(it.face));
        }
        Self(sorted)
    }

    /// The half-edges along each edge.
    pub fn iter(&self) -> impl Iterator<Item = &[HalfEdge]> + Clone {
        self.0.chunk_by(|a, b| a.ends == b.ends)
    }

    pub fn retain(&mut self, keeps_face: impl Fn(usize) -> bool) {
        self.0.retain(|it| keeps_face(it.face as usize));
    }
}

/// The edges that border an odd number of triangles.
pub fn open_edges(faces: &[[u32; 3]]) -> Vec<[u32; 2]> {
    let edges = EdgeTable::of(faces);
    edges.iter().filter(|uses| uses.len() % 2 == 1).map(|uses| uses[0].ends).collect()
}

/// Whether there are edges, and the triangles run along each equally often in both directions.
pub(super) fn is_balanced(faces: &[[u32; 3]]) -> bool {
    let edges = EdgeTable::of(faces);
    let is_balanced =
        |uses: &[HalfEdge]| 2 * uses.iter().filter(|it| it.is_forward).count() == uses.len();
    !edges.0.is_empty() && edges.iter().all(is_balanced)
}
