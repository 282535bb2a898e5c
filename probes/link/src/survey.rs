//! What can be told of probes and of a chip without connecting.

use std::ops::Range;

use probe_rs::Target;
use probe_rs::config::MemoryRegion;
use probe_rs::probe::list::{Accessibility, Lister};

use crate::image::Images;
use crate::map::MemoryMap;
use crate::{Error, Machine, ProbeOptions, chip, probe};

/// Each USB probe that is plugged in, or why the user may not open it.
pub fn probes() -> Vec<Result<String, Error>> {
    let probes = Lister::new().list_all_with_access();
    let label = |item: &probe_rs::probe::list::ProbeListItem| match item.accessibility {
        Accessibility::Accessible => Ok(probe::label(item)),
        Accessibility::PermissionDenied => Err(Error::ProbeNotPermitted(probe::label(item))),
    };
    probes.iter().map(label).collect()
}

/// A chip as probe-rs describes it.
#[derive(Debug)]
pub struct Chip(Target);

impl Chip {
    /// The one that `options` name.
    pub fn find(options: &ProbeOptions) -> Result<Self, Error> {
        chip::find(options).map(Self)
    }

    /// Its full name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The names of the cores that probe-rs knows of.
    pub fn cores(&self) -> Vec<&str> {
        self.0.cores.iter().map(|core| &*core.name).collect()
    }

    /// Whether it is an emulated board.
    pub fn is_emulated(&self) -> bool {
        Machine::named(self.name()).is_some()
    }

    /// Its regions of RAM.
    pub fn ram(&self) -> Vec<Range<u64>> {
        let regions = self.0.memory_map.iter().filter(|region| region.is_ram());
        regions.map(MemoryRegion::address_range).collect()
    }

    /// The same, but for those that show another's memory again.
    pub fn ram_without_aliases(&self) -> Vec<Range<u64>> {
        let regions = self.0.memory_map.iter().filter_map(MemoryRegion::as_ram_region);
        regions.filter(|ram| !ram.is_alias).map(|ram| ram.range.clone()).collect()
    }

    /// Whether a link would write to all of `bytes` from `address`.
    pub fn has_ram_at(&self, address: u32, bytes: u32) -> bool {
        MemoryMap::new(&self.0).check_write(address, bytes as usize / 4).is_ok()
    }

    /// Fails unless `elfs` can be loaded into it together.
    pub fn check_fit(&self, elfs: &[&[u8]]) -> Result<(), Error> {
        Images::new(&self.0, elfs).map(drop)
    }
}
