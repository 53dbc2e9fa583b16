//! Parses a 3MF model as a stream, since a tree of its elements would be many times its size.
//!
//! Elements and attributes are known by their namespace's URI, whatever its prefix.

use std::borrow::Cow;

use nalgebra::{Matrix3x4, Matrix4};
use quick_xml::events::{BytesStart, Event};
use quick_xml::name::{NamespaceResolver, QName, ResolveResult};
use quick_xml::{NsReader, XmlVersion};

use super::model::{Model, Object, Reference, Role, Unit};
use crate::files::objects::check_size;
use crate::files::parse::{ParseError, lines, number};

/// How the URI of each of the 3MF Consortium's namespaces begins.
const CONSORTIUM: &str = "http://schemas.microsoft.com/3dmanufacturing/";
const PRODUCTION: &str = "production/2015/06";
const ALTERNATIVES: &str = "production/alternatives/2021/04";
const SLICE: &str = "slice/2015/07";
/// The extensions that a model may require: they are read, or do not change a mesh's shape.
const UNDERSTOOD: [&str; 6] =
    ["core/2015/02", PRODUCTION, ALTERNATIVES, SLICE, "material/2015/02", "trianglesets/2021/07"];

/// The settings with which Cura marks an object as a modifier or a support.
const CURA_ROLES: [(&str, Role); 4] = [
    ("infill_mesh", Role::Modifier),
    ("cutting_mesh", Role::Modifier),
    ("anti_overhang_mesh", Role::Modifier),
    ("support_mesh", Role::Auxiliary),
];

/// The kind of element that the reader is in.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Model,
    Resources,
    Object,
    Mesh,
    Vertices,
    Triangles,
    Components,
    Metadata,
    CuraFlag(Role),
    Build,
    Ignored,
}

struct Element<'a> {
    start: &'a BytesStart<'a>,
    resolver: &'a NamespaceResolver,
}

struct ModelReader {
    model: Model,
    /// The namespace of the root element.
    core: String,
    /// The object that is being read.
    object: Object,
    /// The name of an extension's element in that object, which may hold its shape.
    extension_element: Option<String>,
}

pub(super) fn parse(text: &str) -> Result<Model, ParseError> {
    let mut reader = NsReader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    read(&mut reader).map_err(|cause| {
        let end = text.floor_char_boundary(reader.buffer_position() as usize);
        (lines(&text[..end]).count(), cause)
    })
}

fn read(reader: &mut NsReader<&[u8]>) -> Result<Model, String> {
    let (mut state, mut scopes) = (None::<ModelReader>, Vec::new());
    loop {
        let event = reader.read_event().map_err(|cause| format!("it is not valid XML: {cause}"))?;
        match (event, &mut state, scopes.last().copied()) {
            (Event::Start(start), Some(state), Some(scope)) => {
                let entered =
                    state.enter(scope, &Element { start: &start, resolver: reader.resolver() });
                scopes.push(entered.map_err(|cause| format!("<{}>: {cause}", start.name().0))?);
            }
            (Event::Start(start), ..) => {
                state = Some(ModelReader::new(&Element {
                    start: &start,
                    resolver: reader.resolver(),
                })?);
                scopes.push(Scope::Model);
            }
            (Event::Text(text), Some(state), Some(Scope::CuraFlag(role)))
                if text.xml10_content().trim().eq_ignore_ascii_case("true") =>
            {
                state.object.role = role;
            }
            (Event::End(_), Some(state), Some(Scope::Object)) => {
                state.end_object()?;
                scopes.pop();
            }
            (Event::End(_), _, Some(Scope::Model)) => break,
            (Event::Eof, ..) => return Err("it is truncated: it ends before </model>".into()),
            (Event::End(_), ..) => drop(scopes.pop()),
            _ => {}
        }
    }
    state.map(|it| it.model).ok_or("it has no <model>".into())
}

