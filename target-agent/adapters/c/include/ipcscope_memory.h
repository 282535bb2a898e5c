// IPCSCOPE_AGENT, and the sizes that it takes. Include ipcscope.h, and not this.
#ifndef IPCSCOPE_MEMORY_H
#define IPCSCOPE_MEMORY_H

// Each size is for one core, and matters only in the file that has IPCSCOPE_AGENT.

// The bytes of its ring of events.
#ifndef IPCSCOPE_RING_SIZE
#define IPCSCOPE_RING_SIZE 4096
#endif

// Its trace points. It takes one for each thing that it does to each object.
#ifndef IPCSCOPE_POINTS
#define IPCSCOPE_POINTS 48
#endif

// The channels, pools, tasks, interrupts and marks that it creates.
#ifndef IPCSCOPE_OBJECTS
#define IPCSCOPE_OBJECTS 24
#endif

// The bytes for a command from the host, which bound an injected message.
#ifndef IPCSCOPE_COMMAND_SIZE
#define IPCSCOPE_COMMAND_SIZE 128
#endif

// Define IPCSCOPE_SECTION as the name of a NOLOAD section, to have all that the probe reads there.
#ifdef IPCSCOPE_SECTION
#define IPCSCOPE_PLACED_ __attribute__((section(IPCSCOPE_SECTION)))
#else
#define IPCSCOPE_PLACED_
#endif

#ifdef __cplusplus
#define IPCSCOPE_CHECK_ static_assert
#define IPCSCOPE_EXTERN_ extern "C"
#else
#define IPCSCOPE_CHECK_ __extension__ _Static_assert
#define IPCSCOPE_EXTERN_ extern
#endif

#if IPCSCOPE_ENABLED

// The two instruction sets have different layouts, so a library for the other must not link.
#if __ARM_ARCH_ISA_THUMB == 1
#define IPCSCOPE_HOT_SIZE_ IPCSCOPE_THUMB1_HOT_SIZE_
#define IPCSCOPE_IMAGE_ IPCSCOPE_AGENT_for_thumb1
#else
#define IPCSCOPE_HOT_SIZE_ IPCSCOPE_THUMB2_HOT_SIZE_
#define IPCSCOPE_IMAGE_ IPCSCOPE_AGENT_for_thumb2
#endif

// Where each part of a core's memory starts.
#define IPCSCOPE_COMMANDS_AT_ (IPCSCOPE_STATE_SIZE_ + (IPCSCOPE_RING_SIZE))
#define IPCSCOPE_LEASE_AT_ (IPCSCOPE_COMMANDS_AT_ + (IPCSCOPE_COMMAND_SIZE))
#define IPCSCOPE_TRAP_AT_ (IPCSCOPE_LEASE_AT_ + 4)
#define IPCSCOPE_SNAPSHOT_AT_ (IPCSCOPE_TRAP_AT_ + IPCSCOPE_TRAP_SIZE_)
#define IPCSCOPE_STACK_AT_ (IPCSCOPE_SNAPSHOT_AT_ + IPCSCOPE_SNAPSHOT_SIZE_)
#define IPCSCOPE_SLOT_SIZE_ (IPCSCOPE_HOT_SIZE_ + IPCSCOPE_POINT_SIZE_ + IPCSCOPE_COLD_SIZE_)
#define IPCSCOPE_SLOTS_AT_ (IPCSCOPE_STACK_AT_ + IPCSCOPE_STACK_SIZE_ + IPCSCOPE_SLOT_SIZE_)
#define IPCSCOPE_OBJECTS_AT_ (IPCSCOPE_SLOTS_AT_ + (IPCSCOPE_POINTS)*IPCSCOPE_SLOT_SIZE_)
#define IPCSCOPE_CORE_SIZE_                                                                        \
    ((IPCSCOPE_OBJECTS_AT_ + (IPCSCOPE_OBJECTS)*IPCSCOPE_OBJECT_SIZE_ + 7) / 8 * 8)

// An RTT control block comes first, with a channel each way for each core.
#define IPCSCOPE_CORES_AT_(cores) (24 + 48 * (cores))

#define IPCSCOPE_CACHED_ ((IPCSCOPE_POINTS) + 4)
#define IPCSCOPE_DESK_                                                                             \
    (IPCSCOPE_DESK_SIZE_ + (IPCSCOPE_OBJECTS)*IPCSCOPE_ENTRY_SIZE_ +                               \
     IPCSCOPE_CACHED_ * IPCSCOPE_CACHED_SIZE_)

