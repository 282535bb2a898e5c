// Traces the FIFOs between an RP2040's or an RP2350's cores. Link with
// -Wl,@ipcscope_pico_fifo.wrap.
//
// Only the SDK's own push and pop move a word, each once the status says that it need not wait.
#include "ipcscope_hooks.h"

#if IPCSCOPE_ENABLED
#include "pico/multicore.h"

IPCSCOPE_SHIM(pico_fifo);

void __real_multicore_fifo_push_blocking(uint32_t word);
uint32_t __real_multicore_fifo_pop_blocking(void);

static unsigned core(void) { return get_core_num(); }

// By its name, the host knows that this is no use of the FIFO.
static const ipcscope_pico_fifo_t ipcscope_fifo = {
    .core = core,
    .can_push = multicore_fifo_wready,
    .push = __real_multicore_fifo_push_blocking,
    .can_pop = multicore_fifo_rvalid,
    .pop = __real_multicore_fifo_pop_blocking,
#if defined(PICO_RP2350) && PICO_RP2350
    .depth = 4,
#else
    .depth = 8,
#endif
};

// NULL is no deadline.
static bool push(uint32_t word, const absolute_time_t *deadline) {
    bool is_pushed = ipcscope_pico_fifo_try_push(&ipcscope_fifo, word);
    if (!is_pushed) {
        ipcscope_pico_fifo_waiting(&ipcscope_fifo, true, true);
        while (!is_pushed && !(deadline && time_reached(*deadline))) {
            tight_loop_contents();
            is_pushed = ipcscope_pico_fifo_try_push(&ipcscope_fifo, word);
        }
        ipcscope_pico_fifo_waiting(&ipcscope_fifo, true, false);
    }
    if (!is_pushed) {
        ipcscope_pico_fifo_full(&ipcscope_fifo);
    }
    return is_pushed;
}

static bool pop(uint32_t *word, const absolute_time_t *deadline) {
    bool is_popped = ipcscope_pico_fifo_try_pop(&ipcscope_fifo, word);
    if (!is_popped) {
        ipcscope_pico_fifo_waiting(&ipcscope_fifo, false, true);
        while (!is_popped) {
            if (!deadline) {
                __wfe();
            } else if (best_effort_wfe_or_timeout(*deadline)) {
                break;
            }
            is_popped = ipcscope_pico_fifo_try_pop(&ipcscope_fifo, word);
        }
        ipcscope_pico_fifo_waiting(&ipcscope_fifo, false, false);
    }
    return is_popped;
}

IPCSCOPE_REPLACE(void, multicore_fifo_push_blocking, uint32_t word) { push(word, NULL); }

IPCSCOPE_REPLACE(bool, multicore_fifo_push_timeout_us, uint32_t word, uint64_t timeout) {
    const absolute_time_t deadline = make_timeout_time_us(timeout);
    return push(word, &deadline);
}

IPCSCOPE_REPLACE(uint32_t, multicore_fifo_pop_blocking, void) {
    uint32_t word = 0;
    pop(&word, NULL);
    return word;
}

IPCSCOPE_REPLACE(bool, multicore_fifo_pop_timeout_us, uint64_t timeout, uint32_t *word) {
    const absolute_time_t deadline = make_timeout_time_us(timeout);
    return pop(word, &deadline);
}

// The handshakes below happen out of --wrap's reach, and throw away the words that were waiting.

IPCSCOPE_WRAP(void, multicore_reset_core1, void) {
    __real_multicore_reset_core1();
    ipcscope_pico_fifo_reset();
}

IPCSCOPE_WRAP(void, multicore_launch_core1, void (*entry)(void)) {
    ipcscope_pico_fifo_reset();
    __real_multicore_launch_core1(entry);
}

IPCSCOPE_WRAP(void, multicore_launch_core1_with_stack, void (*entry)(void), uint32_t *stack,
              size_t size) {
    ipcscope_pico_fifo_reset();
    __real_multicore_launch_core1_with_stack(entry, stack, size);
}

IPCSCOPE_WRAP(void, multicore_launch_core1_raw, void (*entry)(void), uint32_t *stack_pointer,
              uint32_t vectors) {
    ipcscope_pico_fifo_reset();
    __real_multicore_launch_core1_raw(entry, stack_pointer, vectors);
}

IPCSCOPE_WRAP(void, multicore_lockout_start_blocking, void) {
    __real_multicore_lockout_start_blocking();
    ipcscope_pico_fifo_flushed(&ipcscope_fifo);
}

IPCSCOPE_WRAP(bool, multicore_lockout_start_timeout_us, uint64_t timeout) {
    const bool is_locked_out = __real_multicore_lockout_start_timeout_us(timeout);
    if (is_locked_out) {
        ipcscope_pico_fifo_flushed(&ipcscope_fifo);
    }
    return is_locked_out;
}
#endif
