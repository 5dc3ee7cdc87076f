// An unqualified pointer takes any space but constant, and can be asked which (OpenCL C §6.7.5).
// options: -cl-std=CL2.0
// run: global=2 local=2 out=int[8]
// expect: out == [11, 22, 43, 0, 11, 22, 43, 0]
void mark(int *p, int value) { *p = value + (to_global(p) ? 10 : to_local(p) ? 20 : to_private(p) ? 40 : 0); }

kernel void spaces(global int *out) {
  local int shared[2];
  int own;
  int id = get_local_id(0);
  int *pointers[] = {out + 4 * id, &shared[id], &own};
  for (int i = 0; i < 3; i++) mark(pointers[i], i + 1);
  out[4 * id + 1] = *(local int *)pointers[1];
  out[4 * id + 2] = *to_private(pointers[2]);
  int *none = (local int *)0;
  out[4 * id + 3] = none != NULL;
}
