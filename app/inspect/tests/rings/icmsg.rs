//! icmsg rings whose geometry is given.

use ipcscope_inspect::{Icmsg, Inspection};

use crate::made::{BASE, Packets};
use crate::{assert_corrupt, for_seeds, payloads};

#[test]
fn any_healthy_ring_gives_its_unread_packets() {
    for_seeds(300, |rng| {
        let packets = Packets::random(rng);
        let inspection = Inspection::of(&packets.ram.snapshot(&[packets.ring()]));
        assert_eq!(inspection.findings, []);
        assert_eq!(inspection.queues[0].outstanding, Some(packets.unread.len() as u32));
        assert_eq!(payloads(&inspection.queues[0]), Vec::from_iter(packets.unread));
    });
}

#[test]
fn each_broken_invariant_is_named() {
    let packets = Packets::new(Icmsg::new(BASE, 256, 4));
    for (offset, word, words) in [
        (0, 248, "read index is 248"),
        (4, 18, "write index is 18"),
        (8, 17 << 8, "claims 17 bytes, and only 16"),
    ] {
        let mut ram = packets.ram.clone();
        ram.put_words(BASE + offset, &[word]);
        assert_corrupt(&ram.snapshot(&[packets.ring()]), words);
    }
}

#[test]
fn two_rings_have_names_of_their_own_and_an_unread_greeting_is_noted() {
    let packets = Packets::new(Icmsg::new(BASE, 256, 4));
    let queues = Inspection::of(&packets.ram.snapshot(&[packets.ring(); 2])).queues;
    assert_eq!([&queues[0].name, &queues[1].name], ["icmsg", "icmsg.2"]);
    assert!(queues[0].notes[0].contains("has not bound"));
}
