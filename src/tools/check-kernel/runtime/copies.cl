// Asynchronous copies. All work-items of the group arrive at the copy, and the first to resume performs it. It
// stays on the group's list of pending copies until it is waited for, and accesses are checked against that list.

bool __touches(local Copy *copy, ulong start, ulong step, ulong address, uint size) {
  long distance = address - start;
  if (distance + size <= 0 || distance >= (long)(step * (copy->count - 1) + copy->element_bytes)) return false;
  if (distance <= 0 || step == 0) return true;
  ulong phase = distance % step;
  return phase < copy->element_bytes || phase + size > step;
}

OUTLINED void __check_copies(local Group *group, uint local_id, uint what, uint index, ulong address, ulong offset, uint size) {
  for (uint i = 0; i < group->copy_count; i++) {
    local Copy *copy = group->copies + i;
    if (copy->count == 0) continue;
    if (__touches(copy, copy->to, copy->to_step, address, size) || ((what & WRITES) && __touches(copy, copy->from, copy->from_step, address, size))) {
      __report(group, local_id, 2 * (what >> SITE_SHIFT), CONFLICTS_WITH_COPY, index, offset, copy->site);
      return;
    }
  }
}

// The copy stops at the first element that is out of bounds. Sites come in pairs: for the read, then the write.
OUTLINED void __start_copy(local Group *group, uint site, ulong event, ulong count, uint bytes, ulong used, uint used_period, uint to_index, ulong to, ulong to_offset, ulong to_step, uint from_index, ulong from, ulong from_offset, ulong from_step) {
  ulong done = 0;
  for (; done < count; done++) {
    ulong target = to + done * to_step;
    ulong source = from + done * from_step;
    if (!__check_access(group, COPY_ITEM, site, from_index, from_offset, bytes, bytes, IS_READ)) break;
    if (!__check_access(group, COPY_ITEM, site + 2, to_index, to_offset, bytes, bytes, IS_WRITE)) break;
    __track(group, COPY_ITEM, site / 2 << SITE_SHIFT | PLAIN, from_index, source, from_offset, bytes, 0);
    __track(group, COPY_ITEM, (site / 2 + 1) << SITE_SHIFT | KIND, to_index, target, to_offset, bytes, source);
    __copy_shadows(group, COPY_ITEM, site + 2, to_index, target, from_index, source, bytes, used + from_offset % used_period);
    for (uint i = 0; i < bytes; i++) *(uchar *)__data(target + i) = *(uchar *)__data(source + i);
    to_offset += to_step;
    from_offset += from_step;
  }
  if (group->copy_count == MAX_COPIES) {
    group->lost_copies = 1;
    group->state->notices |= OUT_OF_COPIES;
    return;
  }
  group->copies[group->copy_count++] = (Copy){event, site, bytes, done, to, to_step, from, from_step};
}

OUTLINED ulong __hash_events(ulong events, uint count) {
  ulong hash = count;
  for (uint i = 0; i < count; i++) hash = hash * 0x9e3779b97f4a7c15ul + ((ulong *)__data(events))[i];
  return hash;
}

OUTLINED void __finish_copies(local Group *group, uint local_id, uint site, ulong events, uint count) {
  ulong *list = __data(events);
  for (uint i = 0; i < count; i++) {
    bool is_known = list[i] == 0 || group->lost_copies;
    for (uint earlier = 0; earlier < i; earlier++) is_known |= list[earlier] == list[i];
    uint kept = 0;
    for (uint each = 0; each < group->copy_count; each++) {
      if (group->copies[each].event != list[i]) group->copies[kept++] = group->copies[each];
    }
    if (kept == group->copy_count && !is_known) __report(group, local_id, site, UNKNOWN_EVENT, i, 0, 0);
    group->copy_count = kept;
  }
}
