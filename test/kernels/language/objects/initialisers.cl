// Designators, left-out braces and overrides, in private and in constant memory (C99 §6.7.8).
// run: out=int[44] n=9
// expect: out[0..14] == [1, 2, 3, 4, 0, 0, 0, 0, 0, 0, 9, 7, 8, 0]
// expect: out[14..28] == [1, 2, 3, 4, 0, 0, 0, 0, 0, 0, 9, 7, 8, 0]
// expect: out[28..44] == [0, 5, 5, 9, 6, 0, 9, 0, 0, 0, 104, 0, 3, 9, 24, 0]
typedef struct {
  int id;
  int grid[2][3];
} record;

#define RECORDS(x) {1, 2, 3, 4, [1].grid[0][2] = x, 7, 8}
constant record fixed[] = RECORDS(9);

kernel void initialisers(global int *out, int n) {
  record records[] = RECORDS(n);
  for (int i = 0; i < 14; i++) {
    out[i] = ((int *)records)[i];
    out[14 + i] = ((constant int *)fixed)[i];
  }
  int ranged[6] = {[1 ... 3] = 5, 6, [3] = n};
  for (int i = 0; i < 6; i++) out[28 + i] = ranged[i];
  int overridden[2][2] = {{1, 2}, {3, 4}, [0] = {n}, [1] = {}};
  for (int i = 0; i < 4; i++) out[34 + i] = overridden[i / 2][i % 2];
  struct {
    char text[4];
    int after;
  } named = {"hi", 3};
  out[38] = named.text[0];
  out[39] = named.text[3];
  out[40] = named.after;
  out[41] = ((int[]){1, n, 3})[1];
  out[42] = sizeof(ranged);
  for (int round = 0; round < 2; round++) {
    int fresh[2] = {round};
    out[43] = fresh[1];
    fresh[1] = 5;
  }
}
