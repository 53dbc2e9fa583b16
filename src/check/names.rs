//! What each part and sub-assembly is called, and what a name in a table means.
//!
//! A part's name is its path in the assembly. A table may use any ending of that path that means one
//! thing, and may begin it with the file and its folders.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use geometry::error::{Error, Result, closest};
use geometry::shape::mesh::soup::Node;
use wildmatch::WildMatch;

use crate::base::text::{composed, folded, listed};

/// A file, a sub-assembly or a part.
struct Item {
    /// Within its file. It is empty for the file itself, and for a file's one part that has no name.
    path: String,
    file: usize,
    parent: Option<usize>,
    /// Its parts: only one, if it is a part.
    parts: Vec<usize>,
    is_part: bool,
}

#[derive(Default)]
pub(super) struct Names {
    files: Vec<PathBuf>,
    /// Each comes after its parent.
    items: Vec<Item>,
    /// Each part's item and name.
    parts: Vec<(usize, String)>,
    /// The item that each part's name means, by its composed form.
    exact: HashMap<String, usize>,
    /// Each item's spellings as folded segments, by the last of them without its number.
    by_last: HashMap<String, Vec<(usize, Vec<String>)>>,
}

/// A segment without the `#2` that tells instances apart.
fn unnumbered(segment: &str) -> &str {
    let split = segment.rsplit_once('#').filter(|it| it.1.parse::<u32>().is_ok());
    split.map_or(segment, |it| it.0)
}

fn segments(name: &str) -> Vec<String> {
    let folded = folded(name);
    folded
        .split(['/', '\\'])
        .map(str::trim)
        .filter(|it| !["", "."].contains(it))
        .map(Into::into)
        .collect()
}

fn joined(start: &str, end: &str) -> String {
    match start.is_empty() || end.is_empty() || end.starts_with('#') {
        true => [start, end].concat(),
        false => format!("{start}/{end}"),
    }
}

/// Gives each path that is already taken a number.
#[derive(Default)]
struct Numbering(HashMap<String, usize>);

impl Numbering {
    fn unique(&mut self, path: String) -> String {
        let count = self.0.entry(composed(&path)).or_insert(0);
        *count += 1;
        match *count {
            1 => path,
            number => self.unique(format!("{path}#{number}")),
        }
    }
}

impl Names {
    /// `parts` gives the node of each of the file's parts.
    pub fn add_file(&mut self, file: &Path, nodes: &[Node], parts: &[usize]) {
        self.files.push(file.into());
        let root = self.add_item(String::new(), None, false);
        let [mut groups, mut leaves] = [(); 2].map(|()| Numbering::default());
        // A node with no name of its own adds nothing to a path.
        let mut holders = Vec::<(usize, &str)>::with_capacity(nodes.len());
        for node in nodes {
            let above @ (item, name) = node.parent.map_or((root, ""), |parent| holders[parent]);
            if node.shape.is_some() || node.name.is_empty() || node.name == name {
                holders.push(above);
            } else {
                let path = groups.unique(joined(&self.items[item].path, &node.name));
                holders.push((self.add_item(path, Some(item), false), &node.name));
            }
        }
        for &node in parts {
            let (holder, name) = holders[node];
            let own = Some(&*nodes[node].name).filter(|&own| own != name).unwrap_or_default();
            let path = leaves.unique(joined(&self.items[holder].path, own));
            let item = self.add_item(path, Some(holder), true);
            let mut next = Some(item);
            while let Some(item) = next {
                self.items[item].parts.push(self.parts.len());
                next = self.items[item].parent;
            }
            self.parts.push((item, String::new()));
        }
    }

    fn add_item(&mut self, path: String, parent: Option<usize>, is_part: bool) -> usize {
        let file = self.files.len() - 1;
        self.items.push(Item { path, file, parent, parts: Vec::new(), is_part });
        self.items.len() - 1
    }

    /// An item's names, from the shortest to the most specific.
    fn spellings(&self, item: &Item) -> impl Iterator<Item = String> {
        let file = &self.files[item.file];
        let files =
            [file.file_stem(), file.file_name(), Some(file.as_os_str())].into_iter().flatten();
        let bare =
            Some(item.path.clone()).filter(|path| !path.is_empty() && !path.starts_with('#'));
        bare.into_iter().chain(files.map(|file| joined(&file.to_string_lossy(), &item.path)))
    }

    /// Returns each part's name, which is the first of its spellings that no other part has.
    pub fn finish(&mut self) -> Vec<String> {
        let mut users = HashMap::<String, usize>::new();
        for &(item, _) in &self.parts {
            let own: HashSet<_> =
                self.spellings(&self.items[item]).map(|it| composed(&it)).collect();
            own.into_iter().for_each(|name| *users.entry(name).or_default() += 1);
        }
        for part in 0..self.parts.len() {
            let item = self.parts[part].0;
            let mut all = Vec::from_iter(self.spellings(&self.items[item]));
            let unique = all.iter().position(|name| users[&composed(name)] == 1);
            let name =
                unique.map_or(format!("{} (part {})", all[0], part + 1), |at| all.swap_remove(at));
            self.exact.insert(composed(&name), item);
            self.parts[part].1 = name;
        }
        for (index, item) in self.items.iter().enumerate().filter(|it| !it.1.parts.is_empty()) {
            let file = &self.files[item.file];
            for file in [file.with_extension(""), file.clone()] {
                let spelling = segments(&joined(&file.to_string_lossy(), &item.path));
                let last = unnumbered(spelling.last().map_or("", |it| it)).to_owned();
                self.by_last.entry(last).or_default().push((index, spelling));
            }
        }
        self.parts.iter().map(|it| it.1.clone()).collect()
    }

