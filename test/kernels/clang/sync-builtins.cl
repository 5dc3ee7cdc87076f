// GCC's atomic built-ins act on plain integers of every size.
// run: kernel=contended global=256 words=int[2] wide=long[1] bytes=uchar[4]{1, 2, 3, 4} shorts=short[2]
// expect: words == [256, 255]
// expect: wide == [-1099511627776]
// expect: bytes == [65, 66, 67, 68]
// expect: shorts == [0, 32640]
kernel void contended(global int *words, global long *wide, global uchar *bytes, volatile global short *shorts) {
  int id = get_global_id(0);
  __sync_fetch_and_add(words, 1);
  __sync_fetch_and_max(words + 1, id);
  __atomic_sub_fetch(wide, 1l << 32, __ATOMIC_RELAXED);
  __sync_add_and_fetch(bytes + id % 4, 1);
  __atomic_fetch_add(shorts + 1, id, __ATOMIC_SEQ_CST);
}

#define RESULTS(p, expected) \
  __sync_fetch_and_or(p, 6), __sync_xor_and_fetch(p, 3), __sync_nand_and_fetch(p, 12), \
  __sync_val_compare_and_swap(p, 0, 9), __sync_bool_compare_and_swap(p, -5, 9), __sync_lock_test_and_set(p, 20), \
  __atomic_compare_exchange_n(p, &expected, 1, 0, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED), expected, \
  __atomic_min_fetch(p, -2, 0), (__sync_lock_release(p), __atomic_load_n(p, __ATOMIC_ACQUIRE))

// run: kernel=results out=int[20] word=int[1]{1} bytes=char[4]{0, 1, 0, 0}
// expect: out == ([1, 4, -5, -5, 1, 9, 0, 20, -2, 0][i % 10])
kernel void results(global int *out, global int *word, global char *bytes) {
  int expected = 0;
  char small = 0;
  int all[] = {RESULTS(word, expected), RESULTS(bytes + 1, small)};
  __sync_synchronize();
  for (int i = 0; i < 20; i++) out[i] = all[i];
}
