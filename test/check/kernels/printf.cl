// printf reads each string up to its zero, or up to the precision.

constant char unterminated[4] = {'a', 'b', 'c', 'd'};

// run: kernel=bad text=char[2] n=1
kernel void bad(global char *text, int n) {
  printf("%s\n", unterminated); // finding: out-of-bounds
  printf("%*d %.*s\n", 2, n, 4 + n, unterminated); // finding: out-of-bounds
  printf("%s\n", text + 2 * n); // finding: out-of-bounds
  char own[4];
  own[0] = 'a';
  printf("%% %s\n", own); // finding: uninitialized
}

// run: kernel=good text=char[2] n=1
kernel void good(global char *text, int n) {
  printf("%.4s %.*s %.0s\n", unterminated, 3 + n, unterminated, unterminated + 4);
  printf("%s %p %s\n", n ? "yes" : "no", text + 2, text);
}
