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

// Each step doubles the run that a work-item has combined. It looks only at lower ids, so a short
// sub-group needs no special care.
T __sub_group_scan_inclusive(T x) {
  #pragma unroll
  for (uint distance = 1; distance < __CLEAT_SUB_GROUP_SIZE__; distance *= 2) {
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

// Drops the bits that stand for no work-item.
uint __within_sub_group(uint bits) {
  return bits & (0xffffffffu >> (32 - __CLEAT_SUB_GROUP_SIZE__));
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
