//! Enums whose variants users choose by name.

use crate::error::{Error, Result};

pub trait Named: Copy + 'static {
    const ALL: &[Self];

    fn name(self) -> &'static str;

    /// Finds a variant, whatever the letter case and whether words are joined by `-` or `_`.
    fn from_name(word: &str, error: impl FnOnce(String) -> Error) -> Result<Self> {
        let plain = word.trim().to_lowercase().replace(['_', ' '], "-");
        Self::ALL
            .iter()
            .copied()
            .find(|choice| choice.name().replace('_', "-") == plain)
            .ok_or_else(|| {
                let names: Vec<_> = Self::ALL.iter().map(|choice| choice.name()).collect();
                error(format!("unknown choice {word:?}")).suggesting(&plain, &names)
            })
    }
}

/// Declares an enum with a name for each variant, and makes it [`Named`] and serialisable.
#[doc(hidden)]
#[macro_export]
macro_rules! named_enum {
    ($(#[$meta:meta])* $vis:vis enum $type:ident { $($(#[$doc:meta])* $variant:ident = $name:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        $vis enum $type {
            $($(#[$doc])*  $variant,)+
        }

        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
                to.serialize_str($crate::named::Named::name(*self))
            }
        }

        impl $crate::named::Named for $type {
            const ALL: &[Self] = &[$(Self::$variant),+];

            fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }
        }
    };
}
pub use named_enum;
