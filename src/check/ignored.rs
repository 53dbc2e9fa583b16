//! The table of pairs to skip.

use std::path::Path;

use geometry::error::Result;

use super::assembly::Assembly;
use super::finding::PartIndices;
use super::names::find_in_cell;
use crate::formats::table::Table;

/// For each part, the cells that name it, in order. Row `r` has the cells `2r` and `2r + 1`.
#[derive(Default)]
pub(super) struct Ignored(Vec<Vec<usize>>);

impl Ignored {
    pub fn read(path: &Path, assembly: &Assembly) -> Result<Self> {
        let mut table = Table::open(path, &["a", "b"])?;
        let measures = ["depth", "thickness", "distance", "overlap_volume"];
        if table.column("result").is_some() && measures.iter().any(|it| table.column(it).is_some())
        {
            let cause = "this is the result of a check, and ignoring its pairs would hide any that got worse";
            return Err(table.error_at(table.header_line(), cause).with_help(
                "give it to --baseline; to skip those pairs whatever happens, keep only the columns a,b",
            ));
        }
        // With parts of these names, a row `a,b` is a pair.
        table.skips_repeated_headers =
            assembly.names.find("a").and(assembly.names.find("b")).is_err();
        let columns = [(table.required_column("a")?, "a"), (table.required_column("b")?, "b")];
        let (mut cells, mut count) = (vec![Vec::new(); assembly.parts.len()], 0);
        while table.advance()? {
            for (column, heading) in columns {
                let name = table.text(column);
                if name.is_empty() {
                    return Err(table.bad_cell(column, heading, "a part's name"));
                }
                let items =
                    find_in_cell(&assembly.names, &name).map_err(|error| table.place(error))?;
                let parts = items.iter().flat_map(|&item| assembly.names.parts_of(item));
                parts.for_each(|&part| cells[part].push(count));
                count += 1;
            }
        }
        Ok(Self(cells))
    }

    pub fn has(&self, [a, b]: PartIndices) -> bool {
        self.0
            .get(a)
            .is_some_and(|cells| cells.iter().any(|it| self.0[b].binary_search(&(it ^ 1)).is_ok()))
    }
}
