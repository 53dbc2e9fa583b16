//! The choices that change a picture, and never the motion.

use crate::base::named::named_enum;

named_enum! {
    pub(crate) enum Coloring {
        /// What the scene asks for, or else a palette.
        Scene = "scene",
        Group = "group",
        Octant = "octant",
        Speed = "speed",
        Direction = "direction",
    }
}

named_enum! {
    pub(crate) enum Overlay {
        Box = "box",
        Octree = "octree",
        Grid = "grid",
        Boxes = "boxes",
        Intervals = "intervals",
        Pairs = "pairs",
        Contacts = "contacts",
        Bvh = "bvh",
    }
}

impl Overlay {
    /// Whether it means anything for particles and boids.
    pub fn suits_particles(self) -> bool {
        matches!(self, Self::Box | Self::Grid)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Look {
    pub coloring: Coloring,
    pub overlays: Vec<Overlay>,
    /// The body whose hierarchy is drawn, and the level of it. Level 0 is one box.
    pub body: usize,
    pub level: u32,
}

impl Default for Look {
    fn default() -> Self {
        Self { coloring: Coloring::Scene, overlays: vec![Overlay::Box], body: 0, level: 1 }
    }
}

impl Look {
    /// No hierarchy has more levels worth asking for.
    pub const DEEPEST: u32 = 16;

    pub fn shows(&self, overlay: Overlay) -> bool {
        self.overlays.contains(&overlay)
    }

    pub fn show(&mut self, overlay: Overlay, shown: bool) {
        self.overlays.retain(|&other| other != overlay);
        self.overlays.extend(shown.then_some(overlay));
    }
}

/// Where the camera stands, in degrees round the box and above it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Viewpoint {
    /// 0 looks along −z, and 90 along −x.
    pub yaw: f32,
    pub pitch: f32,
    /// At 1 the box just fits.
    pub zoom: f32,
}
