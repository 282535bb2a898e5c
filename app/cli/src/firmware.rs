//! The ELF files of a system, and the two ways to a link that runs them.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use ipcscope_drain::{Agent, Drain};
use ipcscope_link::{Link, ProbeOptions};
use ipcscope_model::{Image, Manifest, Round};
use ipcscope_symbols::Elf;

use crate::output::file_name;

/// The largest ELF file, far above any microcontroller's with all its debug information.
const MAX_ELF_BYTES: u64 = 1 << 30;

/// How much code is compared when the agent already vouches for the build: 0.25 s on a slow probe.
const SPOT_CHECK_BYTES: usize = 32 << 10;

/// One ELF for all cores, or one for each.
pub struct Firmware(Vec<File>);

struct File {
    path: PathBuf,
    bytes: Vec<u8>,
    elf: Elf,
}

/// A target that runs some firmware, ready to be drained.
pub struct Connection {
    pub link: Link,
    pub drain: Drain,
    pub manifest: Manifest,
}

/// Reads ELF files whole.
pub fn read_all(paths: &[PathBuf]) -> Result<Vec<Vec<u8>>> {
    let read = |path: &PathBuf| {
        let shown = path.display();
        match std::fs::metadata(path) {
            Err(error) => {
                bail!("cannot open {shown}: {error}; check the path, and build the firmware first")
            }
            Ok(file) if !file.is_file() || file.len() > MAX_ELF_BYTES => {
                bail!(
                    "{shown} is not a file of up to 1 GiB; pass the ELF file that the linker made"
                )
            }
            Ok(_) => std::fs::read(path).with_context(|| format!("cannot read {shown}")),
        }
    };
    paths.iter().map(read).collect()
}

impl Firmware {
    pub fn open(paths: &[PathBuf]) -> Result<Self> {
        Self::parse(paths.iter().cloned().zip(read_all(paths)?))
    }

    pub fn parse(files: impl IntoIterator<Item = (PathBuf, Vec<u8>)>) -> Result<Self> {
        let mut parsed: Vec<File> = Vec::new();
        for (path, bytes) in files {
            let elf = Elf::parse(&bytes).with_context(|| unusable(&path))?;
            if parsed.iter().any(|other| other.bytes == bytes) {
                bail!(
                    "{} is given twice; pass an image that several cores run only once",
                    path.display()
                );
            }
            parsed.push(File { path, bytes, elf });
        }
        Ok(Self(parsed))
    }

    /// Loads it, and starts it from reset.
    pub fn load(&self, options: &ProbeOptions) -> Result<Connection> {
        let mut drain = self.drain()?;
        let images: Vec<_> = self.0.iter().map(|file| &file.bytes[..]).collect();
        let link = Link::load(options, &images, |memory| drain.prepare_for_reset(memory))?;
        Ok(Connection { manifest: self.manifest(&link, true), link, drain })
    }

    /// Connects to a target that is running it.
    pub fn attach(&self, options: &ProbeOptions) -> Result<Connection> {
        let mut drain = self.drain()?;
        let mut link = Link::attach(options)?;
        let mut first_core = 0;
        for (image, file) in self.0.iter().enumerate() {
            // The agent's word is not enough, as other firmware may have left its memory alone.
            // Nor is it needed, as the right firmware may not have started it yet.
            let is_right = drain.is_running(&mut link, image).and_then(|vouches| {
                let most_bytes = if vouches { SPOT_CHECK_BYTES } else { usize::MAX };
                file.elf.constants.are_in(&mut link, first_core, most_bytes)
            });
            let shown = file.path.display();
            if !is_right.with_context(|| {
                format!("{shown} does not fit this chip; check --chip and the ELF")
            })? {
                bail!(
                    "the target is not running {shown}; pass the ELF that it does run, or load this one with `ipcscope run`"
                );
            }
            first_core += file.elf.layout.cores.len as usize;
        }
        Ok(Connection { manifest: self.manifest(&link, false), link, drain })
    }

    fn drain(&self) -> Result<Drain> {
        let agent = |File { path, elf, .. }: &File| {
            let (constants, mut verdict) = (elf.constants.clone(), None);
            // A core that has not started is asked about in every round.
            let is_build = move |identity: &_| match verdict {
                Some((judged, is_build)) if judged == *identity => is_build,
                _ => verdict.insert((*identity, constants.have_identity(identity))).1,
            };
            Agent::new(elf.agent, elf.layout, is_build).with_context(|| unusable(path))
        };
        Ok(Drain::new(self.0.iter().map(agent).collect::<Result<_>>()?)?)
    }

    fn manifest(&self, link: &Link, from_reset: bool) -> Manifest {
        let image = |file: &File| Image {
            name: file_name(&file.path),
            cores: file.elf.layout.cores.len as u8,
        };
        let target = link.describe().clone();
        Manifest {
            chip: target.chip,
            probe: target.probe,
            images: self.0.iter().map(image).collect(),
            from_reset,
        }
    }

    /// The image that each core runs, by the core's index.
    pub fn elfs(&self) -> impl Iterator<Item = &Elf> {
        self.0
            .iter()
            .flat_map(|file| std::iter::repeat_n(&file.elf, file.elf.layout.cores.len as usize))
    }

    /// Adds to a round's tables what they refer to in each core's own image.
    pub fn resolve(&mut self, round: &mut Round) {
        let mut cores = round.cores.iter_mut();
        for File { elf, .. } in &mut self.0 {
            let own = cores.by_ref().take(elf.layout.cores.len as usize);
            for tables in own.filter_map(|drained| drained.tables.as_mut()) {
                tables.symbols = elf.resolve(tables);
            }
        }
    }
}

fn unusable(path: &std::path::Path) -> String {
    format!("cannot trace {}", path.display())
}
