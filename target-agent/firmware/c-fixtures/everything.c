// One core that uses most of the interface. It is both C and C++.
//
// A timer's interrupt sends lines of text in buffers from a pool, and a task takes them. The host
// may inject orders.
#define IPCSCOPE_RING_SIZE (512 * 1024)
#define IPCSCOPE_POINTS 20
#define IPCSCOPE_OBJECTS 9
#define IPCSCOPE_SECTION ".noinit"

#include <string.h>

#include "an521.h"
#include "ipcscope.h"
#include "ring.h"

enum { LINES = 1, BUFFERS, ORDERS, NEVER_MADE };
enum { READER = 1 };
enum verb { NOTE, FAULT, PANIC };

struct order {
    enum verb verb;
    int16_t value;
};

typedef char buffer[8];

IPCSCOPE_AGENT(1);

static RING(buffer) lines;
static RING(struct order) orders;

#ifdef __cplusplus
extern "C" void TIMER0_IRQHandler(void);
#endif

void TIMER0_IRQHandler(void) {
    IPCSCOPE_INTERRUPT();
    an521_clear_timer();
    if (RING_DEPTH(&lines) == RING_SLOTS || ipcscope_strike_alloc(BUFFERS)) {
        ipcscope_refuse(BUFFERS, IPCSCOPE_EXHAUSTED, IPCSCOPE_HERE);
        return;
    }
    ipcscope_message_t message;
    memset(&message, 0, sizeof message);
    message.key = LINES;
    message.descriptor = lines.written % RING_SLOTS;
    message.len = 1 + message.descriptor;
    message.data = memcpy(RING_BACK(&lines), "abcd", message.len);
    message.where = IPCSCOPE_HERE;                              // at: put
    ipcscope_alloc(BUFFERS, message.descriptor, IPCSCOPE_HERE); // at: alloc
    ipcscope_put_message(&message);
    RING_PUSH(&lines);
    ipcscope_notify(LINES);
    ipcscope_task_ready(READER);
}

static ipcscope_refusal_t inject(ipcscope_key_t key, const void *bytes, size_t len, void *context) {
    (void)context;
    if (RING_DEPTH(&orders) == RING_SLOTS) {
        return IPCSCOPE_FULL;
    }
    struct order *order = (struct order *)memcpy(RING_BACK(&orders), bytes, len);
    if (order->value < 0) {
        return IPCSCOPE_INVALID;
    }
    ipcscope_strike_t strike;
    const bool is_struck = ipcscope_strike_put(key, &strike);
    IPCSCOPE_PUT(key, order);
    if (is_struck && strike.kind == IPCSCOPE_CORRUPT && strike.offset < len) {
        ((uint8_t *)order)[strike.offset] ^= strike.mask;
    }
    RING_PUSH(&orders);
    return IPCSCOPE_OK;
}

__attribute__((noinline)) static void obey(struct order order) {
    if (order.verb == FAULT) {
        *(volatile uint32_t *)0x70000000 = 1; // at: fault
    } else if (order.verb == PANIC) {
        IPCSCOPE_PANIC("as ordered"); // at: panic
        an521_park();
    }
    ipcscope_mark("noted", order.value);
}

static void read_lines(void) {
    ipcscope_task_enter(READER);
    while (RING_DEPTH(&lines) != 0) {
        const uint16_t descriptor = lines.read % RING_SLOTS;
        ipcscope_get(LINES, RING_FRONT(&lines), 1 + descriptor, IPCSCOPE_HERE); // at: get
        ipcscope_free(BUFFERS, descriptor, IPCSCOPE_HERE);
        RING_POP(&lines);
    }
    ipcscope_task_exit(READER);
}

static void create(void) {
    ipcscope_pool_create(BUFFERS, "buffers", RING_SLOTS, sizeof(buffer), IPCSCOPE_HERE);
    const ipcscope_channel_t channel = {LINES,          "unnamed", RING_SLOTS, sizeof(buffer), 0,
                                        sizeof(buffer), NULL,      BUFFERS,    IPCSCOPE_HERE};
    ipcscope_channel_create(&channel);
    ipcscope_rename(LINES, "lines");
    // The second takes the place of the first.
    IPCSCOPE_CHANNEL(ORDERS, "draft", 1, char);
    IPCSCOPE_CHANNEL(ORDERS, "orders", RING_SLOTS, struct order);
    ipcscope_on_inject(ORDERS, inject, NULL);
    ipcscope_allow_faults(ORDERS, IPCSCOPE_CORRUPT);
    ipcscope_allow_faults(BUFFERS, IPCSCOPE_STARVE);
    // It is never resumed.
    ipcscope_wait(ORDERS, IPCSCOPE_FOR_ROOM, NULL);
    ipcscope_task_create(READER, "reader", 1, IPCSCOPE_HERE);
}

int main(void) {
    ipcscope_mark("too early", 0);
    // Each of these is refused, and leaves nothing behind.
    if (ipcscope_start("no counter", 0, NULL, AN521_HZ) ||
        ipcscope_start("no rate", 0, AN521_COUNTER, 0) ||
        ipcscope_start("no such core", 16, AN521_COUNTER, AN521_HZ)) {
        an521_park();
    }
    ipcscope_start("app", 0, AN521_COUNTER, AN521_HZ);
    ipcscope_put(NEVER_MADE, NULL, 0, NULL);
    create();
    an521_start_timer(500);
    for (int round = 0;; round++) {
        // The tick brings the host's orders, so some lines come before any of them.
        if (round == 3) {
            an521_start_tick();
        }
        ipcscope_wait(LINES, 0, IPCSCOPE_HERE);
        ipcscope_idle_enter();
        while (RING_DEPTH(&lines) == 0) {
            an521_sleep();
        }
        ipcscope_idle_exit();
        ipcscope_resume(LINES, 0);
        read_lines();
        while (RING_DEPTH(&orders) != 0) {
            const struct order order = *RING_FRONT(&orders);
            IPCSCOPE_GET(ORDERS, &order);
            RING_POP(&orders);
            obey(order); // at: obey
        }
    }
}
