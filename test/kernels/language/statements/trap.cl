// `__builtin_trap` fails the launch, if it is reached.
// cpu-only: a GPU cannot be used again after a trap.
// run: out=int[1] n=0
// expect: out == [1]
// run: out=int[1] n=1
// expect: fails
kernel void trap(global int *out, int n) {
  if (n) __builtin_trap();
  out[0] = 1;
}
