// atomic_* acts on all of a 64-bit integer, whatever the type of its operand.
// run: global=8 local=8 wide=ulong[]{0xfffffffc, 0xfffffffc, 0x100000001} narrow=uint[1]
// expect: wide == [0x100000004, 0x100000004, 0x200000002]
// expect: narrow == [28]
kernel void wide_atomics(volatile global ulong *wide, global uint *narrow) {
  atomic_add(&wide[0], 1);
  atomic_inc(&wide[1]);
  atomic_cmpxchg(&wide[2], 0x100000001ul, 0x200000002ul);
  atomic_cmpxchg(&wide[2], 2ul, 0ul);
  atomic_add(narrow, get_global_id(0));
}
