//! The choices that change a picture, and never the motion.

use geometry::named::named_enum;

use super::palette::Theme;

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
        Manifolds = "manifolds",
        Velocities = "velocities",
        Trails = "trails",
        Traversal = "traversal",
        Sweep = "sweep",
    }
}

impl Overlay {
    /// Whether it steps through an algorithm.
    pub fn has_stages(self) -> bool {
        matches!(self, Self::Traversal | Self::Sweep)
    }

    /// Whether it means anything for particles and boids.
    pub fn applies_to_particles(self) -> bool {
        matches!(self, Self::Box | Self::Grid | Self::Velocities)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct DrawStyle {
    pub theme: Theme,
    pub coloring: Coloring,
    pub overlays: Vec<Overlay>,
    /// The body whose BVH is drawn, and the level of it. Level 0 is the root OBB.
    pub body: usize,
    pub level: u32,
    /// The bodies whose traversal is drawn. By default they are a pair in contact.
    pub pair: Option<[u32; 2]>,
    /// The index of the stage of a traversal or a sweep. By default it is the last, or the busiest.
    pub stage: Option<usize>,
}

impl Default for DrawStyle {
    fn default() -> Self {
        Self {
            theme: Theme::Dark,
            coloring: Coloring::Scene,
            overlays: vec![Overlay::Box],
            body: 0,
            level: 1,
            pair: None,
            stage: None,
        }
    }
}

impl DrawStyle {
    /// No BVH has more levels worth asking for.
    pub const MAX_BVH_LEVEL: u32 = 16;

    pub fn shows(&self, overlay: Overlay) -> bool {
        self.overlays.contains(&overlay)
    }

    pub fn show(&mut self, overlay: Overlay, shown: bool) {
        self.overlays.retain(|&other| other != overlay);
        self.overlays.extend(shown.then_some(overlay));
    }

    /// For a key or a checkbox. Only one overlay with stages is shown at a time.
    pub fn toggle(&mut self, overlay: Overlay) {
        let shown = !self.shows(overlay);
        if overlay.has_stages() {
            self.overlays.retain(|other| !other.has_stages());
            self.stage = None;
        }
        self.show(overlay, shown);
    }
}

/// Where the camera stands, in degrees around the arena and above it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Viewpoint {
    /// 0 looks along −z, and 90 along −x.
    pub yaw: f32,
    pub pitch: f32,
    /// At 1 the arena just fits.
    pub zoom: f32,
}

/// How a drawing is shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Look {
    /// With none, a flat scene is seen face on, and any other from a little above.
    pub viewpoint: Option<Viewpoint>,
    /// The point of the scene in the middle of the picture.
    pub target: Option<[f64; 3]>,
    pub is_orthographic: bool,
    /// A floor with shadows. By default only a hardware adapter draws one.
    pub has_floor: Option<bool>,
    pub has_legend: bool,
    pub text_scale: f32,
}

impl Look {
    /// Whether the user has chosen a zoom or a point to look at.
    pub fn is_aimed(&self) -> bool {
        self.target.is_some() || self.viewpoint.is_some_and(|it| it.zoom != 1.0)
    }
}

impl Default for Look {
    fn default() -> Self {
        Self {
            viewpoint: None,
            target: None,
            is_orthographic: false,
            has_floor: None,
            has_legend: true,
            text_scale: 1.0,
        }
    }
}
