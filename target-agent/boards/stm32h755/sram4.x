/* SRAM4 is at one address for both cores, needs no clock enabled, and stays up while either core
   stops. The Cortex-M7's MPU keeps all of it out of the data cache. */
MEMORY
{
  SHARED_RAM : ORIGIN = 0x38000000, LENGTH = 16K
  CM7_AGENT  : ORIGIN = 0x38004000, LENGTH = 24K
  CM4_AGENT  : ORIGIN = 0x3800A000, LENGTH = 24K
}
