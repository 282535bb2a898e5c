//! The libraries that have a shim, and what shows of each in an ELF.

pub(super) struct Library {
    pub name: &'static str,
    /// What the shim's files, its marker symbols and the CMake call know it by.
    pub shim: &'static str,
    /// Functions that something refers to only if the library is used.
    pub signs: &'static [&'static str],
    /// How the functions begin whose references to those do not count.
    pub internal: Option<&'static str>,
    pub files: &'static [Source],
}

/// One of a library's files, whose functions are wrapped.
pub(super) struct Source {
    /// The end of its path.
    pub path: &'static str,
    /// Each list has the forms of one operation.
    pub operations: &'static [&'static [&'static str]],
    pub role: Role,
}

/// What may be expected of the calls into a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// The library itself needs each operation, and only ever calls it from another file.
    Inner,
    /// Whoever uses the library needs each.
    Needed,
    /// A program may do without them.
    Optional,
}

impl Source {
    pub fn name(&self) -> &'static str {
        self.path.rsplit('/').next().unwrap_or(self.path)
    }
}

/// The two libraries share these names, though not the signatures.
const RINGS: Source = Source {
    path: "virtqueue.c",
    role: Role::Inner,
    operations: &[
        &["virtqueue_create", "virtqueue_create_static"],
        &["virtqueue_add_buffer", "virtqueue_add_consumed_buffer"],
        &[
            "virtqueue_get_buffer",
            "virtqueue_get_available_buffer",
            "virtqueue_get_first_avail_buffer",
        ],
        &["virtqueue_kick"],
    ],
};

const FIFO: &[&str] = &[
    "multicore_fifo_push_blocking",
    "multicore_fifo_push_timeout_us",
    "multicore_fifo_pop_blocking",
    "multicore_fifo_pop_timeout_us",
];

pub(super) const LIBRARIES: &[Library] = &[
    Library {
        name: "RPMsg-Lite",
        shim: "rpmsg_lite",
        signs: &["rpmsg_lite_rx_callback"],
        internal: None,
        files: &[
            RINGS,
            Source {
                path: "rpmsg_lite.c",
                role: Role::Optional,
                operations: &[&["rpmsg_lite_send", "rpmsg_lite_alloc_tx_buffer"]],
            },
        ],
    },
    Library {
        name: "OpenAMP",
        shim: "openamp",
        signs: &["rpmsg_virtio_rx_callback", "rpmsg_rx_callback"],
        internal: None,
        files: &[
            RINGS,
            Source { path: "rpmsg.c", role: Role::Optional, operations: &[&["rpmsg_create_ept"]] },
        ],
    },
    Library {
        name: "pico-sdk's queue",
        shim: "pico_queue",
        signs: &["queue_init_with_spinlock"],
        internal: None,
        files: &[Source {
            path: "pico_util/queue.c",
            role: Role::Needed,
            operations: &[&["queue_init_with_spinlock"]],
        }],
    },
    Library {
        name: "pico-sdk's FIFO",
        shim: "pico_fifo",
        signs: FIFO,
        // Starting core 1 uses the FIFO too.
        internal: Some("multicore_"),
        files: &[Source {
            path: "pico_multicore/multicore.c",
            role: Role::Needed,
            operations: &[FIFO],
        }],
    },
];
