// A gang's lowest and highest lanes settle a comparison only if the lanes between them do not wrap.
// run: global=64 local=64 out=int[64] from=2147483640
// expect: out == ((i >= 8 ? 1 : 0) + (i == 10 ? 0 : 2) + (i < 3 ? 4 : 0))
kernel void wraps(global int *out, uint from) {
  int i = get_global_id(0);
  if ((int)(from + i) < 0) atomic_add(out + i, 1);
  if (from + i != 0x80000002u) atomic_add(out + i, 2);
  if ((uint)(i - 3) > 1000u) atomic_add(out + i, 4);
}
