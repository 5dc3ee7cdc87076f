// A sketch is all that the user has entered. A share link holds one after its `#`, which a browser
// sends to no server, as `vVERSION=` and the sketch's JSON in base64url.

export const FILLS = ["zeros", "ones", "index", "random"] as const;
export const VIEWS = ["table", "plot", "image"] as const;

export type Fill = (typeof FILLS)[number];
export type View = (typeof VIEWS)[number];

export interface ArgumentSetting {
  /** A value, a count of elements, or an image's sizes. */
  readonly text: string;
  readonly fill?: Fill;
}

export interface Sketch {
  readonly source: string;
  readonly buildOptions: string;
  /** The first is run if the source has none of this name. */
  readonly kernel: string;
  readonly globalSize: string;
  readonly localSize: string;
  readonly args: Readonly<Record<string, ArgumentSetting>>;
  readonly check: boolean;
  readonly view: View;
}

const VERSION = "1";

export function settingOf({ args }: Sketch, name: string): ArgumentSetting | undefined {
  return Object.hasOwn(args, name) ? args[name] : undefined;
}

export function toFragment(sketch: Sketch): string {
  const bytes = new TextEncoder().encode(JSON.stringify(sketch));
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return `#v${VERSION}=${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

/** Throws an error whose message is for the user. */
export function fromFragment(fragment: string): Sketch {
  const [, version, payload] = /^#v(\d+)=(.*)$/.exec(fragment) ?? [];
  if (version && version !== VERSION) {
    throw new Error(`This link has format ${version}, but this playground reads only format ${VERSION}.`);
  }
  const sketch = version && decode(payload);
  if (!isSketch(sketch)) throw new Error("This link is damaged. Was all of it copied?");
  return sketch;
}

function decode(payload: string): unknown {
  try {
    const binary = atob(payload.replaceAll("-", "+").replaceAll("_", "/"));
    return JSON.parse(new TextDecoder().decode(Uint8Array.from(binary, (character) => character.charCodeAt(0))));
  } catch {
    return undefined;
  }
}

export function isSketch(value: unknown): value is Sketch {
  if (!isObject(value) || !isObject(value.args)) return false;
  const texts = [value.source, value.buildOptions, value.kernel, value.globalSize, value.localSize];
  return (
    texts.every((text) => typeof text === "string") &&
    typeof value.check === "boolean" &&
    VIEWS.some((view) => view === value.view) &&
    Object.values(value.args).every(isSetting)
  );
}

function isSetting(value: unknown): boolean {
  return isObject(value) && typeof value.text === "string" && [undefined, ...FILLS].some((fill) => fill === value.fill);
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}
