//! Finds functions, lines and statics in each core's image.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, anyhow};
use ipcscope_model::control::Names;
use ipcscope_model::printable;
use ipcscope_symbols::Elf;
use ipcscope_symbols::locations::{Location, Locations, Miss};
use ipcscope_symbols::types::{Error, Static, Types};
use ipcscope_values::closest;

use crate::firmware::Firmware;

/// The most names that an error lists.
const MAX_LISTED: usize = 6;

/// What has been read of each image, by the first core that runs it.
#[derive(Default)]
pub struct Images {
    locations: BTreeMap<usize, Locations>,
    types: BTreeMap<usize, Types>,
}

pub fn elf(firmware: &Firmware, core: usize) -> &Elf {
    firmware.elfs().nth(core).expect("each core has an image")
}

fn first_core(firmware: &Firmware, core: usize) -> usize {
    firmware.elfs().position(|other| std::ptr::eq(other, elf(firmware, core))).unwrap_or(core)
}

impl Images {
    fn locations(&mut self, firmware: &Firmware, core: usize) -> &Locations {
        let entry = self.locations.entry(first_core(firmware, core));
        entry.or_insert_with(|| Locations::new(elf(firmware, core)))
    }

    fn types(&mut self, firmware: &Firmware, core: usize) -> &mut Types {
        let entry = self.types.entry(first_core(firmware, core));
        entry.or_insert_with(|| Types::new(elf(firmware, core)))
    }

    pub fn names(&mut self, firmware: &Firmware) -> Names {
        let mut all: [BTreeSet<String>; 3] = Default::default();
        for core in 0..firmware.elfs().count() {
            all[0].extend(self.locations(firmware, core).functions().map(printable));
            all[1].extend(self.locations(firmware, core).files().map(|file| printable(&file)));
            all[2].extend(watchable(self.types(firmware, core)).map(printable));
        }
        let [functions, files, statics] = all.map(Vec::from_iter);
        Names { functions, files, statics }
    }

    /// Where `wanted` is, for each of `cores` whose image has it.
    pub fn locate(
        &mut self,
        firmware: &Firmware,
        cores: &[usize],
        wanted: &str,
    ) -> Result<BTreeMap<usize, Location>> {
        let (mut found, mut missed) = (BTreeMap::new(), Miss::NoFunction);
        for &core in cores {
            match self.locations(firmware, core).find(wanted) {
                Ok(location) => _ = found.insert(core, location),
                Err(miss @ Miss::Ambiguous(_)) => return Err(self.explain(wanted, miss)),
                Err(_) if matches!(missed, Miss::PastTheEnd(_)) => {}
                Err(miss) => missed = miss,
            }
        }
        if found.is_empty() { Err(self.explain(wanted, missed)) } else { Ok(found) }
    }

    fn explain(&self, wanted: &str, miss: Miss) -> anyhow::Error {
        let file = wanted.rsplit_once(':').map_or(wanted, |(file, _)| file);
        let images = self.locations.values();
        let text = match miss {
            Miss::NoFunction => {
                let names = Vec::from_iter(images.flat_map(Locations::functions));
                let advice = suggest(wanted, &names, "::").unwrap_or_else(|| {
                    "it may have been optimised away, which `#[inline(never)]` prevents".into()
                });
                format!("no function called `{wanted}` has code; {advice}")
            }
            Miss::NoFile => {
                let files = Vec::from_iter(images.flat_map(Locations::files));
                let advice = suggest(file, &Vec::from_iter(files.iter().map(|it| &**it)), "/");
                let advice = advice.unwrap_or_else(|| "check that it has `debug = true`".into());
                format!("the firmware has no code from a file called `{file}`; {advice}")
            }
            Miss::PastTheEnd(last) => {
                format!("`{file}` has no code from that line on; its last is on line {last}")
            }
            Miss::Ambiguous(names) => {
                let mut listed = names[..names.len().min(MAX_LISTED)].join(", ");
                let more = names.len().checked_sub(MAX_LISTED + 1);
                listed.extend(more.map(|more| format!(" and {} more", more + 1)));
                format!("`{wanted}` fits several; write more of one of {listed}")
            }
        };
        anyhow!(printable(&text))
    }

    /// The static called `name` in each image that has it, with the first of `cores` that runs it.
    pub fn statics(
        &mut self,
        firmware: &Firmware,
        cores: &[usize],
        name: &str,
    ) -> Result<Vec<(usize, Static)>> {
        let (mut seen, mut found, mut first_error) = (BTreeSet::new(), Vec::new(), None);
        for &core in cores.iter().filter(|&&core| seen.insert(first_core(firmware, core))) {
            match self.types(firmware, core).find_static(name) {
                Ok(it) => found.push((core, it)),
                Err(error) => _ = first_error.get_or_insert(error),
            }
        }
        let Some(error) = first_error.filter(|_| found.is_empty()) else { return Ok(found) };
        let names = Vec::from_iter(self.types.values().flat_map(watchable));
        let lacks_hint = matches!(&error, Error::Unknown { hint, .. } if hint.is_empty());
        let advice = suggest(name, &names, "::").filter(|_| lacks_hint);
        let advice = advice.map(|advice| format!("; {advice}"));
        Err(anyhow!(printable(&format!("{error}{}", advice.unwrap_or_default()))))
    }
}

/// The statics to offer. defmt makes one for each log statement, which has a name but no memory.
fn watchable(types: &Types) -> impl Iterator<Item = &str> {
    types.static_names().into_iter().filter(|name| !name.ends_with("DEFMT_LOG_STATEMENT"))
}

/// Compares `wanted` with as many of the last parts of each name as it has itself.
fn suggest(wanted: &str, names: &[&str], separator: &str) -> Option<String> {
    let parts = wanted.matches(separator).count();
    let ends = names.iter().map(|name| {
        let before = name.rmatch_indices(separator).nth(parts);
        before.map_or(*name, |(at, _)| &name[at + separator.len()..])
    });
    closest(wanted, ends).map(|name| format!("did you mean `{name}`?"))
}
