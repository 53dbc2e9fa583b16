//! An XML document as a tree, for COLLADA and for the small entries of a 3MF package.

use std::fmt::Display;

use roxmltree::{Document, Node, ParsingOptions};

use super::parse::ParseError;
use crate::shape::mesh::soup::PAST_LIMIT;

pub(super) fn parse(text: &str) -> Result<Document<'_>, ParseError> {
    let options = ParsingOptions { nodes_limit: 20_000_000, ..ParsingOptions::default() };
    Document::parse_with_options(text, options).map_err(|cause| match cause {
        roxmltree::Error::NodesLimitReached => {
            (0, format!("there are more than 20,000,000 XML nodes, {PAST_LIMIT}"))
        }
        _ => (0, format!("it is truncated, or is not valid XML: {cause}")),
    })
}

/// The child elements that are in their parent's namespace.
pub(super) fn elements<'a>(parent: Node<'a, 'a>) -> impl Iterator<Item = Node<'a, 'a>> {
    let namespace = parent.tag_name().namespace();
    parent.children().filter(move |it| it.is_element() && it.tag_name().namespace() == namespace)
}

pub(super) fn children<'a>(parent: Node<'a, 'a>, name: &str) -> impl Iterator<Item = Node<'a, 'a>> {
    elements(parent).filter(move |it| it.tag_name().name() == name)
}

pub(super) fn child<'a>(parent: Node<'a, 'a>, name: &str) -> Option<Node<'a, 'a>> {
    children(parent, name).next()
}

/// An attribute that has no namespace. `Node::attribute` would also match one that has.
pub(super) fn attribute<'a>(element: Node<'a, 'a>, name: &str) -> Option<&'a str> {
    let mut all = element.attributes();
    all.find(|it| it.name() == name && it.namespace().is_none()).map(|it| it.value())
}

/// An attribute that is a count or an index, if it is present.
pub(super) fn whole(element: Node, name: &str) -> Result<Option<usize>, ParseError> {
    let bad = |text| error(element, format_args!("{name} must be a whole number, not {text:?}"));
    attribute(element, name).map(|text| text.trim().parse().map_err(|_| bad(text))).transpose()
}

/// The words of an element's text.
pub(super) fn words<'a>(element: Node<'a, 'a>) -> impl Iterator<Item = &'a str> {
    let texts = element.children().filter(Node::is_text).filter_map(|it| it.text());
    texts.flat_map(str::split_ascii_whitespace)
}

/// Finding the line takes time in proportion to the document's size.
pub(super) fn error(element: Node, cause: impl Display) -> ParseError {
    let line = element.document().text_pos_at(element.range().start).row;
    (line as usize, format!("<{}>: {cause}", element.tag_name().name()))
}
