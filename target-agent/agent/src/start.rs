//! How a core starts on its memory: afresh, or carrying on after a warm reset.
#![allow(unsafe_code)]

use core::sync::atomic::{AtomicU32, Ordering, fence};

use bytemuck::Zeroable;
use ipcscope_wire::block::Header;
use ipcscope_wire::command::Lease;
use ipcscope_wire::compact::{bits_for, delay_bits};
use ipcscope_wire::layout::{Identity, MAX_ENTRIES};
use ipcscope_wire::rtt::{self, Progress};
use ipcscope_wire::tables::{self, Binding, Status, Text};
use ipcscope_wire::vocabulary::Op;

use crate::clock::Extended;
use crate::commands::Inbox;
use crate::config::Config;
use crate::lease::Watch;
use crate::ring::{Ring, Shared};
use crate::slot::Slot;
use crate::state::{State, Table};
use crate::trap::Remains;

/// One core's memory, with the sizes no longer in its type.
pub(crate) struct Parts {
    pub(crate) state: *mut State,
    pub(crate) up: &'static rtt::Channel,
    pub(crate) down: &'static rtt::Channel,
    pub(crate) ring: *mut [u8],
    pub(crate) commands: *mut [u8],
    pub(crate) lease: &'static AtomicU32,
    pub(crate) remains: *mut Remains,
    pub(crate) overflow: *mut Slot,
    pub(crate) slots: Table<Slot>,
    pub(crate) objects: Table<tables::Object>,
}

impl Parts {
    /// # Safety
    /// As for [`Agent::start`].
    pub(crate) unsafe fn start(&self, id: u8, config: &Config, identity: Identity) {
        // SAFETY: this core's own memory. What a reset left there is read as plain words, through
        // volatile reads, and is checked before it is used as an index.
        unsafe {
            let status = &raw mut (*self.state).status;
            let old = status.read_volatile();
            let warm = old.seal == Status::SEAL
                && old.identity == identity
                && old.points <= self.slots.capacity
                && old.objects <= self.objects.capacity;
            let kept = if warm {
                Status { boot: old.boot.wrapping_add(1), ..old }
            } else {
                (&raw mut (*status).seal).write_volatile(0);
                for offset in [&self.up.read, &self.down.read, &self.down.write] {
                    offset.store(0, Ordering::Relaxed);
                }
                Status { identity, ..Zeroable::zeroed() }
            };

            let mut clock = Extended::new(config.clock);
            let now = clock.now();
            let medium = Shared::new(self.ring.cast(), self.up);
            let size = self.ring.len() as u32;
            let ring = if warm {
                let progress = Progress(self.up.flags.load(Ordering::Relaxed));
                let tip = (&raw const (*self.state).ring.tip).read_volatile();
                Ring::resume(medium, size, progress, self.up.write.load(Ordering::Relaxed), tip)
            } else {
                Ring::new(medium, size, Header::new(0, 0, 0, 0, now))
            };
            let lapsed = if warm {
                (&raw const (*self.state).lease.lapsed).read_volatile()
            } else {
                Lease::NONE
            };
            let tags = self.reopen_slots(kept.points, clock.counter());
            self.state.write(State {
                ring,
                last: clock.latest_raw(),
                status: Status {
                    id,
                    name: Text {
                        address: config.name.as_ptr() as u32,
                        len: config.name.len() as u32,
                    },
                    hz: config.clock.hz,
                    clock_bits: config.clock.bits,
                    clock_shared: config.clock.shared.into(),
                    time: tables::split(now),
                    ..kept
                },
                synced_at: now,
                sync_due: warm,
                sweep: 0,
                sweep_restates: false,
                tags,
                tag_bits: bits_for(u32::from(tags.saturating_sub(1))),
                delay_bits: delay_bits(config.clock.hz),
                serial: 0,
                newest_object: kept.objects.saturating_sub(1),
                clock,
                lease: Watch::new(self.lease, config.clock.hz, lapsed),
                inbox: Inbox::new(self.down, self.commands),
                slots: self.slots,
                objects: self.objects,
                overflow: self.overflow,
                trap: self.remains.cast(),
            });
            (*self.state).tick();
            fence(Ordering::Release);
            (&raw mut (*status).seal).write_volatile(Status::SEAL);
            (*self.state).ring.revise();
        }
    }

    /// Rebuilds all but the entries of the first `used` slots, and counts the tags given out.
    ///
    /// # Safety
    /// Those entries must have been written, in this boot or an earlier one.
    unsafe fn reopen_slots(&self, used: u16, counter: *const u32) -> u16 {
        let mut tags = 0;
        // SAFETY: this core's own memory, and the caller's promise.
        unsafe {
            self.overflow.write(Slot::new(self.state, counter, Binding::default()));
            for slot in (0..used).map(|index| self.slots.at(index)) {
                let mut entry = (&raw const (*slot).entry).read_volatile();
                if usize::from(entry.tag) < MAX_ENTRIES {
                    tags = tags.max(entry.tag + 1);
                }
                if entry.binding.op == Op::Wait as u8 || entry.binding.op == Op::Ask as u8 {
                    entry.detail = [0; 2];
                }
                if entry.binding.op == Op::Idle as u8 || entry.binding.op == Op::Run as u8 {
                    // An odd count means that one is under way, and the reset has ended it.
                    entry.count = entry.count.wrapping_add(entry.count & 1);
                }
                // The firmware that asked for the filter has started over.
                entry.filtered = 0;
                slot.write(Slot { entry, ..Slot::new(self.state, counter, entry.binding) });
            }
        }
        tags
    }

    /// Fills in what any RTT reader expects. Cores that share an image write the same header.
    pub(crate) fn describe_rtt(&self, header: &rtt::Header, cores: usize) {
        for (channel, bytes) in [(self.up, self.ring), (self.down, self.commands)] {
            channel.name.store(c"ipcscope".as_ptr() as u32, Ordering::Relaxed);
            channel.buffer.store(bytes.cast::<u8>() as u32, Ordering::Relaxed);
            channel.size.store(bytes.len() as u32, Ordering::Relaxed);
        }
        self.down.flags.store(0, Ordering::Relaxed);
        header.up.store(cores as u32, Ordering::Relaxed);
        header.down.store(cores as u32, Ordering::Relaxed);
        let id: [u32; 4] = bytemuck::cast(rtt::ID);
        for (word, &id) in header.id.iter().rev().zip(id.iter().rev()) {
            word.store(id, Ordering::Release);
        }
    }
}
