// A stand-in for pico-sdk's file of this name.
#include "pico/multicore.h"

enum { DEPTH = 8 };

// By the core that writes.
static volatile struct { uint32_t words[DEPTH], pushed, popped; } fifos[2];

#define OUT fifos[get_core_num()]
#define IN fifos[!get_core_num()]

bool multicore_fifo_rvalid(void) { return IN.pushed != IN.popped; }
bool multicore_fifo_wready(void) { return OUT.pushed - OUT.popped < DEPTH; }

void multicore_fifo_push_blocking(uint32_t word) {
    while (!multicore_fifo_wready()) {
        __wfe();
    }
    OUT.words[OUT.pushed % DEPTH] = word;
    OUT.pushed++;
}

bool multicore_fifo_push_timeout_us(uint32_t word, uint64_t timeout) {
    (void)timeout;
    return multicore_fifo_wready() && (multicore_fifo_push_blocking(word), true);
}

uint32_t multicore_fifo_pop_blocking_inline(void) {
    while (!multicore_fifo_rvalid()) {
        __wfe();
    }
    const uint32_t word = IN.words[IN.popped % DEPTH];
    IN.popped++;
    return word;
}

uint32_t multicore_fifo_pop_blocking(void) { return multicore_fifo_pop_blocking_inline(); }

void multicore_launch_core1(void (*entry)(void)) {
    static uint64_t stack[512];
    static _Alignas(1024) uint32_t vectors[16];
    __builtin_memcpy(vectors, (const void *)0x10000000, sizeof vectors);
    vectors[0] = (uint32_t)&stack[512];
    vectors[1] = (uint32_t)entry;
    __sync_synchronize();
    *(volatile uint32_t *)0x50021114 = (uint32_t)vectors;
    *(volatile uint32_t *)0x50021118 = 0;
}
