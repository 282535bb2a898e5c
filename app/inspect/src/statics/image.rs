//! One core's firmware, and the reading of what its statics lead to.

use ipcscope_model::types::{Shape, Type};
use ipcscope_model::{LinkError, Memory};
use ipcscope_symbols::types::{Explorer, Static, Types};
use ipcscope_symbols::{Elf, Error};

use super::contents::Contents;
use super::freertos::Kernel;
use super::kind::{Kind, Quarry};
use super::map::Map;
use super::object::{Fault, Object};
use super::queue::{StaticQueue, without_modules};
use super::search::{Sighting, search};
use super::{embassy, heapless};
use crate::cursors::Link;
use crate::{Reader, Snapshot};

/// The most queues that are read of one image.
const MAX_QUEUES: usize = 1024;

pub struct Image {
    pub elf: Elf,
    core: usize,
}

/// A running target, or else a snapshot's own memory.
pub struct Source<'a> {
    pub snapshot: &'a mut Snapshot,
    pub target: Option<&'a mut dyn Memory>,
    /// Whether a search has needed memory that no dump has.
    pub lacks_memory: bool,
}

pub struct Found {
    pub queues: Vec<StaticQueue>,
    pub links: Vec<Link>,
    /// It follows the file's name.
    pub warning: Option<&'static str>,
}

impl Image {
    /// That of `core`, unless the file has sections for several.
    pub fn all(bytes: &[u8], core: usize) -> Result<Vec<Self>, Error> {
        let cpus = Elf::cpus(bytes)?;
        let cores = cpus.iter().map(|&cpu| cpu.into()).chain(cpus.is_empty().then_some(core));
        cores.map(|core| Ok(Self { elf: Elf::without_agent(bytes, core as u8)?, core })).collect()
    }

    pub fn search(&self, types: &Types, source: &mut Source<'_>) -> Found {
        let mut explorer = Explorer::new(types);
        let (statics, kernel) = (explorer.statics(), Kernel::new(&mut explorer));
        let mut map = Map::new(explorer);
        let (mut sightings, is_cut) =
            self.look(source, |reader| search(&mut map, reader, &statics));
        let is_cut = is_cut || sightings.len() > MAX_QUEUES;
        sightings.truncate(MAX_QUEUES);

        let mut found = Found { queues: Vec::new(), links: Vec::new(), warning: None };
        for sighting in sightings {
            let Sighting { quarry, object, way } = &sighting;
            let Quarry::Queue(kind) = *quarry else {
                let (name, is_rpmsg) = (without_modules(&way.name), *quarry == Quarry::Rpmsg);
                let read = if is_rpmsg { Link::rpmsg } else { Link::icmsg };
                let links = self.look(source, |reader| read(reader, &mut map, object, name));
                found.links.extend(links.into_iter().flatten());
                continue;
            };
            let mut contents = self.contents(source, &kernel, kind, &sighting);
            if let Ok(contents) = &mut contents {
                contents.item = contents.item.take().or_else(|| stored_type(&statics, contents));
                for waiter in contents.waiters.iter_mut().filter(|_| kind != Kind::Freertos) {
                    waiter.name = types.task_name(&self.elf, waiter.address);
                }
            }
            // A pointer that may never have been set promises no queue.
            if contents.is_ok() || !(way.is_unsure && way.is_indirect) {
                let (name, address) = (way.name.clone(), object.address);
                found.queues.push(StaticQueue { name, kind, address, contents });
            }
        }
        let warnings = [
            (
                !types.exist(),
                "has no debug information on types, so no queue can be found among its statics; build with `debug = true`, or with `-g`",
            ),
            (is_cut, "has too many statics that may be queues, so some are left out"),
            (
                source.lacks_memory,
                "leads to memory that is in no dump, so queues or cursors may be missing; dump its statics and its heap too",
            ),
        ];
        let warning = warnings.into_iter().find_map(|(holds, warning)| holds.then_some(warning));
        Found { warning, ..found }
    }

    fn contents(
        &self,
        source: &mut Source<'_>,
        kernel: &Kernel,
        kind: Kind,
        Sighting { object, way, .. }: &Sighting,
    ) -> Result<Contents, Fault> {
        way.fault.clone().map_or(Ok(()), Err)?;
        let read = |reader: &mut Reader| {
            if way.is_unsure && is_blank(reader, object)? {
                let why = "it is all zeros, which it may also be if it has never been used";
                return Err(Fault::Uninitialised(why.into()));
            }
            match kind {
                Kind::Channel => embassy::channel(reader, object),
                Kind::Signal => embassy::signal(reader, object),
                Kind::Pipe => embassy::pipe(reader, object),
                Kind::Deque => heapless::deque(reader, object),
                Kind::Spsc => heapless::spsc(reader, object),
                Kind::Mpmc => heapless::mpmc(reader, object),
                Kind::Freertos => kernel.queue(reader, object),
            }
        };
        if let Some(memory) = source.target.as_deref_mut() {
            let is_sound =
                |reader: &mut Reader| !matches!(read(reader), Err(Fault::Implausible(_)));
            source.snapshot.settle(&mut View::new(memory, self), object.address, is_sound);
        }
        read(&mut Reader::new(&mut &source.snapshot.memory))
    }

    /// Reads once, without waiting for a target to hold still.
    fn look<T>(&self, source: &mut Source<'_>, read: impl FnOnce(&mut Reader) -> T) -> T {
        if let Some(memory) = source.target.as_deref_mut() {
            return source.snapshot.copy(&mut View::new(memory, self), read);
        }
        let mut dump = &source.snapshot.memory;
        let mut view = View::new(&mut dump, self);
        let result = read(&mut Reader::new(&mut view));
        source.lacks_memory |= view.has_failed;
        result
    }
}

fn is_blank(reader: &mut Reader, object: &Object) -> Result<bool, Fault> {
    Ok(reader.bytes(object.address, object.ty.size)?.iter().all(|&byte| byte == 0))
}

/// The type of a FreeRTOS queue's items, if its storage is a static array of them.
fn stored_type(statics: &[Static], contents: &Contents) -> Option<Type> {
    let &(first, _) = contents.items.first()?;
    let storage = statics.iter().find(|it| first.wrapping_sub(it.address) < it.size)?;
    let Shape::Array { item, len } = &storage.ty.shape else { return None };
    (item.size == contents.item_size && *len == Some(contents.capacity)).then(|| item.clone())
}

/// Memory as an image's core sees it. A dump seldom has the constants, so they are the ELF's.
struct View<'a> {
    memory: &'a mut dyn Memory,
    image: &'a Image,
    has_failed: bool,
}

impl<'a> View<'a> {
    fn new(memory: &'a mut dyn Memory, image: &'a Image) -> Self {
        Self { memory, image, has_failed: false }
    }
}

impl Memory for View<'_> {
    fn read(&mut self, _: usize, address: u32, words: &mut [u32]) -> Result<(), LinkError> {
        self.memory.read(self.image.core, address, words).or_else(|error| {
            let bytes = self.image.elf.bytes_at(address, 4 * words.len() as u32);
            self.has_failed |= bytes.is_none();
            let held =
                bytes.ok_or(error)?.as_chunks().0.iter().map(|bytes| u32::from_le_bytes(*bytes));
            words.iter_mut().zip(held).for_each(|(word, held)| *word = held);
            Ok(())
        })
    }

    fn write(&mut self, _: usize, address: u32, _: &[u32]) -> Result<(), LinkError> {
        Err(LinkError { address, source: "a target that is inspected is only read".into() })
    }
}
