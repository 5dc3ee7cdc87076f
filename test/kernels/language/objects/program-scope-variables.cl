// Program-scope and static variables start with their initialisers, pointers too, and outlive a launch.
// options: -cl-std=CL3.0
// run: out=int[5]
// expect: out == [30, 101, 1, 111, 7]
// run: out=int[5]
// expect: out == [31, 102, 2, 111, 8]
extern int numbers[];
struct node {
  global struct node *next;
  global int *value;
};
struct node ring = {&ring, &numbers[1] + 1};
int numbers[] = {10, 20, 30};
int zero;
constant char *constant words[] = {"one", "two"};
atomic_int tickets = ATOMIC_VAR_INIT(7);

int counter(void) {
  static int count = 100;
  return ++count;
}

kernel void variables(global int *out) {
  out[0] = (*ring.next->next->value)++;
  out[1] = counter();
  out[2] = ++zero;
  out[3] = words[1][2];
  out[4] = atomic_fetch_add(&tickets, 1);
}
