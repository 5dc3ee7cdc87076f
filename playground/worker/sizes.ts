// Sizes as the form gives them: `64`, `640 x 480`, `1,000,000`.

const WHOLE = /^[1-9]\d*$/;
/** With a mark between its thousands. */
const GROUPED = /^[1-9]\d{0,2}(?:[,_\s]\d{3})+$/;
const MAX_AUTOMATIC_GROUP = 64;

/** `what` names the field in an error. Commas and spaces may also part dimensions, where that is all they can mean. */
export function parseSizes(what: string, text: string): number[] {
  const parts = text.trim().split(/\s*[xX×*]\s*/);
  const asNumbers = parts.map((part) => (GROUPED.test(part) ? part.replace(/\D/g, "") : part));
  const asList = parts.flatMap((part) => part.split(/\s*,\s*|\s+/));
  const isValid = (words: readonly string[]): boolean => words.length <= 3 && words.every((word) => WHOLE.test(word));
  if (parts.length === 1 && asList.length > 1 && isValid(asNumbers) && isValid(asList)) {
    throw new Error(`${what} is '${text}'. Do you mean ${asNumbers[0]}, or ${asList.join(" x ")}? Write one of those.`);
  }
  const words = [asNumbers, asList].find(isValid);
  if (!words) throw new Error(`${what} is '${text}', but must be 1 to 3 whole numbers above 0, as in 64 or 16 x 16`);
  return words.map(Number);
}

/**
 * The largest group that divides the launch, filling x first. The device's own choice depends on its
 * number of threads. This one does not, and must not change, so that a link gives everyone the same numbers.
 */
export function automaticLocalSize(globalSize: readonly number[]): number[] {
  let room = MAX_AUTOMATIC_GROUP;
  return globalSize.map((size) => {
    let divisor = room;
    while (size % divisor !== 0) divisor--;
    room = Math.floor(room / divisor);
    return divisor;
  });
}

export function volume(sizes: readonly number[]): number {
  return sizes.reduce((product, size) => product * size, 1);
}
