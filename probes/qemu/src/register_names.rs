//! The registers that this version of QEMU offers beyond the basic ones.

use std::collections::HashMap;

use crate::stub::Stub;
use crate::transfer::Fault;

/// The stub's number for each of a core's registers, once they have been asked for.
#[derive(Clone, Debug, Default)]
pub(crate) struct RegisterNames(Option<HashMap<String, u32>>);

impl RegisterNames {
    /// One that QEMU does not offer is a fault, since any value would be a lie.
    pub fn read(&mut self, stub: &mut Stub, core: usize, name: &str) -> Result<u64, Fault> {
        let numbers = match &self.0 {
            Some(numbers) => numbers,
            None => self.0.insert(describe(stub, core)?),
        };
        stub.read_register(core, *numbers.get(name).ok_or(Fault::Bus)?)
    }
}

/// Registers are numbered in the order of the core's description, unless one states its number.
fn describe(stub: &mut Stub, core: usize) -> Result<HashMap<String, u32>, Fault> {
    let (mut numbers, mut next) = (HashMap::new(), 0_u32);
    let target = stub.description(core, "target.xml")?;
    for part in target.split('<').filter_map(|tag| attribute(tag, "href")) {
        for tag in stub.description(core, part)?.split('<').filter(|tag| tag.starts_with("reg ")) {
            let number = attribute(tag, "regnum").and_then(|n| n.parse().ok()).unwrap_or(next);
            numbers.extend(attribute(tag, "name").map(|name| (name.to_owned(), number)));
            next = number.wrapping_add(1);
        }
    }
    Ok(numbers)
}

fn attribute<'a>(tag: &'a str, name: &str) -> Option<&'a str> {
    tag.split_once(&format!(" {name}=\""))?.1.split('"').next()
}
