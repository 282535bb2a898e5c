//! Statics by name.

use ipcscope_model::printable;
use ipcscope_model::types::Type;

use super::convert::Converter;
use super::outline::Storage;
use super::units::EntryId;
use super::{Error, Types, ends_with_path};

/// A variable with a fixed address.
#[derive(Clone, Debug, PartialEq)]
pub struct Static {
    /// With its modules, or in C with its file. Safe to print.
    pub name: String,
    /// Where it starts.
    pub address: u32,
    /// In bytes.
    pub size: u32,
    /// Its layout.
    pub ty: Type,
}

pub(super) struct Listed {
    pub name: String,
    pub storage: Storage,
    pub id: EntryId,
}

impl Listed {
    fn short_name(&self) -> &str {
        self.name.rsplit("::").next().unwrap_or_default()
    }
}

impl Types {
    /// The static called `name`, which may have some or all of its modules before it.
    pub fn find_static(&self, name: &str) -> Result<Static, Error> {
        let all = self.statics();
        let mut found: Vec<_> = all.iter().filter(|it| ends_with_path(&it.name, name)).collect();
        if found.iter().any(|it| it.name == name) {
            found.retain(|it| it.name == name);
        }
        let stored = |listed: &&'_ Listed| match listed.storage {
            Storage::At(address) => Some((listed.name.clone(), address, listed.id)),
            Storage::Changed => None,
        };
        match &found.iter().filter_map(stored).collect::<Vec<_>>()[..] {
            [(name, address, id)] => {
                let entry = self.units.entry(*id).ok_or(Error::NoTypes)?;
                let ty = Converter::new(self).type_of(&entry)?;
                Ok(Static { name: name.clone(), address: *address, size: ty.size, ty })
            }
            [] if all.is_empty() => Err(Error::NoTypes),
            [] if found.is_empty() => {
                Err(Error::unknown("static", name, all.iter().map(Listed::short_name)))
            }
            [] => Err(Error::Optimised(printable(name))),
            several => Err(Error::ambiguous(name, several.iter().map(|(name, ..)| &**name))),
        }
    }

    /// The shortest name that finds each static, sorted.
    pub fn static_names(&self) -> Vec<&str> {
        let stored = self.statics().iter().filter(|it| it.storage != Storage::Changed);
        let mut stored: Vec<_> = stored.collect();
        stored.sort_by_key(|it| it.short_name());
        let namesakes = stored.chunk_by(|a, b| a.short_name() == b.short_name());
        let mut names = Vec::from_iter(namesakes.flat_map(|namesakes| match namesakes {
            [only] => vec![only.short_name()],
            several => several.iter().map(|it| &*it.name).collect(),
        }));
        names.sort_unstable();
        names.dedup();
        names
    }

    pub(super) fn statics(&self) -> &[Listed] {
        self.statics.get_or_init(|| {
            let mut all = Vec::from_iter(self.units.all().flat_map(|unit| {
                unit.outline().statics.iter().filter_map(move |&(storage, offset)| {
                    let entry = unit.entry(offset)?;
                    // Virtual tables are called `<T as Trait>::{vtable}`.
                    let name = entry.qualified_name().filter(|name| !name.ends_with('}'))?;
                    Some(Listed { name: printable(&name), storage, id: entry.id() })
                })
            }));
            all.sort_by(|a, b| (&a.name, a.storage).cmp(&(&b.name, b.storage)));
            all.dedup_by(|a, b| (&a.name, a.storage) == (&b.name, b.storage));
            all
        })
    }
}
