// Calls a built-in on the device, once for each list of arguments.

import { parseForm } from "../../../src/builtins/form.ts";
import { buildKernels } from "../../support/run-kernel.ts";
import { GPU, USES_GPU, VECTORISED } from "../../support/tiers.ts";
import { decode, encode, type Format } from "./formats.ts";

/** Verifying after every pass would double the time of hundreds of builds. The test of widths still does. */
const UNVERIFIED = { ...VECTORISED, device: { ...VECTORISED.device, verify: false } };

/** The types of a form's arguments, and of its result and whatever it stores. */
export function signatureOf(form: string, format: Format, lanes = 1) {
  const { result, params } = parseForm(form)(format.name, lanes);
  return {
    inputs: params.filter((type) => type.kind === "number"),
    outputs: [result, ...params.filter((type) => type.kind === "pointer").map((type) => type.pointee)],
  };
}

const spell = ({ scalar, lanes }) => (lanes === 1 ? scalar : `${scalar}${lanes}`);

function kernelSource(name: string, { inputs, outputs }) {
  const params = [
    ...inputs.map((type, index) => `global const ${spell(type)} *in${index}`),
    ...outputs.map((type, index) => `global ${spell(type)} *out${index}`),
  ];
  const args = [
    ...inputs.map((_, index) => `in${index}[i]`),
    ...outputs.slice(1).map((_, index) => `&out${index + 1}[i]`),
  ];
  return `
    #pragma OPENCL EXTENSION cl_khr_fp16 : enable
    kernel void call(${params.join(", ")}) {
      size_t i = get_global_id(0);
      out0[i] = ${name}(${args.join(", ")});
    }`;
}

/** Each call is a list of arguments, and gives a list of outputs. A vector is an array. */
export async function runBuiltin(name: string, signature, calls, buildOptions = {}) {
  const room = ({ lanes }) => (lanes === 3 ? 4 : lanes);
  const inputs = signature.inputs.map((type, index) => {
    const values = calls.flatMap((call) => (type.lanes === 3 ? [...call[index], 0] : call[index]));
    return encode(type.scalar, values);
  });
  const outputs = signature.outputs.map((type) => encode(type.scalar, new Array(calls.length * room(type)).fill(0)));
  const program = buildKernels(kernelSource(name, signature), {
    tier: UNVERIFIED,
    ...buildOptions,
    ...(USES_GPU && { tier: GPU }),
  });
  await program.run({ global: calls.length, args: [...inputs, ...outputs] });
  program.release();
  const columns = signature.outputs.map((type, index) => decode(type.scalar, outputs[index]));
  return calls.map((_, at) =>
    signature.outputs.map((type, index) =>
      type.lanes === 1 ? columns[index][at] : columns[index].slice(at * room(type), at * room(type) + type.lanes),
    ),
  );
}
