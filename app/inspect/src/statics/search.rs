//! The walk from each static, through structs, cells and pointers, to the queues.

use std::collections::HashSet;

use ipcscope_model::types::{Field, Shape};
use ipcscope_symbols::types::Static;

use super::kind::{self, Kind, Quarry};
use super::map::{Cast, Map};
use super::object::{Fault, Object, text};
use crate::Reader;

/// How many pointers are followed from a static.
const MAX_HOPS: u8 = 3;
/// How many objects are looked at, since damaged types and memory can lead anywhere.
const MAX_STEPS: usize = 50_000;
const MAX_REGISTERED_NAME: u32 = 32;

/// How an object was reached.
#[derive(Clone)]
pub struct Way {
    /// The static's, with its modules, and then the fields and indexes.
    pub name: String,
    /// Why there is nothing at its end, if there is not.
    pub fault: Option<Fault>,
    /// Whether it crosses memory that need never have been written.
    pub is_unsure: bool,
    /// Whether it goes through a pointer.
    pub is_indirect: bool,
    /// Whether a flag has said that the value in the cell around it is set.
    is_vouched_for: bool,
    hops_left: u8,
    /// Of several ways to one queue, the lowest names it.
    rank: u32,
}

pub struct Sighting {
    pub quarry: Quarry,
    pub object: Object,
    pub way: Way,
}

struct Search<'s, 'a, 'r> {
    map: &'s mut Map<'a>,
    reader: &'s mut Reader<'r>,
    found: Vec<Sighting>,
    steps: usize,
}

/// Each queue and link once, and whether the search was cut short.
pub fn search(map: &mut Map<'_>, reader: &mut Reader, statics: &[Static]) -> (Vec<Sighting>, bool) {
    let mut search = Search { map, reader, found: Vec::new(), steps: 0 };
    for Static { name, address, ty, .. } in statics {
        let way = Way {
            name: name.clone(),
            fault: None,
            is_unsure: false,
            is_indirect: false,
            is_vouched_for: false,
            hops_left: MAX_HOPS,
            rank: 0,
        };
        search.visit(Object { address: *address, ty: ty.clone() }, None, way);
    }
    let (mut found, mut seen) = (search.found, HashSet::new());
    found.sort_by_key(|it| (it.way.is_unsure, it.way.rank));
    found.retain(|it| seen.insert((it.quarry, it.object.address)));
    (found, search.steps > MAX_STEPS)
}

impl Search<'_, '_, '_> {
    fn visit(&mut self, object: Object, cast: Cast, mut way: Way) {
        if self.steps > MAX_STEPS || !self.map.leads(&object.ty, cast, way.hops_left) {
            return;
        }
        self.steps += 1;
        way.is_unsure |= object.ty.may_be_unset && !way.is_vouched_for;
        if let Some(ty) = self.map.really(&object.ty) {
            // The handle of a queue names it better than its memory does.
            let way = Way { rank: way.rank + 2 * u32::from(MAX_HOPS), ..way };
            return self.visit(Object { ty, ..object }, None, way);
        }
        let path = self.map.path(&object.ty);
        if let Some(quarry) = Quarry::of(&path) {
            return self.found.push(Sighting { quarry, object, way });
        }
        way.is_vouched_for &= kind::is_wrapper(&path);
        match &object.ty.shape {
            Shape::Pointer => self.follow(&object, cast, way),
            Shape::Array { .. } => {
                let Ok((first, len)) = object.array() else { return };
                for index in 0..len.min(MAX_STEPS as u32) {
                    let name = format!("{}[{index}]", way.name);
                    self.visit(first.nth(index), None, Way { name, ..way.clone() });
                }
            }
            Shape::Struct(_) if &*path == "QUEUE_REGISTRY_ITEM" => {
                _ = self.registered(&object, way)
            }
            Shape::Struct(fields) | Shape::Tuple(fields) => {
                if let Some(flag) = kind::guard(&path).filter(|_| way.fault.is_none()) {
                    way.fault = self.check_guard(&object, flag).err();
                    way.is_vouched_for = true;
                }
                self.visit_fields(&object, fields, &way);
            }
            Shape::Variants { variants, .. } => {
                let some = variants.iter().find(|it| it.name == "Some" && kind::is_wrapper(&path));
                let active = way.fault.clone().map_or_else(|| object.variant(self.reader), Err);
                let (fields, fault) = match (active, some) {
                    (Ok(("None", _)), Some(some)) => {
                        (&some.fields[..], Some(Fault::Uninitialised("it is `None`".into())))
                    }
                    (Ok((_, fields)), _) => (fields, None),
                    (Err(fault), Some(some)) => (&some.fields[..], Some(fault)),
                    (Err(_), None) => return,
                };
                self.visit_fields(&object, fields, &Way { fault, ..way });
            }
            _ => {}
        }
    }

    fn visit_fields(&mut self, object: &Object, fields: &[Field], way: &Way) {
        let is_wrapper = kind::is_wrapper(&self.map.path(&object.ty));
        for (field, cast) in self.map.ways(&object.ty, fields, way.hops_left) {
            let mut way = way.clone();
            if !is_wrapper {
                way.name = format!("{}.{}", way.name, field.name);
            }
            way.is_unsure |= field.overlaid && !way.is_vouched_for;
            self.visit(object.part(field), cast, way);
        }
    }

    fn check_guard(&mut self, cell: &Object, flag: &str) -> Result<(), Fault> {
        let name = cell.ty.name.split('<').next().unwrap_or_default();
        match cell.number(self.reader, flag)? {
            0 => Err(Fault::Uninitialised(format!("its `{name}` is empty"))),
            1 => Ok(()),
            other => Err(Fault::Implausible(format!("the flag of its `{name}` is {other}"))),
        }
    }

    fn follow(&mut self, pointer: &Object, cast: Cast, way: Way) {
        let Some(ty) = self.map.pointee(&pointer.ty, cast).filter(|_| way.fault.is_none()) else {
            return;
        };
        let way =
            Way { hops_left: way.hops_left - 1, rank: way.rank + 1, is_indirect: true, ..way };
        let fault = match pointer.value(self.reader) {
            Ok(0) => Fault::Uninitialised("its handle is null".into()),
            Ok(address) => return self.visit(Object { address, ty }, None, way),
            Err(fault) => fault,
        };
        // A static handle stands for its queue. Other pointers are null as a matter of course.
        let quarry = Quarry::Queue(Kind::Freertos);
        if way.rank == 1 && Quarry::of(&self.map.path(&ty)) == Some(quarry) {
            let (object, fault) = (Object { ty, ..*pointer }, Some(fault));
            self.found.push(Sighting { quarry, object, way: Way { fault, ..way } });
        }
    }

    /// An entry of FreeRTOS's registry, which may know of a queue whose handle is in no static.
    fn registered(&mut self, entry: &Object, way: Way) -> Option<()> {
        let name = entry.number(self.reader, "pcQueueName").ok().filter(|&name| name != 0)?;
        let name = text(self.reader, name, MAX_REGISTERED_NAME).unwrap_or(way.name);
        self.visit(
            entry.field("xHandle").ok()?,
            None,
            Way { name, rank: way.rank + u32::from(MAX_HOPS), ..way },
        );
        Some(())
    }
}
