//! The direction of imports: each folder of `src` uses only those below it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// From the bottom up.
const LAYERS: [&str; 9] =
    ["base", "collision", "sim", "formats", "check", "scene", "lab", "viewer", "cli"];
/// Folders whose own files must not import each other in a cycle either.
const ACYCLIC: [&str; 6] =
    ["scene", "scene/build", "sim", "sim/particles", "sim/rigid", "lab/sweep"];

fn src() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// Each file's module path, and its code without comments and unit tests.
fn modules(folder: &Path, found: &mut BTreeMap<Vec<String>, String>) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            modules(&path, found);
        } else if path.extension().is_some_and(|end| end == "rs") && !path.ends_with("tests.rs") {
            let relative = path.strip_prefix(src()).unwrap().with_extension("");
            let parts = relative.iter().map(|part| part.to_str().unwrap().to_owned());
            let text = std::fs::read_to_string(&path).unwrap();
            let code = text.lines().take_while(|line| *line != "mod tests {");
            let code: Vec<_> = code.filter(|line| !line.trim_start().starts_with("//")).collect();
            found.insert(parts.filter(|part| part != "mod").collect(), code.join("\n"));
        }
    }
}

/// The absolute path of everything that the code names through `crate::` or `super::`. A group such
/// as `super::{a, b::c}` gives one path for the first word of each member.
fn imports(module: &[String], code: &str) -> Vec<Vec<String>> {
    let word = |text: &str| -> String {
        text.trim_start().chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect()
    };
    let mut found = Vec::new();
    for (at, _) in code.match_indices("crate::").chain(code.match_indices("super::")) {
        if code[..at].ends_with("::") {
            continue;
        }
        let (mut path, mut rest) = (module.to_vec(), &code[at..]);
        loop {
            let part = word(rest);
            match part.as_str() {
                "crate" => path.clear(),
                "super" => drop(path.pop()),
                _ => path.push(part.clone()),
            }
            let Some(after) = rest[part.len()..].strip_prefix("::") else {
                break found.push(path);
            };
            if let Some(group) = after.strip_prefix('{') {
                let members = group.split('}').next().unwrap().split(',').map(word);
                let members = members.filter(|member| !member.is_empty());
                break found.extend(members.map(|member| [&path[..], &[member]].concat()));
            }
            rest = after;
        }
    }
    found
}

fn all_modules() -> BTreeMap<Vec<String>, String> {
    let mut found = BTreeMap::new();
    LAYERS.iter().for_each(|layer| modules(&src().join(layer), &mut found));
    found
}

#[test]
fn the_scan_finds_plain_grouped_and_relative_imports() {
    let code = "use crate::lab::x;\nuse super::{a, b::C};\nfn f() { super::super::g() }";
    let found = imports(&["sim", "rigid", "body"].map(String::from), code);
    let found: Vec<_> = found.iter().map(|path| path.join("/")).collect();
    assert_eq!(found, ["lab/x", "sim/rigid/a", "sim/rigid/b", "sim/g"]);
}

#[test]
fn every_folder_is_a_layer_and_imports_only_from_below() {
    let folders = src().read_dir().unwrap().map(Result::unwrap).filter(|it| it.path().is_dir());
    assert_eq!(folders.count(), LAYERS.len());
    let rank = |name: &str| LAYERS.iter().position(|layer| *layer == name);
    for (module, code) in all_modules() {
        for path in imports(&module, &code) {
            // A re-export from the root, such as `crate::Scene`, would hide its layer.
            let allowed = rank(&path[0]).is_some_and(|layer| Some(layer) <= rank(&module[0]));
            assert!(allowed, "{} imports {}", module.join("::"), path.join("::"));
        }
        if rank(&module[0]) < rank("scene") {
            assert!(!code.contains("toml"), "{} knows TOML", module.join("::"));
        }
        if rank(&module[0]) < rank("sim") {
            let mut words = code.split(|c: char| !c.is_alphabetic());
            let physical = words.find(|word| ["mass", "velocity", "inertia"].contains(word));
            assert_eq!(physical, None, "in {}", module.join("::"));
        }
    }
}

#[test]
fn the_files_of_a_folder_import_each_other_in_no_cycle() {
    let modules = all_modules();
    for folder in ACYCLIC {
        let prefix: Vec<_> = folder.split('/').map(String::from).collect();
        // A path leads to one of the folder's files or subfolders, or else to its `mod.rs`.
        let node = |path: &[String]| {
            let child = path.get(..=prefix.len()).filter(|child| modules.contains_key(*child));
            path.starts_with(&prefix)
                .then(|| child.map_or("mod".into(), |it| it[prefix.len()].clone()))
        };
        let mut uses: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for (module, code) in &modules {
            let Some(from) = node(module) else { continue };
            let used = imports(module, code).into_iter().filter_map(|path| node(&path));
            uses.entry(from.clone()).or_default().extend(used.filter(|to| *to != from));
            if modules[&prefix].contains(&format!("{from}::")) {
                uses.entry("mod".into()).or_default().insert(from);
            }
        }
        assert!(uses.len() > 2, "{folder}");
        while let Some(leaf) = uses.iter().find(|(_, used)| used.is_empty()).map(|it| it.0.clone())
        {
            uses.remove(&leaf);
            uses.values_mut().for_each(|used| _ = used.remove(&leaf));
        }
        assert!(uses.is_empty(), "{folder} has a cycle among {uses:?}");
    }
}
