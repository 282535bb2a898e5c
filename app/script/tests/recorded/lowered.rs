//! An error that its lint later lowers to a note.

use std::time::Duration;

use ipcscope_model::LinkSpeed;
use ipcscope_recording::Writer;
use ipcscope_sim::{Board, Chip, Counter, Host, SlowStart};

use crate::{File, assert_verdicts};

fn slow_start(ms: u64) -> File {
    let chip = Chip::new(Counter::shared(1_000_000));
    let mut board = Board::new(chip, SlowStart::default(), LinkSpeed::Slow);
    let mut host = Host::attach(&board);
    host.drain_until(&mut board, Duration::from_millis(ms));
    host.detach(&mut board);
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut writer = Writer::new(file.reopen().unwrap(), &host.manifest).unwrap();
    host.rounds.iter().for_each(|round| writer.push(round).unwrap());
    writer.finish().unwrap();
    File(std::fs::read(file).unwrap())
}

#[test]
fn counts_and_loops_take_it_for_what_the_report_shows() {
    let script = r#"
        assert_eq(count("finding"), 0);
        let seen = 0;
        for event in events("finding") { seen += 1; }
        assert_eq(seen, 0);
        assert_eq(count("finding == core-never-started"), 1);
    "#;
    assert_verdicts(slow_start(1500), script, "ffp");
    assert_verdicts(slow_start(2000), script, "ppp");
}
