/* The demo's kernel, on one core and with more of its features. */
#ifndef FREERTOS_CONFIG_H
#define FREERTOS_CONFIG_H

#define configCPU_CLOCK_HZ 20000000
#define configTICK_RATE_HZ 1000
#define configUSE_16_BIT_TICKS 0
#define configUSE_PREEMPTION 1
#define configMAX_PRIORITIES 5
#define configMINIMAL_STACK_SIZE 512
#define configSTACK_DEPTH_TYPE uint32_t
#define configTOTAL_HEAP_SIZE (64 * 1024)
#define configSUPPORT_STATIC_ALLOCATION 1
#define configUSE_IDLE_HOOK 1
#define configUSE_TICK_HOOK 0
#define configUSE_MUTEXES 1
#define configUSE_QUEUE_SETS 1
#define configUSE_TRACE_FACILITY 0
#define configQUEUE_REGISTRY_SIZE 4
#define configCHECK_FOR_STACK_OVERFLOW 2
#define INCLUDE_vTaskDelay 1
#define INCLUDE_vTaskDelete 1
#define INCLUDE_vTaskSuspend 1

#define configENABLE_FPU 0
#define configENABLE_MPU 0
#define configENABLE_TRUSTZONE 0
#define configRUN_FREERTOS_SECURE_ONLY 1
#define configMAX_SYSCALL_INTERRUPT_PRIORITY 0x40

#define configASSERT(condition) IPCSCOPE_FREERTOS_ASSERT(condition)

#define IPCSCOPE_RING_SIZE (256 * 1024)
#define IPCSCOPE_POINTS 160
#define IPCSCOPE_OBJECTS 48
#define IPCSCOPE_FREERTOS_MEMORY 4096
#include "ipcscope_freertos.h"

#endif
