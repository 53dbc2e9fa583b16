//! Finds the element of a COLLADA document that another refers to.

use std::collections::HashMap;

use roxmltree::Node;

use crate::files::parse::ParseError;
use crate::files::xml;

/// Each element by its tag and its id, since exporters give one id to elements of different kinds.
pub(super) struct Library<'a>(HashMap<(&'a str, &'a str), Node<'a, 'a>>);

impl<'a> Library<'a> {
    pub fn new(root: Node<'a, 'a>) -> Self {
        let mut elements = HashMap::new();
        for element in root.descendants() {
            if let Some(id) = xml::attribute(element, "id") {
                elements.entry((element.tag_name().name(), id)).or_insert(element);
            }
        }
        Self(elements)
    }

    /// The element with this tag that an attribute of `from` names.
    pub fn follow(
        &self,
        from: Node<'a, 'a>,
        attribute: &str,
        tag: &str,
    ) -> Result<Node<'a, 'a>, ParseError> {
        let url = xml::attribute(from, attribute).unwrap_or_default();
        let id = url.strip_prefix('#').unwrap_or(url);
        let decoded = percent_encoding::percent_decode_str(id).decode_utf8_lossy();
        let found = self.0.get(&(tag, id)).or_else(|| self.0.get(&(tag, &decoded)));
        found
            .copied()
            .ok_or_else(|| xml::error(from, format_args!("{url:?} is not a <{tag}> in this file")))
    }
}
