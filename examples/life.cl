// One generation of Conway's Game of Life. Cells beyond the edge are dead.
kernel void advance(global const uchar *now, global uchar *next) {
  int x = get_global_id(0), y = get_global_id(1), side = get_global_size(0);
  int self = now[y * side + x], around = -self;
  for (int row = max(y - 1, 0); row <= min(y + 1, side - 1); row++) {
    for (int column = max(x - 1, 0); column <= min(x + 1, side - 1); column++) around += now[row * side + column];
  }
  next[y * side + x] = around == 3 || (self && around == 2);
}
