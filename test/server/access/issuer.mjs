// An OpenID Connect provider on loopback, which reports its URL. It is a program of its own because
// Jest cannot load an ES module. The token request chooses the token's shape: `resource` gives the
// audience, and the header X-Claims replaces claims, or with null removes them.
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import process from 'node:process';
import { decodeJwt, decodeProtectedHeader, SignJWT } from 'jose';
import Provider from 'oidc-provider';

const http = createServer();
await once(http.listen(0, '127.0.0.1'), 'listening');
const url = `http://127.0.0.1:${http.address().port}`;
const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });

const provider = new Provider(url, {
  jwks: { keys: [privateKey.export({ format: 'jwk' })] },
  clients: ['headwater', 'other'].map((client_id) => ({
    client_id,
    client_secret: 'secret',
    grant_types: ['client_credentials'],
    redirect_uris: [],
    response_types: [],
  })),
  ttl: { ClientCredentials: 600 },
  features: {
    devInteractions: { enabled: false },
    clientCredentials: { enabled: true },
    resourceIndicators: {
      getResourceServerInfo: (_context, resource) => ({
        audience: resource.replace('urn:', ''),
        scope: 'reports reader writer admin not-admin',
        accessTokenFormat: 'jwt',
      }),
    },
  },
});

// The provider issues no JWT without an audience, so a changed token is signed again with its key.
provider.use(async (context, next) => {
  await next();
  const changes = Object.entries(JSON.parse(context.get('x-claims') || '{}'));
  if (changes.length === 0) return;
  const token = context.body.access_token;
  const claims = decodeJwt(token);
  for (const [name, value] of changes) claims[name] = value ?? undefined;
  context.body.access_token = await new SignJWT(claims)
    .setProtectedHeader(decodeProtectedHeader(token))
    .sign(privateKey);
});
http.on('request', provider.callback());
process.send(url);
