//! A TriCore CPU's trap, backtrace and free contexts, from dumps and its registers.

mod backtrace;
mod contexts;
mod cpu;
mod layout;
mod registers;
mod text;
mod trap;

use ipcscope_model::RunState;
use serde::{Deserialize, Serialize};

use self::backtrace::{Frame, Role, Walk};
use self::contexts::{End, List, address_of};
use self::cpu::Cpu;
use self::layout::Choice;
pub use self::layout::PcxiLayout;
pub use self::registers::Registers;
use self::trap::{Trap, class_at};
use crate::{Core, Snapshot};

/// What the user knows of the CPU.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Any of them may be missing.
    pub registers: Registers,
    /// From 0 to 7.
    pub class: Option<u8>,
    /// In place of D15.
    pub tin: Option<u32>,
    /// In place of CORE_ID.
    pub cpu: Option<u8>,
    /// In place of what the links suggest.
    pub layout: Option<PcxiLayout>,
}

/// Why a request cannot be answered.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Text has none.
    #[error("it names no register that is of use; write lines such as `PCXI 0x00170e32`")]
    NoRegisters,
    /// Text has two values of one.
    #[error("it gives {0} as both {1:#010x} and {2:#010x}; keep the registers of one CPU")]
    Twice(&'static str, u32, u32),
    /// The names depend on the CPU.
    #[error(
        "the CPUs have different code, and nothing says which this is; pass --cpu, or give CORE_ID"
    )]
    WhichCpu,
    /// There are too few ELF files.
    #[error("no ELF is CPU{0}'s; pass that one alone, or one for each CPU in their order")]
    NoImage(u8),
    /// An ELF file is for another processor.
    #[error("{0} is not built for TriCore; pass the program that this CPU ran")]
    NotTricore(String),
    /// An ELF file cannot be read.
    #[error("cannot use {0}: {1}")]
    Elf(String, ipcscope_symbols::Error),
}

