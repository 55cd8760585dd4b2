import { type Command, InvalidArgumentError } from 'commander';
import type { ProjectOptions } from '../../connectors/dbt/buildProject';
import { Client } from '../Client';
import { withProgress } from '../output';
import { loadDbtNodes } from '../queries/loadDbtNodes';
import { type ExtractOptions, sendExtract, withExtractOptions } from '../sendExtract';

type SchemaPairs = ProjectOptions['mapSchema'];

export function addImportDbt(importers: Command): void {
  withExtractOptions(importers.command('dbt'))
    .description("import a dbt project's manifest and catalog")
    .argument('<path>', 'the project folder, its target folder or manifest.json')
    .option('--project <name>', "use this in URIs in place of the project's name")
    .option('--platform-id <id>', "the warehouse's host or account, as other sources name it")
    .option('--map-schema <from=to>', 'read one schema as another (repeatable)', addSchemaPair)
    .action(async (path: string, options: ProjectOptions & ExtractOptions) => {
      const { extractDbt } = await import('../../connectors/dbt/extractDbt.js');
      const client = new Client(options);
      const extract = await withProgress(
        () => 'Reading the project and tracing its columns',
        () => extractDbt(path, options, (projectUri) => loadDbtNodes(client, projectUri)),
      );
      await sendExtract(extract, options);
    });
}

function addSchemaPair(text: string, pairs: SchemaPairs = []): SchemaPairs {
  const [from, to, ...rest] = text.split('=').map((schema) => schema.trim());
  if (!from || !to || rest.length > 0) {
    throw new InvalidArgumentError('Expected FROM=TO, such as pr_123=analytics.');
  }
  return [...pairs, [from, to]];
}
