//! `inspect`.

#[path = "../../../inspect/tests/rings/made.rs"]
#[allow(dead_code, reason = "the library's own tests use the rest")]
mod made;

use ipcscope_inspect::Dialect;

use self::made::{BASE, Link, TO_HOST, TO_REMOTE, announcement};
use crate::ipcscope;
use crate::pty::Terminal;

#[test]
fn a_dump_has_queues_descriptors_a_registry_and_findings() {
    let mut link = Link::new(Dialect::RpmsgLite, 4, 16, 64);
    link.send(TO_REMOTE, (40, 30), b"first");
    link.send(TO_REMOTE, (40, 30), b"second");
    link.send(TO_REMOTE, (40, 53), &announcement(b"motor", 40, 0));
    link.send(TO_HOST, (30, 40), b"reply");
    link.receive(TO_HOST);
    link.release_twice(TO_HOST, 0);
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("ram.bin"), &link.ram.0).unwrap();
    let mut command = ipcscope(&["inspect", "--dump", &format!("ram.bin@{BASE}")]);
    command.cwd(folder.path());
    let mut terminal = Terminal::run(command);
    terminal.wait_until_taken();
    for (keys, texts) in [
        ("", &["SNAPSHOT", "ram.bin", "1 finding"][..]),
        ("", &["host-to-remote", "3/4"]),
        ("\rj", &["73 65 63 6f 6e 64"]),
        ("5", &["host-to-remote[1]", "outstanding", "\"second\""]),
        ("\t", &["host 40", "motor"]),
        ("\t", &["says nothing of the cores"]),
        // A trace's keys do nothing here.
        ("T7 pi:/DV.F", &["ring-corrupt", "`remote-to-host` is corrupt"]),
        ("\tj", &["The findings say why"]),
    ] {
        terminal.press(keys);
        terminal.wait_for(texts);
    }
    terminal.press("q");
    assert!(terminal.wait_until_restored().success());
}
