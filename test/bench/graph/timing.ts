export type Work = () => Promise<unknown>;

/** In milliseconds. */
export async function timeOnce(work: Work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/**
 * After a second of warming up, the median of about two seconds of tries: at least five, or three if
 * they take over a second. `before` runs before each try, and is not timed.
 */
export async function median(work: Work, before?: Work) {
  const tryOnce = async () => {
    await before?.();
    return timeOnce(work);
  };
  const warm = performance.now() + 1_000;
  const first = await tryOnce();
  // For slow work, the check of its answer was warm-up enough.
  const times = first > 1_000 ? [first] : [];
  while (performance.now() < warm) await tryOnce();
  const tooFew = () => times.length < 3 || (times.length < 5 && percentile(times, 50) <= 1_000);
  for (const end = performance.now() + 2_000; tooFew() || performance.now() < end;) {
    times.push(await tryOnce());
  }
  return percentile(times, 50);
}

export function percentile(times: number[], rank: number) {
  return times.toSorted((a, b) => a - b)[Math.floor((times.length * rank) / 100)];
}

/** The medians of two rivals that take turns for ten seconds, so that a slow spell hits both. */
export async function mediansInTurn(...rivals: Work[]) {
  const times = rivals.map((): number[] => []);
  for (const end = performance.now() + 10_000; performance.now() < end;) {
    for (const [index, work] of rivals.entries()) times[index].push(await timeOnce(work));
  }
  // The first half is the warm-up.
  return times.map((all) => percentile(all.slice(all.length / 2), 50));
}

/** Each rival's mean time for an answer. They take turns in four bursts of two seconds each. */
export async function meansUnderLoad(clients: number, ...rivals: Work[]) {
  const bursts = rivals.map((): number[][] => []);
  for (let round = 0; round < 4; round++) {
    for (const [index, work] of rivals.entries()) bursts[index].push(await burst(clients, work));
  }
  // The first burst opens the connections, and is the warm-up.
  return bursts
    .map((all) => all.slice(1).flat())
    .map((times) => times.reduce((sum, it) => sum + it) / times.length);
}

/** Each client asks again as soon as it has its answer. */
async function burst(clients: number, work: Work) {
  const times: number[] = [];
  const end = performance.now() + 2_000;
  const client = async () => {
    while (performance.now() < end) times.push(await timeOnce(work));
  };
  await Promise.all(Array.from({ length: clients }, client));
  return times;
}
