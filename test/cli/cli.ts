import type { TestServer } from '../support/TestServer';

/** Runs a client command, and leaves out the progress that a slow machine would show. */
export async function cli(server: TestServer, args: string[], input = '') {
  return withoutProgress(await server.cli(args, { input }));
}

export function withoutProgress(result: { code: number; stdout: string; stderr: string }) {
  return { ...result, stderr: result.stderr.replace(/^.* \(\d+ s\)\n/gm, '') };
}
