// What a resumable kernel asks as it enters, and before each line. layout.ts describes the words.

int may_run(global ulong *control, global ulong *frame, ulong item) {
  return !control[WHY] && frame[STATE] == READY && (control[ONLY] == 0 || control[ONLY] == item + 1);
}

static bool has_changed(volatile global ulong *watch) {
  volatile global uchar *now = (volatile global uchar *)watch[0];
  volatile global uchar *before = (volatile global uchar *)(watch + 2);
  for (uint i = 0; i < watch[1]; i++) {
    if (now[i] != before[i]) return true;
  }
  return false;
}

// A line is new unless the work-item was already on it at this depth, as it is when a call returns.
__attribute__((noinline)) int should_stop(volatile global ulong *control, global ulong *frame, ulong item, uint site,
                                          uint line, uint depth) {
  bool is_new = frame[LINES + depth] != line;
  frame[LINES + depth] = line;
  frame[LINES + depth + 1] = 0;
  uint why = control[INTERRUPT] ? AT_INTERRUPT : 0;
  if (is_new && depth < control[STEP_DEPTH]) why |= AT_STEP;
  if (is_new && control[BREAKPOINTS + 2 * site]) why |= AT_BREAKPOINT;
  // With no finding, this wraps round to more laps than there can be.
  if (frame[LAPS] >= control[BREAKPOINTS + 2 * site + 1] - 1) why |= AT_FINDING;
  for (uint i = 0; i < control[WATCH_COUNT]; i++) {
    if (has_changed(control + WATCHES + i * WATCH_WORDS)) why |= AT_WATCH;
  }
  if (!why) return 0;
  control[WHY] = why;
  control[STOPPED] = item;
  frame[PLACE] = site + 1;
  return 1;
}
