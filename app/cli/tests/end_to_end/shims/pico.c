// One image for both cores, in pico-sdk's own calls.
#include "an521.h"
#include "ipcscope_shims.h"
#include "pico/multicore.h"
#include "pico/util/queue.h"

IPCSCOPE_AGENT(2);

enum { COUNT = 20 };

struct job {
    uint32_t number, core;
};

static queue_t jobs, backlog;

static void worker(void) {
    ipcscope_start_an521("worker");
    an521_start_tick();
    // Both cores add to the queue.
    queue_add_blocking(&jobs, &(struct job){COUNT, 1});
    multicore_fifo_push_blocking(0);
    for (;;) {
        struct job job;
        queue_remove_blocking(&jobs, &job);
        multicore_fifo_push_blocking(job.number * job.number);
    }
}

int main(void) {
    ipcscope_start_an521("main");
    an521_start_tick();
    queue_init(&jobs, sizeof(struct job), 4);
    IPCSCOPE_PICO_QUEUE(&jobs, "jobs", struct job);
    queue_init(&backlog, sizeof(uint32_t), 3);
    for (uint32_t number = 0; queue_try_add(&backlog, &number); number++) {
    }
    multicore_launch_core1(worker);
    multicore_fifo_pop_blocking();

    // Core 1 never reads these.
    for (uint32_t word = 0; multicore_fifo_push_timeout_us(word, 0); word++) {
    }
#ifdef PAST_THE_HOOKS
    multicore_fifo_pop_blocking_inline();
#else
    multicore_fifo_pop_blocking();
#endif
    for (uint32_t number = 0; number < COUNT; number++) {
        queue_add_blocking(&jobs, &(struct job){number, 0});
        multicore_fifo_pop_blocking();
    }
    for (;;) {
        multicore_fifo_pop_blocking();
        IPCSCOPE_PICO_QUEUE(&backlog, "backlog", uint32_t);
    }
}
