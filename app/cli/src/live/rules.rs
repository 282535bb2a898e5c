//! Holds a live trace to a rules file.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use ipcscope_dashboards::{Request, Scene, is_violated};
use ipcscope_model::control::Order;
use ipcscope_query::{Rules, Standing};
use ipcscope_verdict::{Outcome, Verdict};

use super::Ending;
use super::service::{Bench, Service};
use crate::input::read_source;
use crate::output::{emit, tell};
use crate::results::{self, Delivery};

/// For how much of the target's time a rule may be in doubt before a headless trace says so.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Check the trace against this rules file as it goes
    #[arg(long, value_name = "RULES")]
    pub rules: Option<PathBuf>,

    /// Halt the cores when a rule first fails for good. A headless trace then ends
    #[arg(long)]
    halt_on_violation: bool,

    #[command(flatten)]
    results: results::Options,
}

impl Options {
    /// The first option given that only a live target can serve.
    pub fn needs_target(&self) -> Option<&'static str> {
        self.halt_on_violation.then_some("--halt-on-violation")
    }

    /// Mistakes are found here, before the target is touched.
    pub fn prepare(&self, live: &super::Options, inputs: &[PathBuf]) -> Result<Option<Referee>> {
        let Some(path) = &self.rules else {
            match self.needs_target().or(self.results.any_given()) {
                Some(option) => {
                    bail!("{option} is about rules, and none are given; add --rules FILE")
                }
                None => return Ok(None),
            }
        };
        let rules = Rules::parse(&read_source(path)?)?;
        let inputs = Vec::from_iter(inputs.iter().chain(&live.record).cloned());
        Ok(Some(Referee {
            rules,
            delivery: self.results.prepare(live.force, &inputs)?,
            may_halt: self.halt_on_violation,
            violated: HashSet::new(),
            has_warned: false,
        }))
    }
}

/// Acts on the standings, which the scene keeps.
pub struct Referee {
    pub rules: Rules,
    delivery: Delivery,
    may_halt: bool,
    /// The indices of the rules whose violations it has seen.
    violated: HashSet<usize>,
    has_warned: bool,
}

impl Referee {
    /// Tells how the trace went, and then the verdicts.
    pub fn conclude(self, mut ending: Ending) -> Result<()> {
        let wants_report = !self.delivery.is_json;
        // If standard output fails, the JUnit file must still get the results.
        let summed_up = ending.sum_up(wants_report);
        if wants_report && ending.has_summary() {
            // A failure to write comes again with the results.
            _ = emit("\n");
        }
        let outcomes = match ending.scene.verdicts() {
            Err(mistake) if !ending.is_broken() => {
                ending.result = Err(mistake.into());
                Ok(ending.scene.standings().iter().map(|it| it.outcome.clone()).collect())
            }
            verdicts => verdicts.map_err(Into::into),
        };
        summed_up.and(ending.deliver(&self.delivery, outcomes))
    }

    /// Tells what would otherwise spoil the verdicts only at the end, which may be hours away: a
    /// misspelt name, or events that lack what a rule needs. A window yet to end is no such thing.
    fn warn(&self, scene: &Scene) {
        let state = scene.trace().state();
        if let Err(error) = self.rules.clone().finish(state, false) {
            tell(format_args!("{}: so far {error}", error.source.quote(error.span.clone())));
        }
        for Standing { outcome, .. } in scene.standings().iter() {
            let Outcome { rule, verdict, detail, evidence, .. } = outcome;
            if *verdict == Verdict::Inconclusive && !evidence.is_empty() {
                tell(format_args!("The rule \"{rule}\" cannot be judged yet: {detail}"));
            }
        }
    }
}

impl Service for Referee {
    fn end(&self) -> Option<String> {
        self.may_halt.then(|| "a rule fails".into())
    }

    fn begin(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        bench.scene().judge_by(self.rules.clone());
        Ok(())
    }

    fn advance(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        let standings = bench.scene().standings();
        for (index, standing) in standings.iter().enumerate() {
            if !is_violated(standing) || !self.violated.insert(index) {
                continue;
            }
            let outcome = &standing.outcome;
            if bench.is_headless {
                let see =
                    outcome.evidence.first().map(|it| format!("; see {it}")).unwrap_or_default();
                tell(format_args!("The rule \"{}\" failed: {}{see}", outcome.rule, outcome.detail));
            }
            if std::mem::take(&mut self.may_halt) {
                bench.asked.push(Request::Debug(Order::HaltForRule(outcome.rule.clone())));
            }
        }
        if bench.is_headless && !self.has_warned && bench.scene().trace().watched() >= PATIENCE {
            self.has_warned = true;
            self.warn(&bench.scene());
        }
        Ok(bench.scene().check_rules()?)
    }

    fn finish(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        self.advance(bench)
    }
}
