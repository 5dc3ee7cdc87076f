// Ranges of any length, a default in the middle, and `continue` from inside a switch.
// run: global=8 out=int[8] values=long[]{-5, 0, 3, 4, 100, 5000000000, 5000000001, 99}
// expect: out == [1, 2, 2, 7, 4, 4, 7, 7]
kernel void ranges(global int *out, global long *values) {
  int id = get_global_id(0), result = 0;
  for (int once = 0; once < 1; once++) {
    switch (values[id]) {
      case -1000 ... -1:
        result = 1;
        continue;
      case 0 ... 3:
        result = 1;
        break;
      default:
        result = 3;
      case 100 ... 5000000000:
        result += 3;
    }
    result++;
  }
  out[id] = result;
}
