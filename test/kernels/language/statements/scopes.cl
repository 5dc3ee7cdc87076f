// Inner names hide outer ones, typedefs, predeclared types and built-ins among them.
// run: out=int[5]
// expect: out == [2, 1, 8, 42, 3]
typedef int number;
typedef unsigned int uint;
struct tag {
  char c;
};

int step(int x) { return x + 1; }

kernel void scopes(global int *out) {
  number x = 1;
  {
    number number = 2, x = number;
    out[0] = x;
  }
  out[1] = x;
  struct tag {
    long l;
  };
  out[2] = sizeof(struct tag);
  out[3] = step(41);
  uint length = 6, half = length / 2;
  out[4] = half;
}
