//! Names, held by value because a core cannot follow a pointer into another's image.

use bytemuck::{Pod, Zeroable};

use crate::{Error, MAX_NAME};

#[derive(Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Name {
    len: u8,
    bytes: [u8; MAX_NAME],
}

impl Name {
    pub(crate) fn new(text: &str) -> Result<Self, Error> {
        let mut name = Self { len: text.len() as u8, ..Self::default() };
        let bytes = name.bytes.get_mut(..text.len()).ok_or(Error::NameTooLong)?;
        bytes.copy_from_slice(text.as_bytes());
        Ok(name)
    }

    pub(crate) fn is(&self, text: &str) -> bool {
        self.bytes.get(..self.len.into()) == Some(text.as_bytes())
    }

    pub(crate) fn as_str(&self) -> &str {
        let bytes = self.bytes.get(..self.len.into()).unwrap_or_default();
        core::str::from_utf8(bytes).unwrap_or_default()
    }
}

/// A number for `name` that every image agrees on (FNV-1a).
pub(crate) const fn digest(name: &str) -> u32 {
    let (mut digest, mut rest) = (0x811c_9dc5_u32, name.as_bytes());
    while let [byte, others @ ..] = rest {
        (digest, rest) = ((digest ^ *byte as u32).wrapping_mul(0x0100_0193), others);
    }
    digest
}
