//! An inspection as JSON.

use ipcscope_export::{Silenced, ascii_json};
use ipcscope_inspect::{
    Buffer, Core, Custody, Endpoint, Finding, Inspection, Located, Message, Queue, Waiter,
};
use serde::Serialize;
use serde_json::{Value, json};

/// In ASCII, since a typed message may have characters that steer a terminal.
pub fn of(inspection: &Inspection) -> serde_json::Result<String> {
    let Inspection { origin, cores, rings, queues, endpoints, findings, .. } = inspection;
    let silenced = inspection.silenced.iter().map(|(it, count)| Silenced::new(it, *count));
    let all = json!({
        "origin": origin,
        "cores": Vec::from_iter(cores.iter().enumerate().map(core)),
        "rings": Vec::from_iter(rings.iter().map(ring)),
        "queues": Vec::from_iter(queues.iter().map(queue)),
        "endpoints": Vec::from_iter(endpoints.iter().map(endpoint)),
        "findings": Vec::from_iter(findings.iter().map(finding)),
        "config": inspection.config,
        "silenced": Vec::from_iter(silenced),
        "tricore": inspection.tricore,
    });
    ascii_json(&all)
}

fn core((id, core): (usize, &Core)) -> Value {
    json!({ "id": id, "name": core.name, "state": core.state_name(), "registers": object(&core.registers) })
}

fn ring(located: &Located) -> Value {
    json!({ "ring": located.ring, "sureness": located.sureness, "evidence": located.evidence })
}

fn queue(queue: &Queue) -> Value {
    let messages = queue.waiting().map(|(waiting, custody)| message(queue, waiting, custody));
    json!({
        "name": queue.name,
        "kind": queue.kind,
        "address": queue.address,
        "ring": queue.ring,
        "type": queue.item.as_ref().map(ToString::to_string),
        "capacity": queue.capacity,
        "bytes": queue.bytes.map(|(used, capacity)| json!({ "used": used, "capacity": capacity })),
        "outstanding": queue.outstanding,
        "unread": queue.unread,
        "held": queue.held(),
        "moving": queue.is_moving,
        "indexes": object(&queue.indexes),
        "messages": queue.messages.is_some().then(|| Vec::from_iter(messages)),
        "uncertain": queue.doubt,
        "buffers": Vec::from_iter(queue.buffers.iter().map(|it| buffer(queue, it))),
        "fault": queue.state,
        "waiters": Vec::from_iter(queue.waiters.iter().map(waiter)),
        "notes": queue.notes,
    })
}

fn message(queue: &Queue, message: &Message, custody: Custody) -> Value {
    json!({
        "src": message.route.map(|route| route.0),
        "dst": message.route.map(|route| route.1),
        "payload": hex::encode(&message.payload),
        // A number may be too wide for JSON's own, and then the payload must do.
        "value": queue.value(message).and_then(|value| serde_json::to_value(value).ok()),
        "address": message.address,
        "state": custody.name(),
    })
}

fn waiter(waiter: &Waiter) -> Value {
    let to = if waiter.is_sender { "send" } else { "receive" };
    json!({ "task": waiter.name, "address": waiter.address, "to": to })
}

fn buffer(queue: &Queue, buffer: &Buffer) -> Value {
    let old = buffer.message.as_ref().filter(|_| !buffer.custody.is_outstanding());
    json!({
        "descriptor": buffer.index,
        "address": buffer.address,
        "size": buffer.size,
        "state": buffer.custody.name(),
        "last_message": old.map(|old| message(queue, old, buffer.custody)),
    })
}

fn endpoint(endpoint: &Endpoint) -> Value {
    json!({
        "ring": endpoint.ring,
        "side": endpoint.side.name(),
        "address": endpoint.address,
        "name": endpoint.name,
        "withdrawn": endpoint.is_withdrawn,
        "waiting": endpoint.waiting,
    })
}

/// With the keys of a report's, though a snapshot has no time and names no line.
fn finding(finding: &Finding) -> Value {
    json!({
        "kind": finding.kind.name(),
        "severity": finding.severity.name(),
        "message": finding.message,
        "time_ns": null,
        "core": finding.core,
        "channel": finding.queue,
        "source": null,
        "fix": Some(&finding.fix).filter(|fix| !fix.is_empty()),
        "figure": finding.figure,
    })
}

fn object(pairs: &[(impl AsRef<str>, impl Serialize)]) -> Value {
    pairs.iter().map(|(name, value)| (name.as_ref(), json!(value))).collect()
}
