/* What the two cores share: a message buffer each way, and the messages in them. */
#ifndef LINK_H
#define LINK_H

#include "FreeRTOS.h"
#include "message_buffer.h"
#include "an521.h"

/* From the sensor core. */
struct reading {
    uint32_t number;
    float celsius;
};

/* To the sensor core. */
struct drive {
    uint32_t reading;
    uint8_t percent;
    bool fan;
};

struct shared_buffer {
    StaticMessageBuffer_t control;
    uint8_t storage[128];
};

struct link {
    struct shared_buffer readings, drives;
};

#define LINK ((struct link *)AN521_SHARED)
#define READINGS ((MessageBufferHandle_t)&LINK->readings.control)
#define DRIVES ((MessageBufferHandle_t)&LINK->drives.control)

/* Core 0 makes both buffers, before it starts core 1. */
void link_create(void);

/* Lets the other core wake the task that reads `incoming`. */
void link_listen(MessageBufferHandle_t incoming);

#endif
