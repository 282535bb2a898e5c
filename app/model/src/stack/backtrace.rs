//! The calls that led to an instruction.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Mcause;
use crate::{Place, printable};

/// The calls that led to an instruction, innermost first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Backtrace {
    /// At most [`Backtrace::MAX_ROWS`].
    pub rows: Vec<Row>,
    /// Why there are no more.
    pub end: End,
}

/// One line of a [`Backtrace`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Row {
    /// A function, which the next called.
    Frame(Frame),
    /// The rows before are a handler's, and those after are what it interrupted.
    Exception(Exception),
    /// Recursion.
    Repeated {
        /// How many of the rows before come again.
        rows: u32,
        /// How many more times.
        times: u32,
    },
    /// This many calls are left out.
    Omitted(u32),
    /// The core could not stack its frame, so the innermost calls are not known.
    Lost,
    /// As an exception, on RISC-V. `None` if a later trap has replaced its cause.
    Trap(Option<Mcause>),
}

/// A function that is under way.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    /// An address in its present instruction, which in a caller is the call.
    pub address: u32,
    /// Its full name.
    pub function: Option<String>,
    /// As in a [`Place`].
    pub file: String,
    /// 0 if it is not known.
    pub line: u32,
    /// Whether its code is part of the next frame's.
    pub is_inlined: bool,
    /// Whether it is the standard library's, or a downloaded crate's.
    pub is_library: bool,
}

/// The frame that a Cortex-M core stacked as it took an exception.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exception {
    /// As in IPSR, or 0 if it is not known.
    pub number: u16,
    /// Whether it is on the process stack, and not the main one.
    pub is_on_process_stack: bool,
    /// Whether it holds floating-point registers.
    pub has_fpu_state: bool,
}

/// Why a [`Backtrace`] ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum End {
    /// It has reached where the core or the task began.
    Entry,
    /// The ELF does not say how to leave the last function.
    NoUnwindInfo,
    /// A register that leads on is not known.
    UnknownRegister,
    /// The stack cannot be read at this address.
    Unreadable(u32),
    /// This return address is not in the image.
    Outside(u32),
    /// The stack holds no return address where it should.
    Corrupt,
    /// The core has used the stack again since the trap.
    Overwritten,
    /// The rest is on a stack of the other security state.
    OtherSecurityState,
    /// It has more calls than any stack holds.
    TooDeep,
}

/// Shows an address as `0x7000_0000`.
#[derive(Clone, Copy, Debug)]
pub struct Address(pub u32);

impl Backtrace {
    /// Beyond this, rows are left out of the middle.
    pub const MAX_ROWS: usize = 256;

    /// Its functions, innermost first.
    pub fn frames(&self) -> impl Iterator<Item = &Frame> + Clone {
        self.rows.iter().filter_map(|row| if let Row::Frame(it) = row { Some(it) } else { None })
    }

    /// The innermost frame in the firmware's own source, leaving out any code that is at `except`.
    pub fn own_frame(&self, except: Option<u32>) -> Option<&Frame> {
        // Code that the compiler merged from several lines has a file, and no line.
        let has_source = |frame: &Frame| frame.line != 0 || !frame.file.starts_with("0x");
        self.frames().find(|it| !it.is_library && has_source(it) && Some(it.address) != except)
    }

    /// A line for each row and, unless it is complete, one that says why it ends.
    pub fn lines(&self) -> Vec<String> {
        let end = (self.end != End::Entry).then(|| format!("({})", self.end));
        self.rows.iter().map(Row::to_string).chain(end).collect()
    }

    /// Bounds it and makes its text safe to print, as it may come from any ELF or recording.
    pub fn printable(mut self) -> Self {
        self.rows.truncate(Self::MAX_ROWS);
        for row in &mut self.rows {
            if let Row::Frame(frame) = row {
                frame.function = frame.function.as_deref().map(printable);
                frame.file = printable(&frame.file);
            }
        }
        self
    }
}

impl Frame {
    /// Its function and line.
    pub fn place(&self) -> Place {
        Place { file: self.file.clone(), line: self.line, function: self.function.clone() }
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Frame(frame) => frame.fmt(f),
            Self::Exception(exception) => write!(f, "<{exception}>"),
            Self::Trap(Some(cause)) => write!(f, "<{cause}>"),
            Self::Trap(None) => f.write_str("<trap>"),
            Self::Repeated { rows: 1, times } => write!(f, "(the row above, {times} more times)"),
            Self::Repeated { rows, times } => {
                write!(f, "(the {rows} rows above, {times} more times)")
            }
            Self::Omitted(calls) => write!(f, "({calls} calls are left out)"),
            Self::Lost => f.write_str("(the innermost calls were lost in the overflow)"),
        }
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.function.as_deref().unwrap_or("no known function"))?;
        match self.line {
            0 => write!(f, " at {}", Address(self.address))?,
            line => write!(f, " at {}:{line}", self.file)?,
        }
        f.write_str(if self.is_inlined { " (inlined)" } else { "" })
    }
}

impl fmt::Display for Exception {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.number {
            2 => f.write_str("NMI"),
            3 => f.write_str("HardFault"),
            4 => f.write_str("MemManage"),
            5 => f.write_str("BusFault"),
            6 => f.write_str("UsageFault"),
            7 => f.write_str("SecureFault"),
            11 => f.write_str("SVCall"),
            12 => f.write_str("DebugMonitor"),
            14 => f.write_str("PendSV"),
            15 => f.write_str("SysTick"),
            number @ 16.. => write!(f, "interrupt {}", number - 16),
            _ => f.write_str("exception"),
        }?;
        f.write_str(if self.is_on_process_stack { ", from the process stack" } else { "" })?;
        f.write_str(if self.has_fpu_state { ", with FPU state" } else { "" })
    }
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Entry => f.write_str("the entry"),
            Self::NoUnwindInfo => f.write_str("the ELF has no unwind information here"),
            Self::UnknownRegister => f.write_str("the registers that lead on are not known"),
            Self::Unreadable(at) => write!(f, "the stack cannot be read at {}", Address(at)),
            Self::Outside(at) => write!(f, "it returns to {}, outside this image", Address(at)),
            Self::Corrupt => f.write_str("the stack is corrupt from here on"),
            Self::Overwritten => f.write_str("the rest of the stack may have changed since"),
            Self::OtherSecurityState => f.write_str("the rest is in the other security state"),
            Self::TooDeep => f.write_str("the rest is too deep to follow"),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "0x{:04x}_{:04x}", self.0 >> 16, self.0 & 0xffff)
    }
}
