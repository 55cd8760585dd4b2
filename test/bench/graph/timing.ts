/** In milliseconds. */
export async function timeOnce(work: () => Promise<unknown>) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** After a second of warming up, the median of at least five tries and about two seconds. */
export async function median(work: () => Promise<unknown>) {
  for (let spent = 0; spent < 1_000;) spent += await timeOnce(work);
  const times: number[] = [];
  for (let spent = 0; times.length < 5 || spent < 2_000; spent += times.at(-1)) {
    times.push(await timeOnce(work));
  }
  return percentile(times, 50);
}

export function percentile(times: number[], rank: number) {
  return times.toSorted((a, b) => a - b)[Math.floor((times.length * rank) / 100)];
}

/** The medians of two rivals that take turns for ten seconds, so that a slow spell hits both. */
export async function mediansInTurn(...rivals: (() => Promise<unknown>)[]) {
  const times = rivals.map((): number[] => []);
  for (const end = performance.now() + 10_000; performance.now() < end;) {
    for (const [index, work] of rivals.entries()) times[index].push(await timeOnce(work));
  }
  // The first half is the warm-up.
  return times.map((all) => percentile(all.slice(all.length / 2), 50));
}
