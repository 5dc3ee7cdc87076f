/** 64-bit FNV-1a of the UTF-16 code units, in hexadecimal. For short texts, where loading a real digest costs too much. */
export function fnv1a(text: string): string {
  let value = 0xcbf29ce484222325n;
  for (let index = 0; index < text.length; index++) {
    value = BigInt.asUintN(64, (value ^ BigInt(text.charCodeAt(index))) * 0x100000001b3n);
  }
  return value.toString(16).padStart(16, "0");
}
