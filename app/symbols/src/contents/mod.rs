//! An image's use of memory, and its symbols.

mod crates;
mod linkage;
mod sharing;

use ipcscope_model::image::{Contents, Evidence, Listing, Section, Size};
use object::{Object, ObjectSymbol, SymbolKind};

use crate::Error;
use crate::elf::{self, Area, Owners, Symbol};
use crates::Origins;
use sharing::Static;

/// A longer name is cut short.
const MAX_NAME: usize = 160;

/// What the images of a system hold.
pub struct Survey {
    images: Vec<Image>,
    most: usize,
}

struct Image {
    /// The first core of its ELF, which a note on it goes to if none of its own is traced.
    first_core: u8,
    contents: Contents,
    statics: Vec<Static>,
}

/// A function or a static, and the section that it is in.
struct Item<'a> {
    symbol: Symbol,
    raw: object::Symbol<'a, 'a>,
    area: &'a Area<'a>,
    /// The file that the symbol table lists it under, if it is private to one.
    listed_under: Option<&'a str>,
}

impl Survey {
    /// Takes each ELF's file name and bytes, in the cores' order, and keeps `most` entries of each
    /// list. They need no agent. An error comes with its file's place in `files`.
    pub fn new(files: &[(String, impl AsRef<[u8]>)], most: usize) -> Result<Self, (usize, Error)> {
        let parsed = files
            .iter()
            .enumerate()
            .map(|(place, (_, bytes))| elf::open(bytes.as_ref()).map_err(|error| (place, error)));
        let parsed: Vec<_> = parsed.collect::<Result<_, _>>()?;
        let (mut images, mut first_core) = (Vec::new(), 0_u8);
        for (place, ((name, _), file)) in files.iter().zip(&parsed).enumerate() {
            let others = parsed.iter().enumerate().filter(|(other, _)| *other != place);
            let links = sharing::Links::of(others.map(|(_, file)| file));
            let (owners, areas, origins) = (Owners::of(file), Area::all(file), Origins::of(file));
            let cpus = cpus(file, &owners);
            for cpu in [None].into_iter().chain(owners.cpus().into_iter().map(Some)) {
                let mut areas: Vec<_> =
                    areas.iter().filter(|area| owners.of_section(area.index) == cpu).collect();
                areas.sort_by_key(|area| area.range.start);
                let items = items(file, &areas);
                let runs_it = |&(_, other): &(_, &u8)| cpu.is_none_or(|cpu| cpu == *other);
                let cores = cpus.iter().enumerate().filter(runs_it);
                let cores: Vec<_> =
                    cores.map(|(index, _)| first_core.saturating_add(index as u8)).collect();
                let statics = sharing::statics(&items, &links, cores.len() > 1);
                let size = areas.iter().map(|area| size(area, area.range.len())).sum();
                let (exported, hidden) = linkage::lists(&items, most);
                let contents = Contents {
                    file: name.clone(),
                    cpu,
                    cores,
                    size,
                    sections: Listing::new(areas.iter().map(|area| section(area)).collect(), most),
                    crates: origins.shares(&items, size, most),
                    shared: sharing::listing(&statics, most),
                    exported,
                    hidden,
                    hooks: if cpu.is_none() { crate::hooks::of(file) } else { Vec::new() },
                };
                images.extend((!areas.is_empty()).then_some(Image {
                    first_core,
                    contents,
                    statics,
                }));
            }
            first_core = first_core.saturating_add(cpus.len() as u8);
        }
        Ok(Self { images, most })
    }

    /// Each image, with the index of the core to note it on.
    pub fn images(&self) -> impl Iterator<Item = (usize, &Contents)> {
        self.images.iter().map(Image::noted)
    }

    /// Learns that several cores, and `core` among them, use a channel or pool known by `key`.
    /// Gives the image whose contents have changed by that, as [`Survey::images`] would.
    pub fn traced(&mut self, core: u8, key: u32) -> Option<(usize, &Contents)> {
        let holds = |image: &Image| image.statics.iter().position(|at| at.range.contains(&key));
        let holders = self.images.iter_mut().filter_map(|image| Some((holds(image)?, image)));
        let (place, image) =
            holders.max_by_key(|(_, image)| image.contents.cores.contains(&core))?;
        image.statics[place].evidence = Some(Evidence::Traced);
        let shared = sharing::listing(&image.statics, self.most);
        let before = std::mem::replace(&mut image.contents.shared, shared);
        (before != image.contents.shared).then(|| image.noted())
    }
}

impl Image {
    fn noted(&self) -> (usize, &Contents) {
        (usize::from(*self.contents.cores.first().unwrap_or(&self.first_core)), &self.contents)
    }
}

/// The `n` of each core that runs `file`, in the order of their indexes.
fn cpus(file: &object::File<'_>, owners: &Owners) -> Vec<u8> {
    let choices = [owners.agents(file).concat(), Vec::from_iter(owners.cpus())];
    choices.into_iter().find(|cpus| !cpus.is_empty()).unwrap_or_else(|| vec![0])
}

/// The functions and statics in `areas`, by section and then by address.
fn items<'a>(file: &'a object::File<'a>, areas: &[&'a Area<'a>]) -> Vec<Item<'a>> {
    let (mut items, mut source) = (Vec::new(), None);
    for raw in file.symbols() {
        if raw.kind() == SymbolKind::File {
            source = raw.name().ok();
        } else if matches!(raw.kind(), SymbolKind::Text | SymbolKind::Data)
            // The compiler's labels for literals.
            && !raw.name().is_ok_and(|name| name.starts_with(".L"))
            && let Some(area) = areas.iter().find(|area| Some(area.index) == raw.section_index())
            && let Some(symbol) = Symbol::of(&raw).filter(|at| area.range.contains(&at.address))
        {
            let listed_under = source.filter(|_| raw.is_local() && !elf::is_hidden(&raw));
            items.push(Item { symbol, raw, area, listed_under });
        }
    }
    items.sort_by_key(|item| (item.area.index.0, item.symbol.address));
    items
}

/// What `bytes` of `area` take.
fn size(area: &Area<'_>, bytes: usize) -> Size {
    let is_loaded = area.load_address.is_some();
    let is_in_ram = area.is_writable || !is_loaded || area.copied_from().is_some();
    let taken = |is_there| if is_there { bytes as u64 } else { 0 };
    Size { flash: taken(is_loaded), ram: taken(is_in_ram) }
}

fn section(area: &Area<'_>) -> Section {
    Section {
        name: bounded(area.name),
        address: area.range.start,
        load_address: area.copied_from(),
        size: size(area, area.range.len()),
    }
}

fn bounded(name: &str) -> String {
    let kept = &name[..name.floor_char_boundary(MAX_NAME)];
    if kept == name { name.into() } else { format!("{kept}…") }
}
