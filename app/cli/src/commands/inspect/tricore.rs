//! `--arch tricore`.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use ipcscope_inspect::tricore::{PcxiLayout, Registers, Request};
use ipcscope_inspect::{Snapshot, parse_number};

use crate::input::unreadable;

/// More than any list of registers, and less than a dump that was passed in its place.
const MAX_TEXT_BYTES: u64 = 256 << 10;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Explain a trap and walk the saved contexts, from dumps and registers
    #[arg(long, value_parser = ["tricore"], conflicts_with = "file")]
    arch: Option<String>,

    /// Text with the registers, as a debugger prints them; `-` reads standard input
    #[arg(long, value_name = "FILE", requires = "arch")]
    pub registers: Option<PathBuf>,

    /// A register, such as pcxi=0x170e32; repeatable, or a list with commas
    #[arg(long, value_name = "NAME=HEX", value_delimiter = ',', requires = "arch")]
    #[arg(value_parser = Registers::assigned)]
    reg: Vec<Registers>,

    /// The trap's class, from 0 to 7 [default: that of the vector that ran, given BTV]
    #[arg(long, value_name = "CLASS", requires = "arch")]
    #[arg(value_parser = clap::value_parser!(u8).range(..8))]
    trap_class: Option<u8>,

    /// The trap's identification number [default: the handler's D15]
    #[arg(long, value_parser = parse_number, requires = "arch")]
    tin: Option<u32>,

    /// Whose registers they are [default: from CORE_ID, or from where the contexts are]
    #[arg(long, value_parser = clap::value_parser!(u8).range(..6), requires = "arch")]
    cpu: Option<u8>,

    /// Where PCXI has its flags [default: what the links show]
    #[arg(long, value_name = "LAYOUT", value_parser = layout(), requires = "arch")]
    pcxi_layout: Option<PcxiLayout>,
}

fn layout() -> impl TypedValueParser<Value = PcxiLayout> {
    use PcxiLayout::{Aurix, Tc13};
    let names = PossibleValuesParser::new([Aurix.name(), Tc13.name()]);
    names.map(|name| if name == Aurix.name() { Aurix } else { Tc13 })
}

impl Options {
    pub fn is_given(&self) -> bool {
        self.arch.is_some()
    }

    pub fn add_to(&self, snapshot: &mut Snapshot, elfs: &[(&str, &[u8])]) -> Result<()> {
        if !self.is_given() {
            return Ok(());
        }
        ensure!(
            self.registers.is_some() || !self.reg.is_empty() || self.trap_class.is_some(),
            "--arch tricore needs the CPU's registers; pass --registers FILE, or --reg pcxi=HEX,a11=HEX"
        );
        let mut registers = self.registers.as_deref().map(read).transpose()?.unwrap_or_default();
        self.reg.iter().for_each(|register| registers.update(register));
        let Self { trap_class: class, tin, cpu, pcxi_layout: layout, .. } = *self;
        Ok(snapshot.add_tricore(&Request { registers, class, tin, cpu, layout }, elfs)?)
    }
}

fn read(path: &Path) -> Result<Registers> {
    let (shown, mut bytes) = (path.display(), Vec::new());
    let mut take = |from: &mut dyn Read| from.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes);
    let len = match path == Path::new("-") {
        true => take(&mut std::io::stdin()),
        false => File::open(path).and_then(|mut file| take(&mut file)),
    };
    let len = len.map_err(|error| unreadable(path, error))?;
    ensure!(len as u64 <= MAX_TEXT_BYTES, "{shown} is too long; keep only the registers in it");
    // It takes UTF-16 by its byte-order mark. A serial log may have noise, which does no harm.
    Registers::pasted(&encoding_rs::UTF_8.decode(&bytes).0)
        .with_context(|| format!("cannot take the registers from {shown}"))
}
