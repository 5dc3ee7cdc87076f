// A kernel is also a function, even one that takes a struct.
// run: kernel=outer out=int[2] p=int[]{3, 4}
// expect: out == [8, 3]
// run: kernel=inner out=int[1] p=int[]{3, 4}
// expect: out == [8]
typedef struct {
  int a, b;
} pair;

kernel void inner(global int *out, pair p) { *out = ++p.a + p.b; }

kernel void outer(global int *out, pair p) {
  inner(out, p);
  out[1] = p.a;
}
