//! Tells this user's checkpoints from all others.
//!
//! Files are untrusted, and a state that no trace led to could index out of range. So each part of a
//! checkpoint has a keyed hash, and nothing is deserialised before that is checked. The hash also
//! covers all that the state depends on besides the rounds, so a stale checkpoint fails like a
//! forged one.

use std::fs;
use std::hash::Hasher;
use std::io::{self, Write};
use std::sync::OnceLock;

use ipcscope_model::Manifest;
use ipcscope_trace::Config;
use siphasher::sip128::{Hasher128, SipHasher24};

use crate::shelf::cache_folder;

type Secret = [u8; 16];
pub(crate) type Tag = u128;
pub(crate) const TAG_BYTES: usize = size_of::<Tag>();

/// What seals the checkpoints in recordings.
#[derive(Clone, Copy, Default)]
pub enum Key {
    /// Nothing, so none are stored and none are trusted.
    #[default]
    None,
    /// The user's own, which is made when it is first needed. If that fails there is none.
    User,
    /// This one.
    Given(Secret),
}

pub(crate) struct Seal {
    key: Key,
    /// Not read until it is needed, so that a short trace touches no file.
    secret: OnceLock<Option<Secret>>,
    context: String,
}

impl Seal {
    pub fn new(key: Key, manifest: &Manifest, config: &Config) -> Self {
        let context = format!("{} {manifest:?} {config:?}", env!("SOURCE_DIGEST"));
        Self { key, secret: OnceLock::new(), context }
    }

    /// If not, anyone could forge its tags, so it is good only for temporary files.
    pub fn is_secret(&self) -> bool {
        self.secret().is_some()
    }

    fn secret(&self) -> Option<Secret> {
        *self.secret.get_or_init(|| match self.key {
            Key::None => None,
            Key::User => users_secret().ok(),
            Key::Given(secret) => Some(secret),
        })
    }

    fn tag(&self, label: Tag, bytes: &[u8]) -> Tag {
        let mut hasher = SipHasher24::new_with_key(&self.secret().unwrap_or_default());
        let len = (self.context.len() as u64).to_le_bytes();
        let parts = [&len, self.context.as_bytes(), &label.to_le_bytes(), bytes];
        parts.into_iter().for_each(|part| hasher.write(part));
        hasher.finish128().as_u128()
    }

    /// Appends a tag and `bytes` to `sealed`. They open only under the same `label`.
    pub fn close(&self, label: Tag, bytes: &[u8], sealed: &mut Vec<u8>) -> Tag {
        let tag = self.tag(label, bytes);
        sealed.extend(tag.to_le_bytes());
        sealed.extend(bytes);
        tag
    }

    pub fn open<'a>(&self, label: Tag, sealed: &'a [u8]) -> Option<(Tag, &'a [u8])> {
        let (tag, bytes) = sealed.split_first_chunk()?;
        let tag = Tag::from_le_bytes(*tag);
        (tag == self.tag(label, bytes)).then_some((tag, bytes))
    }
}

fn users_secret() -> io::Result<Secret> {
    let folder = cache_folder()?;
    let path = folder.join("checkpoint.key");
    if !path.exists() {
        let mut secret = Secret::default();
        getrandom::fill(&mut secret).map_err(|error| io::Error::other(error.to_string()))?;
        // Only its owner can read this file, and it gets its name once it is whole.
        let mut file = tempfile::NamedTempFile::new_in(&folder)?;
        file.write_all(&secret)?;
        file.as_file().sync_all()?;
        // Another process may have been quicker, and then both use that one's.
        _ = file.persist_noclobber(&path);
    }
    fs::read(&path)?.try_into().map_err(|_| io::ErrorKind::InvalidData.into())
}
