import { eventually } from '../support/eventually';
import { observe, table } from '../support/observe';
import { TestServer } from '../support/TestServer';
import { view } from './inputs';
import { binOf, folderOf } from './releases';

test('the upgrade makes columns of a type that the first release made field-like after its upload', async () => {
  const old = new TestServer({ bin: binOf(folderOf('a5197ee')) });
  let today: TestServer;
  const register = (fieldLike: boolean) =>
    old.query(`mutation { registerResourceType(type: "slot", fieldLike: ${fieldLike}) { type } }`);
  const columnsOf = async (server: TestServer, uri: string) =>
    (await server.resource(uri, 'columns { name ordinal }')).columns;
  try {
    await old.start();
    await register(false);
    const slot = observe('w.d.s.t.x', 'slot', { parent_container: 'w.d.s.t', ordinal_position: 3 });
    const records = [table('w.d.s.t'), slot, view('w.d.s.v', 'select * from t')];
    await old.upload('late', records, { settings: { openProperties: true } });
    await register(true);
    expect(await columnsOf(old, 'w.d.s.v')).toEqual([]);
    await old.kill();

    today = new TestServer({ database: old.database });
    await today.start();
    expect(await columnsOf(today, 'w.d.s.t')).toEqual([{ name: 'x', ordinal: 3 }]);
    await eventually(async () => {
      expect(await columnsOf(today, 'w.d.s.v')).toMatchObject([{ name: 'x' }]);
    }, 20);
  } finally {
    await today?.stop();
    await old.stop();
  }
});

test("a dry run that the first release's snapshot guard refused has a verdict", async () => {
  const old = new TestServer({ bin: binOf(folderOf('a5197ee')) });
  let today: TestServer;
  try {
    await old.start();
    await old.upload('tables', [table('t')]);
    await old.upload('reports', [table('report', 't')]);
    const { id, status } = await old.upload('tables', [], { snapshot: true, dryRun: true });
    expect(status).toBe('FAILED');
    await old.kill();

    today = new TestServer({ database: old.database });
    await today.start();
    const { run } = await today.query(`{ run(id: ${id}) { verdict { outcome } } }`);
    expect(run.verdict.outcome).toBe('FAILED');
  } finally {
    await today?.stop();
    await old.stop();
  }
});
