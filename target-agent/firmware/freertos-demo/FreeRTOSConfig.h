/* Each core has a kernel of its own, with this configuration. */
#ifndef FREERTOS_CONFIG_H
#define FREERTOS_CONFIG_H

#define configCPU_CLOCK_HZ 20000000
#define configTICK_RATE_HZ 1000
#define configUSE_16_BIT_TICKS 0
#define configUSE_PREEMPTION 1
#define configMAX_PRIORITIES 5
#define configMINIMAL_STACK_SIZE 512
#define configTOTAL_HEAP_SIZE (64 * 1024)
#define configSUPPORT_STATIC_ALLOCATION 1
#define configSTACK_DEPTH_TYPE uint32_t
#define configUSE_IDLE_HOOK 1
#define configUSE_TICK_HOOK 0
#define configCHECK_FOR_STACK_OVERFLOW 2
#define INCLUDE_vTaskDelay 1
#define INCLUDE_xTaskGetCurrentTaskHandle 1

#define configENABLE_FPU 0
#define configENABLE_MPU 0
#define configENABLE_TRUSTZONE 0
#define configRUN_FREERTOS_SECURE_ONLY 1
#define configMAX_SYSCALL_INTERRUPT_PRIORITY 0x40

/* A reader may be on the other core, whose kernel must be the one to wake it. */
struct StreamBufferDef_t;
void link_wake_reader(struct StreamBufferDef_t *buffer, long *woken);
#define sbSEND_COMPLETED(buffer) link_wake_reader(buffer, NULL)
#define sbSEND_COMPLETE_FROM_ISR(buffer, woken) link_wake_reader(buffer, woken)

#define configASSERT(condition) IPCSCOPE_FREERTOS_ASSERT(condition)
#include "ipcscope_freertos.h"

#endif
