//! The links and joints of a URDF file, each with its line.
//!
//! `urdf-rs` reads them one at a time, and sees only the elements that bear on collisions. A fault in a
//! material or an inertia then refuses nothing, and any other is placed.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use geometry::error::{Error, Result};
use roxmltree::{Document, Node};

use crate::base::text::{self, escaped_html};

const MAX_FILE_BYTES: u64 = 64 << 20;
const MAX_LINKS: usize = 5000;
const MAX_DEPTH: usize = 4;
const KEPT: [&str; 8] =
    ["collision", "geometry", "origin", "parent", "child", "axis", "limit", "mimic"];

pub(super) struct Urdf {
    pub path: PathBuf,
    pub name: String,
    pub links: Vec<(usize, urdf_rs::Link)>,
    pub joints: Vec<(usize, urdf_rs::Joint)>,
}

impl Urdf {
    pub fn place(&self, line: usize) -> String {
        format!("{}:{line}", self.path.display())
    }

    pub fn error(&self, line: usize, cause: impl Display) -> Error {
        Error::at(self.place(line), cause)
    }
}

/// Calls `read` with the `<robot>` element of a URDF or SRDF file.
pub(super) fn with_root<T>(path: &Path, read: impl FnOnce(Node) -> Result<T>) -> Result<T> {
    let bytes = text::read_bytes(path, MAX_FILE_BYTES)?;
    let text = geometry::files::bytes::decode(&bytes);
    let text = &text[..text.rfind("</robot>").map_or(text.len(), |at| at + "</robot>".len())];
    let unexpanded = || {
        let help = format_args!("expand it first: xacro {} > expanded.urdf", path.display());
        Error::at(path.display(), "this is a xacro file, whose macros have not been expanded")
            .with_help(help)
    };
    let document = Document::parse(text).map_err(|cause| match text.contains("<xacro:") {
        true => unexpanded(),
        false => {
            Error::at(path.display(), format_args!("it is truncated, or is not valid XML: {cause}"))
        }
    })?;
    let is_macro = |node: Node| node.tag_name().namespace().is_some_and(|it| it.contains("xacro"));
    let root = document.root_element();
    if root.children().any(is_macro) || root.children().filter(is_link_or_joint).any(has_expression)
    {
        Err(unexpanded())
    } else if root.tag_name().name() != "robot" {
        Err(Error::at(
            path.display(),
            format_args!("expected a <robot>, found <{}>", root.tag_name().name()),
        ))
    } else {
        read(root)
    }
}

fn is_link_or_joint(node: &Node) -> bool {
    ["link", "joint"].contains(&node.tag_name().name())
}

fn kept_children<'a>(node: Node<'a, 'a>) -> impl Iterator<Item = Node<'a, 'a>> {
    let is_kept =
        move |it: &Node| KEPT.contains(&it.tag_name().name()) || node.has_tag_name("geometry");
    node.children().filter(Node::is_element).filter(is_kept)
}

fn has_expression(node: Node) -> bool {
    let is_visual = |it: Node| it.ancestors().any(|it| it.has_tag_name("visual"));
    node.descendants().any(|it| {
        let has_dollar =
            it.attributes().any(|it| it.value().contains("${") || it.value().contains("$("));
        (has_dollar || it.tag_name().namespace().is_some_and(|it| it.contains("xacro")))
            && !is_visual(it)
    })
}

/// An element with only the children that are kept.
fn write_kept(node: Node, depth: usize, xml: &mut String) {
    let name = node.tag_name().name();
    *xml += &format!("<{name}");
    for attribute in node.attributes() {
        *xml += &format!(" {}=\"{}\"", attribute.name(), escaped_html(attribute.value()));
    }
    // The specification requires a speed, which hand-written files leave out.
    *xml +=
        if name == "limit" && !node.has_attribute("velocity") { " velocity=\"0\">" } else { ">" };
    kept_children(node)
        .filter(|_| depth < MAX_DEPTH)
        .for_each(|child| write_kept(child, depth + 1, xml));
    *xml += &format!("</{name}>");
}

pub(super) fn read(path: &Path) -> Result<Urdf> {
    with_root(path, |root| {
        let name = root.attribute("name").unwrap_or("robot").into();
        let mut urdf = Urdf { path: path.into(), name, links: Vec::new(), joints: Vec::new() };
        if root.children().filter(is_link_or_joint).count() > 2 * MAX_LINKS {
            return Err(Error::at(
                path.display(),
                "there are more than 5,000 links, which is the limit",
            )
            .past_limit());
        }
        let version = escaped_html(root.attribute("version").unwrap_or("1.0"));
        let (text, mut line, mut counted_to) = (root.document().input_text(), 1, 0);
        for element in root.children().filter(is_link_or_joint) {
            line += text[counted_to..element.range().start].matches('\n').count();
            counted_to = element.range().start;
            let mut xml = format!("<robot name=\"robot\" version=\"{version}\">");
            write_kept(element, 0, &mut xml);
            let one = urdf_rs::read_from_string(&(xml + "</robot>")).map_err(|cause| {
                let (kind, name) =
                    (element.tag_name().name(), element.attribute("name").unwrap_or_default());
                urdf.error(line, format_args!("{kind} `{name}`: {cause}"))
            })?;
            urdf.links.extend(one.links.into_iter().map(|it| (line, it)));
            urdf.joints.extend(one.joints.into_iter().map(|it| (line, it)));
        }
        Ok(urdf)
    })
}
