/** A run's id from its text. Text that is no id gives 0, which no run has. */
export function parseRunId(text: string): number {
  return /^\d{1,10}$/.test(text) && Number(text) < 2 ** 31 ? Number(text) : 0;
}
