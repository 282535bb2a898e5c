// The devices, at their secure addresses.
#include "an521.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))

#define CORE_ID REGISTER(0x5001f000)
#define CORE1_VECTORS REGISTER(0x50021114)
#define CORES_WAITING REGISTER(0x50021118)
#define DOORBELL_SET(core) REGISTER(0x50003004 + 0x10 * (core))
#define DOORBELL_CLEAR(core) REGISTER(0x50003008 + 0x10 * (core))
#define TIMER_CONTROL(core) REGISTER(0x50000000 + 0x1000 * (core))
#define TIMER_RELOAD(core) REGISTER(0x50000008 + 0x1000 * (core))
#define TIMER_CLEAR(core) REGISTER(0x5000000c + 0x1000 * (core))
#define SYSTICK_CONTROL REGISTER(0xe000e010)
#define SYSTICK_RELOAD REGISTER(0xe000e014)
#define SYSTICK_VALUE REGISTER(0xe000e018)
#define INTERRUPT_ENABLE REGISTER(0xe000e100)
#define INTERRUPT_DISABLE REGISTER(0xe000e180)
#define VECTOR_TABLE REGISTER(0xe000ed08)
#define INTERRUPT_PRIORITIES ((volatile uint8_t *)0xe000e400)

enum { FIRST_IMAGE = 0x10000000, SECOND_IMAGE = 0x10100000 };

static void barrier(void) { __asm__ volatile("dsb" ::: "memory"); }

unsigned an521_core(void) { return CORE_ID & 1; }

static void start_core1(uintptr_t vectors) {
    CORE1_VECTORS = vectors;
    barrier();
    CORES_WAITING = 0;
    an521_relax();
}

void an521_start_core1(void) { start_core1(SECOND_IMAGE); }

static void (*core1_entry)(void);

static void reset_core1(void) {
    VECTOR_TABLE = FIRST_IMAGE;
    core1_entry();
    for (;;) {
        an521_sleep();
    }
}

void an521_spawn(void (*entry)(void)) {
    static uint64_t stack[1024];
    __attribute__((aligned(128))) static const struct {
        void *stack;
        void (*reset)(void);
    } vectors = {&stack + 1, reset_core1};
    core1_entry = entry;
    start_core1((uintptr_t)&vectors);
}

void an521_start_tick(void) {
    enum { COUNT_CORE_CYCLES_AND_INTERRUPT = 7 };
    SYSTICK_RELOAD = AN521_HZ / 1000 - 1;
    SYSTICK_VALUE = 0;
    SYSTICK_CONTROL = COUNT_CORE_CYCLES_AND_INTERRUPT;
}

void an521_start_timer(uint32_t hz) {
    enum { COUNT_AND_INTERRUPT = 9 };
    TIMER_RELOAD(an521_core()) = AN521_HZ / hz;
    TIMER_CONTROL(an521_core()) = COUNT_AND_INTERRUPT;
    INTERRUPT_ENABLE = 1u << AN521_TIMER_IRQ;
}

void an521_clear_timer(void) { TIMER_CLEAR(an521_core()) = 1; }

void an521_enable_doorbell(void) { INTERRUPT_ENABLE = 1u << AN521_DOORBELL_IRQ; }

void an521_clear_doorbell(void) {
    DOORBELL_CLEAR(an521_core()) = 1;
    // A message whose ring this has just cleared must be seen by the next look.
    barrier();
}

void an521_ring(unsigned core) {
    barrier();
    DOORBELL_SET(core) = 1;
    an521_relax();
}

void an521_set_priority(unsigned irq, uint8_t priority) { INTERRUPT_PRIORITIES[irq] = priority; }

void an521_park(void) {
    __asm__ volatile("cpsid i" ::: "memory");
    // A pending interrupt ends a sleep even when it is masked.
    SYSTICK_CONTROL = 0;
    INTERRUPT_DISABLE = UINT32_MAX;
    for (;;) {
        an521_sleep();
    }
}
