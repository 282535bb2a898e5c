//! An ELF's debug sections, as gimli reads them.

use std::convert::Infallible;
use std::sync::Arc;

use gimli::{EndianArcSlice, LittleEndian};
use object::{Object, ObjectSection};

pub(crate) type Bytes = EndianArcSlice<LittleEndian>;
pub(crate) type Dwarf = gimli::Dwarf<Bytes>;

/// A section that is missing or damaged is empty.
pub(crate) fn section(file: &object::File<'_>, id: gimli::SectionId) -> Bytes {
    let data = file.section_by_name(id.name()).and_then(|found| found.uncompressed_data().ok());
    Bytes::new(Arc::from(data.unwrap_or_default()), LittleEndian)
}

pub(crate) fn load(file: &object::File<'_>) -> Dwarf {
    let Ok(dwarf) = Dwarf::load(|id| Ok::<_, Infallible>(section(file, id)));
    dwarf
}

pub(crate) fn is_rust(unit: &gimli::Unit<Bytes>) -> bool {
    let root = unit.entry(unit.root_offset()).ok();
    let language = root.and_then(|root| root.attr_value(gimli::DW_AT_language));
    matches!(language, Some(gimli::AttributeValue::Language(gimli::DW_LANG_Rust)))
}
