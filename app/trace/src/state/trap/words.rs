//! Puts a trap into words.

use ipcscope_model::stack::{Address, Cause, Explanation, Fault, FaultRegisters, Region};
use ipcscope_model::{Place, printable};
use ipcscope_wire::tables::{self, CortexMFault};

/// The parts of a sentence.
pub(super) struct Account {
    /// The trap in short.
    pub cause: String,
    /// `None` if it is no fault.
    pub fault: Option<Cause>,
    /// What the core did. It ends in a comma if it has an aside.
    deed: String,
    /// How that relates to the place.
    preposition: &'static str,
    /// What ends the sentence.
    evidence: String,
}

impl Account {
    /// For when no more than the cause is known.
    pub fn of_cause(cause: String) -> Self {
        Self {
            evidence: format!(": {cause}"),
            cause,
            fault: None,
            deed: "stopped".into(),
            preposition: "in",
        }
    }

    pub fn of_panic(raw: &tables::Trap) -> Self {
        let text = raw.text.get(..raw.text_len.into()).unwrap_or(&raw.text);
        let cut = if text.len() == raw.text.len() { "…" } else { "" };
        let text = format!("{}{cut}", printable(&String::from_utf8_lossy(text)));
        Self { cause: format!("panic: {text}"), deed: "panicked".into(), ..Self::of_cause(text) }
    }

    pub fn of_lock_up(core: &CortexMFault) -> Self {
        let (fault, cause) = bare_fault(core);
        Self {
            cause: format!("lock-up after {cause}"),
            fault: Some(fault),
            deed: "locked up".into(),
            ..Self::of_cause(format!("{cause}, and no fault handler could run to its end"))
        }
    }

    /// `said` is a clause on the error that the core logged last.
    pub fn of_unreported_panic(said: Option<&str>) -> Self {
        Self {
            deed: "stopped in its panic handler".into(),
            evidence: said.map(|said| format!(", and had {said}")).unwrap_or_default(),
            ..Self::of_cause("panic".into())
        }
    }

    /// Likewise.
    pub fn of_stuck(core: &CortexMFault, exception: u32, said: Option<&str>) -> Self {
        let (fault, cause) = bare_fault(core);
        let handler = match exception {
            4 => "MemManage",
            5 => "BusFault",
            6 => "UsageFault",
            7 => "SecureFault",
            _ => "HardFault",
        };
        Self {
            fault: Some(fault),
            deed: format!("stopped in its {handler} handler"),
            evidence: said
                .map_or(format!(": {cause}"), |said| format!(" ({cause}), and had {said}")),
            ..Self::of_cause(cause)
        }
    }

    pub fn of_fault(core: &FaultRegisters, fault: &Fault, note: Option<&Explanation>) -> Self {
        let has_met_guard = matches!(fault.cause, Cause::Access(_))
            && note.is_some_and(|note| note.region == Some(Region::BelowStack));
        let to_fix = if has_met_guard { Cause::StackLimit } else { fault.cause };
        let mut account = Self { fault: Some(to_fix), ..Self::of_cause(fault.to_string()) };
        if let Some(deed) = overflow(core, fault).or_else(|| deed(fault, note)) {
            let is_refusal = matches!(fault.cause, Cause::Access(_) | Cause::Fetch(_));
            account.evidence =
                if is_refusal { format!(" ({})", fault.cause) } else { String::new() };
            account.deed = deed;
        }
        let is_plain =
            matches!(fault.cause, Cause::Undefined | Cause::Breakpoint | Cause::NotThumb);
        if fault.is_inferred && !is_plain {
            account.evidence = " (inferred, as the core gives no cause)".into();
        }
        if fault.cause == Cause::Imprecise {
            account.preposition = "shortly before";
            account.evidence += ", so the line is approximate";
        } else if core.is_frame_lost() {
            account.preposition = "in a call from";
        } else if fault.is_jump() {
            account.preposition = "from";
        }
        account
    }

