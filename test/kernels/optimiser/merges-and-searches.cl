// Loops whose data-dependent branches if-conversion turns into selects. Each work-item merges two sorted runs of n.
// run: kernel=merge_with_values global=5 n=6 keys=int[60](i % 12 < 6 ? 2 * (i % 6) : 2 * (i % 6) + 1)
//   values=int[60](i) out=int[60](-1) moved=int[60](-1)
// expect: out == (i % 12 < 11 ? i % 12 : -1)
// expect: moved == (i % 12 < 11 ? i - i % 12 + (i % 2) * 6 + (i % 12 >> 1) : -1)
// run: kernel=merge_to_the_end global=5 n=6 keys=int[60](i % 12 < 6 ? [0, 1, 4, 9, 10, 11][i % 6] : [2, 3, 5, 6, 7, 8][i % 6])
//   out=int[60](-1)
// expect: out == (i % 12)
// run: kernel=search global=41 n=20 keys=int[20](2 * i + 1) out=int[41]
// expect: out == (i % 2 ? (i - 1) / 2 : -1)
kernel void merge_with_values(global int *keys, global int *values, global int *out, global int *moved, int n) {
  int i = get_global_id(0) * 2 * n, middle = i + n, end = middle + n, j = middle, k = i;
  while (i < middle && j < end) {
    int left = keys[i], right = keys[j];
    if (left <= right) {
      out[k] = left;
      moved[k++] = values[i++];
    } else {
      out[k] = right;
      moved[k++] = values[j++];
    }
  }
}

kernel void merge_to_the_end(global int *keys, global int *out, int n) {
  int i = get_global_id(0) * 2 * n, middle = i + n, end = middle + n, j = middle;
  for (int k = i; k < end; k++) {
    if (i < middle && (j >= end || keys[i] <= keys[j])) out[k] = keys[i++];
    else out[k] = keys[j++];
  }
}

kernel void search(global int *keys, global int *out, int n) {
  int wanted = get_global_id(0), low = 0, high = n - 1, found = -1;
  while (low <= high) {
    int middle = (low + high) / 2;
    if (keys[middle] < wanted) low = middle + 1;
    else if (keys[middle] > wanted) high = middle - 1;
    else {
      found = middle;
      break;
    }
  }
  out[wanted] = found;
}
