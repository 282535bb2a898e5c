// Stands before the SDK's header of this name, whose inline drain --wrap cannot reach.
#ifndef IPCSCOPE_PICO_MULTICORE_H
#define IPCSCOPE_PICO_MULTICORE_H
#pragma GCC system_header

#include_next "pico/multicore.h"

static inline void ipcscope_pico_fifo_drain(void) {
    while (multicore_fifo_rvalid()) {
        (void)multicore_fifo_pop_blocking();
    }
}

#define multicore_fifo_drain ipcscope_pico_fifo_drain

#endif
