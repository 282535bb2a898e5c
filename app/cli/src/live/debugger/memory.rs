//! The memory window. The link decides what may be read, so no device is ever touched.

use anyhow::{Context, Result};
use ipcscope_link::Link;
use ipcscope_model::Memory;
use ipcscope_model::control::MemoryWindow;

use super::images::Images;
use crate::firmware::Firmware;
use crate::live::probe::Probe;

const BYTES: u32 = 256;

/// A window on `at`, an address or a static, as the first of `cores` that has it sees it.
pub fn window(
    at: &str,
    cores: &[usize],
    images: &mut Images,
    firmware: &Firmware,
) -> Result<MemoryWindow> {
    let (core, focus) = if at.starts_with(|first: char| first.is_ascii_digit()) {
        let digits = at.trim_start_matches("0x").replace('_', "");
        let address = u32::from_str_radix(&digits, 16).ok();
        (cores[0], address.context("write an address as up to 8 hex digits, such as 0x2000_0100")?)
    } else {
        let (core, found) = images.statics(firmware, cores, at)?.swap_remove(0);
        (core, found.address)
    };
    let address = (focus & !0xF).min(BYTES.wrapping_neg());
    Ok(MemoryWindow { core, address, focus, bytes: Vec::new() })
}

/// `id` is its core's number on the chip.
pub fn read(window: &mut MemoryWindow, id: usize, probe: &Probe) {
    let start = window.address;
    window.bytes = probe.with(move |link| read_parts(link, id, start, BYTES));
}

/// What cannot be read whole is read in halves, down to single words.
fn read_parts(link: &mut Link, core: usize, start: u32, len: u32) -> Vec<Option<u8>> {
    match link.read_bytes(core, start, len) {
        Ok(bytes) => bytes.into_iter().map(Some).collect(),
        Err(_) if len == 4 => vec![None; 4],
        Err(_) => [start, start + len / 2].map(|at| read_parts(link, core, at, len / 2)).concat(),
    }
}
