const FAMILIES: [family: string, pattern: RegExp][] = [
  ['array', /^(array|list)\b|\[\d*\]$/],
  ['map', /^map\b/],
  ['struct', /^(struct|record|row|tuple)\b/],
  ['json', /^(jsonb?|variant|object|super)\b/],
  ['boolean', /^(bool|boolean|bit)$/],
  ['interval', /^interval\b/],
  ['timestamp', /^(timestamp|datetime|smalldatetime)/],
  ['date', /^date\b/],
  ['time', /^time/],
  ['integer', /^(u?(tiny|small|medium|big|huge|byte)?int(eger|\d*)|(small|big)?serial\d?)\b/],
  ['integer', /^(long|short|byte)$/],
  ['decimal', /^(decimal|dec|numeric|number|bignumeric|bigdecimal|(small)?money)\b/],
  ['float', /^(float\d*|double|real|binary_float|binary_double)\b/],
  ['binary', /^((var)?binary|bytea|bytes|(tiny|medium|long)?blob|raw|image)\b/],
  ['string', /^(n?(var)?char(acter)?2?|bpchar|string|(n|ci|tiny|medium|long)?text|n?clob|enum)\b/],
  ['string', /^(uuid|uniqueidentifier|name)$/],
];

/** The family of a warehouse's own type name: `VARCHAR(20)` and `text` are both `string`. */
export function normalizeDataType(nativeType: string): string {
  const name = nativeType.trim().toLowerCase();
  return FAMILIES.find(([, pattern]) => pattern.test(name))?.[0] ?? 'other';
}
