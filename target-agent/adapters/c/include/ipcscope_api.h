/* Made from src/api by `cargo xtask c-header`. Include ipcscope.h, and not this. */
#ifndef IPCSCOPE_API_H
#define IPCSCOPE_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Every message has the channel's item size, whatever length a put gives. Its events are shorter.
#define IPCSCOPE_FIXED_SIZE 1

// Several cores of this image put, or several get. They say so under the lock that guards the
// queue, and the library numbers the messages. There is only lane 0.
#define IPCSCOPE_LOCKED 2

// Each put and get gives its message's number, which counts from 0 in each lane.
#define IPCSCOPE_NUMBERED 4

// A put may fail after it has been recorded; see ipcscope_retract.
#define IPCSCOPE_RETRACTABLE 8

// A mailbox: the numbers that the gets skip were overwritten. It implies IPCSCOPE_NUMBERED.
#define IPCSCOPE_NEWEST 16

// Added to a `waiter`: it is a sender, which waits for room.
#define IPCSCOPE_FOR_ROOM 128

// The put succeeds, but its message never arrives.
#define IPCSCOPE_DROP 1

// The message arrives `micros` late.
#define IPCSCOPE_DELAY 2

// It arrives twice.
#define IPCSCOPE_DUPLICATE 4

// The bits of `mask` are inverted in its byte at `offset`.
#define IPCSCOPE_CORRUPT 8

// The signal to the reader is left out.
#define IPCSCOPE_SWALLOW 16

// An alloc fails.
#define IPCSCOPE_STARVE 32

// The rest of these constants are for IPCSCOPE_AGENT.
#define IPCSCOPE_WIRE_VERSION_ 1

#define IPCSCOPE_TIP_AT_ 32

#define IPCSCOPE_STATUS_AT_ 44

#define IPCSCOPE_STATE_SIZE_ 856

#define IPCSCOPE_TRAP_SIZE_ 204

#define IPCSCOPE_SNAPSHOT_SIZE_ 552

#define IPCSCOPE_STACK_SIZE_ 12

#define IPCSCOPE_THUMB2_HOT_SIZE_ 32

#define IPCSCOPE_THUMB1_HOT_SIZE_ 36

#define IPCSCOPE_POINT_SIZE_ 64

#define IPCSCOPE_COLD_SIZE_ 12

#define IPCSCOPE_OBJECT_SIZE_ 68

#define IPCSCOPE_DESK_SIZE_ 28

#define IPCSCOPE_ENTRY_SIZE_ 48

#define IPCSCOPE_CACHED_SIZE_ 20

// What a core says of itself.
typedef struct {
  // A string literal.
  const char *name;
  // Its number in the whole system, from 0 to 15.
  unsigned int core;
  // In place of `core`, if several cores run this image: gives the calling core's number.
  unsigned int (*core_id)(void);
  // A free-running counter that counts up, and wraps at a power of two.
  const volatile uint32_t * counter;
  // Its rate.
  uint32_t hz;
  // Its width, from 8 to 32. 0 means 32.
  uint8_t bits;
  // The other cores read other counters. That goes without saying for DWT's.
  bool own_clock;
} ipcscope_config_t;

// What an object is known by: its handle, its address, or any number. No two channels or pools of
// the whole system may share one. A key that this image has not created is ignored.
typedef uint32_t ipcscope_key_t;

// A place in the firmware: IPCSCOPE_HERE, a return address such as IPCSCOPE_CALLER, or NULL.
typedef const void *ipcscope_where_t;

// A channel. Only its key is needed.
typedef struct {
  ipcscope_key_t key;
  // Its first 32 bytes are copied.
  const char *name;
  // How many messages each lane holds.
  uint32_t capacity;
  // The size of the largest.
  uint32_t item_size;
  // IPCSCOPE_FIXED_SIZE and the others, joined by `|`.
  uint32_t flags;
  // How many bytes of each message to record, until the host says otherwise.
  uint32_t capture;
  // IPCSCOPE_TYPE of its messages.
  const void *type;
  // The pool whose descriptors its puts carry, which must exist already.
  ipcscope_key_t pool;
  // Where it is made.
  ipcscope_where_t where;
} ipcscope_channel_t;

