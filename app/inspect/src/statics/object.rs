//! Something in the target's memory, whose parts are found by their names.

use std::collections::VecDeque;

use ipcscope_model::types::{Field, Shape, Type};
use ipcscope_values::{Scalar, Value};
use serde::{Deserialize, Serialize};

use crate::{Missing, Reader};

/// How many fields are searched for one name. A library's own types have a few dozen.
const MAX_SEARCHED: usize = 256;

/// Why a queue's contents are not shown.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "lowercase")]
pub enum Fault {
    #[error("It is not initialised: {0}.")]
    Uninitialised(String),
    #[error(
        "It is implausible: {0}. Either the ELF is another build's, or it is not initialised, was overwritten or was stopped in mid-change."
    )]
    Implausible(String),
    #[error("It is unknown, since {0}.")]
    Unreadable(String),
}

impl From<Missing> for Fault {
    fn from(missing: Missing) -> Self {
        Self::Unreadable(missing.to_string())
    }
}

pub fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(Fault::Implausible(otherwise())) }
}

#[derive(Clone, Debug)]
pub struct Object {
    pub address: u32,
    pub ty: Type,
}

impl Object {
    pub fn part(&self, field: &Field) -> Self {
        Self { address: self.address.wrapping_add(field.offset), ty: field.ty.clone() }
    }

    /// The nearest field called `name`, however many structs this release has put around it.
    pub fn field(&self, name: &str) -> Result<Self, Fault> {
        let mut pending = VecDeque::from([self.clone()]);
        for _ in 0..MAX_SEARCHED {
            let Some(outer) = pending.pop_front() else { break };
            let Shape::Struct(fields) = &outer.ty.shape else { continue };
            match fields.iter().find(|field| field.name == name) {
                Some(field) => return Ok(outer.part(field)),
                None => pending.extend(fields.iter().map(|field| outer.part(field))),
            }
        }
        Err(Fault::Unreadable(format!("this release's `{}` has no `{name}`", self.ty)))
    }

    /// The integer, flag or address in the field `name`.
    pub fn number(&self, reader: &mut Reader, name: &str) -> Result<u32, Fault> {
        self.field(name)?.value(reader)
    }

    /// Its first four bytes, or all if it has fewer.
    pub fn value(&self, reader: &mut Reader) -> Result<u32, Fault> {
        let bytes = reader.bytes(self.address, self.ty.size.min(4))?;
        Ok(bytes.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte)))
    }

    /// The first item and the length of the array that it is, or wraps.
    pub fn array(&self) -> Result<(Self, u32), Fault> {
        match &self.ty.shape {
            &Shape::Array { ref item, len: Some(len) } => {
                Ok((Self { address: self.address, ty: item.clone() }, len))
            }
            Shape::Struct(fields) if let [only] = &fields[..] => self.part(only).array(),
            _ => Err(Fault::Unreadable(format!("this release's `{}` is no array", self.ty))),
        }
    }

    /// The item so many after it in an array.
    pub fn nth(&self, index: u32) -> Self {
        let address = self.address.wrapping_add(index.wrapping_mul(self.ty.size));
        Self { address, ty: self.ty.clone() }
    }

    /// The name and fields of an enum's active variant.
    pub fn variant(&self, reader: &mut Reader) -> Result<(&str, &[Field]), Fault> {
        let Shape::Variants { tag, variants } = &self.ty.shape else {
            return Err(Fault::Unreadable(format!("this release's `{}` is no enum", self.ty)));
        };
        let len = tag.map_or(self.ty.size.min(1), |tag| tag.offset + tag.size);
        let bytes = reader.bytes(self.address, len)?;
        let name = Value::new(&self.ty, &bytes).scalar();
        let active = variants.iter().find(|variant| name == Ok(Scalar::Name(&variant.name)));
        let active = active
            .ok_or_else(|| Fault::Implausible(format!("a `{}` has no valid tag", self.ty)))?;
        Ok((&active.name, &active.fields))
    }
}

/// C's text at `address`, up to `len` bytes of it.
pub fn text(reader: &mut Reader, address: u32, len: u32) -> Option<String> {
    let bytes = (0..len).map(|index| reader.bytes(address.checked_add(index)?, 1).ok()?.pop());
    let bytes: Vec<u8> = bytes.take_while(|byte| *byte != Some(0)).collect::<Option<_>>()?;
    (!bytes.is_empty()).then(|| String::from_utf8_lossy(&bytes).into_owned())
}
