//! The chip, the table `probe`, and whether a bare `ipcscope` loads the chip.

use std::num::NonZeroU32;

use anyhow::Result;
use ipcscope_link::{Chip, Emulation, Machine, ProbeOptions};
use ipcscope_model::LinkSpeed;
use ipcscope_query::Error;
use serde::Deserialize;
use toml::Spanned;

use super::Project;
use super::file::{File, Owner};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[serde(expecting = "a table, written `[probe]`")]
pub struct Written {
    probe: Option<Spanned<String>>,
    protocol: Option<Spanned<String>>,
    speed: Option<NonZeroU32>,
    chip_description_path: Option<Spanned<String>>,
    connect_under_reset: Option<bool>,
    non_interactive: Option<bool>,
    halt_to_read: Option<bool>,
    link: Option<Link>,
    parallel: Option<bool>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Link {
    Slow,
    Fast,
}

/// What a chip is reached for. A file's options that do not suit it are left out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Load,
    Attach,
    /// As `doctor` does, which has its own words for a chip that it does not know.
    Examine,
}

impl Project {
    /// Fills in what flags and the environment have left open.
    pub fn complete(&self, options: &mut ProbeOptions, purpose: Purpose) -> Result<()> {
        let named = self.files().find_map(|file| Some((file, file.written.chip.as_ref()?)));
        let named = named.filter(|_| options.chip.is_none());
        options.chip = options.chip.take().or(named.map(|(_, chip)| chip.get_ref().clone()));
        let is_emulated = is_emulated(options.chip.as_deref());
        // What is written for a real chip does not hold when an emulated one stands in for it.
        let files = Vec::from_iter(self.files().filter(|file| !is_emulated || file.is_emulated()));
        for file in &files {
            let own = file.probe_options()?;
            options.probe = options.probe.take().or(own.probe);
            options.protocol = options.protocol.or(own.protocol);
            options.speed = options.speed.or(own.speed);
            if let Some(path) = &file.written.probe.chip_description_path
                && options.chip_description_path.is_none()
            {
                options.chip_description_path = Some(file.input(path)?);
            }
        }
        let says = |key: fn(&Written) -> Option<bool>| {
            files.iter().find_map(|file| key(&file.written.probe)).unwrap_or(false)
        };
        // A variable that says no looks to clap like none at all.
        let is_open = |variable| std::env::var_os(variable).is_none();
        options.connect_under_reset |= purpose == Purpose::Load
            && is_open("PROBE_RS_CONNECT_UNDER_RESET")
            && says(|it| it.connect_under_reset);
        options.non_interactive |=
            is_open("PROBE_RS_NON_INTERACTIVE") && says(|it| it.non_interactive);
        options.halt_to_read |= says(|it| it.halt_to_read);
        if is_emulated {
            let starts = purpose != Purpose::Attach && options.probe.is_none();
            self.complete_emulation(&mut options.emulation, starts);
        }
        match named.filter(|_| purpose != Purpose::Examine) {
            Some((file, chip)) if let Err(error) = Chip::find(options) => {
                let said = format!("{:#}", anyhow::Error::new(error));
                let (message, help) = said.split_once("; ").unwrap_or((&said, "check the chip"));
                Err(file.mistake(chip.span(), message, help).into())
            }
            _ => Ok(()),
        }
    }

    fn complete_emulation(&self, emulation: &mut Emulation, starts_board: bool) {
        let link = self.files().find_map(|file| file.written.probe.link);
        emulation.link = emulation.link.or(link.map(|link| match link {
            Link::Slow => LinkSpeed::Slow,
            Link::Fast => LinkSpeed::Fast,
        }));
        let parallel = self.files().find_map(|file| file.written.probe.parallel);
        emulation.parallel |= starts_board && parallel == Some(true);
    }