// All that can be said of a put or a get. Only its key is needed.
typedef struct {
  ipcscope_key_t key;
  // Its bytes, or NULL.
  const void *data;
  // How many there are.
  size_t len;
  // A return address counts only on a channel whose messages are numbered.
  ipcscope_where_t where;
  // For IPCSCOPE_NUMBERED.
  uint32_t number;
  // Its buffer, if the channel has a pool.
  uint16_t descriptor;
  // Which of the channel's queues. In each, the nth get takes the nth put.
  uint8_t lane;
  // More of its bytes, as in a ring that wraps.
  const void *rest;
  // How many more.
  size_t rest_len;
} ipcscope_message_t;

// Why a put, an alloc or an injection failed.
typedef uint8_t ipcscope_refusal_t;

// Sends a message from the host as the firmware sends any other, and gives IPCSCOPE_OK. Or it sends
// nothing, and says why. It runs inside ipcscope_tick, so it must not block. `bytes` are aligned to
// four, and are no longer than the channel's item size.
typedef ipcscope_refusal_t (*ipcscope_inject_t)(ipcscope_key_t key, const void *bytes, size_t len, void *context);

// What the host wants done to a message.
typedef struct {
  // IPCSCOPE_DROP or one of the three after it.
  uint8_t kind;
  uint8_t mask;
  uint16_t offset;
  uint32_t micros;
} ipcscope_strike_t;

// What IPCSCOPE_HERE points to.
typedef struct {
  const char *file;
  uint16_t file_len;
  uint16_t line;
} ipcscope_place_t;

// What IPCSCOPE_AGENT tells the library.
typedef struct {
  void *memory;
  const void *layout;
  // One of the firmware's functions.
  void (*landmark)(void);
  void *desks;
  uint32_t desk_size;
  uint32_t cores;
  uint32_t entries;
  uint32_t cached;
} ipcscope_image_t;

// It did not.
#define IPCSCOPE_OK 0

// The queue has no room.
#define IPCSCOPE_FULL 1

// The pool has no free buffer.
#define IPCSCOPE_EXHAUSTED 2

// The message does not fit.
#define IPCSCOPE_WRONG_SIZE 3

// The channel does not exist.
#define IPCSCOPE_NO_CHANNEL 4

// The firmware does not offer this.
#define IPCSCOPE_UNSUPPORTED 5

// The bytes are no message of the channel.
#define IPCSCOPE_INVALID 6

// An injection cannot be made just now, and the next tick will try again.
#define IPCSCOPE_BUSY 11

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Starts tracing the only core of this image, which has the number `core` in the system. `counter`
// has 32 bits, counts up at `hz`, and is the one that all cores read.
bool ipcscope_start(const char *name, unsigned int core, const volatile uint32_t * counter, uint32_t hz);

// Starts tracing the calling core. Each core does this once, before its first message; until then
// every other call does nothing. It gives false, and traces nothing, if the counter or the rate is
// missing, the core's number is above 15, IPCSCOPE_AGENT has no room for the core, or the header is
// not this library's.
bool ipcscope_start_with(const ipcscope_config_t *config);

// As ipcscope_start, by the core's own cycle counter, which runs at `hz`. That stops while many
// chips sleep, so prefer a timer. A Cortex-M0, M0+ or M23 has none, and gives false.
bool ipcscope_start_cycle_counter(const char *name, unsigned int core, uint32_t hz);

// Starts tracing the calling core of an RP2040, by its microsecond timer.
bool ipcscope_start_rp2040(const char *name);

// Starts tracing the calling core of an RP2350, by TIMER0.
bool ipcscope_start_rp2350(const char *name);

// Starts tracing the calling core of an STM32H7 that has two, and takes TIM5 for that. `timer_hz`
// is the clock of the APB1 timers.
bool ipcscope_start_stm32h7(const char *name, uint32_t timer_hz);

// Starts tracing the calling core of QEMU's mps2-an521.
bool ipcscope_start_an521(const char *name);

// Says where the stack is that the caller runs on, and paints its unused part, for a high-water
// mark. All of it must be stack.
void ipcscope_watch_stack(void *bottom, size_t size);

// Creates a channel, for every core of this image. One that has its key is deleted first. Every other
// image that uses it creates it too, with the same key, and as often as this one does.
void ipcscope_channel_create(const ipcscope_channel_t *channel);

