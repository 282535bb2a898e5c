// ipcscope's agent for C and C++, with GCC. ipcscope_api.h has the functions, and this has the
// macros that most firmware uses in their place.
#ifndef IPCSCOPE_H
#define IPCSCOPE_H

// Define this as 0 for the whole build, and every call compiles to nothing.
#ifndef IPCSCOPE_ENABLED
#define IPCSCOPE_ENABLED 1
#endif

#include "ipcscope_api.h"
#include "ipcscope_memory.h"

// The key of a queue that is known by its address or its handle.
#define IPCSCOPE_KEY(pointer) ((ipcscope_key_t)(uintptr_t)(pointer))

// Creates a channel that holds `capacity` messages of one type, and records the first 64 bytes of
// each. Every image that uses the channel does this.
#define IPCSCOPE_CHANNEL(key, name, capacity, Type)                                                \
    IPCSCOPE_CHANNEL_WITH(key, name, capacity, Type, 0)

// The same, with flags such as IPCSCOPE_LOCKED.
#define IPCSCOPE_CHANNEL_WITH(key, name, capacity, Type, flags)                                    \
    do {                                                                                           \
        const ipcscope_channel_t ipcscope_channel_ = {key,                                         \
                                                      name,                                        \
                                                      capacity,                                    \
                                                      sizeof(Type),                                \
                                                      IPCSCOPE_FIXED_SIZE | (flags),               \
                                                      sizeof(Type) < 64 ? sizeof(Type) : 64,       \
                                                      IPCSCOPE_TYPE(Type),                         \
                                                      0,                                           \
                                                      IPCSCOPE_HERE};                              \
        ipcscope_channel_create(&ipcscope_channel_);                                               \
    } while (0)

// Records a put of what `message` points to, from this line, before the reader can see it.
#define IPCSCOPE_PUT(key, message) ipcscope_put(key, message, sizeof *(message), IPCSCOPE_HERE)

// Records a get of what `message` points to, from this line, before its room is given back.
#define IPCSCOPE_GET(key, message) ipcscope_get(key, message, sizeof *(message), IPCSCOPE_HERE)

// Traces the rest of an interrupt's handler, under the function's name.
#define IPCSCOPE_INTERRUPT() IPCSCOPE_NAMED_INTERRUPT(__func__)

// The value of an integer variable that interrupts or cores share. The host looks for races on it.
#define IPCSCOPE_READ(variable)                                                                    \
    __extension__({                                                                                \
        const __typeof__((variable) + 0) ipcscope_read_ = (variable);                              \
        ipcscope_variable_read(IPCSCOPE_KEY(&(variable)), #variable, sizeof(variable),             \
                               (uint32_t)ipcscope_read_, IPCSCOPE_HERE);                           \
        ipcscope_read_;                                                                            \
    })

// Assigns `value` to such a variable.
#define IPCSCOPE_WRITE(variable, value)                                                            \
    do {                                                                                           \
        const __typeof__((variable) + 0) ipcscope_written_ = (value);                              \
        ipcscope_variable_write(IPCSCOPE_KEY(&(variable)), #variable, sizeof(variable),            \
                                (uint32_t)ipcscope_written_, IPCSCOPE_HERE);                       \
        (variable) = ipcscope_written_;                                                            \
    } while (0)

// Records a fault with its backtrace, and returns. It must be in the function that the vector table
// names, such as HardFault_Handler.
#define IPCSCOPE_FAULT() ipcscope_fault(__builtin_return_address(0), __builtin_dwarf_cfa())

// Records a failed assertion with its backtrace, and returns.
#define IPCSCOPE_PANIC(text) ipcscope_panic_below(text, IPCSCOPE_HERE, __builtin_dwarf_cfa())

// The call of the present function, as an ipcscope_where_t.
#define IPCSCOPE_CALLER __builtin_return_address(0)

#if IPCSCOPE_ENABLED

// This line, as an ipcscope_where_t.
#define IPCSCOPE_HERE                                                                              \
    __extension__({                                                                                \
        static const ipcscope_place_t ipcscope_place_ = {__FILE__, sizeof __FILE__ - 1,            \
                                                         __LINE__ < 0xffff ? __LINE__ : 0};        \
        (ipcscope_where_t) & ipcscope_place_;                                                      \
    })

// Stands for a type, whose layout the host takes from the debug information of this pointer.
#define IPCSCOPE_TYPE(...)                                                                         \
    __extension__({                                                                                \
        __attribute__((used)) static __typeof__(__VA_ARGS__) *const ipcscope_type_ = NULL;         \
        (const void *)&ipcscope_type_;                                                             \
    })

// As IPCSCOPE_INTERRUPT, under any name.
#define IPCSCOPE_NAMED_INTERRUPT(name)                                                             \
    __attribute__((cleanup(ipcscope_leave_), unused)) const char ipcscope_handler_ =               \
        (ipcscope_interrupt_enter(name), 0)

static inline void ipcscope_leave_(const char *unused) {
    (void)unused;
    ipcscope_interrupt_exit();
}

#else

#define IPCSCOPE_HERE NULL
#define IPCSCOPE_TYPE(...) ((void)sizeof(__VA_ARGS__), (const void *)NULL)
#define IPCSCOPE_NAMED_INTERRUPT(name) enum { ipcscope_handler_ = sizeof(name) }

#endif
#endif
