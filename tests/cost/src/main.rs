//! Prints the figures alone, for tuning the agent.

fn main() -> anyhow::Result<()> {
    for row in ipcscope_cost::measure()? {
        let peer = row.peer.map(|peer| format!("{peer:.2}")).unwrap_or_default();
        let goal = row.goal.map(|goal| format!("{goal:.1?}")).unwrap_or_default();
        println!("{:<64}{:>9.2}{peer:>9}  {goal}", row.name, row.value);
    }
    Ok(())
}
