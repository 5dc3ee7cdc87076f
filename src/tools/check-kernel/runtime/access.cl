// Reporting, and the slow paths of an access.

// A pointer to the checker's own memory, and one to the program's. They have different alias classes.
global void *__shadow(ulong address) {
  return (global void *)address;
}

void *__data(ulong address) {
  return (void *)address;
}

global Object *__object(local Group *group, uint index) {
  return index < group->object_count ? group->objects + index : group->state->svm_objects + (index - group->object_count);
}

// Counts a violation, and keeps the details of the lowest work-item, so that reports do not depend on scheduling.
OUTLINED void __report(local Group *group, uint local_id, uint site, uint problem, ulong first, ulong second, ulong third) {
  global State *state = group->state;
  uint item = group->first_item + (local_id == COPY_ITEM ? 0 : local_id);
  global uint *slot = state->slots + site * KINDS_PER_SITE + (problem >> 8);
  uint number = atomic_load((global atomic_uint *)slot);
  if (number == 0 || item < state->violations[number - 1].item) {
    __lock(&state->lock);
    bool is_new = *slot == 0;
    number = is_new ? ++state->violation_count : *slot;
    global Violation *violation = state->violations + (number - 1);
    if (is_new) violation->count = 0;
    if (is_new || item < violation->item) {
      violation->site = site;
      violation->problem = problem;
      violation->item = item;
      violation->back_edges = group->back_edges && local_id != COPY_ITEM ? group->back_edges[local_id] : 0;
      violation->details[0] = first;
      violation->details[1] = second;
      violation->details[2] = third;
    }
    atomic_store((global atomic_uint *)slot, number);
    __unlock(&state->lock);
  }
  atom_inc(&state->violations[number - 1].count);
}

// Diagnoses an access that failed the inline test, and says whether to perform it. The upper half of `alignment` is
// the access's offset within the value that must be aligned.
OUTLINED int __check_access(local Group *group, uint local_id, uint site, uint index, ulong offset, ulong size, uint alignment, uint access) {
  global Object *object = __object(group, index);
  if (object->flags & UNCHECKED) return 1;
  if (size > object->size || offset > object->size - size) {
    __report(group, local_id, site, object->flags & IS_NULL ? THROUGH_NULL : OUTSIDE_OBJECT, index, offset, size);
    return 0;
  }
  if (object->flags & IS_FREED) __report(group, local_id, site, AFTER_FREE, index, offset, size);
  uint start = offset - (alignment >> 16);
  uint low_bits = (ushort)alignment - 1;
  if ((start & low_bits) && (((uint)object->address + start) & low_bits)) {
    __report(group, local_id, site, MISALIGNED, index, offset, size);
  }
  uint problem = 0;
  if ((access & IS_READ) && (object->flags & NO_READS)) problem = READS_WRITE_ONLY;
  if ((access & IS_WRITE) && (object->flags & NO_WRITES)) problem = WRITES_READ_ONLY;
  if (problem) __report(group, local_id, site, problem, index, offset, size);
  for (uint i = 0; i < object->mapped_count; i++) {
    global Mapped *mapped = object->mapped + i;
    if (offset >= mapped->end || offset + size <= mapped->start) continue;
    if (!(access & IS_WRITE) && !mapped->for_writing) continue;
    __report(group, local_id, site, access & IS_WRITE ? WRITES_MAPPED : READS_MAPPED, index, offset, size);
    break;
  }
  return 1;
}

// Finds by binary search the object of a global or constant pointer that has no known provenance.
OUTLINED uint __find_object(local Group *group, ulong address) {
  global Region *regions = group->state->regions;
  uint low = 0;
  uint high = group->state->region_count;
  while (low < high) {
    uint middle = (low + high) / 2;
    if (address < regions[middle].first) high = middle;
    else if (address > regions[middle].last) low = middle + 1;
    else return regions[middle].object;
  }
  low = 0;
  high = group->state->svm_count;
  while (low < high) {
    uint middle = (low + high) / 2;
    uint slot = group->state->svm_order[middle];
    global Object *object = group->state->svm_objects + slot;
    if (address < object->address - REGION_MARGIN) high = middle;
    else if (address >= object->address + object->size + REGION_MARGIN) low = middle + 1;
    else return group->object_count + slot;
  }
  return group->state->stray_object;
}

OUTLINED void __note_lost_pointer(local Group *group) {
  group->state->notices |= LOST_POINTER;
}

// The size is a multiple of 16.
OUTLINED void __zero(ulong address, ulong size) {
  for (ulong done = 0; done < size; done += 16) *(global ulong2 *)__shadow(address + done) = 0;
}

uint __origin_at(global Object *object, uint index, ulong address) {
  uint tag = object->tags ? *(global uint *)__shadow((address & ~3ul) + object->tags) : 0;
  return (tag & 0xffff) | index << ORIGIN_SHIFT;
}

// Copies definedness bits and tags along with the data. `used` points to a mask of the bytes that are not padding.
OUTLINED void __copy_shadows(local Group *group, uint local_id, uint site, uint to_index, ulong to, uint from_index, ulong from, uint size, ulong used) {
  global Object *target = __object(group, to_index);
  global Object *source = __object(group, from_index);
  bool is_global = target->tags == 0;
  bool is_wordwise = ((to | from | size) & 3) == 0;
  bool has_reported = false;
  if (target->tags && source->tags && size >= 4) {
    for (uint done = 0; done + 4 <= size; done += 4) {
      *(global uint *)__shadow(to + target->tags + done) = *(global uint *)__shadow(from + source->tags + done);
    }
  }
  if (!target->bits && !source->bits) return;
  for (uint done = 0; done < size; done += is_wordwise ? 4 : 1) {
    global void *from_bits = __shadow(from + source->bits + done);
    uint undefined = !source->bits ? 0 : is_wordwise ? ~*(global uint *)from_bits : (uchar)~*(global uchar *)from_bits;
    if (undefined) {
      uint origin = __origin_at(source, from_index, from + done);
      if (!is_global) {
        *(global uint *)__shadow(((to + done) & ~3ul) + target->tags) = origin & 0xffff ? origin & 0xffff : from_index;
      } else if (!has_reported && (!used || (undefined & *(global uint *)__shadow(used + done)))) {
        __report(group, local_id, site, UNDEFINED_STORE, to_index, to + done - target->address, origin);
        has_reported = true;
      }
    }
    if (!target->bits) continue;
    global void *to_bits = __shadow(to + target->bits + done);
    uint written = is_global ? ~0u : ~undefined;
    if (is_wordwise) *(global uint *)to_bits = written;
    else *(global uchar *)to_bits = written;
  }
}

// Follows a string that printf is given, up to its terminating zero or its first defect.
OUTLINED void __check_string(local Group *group, uint local_id, uint site, uint index, ulong address, ulong offset, uint precision) {
  global Object *object = __object(group, index);
  if (object->flags & UNCHECKED) return;
  for (uint done = 0; done < precision; done++) {
    if (offset + done >= object->size) {
      __report(group, local_id, site, OUTSIDE_OBJECT, index, offset + done, 1);
      return;
    }
    __track(group, local_id, site / 2 << SITE_SHIFT | PLAIN, index, address + done, offset + done, 1, 0);
    if (object->bits && *(global uchar *)__shadow(address + done + object->bits) != 0xff) {
      __report(group, local_id, site, UNDEFINED_STORE, UNCHECKED_OBJECT, 0, __origin_at(object, index, address + done));
      return;
    }
    if (*(char *)__data(address + done) == 0) return;
  }
}
