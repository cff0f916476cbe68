// build.js writes this module.
/** The module's stack is this many bytes at the start of its memory. */
export const STACK_LEN: number;
/** The compiled lib.rs, in hex. */
export const WASM: string;