    pub fn sentence(
        &self,
        core: &str,
        place: Option<&Place>,
        work: Option<String>,
        unread: u32,
    ) -> String {
        let Self { deed, preposition, evidence, .. } = self;
        let story = match place {
            Some(place) => {
                let function = place.function.as_deref().map_or("code".into(), short_name);
                let line = if place.line == 0 { place.file.clone() } else { place.to_string() };
                format!("{deed} {preposition} {function} at {line}")
            }
            None => deed.trim_end_matches(',').to_owned(),
        };
        let work = work.map(|work| format!(", {work}")).unwrap_or_default();
        let earlier = match unread {
            0 => String::new(),
            1 => " (1 earlier trap was not read)".into(),
            _ => format!(" ({unread} earlier traps were not read)"),
        };
        format!("{core} {story}{work}{evidence}{earlier}")
    }
}

fn bare_fault(core: &CortexMFault) -> (Cause, String) {
    let fault = FaultRegisters::CortexM(*core).fault(None);
    (fault.cause, if fault.cause == Cause::Unknown { "a fault".into() } else { fault.to_string() })
}

/// What a Cortex-M core did that has met the end of its stack.
fn overflow(core: &FaultRegisters, fault: &Fault) -> Option<String> {
    let FaultRegisters::CortexM(core) = core else { return None };
    Some(match fault.cause {
        Cause::StackLimit => {
            let stack = if core.is_on_process_stack() { "process stack" } else { "stack" };
            match core.limit() {
                0 => format!("overflowed its {stack}"),
                limit => format!("overflowed its {stack}, whose limit is {},", Address(limit)),
            }
        }
        Cause::Stacking(unit) => format!(
            "probably overflowed its stack, with a {unit} on stacking at {},",
            Address(core.frame_address)
        ),
        _ => return None,
    })
}

/// `None` if there is no more to say than the cause does.
fn deed(fault: &Fault, note: Option<&Explanation>) -> Option<String> {
    let region = note.and_then(|note| note.region.as_ref());
    let target = fault.address.map(|address| match region {
        Some(region) => format!("{}, {},", Address(address), whereabouts(region)),
        None => Address(address).to_string(),
    });
    let verb = fault.is_write.map(|is_write| if is_write { "wrote to" } else { "read from" });
    Some(match (fault.cause, target) {
        (Cause::Access(_), Some(target)) => format!("{} {target}", verb?),
        (Cause::Access(_), None) => format!("{} a bad address", verb?),
        (Cause::Unaligned, Some(target)) => format!("{} the unaligned address {target}", verb?),
        (Cause::Unaligned, None) => format!("{} an unaligned address", verb?),
        (Cause::Fetch(_), Some(target)) => format!("jumped to {target}"),
        (Cause::NotThumb, Some(target)) => {
            format!("jumped without the Thumb bit to {target}")
        }
        (Cause::UnalignedJump, Some(target)) => format!("jumped to the unaligned address {target}"),
        (Cause::EnvironmentCall, _) => "ran an `ecall` that nothing serves".into(),
        (Cause::Undefined, _) => "ran an undefined instruction".into(),
        (Cause::NoCoprocessor, _) => "used the FPU or another coprocessor that is off".into(),
        (Cause::DivideByZero, _) => "divided by zero".into(),
        (Cause::Breakpoint, _) => "ran a breakpoint instruction that no debugger took".into(),
        _ => return None,
    })
}

fn whereabouts(region: &Region) -> String {
    match region {
        Region::Null => "through a null pointer".into(),
        Region::BelowStack => "just below the stack".into(),
        Region::Named(name) => format!("in `{}`", printable(name)),
        Region::ReadOnly => "in the firmware's code or constants".into(),
        Region::Device => "among the devices' registers".into(),
        Region::Unmapped => "where nothing is mapped".into(),
        Region::NoMemory => "outside the chip's memory".into(),
    }
}

/// `mix()` for `demo::Effects<T>::mix::{{closure}}`.
fn short_name(function: &str) -> String {
    let mut depth = 0_u32;
    let outside_brackets = function.replace("->", "").replace(
        |letter| {
            depth += u32::from(matches!(letter, '<' | '('));
            let is_inside = depth > 0;
            depth = depth.saturating_sub(matches!(letter, '>' | ')').into());
            is_inside
        },
        "",
    );
    let name =
        outside_brackets.rsplit("::").find(|part| !part.is_empty() && !part.starts_with('{'));
    name.map_or("a closure".into(), |name| {
        format!("{}()", name.trim_start_matches("__cortex_m_rt_").trim_start_matches("__riscv_rt_"))
    })
}

#[cfg(test)]
mod tests;
