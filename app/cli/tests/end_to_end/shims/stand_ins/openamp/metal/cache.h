// A stand-in for libmetal's header. The emulated board has no cache.
