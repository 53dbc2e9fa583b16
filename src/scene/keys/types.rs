//! The common types of value that a key can hold.

use std::marker::PhantomData;
use std::ops::RangeInclusive;

use geometry::error::{ErrorKind, Result};
use geometry::named::Named;
use serde_json::{Value as Json, json};

use super::key::ValueType;
use super::reader::{Input, ReadContext};
use crate::base::text::grouped;
use crate::scene::document::{Node, Value};

pub(crate) struct Integer<T>(RangeInclusive<u64>, PhantomData<T>);

/// A whole number within `limits`. It may be written as a float, such as `1e3`.
pub(crate) fn integer<T>(limits: RangeInclusive<u64>) -> Integer<T> {
    Integer(limits, PhantomData)
}

impl<T: Copy + TryFrom<u64> + Into<Json>> ValueType for Integer<T> {
    type Value = T;

    fn read(&self, input: &Input) -> Result<T> {
        let whole = match input.node.value {
            Value::Integer(number) => u64::try_from(number).ok(),
            Value::Float(number) if number.fract() == 0.0 => u64::try_from(number as i128).ok(),
            _ => None,
        };
        let allowed = whole.filter(|whole| self.0.contains(whole));
        allowed.and_then(|whole| whole.try_into().ok()).ok_or_else(|| {
            let [low, high] = [*self.0.start(), *self.0.end()].map(grouped);
            input.mismatch(format_args!("a whole number from {low} to {high}"))
        })
    }

    fn schema(&self) -> Json {
        json!({"type": "integer", "minimum": self.0.start(), "maximum": self.0.end()})
    }

    fn save(&self, value: &T) -> Json {
        (*value).into()
    }
}

/// One of a few whole numbers.
pub(crate) struct IntegerChoice(pub &'static [u32]);

impl ValueType for IntegerChoice {
    type Value = u32;

    fn read(&self, input: &Input) -> Result<u32> {
        let given = input.node.number();
        self.0.iter().copied().find(|&choice| given == Some(choice.into())).ok_or_else(|| {
            let choices = Vec::from_iter(self.0.iter().map(u32::to_string)).join(" or ");
            input.error(format_args!("expected {choices}, found {}", input.node))
        })
    }

    fn schema(&self) -> Json {
        json!({"enum": self.0})
    }

    fn save(&self, value: &u32) -> Json {
        (*value).into()
    }
}

/// A number within limits.
pub(crate) struct Number(pub RangeInclusive<f64>);

impl ValueType for Number {
    type Value = f64;

    fn read(&self, input: &Input) -> Result<f64> {
        number_within(input.node, &self.0)
            .ok_or_else(|| input.mismatch(format_args!("a number {}", limits_text(&self.0))))
    }

    fn schema(&self) -> Json {
        number_schema(&self.0)
    }

    fn save(&self, value: &f64) -> Json {
        (*value).into()
    }
}

/// A list of `N` numbers, each within limits.
pub(crate) struct Vector<const N: usize>(pub RangeInclusive<f64>);

impl<const N: usize> ValueType for Vector<N> {
    type Value = [f64; N];

    fn read(&self, input: &Input) -> Result<[f64; N]> {
        list_within(input.node, &self.0).ok_or_else(|| {
            input.mismatch(format_args!("a list of {N} numbers {}", limits_text(&self.0)))
        })
    }

    fn schema(&self) -> Json {
        list_schema(N, &self.0)
    }

    fn save(&self, value: &[f64; N]) -> Json {
        value.as_slice().into()
    }
}

/// Like [`Vector`], but one number may stand for all `N`.
pub(crate) struct ScalarOrVector<const N: usize>(pub RangeInclusive<f64>);

impl<const N: usize> ValueType for ScalarOrVector<N> {
    type Value = [f64; N];

    fn read(&self, input: &Input) -> Result<[f64; N]> {
        let repeated = number_within(input.node, &self.0).map(|number| [number; N]);
        repeated.or_else(|| list_within(input.node, &self.0)).ok_or_else(|| {
            input.mismatch(format_args!("one number or a list of {N}, {}", limits_text(&self.0)))
        })
    }

    fn schema(&self) -> Json {
        json!({"anyOf": [number_schema(&self.0), list_schema(N, &self.0)]})
    }

    fn save(&self, value: &[f64; N]) -> Json {
        value.as_slice().into()
    }
}

/// The lower and upper end of a range that values are sampled from uniformly.
#[derive(Clone, Copy, Debug)]
pub(crate) struct UniformRange(pub [f64; 2]);

/// `[low, high]` or one number, within limits.
pub(crate) struct Range(pub RangeInclusive<f64>);

impl ValueType for Range {
    type Value = UniformRange;

    fn read(&self, input: &Input) -> Result<UniformRange> {
        match ScalarOrVector(self.0.clone()).read(input)? {
            [low, high] if low > high => Err(input
                .error(format_args!("the range [{low}, {high}] is reversed"))
                .with_help(format_args!("write the lower end first: [{high}, {low}]"))),
            ends => Ok(UniformRange(ends)),
        }
    }

    fn schema(&self) -> Json {
        ScalarOrVector::<2>(self.0.clone()).schema()
    }

    fn save(&self, value: &UniformRange) -> Json {
        value.0.as_slice().into()
    }
}

/// `true` or `false`, which may be quoted and in any letter case.
pub(crate) struct Boolean;

impl ValueType for Boolean {
    type Value = bool;

    fn read(&self, input: &Input) -> Result<bool> {
        let value = match &input.node.value {
            Value::Boolean(value) => Some(*value),
            Value::Text(word) => word.to_lowercase().parse().ok(),
            _ => None,
        };
        value.ok_or_else(|| input.mismatch("true or false"))
    }

    fn schema(&self) -> Json {
        json!({"type": "boolean"})
    }

    fn save(&self, value: &bool) -> Json {
        (*value).into()
    }
}

/// A string, which the function checks and may normalise.
pub(crate) struct Text(pub fn(&Input) -> Result<String>);

impl Text {
    pub const ANY: Self = Self(|input| input.text("text in quotes").map(Into::into));
}

impl ValueType for Text {
    type Value = String;

    fn read(&self, input: &Input) -> Result<String> {
        self.0(input)
    }

    fn schema(&self) -> Json {
        json!({"type": "string"})
    }

    fn save(&self, value: &String) -> Json {
        value.as_str().into()
    }
}

/// The path of a file that exists, which is made absolute.
pub(crate) struct FilePath {
    /// Whether a name stands for something in memory. Such a name is kept as it is.
    pub is_in_memory: fn(&str, &ReadContext) -> bool,
}

impl ValueType for FilePath {
    type Value = String;

    fn read(&self, input: &Input) -> Result<String> {
        let name = input.text("a file name in quotes")?;
        if (self.is_in_memory)(name, input.context) {
            return Ok(name.into());
        }
        let path = input.context.folder.join(name);
        let absolute = path.canonicalize().map_err(|cause| {
            let help = format_args!("a {} path is relative to the scene file's folder", input.key);
            input
                .error(format_args!("cannot read {}: {cause}", path.display()))
                .of_kind(ErrorKind::Io(cause.kind()))
                .with_help(help)
        })?;
        absolute.to_str().map(Into::into).ok_or_else(|| input.error("the path is not Unicode"))
    }

    fn schema(&self) -> Json {
        json!({"type": "string"})
    }

    fn save(&self, value: &String) -> Json {
        value.as_str().into()
    }
}

pub(crate) struct Choice<T>(PhantomData<T>);

/// The name of one variant of an enum.
pub(crate) fn choice<T>() -> Choice<T> {
    Choice(PhantomData)
}

impl<T: Named> Choice<T> {
    fn names() -> Vec<&'static str> {
        T::ALL.iter().map(|variant| variant.name()).collect()
    }
}

