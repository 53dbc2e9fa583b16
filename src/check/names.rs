//! What each part is called, and the other names that a table may use for it.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use geometry::error::{Error, Result, closest};

use crate::base::text::{composed, folded, listed};

/// Where a part comes from.
pub(super) struct PartSource<'a> {
    pub file: &'a Path,
    /// Its name in the file, which may be empty.
    pub object: &'a str,
    /// Whether the file has no other object.
    pub is_alone: bool,
}

pub(super) struct Names {
    chosen: Vec<String>,
    /// The part that each chosen name means, by its composed form.
    exact: HashMap<String, usize>,
    /// The parts that each folded name could mean.
    loose: HashMap<String, Vec<usize>>,
}

impl PartSource<'_> {
    /// From the shortest to the most specific. `number` tells apart objects of one name in one
    /// file.
    fn candidates(&self, number: usize) -> Vec<String> {
        let files = [self.file.file_stem(), self.file.file_name(), Some(self.file.as_os_str())];
        let files = files.into_iter().flatten().map(|it| it.to_string_lossy().into_owned());
        let suffix = if number > 1 { format!("#{number}") } else { String::new() };
        if self.object.is_empty() {
            return files.map(|file| file + &suffix).collect();
        }
        let object = format!("{}{suffix}", self.object);
        let qualified = files.clone().map(|file| format!("{file}/{object}"));
        let files = files.filter(|_| self.is_alone);
        std::iter::once(object.clone()).chain(files).chain(qualified).collect()
    }
}

impl Names {
    /// Returns each part's name, which is the first of its candidates that no other part has, and
    /// the index that looks names up.
    pub fn of(sources: &[PartSource]) -> (Vec<String>, Self) {
        let mut numbers = HashMap::new();
        let candidates = sources.iter().map(|source| {
            let number = numbers.entry((source.file, composed(source.object))).or_insert(0);
            *number += 1;
            source.candidates(*number)
        });
        let candidates: Vec<_> = candidates.collect();
        let mut users = HashMap::<_, HashSet<_>>::new();
        let mut loose = HashMap::<_, Vec<_>>::new();
        for (part, names) in candidates.iter().enumerate() {
            for name in names {
                users.entry(composed(name)).or_default().insert(part);
                let parts = loose.entry(folded(name)).or_default();
                parts.extend((parts.last() != Some(&part)).then_some(part));
            }
        }
        let choose = |(part, names): (usize, &Vec<String>)| {
            let unique = names.iter().find(|name| users[&composed(name)].len() == 1);
            unique.cloned().unwrap_or_else(|| format!("{} (part {})", names[0], part + 1))
        };
        let chosen: Vec<_> = candidates.iter().enumerate().map(choose).collect();
        let exact = chosen.iter().map(|name| composed(name)).zip(0..).collect();
        (chosen.clone(), Self { exact, chosen, loose })
    }

    pub fn find(&self, name: &str) -> Result<usize> {
        let lower = folded(name);
        match (self.exact.get(&composed(name)), self.loose.get(&lower).map(Vec::as_slice)) {
            (Some(&part), _) | (_, Some(&[part])) => Ok(part),
            (_, Some(parts)) => {
                let parts: Vec<_> = parts.iter().map(|&part| self.chosen[part].clone()).collect();
                Err(Error::new(format_args!("`{name}` could mean several parts"))
                    .with_help(format_args!("use one of their full names: {}", listed(&parts))))
            }
            _ => {
                let known: Vec<_> = self.chosen.iter().map(|it| folded(it)).collect();
                let known: Vec<_> = known.iter().map(String::as_str).collect();
                let nearest = closest(&lower, &known)
                    .and_then(|it| known.iter().position(|&name| name == it));
                let name: String = name.chars().take(80).collect();
                Err(Error::new(format_args!("there is no part named `{name}`")).with_help(
                    match nearest {
                        Some(part) => format!("did you mean `{}`?", self.chosen[part]),
                        None => format!("the parts are {}", listed(&self.chosen)),
                    },
                ))
            }
        }
    }
}
