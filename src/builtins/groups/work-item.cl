// The work-item functions that follow from the others. A sub-group is a run of work-items by
// linear local id, so only the last of a work-group can be short.

size_t __get_global_linear_id(void) {
  size_t x = get_global_id(0) - get_global_offset(0);
  size_t y = get_global_id(1) - get_global_offset(1);
  size_t z = get_global_id(2) - get_global_offset(2);
  return (z * get_global_size(1) + y) * get_global_size(0) + x;
}

size_t __get_local_linear_id(void) {
  return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}

uint __work_group_size(void) {
  return get_local_size(0) * get_local_size(1) * get_local_size(2);
}

uint __get_sub_group_id(void) {
  return (uint)get_local_linear_id() / get_max_sub_group_size();
}

uint __get_sub_group_local_id(void) {
  return (uint)get_local_linear_id() % get_max_sub_group_size();
}

uint __get_sub_group_size(void) {
  uint full = get_max_sub_group_size();
  uint size = __work_group_size();
  // Once the local size is known, the usual case folds to a constant.
  return size % full == 0 ? full : min(full, size - get_sub_group_id() * full);
}

uint __sub_groups_in(uint work_items) {
  return (work_items + get_max_sub_group_size() - 1) / get_max_sub_group_size();
}

uint __get_num_sub_groups(void) {
  return __sub_groups_in(__work_group_size());
}

uint __get_enqueued_num_sub_groups(void) {
  return __sub_groups_in(get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2));
}
