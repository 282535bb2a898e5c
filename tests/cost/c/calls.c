// The C interface's own calls, around a queue of one word.
#include "bench.h"
#include "ipcscope.h"

enum { CAPTURED = 1, BARE };
enum { TIMER0_BIT = 1 << 3 };

#define NVIC_ENABLE (*(volatile uint32_t *)0xe000e100)
#define NVIC_PEND (*(volatile uint32_t *)0xe000e200)

static uint32_t message;
static volatile uint32_t slot;

static inline void exchange(ipcscope_key_t key) {
    IPCSCOPE_PUT(key, &message);
    slot = message + 1;
    message = slot;
    IPCSCOPE_GET(key, &message);
}

static void captured(void) { exchange(CAPTURED); }

static void bare(void) { exchange(BARE); }

void TIMER0_IRQHandler(void) { IPCSCOPE_INTERRUPT(); }

static void interrupt(void) {
    NVIC_PEND = TIMER0_BIT;
    __asm__ volatile("isb" ::: "memory");
}

void run_cases(void) {
    IPCSCOPE_CHANNEL(CAPTURED, "captured", 1, uint32_t);
    ipcscope_channel_create(
        &(ipcscope_channel_t){.key = BARE, .item_size = 4, .flags = IPCSCOPE_FIXED_SIZE});
    measure("bare", bare);
    measure("captured", captured);
    NVIC_ENABLE = TIMER0_BIT;
    measure("interrupt", interrupt);
    finish();
}
