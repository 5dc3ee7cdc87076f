// `overloadable` functions are chosen by argument type, and may extend a built-in.
// run: out=int[9] x=2.5
// expect: out == [1, 1, 2, 3, 4, 5, 7, 2, 8]
#define OVERLOAD __attribute__((overloadable))
typedef struct {
  int n;
} box;

OVERLOAD int which(int x) { return 1; }
OVERLOAD int which(float x) { return 2; }
OVERLOAD int which(float4 x) { return 3; }
OVERLOAD int which(global int *p) { return 4; }
OVERLOAD int which(private int *p) { return 5; }
OVERLOAD box max(box a, box b) { return (box){max(a.n, b.n)}; }

kernel void overloads(global int *out, float x) {
  int n = 0;
  out[0] = which(n);
  out[1] = which((char)n);
  out[2] = which(x);
  out[3] = which((float4)x);
  out[4] = which(out);
  out[5] = which(&n);
  out[6] = max((box){3}, (box){7}).n;
  out[7] = min(2, 3);
  out[8] = sizeof(max(get_global_id(0), 1));
}
