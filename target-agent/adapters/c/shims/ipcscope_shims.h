// Names and types for what the --wrap shims trace. The shims work without them.
#ifndef IPCSCOPE_SHIMS_H
#define IPCSCOPE_SHIMS_H

#include "ipcscope.h"

#if IPCSCOPE_ENABLED

#ifdef __cplusplus
extern "C" {
#endif

// How a channel's messages are shown.
typedef struct {
    const void *type; // IPCSCOPE_TYPE(T), or NULL for bytes
    uint32_t capture; // the bytes to record of each, or 0 for 32
} ipcscope_payload_t;

void ipcscope_rpmsg_label(uint32_t address, const char *name, ipcscope_payload_t received,
                          ipcscope_payload_t sent);
void ipcscope_pico_queue_label(const void *queue, unsigned core, const char *name,
                               const void *type);

#ifdef __cplusplus
}
#endif

// Names this core's endpoint at `address`. Call it before the endpoint's first message.
#define IPCSCOPE_RPMSG_NAME(address, name)                                                         \
    do {                                                                                           \
        const ipcscope_payload_t ipcscope_bytes = {NULL, 0};                                       \
        ipcscope_rpmsg_label(address, name, ipcscope_bytes, ipcscope_bytes);                       \
    } while (0)

// The same, with the types of what it receives and of what it sends.
#define IPCSCOPE_RPMSG_ENDPOINT(address, name, Received, Sent)                                     \
    do {                                                                                           \
        const ipcscope_payload_t ipcscope_received = {IPCSCOPE_TYPE(Received), sizeof(Received)};  \
        const ipcscope_payload_t ipcscope_sent = {IPCSCOPE_TYPE(Sent), sizeof(Sent)};              \
        ipcscope_rpmsg_label(address, name, ipcscope_received, ipcscope_sent);                     \
    } while (0)

// Gives a pico-sdk queue_t a literal name and a type of element. Call it right after queue_init.
#define IPCSCOPE_PICO_QUEUE(queue, name, Element)                                                  \
    ipcscope_pico_queue_label(queue, get_core_num(), name, IPCSCOPE_TYPE(Element))

#else

#define IPCSCOPE_RPMSG_NAME(address, name) ((void)0)
#define IPCSCOPE_RPMSG_ENDPOINT(address, name, Received, Sent) ((void)0)
#define IPCSCOPE_PICO_QUEUE(queue, name, Element) ((void)0)

#endif
#endif
