//! The ELF files of a system, and the two ways to a link that runs them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result, bail};
use ipcscope_drain::{Agent, Drain, Monitor, Ring};
use ipcscope_link::{AgentPart, AgentPlaces, Link, ProbeOptions};
use ipcscope_model::{Image, LinkSpeed, Manifest, Round};
use ipcscope_symbols::{Constants, Elf, Error, build_identity};

use crate::absence::other_programs;
use crate::output::{Progress, file_name};

/// The largest ELF file, far above any microcontroller's with all its debug information.
const MAX_ELF_BYTES: u64 = 1 << 30;

/// How much code is compared when the agent already vouches for the build: 0.25 s on a slow probe.
const SPOT_CHECK_BYTES: usize = 32 << 10;

/// The same when a target that was running it has been away or falls silent.
const RECHECK_BYTES: usize = 4 << 10;

/// One ELF for all cores, one for each, or one with sections for each.
#[derive(Default)]
pub struct Firmware {
    files: Vec<(PathBuf, Arc<[u8]>)>,
    programs: Vec<Program>,
    built_at: HashMap<PathBuf, SystemTime>,
}

/// One agent, and the cores that use it.
struct Program {
    path: PathBuf,
    build: Option<String>,
    /// Each core's view of the ELF, or one for them all.
    views: Vec<Elf>,
}

impl Program {
    fn elf(&self) -> &Elf {
        &self.views[0]
    }

    fn cores(&self) -> usize {
        self.elf().layout.cores.len as usize
    }
}

/// A target that runs some firmware, ready to be drained.
pub struct Connection {
    pub link: Link,
    pub drain: Drain,
    pub manifest: Manifest,
}

/// Reads ELF files whole.
pub fn read_all(paths: &[PathBuf]) -> Result<Vec<Vec<u8>>> {
    paths.iter().map(|path| read_elf(path)).collect()
}

pub fn read_elf(path: &Path) -> Result<Vec<u8>> {
    let shown = path.display();
    match std::fs::metadata(path) {
        Err(error) => {
            bail!("cannot open {shown}: {error}; check the path, and build the firmware first")
        }
        Ok(file) if !file.is_file() || file.len() > MAX_ELF_BYTES => {
            bail!("{shown} is not a file of up to 1 GiB; pass the ELF file that the linker made")
        }
        Ok(_) => std::fs::read(path).with_context(|| format!("cannot read {shown}")),
    }
}

impl Firmware {
    pub fn open(paths: &[PathBuf]) -> Result<Self> {
        let built_at =
            |path: &PathBuf| Some((path.clone(), path.metadata().ok()?.modified().ok()?));
        let built_at = paths.iter().filter_map(built_at).collect();
        Ok(Self { built_at, ..Self::parse(paths.iter().cloned().zip(read_all(paths)?))? })
    }

    pub fn parse(files: impl IntoIterator<Item = (PathBuf, Vec<u8>)>) -> Result<Self> {
        let mut parsed = Self::default();
        for (path, bytes) in files {
            let agents = match Elf::parse_all(&bytes) {
                // It is only loaded.
                Err(Error::NoAgent) => Vec::new(),
                agents => agents.with_context(|| unusable(&path))?,
            };
            if parsed.files.iter().any(|(_, other)| **other == bytes) {
                bail!(
                    "{} is given twice; pass an image that several cores run only once",
                    path.display()
                );
            }
            let build = build_identity(&bytes);
            let program = |views| Program { path: path.clone(), build: build.clone(), views };
            parsed.programs.extend(agents.into_iter().map(program));
            parsed.files.push((path, bytes.into()));
        }
        if let ([], [(path, _), ..]) = (&parsed.programs[..], &parsed.files[..]) {
            return Err(Error::NoAgent).context(unusable(path));
        }
        // Nothing else may rely on a layout before it has been checked.
        parsed.drain()?;
        Ok(parsed)
    }

    /// What its files hold now, if any has changed and they have the same cores.
    pub fn rebuilt(&self) -> Option<Self> {
        let paths = Vec::from_iter(self.files.iter().map(|(path, _)| path.clone()));
        let is_newer = |(path, built_at): (&PathBuf, &SystemTime)| {
            path.metadata().and_then(|file| file.modified()).is_ok_and(|it| it != *built_at)
        };
        let new = self.built_at.iter().any(is_newer).then(|| Self::open(&paths).ok())??;
        let cores = |firmware: &Self| Vec::from_iter(firmware.programs.iter().map(Program::cores));
        (new.images() != self.images() && cores(&new) == cores(self)).then_some(new)
    }

