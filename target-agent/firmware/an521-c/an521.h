// Board support in C for QEMU's mps2-an521, with one image for each of its two Cortex-M33.
//
// Define any of these to handle it: SVC_Handler, PendSV_Handler, SysTick_Handler,
// HardFault_Handler, TIMER0_IRQHandler (core 0's timer), TIMER1_IRQHandler (core 1's) and
// MHU0_IRQHandler (the doorbell). By default SysTick calls ipcscope_tick, and the rest are traps.
#ifndef AN521_H
#define AN521_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// The counter that both cores see. The cores and the timers run at its rate.
#define AN521_COUNTER ((const volatile uint32_t *)0x50302018)
#define AN521_HZ 20000000

// Memory outside both images, which a reset leaves as it is.
#define AN521_SHARED 0x80800000

#define AN521_DOORBELL_IRQ 6
#define AN521_TIMER_IRQ (3 + an521_core())

// The calling core's number, 0 or 1.
unsigned an521_core(void);

// Starts core 1 on its own image.
void an521_start_core1(void);

// Or has it run `entry` in this image, on a stack of its own.
void an521_spawn(void (*entry)(void));

// Starts the calling core's SysTick, at 1 kHz.
void an521_start_tick(void);

// Starts the calling core's timer, whose handler must clear it.
void an521_start_timer(uint32_t hz);
void an521_clear_timer(void);

// Lets the other core ring this one, whose handler must clear that.
void an521_enable_doorbell(void);
void an521_clear_doorbell(void);

// Wakes `core`, which sees all that the caller has written.
void an521_ring(unsigned core);

void an521_set_priority(unsigned irq, uint8_t priority);

// Stops the calling core for good.
__attribute__((noreturn)) void an521_park(void);

// Waits for an interrupt.
static inline void an521_sleep(void) { __asm__ volatile("wfi" ::: "memory"); }

// Lets the other core run. Under QEMU's counted clock they take turns, so every polling loop must.
static inline void an521_relax(void) { __asm__ volatile("yield" ::: "memory"); }

#ifdef __cplusplus
}
#endif

#endif
