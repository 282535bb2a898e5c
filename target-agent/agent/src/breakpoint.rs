//! Message breakpoints, which stop a core inside the put or the get of a chosen message.
#![allow(unsafe_code)]

use bytemuck::{Pod, Zeroable};
use ipcscope_wire::setting::{Breakpoint, MAX_BREAKPOINTS, MAX_TESTS, Test};
use ipcscope_wire::tables::Binding;
use ipcscope_wire::vocabulary::{Op, Refusal};

use crate::payload::Read;
use crate::point::Point;
use crate::settings::leading;
use crate::slot::Slot;
use crate::state::State;
use crate::tracer::Tracer;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Breakpoints {
    keys: [u32; MAX_BREAKPOINTS],
    /// As in a [`Breakpoint`], so 0 for one that is clear.
    ops: [u8; MAX_BREAKPOINTS],
    lens: [u8; MAX_BREAKPOINTS],
    tests: [[Test; MAX_TESTS]; MAX_BREAKPOINTS],
}

impl Breakpoints {
    pub(crate) fn clear(&mut self) {
        self.ops = [0; _];
    }

    /// A bit for each that is on the point with `binding`.
    pub(crate) fn on(&self, binding: &Binding) -> u8 {
        let op = match binding.op {
            op if op == Op::Put as u8 => Breakpoint::PUT,
            op if op == Op::Get as u8 => Breakpoint::GET,
            _ => 0,
        };
        bits(|number| self.keys[number] == binding.key && self.ops[number] & op != 0)
    }
}

#[inline(always)]
fn bits(mut is_set: impl FnMut(usize) -> bool) -> u8 {
    (0..MAX_BREAKPOINTS).fold(0, |bits, number| bits | u8::from(is_set(number)) << number)
}

impl Tracer {
    /// Carries out a [`Request::Break`](ipcscope_wire::command::Request::Break).
    #[inline(never)]
    pub(crate) fn set_breakpoint(self, key: u32, body: &[u8]) -> Result<(), Refusal> {
        let (Breakpoint { number, ops, .. }, tests) = leading(body)?;
        let (number, len) = (usize::from(number), tests.len() / size_of::<Test>());
        if number >= MAX_BREAKPOINTS || len > MAX_TESTS {
            return Err(Refusal::TooMany);
        }
        // The old one goes first, so that no message is held against a mixture of the two.
        let old_key = self.change_settings(|settings| {
            settings.breakpoints.ops[number] = 0;
            settings.breakpoints.keys[number]
        });
        self.apply_settings_to(Some(old_key));
        for (index, test) in (0..MAX_TESTS).zip(tests.as_chunks::<{ size_of::<Test>() }>().0) {
            let test = bytemuck::cast(*test);
            self.change_settings(|settings| settings.breakpoints.tests[number][index] = test);
        }
        self.change_settings(|settings| {
            let all = &mut settings.breakpoints;
            (all.keys[number], all.ops[number], all.lens[number]) = (key, ops, len as u8);
        });
        self.apply_settings_to(Some(key));
        Ok(())
    }
}

impl State {
    /// A breakpoint with no tests holds for every event, whether or not its message is shown.
    pub(crate) fn divert_untested(&mut self, slot: &mut Slot) {
        let untested = bits(|number| self.inbox.settings.breakpoints.lens[number] == 0);
        self.divert(slot, slot.told.breakpoints & untested);
    }
}

impl Point {
    /// Has the next event stop the core if any of the `candidates` holds for its message, and says
    /// whether one does.
    #[inline(never)]
    pub(crate) fn test(self, candidates: u8, read: Read<'_>) -> bool {
        let holds = |number: usize, index: usize| {
            let test = self.with(|state, _| {
                let all = &state.inbox.settings.breakpoints;
                (index < all.lens[number].into()).then_some(all.tests[number][index])
            });
            test.is_none_or(|test| {
                let mut bytes = [0; 8];
                let len = read(test.offset.into(), &mut bytes);
                test.holds(bytes.get(..len).unwrap_or_default())
            })
        };
        let revision = self.with(|state, _| state.inbox.settings.revision);
        let hits = bits(|n| candidates >> n & 1 != 0 && (0..MAX_TESTS).all(|i| holds(n, i)));
        self.with(|state, slot| {
            let is_current = state.inbox.settings.revision == revision;
            state.divert(slot, if is_current { hits & slot.told.breakpoints } else { 0 });
        });
        hits != 0
    }
}

/// Does nothing, unless a debugger has a breakpoint here. It finds `number` in the first argument.
#[cfg_attr(feature = "enabled", unsafe(export_name = "_ipcscope_break"))]
#[inline(never)]
pub(crate) extern "C" fn stop(number: u32) {
    // SAFETY: it is only a comment. It keeps the call, its argument and a function of its own.
    unsafe {
        core::arch::asm!("/* break {} */", in(reg) number as usize, options(nostack, preserves_flags))
    }
}
