// A stand-in for libmetal's header. The emulated board has no cache.
#define metal_cache_invalidate(address, size) ((void)0)
