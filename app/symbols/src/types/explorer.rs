//! Every static, and the types that pointers lead to.

use ipcscope_model::types::Type;

use super::convert::Converter;
use super::outline::{Storage, is_compound};
use super::units::Entry;
use super::{Static, Types};

/// How many typedefs, qualifiers and cells may be wrapped around a pointer.
const MAX_WRAPPERS: usize = 16;

/// Gives types that share their parts, and remembers where each pointer among them points.
pub struct Explorer<'a> {
    types: &'a Types,
    converter: Converter<'a>,
}

impl<'a> Explorer<'a> {
    /// One that has given no type yet.
    pub fn new(types: &'a Types) -> Self {
        Self { types, converter: Converter::new(types) }
    }

    /// Those that are in memory as their types say, by name.
    pub fn statics(&mut self) -> Vec<Static> {
        let all = self.types.statics().iter().filter_map(|listed| {
            let Storage::At(address) = listed.storage else { return None };
            let ty = self.converter.type_of(&self.types.units.entry(listed.id)?).ok()?;
            Some(Static { name: listed.name.clone(), address, size: ty.size, ty })
        });
        all.collect()
    }

    /// What `pointer` points to, if this explorer gave that type. `None` for `void` and functions.
    pub fn pointee(&mut self, pointer: &Type) -> Option<Type> {
        let inner = |entry: &Entry<'a>| match is_compound(entry.tag()) {
            true => entry.children_tagged(gimli::DW_TAG_member).last()?.ty(),
            false => entry.ty(),
        };
        let pointers = [gimli::DW_TAG_pointer_type, gimli::DW_TAG_reference_type];
        let layers = std::iter::successors(self.converter.origin(pointer), inner);
        let pointer = layers.take(MAX_WRAPPERS).find(|it| pointers.contains(&it.tag()))?;
        self.converter.type_of(&pointer).ok()
    }

    /// The C struct with the tag `name`, for a pointer that does not say what it points to.
    pub fn structure(&mut self, name: &str) -> Option<Type> {
        let found = self.types.definitions(name).filter(|(_, it)| is_compound(it.tag()));
        self.converter.only_one(name, found.collect()).ok()
    }
}
