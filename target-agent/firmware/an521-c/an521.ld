/* An image for core 1 is linked with --defsym=SECOND_IMAGE=1, ahead of this script. The memories
   are those of the Rust images, so either core may have either kind. */
MEMORY
{
  FLASH (rx) : ORIGIN = DEFINED(SECOND_IMAGE) ? 0x10100000 : 0x10000000, LENGTH = 1M
  RAM (rw)   : ORIGIN = DEFINED(SECOND_IMAGE) ? 0x80400000 : 0x80000000, LENGTH = 4M
}

ENTRY(Reset_Handler)

SECTIONS
{
  .vectors : { KEEP(*(.vectors)) } > FLASH
  .text : { *(.text) *(.text.*) } > FLASH
  .rodata : { *(.rodata .rodata.*) } > FLASH
  .ARM.exidx : { *(.ARM.exidx*) } > FLASH
  .data : ALIGN(4) { *(.data .data.*) } > RAM AT > FLASH
  .bss (NOLOAD) : { *(.bss .bss.* COMMON) } > RAM AT > RAM
  .noinit (NOLOAD) : { *(.noinit .noinit.*) } > RAM AT > RAM

  /* Where newlib's heap starts. */
  PROVIDE(end = ALIGN(8));
}

an521_data = ADDR(.data);
an521_data_image = LOADADDR(.data);
an521_data_size = SIZEOF(.data);
an521_bss = ADDR(.bss);
an521_bss_size = SIZEOF(.bss);
an521_stack_top = ORIGIN(RAM) + LENGTH(RAM);
