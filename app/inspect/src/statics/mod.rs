//! The queues and links among a firmware's statics, found by their types.

mod contents;
mod embassy;
mod freertos;
mod heapless;
mod image;
mod kind;
pub(crate) mod map;
pub(crate) mod object;
mod queue;
mod search;

use ipcscope_model::types::Type;
use ipcscope_model::{Memory, printable};
use ipcscope_symbols::types::Types;

pub use self::contents::Waiter;
use self::image::{Image, Source};
pub use self::queue::{State, StaticQueue};
use crate::Snapshot;

/// Why a type cannot be given to a queue.
#[derive(Debug, thiserror::Error)]
pub enum TypeError {
    /// No queue has the name.
    #[error("no static queue is called `{0}`; leave out --type to see their names")]
    NoQueue(String),
    /// The ELF has no such type.
    #[error(transparent)]
    NoType(#[from] ipcscope_symbols::types::Error),
    /// It has another size than the queue's items.
    #[error("`{0}` has {size} bytes, and an item of `{1}` has {2}; give the type that is sent", size = .0.size)]
    Size(Type, String, u32),
}

impl Snapshot {
    /// Adds the queues among the statics of `elfs`, and the rings that their links use. It reads
    /// `target`, or else its own memory, and gives sentences on what it could not search.
    ///
    /// `elfs` are files with their names, in the order of their cores. `types` name a queue, and
    /// the type of its items.
    pub fn add_statics(
        &mut self,
        mut target: Option<&mut dyn Memory>,
        elfs: &[(&str, &[u8])],
        types: &[(String, String)],
    ) -> Result<Vec<String>, TypeError> {
        self.statics.clear();
        self.has_firmware = !elfs.is_empty();
        let (mut warnings, mut links, mut origins) = (Vec::new(), Vec::new(), Vec::new());
        let mut all_types = Vec::new();
        for (index, &(name, bytes)) in elfs.iter().enumerate() {
            let name = printable(name);
            let images = Image::all(bytes, index).unwrap_or_else(|error| {
                warnings.push(format!("{name} is not searched for queues: {error}"));
                Vec::new()
            });
            for image in images {
                let (types, target) =
                    (Types::new(&image.elf), target.as_deref_mut().map(|it| it as _));
                let mut source = Source { snapshot: self, target, lacks_memory: false };
                let found = image.search(&types, &mut source);
                warnings.extend(found.warning.map(|warning| format!("{name} {warning}")));
                links.extend(found.links);
                for queue in found.queues {
                    // What the cores share is in each one's image.
                    if !self.statics.iter().any(|known| known.is(&queue)) {
                        self.statics.push(queue);
                        origins.push(all_types.len());
                    }
                }
                all_types.push(types);
            }
        }
        warnings.dedup();
        self.add_links(links);
        queue::shorten_names(&mut self.statics);
        for (name, ty) in types {
            let index = self.statics.iter().position(|queue| queue.name == *name);
            let index = index.ok_or_else(|| TypeError::NoQueue(printable(name)))?;
            self.statics[index].retype(all_types[origins[index]].named(ty)?)?;
        }
        self.statics.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(warnings)
    }
}
