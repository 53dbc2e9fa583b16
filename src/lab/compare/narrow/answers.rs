//! Reads the answers that some other program gave to a set of queries.

use std::collections::HashMap;
use std::path::Path;

use geometry::error::{Error, Result};

use super::queries::QuerySet;
use crate::base::text::counted;
use crate::formats::table::Table;

/// Whether each query is a contact. The rows may be in any order, but none may be missing.
pub(super) fn read(path: &Path, set: &QuerySet) -> Result<Vec<bool>> {
    let mut table = Table::open(path, &["query", "contact"])?;
    let [query, contact] = ["query", "contact"]
        .map(|name| table.column(name).expect("the header has every required name"));
    let indices: HashMap<u64, usize> = set.queries.iter().map(|it| it.number).zip(0..).collect();
    let mut answers = vec![None; set.queries.len()];
    while table.advance()? {
        let number = table.whole(query, "query")?;
        let Some(&index) = indices.get(&number) else {
            return Err(table.error(format_args!("query: the folder has no query {number}")));
        };
        let answer = match table.text(contact).to_lowercase().as_str() {
            "1" | "1.0" | "1,0" | "true" | "yes" => true,
            "0" | "0.0" | "0,0" | "false" | "no" => false,
            _ => return Err(table.bad_cell(contact, "contact", "1 or 0, or true or false")),
        };
        if answers[index].replace(answer).is_some() {
            return Err(table.error(format_args!("query {number} is answered twice")));
        }
    }
    let mut missing = set.queries.iter().zip(&answers).filter(|(_, answer)| answer.is_none());
    match missing.next() {
        None => Ok(answers.into_iter().flatten().collect()),
        Some((first, _)) => {
            let count = counted(missing.count() as u64 + 1, "query has", "queries have");
            let cause = format_args!("{count} no answer; the first is query {}", first.number);
            Err(Error::at(path.display(), cause).with_help("write one row for every query"))
        }
    }
}
