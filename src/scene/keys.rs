//! The keys that each table of a scene may have.

pub(super) struct TableKeys {
    /// Empty for the top level.
    pub name: &'static str,
    pub keys: &'static [&'static str],
}

/// A scene has one of these tables.
pub(super) const KINDS: [&str; 3] = ["bodies", "particles", "boids"];

pub(super) const TOP: TableKeys = TableKeys {
    name: "",
    keys: &[
        "version",
        "seed",
        "steps",
        "duration",
        "dt",
        "substeps",
        "box",
        "gravity",
        "broad_phase",
        "aabb_test",
        "narrow_phase",
        "integrator",
        "response",
        "reverse_spin",
        "sleep",
        "continuous",
        "audit_tunnelling",
        "placement",
        "bodies",
        "particles",
        "boids",
        "octree",
        "grid",
        "sweep",
    ],
};

pub(super) const BODIES: TableKeys = TableKeys {
    name: "bodies",
    keys: &[
        "count",
        "degree",
        "jaggedness",
        "shapes",
        "radius",
        "speed",
        "spin",
        "position",
        "velocity",
        "orientation",
        "angular_velocity",
        "density",
        "shape",
        "size",
        "mesh",
        "scale",
        "fixed",
        "at_rest",
        "restitution",
        "friction",
        "region",
        "clusters",
        "color",
    ],
};

pub(super) const PARTICLES: TableKeys = TableKeys {
    name: "particles",
    keys: &["count", "radius", "dimensions", "damping", "emit_rate", "picture"],
};

pub(super) const BOIDS: TableKeys = TableKeys {
    name: "boids",
    keys: &[
        "count",
        "device",
        "workgroup_size",
        "cohesion_distance",
        "cohesion_weight",
        "separation_distance",
        "separation_weight",
        "alignment_distance",
        "alignment_weight",
        "min_speed",
        "max_speed",
    ],
};

pub(super) const OCTREE: TableKeys = TableKeys { name: "octree", keys: &["depth"] };

pub(super) const GRID: TableKeys = TableKeys { name: "grid", keys: &["layout", "neighbors"] };

/// What can be set for a trace, which has AABBs but no scene.
pub(super) const TRACE: TableKeys = TableKeys { name: "", keys: &["octree", "grid"] };

pub(super) const SWEEP: TableKeys = TableKeys {
    name: "sweep",
    keys: &["title", "plot", "trials", "time_limit", "vary", "published"],
};

pub(super) const PUBLISHED: TableKeys = TableKeys {
    name: "sweep.published",
    keys: &["name", "field", "key", "at", "values", "broad_phase"],
};

pub(super) const TABLES: &[TableKeys] =
    &[TOP, BODIES, PARTICLES, BOIDS, OCTREE, GRID, SWEEP, PUBLISHED];
