//! Changes to the type of a channel's messages, or of a call's arguments and result.

use std::collections::HashSet;
use std::mem::discriminant;

use ipcscope_model::types::{Field, Layout, Shape, Type};
use ipcscope_model::{ContextId, counted};

use super::habits::together;
use super::{Pair, Side};
use crate::results::Judgement;

pub fn compare(pair: Pair<'_>) -> Option<Judgement> {
    let mut changes = Changes::default();
    let [old, new] = [pair.old, pair.new].map(|side| types(side, &pair.key.name));
    for ((path, old), (_, new)) in old.iter().zip(&new) {
        changes.of_type(path, old, new);
    }
    let mut same = new.first().map(|(_, ty)| format!("`{ty}`"));
    if let [Some(before), Some(after)] = [pair.old, pair.new].map(|it| it.run.channel(it.flow)) {
        let [old_kind, new_kind] = [before, after].map(|channel| channel.kind_name());
        if before.kind.is_some() && after.kind.is_some() && old_kind != new_kind {
            changes.add(format!("the channel's kind was {old_kind} and is {new_kind}"));
        }
        if let (old_size @ 1.., new_size @ 1..) = (before.item_size, after.item_size)
            && old.is_empty()
            && new.is_empty()
        {
            let bytes = counted(new_size.into(), "byte");
            if old_size != new_size {
                changes.add(format!("messages have up to {bytes}, and had up to {old_size}"));
            }
            same = Some(format!("up to {bytes}"));
        }
    }
    together(changes.found).or_else(|| match old.first().xor(new.first()) {
        Some((_, ty)) => {
            Some(Judgement::NotCompared("only one run knows the type", format!("`{ty}`")))
        }
        None => same.map(Judgement::Same),
    })
}

fn types<'a>(Side { run, flow, .. }: Side<'a>, name: &str) -> Vec<(&'static str, &'a Type)> {
    let state = &run.state;
    if let Some(id) = flow.channel {
        return Vec::from_iter(state.channel_type(id).map(|ty| ("payload", ty)));
    }
    let namesakes = ContextId::all().zip(&state.contexts).filter(|(_, it)| it.name == name);
    let found = namesakes.filter_map(|(id, _)| state.call_types(id)).next();
    found.map_or(Vec::new(), |(arguments, result)| {
        vec![("arguments", arguments), ("result", result)]
    })
}

#[derive(Default)]
struct Changes {
    found: Vec<Judgement>,
    /// A type that is used in many places is told of once, which also bounds the work.
    compared: HashSet<[*const Layout; 2]>,
}

impl Changes {
    fn add(&mut self, change: String) {
        self.found.push(Judgement::Worse(change, None));
    }

    fn of_type(&mut self, path: &str, old: &Type, new: &Type) {
        let is_alike = discriminant(&old.shape) == discriminant(&new.shape);
        let before = self.found.len();
        if old.name != new.name || !is_alike {
            self.add(format!("`{path}` was `{old}` and is `{new}`"));
        }
        if !is_alike || !self.compared.insert([&raw const **old, &raw const **new]) {
            return;
        }
        match (&old.shape, &new.shape) {
            (Shape::Struct(old), Shape::Struct(new)) | (Shape::Tuple(old), Shape::Tuple(new)) => {
                self.of_fields(path, old, new);
            }
            (Shape::Array { item: old, .. }, Shape::Array { item: new, .. })
                if old.name == new.name =>
            {
                self.of_type(&format!("{path}[]"), old, new);
            }
            (Shape::Enum { names: old, .. }, Shape::Enum { names: new, .. }) => {
                for (path, (_, old), (_, new)) in self.paired(path, old, new, |it| &it.0) {
                    if old != new {
                        self.add(format!("`{path}` was {old} and is {new}"));
                    }
                }
            }
            (
                Shape::Variants { tag, variants: old },
                Shape::Variants { tag: now, variants: new },
            ) => {
                for (path, old, new) in self.paired(path, old, new, |it| &it.name) {
                    if old.tag != new.tag {
                        self.add(format!("`{path}` has another tag"));
                    }
                    self.of_fields(&path, &old.fields, &new.fields);
                }
                if tag != now {
                    self.add(format!("the tag of `{path}` has another place or size"));
                }
            }
            _ => {}
        }
        if self.found.len() == before && old.size != new.size {
            self.add(format!(
                "`{path}` had {} and has {}",
                counted(old.size.into(), "byte"),
                new.size
            ));
        }
    }

