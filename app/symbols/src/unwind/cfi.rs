//! Leaving one function by its call frame information.

use std::collections::BTreeMap;
use std::ops::Range;

use gimli::{
    BaseAddresses, CfaRule, CieOrFde, DebugFrame, FrameDescriptionEntry, Register, RegisterRule,
    UnwindContext, UnwindSection,
};
use ipcscope_model::stack::End;

use super::Registers;
use super::stack::Stack;
use crate::Elf;
use crate::dwarf::Bytes;

pub(super) struct Cfi {
    section: DebugFrame<Bytes>,
    /// By the address of each function.
    functions: BTreeMap<u32, FrameDescriptionEntry<Bytes>>,
    sp_and_link: (usize, usize),
}

impl Cfi {
    pub fn of(elf: &Elf) -> Self {
        let mut section = DebugFrame::from(elf.debug_frame.clone());
        section.set_address_size(4);
        let (bases, mut functions) = (BaseAddresses::default(), BTreeMap::new());
        let mut entries = section.entries(&bases);
        while let Ok(Some(entry)) = entries.next() {
            if let CieOrFde::Fde(partial) = entry
                && let Ok(function) = partial.parse(DebugFrame::cie_from_offset)
                // The others were discarded by the linker, or are another core's.
                && let Ok(start @ 1..=0xffff_fffe) = u32::try_from(function.initial_address())
            {
                functions.insert(start & !1, function);
            }
        }
        Self { section, functions, sp_and_link: elf.isa().sp_and_link() }
    }

    /// Where the function that holds `address` starts.
    pub fn start(&self, address: u32) -> Option<u32> {
        Some(self.function(address)?.start)
    }

    /// The addresses of that function.
    pub fn function(&self, address: u32) -> Option<Range<u32>> {
        let (&start, function) = self.functions.range(..=address).next_back()?;
        let end = start.saturating_add(function.len().try_into().unwrap_or(u32::MAX));
        (address < end).then_some(start..end)
    }

    /// The registers as the function that is at `address` will leave them, and whether it has
    /// changed stacks, which it says by having a rule for sp.
    pub fn leave(
        &self,
        address: u32,
        registers: &Registers,
        stack: &mut dyn Stack,
    ) -> Result<(Registers, bool), End> {
        let start = self.start(address).ok_or(End::NoUnwindInfo)?;
        let (function, bases) = (&self.functions[&start], BaseAddresses::default());
        let address = function.initial_address() + u64::from(address - start);
        let mut context = UnwindContext::new();
        let row = function.unwind_info_for_address(&self.section, &bases, &mut context, address);
        let row = row.map_err(|_| End::NoUnwindInfo)?;
        let (sp, link) = self.sp_and_link;
        if row.register(Register(link as u16)) == Some(RegisterRule::Undefined) {
            return Err(End::Entry);
        }

        let value = |register: Register| *registers.general.get(usize::from(register.0))?;
        let &CfaRule::RegisterAndOffset { register, offset } = row.cfa() else {
            return Err(End::NoUnwindInfo);
        };
        let base = value(register).ok_or(End::UnknownRegister)?.wrapping_add(offset as u32);
        let mut caller = *registers;
        for (index, known) in (0..).zip(&mut caller.general) {
            *known = match row.register(Register(index)) {
                None | Some(RegisterRule::SameValue) => *known,
                Some(RegisterRule::Offset(at)) => Some(stack.word(base.wrapping_add(at as u32))?),
                Some(RegisterRule::ValOffset(by)) => Some(base.wrapping_add(by as u32)),
                Some(RegisterRule::Register(other)) => value(other),
                Some(_) => None,
            };
        }
        caller.general[sp] = Some(base);
        Ok((caller, row.register(Register(sp as u16)).is_some()))
    }
}
