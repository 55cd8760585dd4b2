import { didYouMean, quote } from '../../model/errors';
import type { Warning } from '../Connector';
import type { Column, Node, Project } from './Project';

/** The second is how Euno's own examples spell it. */
const META_KEYS = [
  'euno.ai/additional_upstream_dependencies',
  'euno.ai/additional_upstream_depedencies',
];

/** The nodes that a column's `meta` names as its upstream, where SQL cannot show them. */
export class DeclaredDependencies {
  readonly warnings: Warning[] = [];
  private readonly nodesByReference = new Map<string, Node[]>();
  private readonly uris = new Map<Column, string[]>();

  constructor({ nodes }: Project) {
    for (const node of nodes) {
      for (const reference of referencesTo(node)) {
        this.nodesByReference.set(reference, [
          ...(this.nodesByReference.get(reference) ?? []),
          node,
        ]);
      }
    }
    for (const node of nodes) {
      for (const column of node.columns.values()) {
        const uris = referencesIn(column).flatMap((it) => this.resolve(it, node, column));
        if (uris.length > 0) this.uris.set(column, uris);
      }
    }
  }

  of(...columns: Column[]): string[] {
    return columns.flatMap((column) => this.uris.get(column) ?? []);
  }

  private resolve(reference: string, node: Node, column: Column): string[] {
    const matches = this.nodesByReference.get(reference) ?? [];
    if (matches.length === 1) return [matches[0].uri];
    const fault =
      matches.length === 0
        ? `is not in the project.${didYouMean(reference, this.nodesByReference.keys())}`
        : `could be ${matches.map(({ manifest }) => manifest.unique_id).join(' or ')}.`;
    this.warnings.push({
      code: 'DBT_UNKNOWN_REFERENCE',
      message:
        `The column ${quote(column.name)} of ${node.manifest.unique_id} depends on ` +
        `${quote(reference)}, which ${fault}`,
      uri: node.uri,
    });
    return [];
  }
}

/** The unique id, with or without its package and, for a model's latest version, that version. */
function referencesTo({ manifest }: Node): Set<string> {
  const { unique_id, resource_type, package_name, name, version, latest_version } = manifest;
  const isLatest = version != null && String(version) === String(latest_version);
  const full = isLatest ? [unique_id, `${resource_type}.${package_name}.${name}`] : [unique_id];
  return new Set(full.flatMap((id) => [id, id.split('.').toSpliced(1, 1).join('.')]));
}

function referencesIn({ documentation }: Column): string[] {
  const meta = { ...documentation?.meta, ...documentation?.config?.meta };
  return META_KEYS.flatMap((key) => meta[key] ?? []).map((reference) => String(reference).trim());
}
