// <string.h>'s functions work across address spaces, with sizes that are constant or not.
constant char greeting[] = "hello";

// run: kernel=copies global=4 local=4 out=uchar[32] shared=uchar[32] n=3
// expect: out == ([104, 104, 101, 108, 108, 7, 7, 0][i % 8])
kernel void copies(global uchar *out, local uchar *shared, int n) {
  local uchar *mine = shared + 8 * get_local_id(0);
  __builtin_memset(mine, 0, 8);
  __builtin_memset(mine + 4, 0x107, n);
  __builtin_memcpy(mine + 1, greeting, n + 1);
  __builtin_memmove(mine, mine + 1, 4);
  __builtin_memmove(mine + 1, mine, n + 1);
  global void *start = __builtin_memcpy(out + 8 * get_local_id(0), mine, 8);
  *(global uchar *)start = 'h';
}

// run: kernel=queries out=int[8] text=char[]{104, 101, 108, 112, 0} x=1
// expect: out == [0x3f800000, 4, 0, 4, -4, 0, 2, 1]
kernel void queries(global int *out, global const char *text, float x) {
  int bits;
  __builtin_memcpy(&bits, &x, sizeof bits);
  out[0] = bits;
  out[1] = __builtin_strlen(text);
  out[2] = __builtin_memcmp(text, greeting, 3);
  out[3] = __builtin_memcmp(text, greeting, 4);
  out[4] = __builtin_strcmp(greeting, text);
  out[5] = __builtin_strncmp(greeting, "hello", 100);
  out[6] = (global char *)__builtin_memchr(text, 'l', 4) - text;
  out[7] = __builtin_memchr(text, 'z', 4) == 0;
}
