//! What tells one build of a firmware from another.

use ipcscope_wire::layout::Identity;

use crate::elf::Area;

/// A digest of the code, constants and initial data in an ELF file, in hex. Debug information and
/// symbols do not count, so stripping a file keeps it.
pub fn build_identity(elf: &[u8]) -> Option<String> {
    let areas = Area::all(&object::File::parse(elf).ok()?);
    let bytes = areas.iter().flat_map(|area| area.bytes);
    Some(format!("{:08x}", Identity::digest(bytes.map(|&byte| byte.into()))))
}
