//! Loads firmware through a probe-rs session.

use probe_rs::flashing::DownloadOptions;
use probe_rs::{Session, Target};

use super::{Harts, attach};
use crate::hardware::Hardware;
use crate::image::Images;
use crate::load::{halt_each, open_session};
use crate::probe::Source;
use crate::{Error, ProbeOptions};

/// Leaves the images in memory and every hart halted at its first instruction.
///
/// A session that knows the harts halts them all as it ends, and clears their triggers. So it ends
/// before the reset, and the probe is opened again.
pub(crate) fn load(
    source: &Source,
    options: &ProbeOptions,
    target: &Target,
    images: &Images,
) -> Result<(Harts, String), Error> {
    let mut session = open_session(source.open(options)?, target.clone(), options)?;
    program(&mut session, images).map_err(|error| Error::load(&*error))?;
    drop(session);

    let probe = source.open(options)?;
    let probe_name = probe.get_name();
    let mut harts = attach(probe, target)?;
    harts.ram_start = images.ram_start;
    harts.reset().map_err(|error| Error::load(&error))?;
    Ok((harts, probe_name))
}

fn program(session: &mut Session, images: &Images) -> Result<(), Box<dyn std::error::Error>> {
    halt_each(session, |_, _| Ok(()))?;
    Ok(images.loader.commit(session, DownloadOptions::default())?)
}
