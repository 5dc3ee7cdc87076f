// The names in a capture's folder. They stand apart from its writer, so that `cleat check` need not load the compiler.

export const CAPTURE_FILE = "launch.sim";
export const CAPTURE_SOURCE = "program.cl";
