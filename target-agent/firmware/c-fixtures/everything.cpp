// The same program, as C++.
#include "everything.c"
