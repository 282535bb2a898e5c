//! What a library's private state says of the rings that it uses.

use super::Cursor;
use crate::statics::map::Map;
use crate::statics::object::Object;
use crate::{Dialect, Icmsg, Reader, Ring, Rpmsg, Sureness};

/// A descriptor's flag that the device writes the buffer.
const DEVICE_WRITES: u16 = 2;

/// A ring, as one of its two sides knows it.
pub struct Link {
    pub ring: Ring,
    pub sureness: Sureness,
    pub cursor: Cursor,
    /// For rpmsg, the vring that this side reads, and the address of its cursor in that.
    pub reads: Option<(usize, u32)>,
}

/// The part of a `struct virtqueue` that both libraries name alike.
struct Virtqueue {
    object: Object,
    /// 0 or 1.
    vring: usize,
    entries: u32,
    descriptors: u32,
    available: u32,
    used: u32,
}

impl Virtqueue {
    fn read(reader: &mut Reader, map: &mut Map<'_>, link: &Object, field: &str) -> Option<Self> {
        let object = pointee(reader, map, link, field)?;
        let mut number = |name| object.number(reader, name).ok();
        let queue = Self {
            vring: number("vq_queue_index")? as usize % 2,
            entries: number("vq_nentries")?,
            descriptors: number("desc")?,
            available: number("avail")?,
            used: number("used")?,
            object: object.clone(),
        };
        (queue.available.wrapping_sub(queue.descriptors) == queue.entries.checked_mul(16)?)
            .then_some(queue)
    }
}

impl Link {
    /// From RPMsg-Lite's instance or OpenAMP's device. `None` unless that is initialised.
    pub fn rpmsg(
        reader: &mut Reader,
        map: &mut Map<'_>,
        link: &Object,
        owner: &str,
    ) -> Option<Vec<Self>> {
        let is_lite = link.field("tvq").is_ok();
        let receiving = Virtqueue::read(reader, map, link, "rvq")?;
        let sending = Virtqueue::read(reader, map, link, if is_lite { "tvq" } else { "svq" })?;
        if receiving.vring == sending.vring || receiving.entries != sending.entries {
            return None;
        }
        let is_host = receiving.vring == 0;
        let queues = if is_host { [&receiving, &sending] } else { [&sending, &receiving] };
        // Either library may be the other's remote. Only RPMsg-Lite's host sets this flag on vring1.
        let is_lite_host = match is_host {
            true => is_lite,
            false => reader.u16(queues[1].descriptors.checked_add(12)?).ok()? & DEVICE_WRITES != 0,
        };
        let dialect = if is_lite_host { Dialect::RpmsgLite } else { Dialect::OpenAmp };
        let (vrings, entries) = (queues.map(|queue| queue.descriptors), receiving.entries);
        let stated =
            receiving.object.number(reader, "vq_alignment").ok().filter(|it| it.is_power_of_two());
        let aligns = stated.into_iter().chain((2..=16).map(|bits| 1 << bits));
        let mut rings = aligns.map(|align| Rpmsg { vrings, entries, align, dialect, offset: 0 });
        let fits = |ring: &Rpmsg| {
            queues.iter().all(|it| ring.used_ring(it.descriptors) == u64::from(it.used))
        };
        let ring = Ring::Rpmsg(rings.find(fits)?).checked().ok()?;

        let (name, returns_through) = match is_host {
            true => ("vq_used_cons_idx", receiving.available),
            false => ("vq_available_idx", receiving.used),
        };
        let private = receiving.object.field(name).ok()?.address;
        let cursor = Cursor::new(
            reader,
            receiving.descriptors,
            owner,
            [private, returns_through.checked_add(2)?],
        )?;
        let sureness = if is_host { Sureness::Certain } else { Sureness::Likely };
        Some(vec![Self { ring, sureness, cursor, reads: Some((receiving.vring, private)) }])
    }

    /// From Zephyr's `icmsg_data_t`: the ring that it reads, and the one that it writes.
    pub fn icmsg(
        reader: &mut Reader,
        map: &mut Map<'_>,
        link: &Object,
        owner: &str,
    ) -> Option<Vec<Self>> {
        let one = |(field, index, is_reader): (&str, &str, bool)| {
            let buffer = pointee(reader, map, link, field)?;
            let config = pointee(reader, map, &buffer, "cfg")?;
            let mut number = |name| config.number(reader, name).ok();
            let (base, write_index) = (number("rd_idx_loc")?, number("wr_idx_loc")?);
            let (align, data) =
                (write_index.checked_sub(base)?, number("data_loc")?.checked_sub(base)?);
            let size = data.checked_add(number("len")?)?;
            let ring = Ring::Icmsg(Icmsg { base, size, align, data }).checked().ok()?;

            let indexes =
                [buffer.field(index).ok()?.address, if is_reader { base } else { write_index }];
            let cursor = Cursor::new(reader, base, owner, indexes)?;
            let [private, shared] = indexes.map(|at| reader.u32(at).ok());
            let stray = Some([private?, shared?]).filter(|[private, shared]| private != shared);
            let cursor = Cursor { is_reader, stray, ..cursor };
            Some(Self { ring, sureness: Sureness::Certain, cursor, reads: None })
        };
        let sides = [("rx_pb", "rd_idx", true), ("tx_pb", "wr_idx", false)];
        Some(sides.into_iter().filter_map(one).collect())
    }
}

fn pointee(reader: &mut Reader, map: &mut Map<'_>, owner: &Object, field: &str) -> Option<Object> {
    let pointer = owner.field(field).ok()?;
    let address = pointer.value(reader).ok().filter(|&address| address != 0)?;
    Some(Object { address, ty: map.pointee(&pointer.ty, None)? })
}