/// What became of one CPU. It is part of a snapshot, and of `inspect`'s JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    cpu: Option<u8>,
    cpu_from: Option<String>,
    trap: Option<Trap>,
    pcxi: Option<Choice>,
    backtrace: Vec<Frame>,
    used: Option<Used>,
    free: Option<Free>,
    /// What is broken.
    problems: Vec<String>,
    /// What is unknown, or may mislead.
    notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Used {
    contexts: Vec<Saved>,
    end: End,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Saved {
    address: u32,
    upper: bool,
    priority: u8,
    words: [u32; 16],
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Free {
    count: usize,
    /// How many come before the one that LCX marks, if that one is free.
    before_limit: Option<usize>,
    end: End,
}

impl Snapshot {
    /// Adds a TriCore CPU, whose contexts are in its memory. `elfs` are files with their names:
    /// one for all CPUs, or one for each.
    pub fn add_tricore(&mut self, request: &Request, elfs: &[(&str, &[u8])]) -> Result<(), Error> {
        let report = Report::new(request, &Cpu::new(request, &self.memory, elfs)?);
        let registers = request.registers.all().map(|(name, value)| (name.into(), value)).collect();
        self.cores.push(Core { name: report.cpu_name(), state: RunState::Halted, registers });
        self.tricore = Some(report);
        if self.origin.is_empty() {
            self.origin = "the registers alone".into();
        }
        Ok(())
    }
}

impl Report {
    fn new(request: &Request, cpu: &Cpu<'_>) -> Self {
        let register = |name| request.registers.get(name);
        let chain = List::in_use(cpu, register("PCXI").unwrap_or(0));
        let free = register("FCX").map(|fcx| List::free(cpu, fcx, &chain));
        let links = Vec::from_iter(chain.contexts.iter().map(|context| context.link));
        let choice = Choice::new(request.layout, &links);
        let layout = choice.layout;
        let walk = Walk::new(cpu, &request.registers, &chain.contexts, layout);
        let trap = trap(request, &walk);

        let saved = chain.contexts.iter().map(|context| Saved {
            address: context.address(),
            upper: layout.is_upper(context.link),
            priority: layout.priority(context.link),
            words: context.words,
        });
        let limit = register("LCX").map(address_of);
        let mut report = Self {
            cpu: cpu.number.map(|(number, _)| number),
            cpu_from: cpu.number.map(|(_, from)| from.into()),
            backtrace: walk.frames(cpu, trap.as_ref()),
            trap,
            pcxi: (!links.is_empty()).then_some(choice),
            used: register("PCXI").map(|_| Used { contexts: saved.collect(), end: chain.end }),
            free: free.as_ref().map(|List { contexts, end }| Free {
                count: contexts.len(),
                before_limit: contexts.iter().position(|it| Some(it.address()) == limit),
                end: *end,
            }),
            problems: Vec::from_iter(chain.problem("PCXI")),
            notes: Vec::new(),
        };
        report.problems.extend(free.and_then(|free| free.problem("FCX")));
        let evident = Choice::new(None, &links);
        if links.iter().any(|&link| layout.rules_out(link))
            || !evident.guessed && evident.layout != layout
        {
            let name = layout.name();
            report.problems.push(format!("Some links do not fit the {name} layout, so the backtrace may be wrong. Check --pcxi-layout."));
        }
        report.notes = report.caveats(request, cpu);
        report
    }

    fn caveats(&self, request: &Request, cpu: &Cpu<'_>) -> Vec<String> {
        let lacks = |name| request.registers.get(name).is_none();
        let has = |role| self.backtrace.iter().any(|frame| frame.role == role);
        let is_nameless =
            self.backtrace.iter().any(|it| it.function.is_none() && it.line.is_none());
        let is_outside = matches!(self.used, Some(Used { end: End::OutsideDump(_), .. }));
        let is_past_limit = self
            .free
            .as_ref()
            .is_some_and(|it| it.end == End::Complete && it.before_limit.is_none());
        let notes = [
            (
                lacks("PCXI"),
                "Give PCXI, and a dump of the context save areas, for a whole backtrace.",
            ),
            (
                !lacks("PCXI") && lacks("A11"),
                "Give A11 too: the innermost return address is in no context.",
            ),
            (lacks("FCX"), "Give FCX and LCX to count the free contexts."),
            (
                is_past_limit && !lacks("LCX"),
                "The context that LCX marks is not free, so no FCD trap will warn before the rest run out.",
            ),
            (
                is_outside && self.cpu.is_none(),
                "With --cpu, a dump of a scratchpad at its global address also serves its local one.",
            ),
            (
                self.trap.is_none() && has(Role::Interrupted),
                "If a trap led here, pass --trap-class: only the vector that ran tells the class.",
            ),
            (
                self.trap.is_some() && !lacks("PCXI") && !has(Role::Trapped),
                "No frame is known to be the one that trapped. That needs PSW, A11 and an unbroken chain.",
            ),
            (is_nameless && !cpu.has_program(), "Pass --elf for names and lines."),
            (
                is_nameless && cpu.has_program(),
                "A frame without a name is in none of this CPU's functions. Check the ELF and the CPU; or else a context is damaged.",
            ),
        ];
        let notes = notes.into_iter().filter_map(|(holds, note)| holds.then_some(note));
        self.trap.as_ref().and_then(Trap::caveat).into_iter().chain(notes).map(Into::into).collect()
    }
}

fn trap(request: &Request, walk: &Walk) -> Option<Trap> {
    let register = |name| request.registers.get(name);
    let by_vector = || {
        let class = class_at(walk.handler.map_or(register("PC"), |it| it.pc)?, register("BTV")?)?;
        Some((class, "the vector that ran"))
    };
    let class = request.class.map(|class| (class, "--trap-class")).or_else(by_vector)?;
    let by_d15 = match walk.handler {
        Some(handler) if handler.has_called => {
            handler.d15.map(|tin| (tin, "the handler's saved D15, unless it changed that"))
        }
        _ => register("D15").map(|tin| (tin, "D15, unless the handler changed that")),
    };
    Some(Trap::new(class, request.tin.map(|tin| (tin, "--tin")).or(by_d15)))
}