    /// Loads it, and starts it from reset.
    pub fn load(&self, options: &ProbeOptions) -> Result<Connection> {
        let _progress = Progress::with_probe("Loading the firmware", options);
        let mut drain = self.drain()?;
        let mut options = options.clone();
        options.emulation.agents = self.places();
        let options = &options;
        let link = Link::load(options, &self.images(), |memory| drain.prepare_for_reset(memory))?;
        Ok(Connection { manifest: self.manifest(&link, options, true), link, drain })
    }

    /// Connects to a target that is running it.
    pub fn attach(&self, options: &ProbeOptions) -> Result<Connection> {
        let _progress = Progress::with_probe("Attaching", options);
        let mut link = Link::attach(options)?;
        // One halt, which the first round ends and marks.
        link.prolong_pauses();
        let mut drain = self.drain()?;
        self.check_images(&mut link, &mut drain)?;
        Ok(Connection { manifest: self.manifest(&link, options, false), link, drain })
    }

    /// Fails unless the target holds the first image, and each other whose core runs a program.
    pub fn check_running(&self, link: &mut Link) -> Result<()> {
        self.check_images(link, &mut self.drain()?)
    }

    /// The code and the name of the image that begins with this core, unless that is the first.
    pub fn later_image(&self, core: usize) -> Option<(Constants, String)> {
        let (path, _, elf) = self.agents().skip(1).find(|(_, first, _)| *first == core)?;
        Some((elf.constants.clone(), file_name(path)))
    }

    fn check_images(&self, link: &mut Link, drain: &mut Drain) -> Result<()> {
        link.check_architecture(&self.images())?;
        for (image, (path, first_core, elf)) in self.agents().enumerate() {
            // The agent's word is not enough, as other firmware may have left its memory alone.
            // Nor is it needed, as the right firmware may not have started it yet.
            let build = drain.running_build(link, image);
            let build = if image == 0 { build } else { build.or(Ok(None)) };
            let is_right = build.and_then(|build| {
                let Some(build) = build else {
                    return elf.constants.are_in(link, first_core, usize::MAX);
                };
                let most_bytes = SPOT_CHECK_BYTES / if link.halts_to_read() { 16 } else { 1 };
                // A C agent can digest only some of its code, and no agent its initial values.
                let rest = elf.constants.beyond(&build);
                Ok(elf.constants.are_in(link, first_core, most_bytes)?
                    && rest.are_in(link, first_core, usize::MAX).unwrap_or(true))
            });
            let (shown, earlier) = (path.display(), Vec::from_iter(0..first_core));
            match is_right {
                Ok(true) => {}
                // Its core may be off, or be loaded later, and the others are traced meanwhile.
                _ if image != 0 && !other_programs(link, &earlier).contains(&first_core) => {
                    drain.suspect(image);
                }
                Ok(false) => bail!(
                    "the target is not running {shown}; pass the ELF that it does run, or load this one with `ipcscope run`"
                ),
                Err(error) => {
                    let advice =
                        format!("{shown} does not fit this chip; check --chip and the ELF");
                    return Err(error).context(advice);
                }
            }
        }
        Ok(())
    }

    /// Each agent's file, the index of its first core, and that core's image.
    pub fn agents(&self) -> impl Iterator<Item = (&Path, usize, &Elf)> {
        self.programs.iter().scan(0, |next, program| {
            let first_core = std::mem::replace(next, *next + program.cores());
            Some((&*program.path, first_core, program.elf()))
        })
    }

    /// Each file's bytes, whether it has an agent or not.
    pub fn images(&self) -> Vec<&[u8]> {
        self.files.iter().map(|(_, bytes)| &bytes[..]).collect()
    }

