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
        /// A core, keyed by its id.
        Core = 6,
        /// A [`Property`] of the channel with the same key, whose instance is the name's first word.
        Property = 7,
        /// Code that runs for a message or a call, inside a task or an interrupt.
        Handler = 8,
        /// An atomic section, which is known by its point's source line.
        Section = 9,
        /// What a core asks of others, of a [`CallKind`].
        Call = 10,
        /// A variable whose accesses are traced, with its [`Sharing`] as its kind.
        Variable = 11,
        /// An entry in its creator's name database. Its capacity is the id of the core that owns it.
        Entry = 12,
        /// A request for a [`Resource`], keyed by its turn. Its capacity is how much it wants, and
        /// its item size how much exists.
        Grant = 13,
        /// How a core's latest use of a name went. Its key is a [`Namespace`], and its kind an
        /// [`Outcome`]. It is marked as deleted, so that it takes no room from an object.
        Attempt = 14,
    }
}

codes! {
    /// The names among which a [`Class::Attempt`] looked.
    Namespace {
        /// Those of channels and ports.
        Channels = 0,
        /// Those of pools.
        Pools = 1,
        /// Those in a name database.
        Entries = 2,
        /// The one state that all images share.
        Shared = 3,
    }
}

codes! {
    /// How a [`Class::Attempt`] went.
    Outcome {
        /// The name was found or made. With a type, the capacity is the channel's instance.
        Done = 0,
        /// The core waits for the name to be made.
        Awaited = 1,
        /// Nothing has the name.
        Missing = 2,
        /// It could not be made, since something has it.
        Taken = 3,
        /// What has it is of another type, kind or layout.
        Mismatched = 4,
        /// Its indices say that a lane holds as many messages as the capacity, which it cannot.
        Overrun = 5,
    }
}

codes! {
    /// How a channel carries its messages.
    #[derive(Default)]
    ChannelKind {
        /// A queue of its own.
        #[default]
        Queue = 0,
        /// One of several channels on a queue.
        Virtual = 1,
        /// Copied into the reader's pool.
        Dma = 2,
        /// Carried to another device.
        Proxy = 3,
        /// Asks, answers and tells between two cores, in the lanes that [`PortLane`] gives.
        Port = 4,
        /// [File and console requests](crate::io) that a core serves.
        Io = 5,
        /// Such requests for the host to serve.
        Host = 6,
        /// A queue of Rust values, whose adapter trusts the host to inject only valid ones.
        Values = 7,
        /// The same, of a type with a destructor, which the host may neither make nor copy.
        OwnedValues = 8,
        /// As [`ChannelKind::Values`], but it keeps only the newest.
        Signal = 9,
        /// The same, of a type with a destructor.
        OwnedSignal = 10,
        /// An adapter's stream of bytes. A write is a message, which is got with its last byte.
        Pipe = 11,
        /// Keeps only its newest message, in lane 0, whose gets are marked so.
        Mailbox = 12,
        /// A queue whose lanes share its capacity.
        Deque = 13,
    }
}

codes! {
    /// What a lane of a port carries. The serving core writes lanes 0 to 2, and its peer 3 to 5.
    PortLane {
        /// Asks.
        Ask = 0,
        /// Answers to the other end's asks.
        Answer = 1,
        /// Tells.
        Tell = 2,
    }
}

codes! {
    /// What a [`Class::Property`] entry says in its capacity and its item size.
    Property {
        /// The channel's messages travel through the queue whose key is the capacity.
        Carrier = 1,
        /// Its reader is notified once as many wait as the capacity says, or after as many
        /// microseconds as the item size says, unless that is 0.
        Accumulator = 2,
        /// It carries the replies to the channel whose key is the capacity.
        Replies = 3,
        /// The entry's core is one of its two ends. Its depth, and that of the channels that it
        /// carries, is unknown until the other end says so too.
        End = 4,
        /// Some of its messages have gone past its hooks unseen.
        Bypassed = 5,
        /// A message was dropped, since nothing receives at the address that is the capacity.
        Undelivered = 6,
    }
}

codes! {
    /// What a [`Class::Call`] is.
    CallKind {
        /// A function that another core runs, and whose result comes back.
        Function = 0,
        /// An active message, whose sender hears when its handler is done.
        Message = 1,
    }
}

codes! {
    /// Field `a` of an [`Op::Ask`] event.
    Phase {
        /// The answer has come.
        Answered = 0,
        /// It is about to be asked.
        Asked = 1,
        /// The asker has stopped waiting.
        Abandoned = 2,
        /// It could not be delivered or carried out.
        Failed = 3,
    }
}

