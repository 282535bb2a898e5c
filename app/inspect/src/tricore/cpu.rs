//! One CPU's view of the dumps and of its program.

use std::iter::once;

use ipcscope_symbols::{Elf, Frame};

use super::contexts::address_of;
use super::{Error, Request};
use crate::{Dump, Reader};

/// The segment of each CPU's scratchpads, as the other CPUs see them.
const SEGMENTS: [u32; 6] = [7, 6, 5, 4, 3, 1];
const LOCAL_DATA: u32 = 0xd000_0000;
const LOCAL_CODE: u32 = 0xc000_0000;
/// The data scratchpad is in the first MiB of a CPU's segment, and the program's in the second.
const MIB: u32 = 1 << 20;

pub struct Cpu<'a> {
    /// With how it is known.
    pub number: Option<(u8, &'static str)>,
    memory: &'a Dump,
    elf: Option<Elf>,
}

impl<'a> Cpu<'a> {
    /// `elfs` has one file for all CPUs, or one for each in their order.
    pub fn new(request: &Request, memory: &'a Dump, elfs: &[(&str, &[u8])]) -> Result<Self, Error> {
        let number = number(request);
        let file = match (elfs, number) {
            ([], _) => None,
            ([only], _) => Some(only),
            (_, Some((cpu, _))) => Some(elfs.get(usize::from(cpu)).ok_or(Error::NoImage(cpu))?),
            (_, None) => return Err(Error::WhichCpu),
        };
        let open = |&(name, bytes): &(&str, &[u8])| {
            let unusable = |error| Error::Elf(name.into(), error);
            let cpus = Elf::cpus(bytes).map_err(unusable)?;
            let cpu = match number {
                Some((cpu, _)) => cpu,
                None if cpus.len() > 1 => return Err(Error::WhichCpu),
                None => cpus.first().copied().unwrap_or(0),
            };
            let elf = Elf::without_agent(bytes, cpu).map_err(unusable)?;
            if elf.is_tricore() { Ok(elf) } else { Err(Error::NotTricore(name.into())) }
        };
        Ok(Self { number, memory, elf: file.map(open).transpose()? })
    }

    pub fn has_program(&self) -> bool {
        self.elf.is_some()
    }

    pub fn context(&self, address: u32) -> Option<[u32; 16]> {
        let mut memory = self.memory;
        let bytes =
            self.aliases(address).find_map(|at| Reader::new(&mut memory).bytes(at, 64).ok())?;
        Some(std::array::from_fn(|index| crate::reader::u32_at(&bytes, 4 * index)))
    }

    /// Whether `address` is in a section that the linker set aside for contexts.
    pub fn is_in_pool(&self, address: u32) -> bool {
        let mut sections = self.aliases(address).filter_map(|at| self.elf.as_ref()?.section_at(at));
        sections.any(|name| name.to_ascii_lowercase().contains("csa"))
    }

    /// The functions that are running at `address`, innermost first.
    pub fn frames(&self, address: u32) -> Vec<Frame> {
        let mut each = self.aliases(address).filter_map(|at| Some(self.elf.as_ref()?.frames(at)));
        each.find(|frames| !frames.is_empty()).unwrap_or_default()
    }

    /// Whether the instruction before `address` is a call. `None` if the code is not known.
    pub fn follows_call(&self, address: u32) -> Option<bool> {
        let before = |len| {
            let mut aliases = self.aliases(address.checked_sub(len)?);
            aliases.find_map(|at| self.elf.as_ref()?.bytes_at(at, len))
        };
        // CALL and CALLI in 16 bits; CALL, CALLA and CALLI in 32; and the jumps that link.
        let is_short = matches!(before(2)?, [0x5c, _] | [0xdc, 0x10..=0x1f]);
        Some(is_short || matches!(before(4), Some([0x6d | 0xed | 0x2d | 0x5d | 0xdd, ..])))
    }

    /// `address`, and then any other that reaches the same memory.
    fn aliases(&self, address: u32) -> impl Iterator<Item = u32> + use<> {
        // Segments 8 and 9 are the cached views of 10 and 11.
        let cached = matches!(address >> 28, 8..=11).then_some(address ^ 2 << 28);
        let scratchpad = self.number.and_then(|(cpu, _)| {
            let global = SEGMENTS.get(usize::from(cpu))? << 28;
            let pairs = [(LOCAL_DATA, global), (LOCAL_CODE, global + MIB)];
            let mut both_ways = pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
            let (from, to) = both_ways.find(|(from, _)| address.wrapping_sub(*from) < MIB)?;
            Some(address - from + to)
        });
        once(address).chain(cached).chain(scratchpad)
    }
}

fn number(request: &Request) -> Option<(u8, &'static str)> {
    let register = |name| request.registers.get(name);
    // The sixth CPU's CORE_ID is 6.
    let by_id = register("CORE_ID").map(|id| ((id & 7).min(5) as u8, "CORE_ID"));
    let by_contexts = ["PCXI", "FCX", "LCX"].into_iter().filter_map(register).find_map(|link| {
        let cpu = SEGMENTS.iter().position(|&segment| segment == address_of(link) >> 28)?;
        Some((cpu as u8, "the scratchpad that holds its contexts"))
    });
    request.cpu.map(|cpu| (cpu, "--cpu")).or(by_id).or(by_contexts)
}
