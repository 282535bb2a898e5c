//! The examples in each command's help and man page.

use clap::Command;

/// What each does, and its command line, whose second word says whose example it is.
const EXAMPLES: &[(&str, &str)] = &[
    ("Watch a leak, and see it named", "ipcscope demo leak"),
    ("The same firmware without its bug", "ipcscope demo leak --fixed"),
    ("Record the healthy pipeline", "ipcscope demo --headless --duration 2s --record run.mcap"),
    ("Flash a board and trace it", "ipcscope run app.elf --chip RP2040"),
    (
        "Check one image for each core on an emulated board",
        "ipcscope run app.elf dsp.elf --chip qemu-an521 --duration 5s --rules audio.rules",
    ),
    ("Look at a board that has hung", "ipcscope attach app.elf --chip RP2040"),
    (
        "Keep the minute before the first bug",
        "ipcscope attach app.elf --chip RP2040 --record bench.mcap --keep 60s --until finding",
    ),
    ("Start a board to attach to", "ipcscope emulate app.elf --chip qemu-an521"),
    ("Play a recording", "ipcscope replay run.mcap"),
    ("Open it paused at a moment", "ipcscope replay run.mcap --at 1.5s"),
    ("Sum up a run", "ipcscope report run.mcap"),
    ("Explain one message's latency", "ipcscope report run.mcap --message 384"),
    ("Draft rules from a good run", "ipcscope check good.mcap --suggest --output flow.rules"),
    ("Check a run in CI", "ipcscope check run.mcap --rules audio.rules --junit results.xml"),
    ("Compare a run with a good one", "ipcscope diff good.mcap run.mcap"),
    (
        "Leave out the start-up, and allow more latency",
        "ipcscope diff good.mcap run.mcap --skip 100ms --tolerance latency=50%",
    ),
    ("List the late messages", "ipcscope export run.mcap --format csv --filter 'latency > 200us'"),
    ("Make a file for Perfetto", "ipcscope export run.mcap --format perfetto --output run.pftrace"),
    ("Save half a second", "ipcscope cut run.mcap --from 1s --to 1.5s --output glitch.mcap"),
    ("Test a recording", "ipcscope script checks.rhai run.mcap"),
    ("Drive live firmware", "ipcscope script checks.rhai app.elf --chip qemu-an521"),
    ("Read a running board's queues", "ipcscope inspect --chip RP235x --elf app.elf"),
    ("Find the rings in a dump of RAM", "ipcscope inspect --dump sram.bin@0x202c0000"),
    ("Compare two cores' images", "ipcscope images app.elf dsp.elf"),
    ("Show what a recording noted of them", "ipcscope images run.mcap"),
    ("Find out why no trace appears", "ipcscope doctor app.elf --chip RP2040"),
    ("For bash", "ipcscope completions bash > ~/.local/share/bash-completion/completions/ipcscope"),
    ("For fish", "ipcscope completions fish > ~/.config/fish/completions/ipcscope.fish"),
    ("Install the pages for this user", "ipcscope man ~/.local/share/man/man1"),
];

/// What each example of the subcommand `name` does, and its command line.
pub fn of(name: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    EXAMPLES.iter().copied().filter(move |(_, line)| line.split(' ').nth(1) == Some(name))
}

/// Ends the help of `subcommand` with its examples.
pub fn add(subcommand: Command) -> Command {
    let style = *subcommand.get_styles().get_header();
    let examples = of(subcommand.get_name()).map(|(does, line)| format!("\n  # {does}\n  {line}"));
    let help = format!("{style}Examples:{style:#}{}", String::from_iter(examples));
    subcommand.after_help(help)
}
