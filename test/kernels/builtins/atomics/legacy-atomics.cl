// min and max follow the sign of the type, and atom_* takes 64 bits.
// run: global=64 local=16 s=int[]{0, 0, 0, 0, 0} u=uint[]{100, 0, 0xffffffff, 0, 0} wide=long[2] f=float[]{1.5, 0}
// expect: s == [64, -64, -32, 31, 64]
// expect: u == [0, 0xffffffff, 0xffffff00, 0xff, 0]
// expect: wide == [0x4000000000, -63]
// expect: f == [2.5, 1.5]
kernel void atomics(global int *s, global uint *u, global long *wide, global float *f) {
  int id = get_global_id(0);
  atomic_inc(&s[0]);
  atomic_dec(&s[1]);
  atomic_min(&s[2], id - 32);
  atomic_max(&s[3], id - 32);
  for (int seen = 0, found; (found = atomic_cmpxchg(&s[4], seen, seen + 1)) != seen;) seen = found;
  atomic_min(&u[0], id - 32);
  atomic_max(&u[1], id - 32);
  atomic_and(&u[2], ~(1 << id % 8));
  atomic_or(&u[3], 1 << id % 8);
  atomic_xor(&u[4], 1 << id % 8);
  atom_add(&wide[0], 1l << 32);
  atom_min(&wide[1], -id);
  if (id == 0) f[1] = atomic_xchg(&f[0], 2.5f);
}
