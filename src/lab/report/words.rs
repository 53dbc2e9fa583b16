//! Scene keys and their values in a reader's words.

use serde_json::Value;

use crate::base::text::{grouped, rounded};

/// A key, or its last part, with its name and its unit. Any other is named by its own words.
const KEYS: &[(&str, &str, &str)] = &[
    ("bodies.count", "number of bodies", ""),
    ("particles.count", "number of particles", ""),
    ("boids.count", "number of boids", ""),
    ("steps", "number of steps", ""),
    ("substeps", "number of sub-steps", ""),
    ("threads", "number of threads", ""),
    ("grid.neighbors", "number of neighbouring cells", ""),
    ("octree.depth", "octree depth", ""),
    ("grid.layout", "grid layout", ""),
    ("degree", "tessellation degree", ""),
    ("dt", "time step", "s"),
    ("duration", "simulated time", "s"),
    ("box", "box size", "m"),
    ("gravity", "gravity", "m/s²"),
    ("radius", "radius", "m"),
    ("size", "size", "m"),
    ("position", "position", "m"),
    ("speed", "speed", "m/s"),
    ("velocity", "velocity", "m/s"),
    ("spin", "spin", "rad/s"),
    ("mass", "mass", "kg"),
    ("density", "density", "kg/m³"),
    ("aabb_test", "AABB test", ""),
    ("continuous", "continuous detection", ""),
    ("audit_tunnelling", "tunnelling audit", ""),
    ("draw", "drawing", ""),
];

/// A key and a value, and the name of that choice as a sentence has it.
const CHOICES: &[(&str, &str, &str)] = &[
    ("broad_phase", "none", "brute force"),
    ("broad_phase", "octree", "the octree"),
    ("broad_phase", "sap", "one-axis sweep and prune"),
    ("broad_phase", "cube-sap", "sweep and prune"),
    ("broad_phase", "adjacent-sap", "adjacent-only sweep and prune"),
    ("broad_phase", "grid", "the uniform grid"),
    ("broad_phase", "bvh", "the dynamic BVH"),
    ("broad_phase", "auto", "the default broad phase"),
    ("narrow_phase", "mesh", "the eight-wide OBB tree"),
    ("narrow_phase", "obb-tree", "the binary OBB tree"),
    ("narrow_phase", "aabb-tree", "the AABB tree"),
    ("narrow_phase", "sphere-tree", "the sphere tree"),
    ("narrow_phase", "parry", "the parry library"),
    ("narrow_phase", "brute", "the all-triangles test"),
    ("narrow_phase", "sphere", "the bounding-sphere test"),
    ("narrow_phase", "gjk", "GJK"),
    ("integrator", "euler", "Euler's method"),
    ("integrator", "semi-implicit", "semi-implicit Euler"),
    ("integrator", "midpoint", "the midpoint method"),
    ("integrator", "rk4", "RK4"),
    ("response", "reflect", "reflection"),
    ("response", "impulse", "impulses"),
    ("continuous", "false", "discrete detection"),
    ("aabb_test", "true", "the AABB test"),
    ("grid.layout", "scattered", "the scattered layout"),
    ("grid.layout", "coherent", "the coherent layout"),
    ("boids.device", "cpu", "the CPU"),
    ("boids.device", "gpu", "the GPU"),
];

/// What a key measures.
#[derive(Clone, Default)]
pub(super) struct Quantity {
    pub name: String,
    pub unit: &'static str,
}

impl Quantity {
    pub fn of(key: &str) -> Self {
        let (groups, parts): (Vec<_>, Vec<_>) =
            key.split('.').partition(|part| part.parse::<usize>().is_ok());
        let last = parts.last().copied().unwrap_or("");
        let known = KEYS.iter().find(|known| known.0 == parts.join(".") || known.0 == last);
        let mut name = known.map_or_else(|| last.replace('_', " "), |known| known.1.into());
        name.extend(groups.iter().map(|group| format!(" in group {group}")));
        Self { name, unit: known.map_or("", |known| known.2) }
    }

    /// For an axis or a column: "time step (s)".
    pub fn label(&self) -> String {
        match self.unit {
            "" => self.name.clone(),
            unit => format!("{} ({unit})", self.name),
        }
    }

