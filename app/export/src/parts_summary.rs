//! The text of what only some firmware has. Each table is left out if it would be empty.

use std::collections::BTreeMap;
use std::fmt;

use ipcscope_model::Nanos;

use crate::parts::{Outcomes, Parts};
use crate::report::{Core, Report};
use crate::summary::{table, text};

fn or_dash(value: Option<impl fmt::Display>) -> String {
    value.map_or(text("-"), text)
}

fn marked(name: &str, outcomes: &Outcomes) -> String {
    format!("{name}{}", if outcomes.partial { " *" } else { "" })
}

fn round_trip(outcomes: &Outcomes) -> String {
    or_dash(outcomes.round_trip_ns.map(|ns| Nanos(ns.p50)))
}

impl Report<'_> {
    pub(crate) fn write_parts(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_payloads(f)?;
        self.write_traffic(f)?;
        self.write_cores(f)?;
        let Parts { resources, names, variables, console, console_lines, .. } = &self.parts;
        let grants = resources.iter().map(|grant| {
            let result = if grant.granted { "granted" } else { "REFUSED" };
            [grant.resource, grant.name, result, &text(grant.amount), &text(grant.limit)].map(text)
        });
        table(f, ["resource", "for", "result", "amount", "limit"], 3, grants)?;
        let names = names.iter().map(|entry| {
            [text(entry.name), text(entry.core), text(entry.owner), or_dash(entry.value)]
        });
        table(f, ["name", "on core", "owner", "value"], 1, names)?;
        let variables = variables.iter().map(|it| {
            let value = it.decoded.map_or_else(|| or_dash(it.value), |value| value.line(40));
            [text(it.name), text(it.sharing), value, text(it.reads), text(it.writes)]
        });
        table(f, ["variable", "sharing", "value", "reads", "writes"], 2, variables)?;
        if let Some(last) = console.last() {
            writeln!(f, "\nThe console's last line of {console_lines}: {last}")?;
        }
        Ok(())
    }

    fn write_payloads(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let typed = self.channels.iter().filter_map(|it| Some([it.name, it.ty?].map(text)));
        table(f, ["channel", "type"], 2, typed)?;
        let mut untyped = BTreeMap::<_, Vec<_>>::new();
        for channel in &self.channels {
            channel
                .why_untyped
                .into_iter()
                .for_each(|why| untyped.entry(why).or_default().push(channel.name));
        }
        for (why, names) in untyped {
            writeln!(f, "\nShown as bytes: {}, because {why}.", names.join(", "))?;
        }

        let changed =
            self.channels.iter().filter(|it| it.capture.is_some() || it.muted || it.faults != 0);
        let channels = changed.map(|it| {
            let events = if it.muted { "muted" } else { "-" };
            [text(it.name), or_dash(it.capture.as_ref()), text(events), text(it.faults)]
        });
        let pools = self.pools.iter().filter(|pool| pool.faults != 0);
        let pools = pools.map(|pool| [text(pool.name), text("-"), text("-"), text(pool.faults)]);
        table(f, ["changed by the host", "capture", "events", "faults"], 3, channels.chain(pools))
    }

    fn write_traffic(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let accumulators = self.channels.iter().filter_map(|channel| {
            let it = channel.accumulator.as_ref()?;
            let timeout = or_dash(it.timeout_ns.map(Nanos));
            let (by_watermark, by_timer) = (text(it.by_watermark), text(it.by_timer));
            Some([text(channel.name), text(it.watermark), timeout, by_watermark, by_timer])
        });
        let header = ["accumulator", "watermark", "timeout", "by watermark", "by timer"];
        table(f, header, 1, accumulators)?;
        let ports = self.parts.ports.iter().map(|port| {
            let (name, ends) = (marked(port.name, &port.outcomes), &port.outcomes);
            let counts = [port.asks, ends.abandoned, ends.pending as u64];
            let [asks, timeouts, pending] = counts.map(text);
            [
                name,
                asks,
                timeouts,
                pending,
                round_trip(ends),
                text(port.tells),
                text(port.overwritten),
            ]
        });
        let header = ["port", "asks", "timeouts", "pending", "p50", "tells", "overwritten"];
        table(f, header, 1, ports)?;
        let calls = self.parts.calls.iter().map(|call| {
            let (name, ends) = (marked(call.name, &call.outcomes), &call.outcomes);
            let counts = [call.calls, ends.abandoned, ends.failed, ends.pending as u64];
            let [calls, timeouts, failed, pending] = counts.map(text);
            [name, text(call.kind), calls, timeouts, failed, pending, round_trip(ends)]
        });
        table(f, ["call", "kind", "calls", "timeouts", "failed", "pending", "p50"], 2, calls)
    }

    fn write_cores(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let instant = |ns: i64| u64::try_from(ns).map_or(text("earlier"), |ns| text(Nanos(ns)));
        let is_traced =
            |core: &&Core| core.launched_ns.or(core.main_ns).is_some() || core.exit_code.is_some();
        let starts = self.cores.iter().filter(is_traced).map(|core| {
            let [launched, main] =
                [core.launched_ns, core.main_ns].map(|ns| or_dash(ns.map(instant)));
            [text(core.name), or_dash(core.started_by), launched, main, or_dash(core.exit_code)]
        });
        table(f, ["core", "started by", "at", "in main at", "exit code"], 1, starts)?;
        // With interrupts alone, the breakdown would say little more than the load.
        let has_tasks =
            |core: &&Core| core.time.iter().any(|it| matches!(it.kind, "task" | "handler"));
        let shares = self.cores.iter().filter(has_tasks).flat_map(|core| {
            core.time.iter().map(|share| {
                let what = format!("{} {}", share.kind, share.name.unwrap_or_default());
                let longest = or_dash(share.longest_ns.map(Nanos));
                [text(core.name), what, text(Nanos(share.ns)), or_dash(share.runs), longest]
            })
        });
        table(f, ["core", "spent on", "time", "runs", "longest"], 2, shares)
    }
}
