// A binary search for each key.
kernel void search(global const uint *sorted, global const uint *keys, global int *places, int count) {
  uint key = keys[get_global_id(0)];
  int low = 0, high = count;
  while (low < high) {
    int middle = (low + high) / 2;
    if (sorted[middle] < key) low = middle + 1;
    else high = middle;
  }
  places[get_global_id(0)] = low;
}