codes! {
    /// How a [`Class::Task`] shares its core.
    TaskKind {
        /// Another task may preempt it.
        Thread = 0,
        /// Each of its runs is whole: no other task starts until it ends.
        Whole = 1,
    }
}

codes! {
    /// How a variable is kept from races.
    Sharing {
        /// Only its core's tasks can reach it.
        Local = 0,
        /// It is reached only in its core's atomic sections.
        Guarded = 1,
        /// It is marked as one whose races are intended.
        Racy = 2,
        /// Nothing keeps it from them.
        Unguarded = 3,
    }
}

codes! {
    /// What a resource manager grants.
    Resource {
        /// Room for a channel.
        Queue = 1,
        /// A watermark and its timer.
        Accumulator = 2,
        /// A lock between cores.
        Semaphore = 3,
        /// An interrupt line for one channel alone.
        Interrupt = 4,
        /// Bytes of shared memory.
        Memory = 5,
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
        /// A put, an alloc or a call failed, for the [`Refusal`] in `a`.
        Refuse = 5,
        /// The reader of a channel has been signalled.
        Notify = 6,
        /// A wait on a channel or pool begins (`a` is 1) or ends (0).
        Wait = 7,
        /// A task, an interrupt, a handler or an atomic section starts (`a` is 1) or stops (0).
        Run = 8,
        /// The core goes to sleep (`a` is 1) or wakes (0).
        Idle = 9,
        /// The firmware notes the value `b`.
        Mark = 10,
        /// Descriptor `a` has been taken from the pool, for a copy of the message in descriptor `b`
        /// of the binding's other pool. It counts as an alloc, and the copy starts now.
        Copy = 11,
        /// Descriptor `a` of the pool, and all chained to it, now follow descriptor `b` of the
        /// binding's other pool, as part of its message.
        Chain = 12,
        /// Descriptor `a` no longer follows another.
        Split = 13,
        /// An ask on a port, or a call, enters the [`Phase`] in `a`. `b` tells apart those that
        /// are under way together. The lane is the id of the core that a call goes to.
        Ask = 14,
        /// The timer of a channel's accumulator has run out.
        Expire = 15,
        /// A task has been queued. Its next start takes it off the queue.
        Post = 16,
        /// The value `b` has been read from a variable.
        Read = 17,
        /// The value `b` has been written to a variable, or to an entry of a name database.
        Write = 18,
        /// This core is about to start the one that is the key.
        Launch = 19,
        /// This core has reached its main function.
        Main = 20,
        /// The core that is the key has been torn down, with the exit code `b`.
        Finish = 21,
        /// This core broadcasts the trap of the core that is the key, or has heard of it.
        Alarm = 22,
        /// The bytes of descriptor `a` have been written back from the data cache.
        Clean = 23,
        /// They have been dropped from it.
        Invalidate = 24,
    }
}

codes! {
    /// Why a put, an alloc, a call or a command from the host failed.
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
        /// The message is no value of the channel's type, or was damaged on its way.
        Invalid = 6,
        /// The core that is called has no handler of that name.
        NoHandler = 7,
        /// Its handler has other types.
        OtherTypes = 8,
        /// The agent holds as many settings of that sort as it can.
        TooMany = 9,
        /// The agent was built without its `faults` feature.
        NoFaults = 10,
        /// The tick has interrupted the code that it would need. The next one tries again.
        Busy = 11,
        /// The firmware does not carry out that fault on that channel or pool.
        NeverStrikes = 12,
    }
}

codes! {
    /// What stopped a core.
    TrapKind {
        /// A Rust panic or a failed assertion.
        Panic = 1,
        /// A Cortex-M fault, with [`CortexMFault`](crate::tables::CortexMFault) as its registers.
        CortexMFault = 2,
        /// A RISC-V trap, with [`RiscvFault`](crate::tables::RiscvFault) as its registers.
        RiscvFault = 3,
    }
}

impl Refusal {
    /// The width of `a` in an [`Op::Refuse`] event.
    pub const BITS: u8 = 4;
}

impl PortLane {
    const COUNT: u8 = 3;

    /// The lane in which the serving end, or else its peer, writes this.
    pub const fn lane(self, serving: bool) -> u8 {
        self as u8 + if serving { 0 } else { Self::COUNT }
    }

    /// What `lane` carries.
    pub const fn of(lane: u8) -> Option<Self> {
        Self::from_code(lane % Self::COUNT)
    }
}

impl Sharing {
    /// The lane of a variable's reads and writes that are made with interrupts masked.
    pub const MASKED_LANE: u8 = 1;
}

impl Phase {
    /// The width of `a` in an [`Op::Ask`] event.
    pub const BITS: u8 = 2;
}
