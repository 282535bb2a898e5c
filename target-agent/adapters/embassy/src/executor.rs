//! The functions that embassy-executor's `trace` feature calls. Each is given the addresses of an
//! executor and of a task.
#![allow(unsafe_code)]

use ipcscope_agent::{Task, Tracer, active_exception};

#[inline(always)]
fn with(task: u32, record: impl FnOnce(Task)) {
    if let Some(tracer) = Tracer::current() {
        record(tracer.task(task));
    }
}

/// An interrupt's executor returns to what it interrupted, and so says nothing of sleep.
#[inline(always)]
fn set_idle(tracer: Tracer, is_idle: bool) {
    if active_exception() == 0 {
        tracer.set_idle(is_idle);
    }
}

#[unsafe(no_mangle)]
fn _embassy_trace_task_new(_executor: u32, task: u32) {
    with(task, Task::spawn);
}

#[unsafe(no_mangle)]
fn _embassy_trace_task_ready_begin(_executor: u32, task: u32) {
    with(task, Task::post);
}

/// Any interrupt has the executor poll, mostly to find nothing. So sleep ends only when a task runs.
#[unsafe(no_mangle)]
fn _embassy_trace_poll_start(_executor: u32) {}

#[unsafe(no_mangle)]
fn _embassy_trace_task_exec_begin(_executor: u32, task: u32) {
    if let Some(tracer) = Tracer::current() {
        set_idle(tracer, false);
        tracer.task(task).set_running(true);
    }
}

#[unsafe(no_mangle)]
fn _embassy_trace_task_exec_end(_executor: u32, task: u32) {
    with(task, |task| task.set_running(false));
}

#[unsafe(no_mangle)]
fn _embassy_trace_task_end(_executor: u32, task: u32) {
    with(task, Task::end);
}

#[unsafe(no_mangle)]
fn _embassy_trace_executor_idle(_executor: u32) {
    if let Some(tracer) = Tracer::current() {
        set_idle(tracer, true);
    }
}
