//! What a trap's class and identification number (TIN) mean. The numbers are those of the TC3xx.

use serde::{Deserialize, Serialize};

const SYSTEM_CALL: u8 = 6;

const CLASSES: [&str; 8] = [
    "memory management",
    "internal protection",
    "instruction error",
    "context management",
    "system bus or peripheral error",
    "assertion",
    "system call",
    "non-maskable interrupt",
];

/// Each with its class and TIN.
#[rustfmt::skip]
const TRAPS: [(u8, u32, &str, &str); 31] = [
    (0, 0, "VAF", "a virtual address has no translation"),
    (0, 1, "VAP", "an access broke its page's protection"),
    (1, 1, "PRIV", "a privileged instruction ran in user mode"),
    (1, 2, "MPR", "memory protection denied a read"),
    (1, 3, "MPW", "memory protection denied a write"),
    (1, 4, "MPX", "memory protection denied executing code"),
    (1, 5, "MPP", "code without the right to do so accessed a peripheral"),
    (1, 6, "MPN", "a load or store used a null address"),
    (1, 7, "GRWP", "code wrote A0, A1, A8 or A9 while they were protected"),
    (2, 1, "IOPC", "the opcode is illegal"),
    (2, 2, "UOPC", "this core does not implement the opcode"),
    (2, 3, "OPD", "an instruction has an invalid operand"),
    (2, 4, "ALN", "a load or store was misaligned"),
    (2, 5, "MEM", "a load or store used an invalid memory address"),
    (3, 1, "FCD", "the free contexts are nearly used up: the one that LCX marks was taken"),
    (3, 2, "CDO", "calls nested deeper than the call depth counter allows"),
    (3, 3, "CDU", "a function returned with the call depth counter at zero"),
    (3, 4, "FCU", "no context was free for a call, an interrupt or a trap"),
    (3, 5, "CSU", "a return found no saved context"),
    (3, 6, "CTYP", "a return found a lower context in place of an upper one, or the reverse"),
    (3, 7, "NEST", "a handler returned from its trap or interrupt inside a call"),
    (4, 1, "PSE", "fetching an instruction gave a bus error"),
    (4, 2, "DSE", "a data access gave a bus error"),
    (4, 3, "DAE", "an earlier data access, as a rule a store, gave a bus error"),
    (4, 4, "CAE", "a coprocessor, such as the FPU, reported an error in an earlier instruction"),
    (4, 5, "PIE", "program memory has an integrity error that cannot be corrected"),
    (4, 6, "DIE", "data memory has an integrity error that cannot be corrected"),
    (4, 7, "TAE", "a timer of the temporal protection system ran out"),
    (5, 1, "OVF", "TRAPV found the overflow flag set"),
    (5, 2, "SOVF", "TRAPSV found the sticky overflow flag set"),
    (7, 0, "NMI", "something outside the core, such as a safety alarm, raised it"),
];

/// A trap in words.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trap {
    pub class: u8,
    pub class_name: String,
    /// How the class is known.
    pub class_from: String,
    pub tin: Option<u32>,
    pub tin_from: Option<String>,
    /// The manual's abbreviation.
    pub name: Option<String>,
    pub meaning: String,
    /// Whether the trap is taken some time after its cause.
    pub asynchronous: bool,
}

impl Trap {
    /// Each comes with how it is known.
    pub fn new(class: (u8, &str), tin: Option<(u32, &str)>) -> Self {
        let ((class, class_from), (tin, tin_from)) = (class, tin.unzip());
        let of_class = || TRAPS.iter().filter(|trap| trap.0 == class);
        let known = of_class().find(|trap| Some(trap.1) == tin);
        let choices = || {
            let each = of_class().map(|(_, tin, name, _)| format!("{tin} {name}"));
            Vec::from_iter(each).join(", ")
        };
        let (name, meaning) = match (known, tin) {
            (Some(&(.., name, meaning)), _) => (Some(name), meaning.into()),
            (_, Some(tin @ 0..=255)) if class == SYSTEM_CALL => {
                (Some("SYS"), format!("the program made system call {tin}"))
            }
            _ if class == SYSTEM_CALL => (None, "its TIN is the call's number, up to 255".into()),
            (_, Some(_)) => (None, format!("this class has no such TIN, only {}", choices())),
            (_, None) => (None, format!("give --tin, or D15, to tell apart {}", choices())),
        };
        let asynchronous = matches!(name, Some("DAE" | "CAE" | "DIE" | "TAE" | "NMI"));
        Self {
            class,
            class_name: CLASSES.get(usize::from(class)).copied().unwrap_or("unknown").into(),
            class_from: class_from.into(),
            tin,
            tin_from: tin_from.map(Into::into),
            name: name.map(Into::into),
            meaning,
            asynchronous,
        }
    }

    /// Whether its return address is that of the instruction after its cause.
    pub fn returns_past_cause(&self) -> bool {
        self.class == SYSTEM_CALL
    }

    /// How it makes a backtrace mislead.
    pub fn caveat(&self) -> Option<&'static str> {
        match self.name.as_deref()? {
            "FCU" => Some("FCU saves no context, so the innermost frames may be missing or wrong."),
            "FCD" => Some(
                "FCD is taken after the call or interrupt that used the context, so the trapped frame is where that led.",
            ),
            _ if self.asynchronous => Some(
                "This trap is asynchronous: the trapped frame is where the core had got to, and not the cause.",
            ),
            _ => None,
        }
    }
}

/// The class whose vector holds `address`, in the table at `btv`.
pub fn class_at(address: u32, btv: u32) -> Option<u8> {
    let class = address.checked_sub(btv & !1)? / 32;
    (class < 8).then_some(class as u8)
}
