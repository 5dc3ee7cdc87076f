// Reserves a record in the printf buffer (see record.ts), or gives null if it is full. The count of bytes used never
// exceeds the capacity, so it covers only complete records.

global uchar *__reserve_printf_record(uint bytes) {
  global uint *header = __printf_buffer();
  uint used = 0;
  while (used + bytes <= header[1]) {
    uint found = atomic_cmpxchg(header, used, used + bytes);
    if (found == used) return (global uchar *)(header + 2) + used;
    used = found;
  }
  atomic_or(header + 1, 1);
  return 0;
}

// A call of this marks a failed assertion for a checker. The caller prints the message, and traps.
void __assertion_failed(void) {
}

// A call of this tells a checker of a pointer among the arguments of printf. The one before it may be its precision.
void __printed_pointer(constant char *pointer, constant char *format, uint position, int previous) {
}
