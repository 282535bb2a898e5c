//! A core's registers as DCRSR numbers them, from those that this version of QEMU offers.

use std::collections::HashMap;

use crate::stub::Stub;
use crate::transfer::Fault;

pub(crate) const STUB_XPSR: u32 = 25;

/// The stub's number for each of a core's registers, once they have been asked for.
#[derive(Clone, Debug, Default)]
pub(crate) struct RegisterFile(Option<HashMap<String, u32>>);

impl RegisterFile {
    /// One that QEMU does not offer is a fault, since any value would be a lie. It offers the
    /// stack pointers and the special registers from version 8.0 on.
    pub fn read(&mut self, stub: &mut Stub, core: usize, selector: u32) -> Result<u32, Fault> {
        let mut named = |name: &str| {
            let numbers = match &self.0 {
                Some(numbers) => numbers,
                None => self.0.insert(describe(stub, core)?),
            };
            stub.read_register(core, *numbers.get(name).ok_or(Fault::Bus)?)
        };
        let value = match selector {
            17 => named("msp")?,
            18 => named("psp")?,
            20 => ["control", "faultmask", "basepri", "primask"]
                .into_iter()
                .try_fold(0, |packed, name| Ok(packed << 8 | named(name)? & 0xFF))?,
            33 => named("fpscr")?,
            64..96 => named(&format!("d{}", (selector - 64) / 2))? >> (32 * (selector % 2)),
            _ => stub.read_register(core, basic(selector)?)?,
        };
        Ok(value as u32)
    }

    /// Only r0 to r15 and xPSR.
    pub fn write(stub: &mut Stub, core: usize, selector: u32, value: u32) -> Result<(), Fault> {
        stub.write_register(core, basic(selector)?, value)
    }
}

fn basic(selector: u32) -> Result<u32, Fault> {
    match selector {
        0..=15 => Ok(selector),
        16 => Ok(STUB_XPSR),
        _ => Err(Fault::Bus),
    }
}

/// Registers are numbered in the order of the core's description, unless one states its number.
fn describe(stub: &mut Stub, core: usize) -> Result<HashMap<String, u32>, Fault> {
    let (mut numbers, mut next) = (HashMap::new(), 0);
    let target = stub.description(core, "target.xml")?;
    for part in target.split('<').filter_map(|tag| attribute(tag, "href")) {
        for tag in stub.description(core, part)?.split('<').filter(|tag| tag.starts_with("reg ")) {
            let number = attribute(tag, "regnum").and_then(|n| n.parse().ok()).unwrap_or(next);
            numbers.extend(attribute(tag, "name").map(|name| (name.to_owned(), number)));
            next = number + 1;
        }
    }
    Ok(numbers)
}

fn attribute<'a>(tag: &'a str, name: &str) -> Option<&'a str> {
    tag.split_once(&format!(" {name}=\""))?.1.split('"').next()
}
