MEMORY
{
  FLASH : ORIGIN = 0x08100000, LENGTH = 1M   /* bank 2 */
  RAM   : ORIGIN = 0x30000000, LENGTH = 288K /* SRAM1 to 3. probe-rs lacks their alias at 0x10000000. */
}

INCLUDE sram4.x

SECTIONS
{
  .shared (NOLOAD) : { *(.uninit.shared) } > SHARED_RAM
  .agent (NOLOAD) : { *(.uninit.ipcscope) } > CM4_AGENT
}
