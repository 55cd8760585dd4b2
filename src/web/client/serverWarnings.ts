let messages: string[] = [];
const listeners = new Set<() => void>();

/** What answers have said that they may lack. It stays until a reload, as those answers do. */
export const serverWarnings = {
  get: (): string[] => messages,

  add(warnings: { message: string }[]): void {
    const fresh = warnings.map(({ message }) => message).filter((it) => !messages.includes(it));
    if (fresh.length === 0) return;
    messages = [...messages, ...fresh];
    for (const listener of listeners) listener();
  },

  subscribe(listener: () => void): () => void {
    listeners.add(listener);
    return () => listeners.delete(listener);
  },
};
