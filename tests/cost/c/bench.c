// The measuring, and the host's side of the agent's ring.
#include "bench.h"

#include <stdlib.h>
#include <string.h>

#include "an521.h"
#include "ipcscope.h"

// An instruction takes a nanosecond.
enum { STEPS = 2000, TICKS_A_STEP = 1500, INSTRUCTIONS_A_COUNT = 1000000000 / AN521_HZ };

IPCSCOPE_AGENT(1);

// The agent's clock, which moves only between steps.
static volatile uint32_t now;

#if IPCSCOPE_ENABLED
static volatile uint32_t *const words = (volatile uint32_t *)_IPCSCOPE_RTT;

static void take_lease(void) {
    enum { FIRST_READER = 0x4c010000 };
    static uint16_t renewals;
    words[(IPCSCOPE_CORES_AT_(1) + IPCSCOPE_LEASE_AT_) / 4] = FIRST_READER | ++renewals;
}

// Gives the bytes written since the last call.
static uint32_t drain(void) {
    enum { WRITE = 9, READ = 10 };
    const uint32_t bytes = (words[WRITE] - words[READ]) % IPCSCOPE_RING_SIZE;
    words[READ] = words[WRITE];
    return bytes;
}
#else
static void take_lease(void) {}
static uint32_t drain(void) { return 0; }
#endif

static uint32_t semihost(uint32_t request, const void *argument) {
    register uint32_t r0 __asm__("r0") = request;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

static void print(const char *text) {
    enum { OPEN = 1, WRITE = 5, FOR_WRITING = 4 };
    static uint32_t console;
    if (console == 0) {
        console = semihost(OPEN, (uintptr_t[]){(uintptr_t) ":tt", FOR_WRITING, 3});
    }
    semihost(WRITE, (uintptr_t[]){console, (uintptr_t)text, strlen(text)});
}

static void print_number(uint32_t number) {
    char digits[11];
    print(" ");
    print(utoa(number, digits, 10));
}

__attribute__((noipa)) static uint32_t run(void (*step)(void), uint32_t *bytes) {
    take_lease();
    ipcscope_tick();
    drain();
    *bytes = 0;
    const uint32_t start = *AN521_COUNTER;
    for (int i = 0; i < STEPS; i++) {
        now += TICKS_A_STEP;
        step();
        *bytes += drain();
    }
    return (*AN521_COUNTER - start) * INSTRUCTIONS_A_COUNT;
}

static void nothing(void) {}

void measure(const char *name, void (*step)(void)) {
    uint32_t bytes;
    const uint32_t idle = run(nothing, &bytes);
    // The first events introduce each point.
    run(step, &bytes);
    const uint32_t busy = run(step, &bytes);
    print(name);
    print_number(STEPS);
    print_number(busy > idle ? busy - idle : 0);
    print_number(bytes);
    print("\n");
}

enum { EXIT = 0x18, FAILED = 0x20023, FINISHED = 0x20026 };

void require(int condition) {
    if (!condition) {
        semihost(EXIT, (const void *)FAILED);
    }
}

void finish(void) { semihost(EXIT, (const void *)FINISHED); }

void HardFault_Handler(void) { require(false); }

int main(void) {
    ipcscope_start("cost", 0, &now, 150000000);
    run_cases();
}
