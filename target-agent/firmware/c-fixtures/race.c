// An interrupt counts in two variables. The main loop masks it while it clears only one of them.
#include "an521.h"
#include "ipcscope.h"

IPCSCOPE_AGENT(1);

static volatile uint32_t pulses;
static volatile uint8_t errors;

void TIMER0_IRQHandler(void) {
    IPCSCOPE_INTERRUPT();
    an521_clear_timer();
    IPCSCOPE_WRITE(errors, IPCSCOPE_READ(errors) + 1);
    IPCSCOPE_WRITE(pulses, IPCSCOPE_READ(pulses) + 1);
}

int main(void) {
    ipcscope_start("app", 0, AN521_COUNTER, AN521_HZ);
    an521_start_tick();
    an521_start_timer(100);
    for (;;) {
        an521_sleep();
        __asm__ volatile("cpsid i" ::: "memory");
        IPCSCOPE_WRITE(errors, 0);
        __asm__ volatile("cpsie i" ::: "memory");
        IPCSCOPE_WRITE(pulses, 0); // at: race
    }
}
