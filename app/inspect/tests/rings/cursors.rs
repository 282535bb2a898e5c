//! How much a reader's private cursor proves.

use ipcscope_inspect::{Core, Dialect, Inspection, Snapshot};
use ipcscope_model::RunState;
use serde_json::json;

use crate::made::{BASE, Link, TO_REMOTE};

/// A ring of four, of which the remote holds some and has not read some.
fn stalled(held: u16, unread: u16) -> Snapshot {
    let mut link = Link::new(Dialect::RpmsgLite, 4, 16, 64);
    (0..held + unread).for_each(|_| link.send(TO_REMOTE, (1, 2), b"job"));
    (0..held).for_each(|_| link.receive(TO_REMOTE));
    let address = BASE + link.ram.0.len() as u32;
    link.ram.put_words(address, &[held.into()]);
    let mut snapshot = link.snapshot();
    snapshot.rings[0].cursors[TO_REMOTE] = Some(address);
    let cursor = json!({"queue": link.geometry.vrings[TO_REMOTE], "owner": "remote",
        "is_reader": true, "watched": [[address, held]], "stray": null, "is_active": false});
    snapshot.cursors.push(serde_json::from_value(cursor).unwrap());
    snapshot
}

/// Its findings, and how many notes its queue has.
fn told(snapshot: &Snapshot) -> (String, usize) {
    let Inspection { findings, queues, .. } = Inspection::of(snapshot);
    let findings = findings.iter().map(|it| format!("{} {}", it.severity.name(), it.kind.name()));
    (Vec::from_iter(findings).join(", "), queues[0].notes.len())
}

#[test]
fn one_instant_warns_only_of_a_ring_that_is_all_unread_or_all_held() {
    for (held, unread, findings, notes) in [
        (0, 1, "", 1),
        (3, 0, "", 0),
        (2, 2, "", 2),
        (0, 4, "warning lost-wakeup", 0),
        (4, 0, "warning leak", 0),
    ] {
        assert_eq!(told(&stalled(held, unread)), (findings.into(), notes), "{held} {unread}");
    }
}

#[test]
fn a_reader_that_is_seen_to_stand_still_is_an_error_unless_a_core_is_halted() {
    let mut snapshot = stalled(2, 2);
    assert!(snapshot.has_stuck_cursor(&mut &stalled(2, 2).memory));
    assert_eq!(told(&snapshot), ("error lost-wakeup, error leak".into(), 0));
    snapshot.cores.push(Core { state: RunState::Halted, ..Core::default() });
    assert_eq!(told(&snapshot), ("".into(), 2));
}

#[test]
fn a_reader_that_moves_or_cannot_be_seen_is_no_finding() {
    for (later, notes) in [(stalled(1, 0), 0), (Snapshot::default(), 1)] {
        let mut snapshot = stalled(0, 1);
        assert!(!snapshot.has_stuck_cursor(&mut &later.memory));
        assert_eq!(told(&snapshot), ("".into(), notes));
    }
}