impl ModelReader {
    fn new(root: &Element) -> Result<Self, String> {
        let (core, name) = root.name();
        if name != "model" {
            return Err(format!("expected <model>, found <{name}>"));
        }
        for prefix in root.attribute("requiredextensions")?.unwrap_or_default().split_whitespace() {
            let uri = uri(root.resolver.resolve_element(QName(&format!("{prefix}:a"))).0);
            if !uri.strip_prefix(CONSORTIUM).is_some_and(|it| UNDERSTOOD.contains(&it)) {
                let name = if uri.is_empty() { prefix } else { uri };
                return Err(format!(
                    "it requires the extension {name}, which is not supported; export plain meshes"
                ));
            }
        }
        let unit = unit(root.attribute("unit")?.as_deref().unwrap_or("millimeter"))?;
        let model = Model { unit, objects: Default::default(), build: Vec::new() };
        Ok(Self { model, core: core.into(), object: Object::default(), extension_element: None })
    }

    /// Reads an element's attributes, and returns the scope of its content.
    fn enter(&mut self, scope: Scope, element: &Element) -> Result<Scope, String> {
        let (namespace, name) = element.name();
        if namespace != self.core {
            if matches!(scope, Scope::Object | Scope::Mesh) {
                self.extension_element = Some(name.into());
                if namespace.contains("/beamlattice/") {
                    self.object.unsupported = Some("a beam lattice".into());
                }
            }
            return Ok(Scope::Ignored);
        }
        let object = &mut self.object;
        match (scope, name) {
            (Scope::Vertices, "vertex") => {
                object
                    .vertices
                    .push(element.triple(["x", "y", "z"], |it| number(Some(it.trim())))?);
                check_size(0, object.vertices.len() as u64 / 3)?;
            }
            (Scope::Triangles, "triangle") => {
                object.triangles.push(element.triple(["v1", "v2", "v3"], whole)?);
                check_size(0, object.triangles.len() as u64)?;
            }
            (Scope::Components, "component") => object.components.push(element.reference()?),
            (Scope::Build, "item") => self.model.build.push(element.reference()?),
            (Scope::Resources, "object") => {
                *object = element.object()?;
                return Ok(Scope::Object);
            }
            (Scope::Metadata, "metadata") => {
                let key = element.attribute("name")?.unwrap_or_default();
                let flag = CURA_ROLES.iter().find(|it| key.strip_prefix("cura:") == Some(it.0));
                return Ok(flag.map_or(Scope::Ignored, |it| Scope::CuraFlag(it.1)));
            }
            (Scope::Model, "resources") => return Ok(Scope::Resources),
            (Scope::Model, "build") => return Ok(Scope::Build),
            (Scope::Object, "mesh") => return Ok(Scope::Mesh),
            (Scope::Object, "components") => return Ok(Scope::Components),
            (Scope::Object, "metadatagroup") => return Ok(Scope::Metadata),
            (Scope::Mesh, "vertices") => return Ok(Scope::Vertices),
            (Scope::Mesh, "triangles") => return Ok(Scope::Triangles),
            _ => {}
        }
        check_size(object.components.len().max(self.model.build.len()), 0)?;
        Ok(Scope::Ignored)
    }

    fn end_object(&mut self) -> Result<(), String> {
        let mut object = std::mem::take(&mut self.object);
        let is_empty = object.triangles.is_empty() && object.components.is_empty();
        if let Some(name) = self.extension_element.take().filter(|_| is_empty) {
            object.unsupported.get_or_insert(format!("an extension's <{name}> for its shape"));
        }
        let id = object.id;
        if self.model.objects.insert(id, object.into()).is_some() {
            return Err(format!("two objects have the id {id}"));
        }
        check_size(self.model.objects.len(), 0)
    }
}

