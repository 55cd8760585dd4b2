import { useServer } from '../../support/TestServer';
import { logOf } from './logOf';
import { preload } from './preload';

// As if somebody forgot: no mutation declares a role, and three routes are added without one.
const server = useServer({
  env: preload(`
    built('api/access').Needs = () => () => {};
    const { needs } = built('server/access/guardRoutes');
    const health = built('server/routes/health');
    const { healthRoutes } = health;
    const leak = (request, response) => response.json({ leaked: true });
    health.healthRoutes = (...args) => {
      const router = healthRoutes(...args).get('/forgotten', leak).use('/files', leak);
      router.route('/half').get(needs('public'), leak).post(leak);
      return router;
    };`),
});

test('a mutation that declares no role is refused, even to an admin', async () => {
  expect(await server.refusal('mutation { setAlias(from: "a.b", to: "a.c") { to } }')).toEqual({
    code: 'FORBIDDEN',
    message: 'This operation declares no role, so nobody may use it.',
  });
  expect(await server.query('{ aliases { to } }')).toEqual({ aliases: [] });
});

test.each([
  ['GET', '/forgotten', 403],
  ['HEAD', '/forgotten', 403],
  ['GET', '/files/a', 403],
  ['POST', '/half', 403],
  ['GET', '/half', 200],
])('%s %s answers %i', async (method, path, status) => {
  expect((await server.fetch(path, { method })).status).toBe(status);
});

test('the log names each route that declares no role', () => {
  const errors = logOf(server).filter(({ level }) => level === 'error');
  expect(errors.map(({ route }) => route)).toEqual(['GET /forgotten', 'USE leak', 'POST /half']);
});
