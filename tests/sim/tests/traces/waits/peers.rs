//! Names, layouts and indices that cores disagree on, beside the healthy cases that look alike.

use ipcscope_agent::{Name, Namespace, Object, Outcome, Refusal, Site, Spec};
use ipcscope_trace::FindingKind::{LayoutMismatch, NameClash, RingCorrupt, UnboundSend};
use ipcscope_trace::Severity::{Error, Note};

use super::{Pair, assert_only, attach_late, watch};

/// Core 0 uses `name` at each of these times.
fn uses(name: &'static str, steps: &'static [(u64, Outcome)]) -> impl FnMut(&mut Pair) {
    move |it| {
        for &(_, outcome) in steps.iter().filter(|step| step.0 == it.ms) {
            it.now.core(0, 1).attempt(Object::attempt(Namespace::Channels, name, outcome, 0));
        }
    }
}

#[test]
fn a_misspelt_name_is_found_long_after() {
    let found = attach_late(uses("dwon", &[(10, Outcome::Awaited)]));
    assert_only(found, UnboundSend, Error, "the nearest name is `down`");
}

#[test]
fn a_find_that_is_early_or_optional_is_no_error() {
    assert_eq!(watch(uses("dwon", &[(10, Outcome::Awaited), (600, Outcome::Done)])), []);
    assert_eq!(watch(uses("down", &[(10, Outcome::Missing)])), []);
    assert_only(watch(uses("shell", &[(10, Outcome::Missing)])), UnboundSend, Note, "`shell`");
    assert_only(watch(uses("down2", &[(10, Outcome::Missing)])), UnboundSend, Note, "`down2`");
    let slow = uses("dwon", &[(10, Outcome::Awaited), (4000, Outcome::Done)]);
    assert_only(watch(slow), UnboundSend, Note, "came right later");
}

#[test]
fn a_missing_name_is_judged_again_when_a_channel_is_made() {
    let making = |name: &'static str| {
        let mut find = uses("shell", &[(10, Outcome::Missing)]);
        watch(move |it| {
            find(it);
            if it.ms == 4000 {
                it.now.core(1, 1).create(Object::channel(9, Name::Copied(name), 2, 4));
            }
        })
    };
    assert_only(making("shel"), UnboundSend, Error, "the nearest name is `shel`");
    assert_only(making("shell"), UnboundSend, Note, "came right later");
}

#[test]
fn a_refused_create_is_a_clash_unless_it_comes_right() {
    assert_only(attach_late(uses("down", &[(10, Outcome::Taken)])), NameClash, Error, "`down`");
    assert_eq!(watch(uses("down", &[(10, Outcome::Taken), (30, Outcome::Done)])), []);
}

#[test]
fn a_copy_of_a_name_may_lag_but_not_stay_behind() {
    let databases = |follows: bool| {
        let mut ids = None;
        watch(move |it| {
            let entry = |core: usize| Object::entry(core as u32, Name::Copied("gain"), 0);
            let ids =
                *ids.get_or_insert_with(|| [0, 1].map(|n| it.now.core(n, 1).create(entry(n))));
            if it.ms % 100 == 1 {
                it.point(0, Spec::write(ids[0])).set(it.ms as u32 + 100);
                if follows || it.ms == 1 {
                    it.point(1, Spec::write(ids[1])).set(it.ms as u32);
                }
            }
        })
    };
    assert_eq!(databases(true), []);
    assert_only(databases(false), NameClash, Error, "has stayed 1 on");
}

#[test]
fn images_must_declare_one_geometry() {
    let declare = |capacities: [u32; 2]| {
        watch(move |it| {
            for core in (0..2).filter(|_| it.ms == 5) {
                let ring = Object::channel(9, Name::Copied("ring"), capacities[core], 4);
                it.now.core(core, 1).declare(ring, 0, Site::default());
            }
        })
    };
    assert_eq!(declare([8, 8]), []);
    assert_only(declare([8, 16]), LayoutMismatch, Error, "room for 16 messages");
}

#[test]
fn only_sends_that_go_on_after_a_deletion_count() {
    let send = |until_ms: u64| {
        watch(move |it| {
            if it.ms == 5 {
                it.now.core(1, 1).delete(it.inbox[1]);
            } else if it.ms % 100 == 10 && it.ms < until_ms {
                it.point(0, Spec::refuse(it.inbox[1])).refuse(Refusal::NoChannel);
            }
        })
    };
    assert_eq!(send(50), []);
    assert_only(send(5000), UnboundSend, Error, "after it was deleted");
}

#[test]
fn counters_that_stop_adding_up_are_corruption() {
    let traffic = |puts: fn(u64) -> bool, gets: fn(u64) -> bool| {
        watch(move |it| {
            if it.ms % 20 == 0 && puts(it.ms) {
                it.put(0);
            }
            if it.ms % 20 == 0 && gets(it.ms) {
                it.get(1);
            }
        })
    };
    assert_only(traffic(|ms| ms != 1000, |_| true), RingCorrupt, Error, "1 message more");
    assert_only(traffic(|_| true, |ms| ms < 1000), RingCorrupt, Error, "has room for 2");
    // It falls silent as it breaks.
    assert_only(traffic(|ms| ms < 1000, |ms| ms <= 1000), RingCorrupt, Error, "1 message more");
    // An end that was never traced.
    assert_eq!(traffic(|_| false, |_| true), []);
    assert_eq!(traffic(|_| true, |_| false), []);
}

#[test]
fn indices_that_a_writer_found_broken_are_still_known_later() {
    let found = attach_late(uses("down", &[(10, Outcome::Overrun)]));
    assert_only(found, RingCorrupt, Error, "the indices of `down`");
}
