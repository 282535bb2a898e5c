//! What can be traced. New codes may be added without a new wire version.

codes! {
    /// The sort of thing that a key names. Each class has its own keys.
    Class {
        /// Carries messages.
        Channel = 1,
        /// Lends out descriptors.
        Pool = 2,
        /// A thread, an async task or a handler that runs to completion.
        Task = 3,
        /// An interrupt, keyed by its number.
        Interrupt = 4,
        /// A value of the firmware's own choosing.
        Mark = 5,
        /// The core itself.
        Core = 6,
    }
}

codes! {
    /// How a channel carries its messages.
    ChannelKind {
        /// A queue of its own.
        Queue = 0,
        /// One of several channels on a queue.
        Virtual = 1,
        /// Copied into the reader's pool.
        Dma = 2,
        /// Carried to another device.
        Proxy = 3,
        /// A request and its answer, or a value of which only the newest is kept.
        Port = 4,
    }
}

codes! {
    /// What the events of a trace point mean, and so what their fields `a` and `b` hold.
    Op {
        /// A message is about to become visible. `a` is its descriptor and `b` its length.
        Put = 1,
        /// A message has been taken.
        Get = 2,
        /// Descriptor `a` has been taken from a pool.
        Alloc = 3,
        /// Descriptor `a` is about to return to its pool.
        Free = 4,
        /// A put or an alloc failed, for the [`Refusal`] in `a`.
        Refuse = 5,
        /// The reader of a channel has been signalled.
        Notify = 6,
        /// A wait on a channel or pool begins (`a` is 1) or ends (0).
        Wait = 7,
        /// A task or an interrupt handler starts (`a` is 1) or stops (0) running.
        Run = 8,
        /// The core goes to sleep (`a` is 1) or wakes (0).
        Idle = 9,
        /// The firmware notes the value `b`.
        Mark = 10,
    }
}

codes! {
    /// Why a put, an alloc or a command from the host failed.
    Refusal {
        /// The queue has no room.
        Full = 1,
        /// The pool has no free descriptor.
        Exhausted = 2,
        /// The message does not fit.
        WrongSize = 3,
        /// The channel does not exist, or no longer does.
        NoChannel = 4,
        /// The firmware does not offer this.
        Unsupported = 5,
    }
}

codes! {
    /// What stopped a core.
    TrapKind {
        /// A Rust panic or a failed assertion.
        Panic = 1,
        /// A Cortex-M fault, with [`CortexMFault`](crate::tables::CortexMFault) as its registers.
        CortexMFault = 2,
    }
}

impl Refusal {
    /// The width of `a` in an [`Op::Refuse`] event.
    pub const BITS: u8 = 4;
}
