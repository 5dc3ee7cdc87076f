// OpenCL C's syntax with no regard for types, so that most sentences get past the parser and try the checks.

export const PRELUDE = `typedef struct S { int a; float2 b; char c[3]; } S; typedef union { int a; S s; } U; enum E { A, B };
constant int table[2] = { 1, 2 }; int twice(int a) { return a * 2; } S same(S a) { return a; } void nothing(void) {}
`;

export const KERNEL = `kernel void k(global int *g, local float *l, read_only image2d_t image, sampler_t sampler, int i, S s) {
uint u = i; long w = i; char c = i; bool b = i; float f = i; double d = i; int4 v = i; float3 x = f; uchar2 y = c;
int row[3] = { i }, *p = row; U un = { i }; event_t event; global half *h = (global half *)g; global void *any = g;
`;

export const GRAMMAR = {
  name: "i ¦ u ¦ w ¦ c ¦ b ¦ f ¦ d ¦ v ¦ x ¦ y ¦ g ¦ l ¦ p ¦ s ¦ row ¦ un ¦ z ¦ z ¦ i ¦ f ¦ v ¦ *g ¦ @rare",
  rare: "A ¦ table ¦ twice ¦ image ¦ sampler ¦ event ¦ h ¦ *h ¦ any ¦ k ¦ nothing() ¦ NULL ¦ __func__ ¦ sin ¦ constructor",
  literal: `1 ¦ 0 ¦ 2 ¦ 3 ¦ -1 ¦ 1.5f ¦ 2.5 ¦ 'a' ¦ "text" ¦ 64 ¦ 0x7fffffff ¦ 4294967296 ¦ 0xffffffffffffffff ¦ 1e39f
    ¦ 1.0h ¦ NAN ¦ true ¦ LONG_MIN ¦ 'ab' ¦ ""`,
  atom: "@name ¦ @name ¦ @literal",
  expression: `@atom ¦ @atom ¦ @atom ¦ @atom ¦ @atom ¦ @atom ¦ (@expression @binary @expression) ¦ (@atom @binary @atom)
    ¦ (@unary @expression) ¦ (@expression @assign @expression) ¦ @expression@postfix ¦ @name@postfix
    ¦ (@expression ? @expression : @expression) ¦ (@atom ?: @atom) ¦ ((@typename)@expression) ¦ ((@typename)(@arguments))
    ¦ ((@typename){ @initialisers }) ¦ @function(@arguments) ¦ @function(@arguments) ¦ @measure(@typename)
    ¦ @measure(@expression) ¦ ({ @statement @expression; }) ¦ @call`,
  constant: `@literal ¦ @literal ¦ @literal ¦ (@constant @binary @constant) ¦ (@unary @constant) ¦ ((@typename)@constant)
    ¦ (@constant ? @constant : @constant) ¦ @constant@postfix ¦ sizeof(@typename) ¦ table ¦ &table[@constant] ¦ B ¦ z
    ¦ ((@base)(@constant, @constant)) ¦ ((@typename){ @initialisers }) ¦ @function(@constant)`,
  binary: "+ ¦ - ¦ * ¦ / ¦ % ¦ << ¦ >> ¦ & ¦ | ¦ ^ ¦ < ¦ == ¦ != ¦ && ¦ || ¦ ,",
  assign: "= ¦ = ¦ = ¦ += ¦ -= ¦ *= ¦ /= ¦ %= ¦ <<= ¦ |=",
  unary: "- ¦ + ¦ ~ ¦ ! ¦ * ¦ * ¦ & ¦ & ¦ ++ ¦ --",
  postfix:
    "[@expression] ¦ [@literal] ¦ ++ ¦ .a ¦ .b ¦ .c ¦ ->a ¦ .s ¦ .x ¦ .xx ¦ .yx ¦ .hi ¦ .odd ¦ .s012 ¦ .hi.y ¦ ()",
  measure: "sizeof ¦ vec_step ¦ __alignof__",
  arguments: "@expression ¦ @expression ¦ @expression, @expression ¦ @atom, @atom ¦ @atom, @atom, @atom ¦ ",
  function: `twice ¦ same ¦ own ¦ min ¦ abs ¦ fabs ¦ select ¦ shuffle ¦ any ¦ dot ¦ as_int ¦ as_float4 ¦ as_uchar2 ¦ as_size_t
    ¦ convert_int ¦ convert_float3 ¦ convert_char4_sat ¦ vload2 ¦ vstore3 ¦ vload_half ¦ atomic_add ¦ atomic_load ¦ barrier
    ¦ get_global_id ¦ to_global ¦ get_fence ¦ frexp ¦ prefetch ¦ get_image_dim ¦ sub_group_reduce_add ¦ work_group_any
    ¦ __builtin_expect ¦ __builtin_clz ¦ __builtin_memcpy ¦ mem_fence ¦ printf`,
  call: `printf(@format, @arguments) ¦ printf(@format, @arguments) ¦ read_imagef(image, @expression, (int2)@atom)
    ¦ async_work_group_copy(l, (global float *)g, @atom, @expression) ¦ wait_group_events(@atom, &@name)
    ¦ __builtin_offsetof(@typename, c[@constant]) ¦ __builtin_astype(@expression, @typename)`,
  format: `"%d" ¦ "%s" ¦ "%v4hld" ¦ "%f %p" ¦ "%" ¦ "%*d" ¦ "%v3f%c" ¦ "%99999999999.7lu" ¦ @expression`,
  base: `int ¦ int ¦ float ¦ char ¦ ulong ¦ bool ¦ double ¦ half ¦ void ¦ int2 ¦ float3 ¦ uchar16 ¦ S ¦ S ¦ U ¦ enum E ¦ T
    ¦ unsigned ¦ long long ¦ size_t ¦ atomic_int ¦ sampler_t ¦ event_t ¦ image2d_t ¦ struct Open ¦ __typeof__(@expression)
    ¦ struct @attribute { @members } ¦ struct { @members } ¦ union { @members } ¦ enum { C = @constant, D }`,
  type: "@base ¦ @base ¦ @base ¦ @qualifier @type ¦ @base @attribute",
  qualifier: `const ¦ volatile ¦ global ¦ local ¦ constant ¦ constant ¦ private ¦ generic ¦ static ¦ extern ¦ restrict
    ¦ inline ¦ write_only`,
  attribute: `__attribute__((packed)) ¦ __attribute__((aligned(@constant))) ¦ __attribute__((aligned)) ¦ __attribute__((noinline))
    ¦ __attribute__((ext_vector_type(@constant))) ¦ __attribute__((vector_size(@constant))) ¦ __attribute__((overloadable))
    ¦ __attribute__((reqd_work_group_size(@constant, 1, @constant))) ¦ __attribute__((vec_type_hint(@typename)))
    ¦ __attribute__((opencl_unroll_hint(@constant))) ¦ __attribute__((address_space(@constant))) ¦ __attribute__((toString))`,
  members: `@type a@suffix; ¦ @type *a; @members ¦ @type a; @type b@suffix; ¦ @type c@suffix; @members ¦ @type; @members
    ¦ int a : @constant; ¦ `,
  typename: "@type ¦ @type ¦ @type ¦ @type * ¦ @qualifier @base * ¦ @type [@constant] ¦ @type [] ¦ @type (*)@suffix",
  suffix: " ¦ ¦ ¦ [2] ¦ [@constant] ¦ [] ¦ [2]@suffix ¦ [0] ¦ (@parameters)",
  declarator:
    "z@suffix ¦ z@suffix ¦ z@suffix ¦ *@declarator ¦ * @qualifier @declarator ¦ (@declarator)@suffix ¦ z @attribute",
  initialiser: "@constant ¦ @expression ¦ { @initialisers } ¦ { @initialisers }",
  initialisers: `@initialiser ¦ @initialiser ¦ @initialiser, @initialisers ¦ @designator = @initialiser, @initialisers ¦ `,
  designator: ".a ¦ .b ¦ .c ¦ .s ¦ [@constant] ¦ [1] ¦ [0 ... @constant] ¦ @designator@designator",
  declaration: `@type @declarator; ¦ @type @declarator = @initialiser; ¦ @type @declarator = @initialiser;
    ¦ constant @base @declarator = @initialiser; ¦ typedef @type T@suffix; ¦ @type; ¦ _Static_assert(@constant, "no");`,
  parameters: "void ¦ ¦ @type @declarator ¦ @type @declarator ¦ @typename, @type z ¦ @qualifier @base *z ¦ int z, ...",
  statement: `@expression; ¦ @expression; ¦ *g = @expression; ¦ @name @assign @expression; ¦ @name@postfix @assign @expression;
    ¦ @declaration ¦ { @statement @statement } ¦ if (@expression) @statement ¦ if (@atom) @statement else @statement
    ¦ while (@expression) @statement ¦ do @statement while (@expression); ¦ for (@declaration @expression; @atom) @statement
    ¦ for (;;) @statement ¦ switch (@expression) { @statement case @constant: @statement default: @statement }
    ¦ switch (i) @statement ¦ case @constant: @statement ¦ case @literal ... @literal: ; ¦ break; ¦ continue; ¦ return;
    ¦ return @expression; ¦ here: @statement ¦ { if (b) goto here; @statement here: @statement } ¦ barrier(1); ¦ ;
    ¦ @attribute for (; i < 4; i++) @statement ¦ _Pragma("unroll") @statement`,
  definition: `@declaration ¦ @declaration ¦ @declaration ¦ @type own(@parameters) { @tail } ¦ @type own(@parameters);
    ¦ @attribute @typename own(@type z) { @tail } ¦ kernel @attribute void own(@parameters) { @tail }
    ¦ kernel void own(@parameters) { @tail } ¦ struct Open { @members };`,
  tail: " ¦ return z; ¦ z@postfix; ¦ return @constant; ¦ z = z; ¦ @declaration ¦ for (;;);",
  use: " ¦ ¦ *g = z; ¦ *g = z@postfix; ¦ *g = *(char *)&z; ¦ *g = sizeof z; ¦ z @assign @expression; ¦ own(@arguments); ¦ T t; g += sizeof t;",
};
