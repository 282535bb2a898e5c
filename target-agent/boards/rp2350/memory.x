MEMORY
{
  FLASH : ORIGIN = 0x10000000, LENGTH = 4M
  RAM   : ORIGIN = 0x20000000, LENGTH = 512K
}

/* The boot ROM looks for this in the first 4 KiB of flash. */
SECTIONS
{
  .image_def : ALIGN(4) { KEEP(*(.image_def)) } > FLASH
} INSERT AFTER .vector_table;

_stext = ALIGN(ADDR(.image_def) + SIZEOF(.image_def), 8);
