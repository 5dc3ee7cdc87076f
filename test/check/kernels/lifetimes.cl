// A private variable lives until the end of the block that declares it.

int *dangle(int value) {
  int inner = value;
  return &inner;
}

int read(int *from) { return *from; }

// run: kernel=stale out=int[5] n=1
kernel void stale(global int *out, int n) {
  int outer = 3, *held[2];
  int *chosen = &outer;
  out[0] = *dangle(n); // finding: use-after-free
  if (n) {
    int block[2] = {1, 2};
    chosen = held[n] = block;
    out[1] = read(chosen);
  }
  *chosen = 4; // finding: use-after-free
  out[2] = held[n][1]; // finding: use-after-free
}

typedef struct { int a, b; } Pair;
Pair swapped(Pair pair) { return (Pair){pair.b, pair.a}; }

// run: kernel=alive out=int[1] n=0
// expect: out == [15]
kernel void alive(global int *out, int n) {
  int outer = 3, *chosen = &outer;
  if (n) {
    int unused;
    chosen = &unused;
  }
  Pair pair = swapped(({ Pair made = {n, 7}; made; }));
  for (int i = 0, *p = &i; *p < 2; ++*p) outer += ({ int twice = 2 * i; twice; });
  *out = *chosen + pair.a + ({ Pair made = {3, n}; made; }).a;
}
