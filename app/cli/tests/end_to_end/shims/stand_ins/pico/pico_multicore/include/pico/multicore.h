// A stand-in for pico-sdk's header. Its FIFOs are in RAM, and each wait lasts until a tick.
#ifndef STAND_IN_PICO_MULTICORE_H
#define STAND_IN_PICO_MULTICORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A deadline has always passed.
typedef uint64_t absolute_time_t;
#define make_timeout_time_us(micros) (micros)
#define time_reached(time) ((void)(time), true)
#define best_effort_wfe_or_timeout(time) time_reached(time)

static inline unsigned get_core_num(void) { return *(const volatile uint32_t *)0x5001f000; }
static inline void __wfe(void) { __asm__ volatile("wfi" ::: "memory"); }
static inline void tight_loop_contents(void) { __wfe(); }

bool multicore_fifo_rvalid(void);
bool multicore_fifo_wready(void);
void multicore_fifo_push_blocking(uint32_t word);
uint32_t multicore_fifo_pop_blocking_inline(void);
bool multicore_fifo_push_timeout_us(uint32_t word, uint64_t timeout);
uint32_t multicore_fifo_pop_blocking(void);
void multicore_launch_core1(void (*entry)(void));

#endif
