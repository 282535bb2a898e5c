//! A traced queue between an interrupt and the main loop.

use core::cell::{Cell, RefCell};

use bytemuck::Pod;
use cortex_m::interrupt::{self, Mutex};
use heapless::Deque;
use ipcscope_agent::{Id, Name, Object, Refusal, Spec, Tracer, TypeAnchor};

const CAPACITY: usize = 8;

pub struct Queue<T> {
    messages: Mutex<RefCell<Deque<T, CAPACITY>>>,
    channel: Mutex<Cell<Option<Id>>>,
}

impl<T: Pod> Queue<T> {
    pub const fn new() -> Self {
        Self {
            messages: Mutex::new(RefCell::new(Deque::new())),
            channel: Mutex::new(Cell::new(None)),
        }
    }

    pub fn create(&self, tracer: Tracer, key: u32, name: &'static str) {
        let object = Object::channel(key, Name::Static(name), CAPACITY as _, size_of::<T>() as _);
        let channel = tracer.create(object.of_type(TypeAnchor::of::<T>()));
        interrupt::free(|masked| self.channel.borrow(masked).set(Some(channel)));
    }

    pub fn is(&self, channel: Id) -> bool {
        interrupt::free(|masked| self.channel.borrow(masked).get() == Some(channel))
    }

    pub fn send(&self, tracer: Tracer, message: T, is_injected: bool) -> Result<(), Refusal> {
        interrupt::free(|masked| {
            let channel = self.channel.borrow(masked).get().ok_or(Refusal::NoChannel)?;
            self.messages
                .borrow(masked)
                .borrow_mut()
                .push_back(message)
                .map_err(|_| Refusal::Full)?;
            let put = tracer.point(Spec::put(channel).capture(size_of::<T>() as _));
            if is_injected {
                put.mark_injected();
            }
            put.capture_value(&message);
            put.record(0, 0);
            Ok(())
        })
    }

    pub fn inject(&self, tracer: Tracer, bytes: &[u8]) -> Result<(), Refusal> {
        let message = bytemuck::try_pod_read_unaligned(bytes).map_err(|_| Refusal::WrongSize)?;
        self.send(tracer, message, true)
    }

    pub fn receive(&self, tracer: Tracer) -> Option<T> {
        interrupt::free(|masked| {
            let get = Spec::get(self.channel.borrow(masked).get()?);
            let message = self.messages.borrow(masked).borrow_mut().pop_front()?;
            let get = tracer.point(get);
            get.capture_value(&message);
            get.record(0, 0);
            Some(message)
        })
    }
}
