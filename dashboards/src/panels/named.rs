//! The panels that a layout file can name.

use super::*;
use crate::View;
use crate::flow::{self, sequence, story, topology};
use crate::list::List;
use crate::scope::Scope;

#[rustfmt::skip]
pub const PANELS: &[Named] = &[
    Named::new("sequence", View::Sequence, sequence::draw, "An arrow for each message").takes(EVENTS | CORES | CHANNELS),
    Named::new("topology", View::Topology, topology::draw, "Cores and channels as a graph").takes(CORES | CHANNELS),
    Named::new("latency-table", View::Latency, flow::latency::table, "Each channel's percentiles").takes(CHANNELS),
    Named::new("latency-histogram", View::Latency, flow::latency::histogram, "The selected channel's histogram").takes(CHANNELS),
    Named::new("latency-percentiles", View::Latency, flow::latency::over_time, "Its percentiles over time").takes(CHANNELS),
    Named::new("latency-worst", View::Latency, flow::latency::worst, "Its slowest messages").takes(CHANNELS),
    Named::new("story", View::Story, story::steps, "Each step of the selected message"),
    Named::new("why", View::Story, story::time, "Where its time went"),
    Named::new("lineage", View::Story, story::lineage, "Its causes and effects"),
    Named::new("timeline", View::Timeline, crate::timeline::draw, "A lane for each core, and queues below").takes(CORES | CHANNELS | POOLS),
    Named::new("events", View::Events, events::draw, "The event log").takes(ALL),
    Named::new("event", View::Events, event::draw, "The selected event"),
    Named::new("payload", View::Events, contents::draw, "The selected message's value and bytes"),
    Named::new("related-events", View::Events, events::related, "Its message's other events"),
    Named::new("trouble", View::Events, events::of_trouble, "Gaps, refusals, halts and boots").takes(ALL),
    Named::new("channels", View::Channels, channels::draw, "Each channel's ends, rate and latency").takes(CHANNELS).fits(lines::channels),
    Named::new("channel", View::Channels, channel::draw, "The selected channel's type and totals").fits(|_, _, _| channel::HEIGHT as usize - 2),
    Named::new("channel-events", View::Channels, events::of_channel, "Its events").takes(ALL),
    Named::new("channel-latency", View::Channels, latency::draw, "Its percentiles"),
    Named::new("slowest", View::Channels, why::of_channel, "Why its slowest message was slow"),
    Named::new("rate-chart", View::Channels, charts::traffic, "Its rate").takes(CHANNELS),
    Named::new("latency-chart", View::Channels, charts::latency, "Its newest messages' latencies").takes(CHANNELS),
    Named::new("depth-chart", View::Queues, charts::depth, "Its depth").takes(CHANNELS),
    Named::new("total-rate-chart", View::Channels, charts::all_traffic, "The rate of all channels").takes(CHANNELS),
    Named::new("queues", View::Queues, queues::draw, "Each channel's depth and refusals").takes(CHANNELS).fits(lines::channels),
    Named::new("waiting", View::Queues, waiting::draw, "The messages in the selected queue"),
    Named::new("accumulators", View::Queues, accumulators::all, "Each accumulator's fill and timeout").fits(|it, _, _| lines::table(accumulators::shown(it, true).len())),
    Named::new("pools", View::Descriptors, pools::draw, "A map of each pool").takes(POOLS).fits(pools::lines),
    Named::new("descriptors", View::Descriptors, descriptors::draw, "Each descriptor's owner and age").takes(POOLS).fits(lines::descriptors),
    Named::new("descriptor", View::Descriptors, descriptor::draw, "The selected descriptor"),
    Named::new("descriptor-events", View::Descriptors, events::of_descriptor, "Its events").takes(ALL),
    Named::new("cores", View::Cores, cores::draw, "Each core's state, load and stack").takes(CORES).fits(lines::cores),
    Named::new("core", View::Cores, core::draw, "What the selected core waits on, reads and writes"),
    Named::new("core-events", View::Cores, events::of_core, "Its events").takes(ALL),
    Named::new("load-chart", View::Cores, charts::load, "Its load").takes(CORES),
    Named::new("event-rate-chart", View::Cores, charts::core_events, "Its rate of events").takes(CORES),
    Named::new("time", View::Tasks, time::draw, "What each core's time is spent on").fits(|it, _, _| lines::list(it, List::Time)),
    Named::new("task-queue", View::Tasks, task_queue::draw, "The tasks that wait to run").fits(|it, _, _| lines::list(it, List::TaskQueue)),
    Named::new("atomic-sections", View::Tasks, sections::draw, "Each atomic section's length").fits(|it, _, _| lines::list(it, List::Sections)),
    Named::new("variables", View::Tasks, variables::draw, "Traced variables, and who touches them").fits(|it, _, _| lines::list(it, List::Variables)),
    Named::new("calls", View::Calls, calls::draw, "Remote calls and active messages").fits(|it, _, _| lines::list(it, List::Calls)),
    Named::new("ports", View::Calls, ports::draw, "What each end of each port has sent").fits(|it, _, _| lines::list(it, List::Ports)),
    Named::new("starts", View::System, starts::draw, "Each core's start sequence and clock").fits(|it, _, _| lines::list(it, List::Starts)),
    Named::new("resources", View::System, resources::draw, "The resource table").fits(|it, _, _| lines::list(it, List::Resources)),
    Named::new("names", View::System, names::draw, "The name databases").fits(|it, _, _| lines::list(it, List::Names)),
    Named::new("images", View::Images, images::draw, "Each image's cores, flash and RAM").fits(|it, _, _| lines::table(it.state().images.iter().count())),
    Named::new("crates", View::Images, images::crates, "The selected image's crates"),
    Named::new("sections", View::Images, images::sections, "Its sections"),
    Named::new("shared-statics", View::Images, symbols::shared, "Its statics in shared memory"),
    Named::new("symbols", View::Images, symbols::linked, "Its exported and hidden symbols"),
    Named::new("console", View::Console, console::draw, "What the firmware prints, logs and reads").fits(|it, _, _| crate::transcript::kept(&it.state().console)),
    Named::new("file-requests", View::Console, console::file_requests, "Its other requests for files").fits(|it, _, _| it.state().console.file_requests().len()),
    Named::new("halts", View::Debug, halts::draw, "Why each core is halted").fits(|it, _, width| usize::from(halts::height(it, width)).saturating_sub(2)),
    Named::new("backtrace", View::Debug, backtrace::of_halt, "The halted core's calls"),
    Named::new("source", View::Debug, source::draw, "The source of the selected call"),
    Named::new("registers", View::Debug, registers::draw, "The halted core's registers"),
    Named::new("breakpoints", View::Debug, breakpoints::draw, "Each breakpoint's hits").fits(|it, _, _| lines::table(it.latest.sight.breakpoints.len())),
    Named::new("watches", View::Debug, watches::draw, "Each watched static's value").fits(|it, _, _| lines::table(it.latest.sight.watches.len())),
    Named::new("memory", View::Debug, memory::draw, "A window of the target's memory"),
    Named::new("traps", View::Traps, traps::draw, "Faults and panics").fits(|it, _, _| lines::table(it.state().traps.len())),
    Named::new("trap", View::Traps, trap::draw, "The selected trap's sentence and registers").fits(lines::trap),
    Named::new("trap-backtrace", View::Traps, backtrace::of_trap, "Its backtrace").fits(lines::trap_backtrace),
    Named::new("trap-events", View::Traps, events::before_trap, "The events that led to it").takes(ALL).fits(lines::trap_events),
    Named::new("rules", View::Rules, rules::draw, "Each rule's verdict").fits(|it, _, _| lines::table(it.moment().standings.len())),
    Named::new("rule", View::Rules, rule::draw, "The selected rule, and what it blames"),
    Named::new("findings", View::Findings, findings::list, "Every finding, under its cause").fits(|it, _, _| lines::table(it.state().findings.len())),
    Named::new("findings-brief", View::Findings, findings::draw, "The newest causes, in words").fits(|it, _, _| it.state().findings.len() * 2),
    Named::new("finding", View::Findings, finding::draw, "The selected finding's evidence and fix").fits(lines::finding),
];

