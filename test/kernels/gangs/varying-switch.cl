// Each case runs under its own mask, and lanes that fall through join the next.
// run: global=48 local=24 out=int[48]
// expect: out == ([111, 110, 7, -1, 100, 9][i % 6])
// expect: vectorised
kernel void pick(global int *out) {
  int i = get_global_id(0), value = 0;
  out[i] = -1;
  switch (i % 6) {
    case 0: value += 1;
    case 1: value += 10;
    case 4: value += 100; break;
    case 2: value = 7; break;
    case 3: return;
    default: value = 9;
  }
  out[i] = value;
}
