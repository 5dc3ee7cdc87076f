// An access belongs to the object that its pointer came from, however the pointer travelled.
// options: -cl-std=CL3.0
typedef struct { global int *data; int count; } View;
typedef struct { int head; int rows[2][3]; int tail; } Table;

// run: kernel=skipped global=4 in=int[]{5, 6, 7} out=int[3]
// expect: out == [6, 7, 0]
kernel void skipped(global const int *in, global int *out) {
  int i = get_global_id(0);
  int next = in[i + 1]; // finding: out-of-bounds
  out[i] = next; // finding: out-of-bounds
}

// run: kernel=far a=int[4] b=int[4] step=0x40000000
kernel void far(global int *a, global int *b, long step) {
  a[step] = 1; // finding: out-of-bounds
  b[-1] = 2; // finding: out-of-bounds
  a[b - a] = 3; // finding: out-of-bounds
}

// run: kernel=travelled global=2 a=int[4] b=int[2]
kernel void travelled(global int *a, global int *b) {
  int i = get_global_id(0);
  View views[2] = {{a - 100, 4}, {b, 2}};
  View copy = views[i];
  if (i == 0) copy.data[103] = 1;
  else copy.data[2] = 1; // finding: out-of-bounds
  global int *either = i ? a : b;
  either[2] = 2; // finding: out-of-bounds
  if (i) *(global int *)(((ulong)b + 15) & ~7ul) = 3; // finding: out-of-bounds
}

int third(const int *values) {
  return values[2]; // finding: out-of-bounds
}

// run: kernel=spaces out=int[3] scratch=int[2]
kernel void spaces(global int *out, local int *scratch) {
  int pair[2] = {1, 2};
  out[0] = third(pair) + third(scratch) + third(out);
  int single = 0;
  (&single)[1] = 4; // finding: out-of-bounds
  out[1] = single;
}

// run: kernel=subscripts t=int[8] n=3
kernel void subscripts(global Table *t, int n) {
  t->rows[0][n] = 1; // finding: out-of-bounds
  t->rows[n - 4][2] = 1; // finding: out-of-bounds
  global int *end = &t->rows[1][n];
  end[-1] = 2;
  global int *flat = &t->rows[0][0];
  flat[n + 2] = 3;
}

// run: kernel=punned out=int[1] n=1
// expect: out == [9]
kernel void punned(global int *out, int n) {
  int values[2];
  ulong addresses[2] = {0, (ulong)values};
  ((int *)addresses[n])[1] = 9;
  *out = values[1];
  ((int *)addresses[n])[2] = 9; // finding: out-of-bounds
}

constant char *constant words[] = {"one", "three"};

// run: kernel=literals out=int[2] n=0
// expect: out == [101, 0]
kernel void literals(global int *out, int n) {
  out[0] = words[n + 1][4];
  out[1] = words[n][4]; // finding: out-of-bounds
}

typedef struct __attribute__((packed)) { char tag; float4 values; } Packed;

// A part is misaligned if the vector or record that it is reached through is.
// run: kernel=parts floats=float[16]
kernel void parts(global float *floats) {
  ((global float4 *)(floats + 4))->y = 1;
  ((global float4 *)(floats + 1))->x = 1; // finding: misaligned
  ((global float4 *)(floats + 3))->y = 1; // finding: misaligned
  ((global Packed *)floats)->values.y = 1;
  ((global View *)(floats + 1))->count = 1; // finding: misaligned
}