impl Element<'_> {
    /// Its namespace's URI, which may be empty, and its local name.
    fn name(&self) -> (&str, &str) {
        let (namespace, name) = self.resolver.resolve_element(self.start.name());
        (uri(namespace), name.into_inner())
    }

    fn attribute(&self, name: &str) -> Result<Option<Cow<'_, str>>, String> {
        self.find(|key| key.0 == name)
    }

    fn extension_attribute(
        &self,
        extension: &str,
        name: &str,
    ) -> Result<Option<Cow<'_, str>>, String> {
        self.find(|key| {
            let (namespace, local) = self.resolver.resolve_attribute(key);
            local.into_inner() == name && uri(namespace).strip_prefix(CONSORTIUM) == Some(extension)
        })
    }

    fn find(&self, is_wanted: impl Fn(QName) -> bool) -> Result<Option<Cow<'_, str>>, String> {
        for attribute in self.start.attributes().with_checks(false) {
            let attribute = attribute.map_err(|cause| cause.to_string())?;
            if is_wanted(attribute.key) {
                let value = attribute.normalized_value(XmlVersion::Implicit1_0);
                return value.map(Some).map_err(|cause| cause.to_string());
            }
        }
        Ok(None)
    }

    fn required<T>(&self, name: &str, parse: fn(&str) -> Result<T, String>) -> Result<T, String> {
        let text = self.attribute(name)?.ok_or_else(|| format!("it has no {name}"))?;
        parse(&text).map_err(|cause| format!("{name}: {cause}"))
    }

    fn triple<T>(
        &self,
        [a, b, c]: [&str; 3],
        parse: fn(&str) -> Result<T, String>,
    ) -> Result<[T; 3], String> {
        Ok([self.required(a, parse)?, self.required(b, parse)?, self.required(c, parse)?])
    }

    fn object(&self) -> Result<Object, String> {
        let role = match self.attribute("type")?.as_deref() {
            None | Some("model" | "surface") => Role::Material,
            Some("support" | "solidsupport" | "other") => Role::Auxiliary,
            Some(other) => return Err(format!("{other:?} is not one of 3MF's object types")),
        };
        let resolution = (self.extension_attribute(SLICE, "meshresolution")?)
            .or(self.extension_attribute(ALTERNATIVES, "modelresolution")?);
        let stand_in = resolution.filter(|it| it != "fullres");
        Ok(Object {
            id: self.required("id", whole)?,
            name: self.attribute("name")?.unwrap_or_default().into(),
            role,
            unsupported: stand_in
                .map(|it| format!("a {it} mesh in place of its slices or true shape")),
            ..Object::default()
        })
    }

    fn reference(&self) -> Result<Reference, String> {
        let matrix =
            self.attribute("transform")?.map_or(Ok(Matrix4::identity()), |it| transform(&it));
        Ok(Reference {
            id: self.required("objectid", whole)?,
            path: self.extension_attribute(PRODUCTION, "path")?.map(String::from),
            transform: matrix.map_err(|cause| format!("transform: {cause}"))?,
            part_number: self.attribute("partnumber")?.unwrap_or_default().into(),
        })
    }
}

fn uri(namespace: ResolveResult<'_>) -> &str {
    match namespace {
        ResolveResult::Bound(namespace) => namespace.0,
        _ => "",
    }
}

fn whole(text: &str) -> Result<u32, String> {
    text.trim().parse().map_err(|_| format!("expected a whole number, found {text:?}"))
}

fn unit(text: &str) -> Result<Unit, String> {
    let (name, metres) = match text.to_ascii_lowercase().as_str() {
        "micron" => ("micron", 1e-6),
        "millimeter" => ("millimetre", 1e-3),
        "centimeter" => ("centimetre", 1e-2),
        "inch" => ("inch", 0.0254),
        "foot" => ("foot", 0.3048),
        "meter" => ("metre", 1.0),
        _ => return Err(format!("{text:?} is not one of 3MF's units")),
    };
    Ok(Unit { name, metres })
}

/// The images of the three axes, and then the translation.
fn transform(text: &str) -> Result<Matrix4<f64>, String> {
    let numbers = text.split_whitespace().take(13).map(|word| number(Some(word)));
    let numbers = numbers.collect::<Result<Vec<_>, _>>()?;
    if numbers.len() != 12 {
        return Err("expected 12 numbers".into());
    }
    let mut matrix = Matrix4::identity();
    matrix.fixed_rows_mut::<3>(0).copy_from(&Matrix3x4::from_column_slice(&numbers));
    Ok(matrix)
}
