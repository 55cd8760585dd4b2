import type { Command } from 'commander';
import type { VividimeOptions } from '../../connectors/vividime/extractVividime';
import { withProgress } from '../output';
import { type ExtractOptions, sendExtract, withExtractOptions } from '../sendExtract';

export function addImportVividime(importers: Command): void {
  withExtractOptions(importers.command('vividime'))
    .description("import Vividime's lineage tables")
    .argument('<folder-or-url>', 'a folder of CSV exports, or a postgres:// URL')
    .option('--instance <name>', 'tell this installation from others in URIs', 'default')
    .option('--encoding <name>', 'the encoding of the CSV files, such as gbk', 'utf-8')
    .action(async (location: string, options: VividimeOptions & ExtractOptions) => {
      const { extractVividime } = await import('../../connectors/vividime/extractVividime.js');
      const extract = await withProgress(
        () => 'Reading the lineage tables',
        () => extractVividime(location, options),
      );
      await sendExtract(extract, options);
    });
}
