//! What the ELF files say: the agent, the debug information, where the rings are, and shims' hooks.

use std::ops::Range;
use std::path::PathBuf;

use ipcscope_link::Chip;
use ipcscope_model::image::{Hooks, Standing};
use ipcscope_model::{counted, grouped};
use ipcscope_symbols::types::Types;
use ipcscope_symbols::{Elf, hooks};

use super::checkup::{Checkup, Level};
use crate::firmware::Firmware;
use crate::output::file_name;

/// How the names of chips begin whose first core is a Cortex-M7, which has a data cache.
const WITH_CACHE: [&str; 7] =
    ["STM32H7", "STM32F7", "MIMXRT1", "ATSAME7", "ATSAMS7", "ATSAMV7", "S32K3"];

/// Gives the firmware, if it can be traced at all.
pub fn check(checkup: &mut Checkup, paths: &[PathBuf], chip: Option<&Chip>) -> Option<Firmware> {
    if paths.is_empty() {
        checkup.add(Level::Note, "firmware", "pass its ELF files to check them");
        return None;
    }
    let firmware = checkup.attempt("firmware", Firmware::open(paths))?;
    let mut earlier: Vec<(String, Range<u32>)> = Vec::new();
    for (path, first_core, elf) in firmware.agents() {
        let name = file_name(path);
        let mut say = |level, message: String| checkup.add(level, &name, message);
        say(Level::Ok, agent(elf));
        let (level, message) = debug_information(elf);
        say(level, message.into());
        let (level, message) = placement(elf, chip, first_core);
        say(level, message);
        for Hooks { standing, message } in hooks::check(elf) {
            let level = match standing {
                Standing::Live => Level::Ok,
                Standing::Absent => Level::Note,
                Standing::Silent => Level::Warning,
            };
            say(level, message);
        }
        let memory = memory(elf);
        if let Some((other, _)) =
            earlier.iter().find(|(_, at)| at.start < memory.end && memory.start < at.end)
        {
            let advice = "unless each core has its own RAM there, link them apart";
            say(Level::Warning, format!("its agent lies where that of {other} does; {advice}"));
        }
        earlier.push((name, memory));
    }
    for name in firmware.untraced() {
        checkup.add(Level::Warning, &name, "has no ipcscope agent, so its core is not traced");
    }
    if let Some(chip) = chip {
        checkup.attempt("firmware", chip.check_fit(&firmware.images()));
    }
    Some(firmware)
}

fn memory(elf: &Elf) -> Range<u32> {
    let cores = elf.layout.cores;
    elf.agent..elf.agent + cores.offset + cores.len * cores.stride
}

fn agent(elf: &Elf) -> String {
    let layout = &elf.layout;
    format!(
        "an agent of wire version {} for {}, each with a ring of {} bytes, {} and {}",
        layout.version,
        counted(layout.cores.len.into(), "core"),
        grouped(layout.ring.len.into()),
        counted(layout.points.len.into(), "point"),
        counted(layout.objects.len.into(), "object"),
    )
}

/// Libraries bring debug information of their own, so `main` speaks for the firmware's code.
fn debug_information(elf: &Elf) -> (Level, &'static str) {
    let has_line = |address: u32| elf.frames(address).iter().any(|frame| frame.place.line != 0);
    let has_lines = match elf.symbol("main") {
        Some(main) => has_line(main.address),
        None => elf.symbols().iter().any(|it| it.is_function && has_line(it.address)),
    };
    match (has_lines, Types::new(elf).exist()) {
        (true, true) => (Level::Ok, "has source lines and types"),
        (true, false) => (
            Level::Warning,
            "has source lines but no types, so payloads are shown as bytes; build with `debug = true`, or with `-g`",
        ),
        (false, _) => (
            Level::Warning,
            "has no debug information for backtraces and typed payloads; build with `debug = true`, or with `-g`, which costs no flash",
        ),
    }
}

fn placement(elf: &Elf, chip: Option<&Chip>, first_core: usize) -> (Level, String) {
    let (memory, section) = (memory(elf), elf.section_at(elf.agent).unwrap_or_default());
    let place = format!(
        "the agent's {} bytes are at {:#010x} in {section}",
        grouped(memory.len() as u64),
        memory.start
    );
    let has_cache = |chip: &Chip| WITH_CACHE.iter().any(|family| chip.name().starts_with(family));
    match chip {
        Some(chip) if !chip.has_ram_at(memory.start, memory.len() as u32) => {
            let ram = Vec::from_iter(chip.ram().iter().map(|ram| format!("{ram:#010x?}")));
            let (name, ram) = (chip.name(), ram.join(", "));
            let advice = "check --chip, or link it there";
            (Level::Error, format!("{place}, outside the RAM of {name}, which is {ram}; {advice}"))
        }
        Some(chip) if first_core == 0 && has_cache(chip) && is_cacheable(memory.start) => {
            let advice = "if that is on, an MPU region must make them non-cacheable normal memory";
            (Level::Note, format!("{place}, which the data cache covers; {advice}"))
        }
        _ if [".bss", ".data"].contains(&&*section) => {
            let advice = "a NOLOAD section would keep the trace that led to a reset";
            (Level::Note, format!("{place}, which start-up clears; {advice}"))
        }
        _ => (Level::Ok, place),
    }
}

/// By Cortex-M's default memory map, less the addresses at which chips have their TCMs.
pub fn is_cacheable(address: u32) -> bool {
    matches!(address, 0x0008_0000..0x2000_0000 | 0x2008_0000..0x4000_0000 | 0x6000_0000..0xA000_0000)
}
