// Case labels may sit inside a loop in the switch.
// run: global=12 out=int[12]
// expect: out == (i + 1)
kernel void duff(global int *out) {
  int count = get_global_id(0) + 1, done = 0;
  int rounds = (count + 3) / 4;
  switch (count % 4) {
    case 0:
      do {
        done++;
        case 3:
          done++;
        case 2:
          done++;
        case 1:
          done++;
      } while (--rounds > 0);
  }
  out[get_global_id(0)] = done;
}