impl<T: Named> ValueType for Choice<T> {
    type Value = T;

    fn read(&self, input: &Input) -> Result<T> {
        let word = input.text(format_args!("one of {}", Self::names().join(", ")))?;
        T::from_name(word, |cause| input.error(cause))
    }

    fn schema(&self) -> Json {
        json!({"enum": Self::names()})
    }

    fn save(&self, value: &T) -> Json {
        value.name().into()
    }
}

/// `"auto"`, which is read as `None`, or a value of another type.
pub(crate) struct OrAuto<V>(pub V);

impl<V: ValueType> ValueType for OrAuto<V> {
    type Value = Option<V::Value>;

    fn read(&self, input: &Input) -> Result<Self::Value> {
        if matches!(&input.node.value, Value::Text(word) if word.eq_ignore_ascii_case("auto")) {
            return Ok(None);
        }
        self.0.read(input).map(Some).map_err(|error| match error.help() {
            Some(_) => error,
            None => error.with_help("\"auto\" lets the lab choose"),
        })
    }

    fn schema(&self) -> Json {
        json!({"anyOf": [{"const": "auto"}, self.0.schema()]})
    }

    fn save(&self, value: &Self::Value) -> Json {
        value.as_ref().map_or("auto".into(), |value| self.0.save(value))
    }
}

/// A [`Choice`] that is kept as its name, for data that is stored with a sweep.
pub(crate) struct ChoiceName<T>(pub Choice<T>);

impl<T: Named> ValueType for ChoiceName<T> {
    type Value = String;

    fn read(&self, input: &Input) -> Result<String> {
        Ok(self.0.read(input)?.name().into())
    }

    fn schema(&self) -> Json {
        self.0.schema()
    }

    fn save(&self, value: &String) -> Json {
        value.as_str().into()
    }
}

fn number_schema(limits: &RangeInclusive<f64>) -> Json {
    json!({"type": "number", "minimum": limits.start(), "maximum": limits.end()})
}

fn list_schema(count: usize, limits: &RangeInclusive<f64>) -> Json {
    json!({"type": "array", "items": number_schema(limits), "minItems": count, "maxItems": count})
}

fn limits_text(limits: &RangeInclusive<f64>) -> String {
    let short = |end: f64| {
        if end == 0.0 || (1e-3..1e4).contains(&end.abs()) {
            format!("{end}")
        } else {
            format!("{end:e}")
        }
    };
    format!("from {} to {}", short(*limits.start()), short(*limits.end()))
}

fn number_within(node: &Node, limits: &RangeInclusive<f64>) -> Option<f64> {
    node.number().filter(|number| limits.contains(number))
}

fn list_within<const N: usize>(node: &Node, limits: &RangeInclusive<f64>) -> Option<[f64; N]> {
    let Value::List(items) = &node.value else { return None };
    let numbers: Option<Vec<_>> = items.iter().map(|item| number_within(item, limits)).collect();
    numbers?.try_into().ok()
}
