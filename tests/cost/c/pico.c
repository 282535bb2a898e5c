// pico-sdk's queue and FIFO, over their stand-ins.
#include "bench.h"
#include "pico/util/queue.h"

unsigned played_core;

static queue_t queue;
static uint32_t word;

static void through_queue(void) {
    word++;
    require(queue_try_add(&queue, &word) && queue_try_remove(&queue, &word));
}

static void through_fifo(void) {
    multicore_fifo_push_blocking(++word);
    played_core = 1;
    require(multicore_fifo_pop_blocking() == word);
    played_core = 0;
}

void run_cases(void) {
    queue_init(&queue, sizeof word, 8);
    measure("queue", through_queue);
    measure("fifo", through_fifo);
    finish();
}
