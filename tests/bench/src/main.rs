//! Measures ipcscope beside its peers: on the target, over the link and on the host.

mod draw;
mod growth;
mod history;
mod host;
mod link;
mod live;
mod program;

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use comfy_table::{CellAlignment, Table, presets};
use ipcscope_cost::{Goal, Measurement};

#[derive(Parser)]
struct Args {
    /// Use small inputs, to check only that everything runs
    #[arg(long)]
    quick: bool,
    /// Also write the figures to this file
    #[arg(long)]
    json: Option<PathBuf>,
    /// Only run this command, and print its seconds and its peak in megabytes
    #[arg(long, hide = true, num_args = 1.., allow_hyphen_values = true)]
    cost: Vec<OsString>,
    /// Measure only these
    parts: Vec<Part>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Target,
    Messages,
    Adapters,
    Link,
    Host,
    History,
    Draw,
    Growth,
    Live,
    /// `live` at the length that its goals are for. It runs only if it is named
    Hour,
}

fn main() -> Result<()> {
    let args = Args::parse();
    if let Some((name, rest)) = args.cost.split_first() {
        return program::print_cost(name, rest);
    }
    let mut all = Vec::new();
    for &part in Part::value_variants() {
        if args.parts.is_empty() && part != Part::Hour || args.parts.contains(&part) {
            let figures = match part {
                Part::Target => ipcscope_cost::measure()?,
                Part::Messages => ipcscope_cost::measure_messages()?,
                Part::Adapters => ipcscope_cost::measure_adapters()?,
                Part::Link => link::measure(args.quick)?,
                Part::Host => host::measure(args.quick)?,
                Part::Draw => draw::measure(args.quick),
                Part::History => history::measure(args.quick)?,
                Part::Growth => growth::measure(args.quick)?,
                Part::Live | Part::Hour if args.quick => live::measure(live::MOMENT)?,
                Part::Live => live::measure(live::MINUTE)?,
                Part::Hour => live::measure(live::HOUR)?,
            };
            println!("{}\n", table(&figures));
            all.extend(figures);
        }
    }
    if args.quick {
        println!(
            "These figures come from small inputs and a slow build, and say nothing of speed."
        );
    }
    if let Some(path) = args.json {
        let entry = |figure: &Measurement| {
            let goal = figure.goal.map(|(Goal::AtMost(bound) | Goal::AtLeast(bound))| bound);
            serde_json::json!({"name": figure.name, "value": figure.value, "peer": figure.peer, "goal": goal, "met": is_met(figure)})
        };
        std::fs::write(
            path,
            serde_json::to_string_pretty(&all.iter().map(entry).collect::<Vec<_>>())?,
        )?;
    }
    Ok(())
}

fn is_met(figure: &Measurement) -> Option<bool> {
    figure.goal.map(|goal| match goal {
        Goal::AtMost(bound) => figure.value <= bound,
        Goal::AtLeast(bound) => figure.value >= bound,
    })
}

fn table(figures: &[Measurement]) -> String {
    let number = |value: f64| {
        format!("{value:.*}", if value < 10.0 { 2 } else { usize::from(value < 1000.0) })
    };
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(["", "ipcscope", "peer", "goal", ""]);
    for figure in figures {
        let goal = figure.goal.map(|goal| match goal {
            Goal::AtMost(bound) => format!("<= {}", number(bound)),
            Goal::AtLeast(bound) => format!(">= {}", number(bound)),
        });
        let verdict = is_met(figure).map(|met| if met { "met" } else { "MISSED" }.to_owned());
        let cells = [
            Some(figure.name.clone()),
            Some(number(figure.value)),
            figure.peer.map(number),
            goal,
            verdict,
        ];
        table.add_row(cells.map(Option::unwrap_or_default));
    }
    table
        .column_iter_mut()
        .skip(1)
        .for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    table.trim_fmt()
}
