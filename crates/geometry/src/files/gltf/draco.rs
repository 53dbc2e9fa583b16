//! Decompresses a primitive of `KHR_draco_mesh_compression`.

use draco_core::{DecodeLimits, DecoderBuffer, ErrorKind, MeshDecoder};

use crate::shape::mesh::soup::{MAX_TRIANGLES, PAST_LIMIT};

pub(super) struct DracoMesh(draco_core::Mesh);

impl DracoMesh {
    pub fn decode(bytes: &[u8]) -> Result<Self, String> {
        let limits = DecodeLimits::default()
            .with_max_faces(MAX_TRIANGLES)
            .with_max_points(3 * MAX_TRIANGLES);
        let mut mesh = draco_core::Mesh::new();
        match MeshDecoder::new()
            .decode(&mut DecoderBuffer::new(bytes).with_limits(limits), &mut mesh)
        {
            Ok(_) => Ok(Self(mesh)),
            Err(cause) if cause.kind() == ErrorKind::LimitExceeded => {
                Err(format!("its Draco data passes 20,000,000 triangles or 2 GiB, {PAST_LIMIT}"))
            }
            Err(cause) => Err(format!("its Draco data cannot be decompressed: {cause}")),
        }
    }

    pub fn triangles(&self) -> impl ExactSizeIterator<Item = [u32; 3]> {
        self.0.faces().iter().map(|face| face.map(|point| point.0))
    }

    pub fn vertex_count(&self) -> usize {
        self.0.num_points()
    }

    /// `width` numbers for each vertex. Integers are not normalised.
    pub fn attribute(&self, id: usize, width: usize) -> Result<Vec<f32>, String> {
        let attribute = u32::try_from(id).ok().and_then(|id| self.0.attribute_by_unique_id(id));
        match attribute.filter(|it| usize::from(it.num_components()) == width) {
            Some(attribute) => Ok(attribute.read_f32s(self.vertex_count(), width)),
            None => Err(format!("its Draco data has no attribute {id} of {width} components")),
        }
    }
}
