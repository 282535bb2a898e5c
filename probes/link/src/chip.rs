//! Finds the target description that `--chip` names.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use ipcscope_model::Architecture;
use ipcscope_qemu::Machine;
use probe_rs::config::Registry;
use probe_rs::{CoreType, Target};

use crate::error::cause;
use crate::quirks::Quirks;
use crate::{Error, ProbeOptions, port};

/// The largest of probe-rs's own has under 1 MiB.
const MAX_DESCRIPTION_BYTES: u64 = 16 << 20;

pub(crate) fn find(options: &ProbeOptions) -> Result<Target, Error> {
    let name = options.chip.as_deref().ok_or(Error::NoChip)?;
    let registry = registry(name, options)?;
    let unknown =
        |_| Error::UnknownChip { name: name.to_owned(), near: near_matches(&registry, name) };
    let mut target = registry.get_target_by_name(name).map_err(unknown)?;
    let first = target.default_core();
    match first.core_type {
        CoreType::Riscv if port::address_of(first).is_none() => {
            return Err(Error::OnlyJtag(target.name));
        }
        CoreType::Riscv if options.halt_to_read => return Err(Error::NeedlessHalt(target.name)),
        kind if kind == CoreType::Riscv || kind.is_cortex_m() => {}
        _ => return Err(Error::UnsupportedChip(target.name)),
    }
    Quirks::of(&target).amend(&mut target);
    Ok(target)
}

/// That of a chip which [`find`] has given.
pub(crate) fn architecture(target: &Target) -> Architecture {
    if target.default_core().core_type.is_cortex_m() {
        Architecture::Arm
    } else {
        Architecture::Riscv
    }
}

fn registry(name: &str, options: &ProbeOptions) -> Result<Registry, Error> {
    // Unpacking thousands of chips would only delay an emulated board.
    let mut registry = match Machine::named(name) {
        Some(_) => Registry::new(),
        None => Registry::from_builtin_families(),
    };
    for machine in Machine::ALL {
        let added = registry.add_target_family_from_yaml(machine.description);
        added.expect("an emulated board's description is valid");
    }
    if let Some(path) = &options.chip_description_path {
        let unusable = |error: &dyn std::error::Error| Error::ChipDescription {
            path: path.clone(),
            cause: cause(error),
        };
        let yaml = read_description(path).map_err(|error| unusable(&error))?;
        let added = registry.add_target_family_from_yaml(&yaml);
        added.map_err(|error| unusable(&error))?;
    }
    Ok(registry)
}

fn read_description(path: &Path) -> io::Result<String> {
    let mut yaml = String::new();
    File::open(path)?.take(MAX_DESCRIPTION_BYTES + 1).read_to_string(&mut yaml)?;
    let fits = yaml.len() as u64 <= MAX_DESCRIPTION_BYTES;
    fits.then_some(yaml).ok_or_else(|| io::Error::other("it is larger than 16 MiB"))
}

/// A few chips whose names begin with `name` or nearly so, closest first.
fn near_matches(registry: &Registry, name: &str) -> Vec<String> {
    let name = name.to_ascii_lowercase();
    let length = name.chars().count();
    // Most names end in a package suffix that people leave out.
    let distance = |chip: &str| {
        let start: String = chip.to_ascii_lowercase().chars().take(length).collect();
        strsim::osa_distance(&name, &start)
    };
    let families = registry.families().iter();
    let mut chips: Vec<_> = families
        .flat_map(|family| family.variants())
        .map(|chip| (distance(&chip.name), chip.name.len(), &chip.name))
        .filter(|&(distance, ..)| distance <= length / 3)
        .collect();
    chips.sort();
    chips.truncate(5);
    chips.into_iter().map(|(.., chip)| chip.clone()).collect()
}
