// Once the buffer is full, printf gives -1 and writes nothing.
// run: last=int[1]
// expect: last == [-1]
// expect: output == ""
kernel void flood(global int *last) {
  for (int i = 0; i < 1 << 24 && *last == 0; i++) *last = printf("", (long16)0, (long16)0, (long16)0, (long16)0);
}
