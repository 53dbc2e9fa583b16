//! Numbers and lists as messages write them.

/// A count with its thousands marked: 1,225,000.
pub fn grouped(count: u64) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// A count with its noun: 1 body, 2,000 bodies.
pub fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{} {}", grouped(count), if count == 1 { one } else { many })
}

/// `a, b and c`, cut short after a dozen.
pub fn listed(items: &[String]) -> String {
    match items {
        [] => String::new(),
        [only] => only.clone(),
        _ if items.len() > 13 => {
            format!("{} and {} more", items[..12].join(", "), items.len() - 12)
        }
        [first @ .., last] => format!("{} and {last}", first.join(", ")),
    }
}

/// A number to three significant figures, or to the unit if it is larger.
pub fn rounded(value: f64) -> String {
    let size = value.abs();
    if size == 0.0 || !size.is_finite() {
        format!("{value}")
    } else if (1e-4..1e9).contains(&size) {
        format!("{value:.*}", (2.0 - size.log10().floor()).max(0.0) as usize)
    } else {
        format!("{value:.2e}")
    }
}
