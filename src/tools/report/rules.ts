// What each kind of finding means and how it is usually fixed, for the rule help of SARIF.

import type { FindingKind } from "../../support/finding.ts";

export const RULES: Readonly<Record<FindingKind, readonly [summary: string, help: string]>> = {
  "out-of-bounds": [
    "An access outside its buffer, variable or array",
    "Compare the index with the size. A global size that was rounded up needs a guard such as 'if (i < n)'.",
  ],
  misaligned: ["An access that is not aligned for its type", "Use vloadn and vstoren, or a packed struct."],
  "null-pointer": ["An access through a null pointer", "Set the argument, or test it before use."],
  "use-after-free": [
    "An access to freed memory, or to a variable after its block has ended",
    "Free an allocation only after the commands that use it, and do not keep a pointer to a local variable.",
  ],
  nan: [
    "An operation makes a NaN or an infinity",
    "Guard the division, or clamp the operand to the function's domain.",
  ],
  "float-conversion": [
    "A float is converted to an integer type that cannot hold it",
    "Use a saturating convert_ function.",
  ],
  "access-flags": ["An access that the buffer's flags forbid", "Create the buffer with CL_MEM_READ_WRITE."],
  "mapped-buffer": [
    "The host and the device use a buffer at the same time",
    "Unmap before the launch, and do not use the pointer afterwards.",
  ],
  "data-race": [
    "Two work-items touch the same byte, one writing, with nothing to order them",
    "Put a barrier with the right fence between the accesses, or make them atomic.",
  ],
  uninitialized: [
    "Bits that were never written decide a branch, form an address or are stored",
    "Initialise the variable, or fill the buffer before the launch.",
  ],
  "barrier-divergence": [
    "A work-group does not reach a barrier together",
    "Guard the work and not the barrier, so that every work-item executes it.",
  ],
  deadlock: [
    "A work-item waits for a store that never comes",
    "Wait at a barrier, or split the work into two launches.",
  ],
  assertion: ["An assert in a kernel fails", "Find out why its condition is false for this work-item."],
  "async-copy": [
    "An asynchronous copy is not made or awaited by the whole work-group",
    "Call wait_group_events in every work-item before touching either side of the copy.",
  ],
  "image-access": [
    "An invalid coordinate, function or sampler for an image",
    "Use the function for the image's channel type, and an addressing mode that clamps.",
  ],
  "integer-division": ["An integer division by zero, or one that overflows", "Test the divisor first."],
  "api-misuse": ["An OpenCL call returned an error", "The message says which argument was refused, and why."],
  "host-race": [
    "Unordered commands, or a command and the host, use the same memory",
    "Pass the first command's event to the second, or wait for it.",
  ],
  incomplete: [
    "Part of the run was not checked",
    "Defects may have been missed. Remove the cause that the message names, or suppress this finding.",
  ],
  "signed-overflow": ["Signed integer arithmetic overflows", "Use a wider or an unsigned type."],
  "unwritten-read": ["The host reads bytes that nothing wrote", "Launch over the whole output, or read back less."],
  "overlapping-map": ["A region is mapped while it is mapped for writing", "Unmap the region first."],
  leak: [
    "An object is not released before the program ends",
    "Release it, or do not ask for an event that is not used.",
  ],
};
