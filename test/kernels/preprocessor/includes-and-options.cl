// Included files, -D values and macros all reach the kernel.
// options: -D LAST=(3 + 4) -D "ELEMENT=unsigned int"
// run: global=4 out=uint[4]
// expect: out == [2, 3, 5, 7]
#include "shapes.h"
#include "../preprocessor/shapes.h"

kernel void copy_table(global ELEMENT *out) { out[get_global_id(0)] = primes_table[get_global_id(0)]; }
