//! Loads firmware and runs it from reset.

use std::time::Duration;

use ipcscope_model::{Architecture, LinkError, Memory};
use ipcscope_qemu::Machine;
use probe_rs::config::Registry;
use probe_rs::probe::Probe;
use probe_rs::{Core, Permissions, Session, Target};

use crate::hardware::Hardware;
use crate::image::Images;
use crate::probe::Source;
use crate::reconnect::Route;
use crate::{Error, Link, ProbeOptions, arm, chip, mishap, riscv};

pub(crate) const HALT_TIMEOUT: Duration = Duration::from_millis(500);

impl Link {
    /// Loads or flashes `elfs`, one for the chip or one for each core, and holds them at reset
    /// until [`Link::start`].
    ///
    /// `prepare` is called after the reset and before the first instruction. A core that a reset does
    /// not start is the firmware's to start. An emulated chip with no `--probe` gets
    /// a board of its own, which ends when the link is dropped.
    pub fn load(
        options: &ProbeOptions,
        elfs: &[&[u8]],
        prepare: impl FnOnce(&mut dyn Memory) -> Result<(), LinkError>,
    ) -> Result<Self, Error> {
        let mut link = Self::load_unread(options, elfs, prepare)?;
        link.choose_to_halt(options);
        Ok(link)
    }

    /// The same for a link that will not read the firmware as it runs.
    pub(crate) fn load_unread(
        options: &ProbeOptions,
        elfs: &[&[u8]],
        prepare: impl FnOnce(&mut dyn Memory) -> Result<(), LinkError>,
    ) -> Result<Self, Error> {
        let target = chip::find(options)?;
        let images = Images::new(&target, elfs)?;
        let blows = Machine::named(&target.name).map(|it| mishap::blows(&options.emulation, it));
        let blows = blows.transpose()?.unwrap_or_default();
        let source = Source::find_or_start(options, &target.name)?;
        let (hardware, probe_name) = match chip::architecture(&target) {
            Architecture::Riscv => riscv::load(&source, options, &target, &images).map(boxed)?,
            Architecture::Arm => arm::load(&source, options, &target, &images).map(boxed)?,
        };
        let mut link =
            Self::new(hardware, Route { source, options: options.clone(), target }, probe_name);
        (link.is_held, link.blows) = (true, blows);
        prepare(&mut link).map_err(|error| Error::Load(format!("{error}: {}", error.source)))?;
        Ok(link)
    }

    /// Lets the firmware that was loaded run. After an attach it does nothing.
    pub fn start(&mut self) -> Result<(), Error> {
        let was_held = self.is_held;
        self.release_all()?;
        if was_held {
            self.check_readable()?;
            if let Some(Route { source: Source::Started(board), .. }) = &self.route {
                board.schedule(std::mem::take(&mut self.blows));
            }
        }
        Ok(())
    }

    pub(crate) fn release_all(&mut self) -> Result<(), Error> {
        if !std::mem::take(&mut self.is_held) {
            return Ok(());
        }
        self.each_reachable(Self::release).map_err(|error| Error::Load(error.to_string()))
    }
}

fn boxed((hardware, probe): (impl Hardware + 'static, String)) -> (Box<dyn Hardware>, String) {
    (Box::new(hardware), probe)
}

pub(crate) fn open_session(
    probe: Probe,
    target: Target,
    options: &ProbeOptions,
) -> Result<Session, Error> {
    // A registry is consulted only for a target that is given by name.
    let (permissions, registry) = (Permissions::new(), Registry::new());
    let session = if options.connect_under_reset {
        probe.attach_under_reset_with_registry(target, permissions, &registry)
    } else {
        probe.attach_with_registry(target, permissions, &registry)
    };
    session.map_err(Error::connect)
}

/// Halts each core that is on, and does `then` with it and its index.
///
/// probe-rs halts only the core that it loads through, while the others run from the same memory.
pub(crate) fn halt_each(
    session: &mut Session,
    then: impl Fn(&mut Core<'_>, usize) -> Result<(), probe_rs::Error>,
) -> Result<(), probe_rs::Error> {
    for (index, _) in session.list_cores() {
        let mut core = match session.core(index) {
            Err(probe_rs::Error::CoreDisabled(_)) => continue,
            core => core?,
        };
        core.halt(HALT_TIMEOUT)?;
        then(&mut core, index)?;
    }
    Ok(())
}
