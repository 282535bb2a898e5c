//! Loads firmware through a probe-rs session, which is kept for its debug interface.

use probe_rs::config::DebugSequence;
use probe_rs::flashing::DownloadOptions;
use probe_rs::{Session, Target, VectorCatchCondition};

use super::sequence::HidingSequence;
use super::{Connection, CortexM};
use crate::image::Images;
use crate::load::{HALT_TIMEOUT, halt_each, open_session};
use crate::probe::Source;
use crate::{Error, ProbeOptions, port};

/// Also gives the probe's name.
pub(crate) fn load(
    source: &Source,
    options: &ProbeOptions,
    target: &Target,
    images: &Images,
) -> Result<(CortexM, String), Error> {
    let sequence =
        HidingSequence::new(port::sequence_of(target), port::address_of(&target.cores[0]));
    let mut target = target.clone();
    target.debug_sequence = DebugSequence::Arm(sequence.clone());
    let probe = source.open(options)?;
    let probe_name = probe.get_name();
    let mut session = open_session(probe, target.clone(), options)?;
    program(&mut session, images).map_err(|error| Error::load(&*error))?;

    let mut chip = CortexM::new(Connection::Loaded(Box::new(session)), &target);
    let quirks = chip.quirks;
    let let_boot = chip.connection.interface().and_then(|it| quirks.let_boot(it));
    let_boot.map_err(|error| Error::load(&error))?;
    sequence.hide_cores();
    chip.ram_start = images.ram_start;
    Ok((chip, probe_name))
}

/// Leaves the images in memory and the first core halted at its first instruction.
fn program(session: &mut Session, images: &Images) -> Result<(), Box<dyn std::error::Error>> {
    // Where a reset starts the other cores too, as on an STM32H7, they must wait to be prepared for.
    halt_each(session, |core, index| match index {
        0 => Ok(()),
        _ => core.enable_vector_catch(VectorCatchCondition::CoreReset),
    })?;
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
        session.prepare_running_on_ram(vector_table.into(), 0)?;
    } else {
        images.loader.commit(session, DownloadOptions::default())?;
        session.core(0)?.reset_and_halt(HALT_TIMEOUT)?;
    }
    Ok(())
}
