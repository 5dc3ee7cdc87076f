// `&&`, `||` and `?:` evaluate only what they need, and a place is worked out once.
// run: global=2 out=int[12]
// expect: out == [0, 1, 9, 1110, 1, 6, 1, 1, 1, 1101, 1, 6]
int note(int *log, int amount, int result) {
  *log += amount;
  return result;
}

kernel void order(global int *out) {
  int id = get_global_id(0), log = 0;
  global int *o = out + 6 * id;
  o[0] = id && note(&log, 1, 5);
  o[1] = id || note(&log, 10, 5);
  o[2] = note(&log, 100, id) ?: 9;
  id > 5 ? (void)0 : (void)note(&log, 1000, 0);
  o[3] = log;
  int index = 0, cells[2] = {1, 0};
  cells[index++] += 5;
  o[4] = index;
  o[5] = cells[0];
}
