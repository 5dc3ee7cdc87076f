// Dividing a linear id by a tile's width gives addresses that jump at the end of each row, so a vector holds up to two
// runs. Clamping at the picture's edge, or a narrow tile, gives more.
// run: kernel=fill global=256 local=64 out=int[256] words=int[1000](i) bytes=uchar[1000](i % 251) left=3 last=99 n=256
// expect: out == ((Math.floor(i / 21) % 10 * 100 + i % 21 + 3) + (Math.floor(i / 21) % 10 * 100 + i % 21 + 3) % 251)
// run: kernel=fill global=256 local=64 out=int[256] words=int[1000](i) bytes=uchar[1000](0) left=90 last=99 n=203
// expect: out == ((i < 203 ? Math.floor(i / 21) * 100 + Math.min(i % 21 + 90, 99) : 0))
// run: kernel=reflect global=192 local=64 out=short[192] row=short[100](i)
// expect: out == (Math.abs(99 - Math.abs(99 - (i - 5))) % 100)
// run: kernel=pairs global=64 local=64 out=int[64] keys=int[64](i * 7)
// expect: out == ([12, 34, 56, 78][i * 7 % 4])
kernel void fill(global int *out, global const int *words, global const uchar *bytes, int left, int last, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  int at = (i / 21 < 10 ? i / 21 : i / 21 - 10) * 100 + min(i % 21 + left, last);
  out[i] = words[at] + bytes[at];
}

kernel void reflect(global short *out, global const short *row) {
  int i = get_global_id(0);
  out[i] = row[abs(99 - (int)abs(99 - (i - 5))) % 100];
}

constant int digits[16][2] = {{1, 2}, {3, 4}, {5, 6}, {7, 8}};

kernel void pairs(global int *out, global const int *keys) {
  int i = get_global_id(0);
  out[i] = 10 * digits[keys[i] & 3][0] + digits[keys[i] & 3][1];
}
