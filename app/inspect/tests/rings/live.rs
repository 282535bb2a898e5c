//! A target whose cores act between the probe's words.

use fastrand::Rng;
use ipcscope_inspect::Dialect::RpmsgLite;
use ipcscope_inspect::{Dump, Inspection, Snapshot};
use ipcscope_model::{LinkError, Memory};

use crate::made::{BASE, Link, Packets, Ram, TO_HOST, TO_REMOTE};
use crate::{assert_corrupt, for_seeds, payloads};

/// Before each word is read, `act` is given how many have been.
struct Running<T, F> {
    system: T,
    ram: fn(&T) -> &Ram,
    act: F,
    words: usize,
}

impl<T, F: FnMut(&mut T, usize)> Memory for Running<T, F> {
    fn read(&mut self, _: usize, address: u32, words: &mut [u32]) -> Result<(), LinkError> {
        for (at, word) in (address.wrapping_sub(BASE) as usize..).step_by(4).zip(words) {
            (self.act)(&mut self.system, self.words);
            self.words += 1;
            let bytes = (self.ram)(&self.system).0.get(at..).and_then(<[u8]>::first_chunk);
            *word =
                u32::from_le_bytes(*bytes.ok_or(LinkError { address, source: "no RAM".into() })?);
        }
        Ok(())
    }

    fn write(&mut self, _: usize, address: u32, _: &[u32]) -> Result<(), LinkError> {
        panic!("{address:#x} was written");
    }
}

fn taken(mut snapshot: Snapshot, target: &mut dyn Memory) -> Snapshot {
    snapshot.memory = Dump::default();
    snapshot.settle_rings(target);
    snapshot
}

/// Takes a snapshot of `link` while it acts, and gives it as it is left.
fn watch(link: Link, act: impl FnMut(&mut Link, usize)) -> (Snapshot, Link) {
    let named = link.snapshot();
    let mut target = Running { system: link, ram: |link| &link.ram, act, words: 0 };
    (taken(named, &mut target), target.system)
}

#[test]
fn a_torn_reading_is_never_corrupt() {
    for_seeds(60, |rng| {
        let (link, packets, pace) = (Link::random(rng), Packets::random(rng), 1 << rng.usize(..10));
        let mut rng = rng.fork();
        let (snapshot, _) = watch(link, |link, words| {
            (0..6).filter(|_| words % pace == 0).for_each(|_| link.act(&mut rng));
        });
        assert_eq!(Inspection::of(&snapshot).findings, []);

        let named = packets.ram.snapshot(&[packets.ring()]);
        let act = |packets: &mut Packets, words| {
            (0..20).filter(|_| words % pace == 0).for_each(|_| packets.act(&mut rng));
        };
        let mut target = Running { system: packets, ram: |it| &it.ram, act, words: 0 };
        assert_eq!(Inspection::of(&taken(named, &mut target)).findings, []);
    });
}

#[test]
fn a_link_that_comes_to_rest_is_read_as_it_is_then() {
    let mut rng = Rng::with_seed(1);
    let (snapshot, link) = watch(Link::new(RpmsgLite, 8, 16, 64), |link, words| {
        if words < 600 {
            link.act(&mut rng);
        }
    });
    let [now, rested] = [&link.snapshot(), &snapshot].map(|it| Inspection::of(it).queues);
    assert!(snapshot.moving.is_empty() && !payloads(&now[0]).is_empty());
    assert_eq!([&rested[0].messages, &rested[1].messages], [&now[0].messages, &now[1].messages]);
}

#[test]
fn a_busy_direction_is_marked_and_hides_nothing_of_the_other() {
    let mut link = Link::new(RpmsgLite, 4, 16, 64);
    link.send(TO_REMOTE, (1, 2), b"stuck");
    link.receive(TO_REMOTE);
    let stream = |link: &mut Link, _| link.pass(TO_HOST, (2, 1), b"tick");
    let (snapshot, mut link) = watch(link, stream);
    let queues = Inspection::of(&snapshot).queues;
    assert!(!queues[0].is_moving && queues[1].is_moving && queues[1].messages.is_none());
    assert_eq!(payloads(&queues[0]), [b"stuck"]);

    link.release_twice(TO_REMOTE, 0);
    assert_corrupt(&watch(link, stream).0, "`host-to-remote` is corrupt");
}
