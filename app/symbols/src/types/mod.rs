//! The layouts of types, from DWARF.

mod compound;
mod convert;
mod error;
mod explorer;
mod outline;
mod statics;
mod tasks;
mod units;

use std::collections::HashMap;
use std::sync::OnceLock;

use ipcscope_model::types::{Layout, MAX_DEPTH, Shape, Type};

use self::convert::{Converter, array_of, without_paths};
use self::outline::{Storage, is_compound};
use self::units::{Entry, EntryId, Units};
use crate::Elf;
pub use error::Error;
pub use explorer::Explorer;
pub use statics::Static;

/// Finds types and statics in one image. Nothing is indexed until a question needs it.
pub struct Types {
    units: Units,
    /// By their names without modules.
    definitions: OnceLock<HashMap<String, Vec<EntryId>>>,
    statics: OnceLock<Vec<statics::Listed>>,
}

impl Types {
    /// Those of `elf`.
    pub fn new(elf: &Elf) -> Self {
        let units = Units::new(elf.dwarf.clone());
        Self { units, definitions: OnceLock::new(), statics: OnceLock::new() }
    }

    /// Whether the debug information has more than line tables.
    pub fn exist(&self) -> bool {
        !self.statics().is_empty()
    }

    /// The type parameter of the function at `anchor`, or what the variable there points to.
    pub fn of_anchor(&self, anchor: u32) -> Result<Type, Error> {
        let mut found = self.type_parameters(u64::from(anchor & !1))?;
        if found.is_empty() {
            let variables = self.statics().iter().filter(|it| it.storage == Storage::At(anchor));
            found.extend(variables.filter_map(|it| pointee(&self.units.entry(it.id)?)));
        }
        let found = found.into_iter().map(|entry| (String::new(), entry)).collect::<Vec<_>>();
        if found.is_empty() {
            return Err(if self.exist() { Error::NoAnchor } else { Error::NoTypes });
        }
        Converter::new(self).only_one("", found).map_err(|error| match error {
            Error::Ambiguous { name, .. } if name.is_empty() => Error::MergedAnchors,
            other => other,
        })
    }

    fn type_parameters(&self, address: u64) -> Result<Vec<Entry<'_>>, Error> {
        let functions =
            self.units.all().filter(|unit| unit.has_code_at(address)).flat_map(|unit| {
                let here =
                    unit.outline().functions.iter().filter(move |(start, _)| *start == address);
                here.filter_map(move |&(_, offset)| unit.entry(offset))
            });
        let mut found = Vec::new();
        for function in functions {
            // Any other empty function that an anchor was merged with has a type of its own.
            let name = function.origins().find_map(|it| it.name());
            if name.is_some_and(|name| name.split('<').next() != Some("anchor")) {
                return Err(Error::MergedAnchors);
            }
            let tag = gimli::DW_TAG_template_type_parameter;
            let parameter = function.origins().flat_map(|it| it.children_tagged(tag)).next();
            found.extend(parameter.and_then(|it| it.ty()));
        }
        Ok(found)
    }

    /// The type called `name`, which may have some or all of its modules before it. `[T; 4]` is an
    /// array of such a type, and `[T]` one of any length.
    pub fn named(&self, name: &str) -> Result<Type, Error> {
        let name = name.trim();
        if name.matches('[').count() > MAX_DEPTH as usize {
            return Err(Error::Endless);
        }
        if let Some(inner) = name.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            let counted =
                inner.rsplit_once(';').and_then(|(it, len)| Some((it, len.trim().parse().ok()?)));
            let (item, len) = counted.map_or((inner, None), |(item, len)| (item, Some(len)));
            let item = self.named(item)?;
            let is_c = item.is_c;
            return array_of(item, len, is_c);
        }
        let keyword =
            ["struct ", "union ", "enum "].into_iter().find_map(|it| name.strip_prefix(it));
        let name = keyword.unwrap_or(name);
        let mut found: Vec<_> = self.definitions(name).collect();
        // Parameters may be written without their modules.
        let path = name.split('<').next().unwrap_or_default();
        found.retain(|(full, _)| ends_with_path(full.split('<').next().unwrap_or_default(), path));
        if found.iter().any(|(full, _)| full == name) {
            found.retain(|(full, _)| full == name);
        }
        if let Some(layout) = primitive(name).filter(|_| found.is_empty()) {
            return Ok(Type::new(layout)?);
        }
        match self.index() {
            _ if !found.is_empty() => Converter::new(self).only_one(name, found),
            index if index.is_empty() => Err(Error::NoTypes),
            index => Err(Error::unknown("type", name, index.keys().map(String::as_str))),
        }
    }

    /// The types that are called `name` if modules are ignored, with their qualified names.
    fn definitions(&self, name: &str) -> impl Iterator<Item = (String, Entry<'_>)> {
        let ids = self.index().get(&without_paths(name)).into_iter().flatten();
        ids.filter_map(|&id| {
            let entry = self.units.entry(id)?;
            // Rust describes each variant as a struct inside its enum.
            let is_inner = entry.scopes().next().is_some_and(|scope| is_compound(scope.tag()));
            (!is_inner || !entry.unit.is_rust()).then_some((entry.qualified_name()?, entry))
        })
    }

    fn index(&self) -> &HashMap<String, Vec<EntryId>> {
        self.definitions.get_or_init(|| {
            let mut index = HashMap::<_, Vec<_>>::new();
            for unit in self.units.all() {
                let entries = unit.outline().types.iter().filter_map(|&offset| unit.entry(offset));
                for entry in entries.filter(|entry| !entry.has(gimli::DW_AT_declaration)) {
                    let Some(name) = entry.name() else { continue };
                    index.entry(without_paths(&name)).or_default().push(entry.id());
                }
            }
            index
        })
    }
}

/// One of Rust's own types, which an ELF describes only if its code uses it.
fn primitive(name: &str) -> Option<Layout> {
    let (shape, bits) = match name {
        "bool" => (Shape::Bool, "8"),
        "char" => (Shape::Char, "32"),
        "f32" | "f64" => (Shape::Float, &name[1..]),
        _ => match name.split_at_checked(1)? {
            ("u", bits) => (Shape::Unsigned, bits),
            ("i", bits) => (Shape::Signed, bits),
            _ => return None,
        },
    };
    let size = match bits {
        "8" => 1,
        "16" => 2,
        "32" | "size" => 4,
        "64" => 8,
        "128" => 16,
        _ => return None,
    };
    Some(Layout { name: name.into(), size, is_c: false, may_be_unset: false, shape })
}

/// What `variable` points to, past any qualifiers and typedefs of the pointer.
fn pointee<'a>(variable: &Entry<'a>) -> Option<Entry<'a>> {
    let is_alias = |entry: &Entry<'_>| {
        let aliases =
            [gimli::DW_TAG_const_type, gimli::DW_TAG_volatile_type, gimli::DW_TAG_typedef];
        aliases.contains(&entry.tag())
    };
    let pointer =
        std::iter::successors(variable.ty(), Entry::ty).take(8).find(|it| !is_alias(it))?;
    pointer.ty().filter(|_| pointer.tag() == gimli::DW_TAG_pointer_type)
}

/// Whether `path` is the last segments of `full`.
fn ends_with_path(full: &str, path: &str) -> bool {
    full.strip_suffix(path).is_some_and(|rest| rest.is_empty() || rest.ends_with("::"))
}
