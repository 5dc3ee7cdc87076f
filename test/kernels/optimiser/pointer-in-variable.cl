// A pointer loaded from a private variable leads elsewhere, not back into that variable.
// run: global=1 in=long[]{5} out=long[1]
// expect: out == [6]
kernel void follow(global const long *in, global long *out) { *out = *in + 1; }
