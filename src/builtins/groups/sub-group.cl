// The sub-group functions, over a shuffle and a ballot. No sub-group has more than 32 work-items,
// so a ballot's first word holds it all.

T __sub_group_shuffle_xor(T value, uint mask) {
  return sub_group_shuffle(value, get_sub_group_local_id() ^ mask);
}

T __sub_group_shuffle_up(T value, uint delta) {
  return sub_group_shuffle(value, get_sub_group_local_id() - delta);
}

T __sub_group_shuffle_down(T value, uint delta) {
  return sub_group_shuffle(value, get_sub_group_local_id() + delta);
}

// A shuffle takes its index modulo the sub-group's size.
T __sub_group_rotate(T value, int delta) {
  return sub_group_shuffle(value, get_sub_group_local_id() + delta);
}

T __sub_group_clustered_rotate(T value, int delta, uint cluster_size) {
  uint id = get_sub_group_local_id();
  return sub_group_shuffle(value, (id & -cluster_size) | ((id + delta) & (cluster_size - 1)));
}

T __combine_add(T a, T b) {
  return a + b;
}

T __combine_mul(T a, T b) {
  return a * b;
}

T __combine_and(T a, T b) {
  return a & b;
}

T __combine_or(T a, T b) {
  return a | b;
}

T __combine_xor(T a, T b) {
  return a ^ b;
}

// Combines, in order of id, the values of the work-items that take part and have a bit in `mask`. Any
// of them may be missing, which a tree of shuffles could not bridge, so each one's value is fetched.
T __combine_masked(T x, uint mask) {
  uint members = __ballot(true) & mask;
  T total = IDENTITY;
  #pragma unroll
  for (uint id = 0; id < get_max_sub_group_size(); id++) {
    T next = sub_group_shuffle(x, id);
    // Starting from the first value rather than the identity keeps a -0 or a NaN.
    T combined = id == ctz(members) ? next : COMBINE(total, next);
    total = members >> id & 1 ? combined : total;
  }
  return total;
}

T __sub_group_non_uniform_reduce(T x) {
  return __combine_masked(x, ~0u);
}

T __sub_group_non_uniform_scan_inclusive(T x) {
  return __combine_masked(x, get_sub_group_le_mask().x);
}

T __sub_group_non_uniform_scan_exclusive(T x) {
  return __combine_masked(x, get_sub_group_lt_mask().x);
}

T __sub_group_clustered_reduce(T x, uint cluster_size) {
  return __combine_masked(x, ~0u >> (32 - cluster_size) << (get_sub_group_local_id() & -cluster_size));
}

// Hillis and Steele's scan: each step doubles the run that a work-item has combined. It looks only at lower ids, so a short
// sub-group needs no special care.
T __sub_group_scan_inclusive(T x) {
  #pragma unroll
  for (uint distance = 1; distance < get_max_sub_group_size(); distance *= 2) {
    T combined = COMBINE(sub_group_shuffle_up(x, distance), x);
    x = get_sub_group_local_id() >= distance ? combined : x;
  }
  return x;
}

T __sub_group_scan_exclusive(T x) {
  T before = sub_group_shuffle_up(__sub_group_scan_inclusive(x), 1);
  return get_sub_group_local_id() == 0 ? IDENTITY : before;
}

T __sub_group_reduce(T x) {
  return sub_group_shuffle(__sub_group_scan_inclusive(x), get_sub_group_size() - 1);
}

int __sub_group_all(int predicate) {
  return __ballot(predicate == 0) == 0;
}

int __sub_group_any(int predicate) {
  return __ballot(predicate != 0) != 0;
}

int __sub_group_elect(void) {
  return ctz(__ballot(true)) == get_sub_group_local_id();
}

T __sub_group_broadcast_first(T value) {
  return sub_group_shuffle(value, ctz(__ballot(true)));
}

int __sub_group_non_uniform_all_equal(T value) {
  return sub_group_non_uniform_all(value == sub_group_broadcast_first(value));
}

uint4 __as_ballot(uint bits) {
  return (uint4)(bits, 0u, 0u, 0u);
}

// Clears the bits at and above the sub-group size.
uint __within_sub_group(uint bits) {
  return bits & (0xffffffffu >> (32 - get_max_sub_group_size()));
}

uint4 __sub_group_ballot(int predicate) {
  return __as_ballot(__ballot(predicate != 0));
}

int __sub_group_ballot_bit_extract(uint4 ballot, uint index) {
  return (ballot.x >> index) & 1;
}

int __sub_group_inverse_ballot(uint4 ballot) {
  return sub_group_ballot_bit_extract(ballot, get_sub_group_local_id());
}

uint __sub_group_ballot_bit_count(uint4 ballot) {
  return popcount(__within_sub_group(ballot.x));
}

uint __sub_group_ballot_inclusive_scan(uint4 ballot) {
  return popcount(ballot.x & get_sub_group_le_mask().x);
}

uint __sub_group_ballot_exclusive_scan(uint4 ballot) {
  return popcount(ballot.x & get_sub_group_lt_mask().x);
}

uint __sub_group_ballot_find_lsb(uint4 ballot) {
  return ctz(__within_sub_group(ballot.x));
}

uint __sub_group_ballot_find_msb(uint4 ballot) {
  return 31 - clz(__within_sub_group(ballot.x));
}

uint4 __get_sub_group_eq_mask(void) {
  return __as_ballot(1u << get_sub_group_local_id());
}

uint4 __get_sub_group_lt_mask(void) {
  return __as_ballot((1u << get_sub_group_local_id()) - 1);
}

uint4 __get_sub_group_le_mask(void) {
  return __as_ballot((2u << get_sub_group_local_id()) - 1);
}

uint4 __get_sub_group_ge_mask(void) {
  return __as_ballot(__within_sub_group(~get_sub_group_lt_mask().x));
}

uint4 __get_sub_group_gt_mask(void) {
  return __as_ballot(__within_sub_group(~get_sub_group_le_mask().x));
}
