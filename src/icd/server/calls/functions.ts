// The functions that serve entry points: those of src/api, with the one that C calls differently.

import * as api from "../../../api/index.ts";
import * as CL from "../../../runtime/constants.ts";

function clGetProgramInfo(program: api.Handle, name: number): Uint8Array | readonly Uint8Array[] {
  return name === CL.PROGRAM_BINARIES ? api.getProgramBinaries(program) : api.clGetProgramInfo(program, name);
}

export const functions = { ...api, clGetProgramInfo };
