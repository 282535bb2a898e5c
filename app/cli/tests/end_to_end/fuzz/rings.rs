//! What `inspect` reads: memory, specifications, TriCore registers and saved snapshots.

use ipcscope_dashboards::{Dashboard, Scene};
use ipcscope_fuzz::{Rng, assert_text, mutate, run};
use ipcscope_inspect::tricore::{Registers, Request};
use ipcscope_inspect::{Inspection, Snapshot};
use serde_json::json;

use super::consumers::{keys, press};
use crate::inspect::made::{Link, Packets};

fn spoilt(rng: &mut Rng) -> Snapshot {
    let (mut ram, ring) = if rng.bool() {
        let link = Link::random(rng);
        (link.ram.clone(), link.ring())
    } else {
        let packets = Packets::random(rng);
        (packets.ram.clone(), packets.ring())
    };
    // Indexes and descriptors come first.
    for _ in 0..rng.u8(..12) {
        let len = ram.0.len().min(8 << rng.u8(..10));
        mutate::in_place(rng, &mut ram.0[..len]);
    }
    let other = mutate::text(rng, &ring.to_string(), "offset=4,dialect=openamp").parse();
    ram.snapshot(&[other.ok().filter(|_| rng.bool()).unwrap_or(ring)])
}

fn show(rng: &mut Rng, snapshot: &Snapshot) {
    let inspection = Inspection::of(snapshot);
    inspection.findings.iter().for_each(|it| assert_text(&format!("{}{}", it.message, it.fix)));
    inspection.tricore.iter().for_each(|report| assert_text(&report.lines().concat()));
    if rng.u8(..100) == 0 {
        let scene = Scene::of_snapshot(inspection);
        press(Dashboard::new(&scene), &scene, &keys(rng));
    }
}

#[test]
fn memory_and_specifications() {
    run(80, |rng| {
        let mut snapshot = spoilt(rng);
        if rng.u8(..4) == 0 {
            snapshot.rings.clear();
            snapshot.scan();
        }
        show(rng, &snapshot);
    });
}

/// Eight context save areas, which link to each other in any way.
fn add_tricore(rng: &mut Rng, snapshot: &mut Snapshot) {
    let mut areas = vec![0_u32; 8 * 16];
    areas.chunks_mut(16).for_each(|area| area[0] = 0x7_0000 | rng.u32(..8) << 20 | rng.u32(..9));
    (0..8).for_each(|_| mutate::in_place(rng, bytemuck::cast_slice_mut(&mut areas)));
    snapshot.memory.overlay(0x7000_0000, bytemuck::cast_slice(&areas).to_vec());
    let text = "PC 80000120 PCXI=0x170001\nFCX: 70004 LCX: 70007 BTV 80000100\nGPR A08: 0 0 0 80000400\nD15 2";
    let registers = Registers::pasted(&mutate::text(rng, text, "CORE_ID PSW")).unwrap_or_default();
    _ = snapshot.add_tricore(&Request { registers, ..Request::default() }, &[]);
}

#[test]
fn snapshots_and_registers() {
    run(80, |rng| {
        let mut snapshot = spoilt(rng);
        add_tricore(rng, &mut snapshot);
        let (memory, bytes): (Vec<_>, Vec<_>) =
            snapshot.memory.regions().map(|(at, bytes)| ((at, bytes.len()), bytes)).unzip();
        let mut header = json!({ "memory": memory, "snapshot": snapshot });
        header["snapshot"]["cursors"] = json!([{
            "queue": memory[0].0, "owner": "a", "is_reader": true, "watched": [[memory[0].0, 1]],
            "stray": [1, 2], "is_active": false, "is_watched": true,
        }]);
        (0..rng.u8(..4)).for_each(|_| mutate::json(rng, &mut header));
        let header = header.to_string();
        let contents = [&(header.len() as u32).to_le_bytes(), header.as_bytes(), &bytes.concat()];
        let packed = zstd::bulk::compress(&contents.concat(), 1).unwrap();
        if let Ok(opened) =
            Snapshot::open(&[&Snapshot::SIGNATURE[..], &[1, 0, 0, 0], &packed].concat()[..])
        {
            show(rng, &opened);
        }
    });
}
