//! Notes the layout of each type that a registry names, and the name of each task that none does.

use std::collections::{HashMap, HashSet};
use std::mem::take;

use anyhow::{Context, Result, bail};
use ipcscope_model::types::{Declared, Type};
use ipcscope_model::{ChannelId, Note, Round, Tables, printable};
use ipcscope_symbols::Elf;
use ipcscope_symbols::types::{Error, Types};
use ipcscope_values::suggestion;
use ipcscope_wire::tables::Text;

use crate::firmware::Firmware;
use crate::live::service::{Bench, Service};

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Show a channel of bytes as a type from the ELF, such as `events=Event` or `audio=[i16]`
    #[arg(long = "type", value_name = "CHANNEL=TYPE", value_parser = channel_and_type)]
    types: Vec<(String, String)>,
}

impl Options {
    pub fn any_given(&self) -> Option<&'static str> {
        self.types.first().map(|_| "--type")
    }
}

pub fn channel_and_type(text: &str) -> Result<(String, String)> {
    let (channel, ty) = text.split_once('=').context("write a channel, `=` and a type")?;
    Ok((channel.trim().into(), ty.into()))
}

pub struct Typist {
    cores: Vec<Core>,
    /// As `--type` gave them.
    types: Vec<(String, String)>,
    /// The channels that `--type` names and that have not been seen yet.
    awaited: Vec<String>,
}

struct Core {
    types: Types,
    noted: HashSet<u32>,
    /// For the first round.
    given: Vec<(String, Type)>,
    /// By address.
    tasks: HashMap<Text, Option<String>>,
}

impl Core {
    fn name_tasks(&mut self, elf: &Elf, tables: &mut Tables) {
        for task in Vec::from_iter(tables.unnamed_tasks()) {
            let name = || self.types.task_name(elf, task.address);
            let name = self.tasks.entry(task).or_insert_with(name).clone();
            tables.symbols.texts.extend(name.map(|name| (task, name)));
        }
    }
}

impl Typist {
    /// Bad options are found here, before the target is touched.
    pub fn new(options: Options, firmware: &Firmware) -> Result<Self> {
        let core = |elf| Core {
            types: Types::new(elf),
            noted: HashSet::new(),
            given: Vec::new(),
            tasks: HashMap::new(),
        };
        let (cores, types) = (firmware.elfs().map(core).collect(), options.types.clone());
        let mut typist = Self { cores, types, awaited: Vec::new() };
        for (channel, name) in options.types {
            let option = printable(&format!("--type {channel}={name}"));
            typist.give(&channel, &name).with_context(|| format!("cannot use {option}"))?;
        }
        Ok(typist)
    }

    /// One image that has the type is enough.
    fn give(&mut self, channel: &str, name: &str) -> Result<()> {
        if self.awaited.contains(&printable(channel)) {
            bail!("the channel is given a type twice; leave one out");
        }
        let (mut is_found, mut missing) = (false, None);
        for core in &mut self.cores {
            match core.types.named(name) {
                Ok(ty) => {
                    core.given.push((channel.into(), ty));
                    is_found = true;
                }
                Err(error @ (Error::Unknown { .. } | Error::NoTypes)) => {
                    missing = missing.or(Some(error))
                }
                Err(error) => bail!(error),
            }
        }
        self.awaited.push(printable(channel));
        missing.filter(|_| !is_found).map_or(Ok(()), |error| bail!(error))
    }

    /// Ends the trace if a channel has turned up that its type cannot be right for.
    fn check(&mut self, bench: &Bench<'_>) -> Result<()> {
        if self.awaited.is_empty() {
            return Ok(());
        }
        let scene = bench.scene();
        let state = scene.trace().state();
        for (id, channel) in ChannelId::all().zip(&state.channels) {
            if self.awaited.extract_if(.., |name| *name == channel.name).count() > 0
                && let Some(why) = state.why_untyped(id)
            {
                bail!("cannot use --type: {why}; name the type that the channel carries");
            }
        }
        Ok(())
    }
}

impl Service for Typist {
    fn reload(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        Self::new(Options { types: take(&mut self.types) }, &bench.firmware).map(|new| *self = new)
    }

    fn annotate(&mut self, bench: &mut Bench<'_>, round: &mut Round) -> Result<()> {
        let cores = self.cores.iter_mut().zip(bench.firmware.elfs());
        for ((core, elf), drained) in cores.zip(&mut round.cores) {
            drained.tables.iter_mut().for_each(|tables| core.name_tasks(elf, tables));
            let objects = drained.tables.iter().flat_map(|tables| &tables.objects);
            let new = objects.map(|object| object.type_anchor);
            let new = new.filter(|&anchor| anchor != 0 && core.noted.insert(anchor));
            let found = |anchor| core.types.of_anchor(anchor).map_err(|why| why.to_string());
            let anchors = new.map(|anchor| (anchor, found(anchor))).collect();
            let declared = Declared { anchors, channels: take(&mut core.given) };
            if declared != Declared::default() {
                drained.notes.push(Note::Types(declared));
            }
        }
        Ok(())
    }

    fn advance(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        self.check(bench)
    }

    fn finish(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        self.check(bench)?;
        for name in &self.awaited {
            let scene = bench.scene();
            let names = scene.trace().state().channels.iter().map(|channel| &*channel.name);
            let hint = suggestion(name, names).unwrap_or("the firmware made none".into());
            drop(scene);
            if bench.has_run_its_course() {
                bail!("cannot use --type: no channel was called `{name}`; {hint}");
            }
            bench.notify(
                format!("--type had no effect: no channel was called `{name}`; {hint}"),
                true,
            );
        }
        Ok(())
    }
}
