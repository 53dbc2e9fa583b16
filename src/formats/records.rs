//! Flat records with named fields, and their CSV form.

use serde::Serialize;
use serde_json::Value;

pub(crate) type Record = serde_json::Map<String, Value>;

/// The fields of a struct, or of each struct in a list.
pub(crate) fn of(results: &impl Serialize) -> Vec<Record> {
    let items = match serde_json::to_value(results).expect("results are plain data") {
        Value::Array(items) => items,
        one => vec![one],
    };
    items
        .into_iter()
        .filter_map(|item| if let Value::Object(record) = item { Some(record) } else { None })
        .collect()
}

/// A header from the first record's names, then a line for each record.
pub(crate) fn csv(records: &[Record]) -> String {
    records.first().map(csv_header).into_iter().chain(records.iter().map(csv_row)).collect()
}

pub(crate) fn csv_header(record: &Record) -> String {
    line(record.keys().map(|name| escape_formula(name)))
}

pub(crate) fn csv_row(record: &Record) -> String {
    line(record.values().map(cell))
}

fn line(cells: impl Iterator<Item = String>) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let bytes = writer.write_record(cells).ok().and_then(|()| writer.into_inner().ok());
    String::from_utf8_lossy(&bytes.expect("memory takes any write")).into_owned()
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => escape_formula(text),
        other => other.to_string(),
    }
}

/// Keeps a spreadsheet from running text as a formula.
fn escape_formula(text: &str) -> String {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        format!("'{text}")
    } else {
        text.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text_and_numbers_stay_numbers() {
        let records = of(
            &serde_json::json!([{"name": "=1+1", "note": "a, \"b\"", "energy": -2.5, "none": null}]),
        );
        assert_eq!(csv(&records), "name,note,energy,none\n'=1+1,\"a, \"\"b\"\"\",-2.5,\n");
    }
}