// Creates a pool of `descriptors` buffers of `size` bytes. Images share it as they do a channel.
void ipcscope_pool_create(ipcscope_key_t key, const char *name, uint32_t descriptors, uint32_t size, ipcscope_where_t where);

// Names a channel or a pool anew, on the core that created it.
void ipcscope_rename(ipcscope_key_t key, const char *name);

// Gives a channel its IPCSCOPE_TYPE and the bytes to capture, on the core that created it.
void ipcscope_set_type(ipcscope_key_t key, const void *type, uint32_t capture);

// Says that a channel or a pool has been emptied and starts again. It gives false, and does nothing,
// unless the calling core created it.
bool ipcscope_restart(ipcscope_key_t key);

// Deletes a channel or a pool.
void ipcscope_delete(ipcscope_key_t key);

// Whether this image has a channel or a pool with this key.
bool ipcscope_exists(ipcscope_key_t key);

// Its item size, or 0 if there is none.
uint32_t ipcscope_item_size(ipcscope_key_t key);

// Records a put, before the reader can see the message. No other put to the channel may come
// between this and the send.
void ipcscope_put(ipcscope_key_t key, const void *data, size_t len, ipcscope_where_t where);

// Records a get, after the message is taken and before its room is given back. No other get from
// the channel may come between the two.
void ipcscope_get(ipcscope_key_t key, const void *data, size_t len, ipcscope_where_t where);

// As ipcscope_put, with a lane, a number or a descriptor.
void ipcscope_put_message(const ipcscope_message_t *message);

// As ipcscope_get, with a lane or a number.
void ipcscope_get_message(const ipcscope_message_t *message);

// Takes back this core's latest put to an IPCSCOPE_RETRACTABLE channel, which has failed. That put
// must not have given a return address as its place.
void ipcscope_retract(ipcscope_key_t key, uint8_t lane);

// Counts puts and gets that were not recorded, such as those that came before the start, so that
// the depth is right and later ones pair.
void ipcscope_count_unseen(ipcscope_key_t key, uint8_t lane, uint32_t puts, uint32_t gets);

// Records that a put or an alloc has failed.
void ipcscope_refuse(ipcscope_key_t key, ipcscope_refusal_t why, ipcscope_where_t where);

// Records that a buffer has been taken from a pool.
void ipcscope_alloc(ipcscope_key_t pool, uint16_t descriptor, ipcscope_where_t where);

// Records that a buffer goes back to its pool, before another core can take it.
void ipcscope_free(ipcscope_key_t pool, uint16_t descriptor, ipcscope_where_t where);

// Records that a wait for a channel or a pool begins. `waiter`, from 0 to 127, tells apart those of
// one core that may wait for it at once.
void ipcscope_wait(ipcscope_key_t key, uint8_t waiter, ipcscope_where_t where);

// Records that the wait of this `waiter` is over.
void ipcscope_resume(ipcscope_key_t key, uint8_t waiter);

// Records a signal to a channel's reader, such as an interrupt to its core.
void ipcscope_notify(ipcscope_key_t key);

// Creates a task, for every core of this image. Tasks have keys of their own.
void ipcscope_task_create(ipcscope_key_t key, const char *name, uint8_t priority, ipcscope_where_t where);

// Deletes a task.
void ipcscope_task_delete(ipcscope_key_t key);

// Records that a task has become ready to run, when it was not already.
void ipcscope_task_ready(ipcscope_key_t key);

// Records that a task is switched in.
void ipcscope_task_enter(ipcscope_key_t key);

// Records that it is switched out.
void ipcscope_task_exit(ipcscope_key_t key);

// Records that the core goes to sleep, or has nothing to do.
void ipcscope_idle_enter(void);

// Records that it wakes.
void ipcscope_idle_exit(void);

// Records that the handler which is running has begun; see IPCSCOPE_INTERRUPT.
void ipcscope_interrupt_enter(const char *name);

// Records that it ends.
void ipcscope_interrupt_exit(void);

// Records a value of the firmware's own. `name` is a string literal.
void ipcscope_mark(const char *name, uint32_t value);

// Records that `value` has been read from the variable at `key`; see IPCSCOPE_READ.
void ipcscope_variable_read(ipcscope_key_t key, const char *name, uint32_t size, uint32_t value, ipcscope_where_t where);

// Records that `value` is about to be written to it; see IPCSCOPE_WRITE.
void ipcscope_variable_write(ipcscope_key_t key, const char *name, uint32_t size, uint32_t value, ipcscope_where_t where);

