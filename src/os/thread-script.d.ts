// An import that ends in `?thread` gives the module, bundled with all that it imports, as the text of a script that
// defines `threadModule`. A thread can start from that wherever Cleat itself was bundled to; see scripts/bundle.ts.
declare module "*?thread" {
  const script: string;
  export default script;
}
