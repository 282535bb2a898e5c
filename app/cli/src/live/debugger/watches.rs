//! Statics that are read while the cores run.

use anyhow::{Context, Result, anyhow, ensure};
use ipcscope_model::control::Watch;
use ipcscope_model::{Memory, printable};
use ipcscope_script::Static;
use ipcscope_values::{Missing, Path, Type, Value};

use super::images::Images;
use crate::firmware::Firmware;

const MAX_WATCHES: usize = 64;
/// How much of a value is read. The link that it takes is the trace's.
const MAX_BYTES: u32 = 1024;
const WIDTH: usize = 400;

#[derive(Default)]
pub struct Watches(Vec<Watched>);

pub struct Watched {
    shown: Watch,
    /// Of what lies at its address.
    ty: Type,
    /// The part of that which is wanted.
    path: Path,
}

impl Watches {
    /// Watches `STATIC` or `STATIC.field[3]` in every image that has it.
    pub fn add(&mut self, wanted: &str, images: &mut Images, firmware: &Firmware) -> Result<()> {
        let cores = Vec::from_iter(0..firmware.elfs().count());
        let (shown, mut added) = (printable(wanted), find(wanted, &cores, images, firmware)?);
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
            let bytes = memory.read_bytes(id(shown.core), shown.address, ty.size.min(MAX_BYTES));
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

/// `wanted` in each image of `cores` that has it.
pub fn find(
    wanted: &str,
    cores: &[usize],
    images: &mut Images,
    firmware: &Firmware,
) -> Result<Vec<Watched>> {
    let (name, part) = wanted.split_at(wanted.find(['.', '[']).unwrap_or(wanted.len()));
    let (shown, mut all) = (printable(wanted), Vec::new());
    for (core, found) in images.statics(firmware, cores, name)? {
        let compile = |ty: &Type, part| {
            Path::compile(ty, part)
                .map_err(|error| anyhow!("cannot read `{shown}`: {}", printable(&error.message)))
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
        all.push(Watched { shown, ty, path });
    }
    Ok(all)
}

/// Reads the one thing that was found. `id` gives a core's number on the chip.
pub fn read_once(
    mut found: Vec<Watched>,
    memory: &mut impl Memory,
    id: impl Fn(usize) -> usize,
) -> Result<Static> {
    let Watched { shown, ty, path } = found.remove(0);
    let name = shown.name;
    ensure!(
        found.is_empty(),
        "several images have `{name}`; name a core, as in `read(\"{name}\", 0)`"
    );
    let bytes = memory.read_bytes(id(shown.core), shown.address, ty.size.min(MAX_BYTES));
    Ok(Static { bytes: bytes.with_context(|| format!("cannot read `{name}`"))?, ty, path })
}