// Keeps time, and carries out the host's commands. Call it on each core from a timer's interrupt,
// about every millisecond and at least twice in each wrap of the counter.
void ipcscope_tick(void);

// Lets the host inject messages into a channel. The put that `inject` makes is shown as injected.
void ipcscope_on_inject(ipcscope_key_t key, ipcscope_inject_t inject, void *context);

// Says which faults the firmware carries out on a channel or a pool: IPCSCOPE_DROP and the five
// after it, joined by `|`. The host is refused any other.
void ipcscope_allow_faults(ipcscope_key_t key, uint8_t kinds);

// Whether the host has armed a fault for the message about to be put, which is then in `strike`.
// Ask only once the put is sure to succeed, and then do as it says.
bool ipcscope_strike_put(ipcscope_key_t key, ipcscope_strike_t *strike);

// Whether the signal that is about to go to a channel's reader must be left out.
bool ipcscope_strike_notify(ipcscope_key_t key);

// Whether the alloc that is about to be made must fail, as if the pool were empty.
bool ipcscope_strike_alloc(ipcscope_key_t pool);

// Whether the host has gone, so that what its faults delay is now due.
bool ipcscope_strikes_are_lifted(void);

// Records a fault, and returns; see IPCSCOPE_FAULT. The arguments are lr and sp as the handler was
// entered.
void ipcscope_fault(const void *exception_return, const void *stack);

// Records a failed assertion, with the start of `text`, and returns; see IPCSCOPE_PANIC.
void ipcscope_panic(const char *text, ipcscope_where_t where);