/// What a panel can be narrowed by.
pub const EVENTS: u8 = 1;
pub const CORES: u8 = 2;
pub const CHANNELS: u8 = 4;
pub const POOLS: u8 = 8;
const ALL: u8 = EVENTS | CORES | CHANNELS | POOLS;

/// How many lines a panel has to show in a pane of this width. With none, it is empty.
type Lines = fn(&Dashboard, &Scope, u16) -> usize;

#[derive(Debug)]
pub struct Named {
    pub name: &'static str,
    /// The view whose keys it takes.
    pub home: View,
    pub draw: Panel,
    about: &'static str,
    pub takes: u8,
    pub lines: Option<Lines>,
}

impl Named {
    const fn new(name: &'static str, home: View, draw: Panel, about: &'static str) -> Self {
        Self { name, home, draw, about, takes: 0, lines: None }
    }

    /// Says which parts of `pane.scope` it heeds.
    const fn takes(self, takes: u8) -> Self {
        Self { takes, ..self }
    }

    /// Lets a layout give it just the height that it needs.
    const fn fits(self, lines: Lines) -> Self {
        Self { lines: Some(lines), ..self }
    }

    /// The keys that narrow it.
    pub fn narrowings(&self) -> String {
        let keys = [
            (EVENTS, "`filter`"),
            (CORES, "`cores`"),
            (CHANNELS, "`channels`"),
            (POOLS, "`pools`"),
        ];
        Vec::from_iter(keys.iter().filter(|it| self.takes & it.0 != 0).map(|it| it.1)).join(", ")
    }
}

/// The table of panels, as the docs have it.
pub fn panels_in_markdown() -> String {
    let row = |it: &Named| {
        let (fits, keys) = (if it.lines.is_some() { "yes" } else { "" }, it.narrowings());
        format!("| `{}` | {} | {} | {keys} | {fits} |\n", it.name, it.about, it.home.title())
    };
    let rows: String = PANELS.iter().map(row).collect();
    format!("\n| Panel | Shows | Keys of | Narrowed by | Fits |\n|---|---|---|---|---|\n{rows}")
}
