//! What the ELF says of an agent.

use ipcscope_model::{LinkError, Memory};
use ipcscope_wire::layout::{Identity, Layout};

use crate::map::{CoreMap, LayoutError};

/// The agent in one image.
pub struct Agent {
    pub(crate) maps: Vec<CoreMap>,
    /// What errors call its ELF.
    pub(crate) name: String,
    pub(crate) is_build: Box<dyn FnMut(&Identity) -> bool + Send>,
    pub(crate) is_loaded: Option<Box<IsLoaded>>,
}

type IsLoaded = dyn FnMut(&mut dyn Memory, &Identity) -> Result<bool, LinkError> + Send;

impl Agent {
    /// The agent at `address`. `is_build` says whether an identity is that of its ELF; memory that
    /// another build left behind is not read.
    pub fn new(
        address: u32,
        layout: Layout,
        is_build: impl FnMut(&Identity) -> bool + Send + 'static,
    ) -> Result<Self, LayoutError> {
        let maps = CoreMap::all(address, &layout)?;
        Ok(Self { maps, name: "its ELF".into(), is_build: Box::new(is_build), is_loaded: None })
    }

    /// Has `is_loaded` say, when that is in doubt, whether the target still holds the ELF's code. It is
    /// given the identity that the agent last stated.
    pub fn checked_by(
        self,
        is_loaded: impl FnMut(&mut dyn Memory, &Identity) -> Result<bool, LinkError> + Send + 'static,
    ) -> Self {
        Self { is_loaded: Some(Box::new(is_loaded)), ..self }
    }

    /// Has errors call its ELF by this name.
    pub fn named(self, name: String) -> Self {
        Self { name, ..self }
    }
}
