import { setTimeout } from 'node:timers/promises';

/** Repeats a check until it passes, for what the server does in the background. */
export async function eventually<Result>(check: () => Promise<Result>, seconds = 60) {
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await setTimeout(100);
    }
  }
}
