//! Recognises the row of totals that a spreadsheet puts below a table. It is refused, not skipped,
//! because a real pose that was mistaken for one must not go unchecked.

use geometry::error::Result;

use crate::formats::table::Table;

/// These mark a row in whichever cell they stand.
const TOTALS: [&str; 14] = [
    "total",
    "totals",
    "subtotal",
    "grandtotal",
    "sum",
    "summe",
    "gesamt",
    "gesamtergebnis",
    "totale",
    "totaal",
    "suma",
    "итого",
    "合计",
    "合計",
];
/// These mark a row only as its label, since a column of remarks may well say `average`.
const AVERAGES: [&str; 3] = ["average", "avg", "mean"];

pub(super) struct Totals {
    /// The columns outside the pose. A part may have any name, so its column is left out.
    text_columns: Vec<usize>,
    /// The `id` column, or else the first.
    label: usize,
    rows: u64,
    labelled_rows: u64,
    /// Of the positions and quaternions so far.
    sums: [f64; 7],
}

impl Totals {
    /// `read` are the columns of the pose.
    pub fn new(table: &Table, read: &[usize]) -> Self {
        let part = table.column("part");
        let is_text = |column: &usize| !read.contains(column) && part != Some(*column);
        Self {
            text_columns: (0..table.names().len()).filter(is_text).collect(),
            label: table.column("id").unwrap_or(0),
            rows: 0,
            labelled_rows: 0,
            sums: [0.0; 7],
        }
    }

    /// Refuses the current row if a cell calls it a total.
    pub fn check_label(&self, table: &Table) -> Result<()> {
        for &column in &self.text_columns {
            let cell = table.text(column);
            let word = cell.split('(').next().unwrap_or_default().chars();
            let word = word.filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase);
            let word = String::from_iter(word);
            if TOTALS.contains(&&*word) || (column == self.label && AVERAGES.contains(&&*word)) {
                return Err(table
                    .error(format_args!("the row `{cell}` holds totals or averages, not a pose"))
                    .with_help("delete the row, or label it differently if it is a pose"));
            }
        }
        Ok(())
    }

    /// Refuses the current row if it is the sum of those above. Evenly spaced poses can be that by
    /// chance, so it must also be the first with no label, mention a total, or have summed the
    /// quaternions too.
    pub fn check_sum(&mut self, table: &Table, position: [f64; 3], turn: [f64; 4]) -> Result<()> {
        let equals = |values: &[f64], sums: &[f64]| {
            values.iter().zip(sums).all(|(value, sum)| (value - sum).abs() <= 1e-4 * sum.abs())
        };
        let has_label = !table.text(self.label).is_empty();
        let is_total = |&column: &usize| table.text(column).to_lowercase().contains("total");
        if self.rows >= 2
            && position != [0.0; 3]
            && equals(&position, &self.sums[..3])
            && ((!has_label && self.labelled_rows == self.rows)
                || self.text_columns.iter().any(is_total)
                || (equals(&turn, &self.sums[3..])
                    && turn.iter().map(|it| it * it).sum::<f64>() > 1.1))
        {
            return Err(table
                .error("the row is the total of the rows above it, not a pose")
                .with_help("delete the row; a pose needs a label and a unit quaternion here"));
        }
        self.rows += 1;
        self.labelled_rows += u64::from(has_label);
        for (sum, value) in self.sums.iter_mut().zip(position.into_iter().chain(turn)) {
            *sum += value;
        }
        Ok(())
    }
}
