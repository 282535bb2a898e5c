//! Finding rings that are not named.

use fastrand::Rng;
use ipcscope_inspect::Dialect::{OpenAmp, RpmsgLite};
use ipcscope_inspect::{Dump, Icmsg, Inspection, Ring, Snapshot, Sureness};

use crate::for_seeds;
use crate::made::{BASE, Link, Packets, Ram, TO_REMOTE, bytes};

fn scanned(ram: &Ram) -> Snapshot {
    let mut snapshot = ram.snapshot(&[]);
    snapshot.scan();
    snapshot
}

fn found(snapshot: &Snapshot) -> Vec<(Ring, Sureness)> {
    snapshot.rings.iter().map(|located| (located.ring, located.sureness)).collect()
}

/// All that is read from its rings.
fn contents(snapshot: &Snapshot) -> String {
    let Inspection { queues, findings, .. } = Inspection::of(snapshot);
    format!(
        "{:?}",
        (Vec::from_iter(queues.iter().map(|it| (it.outstanding, &it.messages))), findings)
    )
}

/// A table with a trace buffer, and then a link with these vrings.
fn resource_table(link: &Link, [first, second]: [u32; 2], status: u32) -> Vec<u32> {
    let vring = |address| [address, link.geometry.align, link.geometry.entries, 0, 0];
    let device = [3, 7, 0, 1, 1, 0, 2 << 8 | status];
    [&[1, 2, 0, 0, 24, 72, 2][..], &[0; 11], &device, &vring(first), &vring(second)].concat()
}

#[test]
fn any_link_amid_noise_reads_as_if_it_had_been_named() {
    for_seeds(200, |rng| {
        let mut link = Link::random(rng);
        link.ram.0.extend(bytes(rng, 4096));
        let mut snapshot = link.ram.snapshot(&[]);
        snapshot.memory.add(BASE - 999, bytes(rng, 999)).unwrap();
        snapshot.scan();
        assert_eq!(contents(&snapshot), contents(&link.snapshot()), "{:?}", link.geometry);
    });
}

#[test]
fn a_link_is_only_possible_until_its_used_rings_show_where_they_are() {
    let mut link = Link::new(OpenAmp, 8, 16, 128);
    assert_eq!(found(&scanned(&link.ram)), [(link.ring(), Sureness::Possible)]);
    link.pass(TO_REMOTE, (1, 2), b"hello");
    assert_eq!(found(&scanned(&link.ram)), [(link.ring(), Sureness::Likely)]);
}

#[test]
fn a_resource_table_is_certain_whichever_library_the_host_has() {
    for dialect in [OpenAmp, RpmsgLite] {
        let mut link = Link::new(dialect, 8, 64, 128);
        link.ram.put_words(BASE + 0x4000, &resource_table(&link, link.geometry.vrings, 4));
        assert_eq!(found(&scanned(&link.ram)), [(link.ring(), Sureness::Certain)]);
    }
}

#[test]
fn noise_where_a_table_says_that_rings_will_be_is_corrupt_only_once_the_host_is_ready() {
    let link = Link::new(OpenAmp, 8, 16, 128);
    let mut ram = Ram(bytes(&mut Rng::with_seed(0), 0x4000));
    for (status, findings) in [(0, 0), (4, 2)] {
        ram.put_words(BASE + 0x4000, &resource_table(&link, link.geometry.vrings, status));
        assert_eq!(Inspection::of(&scanned(&ram)).findings.len(), findings);
    }
}

#[test]
fn an_images_table_is_read_again_where_the_host_has_filled_it_in() {
    let (mut link, mut image) = (Link::new(OpenAmp, 8, 16, 128), Ram::default());
    image.put_words(BASE + 0x4000, &resource_table(&link, [u32::MAX; 2], 0));
    link.ram.put_words(BASE + 0x4000, &resource_table(&link, link.geometry.vrings, 4));
    let mut snapshot = link.ram.snapshot(&[]);
    snapshot.find_described(&image.snapshot(&[]).memory, "a.elf", None);
    assert_eq!(found(&snapshot), [(link.ring(), Sureness::Certain)]);
    assert_eq!(snapshot.rings[0].evidence, "the resource table at 0x20044000 of a.elf");
}

#[test]
fn each_version_of_zephyrs_configuration_gives_one_ring() {
    const AT: u32 = 0x2007_0000;
    for (words, align) in [
        (&[AT, AT + 4, 0, 1016, AT + 8][..], 4),
        (&[AT, AT + 32, 32, 988, AT + 36], 32),
        (&[AT, 0, AT + 4, 0, 1016, AT + 8], 4),
        (&[AT, AT + 4, AT + 8, 0, 1012, AT + 12], 8),
        (&[AT, AT + 4, AT + 32, 32, 988, AT + 36], 32),
    ] {
        let (mut image, mut snapshot) = (Ram::default(), Snapshot::default());
        image.put_words(BASE + 64, words);
        snapshot.find_described(&image.snapshot(&[]).memory, "a.elf", None);
        let ring = Ring::Icmsg(Icmsg::new(AT, 1024, align));
        assert_eq!(found(&snapshot), [(ring, Sureness::Certain)]);
    }
}

#[test]
fn an_icmsg_ring_is_found_by_its_greeting_and_later_by_a_lap_of_packets() {
    for_seeds(60, |rng| {
        let align = 4 << rng.u32(..4);
        let data = if rng.bool() { align + 4 } else { 2 * align };
        let mut packets = Packets::new(Icmsg { base: BASE + 256, size: 1024, align, data });
        (0..rng.usize(..30)).for_each(|_| packets.act(rng));
        let named = packets.ram.snapshot(&[packets.ring()]);
        assert_eq!(contents(&scanned(&packets.ram)), contents(&named), "{:?}", packets.geometry);

        let mut packets = Packets::new(Icmsg::new(BASE + 256, 64 * rng.u32(8..32), align));
        for len in (5..40).cycle().take(rng.usize(150..300)) {
            packets.send(&bytes(rng, len));
            packets.receive();
        }
        // Near the ring's end, too little is left of the lap before to join up.
        let left =
            packets.geometry.size - packets.geometry.data - u32::from(packets.ram.half(BASE + 256));
        if packets.ram.half(BASE + 256) != 0 && left > 44 {
            assert_eq!(found(&scanned(&packets.ram)), [(packets.ring(), Sureness::Possible)]);
        }
    });
}

#[test]
fn nothing_is_found_in_noise_zeros_or_tables_of_numbers() {
    const WORDS: u32 = 1 << 18;
    let rng = &mut Rng::with_seed(0);
    let kinds: [fn(&mut Rng, u32) -> u32; 7] = [
        |rng, _| rng.u32(..),
        |_, _| 0,
        |_, _| 0x400,
        |_, place| 4 * place,
        |rng, _| rng.u32(..5),
        |rng, _| 4 * rng.u32(..300),
        |rng, _| [0, 0, 1, 2, 16, 512, BASE + 4 * rng.u32(..64)][rng.usize(..7)],
    ];
    for (kind, word) in kinds.into_iter().enumerate() {
        let mut memory = Dump::default();
        let words = (0..WORDS).flat_map(|place| word(rng, place).to_le_bytes());
        memory.add(BASE, words.collect()).unwrap();
        let mut snapshot = Snapshot { memory, ..Snapshot::default() };
        snapshot.scan();
        assert_eq!(snapshot.rings, [], "in kind {kind}");
    }
}
