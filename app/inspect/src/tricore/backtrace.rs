//! From saved contexts to the calls, interrupts and traps that saved them.

use serde::{Deserialize, Serialize};

use super::Registers;
use super::contexts::{Context, address_of};
use super::cpu::Cpu;
use super::layout::PcxiLayout;
use super::trap::{Trap, class_at};

/// Why the CPU left a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// It has not.
    Running,
    Calling,
    /// By an interrupt, or by a trap that is not the one described.
    Interrupted,
    Trapped,
}

/// One function of a backtrace.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    /// Where it would go on.
    pub address: u32,
    pub role: Role,
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// Whether it was inlined into the next, which has the same address.
    pub inlined: bool,
}

/// What the registers were while one function ran.
#[derive(Clone, Copy)]
struct Activation {
    pc: Option<u32>,
    psw: Option<u32>,
    return_address: Option<u32>,
    d15: Option<u32>,
}

/// The function that a trap or an interrupt entered.
#[derive(Clone, Copy)]
pub struct Handler {
    pub pc: Option<u32>,
    /// The TIN, unless the handler has changed it.
    pub d15: Option<u32>,
    /// Whether it has called another since.
    pub has_called: bool,
}

/// A backtrace that has no names yet.
#[derive(Default)]
pub struct Walk {
    stops: Vec<(u32, Role)>,
    /// The innermost.
    pub handler: Option<Handler>,
}

impl Walk {
    pub fn new(
        cpu: &Cpu<'_>,
        registers: &Registers,
        chain: &[Context],
        layout: PcxiLayout,
    ) -> Self {
        let get = |name| registers.get(name);
        let mut current = Activation {
            pc: get("PC"),
            psw: get("PSW"),
            return_address: get("A11"),
            d15: get("D15"),
        };
        let mut walk = Self::default();
        walk.stops.extend(current.pc.map(|pc| (pc, Role::Running)));
        let mut is_handler = current.psw.map_or_else(|| seems_handler(cpu, registers), is_handlers);
        let (mut link, mut contexts, mut has_called) =
            (get("PCXI"), chain.iter().peekable(), false);
        // With no context to return to, A11 is left over from before.
        while link.is_none_or(|link| address_of(link) != 0) {
            let mut addresses = Vec::from_iter(current.return_address);
            // A lower context has its function's return address again.
            while let Some(lower) = contexts.next_if(|it| !layout.is_upper(it.link)) {
                addresses.push(lower.words[1]);
            }
            addresses.dedup();
            let last = addresses.last().copied();
            walk.stops.extend(addresses.iter().map(|&address| (address, Role::Calling)));
            if is_handler {
                if let Some(stop) = walk.stops.last_mut().filter(|_| last.is_some()) {
                    stop.1 = Role::Interrupted;
                }
                walk.handler.get_or_insert(Handler {
                    pc: current.pc,
                    d15: current.d15,
                    has_called,
                });
            }
            let Some(&Context { words, .. }) = contexts.next() else { break };
            let [psw, return_address, d15] = [1, 3, 15].map(|word| Some(words[word]));
            current = Activation { pc: last, psw, return_address, d15 };
            (link, is_handler, has_called) = (Some(words[0]), is_handlers(words[1]), true);
        }
        walk
    }

    /// With `trap`, the innermost handler is taken to be that trap's.
    pub fn frames(&self, cpu: &Cpu<'_>, mut trap: Option<&Trap>) -> Vec<Frame> {
        let mut frames = Vec::new();
        for &(address, role) in &self.stops {
            let trap = trap.take_if(|_| role == Role::Interrupted);
            let is_past = trap.map_or(role == Role::Calling, Trap::returns_past_cause);
            let role = trap.map_or(role, |_| Role::Trapped);
            let bare =
                Frame { address, role, function: None, file: None, line: None, inlined: false };
            let found = cpu.frames(address.wrapping_sub(is_past.into()));
            frames.extend(found.is_empty().then(|| bare.clone()));
            frames.extend(found.iter().enumerate().map(
                |(index, ipcscope_symbols::Frame { place, .. })| Frame {
                    function: place.function.clone(),
                    file: (place.line != 0).then(|| place.file.clone()),
                    line: (place.line != 0).then_some(place.line),
                    inlined: index + 1 < found.len(),
                    ..bare
                },
            ));
        }
        frames
    }
}

/// Entering a handler selects the interrupt stack and clears the call depth counter.
fn is_handlers(psw: u32) -> bool {
    const INTERRUPT_STACK: u32 = 1 << 9;
    const CALL_DEPTH: u32 = 0x7f;
    psw & (INTERRUPT_STACK | CALL_DEPTH) == INTERRUPT_STACK
}

/// Whether registers without a PSW are a handler's. Those that a handler logs have no PC.
fn seems_handler(cpu: &Cpu<'_>, registers: &Registers) -> bool {
    let Some(pc) = registers.get("PC") else { return true };
    registers.get("BTV").is_some_and(|btv| class_at(pc, btv).is_some())
        || registers.get("A11").and_then(|address| cpu.follows_call(address)) == Some(false)
}
