MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 256K
  RAM   : ORIGIN = 0x20000000, LENGTH = 16K
}

/* It says that no heap lies here, so the agent paints the stack. */
_stack_end = ORIGIN(RAM) + LENGTH(RAM) - 4K;
