//! Statics that are read while the cores run.

use anyhow::{Result, anyhow, ensure};
use ipcscope_model::control::Watch;
use ipcscope_model::{LinkError, Memory, printable};
use ipcscope_values::{Missing, Path, Type, Value};

use super::images::Images;
use crate::firmware::Firmware;

const MAX_WATCHES: usize = 64;
/// How much of a value is read. The link that it takes is the trace's.
const MAX_BYTES: u32 = 1024;
const WIDTH: usize = 400;

#[derive(Default)]
pub struct Watches(Vec<Watched>);

struct Watched {
    shown: Watch,
    /// Of what lies at its address.
    ty: Type,
    /// The part of that which is wanted.
    path: Path,
}

impl Watches {
    /// Watches `STATIC` or `STATIC.field[3]` in every image that has it.
    pub fn add(&mut self, wanted: &str, images: &mut Images, firmware: &Firmware) -> Result<()> {
        let (name, part) = wanted.split_at(wanted.find(['.', '[']).unwrap_or(wanted.len()));
        let (shown, mut added) = (printable(wanted), Vec::new());
        let cores = Vec::from_iter(0..firmware.elfs().count());
        for (core, found) in images.statics(firmware, &cores, name)? {
            let compile = |ty: &Type, part| {
                Path::compile(ty, part).map_err(|error| {
                    anyhow!("cannot watch `{shown}`: {}", printable(&error.message))
                })
            };
            let (mut address, mut ty) = (found.address, found.ty);
            let mut path = compile(&ty, part)?;
            let type_name = printable(&path.ty().name);
            // A part that is always there is read by itself, however large the whole is.
            if let [route] = path.routes()
                && route.guards.is_empty()
                && route.bits.is_none()
            {
                (address, ty) = (address.wrapping_add(route.offset), route.ty.clone());
                path = compile(&ty, "")?;
            }
            let value = Err("it has not been read yet".into());
            let shown = Watch { name: shown.clone(), core, address, type_name, value };
            added.push(Watched { shown, ty, path });
        }
        self.0.retain(|watched| watched.shown.name != shown);
        let fits = self.0.len() + added.len() <= MAX_WATCHES;
        ensure!(fits, "there is room for only {MAX_WATCHES} watches; `unwatch` some");
        self.0.append(&mut added);
        Ok(())
    }

    /// Removes the one called `name`, or all.
    pub fn remove(&mut self, name: Option<&str>) -> Result<()> {
        let (before, name) = (self.0.len(), name.map(printable));
        self.0.retain(|watched| name.as_ref().is_some_and(|name| *name != watched.shown.name));
        ensure!(self.0.len() < before, "nothing of that name is watched");
        Ok(())
    }

    /// `id` gives a core's number on the chip.
    pub fn read(&mut self, memory: &mut impl Memory, id: impl Fn(usize) -> usize) {
        for Watched { shown, ty, path } in &mut self.0 {
            let bytes = bytes(memory, id(shown.core), shown.address, ty.size.min(MAX_BYTES));
            let bytes = bytes.map_err(|error| format!("{error}: {}", error.source));
            shown.value = bytes.and_then(|bytes| match path.select(Value::new(ty, &bytes)) {
                Ok(value) => Ok(printable(&value.line(WIDTH))),
                Err(Missing::Absent) => Err("another variant is active".into()),
                Err(Missing::Uncaptured) => Err(format!("only {MAX_BYTES} bytes are read")),
                Err(Missing::Invalid) => Err("its bits are no value of its type".into()),
            });
        }
    }

    pub fn shown(&self) -> Vec<Watch> {
        self.0.iter().map(|watched| watched.shown.clone()).collect()
    }
}

/// `len` bytes from any address, read as whole words.
pub fn bytes(
    memory: &mut impl Memory,
    core: usize,
    address: u32,
    len: u32,
) -> Result<Vec<u8>, LinkError> {
    let before = address % 4;
    let mut words = vec![0; (before + len).div_ceil(4) as usize];
    memory.read(core, address - before, &mut words)?;
    Ok(words
        .into_iter()
        .flat_map(u32::to_le_bytes)
        .skip(before as usize)
        .take(len as usize)
        .collect())
}