// clang-format off

// Defines the agent's memory, for the `cores` that run this image. Write it once, outside any
// function.
#define IPCSCOPE_AGENT(cores)                                                                      \
    IPCSCOPE_CHECK_((cores) >= 1 && (cores) <= 16, "an image has 1 to 16 cores");                  \
    IPCSCOPE_CHECK_((IPCSCOPE_RING_SIZE) >= 512 && (IPCSCOPE_RING_SIZE) <= 1 << 24 &&              \
                    ((IPCSCOPE_RING_SIZE) & ((IPCSCOPE_RING_SIZE) - 1)) == 0,                      \
                    "IPCSCOPE_RING_SIZE must be a power of two, from 512 to 16 MiB");              \
    IPCSCOPE_CHECK_((IPCSCOPE_POINTS) >= 1 && (IPCSCOPE_POINTS) <= 1024,                           \
                    "IPCSCOPE_POINTS must be from 1 to 1024");                                     \
    IPCSCOPE_CHECK_((IPCSCOPE_OBJECTS) >= 1 && (IPCSCOPE_OBJECTS) <= 1024,                         \
                    "IPCSCOPE_OBJECTS must be from 1 to 1024");                                    \
    IPCSCOPE_CHECK_((IPCSCOPE_COMMAND_SIZE) >= 32 && (IPCSCOPE_COMMAND_SIZE) <= 1 << 15 &&         \
                    (IPCSCOPE_COMMAND_SIZE) % 4 == 0,                                              \
                    "IPCSCOPE_COMMAND_SIZE must be a multiple of 4, from 32 to 32 KiB");           \
    IPCSCOPE_EXTERN_ uint64_t _IPCSCOPE_RTT[];                                                     \
    IPCSCOPE_EXTERN_ const uint32_t _IPCSCOPE_LAYOUT[];                                            \
    IPCSCOPE_EXTERN_ const ipcscope_image_t IPCSCOPE_IMAGE_;                                       \
    __attribute__((used)) IPCSCOPE_PLACED_                                                         \
    uint64_t _IPCSCOPE_RTT[(IPCSCOPE_CORES_AT_(cores) + (cores) * IPCSCOPE_CORE_SIZE_) / 8];       \
    __attribute__((used)) const uint32_t _IPCSCOPE_LAYOUT[] = {                                    \
        IPCSCOPE_WIRE_VERSION_,                                                                    \
        IPCSCOPE_CORES_AT_(cores), IPCSCOPE_CORE_SIZE_, (cores),                                   \
        IPCSCOPE_LEASE_AT_, IPCSCOPE_STATUS_AT_, IPCSCOPE_TRAP_AT_,                                \
        IPCSCOPE_SLOTS_AT_ + IPCSCOPE_HOT_SIZE_, IPCSCOPE_SLOT_SIZE_, (IPCSCOPE_POINTS),           \
        IPCSCOPE_OBJECTS_AT_, IPCSCOPE_OBJECT_SIZE_, (IPCSCOPE_OBJECTS),                           \
        IPCSCOPE_STATE_SIZE_, 1, (IPCSCOPE_RING_SIZE),                                             \
        IPCSCOPE_COMMANDS_AT_, 1, (IPCSCOPE_COMMAND_SIZE),                                         \
        IPCSCOPE_STACK_AT_, IPCSCOPE_SNAPSHOT_AT_, IPCSCOPE_POINT_SIZE_, IPCSCOPE_TIP_AT_};        \
    static uint32_t ipcscope_desks_[(cores) * IPCSCOPE_DESK_ / 4];                                 \
    static void ipcscope_landmark_(void) {}                                                        \
    __attribute__((used)) const ipcscope_image_t IPCSCOPE_IMAGE_ = {                               \
        _IPCSCOPE_RTT, _IPCSCOPE_LAYOUT, ipcscope_landmark_,                                       \
        ipcscope_desks_, IPCSCOPE_DESK_, (cores), (IPCSCOPE_OBJECTS), IPCSCOPE_CACHED_}

// clang-format on

#else

#define IPCSCOPE_AGENT(cores) IPCSCOPE_CHECK_((cores) >= 1, "an image has 1 to 16 cores")

#endif
#endif
