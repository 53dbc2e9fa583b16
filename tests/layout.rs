//! The direction of imports: each folder of `src` uses only the layers below it, and no folder of
//! any crate has an import cycle among its files and subfolders.
//!
//! This file needs only the standard library, so it also runs without building the crate:
//! `rustc --edition 2024 --test tests/layout.rs -o target/layout && target/layout`.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

/// The folders that `src` may have, from the bottom up.
const LAYERS: &[&str] =
    &["base", "contenders", "sim", "formats", "robot", "check", "scene", "lab", "viewer", "cli"];

/// A path from the crate's root, such as `["sim", "rigid", "Body"]`.
type ItemPath = Vec<String>;

/// Each file's module path, and the paths of everything in its own crate that it names.
type Imports = BTreeMap<ItemPath, BTreeSet<ItemPath>>;

/// The files and subfolders of one folder, each with the others that it imports from, and one such
/// import in words.
type Graph = BTreeMap<String, BTreeMap<String, String>>;

/// The node of a folder's own file: its `mod.rs`, or the crate's `lib.rs`.
const OWN_FILE: &str = "(the folder's own file)";

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn is_word(token: &str) -> bool {
    token.starts_with(is_word_character)
}

/// The length of the comment, string or character literal that `text` starts with, if it has one.
fn comment_or_literal_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    if text.starts_with("//") {
        return Some(text.find('\n').unwrap_or(text.len()));
    }
    if text.starts_with("/*") {
        let mut end = 2;
        while !bytes[end..].starts_with(b"*/") {
            let is_nested = bytes[end..].starts_with(b"/*");
            end += if is_nested { comment_or_literal_length(&text[end..])? } else { 1 };
        }
        return Some(end + 2);
    }
    if let Some(raw) = ["r", "br", "cr"].iter().find_map(|prefix| text.strip_prefix(prefix)) {
        let quoted = raw.trim_start_matches('#');
        let body = quoted.strip_prefix('"')?;
        let closing = format!("\"{}", &raw[..raw.len() - quoted.len()]);
        return Some(text.len() - body.len() + body.find(&closing)? + closing.len());
    }
    // A quote that starts a lifetime or a label is not closed after one character.
    let is_character =
        text.starts_with("'\\") || (text.starts_with('\'') && text.chars().nth(2) == Some('\''));
    if !is_character && !text.starts_with('"') {
        return None;
    }
    let mut end = 1;
    while bytes[end] != bytes[0] {
        end += if bytes[end] == b'\\' { 2 } else { 1 };
    }
    Some(end + 1)
}

/// Words, `::` and single marks. Comments are dropped, and each literal becomes one `"`.
fn tokenize(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        if let Some(length) = comment_or_literal_length(text) {
            tokens.extend((first != '/').then_some("\""));
            text = &text[length..];
            continue;
        }
        let length = match first {
            ':' if text.starts_with("::") => 2,
            _ if is_word_character(first) => {
                text.find(|character| !is_word_character(character)).unwrap_or(text.len())
            }
            _ => first.len_utf8(),
        };
        tokens.extend((!first.is_whitespace()).then_some(&text[..length]));
        text = &text[length..];
    }
    tokens
}

/// The tokens after a `#[cfg(test)]` module, if `tokens` starts with one.
fn after_test_module<'a>(tokens: &'a [&'a str]) -> Option<&'a [&'a str]> {
    let item = tokens.strip_prefix(&["#", "[", "cfg", "(", "test", ")", "]"])?;
    let ["mod", _, "{", body @ ..] = item else { return None };
    let mut depth = 1;
    let end = body.iter().position(|&token| {
        depth += i32::from(token == "{") - i32::from(token == "}");
        depth == 0
    })?;
    Some(&body[end + 1..])
}

/// A path as it is written, and the name that it binds if it is in a `use`.
struct WrittenPath<'a> {
    segments: Vec<&'a str>,
    name: &'a str,
}

/// Reads a path, or a `use` tree with groups to any depth, and returns the tokens after it.
fn read_paths<'a>(
    mut tokens: &'a [&'a str],
    mut segments: Vec<&'a str>,
    paths: &mut Vec<WrittenPath<'a>>,
) -> &'a [&'a str] {
    if tokens[0] == "{" {
        while tokens[0] != "}" {
            tokens = &tokens[1..];
            if tokens[0] != "}" {
                tokens = read_paths(tokens, segments.clone(), paths);
            }
        }
        return &tokens[1..];
    }
    if tokens[0] != "self" || segments.is_empty() {
        segments.push(tokens[0]);
    }
    let (name, rest) = match &tokens[1..] {
        ["::", next, ..] if is_word(next) || ["{", "*"].contains(next) => {
            return read_paths(&tokens[2..], segments, paths);
        }
        ["as", name, rest @ ..] if is_word(name) => (*name, rest),
        rest => (segments[segments.len() - 1], rest),
    };
    paths.push(WrittenPath { segments, name });
    rest
}