    /// What a bare `ipcscope` does, given these flags and variables. It loads only a board of its own.
    pub fn usual_purpose(&self, given: &ProbeOptions) -> Result<Purpose> {
        let mut options = given.clone();
        self.complete(&mut options, Purpose::Examine)?;
        // A chip's description can make an emulated board's name stand for a real chip.
        let starts_board = is_emulated(options.chip.as_deref())
            && options.probe.is_none()
            && Chip::find(&options).is_ok_and(|chip| chip.is_emulated());
        Ok(if starts_board { Purpose::Load } else { Purpose::Attach })
    }
}

impl File {
    fn is_emulated(&self) -> bool {
        is_emulated(self.written.chip.as_ref().map(|chip| chip.get_ref().as_str()))
    }

    /// Its probe, protocol and speed.
    pub(super) fn probe_options(&self) -> Result<ProbeOptions, Error> {
        let Written { probe, protocol, speed, .. } = &self.written.probe;
        let options = ProbeOptions {
            probe: self
                .parse(probe, "write it as in \"2e8a:000c\", with `:SERIAL` if you need it")?,
            protocol: self.parse(protocol, "write \"swd\" or \"jtag\"")?,
            speed: speed.map(NonZeroU32::get),
            ..ProbeOptions::default()
        };
        // Some drivers take a socket's path or a host's address in place of a serial number.
        let serial = options.probe.as_ref().and_then(|it| it.serial_number.as_deref());
        let is_plain = |it: char| it.is_ascii_alphanumeric() || "-_".contains(it);
        match probe.as_ref().filter(|_| self.owner == Owner::Project) {
            Some(probe) if serial.is_some_and(|serial| !serial.chars().all(is_plain)) => {
                let message = "a project's file may name a probe only by a plain serial number";
                let help = "pass --probe, set PROBE_RS_PROBE, or put it in your own config.toml";
                Err(self.mistake(probe.span(), message, help))
            }
            _ => Ok(options),
        }
    }
}

fn is_emulated(chip: Option<&str>) -> bool {
    chip.and_then(Machine::named).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    const RP2040: &str = "chip = 'RP2040'\n";

    fn project(own: &str, user: &str) -> Project {
        let folder = tempfile::tempdir().unwrap();
        let read = |text, owner| {
            let path = folder.path().join("file.toml");
            std::fs::write(&path, text).unwrap();
            Some(File::read(&path, owner).unwrap())
        };
        Project {
            own: read(own, Owner::Project),
            user: read(user, Owner::User),
            ..Project::default()
        }
    }

    #[test]
    fn a_bare_command_loads_no_real_chip() {
        let loads =
            |own: &str, given| project(own, "").usual_purpose(&given).unwrap() == Purpose::Load;
        let emulated = "chip = 'qemu-an521'\n";
        assert!(!loads(RP2040, ProbeOptions::default()));
        assert!(loads(RP2040, ProbeOptions::for_chip("qemu-an521")));
        assert!(loads(emulated, ProbeOptions::default()));
        assert!(!loads(emulated, ProbeOptions::for_chip("RP2040")));

        let renamed = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&renamed, Machine::AN521.description.replace("an521", "an521-real"))
            .unwrap();
        let own =
            format!("{emulated}[probe]\nchip-description-path = '{}'", renamed.path().display());
        assert!(!loads(&own, ProbeOptions::default()));
    }

    #[test]
    fn each_option_comes_from_the_strongest_source_that_suits_the_chip() {
        let project = project(
            &format!("{RP2040}[probe]\nspeed = 2\nhalt-to-read = false\nlink = 'slow'"),
            "chip = 'other'\n[probe]\nspeed = 3\nhalt-to-read = true\nprobe = '2e8a:000c'",
        );
        let completed = |mut options| {
            project.complete(&mut options, Purpose::Examine).unwrap();
            let ProbeOptions { speed, probe, halt_to_read, emulation, .. } = options;
            (speed, probe.is_some(), halt_to_read, emulation.link.is_some())
        };
        assert_eq!(completed(ProbeOptions::default()), (Some(2), true, false, false));
        let given = ProbeOptions { speed: Some(1), ..ProbeOptions::default() };
        assert_eq!(completed(given), (Some(1), true, false, false));
        assert_eq!(completed(ProbeOptions::for_chip("qemu-an521")), (None, false, false, true));
    }
}
