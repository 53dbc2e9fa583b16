//! The keys that each table of a scene may have.

pub(super) struct TableKeys {
    /// Empty for the top level.
    pub name: &'static str,
    pub keys: &'static [&'static str],
}

pub(super) const TOP: TableKeys = TableKeys {
    name: "",
    keys: &[
        "version",
        "seed",
        "steps",
        "dt",
        "substeps",
        "box",
        "gravity",
        "broad_phase",
        "narrow_phase",
        "integrator",
        "response",
        "reverse_spin",
        "placement",
        "bodies",
        "octree",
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
        "color",
    ],
};

pub(super) const OCTREE: TableKeys = TableKeys { name: "octree", keys: &["depth"] };

pub(super) const TABLES: &[TableKeys] = &[TOP, BODIES, OCTREE];