/// Everything in its own crate that the file of `module` names, outside its unit tests.
fn imports_of(module: &[String], text: &str) -> BTreeSet<ItemPath> {
    let tokens = tokenize(text);
    // Child modules and imported names, either of which may start a path.
    let mut names = BTreeMap::<&str, ItemPath>::new();
    // The brace depth at which each enclosing inline module opened.
    let mut inline_modules = Vec::new();
    let mut scope = module.to_vec();
    let mut depth = 0;
    let mut written = Vec::new();
    let mut rest = &tokens[..];
    while !rest.is_empty() {
        let mut paths = Vec::new();
        let is_use = rest[0] == "use";
        rest = match rest {
            _ if let Some(after) = after_test_module(rest) => after,
            ["pub", "(", "in", after @ ..] => read_paths(after, Vec::new(), &mut Vec::new()),
            ["mod", name, opening, ..] => {
                names.insert(name, [&scope[..], &[name.to_string()]].concat());
                if *opening == "{" {
                    scope.push(name.to_string());
                    inline_modules.push(depth);
                }
                &rest[2..]
            }
            ["use", next, ..] if is_word(next) || *next == "{" => {
                read_paths(&rest[1..], Vec::new(), &mut paths)
            }
            [first, "::", next, ..] if is_word(first) && *next != "<" => {
                read_paths(rest, Vec::new(), &mut paths)
            }
            _ => {
                depth += i32::from(rest[0] == "{") - i32::from(rest[0] == "}");
                if rest[0] == "}" && inline_modules.pop_if(|opened| *opened == depth).is_some() {
                    scope.pop();
                }
                &rest[1..]
            }
        };
        written.extend(paths.into_iter().map(|path| (scope.clone(), path, is_use)));
    }

    // A name may be used above the `use` that binds it, so repeat until no name is added.
    loop {
        let known = names.len();
        let mut found = BTreeSet::new();
        for (scope, path, is_use) in &written {
            let Some(resolved) = resolve(scope, &path.segments, &names) else { continue };
            if *is_use {
                names.entry(path.name).or_insert(resolved.clone());
            }
            found.insert(resolved);
        }
        if names.len() == known {
            return found;
        }
    }
}

/// The path from the crate's root, or `None` for a path into another crate or a local type.
fn resolve(
    scope: &[String],
    segments: &[&str],
    names: &BTreeMap<&str, ItemPath>,
) -> Option<ItemPath> {
    let (mut path, rest) = match segments[0] {
        "crate" => (Vec::new(), &segments[1..]),
        "self" => (scope.to_vec(), &segments[1..]),
        "super" => (scope.to_vec(), segments),
        first => (names.get(first)?.clone(), &segments[1..]),
    };
    for &segment in rest {
        if segment == "super" {
            path.pop();
        } else {
            path.push(segment.into());
        }
    }
    Some(path)
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path())
}

/// Adds the files of a folder and its subfolders. Unit tests may import from anywhere, and
/// `main.rs` is a crate of its own.
fn scan(folder: &Path, module: &[String], imports: &mut Imports) {
    for path in entries(folder) {
        let stem = path.file_stem().unwrap().to_str().unwrap();
        let child = [module, &[stem.to_owned()]].concat();
        if stem.ends_with("tests") || (stem == "main" && module.is_empty()) {
            continue;
        } else if path.is_dir() {
            scan(&path, &child, imports);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let is_own_file = stem == "mod" || (stem == "lib" && module.is_empty());
            let module = if is_own_file { module.to_vec() } else { child };
            let found = imports_of(&module, &std::fs::read_to_string(&path).unwrap());
            imports.insert(module, found);
        }
    }
}

fn imports_in(source: &Path) -> Imports {
    let mut imports = Imports::new();
    scan(source, &[], &mut imports);
    assert!(imports.len() > 1, "{} has no modules", source.display());
    imports
}

/// An item that is named through a re-export counts as an import from the re-exporting file.
fn graph_of(folder: &[String], imports: &Imports) -> Graph {
    let node = |path: &[String]| {
        let child = path.get(..=folder.len()).filter(|child| imports.contains_key(*child));
        let name = child.map_or(OWN_FILE, |child| &child[folder.len()]);
        path.starts_with(folder).then(|| name.to_owned())
    };
    let mut graph = Graph::new();
    for (module, paths) in imports {
        let Some(from) = node(module) else { continue };
        let edges = graph.entry(from.clone()).or_default();
        for path in paths {
            // `use super::{self, ..}` binds the folder's name, and takes nothing from its file.
            if let Some(to) = node(path).filter(|to| *to != from && path != folder) {
                let importer = [&["crate".to_owned()], &module[..]].concat().join("::");
                edges.entry(to).or_insert(format!("{importer} imports {}", path.join("::")));
            }
        }
    }
    graph
}

/// The imports along a shortest cycle through `start`, by breadth-first search.
fn shortest_cycle<'a>(graph: &'a Graph, start: &'a str) -> Option<Vec<&'a str>> {
    let mut seen = BTreeSet::new();
    let mut queue = VecDeque::from([(start, Vec::new())]);
    while let Some((node, route)) = queue.pop_front() {
        for (next, import) in graph.get(node).into_iter().flatten() {
            let route = [&route[..], &[import.as_str()]].concat();
            if next == start {
                return Some(route);
            } else if seen.insert(next) {
                queue.push_back((next, route));
            }
        }
    }
    None
}

