//! Puts a trap into words.

use ipcscope_model::stack::{Access, Address, Cause, Explanation, Fault, Instruction, Region};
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

    pub fn of_fault(core: &CortexMFault, fault: &Fault, note: Option<&Explanation>) -> Self {
        let mut account = Self { fault: Some(fault.cause), ..Self::of_cause(fault.to_string()) };
        if let Some(deed) = deed(core, fault, note) {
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
    let fault = Fault::new(core, None);
    (fault.cause, if fault.cause == Cause::Unknown { "a fault".into() } else { fault.to_string() })
}

/// `None` if there is no more to say than the cause does.
fn deed(core: &CortexMFault, fault: &Fault, note: Option<&Explanation>) -> Option<String> {
    let region = note.and_then(|note| note.region.as_ref());
    let target = fault.address.map(|address| match region {
        Some(region) => format!("{}, {},", Address(address), whereabouts(region)),
        None => Address(address).to_string(),
    });
    let verb = match note.and_then(|note| note.instruction) {
        Some(Instruction::Access(Access { is_write: true, .. })) => Some("wrote to"),
        Some(Instruction::Access(_)) => Some("read from"),
        _ => None,
    };
    Some(match (fault.cause, target) {
        (Cause::Access(_), Some(target)) => format!("{} {target}", verb?),
        (Cause::Access(_), None) => format!("{} a bad address", verb?),
        (Cause::Unaligned, Some(target)) => format!("{} the unaligned address {target}", verb?),
        (Cause::Unaligned, None) => format!("{} an unaligned address", verb?),
        (Cause::Fetch(_), Some(target)) => format!("jumped to {target}"),
        (Cause::NotThumb, Some(target)) => {
            format!("jumped without the Thumb bit to {target}")
        }
        (Cause::StackLimit, _) => {
            let stack = if core.is_on_process_stack() { "process stack" } else { "stack" };
            match core.limit() {
                0 => format!("overflowed its {stack}"),
                limit => format!("overflowed its {stack}, whose limit is {},", Address(limit)),
            }
        }
        (Cause::Stacking(unit), _) => format!(
            "probably overflowed its stack, with a {unit} on stacking at {},",
            Address(core.frame_address)
        ),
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
        format!("{}()", name.trim_start_matches("__cortex_m_rt_"))
    })
}

#[cfg(test)]
mod tests {
    use bytemuck::Zeroable;
    use ipcscope_model::stack::{Backtrace, End, THUMB_STATE};

    use super::*;

    fn core(cfsr: u32, hfsr: u32, sfsr: u32) -> CortexMFault {
        let (bfar, mmfar, sfar) = (0x7000_0000, 4, 0x3000_0000);
        let (frame, frame_address) = ([0, 0, 0, 0, 0, 0, 0x1000, THUMB_STATE], 0x2000_0100);
        CortexMFault {
            cfsr,
            hfsr,
            sfsr,
            bfar,
            mmfar,
            sfar,
            frame,
            frame_address,
            ..Zeroable::zeroed()
        }
    }

    fn tell(core: CortexMFault, instruction: Option<Instruction>) -> String {
        let trap = (&tables::Trap::zeroed()).into();
        let backtrace = Backtrace { rows: Vec::new(), end: End::Entry };
        let note = Explanation { trap, backtrace, instruction, region: None };
        let place = Place { file: "a.rs".into(), line: 7, function: Some("a::f".into()) };
        let account = Account::of_fault(&core, &Fault::new(&core, instruction), Some(&note));
        account.sentence("it", Some(&place), None, 0)
    }

    #[test]
    fn an_address_is_given_only_when_the_core_says_it_is_valid() {
        let cause = |cfsr, sfsr| Fault::new(&core(cfsr, 0, sfsr), None).to_string();
        assert_eq!(cause(0x8200, 0), "bus fault at address 0x70000000");
        assert_eq!(cause(0x0200, 0), "bus fault");
        assert_eq!(cause(0x0082, 0), "memory protection fault at address 0x00000004");
        assert_eq!(cause(0, 0x48), "security fault at address 0x30000000");
        assert_eq!(cause(0, 0), "hard fault");
    }

    #[test]
    fn every_bit_that_names_a_cause_has_words_of_its_own() {
        let cfsr = [0, 1, 3, 4, 5, 8, 9, 10, 11, 12, 13, 16, 17, 18, 19, 20, 24, 25];
        let cores = (cfsr.map(|bit| core(1 << bit, 0, 0)).into_iter())
            .chain([1, 31, 30].map(|bit| core(0, 1 << bit, 0)))
            .chain([0, 1, 2, 3, 4, 5, 7].map(|bit| core(0, 0, 1 << bit)));
        let sentences: std::collections::HashSet<_> = cores.map(|core| tell(core, None)).collect();
        assert_eq!(sentences.len(), 28, "{sentences:#?}");
    }

    #[test]
    fn an_imprecise_fault_blames_no_instruction() {
        let load = Access { is_write: false, address: Some(8), is_unaligned: false };
        assert_eq!(
            tell(core(0x400, 0, 0), Some(Instruction::Access(load))),
            "it stopped shortly before f() at a.rs:7: bus fault on an earlier store, so the line is approximate"
        );
    }

    #[test]
    fn a_bare_hard_fault_is_inferred_from_its_instruction() {
        let store = Access { is_write: true, address: Some(0x2000_0002), is_unaligned: true };
        let bare = core(0, 0, 0);
        assert_eq!(
            tell(bare, Some(Instruction::Access(store))),
            "it wrote to the unaligned address 0x2000_0002 in f() at a.rs:7 (inferred, as the core gives no cause)"
        );
        assert_eq!(
            tell(CortexMFault { frame: [0; 8], ..bare }, Some(Instruction::Absent)),
            "it jumped without the Thumb bit to 0x0000_0000 from f() at a.rs:7"
        );
        assert_eq!(tell(bare, None), "it stopped in f() at a.rs:7: hard fault");
    }

    #[test]
    fn a_lock_up_gives_what_the_fault_registers_hold() {
        let tell = |cfsr| Account::of_lock_up(&core(cfsr, 0, 0)).sentence("it", None, None, 0);
        let end = "and no fault handler could run to its end";
        assert_eq!(tell(1 << 20), format!("it locked up: stack overflow, {end}"));
        assert_eq!(tell(0), format!("it locked up: a fault, {end}"));
    }

    #[test]
    fn a_function_goes_by_its_last_name() {
        assert_eq!(short_name("<a::B<fn() -> u8> as c::D>::mix::{{closure}}"), "mix()");
        assert_eq!(short_name("app::__cortex_m_rt_main"), "main()");
        assert_eq!(short_name("dsp::Mixer::mix(short*, std::size_t)"), "mix()");
        assert_eq!(short_name("{closure#0}"), "a closure");
    }
}
