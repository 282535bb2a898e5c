// Two cores in one image. Both put on one queue under its lock, and core 0 takes from it.
#define IPCSCOPE_RING_SIZE (512 * 1024)

#include "an521.h"
#include "ipcscope.h"
#include "ring.h"

enum { TICKETS = 1 };

struct ticket {
    uint32_t core, number;
};

#ifndef CORES
#define CORES 2
#endif

IPCSCOPE_AGENT(CORES);

static RING(struct ticket) tickets;
static bool is_locked;

static void serve(void) {
    an521_start_tick();
    for (;; an521_sleep()) {
        while (__atomic_test_and_set(&is_locked, __ATOMIC_ACQUIRE)) {
            an521_relax();
        }
        if (RING_DEPTH(&tickets) < RING_SLOTS) {
            *RING_BACK(&tickets) = (struct ticket){an521_core(), tickets.written};
            IPCSCOPE_PUT(TICKETS, RING_BACK(&tickets));
            RING_PUSH(&tickets);
        }
        while (an521_core() == 0 && RING_DEPTH(&tickets) > 1) {
            const uint32_t number = RING_FRONT(&tickets)->number;
            IPCSCOPE_GET(TICKETS, RING_FRONT(&tickets));
            ipcscope_mark("taken", number);
            RING_POP(&tickets);
        }
        __atomic_clear(&is_locked, __ATOMIC_RELEASE);
    }
}

static void start(const char *name) {
    ipcscope_start_with(&(ipcscope_config_t){
        .name = name, .core_id = an521_core, .counter = AN521_COUNTER, .hz = AN521_HZ});
}

static void second(void) {
    start("second");
    serve();
}

int main(void) {
    start("first");
    IPCSCOPE_CHANNEL_WITH(TICKETS, "tickets", RING_SLOTS, struct ticket, IPCSCOPE_LOCKED);
    an521_spawn(second);
    serve();
}
