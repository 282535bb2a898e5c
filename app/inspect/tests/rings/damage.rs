//! No memory, however damaged or short, makes a reading crash or go on for ever.

use fastrand::Rng;
use ipcscope_inspect::{Dump, Inspection, Ring, Snapshot};

use crate::for_seeds;
use crate::made::{BASE, Link, Packets, Ram};

fn damage(rng: &mut Rng, ram: &mut Ram, hot: &[u32]) {
    for _ in 0..rng.usize(..6) {
        let address = (hot[rng.usize(..hot.len())] + rng.u32(..64)) & !1;
        let words = [
            0,
            1,
            2,
            rng.u32(..40),
            rng.u32(..40) << 16,
            BASE + rng.u32(..4096),
            !rng.u32(..64),
            rng.u32(..),
        ];
        ram.put(address, &words[rng.usize(..words.len())].to_le_bytes()[..2 << rng.usize(..2)]);
    }
    if rng.u8(..4) == 0 {
        ram.0.truncate(rng.usize(..ram.0.len()));
    }
}

/// Reads it as it is named, as it is found, and as a running target.
fn read_every_way(mut named: Snapshot) {
    let mut copied = Snapshot { memory: Dump::default(), ..named.clone() };
    copied.settle_rings(&mut &named.memory);
    assert_eq!(Inspection::of(&copied).findings, Inspection::of(&named).findings);
    named.rings.clear();
    named.scan();
    Inspection::of(&named);
}

#[test]
fn damaged_links() {
    for_seeds(1000, |rng| {
        let mut link = Link::random(rng);
        let parts = |vring| [link.descriptor(vring, 0), link.available(vring), link.used(vring)];
        let buffers = (0..2).flat_map(|vring| link.outstanding(vring)).map(|it| it.buffer).take(2);
        let hot = Vec::from_iter((0..2).flat_map(parts).chain(buffers));
        damage(rng, &mut link.ram, &hot);
        read_every_way(link.snapshot());
    });
}

#[test]
fn damaged_packets() {
    for_seeds(500, |rng| {
        let mut packets = Packets::random(rng);
        let next = BASE + u32::from(packets.ram.half(BASE));
        damage(rng, &mut packets.ram, &[BASE, next]);
        read_every_way(packets.ram.snapshot(&[packets.ring()]));
    });
}

#[test]
fn any_geometry_over_any_memory_at_either_end_of_the_address_space() {
    for_seeds(1500, |rng| {
        let ram = Link::random(rng).ram;
        let start = [0, BASE, (ram.0.len() as u32).wrapping_neg()][rng.usize(..3)];
        let mut place = || start + (rng.u32(..ram.0.len() as u32) & !3);
        let (first, second, align) = (place(), place(), 1_u64 << rng.u32(..33));
        let text = match rng.bool() {
            true => format!("icmsg:base={first},size={},align={align}", 4_u32 << rng.u32(..30)),
            false => format!(
                "rpmsg:vring0={start},vring1={second},entries={},align={},dialect=openamp,offset={first}",
                1 << rng.u32(..6),
                align.min(64)
            ),
        };
        let mut snapshot = Ram::default().snapshot(text.parse::<Ring>().ok().as_slice());
        snapshot.memory.add(start, ram.0).unwrap();
        read_every_way(snapshot);
    });
}
