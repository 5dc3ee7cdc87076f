// The first line of the `cleat` command. If NODE_EXTRA_CA_CERTS is set, as it is behind many companies' proxies,
// Node parses every root certificate before it runs anything, which more than doubles its start-up. Cleat opens
// no secure connection, so the line hides the variable from Node, and the command puts it back for its program.

const CERTIFICATES = "NODE_EXTRA_CA_CERTS";
const HIDDEN = "CLEAT_HIDDEN_CA_CERTS";

/** For `env`. BusyBox's lacks `-S`, so only a build that stays on its machine may use these. */
export const FAST_START_OPTIONS = `-S -u ${CERTIFICATES} ${HIDDEN}=\${${CERTIFICATES}}`;

export function restoreCertificates(): void {
  if (process.env[HIDDEN]) process.env[CERTIFICATES] = process.env[HIDDEN];
  delete process.env[HIDDEN];
}
