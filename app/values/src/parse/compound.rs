//! Structs, variants and arrays, in Rust's syntax or C's.

use ipcscope_model::types::{Field, Shape, Tag, Type, Variant};

use super::token::Token;
use super::{Candidate, Place, Reader};
use crate::error::listed;
use crate::line::bare_name;
use crate::template::{plain, template, variant_template};
use crate::value::{active, are_positional, is_byte};
use crate::{Error, Value};

impl Reader<'_> {
    pub(super) fn structure(
        &mut self,
        ty: &Type,
        fields: &[Field],
        at: Place,
    ) -> Result<(), Error> {
        let name = bare_name(ty);
        self.offer(std::iter::once_with(|| Candidate {
            label: name.into(),
            insert: template(ty),
            ty: ty.name.clone(),
        }));
        let is_named = match *self.peek() {
            // C has `struct` before it.
            Token::Word(word) => word.rsplit("::").next() == name.rsplit(' ').next(),
            _ => false,
        };
        self.next += usize::from(is_named);
        if is_named || matches!(self.peek(), Token::Mark('{' | '(')) {
            return self.fields(&ty.name, fields, at);
        }
        match fields {
            // A wrapper's own name and brackets may be left out.
            [only] if are_positional(fields) && matches!(ty.shape, Shape::Struct(_)) => {
                self.field(only, at)
            }
            _ => Err(self
                .expected(&format!("a `{ty}`, such as `{}`", Value::new(ty, &plain(ty)).line(60)))),
        }
    }

    pub(super) fn variant(
        &mut self,
        ty: &Type,
        tag: Option<Tag>,
        variants: &[Variant],
        at: Place,
    ) -> Result<(), Error> {
        self.offer(variants.iter().map(|variant| Candidate {
            label: variant.name.clone(),
            insert: variant_template(ty, variant),
            ty: ty.name.clone(),
        }));
        let first = self.next;
        let known: Vec<_> = variants.iter().map(|variant| &*variant.name).collect();
        let variant = &variants[self.choose(ty, &known)?];
        self.grow(at.offset + ty.size as usize)?;
        self.fields(&variant.name, &variant.fields, at)?;
        let Some(tag) = tag else { return Ok(()) };
        if let Some(value) = variant.tag {
            return self.put(at.after(tag.offset as usize), tag.size, value, first);
        }
        // Its tag is in a niche of a field, such as an address that must not be null.
        let stored = Value::new(ty, &self.bytes[at.offset..]).tag(tag);
        match stored.and_then(|tag| active(variants, tag)).filter(|it| it.tag.is_some()) {
            Some(other) => {
                Err(self.blame(first, format!("these are the bits of `{}`", other.name)))
            }
            None => Ok(()),
        }
    }

    fn field(&mut self, field: &Field, at: Place) -> Result<(), Error> {
        self.value(&field.ty, Place { bits: field.bits, ..at.after(field.offset as usize) })
    }

    /// Fields in either kind of bracket, by name or in their order.
    fn fields(&mut self, owner: &str, fields: &[Field], at: Place) -> Result<(), Error> {
        let first = self.next;
        let close = match () {
            _ if self.eat_mark('{') => '}',
            _ if self.eat_mark('(') => ')',
            _ if fields.is_empty() => return Ok(()),
            _ if are_positional(fields) => {
                return Err(self.expected(&format!("`(` after `{owner}`")));
            }
            _ => return Err(self.expected(&format!("`{{` and the fields of `{owner}`"))),
        };
        let (mut given, mut following) = (vec![false; fields.len()], 0);
        while !self.eat_mark(close) {
            if self.eat(&Token::Rest) {
                for (field, _) in
                    fields.iter().zip(&given).filter(|(it, given)| !**given && !it.overlaid)
                {
                    self.leave_zero(&field.ty, &format!("`{}`", field.name))?;
                }
                self.eat_mark(',');
                return self.need(close);
            }
            let index = self.label(owner, fields, &given, close)?.unwrap_or(following);
            let Some(field) = fields.get(index) else {
                return Err(self.expected(&format!("`{close}` after the last field of `{owner}`")));
            };
            self.field(field, at)?;
            (given[index], following) = (true, index + 1);
            self.separator(close)?;
        }
        // One member of a union is enough.
        let has_member = fields.iter().zip(&given).any(|(field, &given)| field.overlaid && given);
        let missing = fields.iter().zip(given).filter(|(field, given)| {
            !given && field.ty.size > 0 && !(field.overlaid && has_member)
        });
        match &missing.map(|(field, _)| &*field.name).collect::<Vec<_>>()[..] {
            [] => Ok(()),
            names => {
                let what = if names.len() == 1 { "field" } else { "fields" };
                let names = listed(names);
                let message =
                    format!("`{owner}` lacks the {what} {names}; end with `..` for zeros");
                Err(self.blame(first, message))
            }
        }
    }

    /// The index of the field that `name:` or `.name =` stands for, if that comes next.
    fn label(
        &mut self,
        owner: &str,
        fields: &[Field],
        given: &[bool],
        close: char,
    ) -> Result<Option<usize>, Error> {
        let is_designated = self.eat_mark('.');
        if close == '}' && *self.peek() == Token::End {
            let open = fields.iter().zip(given).filter(|(_, given)| !**given);
            self.offer(open.map(|(Field { name, ty, .. }, _)| Candidate {
                label: name.clone(),
                insert: if is_designated { format!("{name} = ") } else { format!("{name}: ") },
                ty: ty.name.clone(),
            }));
            return Err(self.expected("a field or `}`"));
        }
        let name = match (self.peek(), self.peek_at(1)) {
            (&Token::Word(name) | &Token::Number(name), Token::Mark(':' | '=')) => name,
            _ if is_designated => return Err(self.expected("a field's name and `=`")),
            _ => return Ok(None),
        };
        let span = self.span(self.next);
        self.next += 2;
        let known: Vec<_> = fields.iter().map(|field| &*field.name).collect();
        match known.iter().position(|&known| known == name) {
            Some(index) if given[index] => {
                Err(Error::new(span, format!("`{name}` is given twice")))
            }
            Some(index) => Ok(Some(index)),
            None => Err(Error::unknown(span, owner, "field", name, &known)),
        }
    }

    fn separator(&mut self, close: char) -> Result<(), Error> {
        if self.eat_mark(',') || *self.peek() == Token::Mark(close) {
            return Ok(());
        }
        Err(self.expected(&format!("`,` or `{close}`")))
    }

    pub(super) fn array(
        &mut self,
        ty: &Type,
        item: &Type,
        len: Option<u32>,
        at: Place,
    ) -> Result<(), Error> {
        let first = self.next;
        let close = match () {
            _ if self.eat_mark('[') => ']',
            _ if self.eat_mark('{') => '}',
            _ if is_byte(item) => return self.string(ty, len, at),
            _ => return Err(self.expected(&format!("`[` and the items of a `{ty}`"))),
        };
        let size = item.size as usize;
        let mut count = 0;
        while !self.eat_mark(close) {
            if *self.peek_at(1) != Token::Mark(';') && self.eat(&Token::Rest) {
                self.leave_zero(item, "each item")?;
                count = count.max(len.unwrap_or(0) as usize);
                self.eat_mark(',');
                self.need(close)?;
                break;
            }
            if len.is_some_and(|len| count == len as usize) {
                return Err(self.expected(&format!("`{close}` after the {count} items of `{ty}`")));
            }
            self.value(item, at.after(count * size))?;
            count += 1;
            if count == 1 && self.eat_mark(';') {
                count = self.count()?;
                if len.is_none_or(|len| count == len as usize) {
                    self.repeat(at.offset, size, count, first)?;
                }
                self.need(close)?;
                break;
            }
            self.separator(close)?;
        }
        match len {
            Some(len) if count != len as usize => {
                let advice = if count < len as usize { "; end with `..` for zeros" } else { "" };
                Err(self.blame(first, format!("`{ty}` has {len} items, not {count}{advice}")))
            }
            _ => self.grow(at.offset + count * size),
        }
    }

    /// Copies the `size` bytes at `offset` until there are `count` items.
    fn repeat(
        &mut self,
        offset: usize,
        size: usize,
        count: usize,
        first: usize,
    ) -> Result<(), Error> {
        self.grow(offset + count.max(1) * size)?;
        for to in offset + size..offset + count * size {
            let (value, given) = (self.bytes[to - size], self.given[to - size]);
            if given != 0 {
                self.put(Place { offset: to, bits: None }, 1, value.into(), first)?;
            }
        }
        Ok(())
    }

    /// Text for `len` bytes, of which the rest are zeros.
    pub(super) fn string(&mut self, ty: &Type, len: Option<u32>, at: Place) -> Result<(), Error> {
        let Token::Text(text) = self.peek().clone() else {
            return Err(self.expected(&format!("a list or a string for `{ty}`")));
        };
        self.next += 1;
        if let Some(len) = len.filter(|&len| text.len() > len as usize) {
            let message = format!("the text has {} bytes, and `{ty}` holds {len}", text.len());
            return Err(self.blame(self.next - 1, message));
        }
        let mut bytes = text.into_iter().enumerate();
        bytes.try_for_each(|(index, byte)| self.put(at.after(index), 1, byte.into(), self.next - 1))
    }
}
