//! What the addresses in an agent's tables stand for.

use std::collections::HashSet;

use ipcscope_model::{Place, Symbols, Tables};
use ipcscope_wire::tables::{Site, Text};

use super::Elf;
use crate::lines::shorten;

/// The longest name or path taken from an ELF. A damaged table must not copy code to a recording.
const MAX_TEXT: u32 = 1024;

impl Elf {
    /// What the addresses in `tables` stand for.
    pub fn resolve(&mut self, tables: &Tables) -> Symbols {
        if let Some(trap) =
            tables.trap.filter(|trap| self.trap.as_ref().is_none_or(|known| known.0 != trap.site))
        {
            self.trap = self.place(trap.site).map(|place| {
                let function = place.function.clone().or_else(|| self.lines.function_at(&place));
                (trap.site, Place { function, ..place })
            });
        }
        let mut seen = HashSet::new();
        let files = tables.points.iter().flat_map(|point| point.lines.files()).flatten();
        let sites = tables.sites().chain(files).filter(|site| seen.insert(*site));
        Symbols {
            texts: tables
                .texts()
                .filter_map(|text| Some((text, self.text(text)?.to_owned())))
                .collect(),
            places: sites.filter_map(|site| Some((site, self.place(site)?))).collect(),
        }
    }

    fn text(&self, text: Text) -> Option<&str> {
        str::from_utf8(self.constants.get(text.address, text.len).filter(|_| text.len <= MAX_TEXT)?)
            .ok()
    }

    fn place(&self, site: Site) -> Option<Place> {
        if let Some((_, place)) = self.trap.as_ref().filter(|(trap, _)| *trap == site) {
            return Some(place.clone());
        }
        if site.len == 0 {
            return Some(self.lines.place(site.address));
        }
        let file = shorten(self.text(Text { address: site.address, len: site.len.into() })?);
        Some(Place { file, line: site.line.into(), function: None })
    }
}
