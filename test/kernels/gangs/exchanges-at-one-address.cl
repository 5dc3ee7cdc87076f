// run: global=200 local=100 out=int[3]
// expect: out == [200, 1, 199]

// Lanes that aim a compare-and-swap at one address each see the value that the lanes before them left.
kernel void exchanges_at_one_address(global int *out) {
  for (int seen = 0, found; (found = atomic_cmpxchg(out, seen, seen + 1)) != seen;) seen = found;
  if (atomic_cmpxchg(out + 1, 0, 1) != 0) atomic_inc(out + 2);
}
