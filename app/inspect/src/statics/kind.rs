//! The types that are looked for.

use serde::{Deserialize, Serialize};

/// A library's queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Channel,
    Signal,
    Pipe,
    Deque,
    Spsc,
    Mpmc,
    Freertos,
}

/// Something of interest among the statics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quarry {
    Queue(Kind),
    /// One side of a link, with its two virtqueues.
    Rpmsg,
    /// Likewise, with its two packet buffers.
    Icmsg,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Channel => "embassy channel",
            Self::Signal => "embassy signal",
            Self::Pipe => "embassy pipe",
            Self::Deque => "heapless deque",
            Self::Spsc => "heapless spsc",
            Self::Mpmc => "heapless mpmc",
            Self::Freertos => "freertos queue",
        }
    }
}

impl Quarry {
    /// What the struct with this path, or C tag, is.
    pub fn of(path: &str) -> Option<Self> {
        Some(Self::Queue(match path {
            "embassy_sync::channel::Channel" => Kind::Channel,
            "embassy_sync::signal::Signal" => Kind::Signal,
            "embassy_sync::pipe::Pipe" => Kind::Pipe,
            "heapless::deque::Deque" | "heapless::deque::DequeInner" => Kind::Deque,
            "heapless::spsc::Queue" | "heapless::spsc::QueueInner" => Kind::Spsc,
            "heapless::mpmc::MpMcQueue" | "heapless::mpmc::QueueInner" => Kind::Mpmc,
            "QueueDefinition" => Kind::Freertos,
            "rpmsg_lite_instance" | "rpmsg_virtio_device" => return Some(Self::Rpmsg),
            "icmsg_data_t" => return Some(Self::Icmsg),
            _ => return None,
        }))
    }
}

/// The struct that lies where one with `tag` does.
pub fn really(tag: &str) -> Option<&'static str> {
    match tag {
        "xSTATIC_QUEUE" => Some("QueueDefinition"),
        "rpmsg_device" => Some("rpmsg_virtio_device"),
        _ => None,
    }
}

/// The struct that a `void` pointer with the type's name `pointer` points to.
pub fn behind_handle(pointer: &str) -> Option<&'static str> {
    matches!(pointer, "QueueHandle_t" | "SemaphoreHandle_t" | "osMessageQueueId_t" | "osMessageQId")
        .then_some("QueueDefinition")
}

/// The struct that the `void` pointer in a struct's `field` points to. RPMsg-Lite's table of
/// interrupts leads to an instance that the application keeps in no static.
pub fn behind_field(tag: &str, field: &str) -> Option<&'static str> {
    match (tag, field) {
        ("isr_info", "data") => Some("virtqueue"),
        ("virtqueue", "priv") => Some("rpmsg_lite_instance"),
        _ => None,
    }
}

/// The flag that says whether a cell has been given its value.
pub fn guard(path: &str) -> Option<&'static str> {
    match path {
        "static_cell::StaticCell" => Some("used"),
        "embassy_sync::once_lock::OnceLock" | "embassy_sync::lazy_lock::LazyLock" => Some("init"),
        _ => None,
    }
}

/// Whether the type only wraps another, so that its fields are no part of a queue's name.
pub fn is_wrapper(path: &str) -> bool {
    let crates = ["core", "static_cell", "embassy_sync", "critical_section", "bare_metal", "rtic"];
    let is_listed = |name: &str| crates.contains(&name) || name.starts_with("ipcscope_");
    path.split_once("::").is_some_and(|(name, _)| is_listed(name))
}
