MEMORY
{
  FLASH : ORIGIN = 0x08000000, LENGTH = 1M   /* bank 1 */
  RAM   : ORIGIN = 0x20000000, LENGTH = 128K /* DTCM */
}

INCLUDE sram4.x

SECTIONS
{
  .shared (NOLOAD) : { *(.uninit.shared) } > SHARED_RAM
  .agent (NOLOAD) : { *(.uninit.ipcscope) } > CM7_AGENT
}
