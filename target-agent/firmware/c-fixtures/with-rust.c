// Core 0, which asks the Rust program `with-c` on core 1 for areas.

// Like the Rust agent's, its memory survives a warm reset, so that both count the same boots.
#define IPCSCOPE_SECTION ".noinit"
#define IPCSCOPE_RING_SIZE (512 * 1024)

#include <string.h>

#include "an521.h"
#include "ipcscope.h"
#include "ring.h"

struct rectangle {
#ifdef SWAPPED
    uint16_t height, width;
#else
    uint16_t width, height;
#endif
};

struct area {
    uint32_t square_mm;
};

struct shared {
    RING(struct rectangle) rectangles;
    RING(struct area) areas;
};

#define SHARED ((struct shared *)AN521_SHARED)
#define RECTANGLES IPCSCOPE_KEY(&SHARED->rectangles)
#define AREAS IPCSCOPE_KEY(&SHARED->areas)

IPCSCOPE_AGENT(1);

int main(void) {
    ipcscope_start_an521("c");
    memset(SHARED, 0, sizeof *SHARED);
    IPCSCOPE_CHANNEL(RECTANGLES, "rectangles", RING_SLOTS, struct rectangle);
    IPCSCOPE_CHANNEL(AREAS, "areas", RING_SLOTS, struct area);
    an521_start_tick();
    an521_start_core1();
    for (uint16_t width = 1;; an521_sleep()) {
        if (RING_DEPTH(&SHARED->rectangles) < RING_SLOTS) {
            struct rectangle *rectangle = RING_BACK(&SHARED->rectangles);
            *rectangle = (struct rectangle){width++, 3};
            IPCSCOPE_PUT(RECTANGLES, rectangle); // at: put
            RING_PUSH(&SHARED->rectangles);
            an521_ring(1);
        }
        while (RING_DEPTH(&SHARED->areas) != 0) {
            IPCSCOPE_GET(AREAS, RING_FRONT(&SHARED->areas)); // at: get
            RING_POP(&SHARED->areas);
        }
    }
}
