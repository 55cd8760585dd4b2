const ITEM = 'headwater.key';

/** The API key or token that this browser sends, if the server has asked for one. */
export const savedKey = {
  get: (): string | null => localStorage.getItem(ITEM),

  /** Reloads the page, so that nothing read with the key before is left on it. */
  replace(key: string | null): void {
    if (key) localStorage.setItem(ITEM, key);
    else localStorage.removeItem(ITEM);
    location.reload();
  },
};
