//! Types whose JSON leaves out defaults, which a format without field names could not read back.

/// Implements the serde traits for a type that derives them with `#[serde(remote = "Self")]`.
/// A binary format holds its JSON as a string.
macro_rules! sparse {
    ($name:ident) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                if to.is_human_readable() {
                    return Self::serialize(self, to);
                }
                to.serialize_str(&serde_json::to_string(self).map_err(serde::ser::Error::custom)?)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                if from.is_human_readable() {
                    return Self::deserialize(from);
                }
                serde_json::from_str(&String::deserialize(from)?).map_err(serde::de::Error::custom)
            }
        }
    };
}

pub(crate) use sparse;

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
