//! Ends the trace at an event.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use ipcscope_model::{Event, Kind};
use ipcscope_query::{Arrivals, Sieve, Truth};
use ipcscope_trace::State;
use ipcscope_verdict::Evidence;

use crate::failure::{Failure, Inconclusive};
use crate::live::service::{Bench, Service};

/// How often the filter is checked against the trace, and for how long a name may be missing before
/// the user hears of it.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Stop at the first event that matches, such as 'trap' or 'get and latency > 2ms'
    #[arg(long, value_name = "EXPR")]
    until: Option<String>,
}

impl Options {
    pub fn any_given(&self) -> Option<&'static str> {
        self.until.as_ref().map(|_| "--until")
    }
}

pub struct Until(Option<Watch>);

struct Watch {
    sieve: Sieve,
    duration: Option<Duration>,
    /// Matches with their numbers, which wait until it is known whether they are from before an
    /// attach.
    unsorted: Vec<(u64, Event)>,
    is_past_history: bool,
    findings: Arrivals,
    /// What met it, in words.
    met: Option<String>,
    checked: Instant,
    has_warned: bool,
}

impl Until {
    /// Bad options are found here, before the target is touched.
    pub fn new(options: Options, duration: Option<Duration>) -> Result<Self> {
        let watch = |filter| Watch {
            sieve: Sieve::new(filter),
            duration,
            unsorted: Vec::new(),
            is_past_history: false,
            findings: Arrivals::default(),
            met: None,
            checked: Instant::now(),
            has_warned: false,
        };
        Ok(Self(options.until.map(|text| text.parse().map(watch)).transpose()?))
    }
}

impl Service for Until {
    fn end(&self) -> Option<String> {
        self.0.as_ref().map(|watch| format!("`{}` matches", watch.sieve.filter))
    }

    fn overhear(&mut self, state: &State, event: &Event) {
        if let Some(watch) = &mut self.0
            && watch.met.is_none()
            && (watch.unsorted.is_empty() || !watch.is_past_history)
            && watch.sieve.passes(state, event)
        {
            watch.unsorted.push((state.events(), event.clone()));
        }
    }

    fn advance(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        let Some(watch) = &mut self.0 else { return Ok(()) };
        watch.sort(bench);
        if watch.met.is_some() {
            bench.is_overdue = true;
            bench.stop.set();
            return Ok(());
        }
        watch.sieve.check()?;
        if watch.checked.elapsed() >= PATIENCE {
            watch.checked = Instant::now();
            watch.check(bench)?;
        }
        Ok(())
    }

    fn finish(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        let Some(watch) = &mut self.0 else { return Ok(()) };
        watch.sort(bench);
        let filter = &watch.sieve.filter;
        if let Some(met) = &watch.met {
            bench.conclude(format!("`{filter}` matched {met}"));
            return Ok(());
        }
        let scene = bench.scene();
        let state = scene.trace().state();
        filter.check_certain(state)?;
        let Some(duration) = watch.duration.filter(|_| bench.is_overdue) else {
            bail!(Inconclusive(format!("The trace ended before anything matched `{filter}`.")));
        };
        filter.check(state)?;
        let duration = humantime::format_duration(duration);
        let lost = (state.lost() != 0).then(|| format!("events lost: {}", state.lost()));
        let doubts = watch.sieve.doubts(state).into_iter().chain(lost);
        let doubts = String::from_iter(doubts.map(|doubt| format!("; {doubt}")));
        bail!(Failure(format!("Nothing matched `{filter}` within {duration}{doubts}.")))
    }
}

impl Watch {
    /// Takes the first match that counts. What a flight recorder held from before an attach does
    /// not, but for what is still wrong: traps and other findings.
    fn sort(&mut self, bench: &Bench<'_>) {
        let scene = bench.scene();
        let (trace, from_reset) = (scene.trace(), scene.manifest.from_reset);
        let (state, began_ns) = (trace.state(), trace.state().attached_ns);
        self.is_past_history = from_reset || !trace.watched().is_zero();
        let is_in_time = |time_ns: u64| {
            let watched = Duration::from_nanos(time_ns.saturating_sub(began_ns));
            self.duration.is_none_or(|duration| watched <= duration)
        };
        let event = self.unsorted.drain(..).find(|(_, event)| {
            from_reset || event.time_ns > began_ns || matches!(event.kind, Kind::Trap(_))
        });
        let finding = self.findings.take(state, None).into_iter().find(|arrival| {
            is_in_time(arrival.event.time_ns)
                && self.sieve.filter.test_arrival(state, arrival) == Truth::Yes
        });
        let event = event.filter(|(_, event)| is_in_time(event.time_ns));
        let event =
            event.map(|(number, event)| format!("{}.", Evidence::of_event(state, number, &event)));
        let finding = finding.map(|it| format!("a finding: {}", state.findings[it.place].message));
        self.met = self.met.take().or(event).or(finding);
    }

    /// Says once why the wait may be in vain.
    fn check(&mut self, bench: &Bench<'_>) -> Result<()> {
        let scene = bench.scene();
        let (trace, filter) = (scene.trace(), &self.sieve.filter);
        filter.check_certain(trace.state())?;
        if self.has_warned || trace.watched() < PATIENCE {
            return Ok(());
        }
        let missing = filter.check(trace.state()).err().map(|error| error.to_string());
        let warning = missing.or_else(|| self.sieve.doubts(trace.state()).into_iter().next());
        drop(scene);
        if let Some(warning) = warning {
            bench.notify(format!("--until is still waiting, and so far {warning}"), true);
            self.has_warned = true;
        }
        Ok(())
    }
}
