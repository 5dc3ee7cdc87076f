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

int *swap_in(int *earlier, int value, global int *out) {
  int mine = value;
  if (earlier) *out = *earlier; // finding: use-after-free
  return &mine;
}

typedef struct Node { struct Node *next; int value; } Node;

// run: kernel=again out=int[3] n=3
kernel void again(global int *out, int n) {
  int *previous;
  for (int i = 0; i < n; i++) {
    int current = i;
    if (i > 0) out[0] = *previous; // finding: use-after-free
    previous = &current;
  }
  Node *heads[2] = {0};
  for (int i = 0; i < n; i++) {
    Node node = {heads[n & 1], i};
    heads[n & 1] = &node;
    out[1] = heads[n & 1]->value;
    if (node.next) out[1] = node.next->value; // finding: use-after-free
  }
  swap_in(swap_in(0, 1, out), 2, out + 2);
}

// A pointer that is made in each iteration is good in it, however many there are. A goto does not end a lifetime.
// run: kernel=renewed out=int[2] n=600
// expect: out == [1800, 2]
kernel void renewed(global int *out, int n) {
  int sum = 0, *held[2];
  for (int i = 0; i < n; i++) {
    int pair[2] = {1, 2};
    held[i & 1] = pair;
    for (int *p = held[i & 1]; p < pair + 2; p++) sum += *p;
  }
  out[0] = sum;
  int *kept = 0, turn = 0;
repeat:;
  int value = ++turn;
  if (kept) out[1] = *kept;
  kept = &value;
  if (turn < 2) goto repeat;
}
