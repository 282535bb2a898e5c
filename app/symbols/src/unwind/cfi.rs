//! Leaving one function by its call frame information.

use std::collections::BTreeMap;
use std::ops::Range;

use gimli::{
    BaseAddresses, CfaRule, CieOrFde, DebugFrame, EhFrame, FrameDescriptionEntry, Register,
    RegisterRule, Section, SectionId, UnwindContext, UnwindSection,
};
use ipcscope_model::stack::End;
use object::{Object, ObjectSection};

use super::Registers;
use super::stack::Stack;
use crate::Elf;
use crate::dwarf::{self, Bytes};

pub(super) struct Cfi {
    debug_frame: DebugFrame<Bytes>,
    /// Where Rust puts it for RISC-V.
    eh_frame: EhFrame<Bytes>,
    bases: BaseAddresses,
    /// By the address of each function.
    functions: BTreeMap<u32, (SectionId, FrameDescriptionEntry<Bytes>)>,
    sp_and_link: (usize, usize),
}

impl Cfi {
    pub fn of(elf: &Elf) -> Self {
        let file = elf.file();
        let mut debug_frame = DebugFrame::from(elf.debug_frame.clone());
        let mut eh_frame = EhFrame::from(dwarf::section(&file, SectionId::EhFrame));
        debug_frame.set_address_size(4);
        eh_frame.set_address_size(4);
        let base = file.section_by_name(SectionId::EhFrame.name()).map_or(0, |it| it.address());
        let bases = BaseAddresses::default().set_eh_frame(base);
        let functions =
            described(&eh_frame, &bases).chain(described(&debug_frame, &bases)).collect();
        Self { debug_frame, eh_frame, bases, functions, sp_and_link: elf.isa().sp_and_link() }
    }

    /// Where the function that holds `address` starts.
    pub fn start(&self, address: u32) -> Option<u32> {
        Some(self.function(address)?.start)
    }

    /// The addresses of that function.
    pub fn function(&self, address: u32) -> Option<Range<u32>> {
        let (&start, (_, function)) = self.functions.range(..=address).next_back()?;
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
        let ((section, function), bases) = (&self.functions[&start], &self.bases);
        let address = function.initial_address() + u64::from(address - start);
        let context = &mut UnwindContext::new();
        let row = match section {
            SectionId::EhFrame => {
                function.unwind_info_for_address(&self.eh_frame, bases, context, address)
            }
            _ => function.unwind_info_for_address(&self.debug_frame, bases, context, address),
        };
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

/// Each function in `section`, by its address.
fn described<'a, S: UnwindSection<Bytes> + Section<Bytes>>(
    section: &S,
    bases: &'a BaseAddresses,
) -> impl Iterator<Item = (u32, (SectionId, FrameDescriptionEntry<Bytes>))> + use<'a, S> {
    let mut entries = section.entries(bases);
    std::iter::from_fn(move || entries.next().ok()?).filter_map(|entry| {
        let CieOrFde::Fde(partial) = entry else { return None };
        let function = partial.parse(S::cie_from_offset).ok()?;
        // The others were discarded by the linker, or are another core's.
        let start @ 1..=0xffff_fffe = u32::try_from(function.initial_address()).ok()? else {
            return None;
        };
        Some((start & !1, (S::id(), function)))
    })
}
