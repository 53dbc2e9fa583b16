//! Changes to a scene's keys from outside its file, such as `--set bodies.count=50`.

use geometry::error::{Error, Result};

use super::document::{Entry, Node, Place, Value, normalize_key};

#[derive(Clone, Debug)]
pub(crate) struct Override {
    /// A path such as `bodies.0.count`.
    pub key: String,
    pub node: Node,
}

impl Override {
    /// `value` is TOML or a bare word. Errors about it will name `origin`.
    pub fn new(key: &str, value: &str, origin: impl std::fmt::Display) -> Result<Self> {
        Ok(Self {
            key: normalize_key(key),
            node: Node::parse_value(value, &Place::argument(origin))?,
        })
    }

    pub(super) fn apply(&self, document: &mut Node) -> Result<()> {
        let path: Vec<&str> = self.key.split('.').collect();
        if path.len() > 4 {
            return Err(self.error("no key is nested that deep"));
        }
        // Both keys set the length of the run, so overriding either one removes the other.
        match self.key.as_str() {
            "steps" => *document = document.without("duration"),
            "duration" => *document = document.without("steps"),
            _ => {}
        }
        self.descend(document, &path)
    }

    fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::at(&self.node.place, format_args!("{}: {cause}", self.key))
    }

    fn descend(&self, node: &mut Node, path: &[&str]) -> Result<()> {
        let Some((&key, rest)) = path.split_first() else {
            *node = self.node.clone();
            return Ok(());
        };
        match (&mut node.value, key.parse::<usize>()) {
            (Value::List(items), Ok(index)) => {
                let count = items.len();
                let missing = || {
                    self.error(format_args!(
                        "there is no item {index}: the list has {count}, numbered from 0"
                    ))
                };
                self.descend(items.get_mut(index).ok_or_else(missing)?, rest)
            }
            (Value::List(items), Err(_)) => {
                items.iter_mut().try_for_each(|item| self.descend(item, path))
            }
            // A lone `[bodies]` table is group 0.
            (Value::Table(_), Ok(0)) if !rest.is_empty() => self.descend(node, rest),
            (Value::Table(entries), _) => {
                let at = entries.iter().position(|entry| entry.key == key).unwrap_or_else(|| {
                    let place = self.node.place.clone();
                    let node = Node { value: Value::Table(Vec::new()), place: place.clone() };
                    entries.push(Entry { key: key.into(), place, node });
                    entries.len() - 1
                });
                self.descend(&mut entries[at].node, rest)
            }
            _ => {
                Err(self
                    .error(format_args!("the value there is {node}, which has no part `{key}`")))
            }
        }
    }
}