    pub fn parts_of(&self, item: usize) -> &[usize] {
        &self.items[item].parts
    }

    /// The items whose spelling ends in segments that `matches` accepts, in order.
    fn ending_in<'a, T>(
        spellings: impl Iterator<Item = &'a (usize, Vec<String>)>,
        wanted: &[T],
        matches: impl Fn(&T, &str) -> bool,
    ) -> Vec<usize> {
        let ends_so = |all: &[String]| {
            all.len() >= wanted.len()
                && wanted
                    .iter()
                    .rev()
                    .zip(all.iter().rev())
                    .all(|(it, segment)| matches(it, segment))
        };
        let mut found = Vec::from_iter(spellings.filter(|it| ends_so(&it.1)).map(|it| it.0));
        found.sort_unstable();
        found.dedup();
        found
    }

    fn with_last(&self, wanted: &[String]) -> impl Iterator<Item = &(usize, Vec<String>)> {
        wanted.last().and_then(|last| self.by_last.get(unnumbered(last))).into_iter().flatten()
    }

    /// The parts among some items, or else the outermost items.
    fn parts_first(&self, mut items: Vec<usize>) -> Vec<usize> {
        if items.iter().any(|&it| self.items[it].is_part) {
            items.retain(|&it| self.items[it].is_part);
        }
        self.outermost(items)
    }

    /// Without those that are within another of them. They are in order.
    fn outermost(&self, items: Vec<usize>) -> Vec<usize> {
        let is_within = |item: usize| {
            let mut above =
                std::iter::successors(self.items[item].parent, |&it| self.items[it].parent);
            above.any(|it| items.binary_search(&it).is_ok())
        };
        items.iter().copied().filter(|&item| !is_within(item)).collect()
    }

    /// The items that a name or a pattern means. There is at least one. A name that ends in `/` means a
    /// sub-assembly, even if a part has that name too.
    pub fn find(&self, name: &str) -> Result<Vec<usize>> {
        if let Some(&item) = self.exact.get(&composed(name)) {
            return Ok(vec![item]);
        }
        let wanted = segments(name);
        let mut named =
            Self::ending_in(self.with_last(&wanted), &wanted, |it, segment| it == segment);
        named.retain(|&it| !(name.ends_with('/') && self.items[it].is_part));
        let named = self.parts_first(named);
        if named.len() > 1 {
            let full = |&item: &usize| match &self.items[item] {
                Item { is_part: true, parts, .. } => self.parts[parts[0]].1.clone(),
                group => joined(&self.files[group.file].to_string_lossy(), &group.path),
            };
            let names = listed(&Vec::from_iter(named.iter().map(full)));
            return Err(Error::new(format_args!("`{name}` could mean several parts")).with_help(
                format_args!(
                    "use the pattern `{name}*` for all, or one of their full names: {names}"
                ),
            ));
        } else if named.len() == 1 {
            return Ok(named);
        }
        let patterns = Vec::from_iter(wanted.iter().map(|it| WildMatch::new(it)));
        let all = self.by_last.values().flatten().filter(|_| name.contains(['*', '?']));
        let matched = Self::ending_in(all, &patterns, WildMatch::matches);
        // `bolt*` means the bolts, and not all that is in `bolt-assembly`.
        let matched =
            if wanted.len() == 1 { self.parts_first(matched) } else { self.outermost(matched) };
        if matched.is_empty() { Err(self.unknown(name)) } else { Ok(matched) }
    }

    /// The parts that a name from an earlier check may mean: those that have its path, whatever the
    /// numbers in it. If there are none, the start of the path is left off until there are. The flag says
    /// whether it is one part's own name, and that part has no like.
    pub fn candidates(&self, name: &str) -> (Vec<usize>, bool) {
        let wanted = segments(name);
        let same = |it: &String, segment: &str| unnumbered(it) == unnumbered(segment);
        let exact = self.exact.get(&composed(name)).map(|&item| self.items[item].parts[0]);
        for start in 0..wanted.len() {
            let items =
                Self::ending_in(self.with_last(&wanted), &wanted[start..], same).into_iter();
            let items = items.map(|item| &self.items[item]).filter(|it| it.is_part);
            let parts = Vec::from_iter(items.map(|it| it.parts[0]));
            if !parts.is_empty() {
                let is_certain = parts.len() == 1 && exact == Some(parts[0]);
                return (parts, is_certain);
            }
        }
        (Vec::from_iter(exact), true)
    }

    fn unknown(&self, name: &str) -> Error {
        let names = Vec::from_iter(self.parts.iter().map(|it| it.1.clone()));
        let last = |name: &str| segments(name).pop().unwrap_or_default();
        let known = Vec::from_iter(names.iter().map(|it| last(it)));
        let known = Vec::from_iter(known.iter().map(String::as_str));
        let nearest =
            closest(&last(name), &known).and_then(|it| known.iter().position(|&name| name == it));
        let name: String = name.chars().take(80).collect();
        Error::new(format_args!("there is no part named `{name}`")).with_help(match nearest {
            Some(part) => format!("did you mean `{}`?", names[part]),
            None => format!("the parts are {}", listed(&names)),
        })
    }
}

/// Looks up the name in a cell. Our own CSV output puts a quote before a name that a spreadsheet would run.
pub(super) fn find_in_cell(names: &Names, cell: &str) -> Result<Vec<usize>> {
    names
        .find(cell)
        .or_else(|error| cell.strip_prefix('\'').and_then(|it| names.find(it).ok()).ok_or(error))
}
