// The debugger's scheduler. It runs as a single work-item, and resumes the kernel's work-items as coroutines, one
// line at a time and in a fixed order. The same requests therefore always give the same execution, which is
// what lets the engine go backwards by replaying. layout.ts describes the records.

// compile/link-scheduler.ts replaces calls of these two. The first gives the site where the work-item suspends next.
uint __resume(global Frame *frame, uint site);

uint __test_condition(global Frame *frame, uint condition);

global Frame *__frame_of(global Control *control, global Group *group, uint item) {
  return (global Frame *)((global uchar *)group + control->frames_offset + item * control->frame_bytes);
}

void __open_group(global Control *control, global Group *group) {
  global Ids *ids = &group->ids;
  *ids = control->ids;
  ulong rest = group->number;
  for (uint axis = 0; axis < 3; axis++) {
    ids->groupId[axis] = rest % ids->groupCount[axis];
    rest /= ids->groupCount[axis];
    ulong start = ids->groupId[axis] * ids->enqueuedLocalSize[axis];
    ids->globalId[axis] = ids->globalOffset[axis] + start;
    ids->localSize[axis] = min(ids->enqueuedLocalSize[axis], ids->globalSize[axis] - start);
  }
  group->size = ids->localSize[0] * ids->localSize[1] * ids->localSize[2];
  group->is_open = true;
  ulong *end = (ulong *)__frame_of(control, group, group->size);
  group->frames_offset = control->frames_offset;
  group->end_offset = (ulong)end - (ulong)group;
  for (ulong *word = (ulong *)(group + 1); word < end; word++) *word = 0;
  uint width = ids->localSize[0];
  uint height = ids->localSize[1];
  for (uint item = 0; item < group->size; item++) {
    global Frame *frame = __frame_of(control, group, item);
    frame->group = group;
    frame->local_id[0] = item % width;
    frame->local_id[1] = item / width % height;
    frame->local_id[2] = item / width / height;
  }
}

// Releases the work-items of one sub-group that wait at the earliest site, and gives them each other's operands.
bool __release_sub_group(global Control *control, global Group *group, uint first) {
  uint count = min((uint)__CLEAT_SUB_GROUP_SIZE__, group->size - first);
  uint earliest = ~0u;
  for (uint lane = 0; lane < count; lane++) {
    global Frame *frame = __frame_of(control, group, first + lane);
    if (frame->state == EXCHANGING) earliest = min(earliest, frame->site);
  }
  if (earliest == ~0u) return false;
  for (uint lane = 0; lane < count; lane++) {
    global Frame *frame = __frame_of(control, group, first + lane);
    if (frame->site != earliest) continue;
    frame->state = READY;
    uint *received = (uint *)((global uchar *)frame + control->received_offset);
    for (uint from = 0; from < __CLEAT_SUB_GROUP_SIZE__; from++) {
      global Frame *other = __frame_of(control, group, first + from);
      received[from] = from < count && other->site == earliest ? other->posted : 0;
    }
  }
  return true;
}

// Called when no work-item is ready. Gives false if all have finished.
bool __release(global Control *control, global Group *group) {
  bool has_released = false;
  for (uint first = 0; control->received_offset && first < group->size; first += __CLEAT_SUB_GROUP_SIZE__) {
    has_released |= __release_sub_group(control, group, first);
  }
  if (has_released) return true;
  for (uint item = 0; item < group->size; item++) {
    global Frame *frame = __frame_of(control, group, item);
    if (frame->state != WAITING) continue;
    frame->state = READY;
    has_released = true;
  }
  return has_released;
}

// A search accepts the change, so that it sees the next one. Otherwise the engine needs the old bytes.
bool __has_changed(global Watch *watch, global Group *group, bool accepts) {
  bool is_global = watch->group == ~0ul;
  if (!is_global && watch->group != group->number) return false;
  uchar *now = (uchar *)(watch->address + (is_global ? 0 : (ulong)group));
  global uchar *before = (global uchar *)watch->bytes;
  bool has_changed = false;
  for (uint i = 0; i < watch->size; i++) {
    has_changed |= now[i] != before[i];
    if (accepts) before[i] = now[i];
  }
  return has_changed;
}

// Gives the index of the first trap that fires, or ~0.
uint __find_trap(global Control *control, global Site *site, global Frame *frame, uint item, bool is_new_line) {
  for (uint index = site[0].first_trap; index < site[1].first_trap; index++) {
    global Trap *trap = control->traps + index;
    if (trap->group != ~0ul && (trap->group != frame->group->number || trap->item != item)) continue;
    if (trap->flags & IS_FINDING ? frame->back_edges < trap->back_edges : !is_new_line) continue;
    if (trap->condition && !__test_condition(frame, trap->condition)) continue;
    if (!(trap->flags & IS_IGNORABLE) || control->ignore_count == 0) return index;
    control->ignore_count--;
  }
  return ~0u;
}

// Running forwards, the first reason to stop counts. In a search, the last one does.
void __note_event(global Control *control, ulong time, global Group *group, uint item, uint kind, uint index) {
  if (control->is_searching ? time >= control->search_end : control->event.kind != NO_EVENT) return;
  control->event = (Event){time, group->number, item, kind, index};
}

// Called as a work-item suspends. Says whether to stop.
bool __arrive(global Control *control, global Group *group, global Frame *frame, uint item, uint number) {
  global Site *site = control->sites + number;
  ulong time = ++control->time;
  // Going backwards, a watchpoint stops before the store, unless that is where the work-item had not started.
  ulong change_time = control->is_searching && frame->site ? time - 1 : time;
  frame->time = time;
  frame->site = number;
  frame->state = site->state;
  for (uint i = 0; i < control->watch_count; i++) {
    if (__has_changed(control->watches + i, group, control->is_searching)) __note_event(control, change_time, group, item, WATCH, i);
  }
  if (site->state == READY) {
    // A line is not new if the work-item was already on it at this depth, as it is when a call returns.
    global uint *line = (global uint *)(frame + 1) + site->depth;
    bool is_new_line = line[0] != site->line;
    line[0] = site->line;
    line[1] = 0;
    uint trap = __find_trap(control, site, frame, item, is_new_line);
    bool is_step = is_new_line && site->depth < control->step_depth && item == control->step_item && group->number == control->step_group;
    if (trap != ~0u || is_step) __note_event(control, time, group, item, trap != ~0u ? TRAP : STEP, trap);
    if (*(volatile global ulong *)&control->interrupt && !control->is_searching) __note_event(control, time, group, item, INTERRUPT, 0);
  }
  return time == control->stop_time || (control->event.kind != NO_EVENT && !control->is_searching);
}

void __schedule(global Control *control, global Group *group) {
  for (;;) {
    if (!group->is_open) __open_group(control, group);
    bool is_one_item = control->extent == ONE_ITEM;
    uint end = is_one_item ? control->item + 1 : group->size;
    for (uint item = is_one_item ? control->item : 0; item < end; item++) {
      global Frame *frame = __frame_of(control, group, item);
      while (frame->state == READY) {
        if (!__arrive(control, group, frame, item, __resume(frame, frame->site))) continue;
        control->is_stopped = true;
        return;
      }
    }
    if (is_one_item) return;
    if (!__release(control, group)) {
      group->is_open = false;
      group->number++;
    }
    if (control->extent == ONE_ROUND || group->number == control->end_group) return;
  }
}
