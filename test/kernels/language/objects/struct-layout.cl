// Fields are placed as on the host, and `packed`, `aligned` and `#pragma pack` move them.
// run: out=int[12] bytes=uchar[]{1, 2, 0, 0, 0, 3, 0, 1, 0, 0}
// expect: out == [48, 16, 5, 256, 64, 6, 8, 12, 4, 258, 2, 1]
struct natural {
  char c;
  float3 v;
  short s;
};
struct __attribute__((packed)) tight {
  char c;
  int n;
};
typedef struct {
  char c;
  int n __attribute__((aligned(64)));
} __attribute__((aligned(256))) roomy;
#pragma pack(push, 2)
struct halfway {
  char c;
  int n;
};
#pragma pack(pop)
struct anonymous {
  char c;
  union {
    int whole;
    struct {
      short low, high;
    };
  };
};

kernel void layout(global int *out, global struct tight *bytes) {
  out[0] = sizeof(struct natural);
  out[1] = __builtin_offsetof(struct natural, v);
  out[2] = sizeof(struct tight);
  out[3] = _Alignof(roomy);
  out[4] = (size_t) & ((roomy *)0)->n;
  out[5] = sizeof(struct halfway);
  out[6] = sizeof(struct anonymous);
  out[7] = sizeof(int[2][3]) / 2;
  out[8] = __builtin_offsetof(struct anonymous, low);
  out[9] = bytes[0].n + bytes[1].n;
  struct anonymous a = {.whole = 0x10002};
  out[10] = a.low;
  out[11] = a.high;
}