    /// Where the parts of each core's agent lie.
    pub fn places(&self) -> Vec<AgentPlaces> {
        let places = |monitor: Monitor| {
            let Ring { address, bytes, .. } = monitor.ring();
            let tables = monitor.entries().map(|entry| (AgentPart::Tables, entry));
            let others = [
                (AgentPart::Ring, address..address + bytes),
                (AgentPart::Offsets, monitor.offsets()),
            ];
            tables.chain(others).collect()
        };
        let monitors =
            self.agents().flat_map(|(_, _, elf)| Monitor::all(elf.agent, &elf.layout, 0));
        monitors.flatten().map(places).collect()
    }

    /// The names of the files that have no agent.
    pub fn untraced(&self) -> impl Iterator<Item = String> {
        self.files.iter().filter(|(path, _)| !self.has_agent(path)).map(|(path, _)| file_name(path))
    }

    fn has_agent(&self, path: &Path) -> bool {
        self.paths().any(|traced| traced == path)
    }

    pub fn drain(&self) -> Result<Drain> {
        let agent = |program: &Program| {
            let (path, elf) = (&program.path, program.elf());
            let (constants, mut verdict) = (elf.constants.clone(), None);
            // A core that has not started is asked about in every round.
            let is_build = move |identity: &_| match verdict {
                Some((judged, is_build)) if judged == *identity => is_build,
                _ => verdict.insert((*identity, constants.have_identity(identity))).1,
            };
            let agent = Agent::new(elf.agent, elf.layout, is_build);
            let agent = agent.with_context(|| unusable(path))?.named(path.display().to_string());
            let constants = elf.constants.clone();
            Ok(agent.checked_by(move |memory, identity| {
                constants.within(identity).are_in(memory, 0, RECHECK_BYTES)
            }))
        };
        Ok(Drain::new(self.programs.iter().map(agent).collect::<Result<_>>()?)?)
    }

    fn manifest(&self, link: &Link, options: &ProbeOptions, from_reset: bool) -> Manifest {
        let image = |program: &Program| Image {
            name: file_name(&program.path),
            cores: program.cores() as u8,
            build: program.build.clone(),
        };
        let target = link.describe().clone();
        Manifest {
            chip: target.chip,
            probe: described(target.probe, options),
            images: self.programs.iter().map(image).collect(),
            from_reset,
            ..Manifest::default()
        }
    }

    /// The name and the bytes of each file that has an agent.
    pub fn files(&self) -> Vec<(String, Arc<[u8]>)> {
        let traced = self.files.iter().filter(|(path, _)| self.has_agent(path));
        traced.map(|(path, bytes)| (file_name(path), bytes.clone())).collect()
    }

    /// The image that each core runs, by the core's index.
    pub fn elfs(&self) -> impl Iterator<Item = &Elf> {
        self.programs.iter().flat_map(|program| program.views.iter().cycle().take(program.cores()))
    }

    /// When the file that `core` runs was last changed, unless it is bundled.
    pub fn built_at(&self, core: usize) -> Option<SystemTime> {
        self.built_at.get(self.paths().nth(core)?).copied()
    }

    /// The file that each core's image is from.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.programs
            .iter()
            .flat_map(|program| std::iter::repeat_n(&*program.path, program.cores()))
    }

    /// Adds to a round's tables what they refer to in each core's own image.
    pub fn resolve(&mut self, round: &mut Round) {
        let mut cores = round.cores.iter_mut();
        for program in &mut self.programs {
            let views = (0..program.views.len()).cycle().take(program.cores());
            for (view, drained) in views.zip(&mut cores) {
                if let Some(tables) = &mut drained.tables {
                    tables.symbols = program.views[view].resolve(tables);
                }
            }
        }
    }
}

/// A probe's name, with the options that bear on a trace. `--probe` is left out, as it holds a
/// serial number or a path.
fn described(probe: String, options: &ProbeOptions) -> String {
    let link = options.emulation.link.map(|link| match link {
        LinkSpeed::Slow => "slow link".into(),
        LinkSpeed::Fast => "fast link".into(),
    });
    let facts = [
        Some(probe),
        options.protocol.map(|protocol| protocol.to_string()),
        options.speed.map(|khz| format!("{khz} kHz")),
        link,
        options.emulation.parallel.then(|| "parallel".into()),
    ];
    Vec::from_iter(facts.into_iter().flatten()).join(", ")
}

fn unusable(path: &Path) -> String {
    format!("cannot trace {}", path.display())
}