/// A shortest cycle through each file or subfolder that is on one, with a line for each import.
fn cycles(imports: &Imports) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for folder in imports.keys() {
        let graph = graph_of(folder, imports);
        for mut cycle in graph.keys().filter_map(|start| shortest_cycle(&graph, start)) {
            let first = (0..cycle.len()).min_by_key(|&index| cycle[index]).unwrap();
            cycle.rotate_left(first);
            found.insert(cycle.join("\n  "));
        }
    }
    found
}

fn repository() -> &'static Path {
    Path::new(option_env!("CARGO_MANIFEST_DIR").unwrap_or("."))
}

#[test]
fn every_folder_is_a_layer_and_imports_only_from_below() {
    let source = repository().join("src");
    let rank = |name: &str| LAYERS.iter().position(|layer| *layer == name);
    for folder in entries(&source).filter(|path| path.is_dir()) {
        let name = folder.file_name().unwrap().to_str().unwrap();
        assert!(rank(name).is_some(), "src/{name} is not in LAYERS");
    }
    let mut upward = String::new();
    for (module, paths) in imports_in(&source) {
        let Some(own_rank) = module.first().and_then(|name| rank(name)) else { continue };
        for path in paths.iter().filter(|path| !path.is_empty()) {
            // A re-export from the root, such as `crate::Scene`, has no rank: it hides its layer.
            if rank(&path[0]).is_none_or(|rank| rank > own_rank) {
                upward += &format!("\n{} imports {}", module.join("::"), path.join("::"));
            }
        }
    }
    assert!(upward.is_empty(), "imports that are not from a lower layer:{upward}");
}

#[test]
fn no_folder_has_an_import_cycle() {
    let root = repository();
    let crates = [root.to_owned(), root.join("python")].into_iter();
    let sources = crates.chain(entries(&root.join("crates"))).map(|folder| folder.join("src"));
    let mut report = String::new();
    // The packaged crate comes without the workspace's other members.
    for source in sources.filter(|source| source.is_dir()) {
        for cycle in cycles(&imports_in(&source)) {
            report += &format!("\ncycle in {}:\n  {cycle}", source.display());
        }
    }
    assert!(report.is_empty(), "{report}\nhelp: move what both sides need to a file of its own");
}

fn split(path: &str) -> ItemPath {
    path.split_terminator("::").map(String::from).collect()
}

fn scanned(module: &str, text: &str) -> Vec<String> {
    imports_of(&split(module), text).iter().map(|path| path.join("::")).collect()
}

#[test]
fn the_scan_follows_groups_aliases_and_relative_paths() {
    let grouped = "use {crate::x::{self, y::{A, B as C,}, z::*}, std::fmt};";
    assert_eq!(scanned("a::b", grouped), ["x", "x::y::A", "x::y::B", "x::z::*"]);
    let relative = "fn f() { super::super::g::<self::T>(); alias::h() } use super::c as alias;";
    assert_eq!(scanned("a::b", relative), ["a::b::T", "a::c", "a::c::h", "g"]);
    let children = "mod b; mod c; pub use b::B; fn f() -> impl Sized + use<> { std::c::g() }";
    assert_eq!(scanned("a", children), ["a::b::B"]);
    let inline = "mod inner { fn f() { super::g() } } fn g() { super::h() }";
    assert_eq!(scanned("a::b", inline), ["a::b::g", "a::h"]);
}

#[test]
fn the_scan_skips_comments_literals_and_unit_tests() {
    let text = r##"
        // crate::a
        /* /* crate::b */ crate::c */
        pub(in crate::d) fn f<'a>(_: &'a str) { ('"', '\'', "\" crate::e", r#"" crate::f"#); }
        #[cfg(test)]
        mod tests { fn g() { crate::g("}") } }
        use crate::kept;
    "##;
    assert_eq!(scanned("m", text), ["kept"]);
}

#[test]
fn a_cycle_is_found_through_a_re_export_and_through_a_subfolder() {
    let cycles_among = |files: &[(&str, &str)]| {
        let file =
            |&(module, text): &(&str, &str)| (split(module), imports_of(&split(module), text));
        Vec::from_iter(cycles(&files.iter().map(file).collect()))
    };
    let parent = ("f", "mod a; mod b; pub use a::A; pub use b::B;");
    assert!(cycles_among(&[parent, ("f::a", "use super::b::B;"), ("f::b", "")]).is_empty());
    assert_eq!(
        cycles_among(&[parent, ("f::a", "use super::B;"), ("f::b", "")]),
        ["crate::f imports f::a::A\n  crate::f::a imports f::B"]
    );
    assert_eq!(
        cycles_among(&[
            ("", ""),
            ("a", ""),
            ("a::c", "use crate::b::B;"),
            ("b", "use crate::a::A;")
        ]),
        ["crate::a::c imports b::B\n  crate::b imports a::A"]
    );
}
