//! Prints the figures alone, for tuning the agent.

use ipcscope_cost::{measure, measure_adapters, measure_messages};

fn main() -> anyhow::Result<()> {
    for row in measure()?.into_iter().chain(measure_messages()?).chain(measure_adapters()?) {
        let peer = row.peer.map(|peer| format!("{peer:.2}")).unwrap_or_default();
        let goal = row.goal.map(|goal| format!("{goal:.1?}")).unwrap_or_default();
        println!("{:<80}{:>9.2}{peer:>9}  {goal}", row.name, row.value);
    }
    Ok(())
}
