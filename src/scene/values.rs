//! The values that a sweep gives one key: `none,octree`, `5..50:5`, `1000..1000000:x10`.

use geometry::error::{Error, Result};

use super::document::{Node, Place, Value};

/// The maximum number of points in a sweep, and so the most values of one key.
pub(crate) const MAX_POINTS: usize = 100_000;

const TOO_MANY: &str = "there are more than 100,000 values";
const FORMS: &str = "write a list (none,octree), a range (5..50:5), a geometric sequence (10..1000:x10), or a range of ranges ([0.1,1.1]..[1,2]:0.1)";

pub(crate) fn parse(text: &str, place: &Place) -> Result<Vec<Node>> {
    let mut depth = 0;
    let items = text.split(|c| {
        depth += i32::from(c == '[') - i32::from(c == ']');
        c == ',' && depth == 0
    });
    let mut values = Vec::new();
    for item in items.map(str::trim) {
        let error = |cause: &str| {
            let error = Error::at(place, format_args!("`{item}`: {cause}")).with_help(FORMS);
            if cause == TOO_MANY { error.past_limit() } else { error }
        };
        match item.split_once("..") {
            _ if item.is_empty() => {
                return Err(Error::at(place, "a value is missing").with_help(FORMS));
            }
            Some((first, rest)) if numbers(first).is_some() => {
                let (last, step) = rest.split_once(':').unwrap_or((rest, "1"));
                for value in range(first, last, step.trim()).map_err(error)? {
                    values.push(Node::parse_value(&value, place)?);
                }
            }
            _ => values.push(Node::parse_value(item, place)?),
        }
        if values.len() > MAX_POINTS {
            return Err(error(TOO_MANY));
        }
    }
    Ok(values)
}

/// One number, or those of a list in brackets.
fn numbers(text: &str) -> Option<Vec<f64>> {
    let inner =
        text.trim().strip_prefix('[').and_then(|text| text.strip_suffix(']')).unwrap_or(text);
    inner
        .split(',')
        .map(|part| part.trim().parse().ok().filter(|number: &f64| number.is_finite()))
        .collect()
}

fn range(first: &str, last: &str, step: &str) -> Result<Vec<String>, &'static str> {
    let ends = numbers(first).zip(numbers(last)).filter(|(from, to)| from.len() == to.len());
    let (from, to) = ends.ok_or("the ends must be two numbers, or two lists of the same length")?;
    let factor = step.strip_prefix(['x', 'X', '×', '*']);
    let size: f64 = factor.unwrap_or(step).parse().map_err(|_| "the step is not a number")?;
    // A geometric sequence is a range of logarithms.
    // The ends give the direction, so a step has no sign.
    let scaled = |value: f64| if factor.is_some() { value.ln() } else { value };
    let stride = scaled(size).abs();
    if !(stride > 0.0 && stride.is_finite()) {
        return Err("the step must not be 0, and a factor must be positive and not 1");
    }
    let moving = from.iter().zip(&to).filter(|(from, to)| from != to);
    let counts: Vec<f64> = moving
        .map(|(&from, &to)| ((scaled(to) - scaled(from)).abs() / stride + 1e-9).floor())
        .collect();
    let steps = counts.first().copied().unwrap_or(0.0);
    if factor.is_some() && !steps.is_finite() {
        return Err("a geometric sequence must begin and end above 0");
    } else if counts.iter().any(|&count| count != steps) {
        return Err("the numbers in the list would take different numbers of steps");
    } else if steps >= MAX_POINTS as f64 {
        return Err(TOO_MANY);
    }

    let value = |index: u32, from: f64, to: f64| {
        let offset =
            f64::from(index) * stride * f64::from(i8::from(to > from) - i8::from(to < from));
        let exact = if factor.is_some() { from * offset.exp() } else { from + offset };
        // Round to twelve significant figures of the largest term, so that 0.1 + 0.2 gives 0.3 and
        // 0.3 - 0.1 - 0.2 gives 0.
        let largest = if factor.is_some() { exact } else { from.abs().max(offset.abs()) };
        let decimals = (11.0 - largest.abs().log10().floor()).clamp(0.0, 40.0) as usize;
        (format!("{exact:.decimals$}").parse::<f64>().unwrap_or(exact) + 0.0).to_string()
    };
    let text = |index| {
        let parts: Vec<_> =
            from.iter().zip(&to).map(|(&from, &to)| value(index, from, to)).collect();
        if first.contains('[') { format!("[{}]", parts.join(", ")) } else { parts.join("") }
    };
    Ok((0..=steps as u32).map(text).collect())
}

/// The values of a scene's entry: text for [`parse`], a TOML list, or one value.
pub(super) fn of(node: &Node) -> Result<Vec<Node>> {
    match &node.value {
        Value::Text(text) => parse(text, &node.place),
        Value::List(items) if items.is_empty() => {
            Err(Error::at(&node.place, "the list of values is empty"))
        }
        Value::List(items) => Ok(items.clone()),
        _ => Ok(vec![node.clone()]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expanded(text: &str) -> Result<String> {
        Ok(parse(text, &Place::argument("here"))?
            .iter()
            .map(Node::to_string)
            .collect::<Vec<_>>()
            .join(" "))
    }

    #[test]
    fn every_form_expands_with_both_ends_and_no_rounding_error() {
        for (text, values) in [
            ("none, octree", "\"none\" \"octree\""),
            ("5..20:5", "5 10 15 20"),
            ("5..12:5", "5 10"),
            ("7..4:1", "7 6 5 4"),
            ("3,4..8:2", "3 4 6 8"),
            ("1..3", "1 2 3"),
            ("0.3..-0.1:0.1", "0.3 0.2 0.1 0 -0.1"),
            ("1000..1000000:x10", "1000 10000 100000 1000000"),
            ("0.04..0.01:x2", "0.04 0.02 0.01"),
            ("[0.1,1.1]..[0.3,1.3]:0.1", "[0.1, 1.1] [0.2, 1.2] [0.3, 1.3]"),
            ("[0,0,0]..[0,-10,0]:5,[1,2,3]", "[0, 0, 0] [0, -5, 0] [0, -10, 0] [1, 2, 3]"),
        ] {
            assert_eq!(expanded(text).unwrap(), values);
        }
    }

    #[test]
    fn a_range_that_cannot_end_or_cannot_be_read_is_refused() {
        for text in [
            "",
            "1,,2",
            "1..5:0",
            "1..5:x1",
            "0..8:x2",
            "1..1e18",
            "1..inf",
            "1..5:nan",
            "1..[2,3]",
            "[0,0]..[1,2]:1",
            "1..x",
        ] {
            assert!(expanded(text).is_err(), "{text}");
        }
    }
}
