//! Dumps, specifications and saved snapshots.

use fastrand::Rng;
use ipcscope_inspect::{Dump, DumpError, FileError, Inspection, Ring, Snapshot};

use crate::for_seeds;
use crate::made::{Link, bytes};

fn saved(snapshot: &Snapshot) -> Vec<u8> {
    let mut file = Vec::new();
    snapshot.save(&mut file).unwrap();
    file
}

/// A file of format 1, as the docs describe it.
fn written(header: &str, memory: &[u8]) -> Vec<u8> {
    let contents = [&(header.len() as u32).to_le_bytes(), header.as_bytes(), memory].concat();
    [&b"\x89IPCSNAP\x01\0\0\0"[..], &zstd::encode_all(&contents[..], 0).unwrap()].concat()
}

#[test]
fn a_dump_holds_what_was_last_laid_over_each_address() {
    for_seeds(200, |rng| {
        let (mut dump, mut flat) = (Dump::default(), [None; 80]);
        for _ in 0..6 {
            let (start, len) = (rng.usize(..60), rng.usize(1..20));
            let (new, place) = (bytes(rng, len), &mut flat[start..][..len]);
            let overlaps =
                matches!(dump.clone().add(start as u32, new.clone()), Err(DumpError::Overlap(_)));
            assert_eq!(overlaps, place.iter().any(Option::is_some));
            place.iter_mut().zip(&new).for_each(|(old, new)| *old = Some(*new));
            dump.overlay(start as u32, new);
        }
        for start in 0..flat.len() {
            assert_eq!(
                dump.onward(start as u32),
                Vec::from_iter(flat[start..].iter().map_while(|it| *it))
            );
        }
    });
}

#[test]
fn a_mistake_in_a_specification_is_named() {
    let rpmsg = |rest| format!("rpmsg:vring0=0,vring1=0x100,{rest}");
    for (text, words) in [
        ("vring".into(), "no kind of ring"),
        (rpmsg("entries=4,align=16"), "`dialect` is missing"),
        (rpmsg("entries=4,align=16,dialect=linux"), "rpmsg-lite or openamp"),
        (rpmsg("entires=4"), "did you mean `entries`?"),
        (rpmsg("entries=6,align=16,dialect=openamp"), "`entries` must be a power of two"),
        (rpmsg("entries=4,align=0,dialect=openamp"), "`align` must be a power of two"),
        (rpmsg("entries=16,align=16,dialect=openamp"), "the vrings overlap"),
        ("icmsg:base=0,base=4".into(), "given twice"),
        ("icmsg:base=0x100000000,size=64".into(), "not a 32-bit number"),
        ("icmsg:base=20000000,size=64".into(), "write 0x20000000"),
        ("icmsg:base=2,size=64".into(), "multiples of 4"),
        ("icmsg:base=0,size=64,align=64".into(), "no room for a packet"),
        ("icmsg:base=0xfffffff0,size=64".into(), "beyond address 0xffffffff"),
    ] {
        let error = text.parse::<Ring>().unwrap_err();
        assert!(error.contains(words), "{text}: {error}");
    }
}

#[test]
fn a_specification_may_be_typed_loosely() {
    for text in [
        " RPMsg : Dialect = RPMsg_Lite, VRING1 = 0X2000_01A0, vring0=0x20000000,entries=4,align=16,",
        "rpmsg:vring0=0x20000000 vring1=0x200001a0\n\tentries=4 align=0x10 dialect=rpmsg-lite\r",
    ] {
        assert_eq!(
            text.parse::<Ring>().unwrap().to_string(),
            "rpmsg:vring0=0x20000000,vring1=0x200001a0,entries=4,align=16,dialect=rpmsg-lite"
        );
    }
}

#[test]
fn a_saved_snapshot_means_the_same_and_no_damage_to_it_goes_unseen() {
    let rng = &mut Rng::with_seed(3);
    let snapshot = Link::random(rng).snapshot();
    let (file, meaning) = (saved(&snapshot), |it: &Snapshot| format!("{:?}", Inspection::of(it)));
    assert_eq!(meaning(&Snapshot::open(&file[..]).unwrap()), meaning(&snapshot));
    for place in (0..file.len()).filter(|place| place % 16 == 0 || file.len() - place < 8) {
        assert!(Snapshot::open(&file[..place]).is_err());
        let mut changed = file.clone();
        changed[place] ^= 1 << rng.u8(..8);
        assert!(Snapshot::open(&changed[..]).ok().is_none_or(|it| it.memory == snapshot.memory));
    }
}

#[test]
fn format_1_keeps_opening_and_its_text_stays_text() {
    let header = r#"{"memory": [[4096, 16]], "snapshot": {"origin": "\u001b[2J", "moving": [], "newer": 1,
        "cores": [{"name": "m4", "state": "Halted", "registers": [["pc", 256]]}],
        "rings": [{"ring": "icmsg:base=4096,size=16,align=4", "sureness": "given", "evidence": "--ring"}]}}"#;
    let file = written(header, &[0, 0, 0, 0, 4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]);
    let inspection = Inspection::of(&Snapshot::open(&file[..]).unwrap());
    assert_eq!((&*inspection.origin, inspection.queues[0].outstanding), (r"\u{1b}[2J", Some(1)));
    assert_eq!(inspection.cores[0].registers, [("pc".into(), 256)]);
}

#[test]
fn a_file_of_another_kind_or_with_false_claims_is_refused() {
    let open = |file: &[u8]| Snapshot::open(file).unwrap_err();
    assert!(matches!(open(b"\x89MCAP0\r\n"), FileError::Foreign));
    assert!(matches!(open(b"\x89IPCSNAP\x02\0\0\0"), FileError::Version(2)));
    for memory in ["[[0, 4000000000]]", "[[0, 3], [2, 1]]", "[[4294967295, 4]]", "[[0, 2]]"] {
        let file = written(&format!(r#"{{"memory": {memory}, "snapshot": {{}}}}"#), &[0; 4]);
        assert!(matches!(open(&file), FileError::Damaged(_)), "{memory}");
    }
}
