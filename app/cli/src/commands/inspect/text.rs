//! An inspection as text.

use std::fmt::{self, Display, Formatter};

use ipcscope_export::{Silenced, table};
use ipcscope_inspect::{Core, Custody, Finding, Inspection, Message, Queue};

/// The room for a payload. JSON has all of each.
const PAYLOAD_WIDTH: usize = 72;
const REGISTERS_A_LINE: usize = 4;

pub struct Text<'a>(pub &'a Inspection);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Inspection { origin, cores, rings, queues, endpoints, findings, .. } = self.0;
        writeln!(f, "Snapshot of {origin}")?;
        cores.iter().enumerate().try_for_each(|(id, it)| core(f, id, it))?;
        if let Some(report) = &self.0.tricore {
            writeln!(f, "\n{}", report.lines().join("\n"))?;
        }
        for located in rings {
            writeln!(f, "\n{}\n    {}", located.ring, located.grounds())?;
        }
        if queues.is_empty() && self.0.tricore.is_none() {
            writeln!(f, "\n{}", self.0.advice())?;
        }
        let header = ["queue", "kind", "address", "outstanding", "unread", "held"];
        table(f, header, 3, queues.iter().map(row))?;
        queues.iter().try_for_each(|queue| contents(f, queue))?;
        let endpoints = endpoints.iter().map(|it| {
            let link =
                if rings.len() > 1 { format!(" of ring {}", it.ring + 1) } else { "".into() };
            [format!("{} {}{link}", it.side.name(), it.address), it.label(), it.waiting.to_string()]
        });
        table(f, ["endpoint", "name", "waiting"], 2, endpoints)?;
        if findings.is_empty() {
            writeln!(f, "\nNo findings.")?;
        }
        findings.iter().try_for_each(|it| finding(f, it))?;
        let file = self.0.config.as_deref().unwrap_or_default();
        let mut silenced = self.0.silenced.iter().map(|(it, count)| Silenced::new(it, *count));
        silenced.try_for_each(|it| writeln!(f, "{file} silences {it}"))
    }
}

fn core(f: &mut Formatter<'_>, id: usize, core: &Core) -> fmt::Result {
    writeln!(f, "core {id} ({}): {}", core.name, core.state_name())?;
    core.registers.chunks(REGISTERS_A_LINE).try_for_each(|line| {
        line.iter().try_for_each(|(name, value)| write!(f, "  {name:>9} {value:#010x}"))?;
        writeln!(f)
    })
}

fn row(queue: &Queue) -> [String; 6] {
    let count = |count: Option<u32>| count.map_or("?".into(), |it| it.to_string());
    let (name, address) = (queue.name.clone(), format!("{:#010x}", queue.address));
    [name, queue.kind.into(), address, queue.depth(), count(queue.unread), count(queue.held())]
}

fn contents(f: &mut Formatter<'_>, queue: &Queue) -> fmt::Result {
    let line = |(message, custody): (&Message, Custody)| {
        let route = message.route.map(|(from, to)| format!("{from} -> {to}"));
        [
            format!("  {:#010x}", message.address),
            custody.name().into(),
            route.unwrap_or_default(),
            message.payload.len().to_string(),
            queue.summary(message, PAYLOAD_WIDTH),
        ]
    };
    let route = if queue.buffers.is_empty() { "" } else { "from -> to" };
    table(f, [&queue.name, "state", route, "bytes", "payload"], 5, queue.waiting().map(line))?;
    queue.notes.iter().try_for_each(|note| writeln!(f, "\n{}: {note}", queue.name))
}

fn finding(f: &mut Formatter<'_>, finding: &Finding) -> fmt::Result {
    let Finding { kind, severity, message, fix, figure, .. } = finding;
    writeln!(f, "\n{} [{}]: {message}", severity.name(), kind.name())?;
    figure.iter().try_for_each(|line| writeln!(f, "    {line}"))?;
    if fix.is_empty() { Ok(()) } else { writeln!(f, "    fix       {fix}") }
}