    fn of_fields(&mut self, path: &str, old: &[Field], new: &[Field]) {
        let pairs = self.paired(path, old, new, |field| &field.name);
        pairs.iter().for_each(|(path, old, new)| self.of_type(path, &old.ty, &new.ty));
        // Moves come last, since they mostly follow from another change.
        for (path, old, new) in pairs {
            if old.offset != new.offset {
                self.add(format!("`{path}` moved from byte {} to {}", old.offset, new.offset));
            } else if old.bits != new.bits {
                self.add(format!("`{path}` has other bits"));
            }
        }
    }

    /// Tells of the members that only one has, and gives the others with their paths.
    fn paired<'a, T>(
        &mut self,
        path: &str,
        old: &'a [T],
        new: &'a [T],
        name: fn(&T) -> &String,
    ) -> Vec<(String, &'a T, &'a T)> {
        let [olds, news] =
            [old, new].map(|all| foldhash::HashMap::from_iter(all.iter().map(|it| (name(it), it))));
        for (members, others, how) in [(old, &news, "gone"), (new, &olds, "new")] {
            for member in members.iter().map(name).filter(|name| !others.contains_key(name)) {
                self.add(format!("`{path}.{member}` is {how}"));
            }
        }
        let pair = |old| Some((format!("{path}.{}", name(old)), old, *news.get(name(old))?));
        old.iter().filter_map(pair).collect()
    }
}

#[cfg(test)]
mod tests {
    use ipcscope_model::types::{Tag, Variant};

    use super::*;

    fn ty(name: &str, size: u32, shape: Shape) -> Type {
        Type::new(Layout { name: name.into(), size, is_c: false, may_be_unset: false, shape })
            .unwrap()
    }

    fn field(name: &str, offset: u32, ty: &Type) -> Field {
        Field { name: name.into(), offset, bits: None, overlaid: false, ty: ty.clone() }
    }

    fn changes(old: &Type, new: &Type) -> Vec<String> {
        let mut changes = Changes::default();
        changes.of_type("payload", old, new);
        changes.found.iter_mut().map(|it| it.detail().clone()).collect()
    }

    #[test]
    fn each_change_names_its_field() {
        let byte = ty("u8", 1, Shape::Unsigned);
        let command = |names: &[&str], fields: Vec<Field>| {
            let variants = (0..).zip(names).map(|(tag, &name)| Variant {
                name: name.into(),
                tag: Some(tag),
                fields: if name == "Set" { fields.clone() } else { Vec::new() },
            });
            let tag = Some(Tag { offset: 0, size: 1 });
            ty("Command", 4, Shape::Variants { tag, variants: variants.collect() })
        };
        let old = command(&["Set", "Stop"], vec![field("gain", 1, &byte), field("pan", 2, &byte)]);
        let new = command(&["Go", "Set"], vec![field("mode", 1, &byte), field("gain", 2, &byte)]);
        assert_eq!(changes(&old, &old), [""; 0]);
        let expected = [
            "`payload.Stop` is gone",
            "`payload.Go` is new",
            "`payload.Set` has another tag",
            "`payload.Set.pan` is gone",
            "`payload.Set.mode` is new",
            "`payload.Set.gain` moved from byte 1 to 2",
        ];
        assert_eq!(changes(&old, &new), expected);
    }
}
