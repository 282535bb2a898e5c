//! rpmsg links whose geometry is given.

use ipcscope_inspect::Dialect::{OpenAmp, RpmsgLite};
use ipcscope_inspect::{Custody, Doubt, Inspection, Queue, Ring, Rpmsg, Snapshot};

use crate::made::{BASE, Link, TO_HOST, TO_REMOTE, announcement, bytes};
use crate::{assert_corrupt, for_seeds, payloads};

const ROUTE: (u32, u32) = (1, 2);

/// The queue of `vring`, in a link that must have no finding.
#[track_caller]
fn queue(snapshot: &Snapshot, vring: usize) -> Queue {
    let mut inspection = Inspection::of(snapshot);
    assert_eq!(inspection.findings, []);
    let queue = inspection.queues.swap_remove(1 - vring);
    assert_eq!(queue.name, ["remote-to-host", "host-to-remote"][vring]);
    queue
}

/// A link whose remote holds `count` messages, which are their own numbers.
fn holding(entries: u32, count: u8) -> Link {
    let mut link = Link::new(RpmsgLite, entries, 16, 64);
    for number in 0..count {
        link.send(TO_REMOTE, ROUTE, &[number]);
        link.receive(TO_REMOTE);
    }
    link
}

/// Checks that the queue of `vring` is right in all that it does not call uncertain.
fn checked(link: &Link, vring: usize) -> Queue {
    let (queue, sent) = (queue(&link.snapshot(), vring), link.outstanding(vring));
    assert_eq!(queue.outstanding, Some(sent.len() as u32));
    let mut sent = Vec::from_iter(sent.iter().map(|it| (Some(it.route), &it.payload)));
    let mut found = Vec::from_iter(queue.waiting().map(|(it, _)| (it.route, &it.payload)));
    if queue.doubt.is_some() {
        sent.sort();
        found.sort();
    }
    let is_guess = queue.messages.is_none() || queue.doubt == Some(Doubt::Messages);
    // A sender that keeps nothing back is guessed rightly too.
    if !is_guess || !link.has_hoarded {
        assert_eq!(found, sent);
    }
    queue
}

#[test]
fn any_healthy_link_gives_its_outstanding_messages() {
    let guesses = std::cell::Cell::new(0);
    for_seeds(500, |rng| {
        let link = Link::random(rng);
        for vring in [TO_HOST, TO_REMOTE] {
            let is_guess = checked(&link, vring).doubt == Some(Doubt::Messages);
            guesses.set(guesses.get() + u32::from(is_guess));
        }
    });
    assert!(guesses.get() < 50, "{guesses:?} of 1000");
}

#[test]
fn a_sender_that_keeps_buffers_unsent_causes_no_finding_and_no_wrong_message_that_is_unmarked() {
    for_seeds(1000, |rng| {
        let mut link = Link::random(rng);
        for _ in 0..rng.usize(..150) {
            let vring = rng.usize(..2);
            match rng.u8(..20) {
                0 if link.directions[vring].unsent.len() < 2 => link.hoard(vring),
                1 => link.send_hoarded(vring, ROUTE, &bytes(rng, 8)),
                _ => link.act(rng),
            }
        }
        [TO_HOST, TO_REMOTE].into_iter().for_each(|vring| _ = checked(&link, vring));
    });
}

#[test]
fn a_message_that_was_kept_long_ago_is_found_after_the_indexes_have_wrapped() {
    for (dialect, vring) in [(RpmsgLite, TO_REMOTE), (OpenAmp, TO_REMOTE), (OpenAmp, TO_HOST)] {
        let mut link = Link::new(dialect, 4, 4, 32);
        link.send(vring, ROUTE, b"leaked");
        link.receive(vring);
        (0..65_534).for_each(|_| link.pass(vring, ROUTE, b"done"));
        [b"one", b"two"].iter().for_each(|payload| link.send(vring, ROUTE, *payload));
        assert_eq!(payloads(&queue(&link.snapshot(), vring)), [&b"leaked"[..], b"one", b"two"]);
    }
}

#[test]
fn a_held_buffer_is_found_though_an_openamp_host_has_reused_its_descriptor() {
    let mut link = Link::new(OpenAmp, 4, 16, 64);
    (0..4).for_each(|number| link.send(TO_HOST, ROUTE, &[number]));
    (0..3).for_each(|_| link.receive(TO_HOST));
    link.release(TO_HOST, 0);
    assert_eq!(payloads(&queue(&link.snapshot(), TO_HOST)), [[1], [2], [3]]);

    // With no mark in it, there is nothing to know it by.
    link.ram.put_words(link.outstanding(TO_HOST)[1].buffer + 8, &[0]);
    let unmarked = queue(&link.snapshot(), TO_HOST);
    assert_eq!((unmarked.outstanding, unmarked.messages), (Some(3), None));
}

#[test]
fn a_buffer_that_is_taken_and_never_sent_is_no_double_release() {
    for passed in 0..12 {
        let mut link = Link::new(RpmsgLite, 4, 16, 64);
        link.hoard(TO_REMOTE);
        (0..passed).for_each(|_| link.pass(TO_REMOTE, ROUTE, b"done"));
        assert_eq!(queue(&link.snapshot(), TO_REMOTE).outstanding, Some(0));
        link.send(TO_REMOTE, ROUTE, b"new");
        assert_eq!(payloads(&queue(&link.snapshot(), TO_REMOTE)), [b"new"]);
    }
}

