//! Keeping a live trace's past: checkpoints for its recording, and a spill to scroll back in.

use ipcscope_dashboards::Scene;
use ipcscope_history::{self as history, Key, Scribe, Spill};
use ipcscope_query::parse_size;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Keep this much of the trace in temporary files, to scroll back in [default: 1GiB]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    history: Option<u64>,
}

fn size(text: &str) -> Result<u64, String> {
    parse_size(text).map_err(|error| format!("{}; {}", error.message, error.help))
}

impl Options {
    pub fn any_given(&self) -> Option<&'static str> {
        self.history.map(|_| "--history")
    }

    /// Nothing can look back at a trace with no screen.
    pub fn spill(&self, is_headless: bool) -> Option<Spill> {
        (!is_headless).then(|| self.history.map(|cap| Spill { cap }).unwrap_or_default())
    }
}

/// `None` if it would have nothing to do. `scene` must have its rules, and have had no round.
pub fn begin(scene: &mut Scene, spill: Option<Spill>, is_recorded: bool) -> Option<Scribe> {
    let config = scene.trace().state().config().clone();
    let options = history::Options {
        config,
        passenger: scene.passenger(),
        key: Key::User,
        ..Default::default()
    };
    let scribe =
        (spill.is_some() || is_recorded).then(|| Scribe::new(&scene.manifest, options, spill));
    scene.history = scribe.as_ref().and_then(Scribe::history);
    scribe
}
