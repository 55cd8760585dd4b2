import type { ContainerHint } from './Claim';
import type { ParsedObservation } from './recordSchemas';

/** What an observation says of its containers. It stands in until they are observed themselves. */
export function containerHints({ properties }: ParsedObservation): ContainerHint[] {
  const { container_chain: chain, parent_container: parent, parent_container_name } = properties;
  if (!chain && !parent_container_name) return [];

  const hints = new Map<string, ContainerHint>();
  chain?.forEach(({ uri, name, native_type, normalized_type }, position) => {
    const type = normalized_type || native_type || undefined;
    const hint = { uri, type, name: name || undefined, parent: chain[position + 1]?.uri };
    if (!hints.has(uri)) hints.set(uri, hint);
  });
  if (parent && parent_container_name) {
    hints.set(parent, { ...hints.get(parent), uri: parent, name: parent_container_name });
  }
  return [...hints.values()];
}