#[test]
fn nor_are_two_that_leave_the_rest_to_go_round_in_step_with_the_ring() {
    for passed in 0..12 {
        let mut link = Link::new(RpmsgLite, 4, 16, 64);
        (0..2).for_each(|_| link.hoard(TO_REMOTE));
        (0..passed).for_each(|_| link.pass(TO_REMOTE, ROUTE, b"done"));
        link.send(TO_REMOTE, ROUTE, b"new");
        assert_eq!(queue(&link.snapshot(), TO_REMOTE).outstanding, Some(1));
    }
}

#[test]
fn a_double_release_is_found_whether_or_not_the_count_shows_it() {
    let mut link = holding(4, 1);
    link.release_twice(TO_REMOTE, 0);
    assert_corrupt(&link.snapshot(), "5 free of its 4 buffers");
    for (entries, held, place) in [(4, 2, 0), (4, 2, 1), (8, 6, 2), (8, 6, 5), (8, 8, 0)] {
        let mut link = holding(entries, held);
        link.release_twice(TO_REMOTE, place);
        assert_corrupt(&link.snapshot(), &format!("offers descriptor {place} twice"));
    }
}

#[test]
fn each_broken_invariant_is_named() {
    let link = holding(4, 2);
    let (descriptor, buffer) =
        (link.descriptor(TO_REMOTE, 1), link.outstanding(TO_REMOTE)[0].buffer);
    for (address, word, words) in [
        (link.available(TO_REMOTE), 9 << 16, "9 outstanding of its 4 buffers"),
        (link.available(TO_REMOTE) + 4, 77, "available ring names descriptor 77"),
        (link.used(TO_REMOTE) + 4 + 8 * 3, 4, "used ring names descriptor 4"),
        (descriptor, BASE + 8, "descriptor 1 points into a vring"),
        (descriptor, buffer, "descriptors 0 and 1 overlap"),
        (descriptor, 0xdead_beef, "descriptor 1 points to 0xdeadbeef"),
        (descriptor + 8, 4, "too few for a header"),
        (descriptor + 8, 60, "has 60 bytes and descriptor 0 has 64"),
        (descriptor + 12, 3, "flags 0x3"),
        (buffer + 12, 49, "claims 49 bytes, and its buffer has room for 48"),
    ] {
        let mut ram = link.ram.clone();
        ram.put_words(address, &[word]);
        assert_corrupt(&ram.snapshot(&[link.ring()]), words);
    }
}

#[test]
fn memory_that_is_missing_or_blank_is_not_corrupt() {
    let mut link = holding(4, 2);
    link.ram.0.truncate((link.outstanding(TO_REMOTE)[1].buffer - BASE) as usize);
    let cut = queue(&link.snapshot(), TO_REMOTE);
    assert!(cut.outstanding == Some(2) && cut.notes[0].contains("not all there"), "{cut:?}");
    link.ram.0.fill(0);
    let blank = queue(&link.snapshot(), TO_REMOTE);
    assert!(blank.outstanding == Some(0) && blank.notes[0].contains("not set it up"), "{blank:?}");
}

#[test]
fn an_offset_leads_from_the_descriptors_addresses_to_the_probes() {
    let link = holding(4, 1);
    let vrings = link.geometry.vrings.map(|address| address - 0x1000_0000);
    let ring: Ring =
        format!("{},offset=-0x1000_0000", Ring::Rpmsg(Rpmsg { vrings, ..link.geometry }))
            .parse()
            .unwrap();
    let mut snapshot = link.ram.snapshot(&[ring]);
    snapshot.memory = Default::default();
    snapshot.memory.add(vrings[0], link.ram.0).unwrap();
    assert_eq!(payloads(&queue(&snapshot, TO_REMOTE)), [[0]]);
}

#[test]
fn the_readers_cursor_tells_held_from_unread() {
    let mut link = holding(8, 2);
    link.send(TO_REMOTE, ROUTE, b"new");
    let address = BASE + link.ram.0.len() as u32;
    for (cursor, expected) in
        [(2, [Custody::Held, Custody::Held, Custody::Unread]), (9, [Custody::Outstanding; 3])]
    {
        link.ram.put_words(address, &[cursor]);
        let mut snapshot = link.snapshot();
        snapshot.rings[0].cursors[TO_REMOTE] = Some(address);
        assert_eq!(Vec::from_iter(queue(&snapshot, TO_REMOTE).waiting().map(|it| it.1)), expected);
    }
}

#[test]
fn endpoints_have_the_names_that_were_last_announced() {
    let mut link = Link::new(OpenAmp, 8, 16, 64);
    for (name, address, flags) in [(&b"tty"[..], 7, 0), (b"gone", 8, 0), (b"gone", 8, 1)] {
        link.pass(TO_HOST, (address, 53), &announcement(name, address, flags));
    }
    link.send(TO_HOST, (9, 53), &announcement(b"\x1b[2J", 9, 0));
    link.send(TO_REMOTE, (1024, 7), b"hello");
    let endpoints = Inspection::of(&link.snapshot()).endpoints;
    let told = endpoints
        .iter()
        .map(|it| format!("{} {} {} {}", it.side.name(), it.address, it.waiting, it.label()));
    assert_eq!(
        Vec::from_iter(told),
        [
            "host 53 1 (name service)",
            "host 1024 0 ",
            "remote 7 1 tty",
            "remote 8 0 gone (withdrawn)",
            r"remote 9 0 \u{1b}[2J"
        ]
    );
}
