MEMORY
{
  BOOT2 : ORIGIN = 0x10000000, LENGTH = 256
  FLASH : ORIGIN = 0x10000100, LENGTH = 2M - 256
  RAM   : ORIGIN = 0x20000000, LENGTH = 256K
}

/* The boot ROM runs the first 256 bytes of flash, which then enter the vector table behind them. */
SECTIONS
{
  .boot2 : { KEEP(*(.boot2)) } > BOOT2
}
