//! Every static, and the types that pointers lead to.

use ipcscope_model::types::Type;

use super::convert::Converter;
use super::outline::{Storage, is_compound};
use super::units::Entry;
use super::{Static, Types};

/// How many typedefs, qualifiers and cells may be wrapped around a type.
const MAX_WRAPPERS: usize = 16;

/// Gives types that share their parts, and can tell more of each than its layout does.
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
        let pointers = [gimli::DW_TAG_pointer_type, gimli::DW_TAG_reference_type];
        let pointer = self.layers(pointer).find(|it| pointers.contains(&it.tag()))?;
        self.converter.type_of(&pointer).ok()
    }

    /// A struct's name with its modules and no parameters, as in `heapless::spsc::Queue`. In C it
    /// is the struct's tag, whatever typedef stands for it.
    pub fn path(&self, ty: &Type) -> Option<String> {
        let bare = |name: &str| name.split('<').next().map(str::to_owned);
        let mut structs = self.layers(ty).filter(|it| is_compound(it.tag()));
        if ty.is_c {
            return structs.next()?.name();
        }
        let own = structs.find(|it| it.name().and_then(|name| bare(&name)) == bare(&ty.name))?;
        bare(&own.qualified_name()?)
    }

    /// The entry of `ty`, and then what it wraps.
    fn layers(&self, ty: &Type) -> impl Iterator<Item = Entry<'a>> + use<'a> {
        let inner = |entry: &Entry<'a>| match is_compound(entry.tag()) {
            true => entry.children_tagged(gimli::DW_TAG_member).last()?.ty(),
            false => entry.ty(),
        };
        std::iter::successors(self.converter.origin(ty), inner).take(MAX_WRAPPERS)
    }

    /// The C struct with the tag `name`, for a pointer that does not say what it points to.
    pub fn structure(&mut self, name: &str) -> Option<Type> {
        let found = self.types.definitions(name).filter(|(_, it)| is_compound(it.tag()));
        self.converter.only_one(name, found.collect()).ok()
    }
}