    /// "0.01 s".
    pub fn with_unit(&self, amount: &str) -> String {
        format!("{amount} {}", self.unit).trim_end().into()
    }

    /// For a sentence: "50 bodies", or "a time step of 0.01 s".
    pub fn phrase(&self, amount: &str) -> String {
        match self.name.strip_prefix("number of ") {
            Some(things) if amount == "1" => {
                let (first, rest) = things.split_at(things.find(' ').unwrap_or(things.len()));
                format!("1 {}{rest}", first.replace("ies", "y").trim_end_matches('s'))
            }
            Some(things) => format!("{amount} {things}"),
            None => {
                let article = if self.name.starts_with(['a', 'e', 'i', 'o']) { "an" } else { "a" };
                format!("{article} {} of {}", self.name, self.with_unit(amount))
            }
        }
    }
}

/// A number, a range or a vector, without its unit.
pub(super) fn amount(value: &Value) -> Option<String> {
    let Value::Array(parts) = value else {
        let number = value.as_f64()?;
        let text = number.to_string();
        return Some(match number.fract() == 0.0 && (0.0..1e18).contains(&number) {
            true => grouped(number as u64),
            false if text.len() > 12 => rounded(number),
            false => text.replace('-', "−"),
        });
    };
    Some(match &parts.iter().map(amount).collect::<Option<Vec<_>>>()?[..] {
        [low, high] if low == high => low.clone(),
        [low, high] => format!("{low}–{high}"),
        parts => format!("({})", parts.join(", ")),
    })
}

/// A value where its key is named already: "0.01 s", "brute force" or "yes".
pub(super) fn value(key: &str, value: &Value) -> String {
    match value {
        Value::Bool(is_on) => if *is_on { "yes" } else { "no" }.into(),
        Value::String(word) => choice(key, word).map_or_else(|| word.clone(), without_article),
        _ => amount(value).map_or_else(|| value.to_string(), |it| Quantity::of(key).with_unit(&it)),
    }
}

/// A key and its value together, for a sentence: "50 bodies", "the octree" or "no drawing".
pub(super) fn setting(key: &str, value: &Value) -> String {
    let quantity = Quantity::of(key);
    let word = value.as_str().map_or_else(|| value.to_string(), String::from);
    match (choice(key, &word), amount(value), value.as_bool()) {
        (Some(name), ..) => name.into(),
        (_, Some(amount), _) => quantity.phrase(&amount),
        (.., Some(true)) => quantity.name,
        (.., Some(false)) => format!("no {}", quantity.name),
        _ => format!("{} “{word}”", quantity.name),
    }
}

/// The name of a choice that has one of its own.
pub(super) fn choice(key: &str, word: &str) -> Option<&'static str> {
    let found = CHOICES.iter().find(|it| it.0 == key && it.1.eq_ignore_ascii_case(word));
    found.map(|it| it.2)
}

/// A name as a legend or a column has it.
pub(super) fn without_article(name: &str) -> String {
    ["the ", "an ", "a "].iter().find_map(|it| name.strip_prefix(it)).unwrap_or(name).into()
}

pub(super) fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

#[cfg(test)]
mod tests {
    use geometry::broad_phase::BroadPhaseKind;
    use geometry::named::Named;
    use serde_json::json;

    use super::*;

    #[test]
    fn any_key_and_value_read_as_words() {
        for (key, value, words) in [
            ("bodies.count", json!(2000), "2,000 bodies"),
            ("bodies.1.count", json!(1), "1 body in group 1"),
            ("bodies.radius", json!([0.5, 1.0]), "a radius of 0.5–1 m"),
            ("gravity", json!([0, -9.81, 0]), "a gravity of (0, −9.81, 0) m/s²"),
            ("boids.alignment_weight", json!(4), "an alignment weight of 4"),
            ("draw", json!(false), "no drawing"),
            ("bodies.shape", json!("torus"), "shape “torus”"),
            ("broad_phase", json!("none"), "brute force"),
        ] {
            assert_eq!(setting(key, &value), words);
        }
        assert!(BroadPhaseKind::ALL.iter().all(|it| choice("broad_phase", it.name()).is_some()));
    }
}
