//! A report as text.

use std::fmt::{self, Display};

use comfy_table::{CellAlignment, Table, presets};
use ipcscope_model::{Nanos, at_least, counted};

use crate::report::{Channel, Latency, Report};

/// What the user is told of a recording whose end is missing.
pub const TRUNCATED: &str = "The recording is truncated: its end is missing.";
/// And of one that lacks an earlier part.
pub const DAMAGED: &str = "The recording is damaged: a part of it is missing, which leaves a gap.";

impl Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let target = format!("{} on {}", self.firmware.join(" + "), self.chip);
        writeln!(
            f,
            "{target}: {} events in {}, {} lost",
            self.events,
            Nanos(self.duration_ns),
            at_least(text(self.lost), self.unknown_loss)
        )?;
        if !self.builds.is_empty() {
            let builds = self.builds.iter().map(|build| build.as_deref().unwrap_or("unknown"));
            writeln!(f, "Build {}, through {}", Vec::from_iter(builds).join(" + "), self.probe)?;
        }
        self.labels.iter().try_for_each(|(key, value)| writeln!(f, "Label {key}={value}"))?;
        if self.unknown_loss {
            writeln!(f, "An agent started afresh, so an unknown number of events is missing.")?;
        }
        if self.damaged {
            writeln!(f, "{DAMAGED}")?;
        }
        if self.truncated {
            writeln!(f, "{TRUNCATED}")?;
        }
        if let Some(outages) = &self.outages {
            let (times, total) = (counted(outages.count, "time"), Nanos(outages.total_ns));
            let end = match outages.is_over {
                true => format!("back after {total} in all"),
                false => "not back by the end".into(),
            };
            writeln!(f, "The target was out of sight {times}, and {end}.")?;
        }
        if let Some(pauses) = &self.pauses {
            writeln!(
                f,
                "Halted {} to be read, for up to {} each and {} in all.",
                counted(pauses.count, "time"),
                Nanos(pauses.longest_ns),
                Nanos(pauses.total_ns),
            )?;
            if pauses.messages != 0 {
                let messages = counted(pauses.messages, "message");
                writeln!(f, "Latencies leave out {messages} that may have waited for that.")?;
            }
        }

        let cores = self.cores.iter().map(|core| {
            let lost = at_least(text(core.lost), core.unknown_loss);
            [text(core.id), text(core.name), text(core.events), lost]
        });
        if self.cores.iter().any(|core| core.stack.is_some()) {
            let cores = cores.zip(&self.cores).map(|([id, name, events, lost], core)| {
                [id, name, events, lost, core.stack.map_or(text("-"), text)]
            });
            table(f, ["core", "name", "events", "lost", "stack"], 2, cores)?;
        } else {
            table(f, ["core", "name", "events", "lost"], 2, cores)?;
        }
        self.missing_cores.iter().try_for_each(|sentence| writeln!(f, "{sentence}"))?;

        let header = [
            "channel",
            "kind",
            "cores",
            "sent",
            "received",
            "refused",
            "max depth",
            "p50",
            "p99",
            "max",
        ];
        table(f, header, 3, self.channels.iter().map(channel_row))?;
        for channel in &self.channels {
            if let Some(count @ 1..) = channel.overwritten {
                writeln!(
                    f,
                    "`{}` had {} overwritten unread.",
                    channel.name,
                    counted(count, "value")
                )?;
            }
        }
        self.write_caveats(f)?;
        let uncertainties =
            self.channels.iter().filter_map(|channel| Some(channel.latency_ns?.uncertainty));
        if let Some(worst) = uncertainties.max().filter(|&worst| worst != 0) {
            writeln!(
                f,
                "99% of the latencies between separate clocks are right to within {}.",
                Nanos(worst)
            )?;
        }
        self.write_slowest(f)?;

        let pools = self.pools.iter().map(|pool| {
            let in_use = format!("{} of {}", pool.in_use.map_or(text("?"), text), pool.descriptors);
            [text(pool.name), in_use, text(pool.allocs), text(pool.frees), text(pool.refused)]
        });
        table(f, ["pool", "in use", "allocs", "frees", "refused"], 1, pools)?;
        self.write_parts(f)?;
        let blocked = self.cores.iter().flat_map(|core| {
            core.waits.iter().filter_map(|wait| {
                let age = self.duration_ns.saturating_add_signed(wait.since_ns.saturating_neg());
                let on = format!("{}{}", if wait.for_room { "room in " } else { "" }, wait.on);
                let at = wait.source.as_ref().map_or(text("-"), text);
                Some([text(wait.task?), text(core.id), on, at, text(Nanos(age))])
            })
        });
        table(f, ["waiting task", "core", "waits on", "at", "for"], 4, blocked)?;

        write!(f, "\n{}", self.findings)
    }
}

pub(crate) fn text(value: impl Display) -> String {
    value.to_string()
}

impl Report<'_> {
    /// What the channels' figures leave out.
    fn write_caveats(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.has_uncounted_events {
            return writeln!(
                f,
                "* Some events had no trace point to count them, so any total may be short."
            );
        }
        let any = |is_so: fn(&Channel<'_>) -> bool| self.channels.iter().any(is_so);
        let caveats = [
            (
                any(|it| it.partial),
                "* Some events are not in the trace. Totals include them; depths and latencies do not.",
            ),
            (
                any(|it| it.partial && it.deleted),
                "  A deleted channel's totals may lack them too, and so may its carrier's.",
            ),
            (
                any(|it| it.depth.is_none() && it.muted),
                "  A muted channel's totals are as its cores last stated them.",
            ),
            (
                any(|it| it.depth.is_none() && !it.muted),
                "  The trace ends in a gap, so each total is as its core last stated it.",
            ),
        ];
        caveats
            .iter()
            .filter(|(applies, _)| *applies)
            .try_for_each(|(_, text)| writeln!(f, "{text}"))
    }
}

fn channel_row(channel: &Channel<'_>) -> [String; 10] {
    let cores = |ids: &[u8]| {
        if ids.is_empty() { text("-") } else { ids.iter().map(text).collect::<Vec<_>>().join(",") }
    };
    let latency = |pick: fn(Latency) -> u64| {
        channel.latency_ns.map_or(text("-"), |latency| text(Nanos(pick(latency))))
    };
    let indent = if channel.carrier.is_some() { "  " } else { "" };
    [
        format!("{indent}{}{}", channel.name, if channel.partial { " *" } else { "" }),
        format!("{}{}", channel.kind, if channel.deleted { ", deleted" } else { "" }),
        format!("{} > {}", cores(&channel.writers), cores(&channel.readers)),
        text(channel.sent),
        text(channel.received),
        text(channel.refused),
        text(channel.depth_max),
        latency(|latency| latency.p50),
        latency(|latency| latency.p99),
        latency(|latency| latency.max),
    ]
}

/// Writes a table whose first `words` columns hold words and the rest figures, unless it has no rows.
pub fn table<const N: usize>(
    f: &mut fmt::Formatter<'_>,
    header: [&str; N],
    words: usize,
    rows: impl Iterator<Item = [String; N]>,
) -> fmt::Result {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(header).add_rows(rows);
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if index >= words {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    if table.is_empty() { Ok(()) } else { writeln!(f, "\n{}", table.trim_fmt()) }
}
