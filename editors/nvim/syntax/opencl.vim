" OpenCL C: C, with more qualifiers, types and constants.

if exists("b:current_syntax")
  finish
endif

runtime! syntax/c.vim

syntax keyword cStorageClass kernel global local constant private generic read_only write_only read_write
syntax keyword cStorageClass __kernel __global __local __constant __private __generic
syntax keyword cStorageClass __read_only __write_only __read_write
syntax keyword cType uchar ushort uint ulong half sampler_t event_t
syntax match cType "\v<(u?(char|short|int|long)|half|float|double)(2|3|4|8|16)>"
syntax match cType "\v<(image[123]d\w*_t|atomic_(u?int|u?long|float|double|flag))>"
syntax match cConstant "\<CLK_\w\+"

let b:current_syntax = "opencl"
