import { SqlAnalyzer } from '../../src/sql/SqlAnalyzer';

const analyzer = new SqlAnalyzer({ workers: 1 });
afterAll(() => analyzer.close());

const short = { sql: 'select a from t', dialect: 'generic' };
const long = { sql: 'select a, b from t where c > 1;'.repeat(20_000), dialect: 'generic' };

test('one caller does not wait for the scripts of another, which a signal stops or drops', async () => {
  const stop = new AbortController();
  const busy = analyzer.newCaller();
  const outcomes = Promise.allSettled([1, 2, 3].map(() => busy(long, stop.signal)));
  expect(await analyzer.analyze(short)).toMatchObject([{ tables: [['t']] }]);

  const reason = new Error('Too late.');
  stop.abort(reason);
  expect(await outcomes).toEqual(Array(3).fill({ status: 'rejected', reason }));
  await expect(analyzer.analyze(short, stop.signal)).rejects.toBe(reason);
  expect(await busy(short)).toMatchObject([{ tables: [['t']] }]);
});
