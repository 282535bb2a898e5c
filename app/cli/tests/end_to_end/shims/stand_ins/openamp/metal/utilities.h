// A stand-in for libmetal's header.
#define metal_container_of(pointer, Type, field)                                                   \
    ((Type *)((uintptr_t)(pointer)-offsetof(Type, field)))
