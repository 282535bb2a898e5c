//! Loads firmware and runs it from reset.

use std::time::Duration;

use ipcscope_model::{LinkError, Memory};
use ipcscope_qemu::Machine;
use probe_rs::config::{DebugSequence, Registry};
use probe_rs::flashing::DownloadOptions;
use probe_rs::probe::Probe;
use probe_rs::{Permissions, Session, Target, VectorCatchCondition};

use crate::error::cause;
use crate::image::Images;
use crate::link::Connection;
use crate::sequence::HidingSequence;
use crate::{Error, Link, ProbeOptions, chip, port, probe};

const HALT_TIMEOUT: Duration = Duration::from_millis(500);

impl Link {
    /// Loads or flashes `elfs`, one for the chip or one for each core, and holds them at reset
    /// until [`Link::start`].
    ///
    /// `prepare` is called after the reset and before the first instruction. Only the first core is
    /// started; starting the others is the firmware's job. An emulated chip with no `--probe` gets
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
        let mut target = chip::find(options)?;
        let images = Images::new(&target, elfs)?;
        let DebugSequence::Arm(sequence) = target.debug_sequence else {
            return Err(Error::UnsupportedChip(target.name));
        };
        let sequence = HidingSequence::new(sequence, port::address_of(&target.cores[0]));
        target.debug_sequence = DebugSequence::Arm(sequence.clone());

        let (board, probe) = match Machine::named(&target.name) {
            Some(machine) if options.probe.is_none() => {
                let (board, probe) = probe::start_board(options, machine)?;
                (Some(board), probe)
            }
            _ => (None, probe::open(options, &target.name)?),
        };
        let probe_name = probe.get_name();
        let mut session = open_session(probe, target.clone(), options.connect_under_reset)?;
        program(&mut session, &images).map_err(|error| Error::Load(cause(&*error)))?;

        let mut link = Self::new(Connection::Loaded(Box::new(session)), &target, probe_name);
        link.board = board;
        let quirks = link.quirks;
        let let_boot = link.connection.interface().and_then(|it| quirks.let_boot(it));
        let_boot.map_err(|error| Error::Load(cause(&error)))?;
        prepare(&mut link).map_err(|error| Error::Load(format!("{error}: {}", error.source)))?;
        sequence.hide_cores();
        link.is_held = true;
        link.ram_start = images.ram_start.map(|address| address as u32);
        Ok(link)
    }

    /// Lets the firmware that was loaded run. After an attach it does nothing.
    pub fn start(&mut self) -> Result<(), Error> {
        let was_held = self.is_held;
        self.release_all()?;
        if was_held { self.check_readable() } else { Ok(()) }
    }

    pub(crate) fn release_all(&mut self) -> Result<(), Error> {
        if !std::mem::take(&mut self.is_held) {
            return Ok(());
        }
        self.each_reachable(Self::release).map_err(|error| Error::Load(error.to_string()))
    }
}

fn open_session(probe: Probe, target: Target, under_reset: bool) -> Result<Session, Error> {
    // A registry is consulted only for a target that is given by name.
    let (permissions, registry) = (Permissions::new(), Registry::new());
    let session = if under_reset {
        probe.attach_under_reset_with_registry(target, permissions, &registry)
    } else {
        probe.attach_with_registry(target, permissions, &registry)
    };
    session.map_err(|error| Error::Connect(cause(&error)))
}

/// Leaves the images in memory and the first core halted at its first instruction.
fn program(session: &mut Session, images: &Images) -> Result<(), Box<dyn std::error::Error>> {
    // probe-rs halts only the core that it loads through, while the others run from the same memory.
    // Where a reset starts them too, as on an STM32H7, they must wait to be prepared for.
    for (index, _) in session.list_cores() {
        let mut core = match session.core(index) {
            Err(probe_rs::Error::CoreDisabled(_)) => continue,
            core => core?,
        };
        core.halt(HALT_TIMEOUT)?;
        if index != 0 {
            core.enable_vector_catch(VectorCatchCondition::CoreReset)?;
        }
    }
    let written = write(session, images);
    for (index, _) in session.list_cores().into_iter().skip(1) {
        // The reset may have powered it off, and that clears the catch too.
        _ = session
            .core(index)
            .and_then(|mut it| it.disable_vector_catch(VectorCatchCondition::CoreReset));
    }
    written
}

fn write(session: &mut Session, images: &Images) -> Result<(), Box<dyn std::error::Error>> {
    if let Some(vector_table) = images.ram_start {
        // The reset comes first, since a boot ROM may overwrite RAM.
        session.core(0)?.reset_and_halt(HALT_TIMEOUT)?;
        images.loader.commit(session, DownloadOptions::default())?;
        session.prepare_running_on_ram(vector_table, 0)?;
    } else {
        images.loader.commit(session, DownloadOptions::default())?;
        session.core(0)?.reset_and_halt(HALT_TIMEOUT)?;
    }
    Ok(())
}
