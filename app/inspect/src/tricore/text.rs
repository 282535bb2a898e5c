//! A report in words.

use ipcscope_model::printable;
use ipcscope_trace::FindingKind;

use super::backtrace::{Frame, Role};
use super::contexts::End;
use super::trap::Trap;
use super::{Free, Report, Used};
use crate::Finding;

/// The same frame so many times in a row is shown once.
const SHORTEST_REPEAT: usize = 4;

impl Report {
    pub(super) fn cpu_name(&self) -> String {
        self.cpu.map_or("CPU".into(), |cpu| format!("CPU{cpu}"))
    }

    /// The trap, if one is known.
    pub(crate) fn finding(&self) -> Option<Finding> {
        let trap = self.trap.as_ref()?;
        let trapped = self.backtrace.iter().find(|frame| frame.role == Role::Trapped);
        let function = trapped.and_then(|frame| frame.function.as_ref());
        let place = function.map(|name| format!(" in `{name}`")).unwrap_or_default();
        let (cpu, title) = (self.cpu_name(), title(trap));
        let message = format!("{cpu} took a trap{place}: {title}: {}", trap.meaning);
        Some(Finding::new(FindingKind::Trap, printable(&message), ""))
    }

    /// All of it, safe to print.
    pub fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        let mut row = |label: &str, text: String| lines.push(format!("{label:<9} {text}"));
        if let Some(from) = &self.cpu_from {
            row("CPU", format!("{}, from {from}", self.cpu_name()));
        }
        if let Some(trap) = &self.trap {
            row("Trap", format!("{}: {}", title(trap), trap.meaning));
            let tin = trap.tin_from.as_ref().map(|from| format!("; the TIN from {from}"));
            row("", format!("The class is from {}{}.", trap.class_from, tin.unwrap_or_default()));
        }
        if let Some(choice) = &self.pcxi {
            let (name, why) = (choice.layout.name(), &choice.why);
            row(
                "PCXI",
                match choice.guessed {
                    true => format!("{name} layout, as a guess: {why}. Pass --pcxi-layout."),
                    false => format!("{name} layout: {why}"),
                },
            );
        }
        let counts = self.used.iter().map(used).chain(self.free.iter().map(free));
        let counts = Vec::from_iter(counts).join("; ");
        if !counts.is_empty() {
            row("Contexts", counts);
        }
        self.problems.iter().for_each(|problem| row("Problem", problem.clone()));
        self.notes.iter().for_each(|note| row("Note", note.clone()));
        lines.extend((!self.backtrace.is_empty()).then(|| "Backtrace".into()));
        let mut index = 0;
        for run in self.backtrace.chunk_by(PartialEq::eq) {
            let shown = if run.len() < SHORTEST_REPEAT { run } else { &run[..1] };
            lines.extend(shown.iter().zip(index..).map(|(it, index)| frame(index, it)));
            if shown.len() < run.len() {
                lines.push(format!("      the same, {} more times", run.len() - 1));
            }
            index += run.len();
        }
        lines.iter().map(|line| printable(line)).collect()
    }
}

fn title(trap: &Trap) -> String {
    let tin = trap.tin.map(|tin| format!(", TIN {tin}")).unwrap_or_default();
    let name = trap.name.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
    format!("class {} ({}){tin}{name}", trap.class, trap.class_name)
}

fn count(count: usize, end: End) -> String {
    match end {
        End::Complete => count.to_string(),
        _ if count == 0 => "an unknown number".into(),
        _ => format!("at least {count}"),
    }
}

fn used(used: &Used) -> String {
    format!("{} in use", count(used.contexts.len(), used.end))
}

fn free(free: &Free) -> String {
    let spare =
        free.before_limit.map(|spare| format!(", of which {spare} can be used before an FCD trap"));
    format!("{} free{}", count(free.count, free.end), spare.unwrap_or_default())
}

fn frame(index: usize, frame: &Frame) -> String {
    let function = frame.function.as_deref().unwrap_or("?");
    let place =
        frame.file.as_ref().zip(frame.line).map(|(file, line)| format!(" at {file}:{line}"));
    let inlined = if frame.inlined { " (inlined)" } else { "" };
    let role = match frame.role {
        Role::Trapped => "  <- trapped",
        Role::Interrupted => "  <- interrupted",
        Role::Running | Role::Calling => "",
    };
    let place = place.unwrap_or_default();
    format!("{index:>4}  {:#010x}  {function}{place}{inlined}{role}", frame.address)
}
