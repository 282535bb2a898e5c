#include "types.h"

KEEP static uint16_t twin = 2;
KEEP message_t *message_anchor;

int count(void) {
    static volatile int calls = 41;
    return calls++;
}
