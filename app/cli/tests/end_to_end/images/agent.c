/* Just enough for an ELF to be taken for one with an agent. It is never run. */
__attribute__((visibility("hidden"))) char _IPCSCOPE_RTT[64];
__attribute__((visibility("hidden"))) const unsigned _IPCSCOPE_LAYOUT[4] = {WIRE_VERSION, 0, 0, 1};
