//! The queues of FreeRTOS 10 and 11, which its semaphores and mutexes are too.

use ipcscope_model::types::Type;
use ipcscope_symbols::types::Explorer;

use super::contents::{Contents, Waiter, slot};
use super::object::{Fault, Object, require, text};
use crate::Reader;

/// The most tasks that can plausibly wait for one queue.
const MAX_WAITERS: u32 = 256;

/// The kernel's types that only `void` pointers lead to.
pub struct Kernel {
    list_item: Option<Type>,
    task: Option<Type>,
}

impl Kernel {
    pub fn new(explorer: &mut Explorer<'_>) -> Self {
        let [list_item, task] =
            ["xLIST_ITEM", "tskTaskControlBlock"].map(|it| explorer.structure(it));
        Self { list_item, task }
    }

    pub fn queue(&self, reader: &mut Reader, queue: &Object) -> Result<Contents, Fault> {
        let mut number = |name| queue.number(reader, name);
        let (len, size) = (number("uxLength")?, number("uxItemSize")?);
        let (depth, head, tail) =
            (number("uxMessagesWaiting")?, number("pcHead")?, number("pcTail")?);
        let (last_read, next_write) = (number("pcReadFrom")?, number("pcWriteTo")?);
        if [len, size, head] == [0; 3] {
            return Err(Fault::Uninitialised("it has not been created".into()));
        }
        require(len > 0 && depth <= len, || format!("it would hold {depth} of {len}"))?;
        let contents = if size == 0 {
            require(head == 0 || head == queue.address, || "its items have no size".into())?;
            // A mutex has no head, and keeps its holder in place of its tail.
            let note = match (head, depth) {
                (0, 0) => format!("It is a mutex, and {} holds it.", self.describe(reader, tail)),
                (0, _) => "It is a mutex, and is free.".into(),
                _ => "It is a semaphore, and its depth is its count.".into(),
            };
            Contents { capacity: len, depth, note: Some(note), ..Contents::default() }
        } else {
            let end = len.checked_mul(size).and_then(|bytes| head.checked_add(bytes));
            let index = |at: u32| {
                ((head..tail).contains(&at) && (at - head).is_multiple_of(size))
                    .then(|| (at - head) / size)
            };
            let oldest = index(last_read).map(|index| slot(index, 1, len));
            let agrees = |&oldest: &u32| index(next_write) == Some(slot(oldest, depth, len));
            let oldest = oldest.filter(|oldest| end == Some(tail) && agrees(oldest));
            let oldest =
                oldest.ok_or(Fault::Implausible("its pointers do not fit its counts".into()))?;
            Contents::untyped(reader, size, [len, depth], |at| head + slot(oldest, at, len) * size)?
        };
        let mut waiters = self.waiters(reader, &queue.field("xTasksWaitingToReceive")?, false)?;
        waiters.extend(self.waiters(reader, &queue.field("xTasksWaitingToSend")?, true)?);
        Ok(Contents { waiters, ..contents })
    }

    fn waiters(
        &self,
        reader: &mut Reader,
        list: &Object,
        is_sender: bool,
    ) -> Result<Vec<Waiter>, Fault> {
        let Some(ty) = &self.list_item else { return Ok(Vec::new()) };
        let (count, end) = (list.number(reader, "uxNumberOfItems")?, list.field("xListEnd")?);
        let (mut next, mut waiters) = (end.number(reader, "pxNext")?, Vec::new());
        for _ in 0..count.min(MAX_WAITERS) {
            let item = Object { address: next, ty: ty.clone() };
            let address = item.number(reader, "pvOwner")?;
            waiters.push(Waiter { address, name: self.task_name(reader, address), is_sender });
            next = item.number(reader, "pxNext")?;
        }
        require(next == end.address && count <= MAX_WAITERS, || {
            "a list of its waiters is broken".into()
        })?;
        Ok(waiters)
    }

    fn describe(&self, reader: &mut Reader, task: u32) -> String {
        match self.task_name(reader, task) {
            Some(name) => format!("task `{name}`"),
            None if task == 0 => "code outside any task".into(),
            None => format!("the task at {task:#010x}"),
        }
    }

    fn task_name(&self, reader: &mut Reader, address: u32) -> Option<String> {
        let task = Object { address, ty: self.task.clone().filter(|_| address != 0)? };
        let name = task.field("pcTaskName").ok()?;
        text(reader, name.address, name.ty.size)
    }
}
