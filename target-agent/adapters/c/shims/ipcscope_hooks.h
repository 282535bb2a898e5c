// What the shims call in the library. src/ says what each function does.
#ifndef IPCSCOPE_HOOKS_H
#define IPCSCOPE_HOOKS_H

#include "ipcscope.h"

// Tells the host that a shim was linked, even if the linker then drops all of it.
#define IPCSCOPE_SHIM(name)                                                                        \
    __asm__(".global ipcscope_shim_" #name "\n.set ipcscope_shim_" #name ", 1")

// Declares a library's function under the two names that --wrap gives it, and begins the wrapper.
#define IPCSCOPE_WRAP(Result, function, ...)                                                       \
    Result __real_##function(__VA_ARGS__);                                                         \
    IPCSCOPE_REPLACE(Result, function, __VA_ARGS__)

// The same for a function that only some versions or configurations have.
#define IPCSCOPE_WRAP_IF_THERE(Result, function, ...)                                              \
    __attribute__((weak)) IPCSCOPE_WRAP(Result, function, __VA_ARGS__)

// LTO sees no caller of a wrapper, and would drop it.
#define IPCSCOPE_REPLACE(Result, function, ...)                                                    \
    Result __wrap_##function(__VA_ARGS__);                                                         \
    __attribute__((used)) Result __wrap_##function(__VA_ARGS__)

// A vring is known by the address of its descriptors, and a buffer by that of its header.
typedef ipcscope_refusal_t ipcscope_rpmsg_send_t(void *context, uint32_t source,
                                                 uint32_t destination, const void *bytes,
                                                 size_t len);
typedef bool ipcscope_rpmsg_has_endpoint_t(void *context, uint32_t address);
typedef struct {
    ipcscope_rpmsg_send_t *send;
    ipcscope_rpmsg_has_endpoint_t *has_endpoint;
} ipcscope_rpmsg_library_t;

void ipcscope_rpmsg_open(const void *vring, uint16_t entries, uint16_t index, const char *name,
                         const ipcscope_rpmsg_library_t *library, void *context);
void ipcscope_rpmsg_close(const void *vring);
bool ipcscope_rpmsg_is_receiving(const void *vring);
void ipcscope_rpmsg_giving(const void *vring, uint16_t position, const void *buffer, size_t size);
void ipcscope_rpmsg_taken(const void *vring, uint16_t position, const void *buffer, size_t size);
void ipcscope_rpmsg_kicking(const void *vring);
void ipcscope_rpmsg_endpoint(const void *vring, uint32_t address, uint32_t peer, const char *name);
void ipcscope_rpmsg_refused(const void *vring, uint32_t source, uint32_t destination,
                            ipcscope_refusal_t why);
void ipcscope_rpmsg_waiting(const void *vring, bool is_waiting);
void ipcscope_rpmsg_borrowed(const void *vring, const void *payload);
void ipcscope_rpmsg_unused(const void *vring, const void *payload);
void ipcscope_rpmsg_busy(bool is_busy);

typedef bool ipcscope_pico_try_add_t(void *queue, const void *element);
void ipcscope_pico_queue_made(void *queue, unsigned core, const void *data, uint16_t element_size,
                              uint16_t element_count, ipcscope_pico_try_add_t *try_add);
void ipcscope_pico_queue_freed(const void *queue);
void ipcscope_pico_queue_moved(const void *queue, unsigned core, uint16_t write, uint16_t read);
void ipcscope_pico_queue_full(const void *queue);
void ipcscope_pico_queue_waiting(const void *queue, bool is_waiting);

typedef struct {
    unsigned (*core)(void);
    bool (*can_push)(void);
    void (*push)(uint32_t word);
    bool (*can_pop)(void);
    uint32_t (*pop)(void);
    uint32_t depth;
} ipcscope_pico_fifo_t;
bool ipcscope_pico_fifo_try_push(const ipcscope_pico_fifo_t *fifo, uint32_t word);
bool ipcscope_pico_fifo_try_pop(const ipcscope_pico_fifo_t *fifo, uint32_t *word);
void ipcscope_pico_fifo_waiting(const ipcscope_pico_fifo_t *fifo, bool to_push, bool is_waiting);
void ipcscope_pico_fifo_full(const ipcscope_pico_fifo_t *fifo);
void ipcscope_pico_fifo_flushed(const ipcscope_pico_fifo_t *fifo);
void ipcscope_pico_fifo_reset(void);

#endif
