import { McpServer } from '@modelcontextprotocol/server';
import type { z } from 'zod';
import { VERSION } from '../util/version';
import type { Connect } from './Call';
import { INSTRUCTIONS } from './instructions';
import { callTool, type Tool } from './Tool';
import { analyzeSql } from './tools/analyzeSql';
import { count } from './tools/count';
import { describe } from './tools/describe';
import { annotate, editLineage } from './tools/edits';
import { impact } from './tools/impact';
import { lineage } from './tools/lineage';
import { path } from './tools/path';
import { access, usage } from './tools/people';
import { read } from './tools/read';
import { search } from './tools/search';
import { sources } from './tools/sources';

const TOOLS: Tool[] = [
  search,
  count,
  describe,
  lineage,
  impact,
  path,
  read,
  analyzeSql,
  usage,
  access,
  sources,
  annotate,
  editLineage,
];

export interface McpSettings {
  connect: Connect;
  /** Offers the editing tools. The API still asks for a writer. */
  allowEdits: boolean;
}

/** Builds the server for either transport. Its tools use nothing but the GraphQL API. */
export function createMcpServer({ connect, allowEdits }: McpSettings): McpServer {
  const server = new McpServer(
    { name: 'headwater', title: 'Headwater', version: VERSION },
    { instructions: INSTRUCTIONS, capabilities: { tools: { listChanged: false } } },
  );
  for (const tool of TOOLS.filter(({ edits }) => allowEdits || !edits)) {
    const { name, title, description, input, edits = false } = tool;
    const annotations = {
      readOnlyHint: !edits,
      destructiveHint: edits,
      idempotentHint: true,
      openWorldHint: false,
    };
    server.registerTool(
      name,
      { title, description, annotations, inputSchema: listedOnly(input) },
      async (args, { mcpReq }) => {
        const { text, isError } = await callTool(tool, args, connect, mcpReq.signal);
        return { content: [{ type: 'text', text }], isError };
      },
    );
  }
  return server;
}

/** `callTool` checks the arguments, since the SDK's own refusal repeats them at any length. */
function listedOnly(input: z.ZodType): Pick<z.ZodType, '~standard'> {
  return { '~standard': { ...input['~standard'], validate: (value) => ({ value }) } };
}
