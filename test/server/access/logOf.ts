import type { TestServer } from '../../support/TestServer';

/** The entries that a server has logged so far. */
export function logOf(server: TestServer) {
  const lines = server.process.output.stderr.split('\n').slice(0, -1);
  return lines.filter((line) => line.startsWith('{')).map((line) => JSON.parse(line));
}
