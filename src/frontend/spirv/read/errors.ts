// How the front end refuses a module. The first problem ends the translation.

export class SpirvError extends Error {
  override readonly name = "SpirvError";
}

export function malformed(problem: string): never {
  throw new SpirvError(`invalid SPIR-V: ${problem}`);
}

export function unsupported(feature: string): never {
  throw new SpirvError(`the SPIR-V module uses ${feature}, which Cleat does not support`);
}

export function exceeds(what: string, limit: string): never {
  throw new SpirvError(`${what} in the SPIR-V module exceeds the limit of ${limit}`);
}
