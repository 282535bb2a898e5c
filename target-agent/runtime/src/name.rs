//! Names, held by value because a core cannot follow a pointer into another's image.

use crate::{Error, MAX_NAME};

#[derive(Clone, Copy, Default)]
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
}
