/* What the kernel asks of each image. */
#include "FreeRTOS.h"
#include "task.h"
#include "an521.h"

void vApplicationIdleHook(void) { an521_sleep(); }

/* ipcscope has recorded the trap by now. */
void vApplicationStackOverflowHook(TaskHandle_t task, char *name) {
    (void)task;
    (void)name;
    an521_park();
}

void vApplicationGetIdleTaskMemory(StaticTask_t **task, StackType_t **stack, uint32_t *words) {
    static StaticTask_t idle;
    static StackType_t idle_stack[configMINIMAL_STACK_SIZE];
    *task = &idle;
    *stack = idle_stack;
    *words = configMINIMAL_STACK_SIZE;
}
