// Counts the Collatz steps from each id down to 1.
// One work-item never gets there: press Run, and then Stop.
kernel void collatz(global uint *steps) {
  uint n = get_global_id(0), count = 0;
  for (; n != 1; count++) n = n % 2 ? 3 * n + 1 : n / 2;
  steps[get_global_id(0)] = count;
}
