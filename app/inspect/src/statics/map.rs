//! Which types lead to something of interest, so that no other memory is read.

use std::collections::HashMap;
use std::rc::Rc;

use ipcscope_model::types::{Field, Layout, Shape, Type};
use ipcscope_symbols::types::Explorer;

use super::kind::{self, Quarry};

/// A struct that a `void` pointer is known to point to.
pub type Cast = Option<&'static str>;

/// The explorer keeps every type, so a layout's address names it.
pub struct Map<'a> {
    pub explorer: Explorer<'a>,
    paths: HashMap<*const Layout, Rc<str>>,
    structs: HashMap<&'static str, Option<Type>>,
    leads: HashMap<(*const Layout, Cast, u8), bool>,
}

impl<'a> Map<'a> {
    pub fn new(explorer: Explorer<'a>) -> Self {
        Self { explorer, paths: HashMap::new(), structs: HashMap::new(), leads: HashMap::new() }
    }

    /// Empty unless it is a struct or an enum with a name.
    pub fn path(&mut self, ty: &Type) -> Rc<str> {
        let is_named = matches!(ty.shape, Shape::Struct(_) | Shape::Variants { .. });
        let find = || is_named.then(|| self.explorer.path(ty)).flatten().unwrap_or_default().into();
        self.paths.entry(&raw const **ty).or_insert_with(find).clone()
    }

    /// The struct that `ty` stands in for, if any.
    pub fn really(&mut self, ty: &Type) -> Option<Type> {
        let tag = kind::really(&self.path(ty))?;
        self.structure(tag)
    }

    pub fn pointee(&mut self, pointer: &Type, cast: Cast) -> Option<Type> {
        match cast.or(kind::behind_handle(&pointer.name)) {
            Some(tag) => self.structure(tag),
            None => self.explorer.pointee(pointer),
        }
    }

    /// Those of a struct's or a variant's `fields` that lead somewhere.
    pub fn ways<'f>(&mut self, of: &Type, fields: &'f [Field], hops: u8) -> Vec<(&'f Field, Cast)> {
        let path = self.path(of);
        // A slice's pointer may dangle, and what it points to has no size of its own.
        let fields = fields.iter().filter(|field| field.name != "data_ptr");
        let fields = fields.map(|field| (field, kind::behind_field(&path, &field.name)));
        fields.filter(|(field, cast)| self.leads(&field.ty, *cast, hops)).collect()
    }

    /// Whether something of interest may be in a `ty`, or at most `hops` pointers from it.
    pub fn leads(&mut self, ty: &Type, cast: Cast, hops: u8) -> bool {
        let key = (&raw const **ty, cast, hops);
        if let Some(&known) = self.leads.get(&key) {
            return known;
        }
        let leads = match &ty.shape {
            _ if Quarry::of(&self.path(ty)).is_some() || self.really(ty).is_some() => true,
            Shape::Pointer if hops > 0 => {
                self.pointee(ty, cast).is_some_and(|to| self.leads(&to, None, hops - 1))
            }
            Shape::Array { item, .. } => self.leads(item, None, hops),
            Shape::Struct(fields) | Shape::Tuple(fields) => !self.ways(ty, fields, hops).is_empty(),
            Shape::Variants { variants, .. } => {
                variants.iter().any(|variant| !self.ways(ty, &variant.fields, hops).is_empty())
            }
            _ => false,
        };
        self.leads.insert(key, leads);
        leads
    }

    fn structure(&mut self, tag: &'static str) -> Option<Type> {
        self.structs.entry(tag).or_insert_with(|| self.explorer.structure(tag)).clone()
    }
}
