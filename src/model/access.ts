/** In rising order: each may do all that those before it may. */
export const ROLES = ['reader', 'writer', 'admin'] as const;

export type Role = (typeof ROLES)[number];

/** Whom a request comes from. */
export interface Caller {
  /** What runs record. A caller without a key or a token has none. */
  actor?: string;
  role?: Role;
  /** The only sources that a writer may write. Left out, it may write any. */
  sources?: string[] | null;
}

/**
 * What an operation asks of its caller. `writer` means a writer of any source, so one that is
 * limited to named sources can do only what is declared as an upload to one of them.
 */
export type Need = Role | Upload;

export interface Upload {
  source: string;
  dryRun?: boolean;
  /** To create the source with. */
  settings?: { priority?: number | null } | null;
  /** Of a run that is open already. */
  openedBy?: string | null;
}

export interface KeyRequest {
  role: Role;
  name?: string | null;
  sources?: string[] | null;
  expiresAt?: Date | null;
}

/** All that is kept of a key, but for the hash of its secret. */
export interface Key extends Required<KeyRequest> {
  id: string;
  createdAt: Date;
  createdBy: string | null;
  revokedAt: Date | null;
}

export interface NewKey {
  key: Key;
  secret: string;
}

export interface Keys {
  create(request: KeyRequest, createdBy?: string): Promise<NewKey>;
  list(): Promise<Key[]>;
  revoke(id: string): Promise<Key>;
}
