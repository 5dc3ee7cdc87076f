// Pointer arithmetic goes by elements, in any dimension.
// run: out=long[9] data=int[12](i * 10) n=2
// expect: out == [50, 30, -3, 90, 4, 1, 1, 20, 110]
int last(global int row[4]) { return row[3]; }

kernel void pointers(global long *out, global int *data, uint n) {
  global int *p = data + 7;
  out[0] = *(p - n);
  p -= 3;
  out[1] = p[-1];
  out[2] = &data[1] - p;
  global int(*rows)[4] = (global int(*)[4])data;
  out[3] = rows[n][1];
  out[4] = *(rows + 1) - *rows;
  out[5] = p > data && p != NULL;
  global int *none = 0;
  out[6] = !none;
  out[7] = n[data];
  out[8] = last(rows[n]);
}
