// The vector table, and what runs before main.
#include <string.h>

#include "an521.h"
#include "ipcscope.h"

// From an521.ld.
extern char an521_data[], an521_data_image[], an521_data_size[];
extern char an521_bss[], an521_bss_size[], an521_stack_top[];

int main(void);

void Reset_Handler(void) {
#ifdef __ARM_FP
    *(volatile uint32_t *)0xe000ed88 = 0xf << 20;
    __asm__ volatile("dsb\nisb" ::: "memory");
#endif
    memcpy(an521_data, an521_data_image, (size_t)an521_data_size);
    memset(an521_bss, 0, (size_t)an521_bss_size);
    main();
    for (;;) {
        an521_sleep();
    }
}

void Default_Handler(void) {
    IPCSCOPE_FAULT();
    an521_park();
}

__attribute__((weak)) void SysTick_Handler(void) { ipcscope_tick(); }

#define OR_DEFAULT __attribute__((weak, alias("Default_Handler")))
void HardFault_Handler(void) OR_DEFAULT;
void SVC_Handler(void) OR_DEFAULT;
void PendSV_Handler(void) OR_DEFAULT;
void TIMER0_IRQHandler(void) OR_DEFAULT;
void TIMER1_IRQHandler(void) OR_DEFAULT;
void MHU0_IRQHandler(void) OR_DEFAULT;

// No other exception is enabled.
__attribute__((section(".vectors"), used)) static const union {
    void (*handler)(void);
    void *stack;
} vectors[] = {
    [0] = {.stack = an521_stack_top},
    [1] = {Reset_Handler},
    [2] = {Default_Handler},
    [3] = {HardFault_Handler},
    [11] = {SVC_Handler},
    [14] = {PendSV_Handler},
    [15] = {SysTick_Handler},
    [16 + 3] = {TIMER0_IRQHandler},
    [16 + 4] = {TIMER1_IRQHandler},
    [16 + AN521_DOORBELL_IRQ] = {MHU0_IRQHandler},
};