// The same. On a stack whose bounds are not known, such as a task's, it keeps what lies below `stack`.
void ipcscope_panic_below(const char *text, ipcscope_where_t where, const void *stack);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#if !IPCSCOPE_ENABLED
#define ipcscope_start(...) __extension__({ 0 ? ipcscope_start(__VA_ARGS__) : 0; })
#define ipcscope_start_with(...) __extension__({ 0 ? ipcscope_start_with(__VA_ARGS__) : 0; })
#define ipcscope_start_cycle_counter(...) __extension__({ 0 ? ipcscope_start_cycle_counter(__VA_ARGS__) : 0; })
#define ipcscope_start_rp2040(...) __extension__({ 0 ? ipcscope_start_rp2040(__VA_ARGS__) : 0; })
#define ipcscope_start_rp2350(...) __extension__({ 0 ? ipcscope_start_rp2350(__VA_ARGS__) : 0; })
#define ipcscope_start_stm32h7(...) __extension__({ 0 ? ipcscope_start_stm32h7(__VA_ARGS__) : 0; })
#define ipcscope_start_an521(...) __extension__({ 0 ? ipcscope_start_an521(__VA_ARGS__) : 0; })
#define ipcscope_watch_stack(...) __extension__({ 0 ? ipcscope_watch_stack(__VA_ARGS__) : (void)0; })
#define ipcscope_channel_create(...) __extension__({ 0 ? ipcscope_channel_create(__VA_ARGS__) : (void)0; })
#define ipcscope_pool_create(...) __extension__({ 0 ? ipcscope_pool_create(__VA_ARGS__) : (void)0; })
#define ipcscope_rename(...) __extension__({ 0 ? ipcscope_rename(__VA_ARGS__) : (void)0; })
#define ipcscope_set_type(...) __extension__({ 0 ? ipcscope_set_type(__VA_ARGS__) : (void)0; })
#define ipcscope_restart(...) __extension__({ 0 ? ipcscope_restart(__VA_ARGS__) : 0; })
#define ipcscope_delete(...) __extension__({ 0 ? ipcscope_delete(__VA_ARGS__) : (void)0; })
#define ipcscope_exists(...) __extension__({ 0 ? ipcscope_exists(__VA_ARGS__) : 0; })
#define ipcscope_item_size(...) __extension__({ 0 ? ipcscope_item_size(__VA_ARGS__) : 0; })
#define ipcscope_put(...) __extension__({ 0 ? ipcscope_put(__VA_ARGS__) : (void)0; })
#define ipcscope_get(...) __extension__({ 0 ? ipcscope_get(__VA_ARGS__) : (void)0; })
#define ipcscope_put_message(...) __extension__({ 0 ? ipcscope_put_message(__VA_ARGS__) : (void)0; })
#define ipcscope_get_message(...) __extension__({ 0 ? ipcscope_get_message(__VA_ARGS__) : (void)0; })
#define ipcscope_retract(...) __extension__({ 0 ? ipcscope_retract(__VA_ARGS__) : (void)0; })
#define ipcscope_count_unseen(...) __extension__({ 0 ? ipcscope_count_unseen(__VA_ARGS__) : (void)0; })
#define ipcscope_refuse(...) __extension__({ 0 ? ipcscope_refuse(__VA_ARGS__) : (void)0; })
#define ipcscope_alloc(...) __extension__({ 0 ? ipcscope_alloc(__VA_ARGS__) : (void)0; })
#define ipcscope_free(...) __extension__({ 0 ? ipcscope_free(__VA_ARGS__) : (void)0; })
#define ipcscope_wait(...) __extension__({ 0 ? ipcscope_wait(__VA_ARGS__) : (void)0; })
#define ipcscope_resume(...) __extension__({ 0 ? ipcscope_resume(__VA_ARGS__) : (void)0; })
#define ipcscope_notify(...) __extension__({ 0 ? ipcscope_notify(__VA_ARGS__) : (void)0; })
#define ipcscope_task_create(...) __extension__({ 0 ? ipcscope_task_create(__VA_ARGS__) : (void)0; })
#define ipcscope_task_delete(...) __extension__({ 0 ? ipcscope_task_delete(__VA_ARGS__) : (void)0; })
#define ipcscope_task_ready(...) __extension__({ 0 ? ipcscope_task_ready(__VA_ARGS__) : (void)0; })
#define ipcscope_task_enter(...) __extension__({ 0 ? ipcscope_task_enter(__VA_ARGS__) : (void)0; })
#define ipcscope_task_exit(...) __extension__({ 0 ? ipcscope_task_exit(__VA_ARGS__) : (void)0; })
#define ipcscope_idle_enter(...) __extension__({ 0 ? ipcscope_idle_enter(__VA_ARGS__) : (void)0; })
#define ipcscope_idle_exit(...) __extension__({ 0 ? ipcscope_idle_exit(__VA_ARGS__) : (void)0; })
#define ipcscope_interrupt_enter(...) __extension__({ 0 ? ipcscope_interrupt_enter(__VA_ARGS__) : (void)0; })
#define ipcscope_interrupt_exit(...) __extension__({ 0 ? ipcscope_interrupt_exit(__VA_ARGS__) : (void)0; })
#define ipcscope_mark(...) __extension__({ 0 ? ipcscope_mark(__VA_ARGS__) : (void)0; })
#define ipcscope_variable_read(...) __extension__({ 0 ? ipcscope_variable_read(__VA_ARGS__) : (void)0; })
#define ipcscope_variable_write(...) __extension__({ 0 ? ipcscope_variable_write(__VA_ARGS__) : (void)0; })
#define ipcscope_tick(...) __extension__({ 0 ? ipcscope_tick(__VA_ARGS__) : (void)0; })
#define ipcscope_on_inject(...) __extension__({ 0 ? ipcscope_on_inject(__VA_ARGS__) : (void)0; })
#define ipcscope_allow_faults(...) __extension__({ 0 ? ipcscope_allow_faults(__VA_ARGS__) : (void)0; })
#define ipcscope_strike_put(...) __extension__({ 0 ? ipcscope_strike_put(__VA_ARGS__) : 0; })
#define ipcscope_strike_notify(...) __extension__({ 0 ? ipcscope_strike_notify(__VA_ARGS__) : 0; })
#define ipcscope_strike_alloc(...) __extension__({ 0 ? ipcscope_strike_alloc(__VA_ARGS__) : 0; })
#define ipcscope_strikes_are_lifted(...) __extension__({ 0 ? ipcscope_strikes_are_lifted(__VA_ARGS__) : 0; })
#define ipcscope_fault(...) __extension__({ 0 ? ipcscope_fault(__VA_ARGS__) : (void)0; })
#define ipcscope_panic(...) __extension__({ 0 ? ipcscope_panic(__VA_ARGS__) : (void)0; })
#define ipcscope_panic_below(...) __extension__({ 0 ? ipcscope_panic_below(__VA_ARGS__) : (void)0; })
#endif

#endif
