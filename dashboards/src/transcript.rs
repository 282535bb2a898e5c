//! The console's lines and the firmware's logs, in one order.

use ipcscope_model::log;
use ipcscope_trace::{Console, ConsoleLine};

pub(crate) enum Entry<'a> {
    Console(ConsoleLine),
    /// With its time and the index of its core.
    Log(u64, usize, &'a log::Line),
}

/// All that is kept, oldest first. The lines that have not ended come last.
pub(crate) fn entries(console: &Console) -> Vec<Entry<'_>> {
    let log = |(time_ns, core, line)| Entry::Log(time_ns, core, line);
    let (mut logs, mut entries) = (console.logs_since(0).peekable(), Vec::new());
    for line in console.since(0) {
        entries.extend(std::iter::from_fn(|| logs.next_if(|it| it.0 < line.time_ns)).map(log));
        entries.push(Entry::Console(line.clone()));
    }
    entries.extend(logs.map(log).chain(console.unfinished().map(Entry::Console)));
    entries
}

/// How many of those have ended.
pub(crate) fn kept(console: &Console) -> usize {
    console.since(0).count() + console.logs_since(0).count()
}

/// How many lines have ever ended.
pub(crate) fn count(console: &Console) -> u64 {
    console.count() + console.log_count()
}
