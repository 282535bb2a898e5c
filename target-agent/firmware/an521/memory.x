/* An image for core 1 alone is linked with --defsym=SECOND_IMAGE=1, ahead of this script.
   The runtime's shared state is at 0x80800000 and core 1's dock at 0x80900000, outside both images. */
MEMORY
{
  FLASH : ORIGIN = DEFINED(SECOND_IMAGE) ? 0x10100000 : 0x10000000, LENGTH = 1M
  RAM   : ORIGIN = DEFINED(SECOND_IMAGE) ? 0x80400000 : 0x80000000, LENGTH = 4M
}

/* It says that no heap lies here, so the agent paints the stack. */
_stack_end = ORIGIN(RAM) + LENGTH(RAM) - 64K;
