//! Notes what each image holds.

use std::collections::HashMap;
use std::thread::JoinHandle;

use anyhow::Result;
use ipcscope_model::image::Contents;
use ipcscope_model::{Note, Round, Tables};
use ipcscope_symbols::contents::Survey;
use ipcscope_wire::vocabulary::Class;

use crate::firmware::Firmware;
use crate::live::service::{Bench, Service};

/// How much of each list goes into a recording.
const LISTED: usize = 32;

/// How many keys are followed, as a damaged table may show new ones for ever.
const MAX_KEYS: usize = 1 << 16;

pub struct Surveyor {
    /// The survey reads all the debug information, so it is made while the trace begins.
    making: Option<JoinHandle<Option<Survey>>>,
    survey: Option<Survey>,
    /// The cores that use each key of a channel or a pool, as bits.
    users: HashMap<u32, u32>,
    /// The keys that have gained a second user, and that the survey has yet to hear of.
    shared: Vec<(u8, u32)>,
}

impl Surveyor {
    pub fn new(firmware: &Firmware) -> Result<Self> {
        let files = firmware.files();
        let making = Some(std::thread::spawn(move || Survey::new(&files, LISTED).ok()));
        Ok(Self { making, survey: None, users: HashMap::new(), shared: Vec::new() })
    }

    fn follow(&mut self, core: usize, tables: &Tables) {
        let points = tables.points.iter().map(|point| (point.binding.class, point.binding.key));
        let objects = tables.objects.iter().map(|object| (object.class, object.key));
        for (class, key) in points.chain(objects) {
            let is_memory = matches!(Class::from_code(class), Some(Class::Channel | Class::Pool));
            if is_memory && self.users.len() < MAX_KEYS {
                let users = self.users.entry(key).or_default();
                if users.count_ones() == 1 && *users != 1 << core {
                    self.shared.push((core as u8, key));
                }
                *users |= 1 << core;
            }
        }
    }
}

impl Service for Surveyor {
    fn reload(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        Self::new(&bench.firmware).map(|new| *self = new)
    }

    fn annotate(&mut self, bench: &mut Bench<'_>, round: &mut Round) -> Result<()> {
        for (core, drained) in round.cores.iter().enumerate() {
            drained.tables.iter().for_each(|tables| self.follow(core, tables));
        }
        let mut note = |(core, contents): (usize, &Contents)| {
            // A damaged ELF can state two different numbers of cores.
            if let Some(drained) = round.cores.get_mut(core) {
                drained.notes.push(Note::Image(contents.clone()));
            }
        };
        if let Some(making) =
            self.making.take_if(|making| making.is_finished() || bench.stop.is_set())
        {
            self.survey = making.join().ok().flatten();
            self.survey.iter().flat_map(Survey::images).for_each(&mut note);
        }
        if let Some(survey) = &mut self.survey {
            for (core, key) in self.shared.drain(..) {
                survey.traced(core, key).into_iter().for_each(&mut note);
            }
        }
        Ok(())
    }
}
